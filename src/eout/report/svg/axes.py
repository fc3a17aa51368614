"""The axes of a page's charts: their ends, ticks and labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eout.arrays import Floats


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`, which may be the smaller, with labelled `ticks`."""

    title: str
    low: float
    high: float
    ticks: dict[float, str]
    log: bool = False

    @classmethod
    def linear(
        cls, title: str, values: ArrayLike, word: Callable[[float], str] | None = None
    ) -> Self:
        """Covers the values, with about five round ticks."""
        low, high = float(np.min(values)), float(np.max(values))
        if high - low <= 1e-12 * abs(high):
            high = low + (abs(low) or 1.0)
        margin = (high - low) * 0.04
        low, high = low - margin * (low != 0), high + margin
        ticks = _round_ticks(low, high)
        names = list(map(word, ticks)) if word else _distinct(ticks)
        while len(names) > 2 and sum(map(len, names)) > 36:
            ticks, names = ticks[::2], names[::2]
        return cls(title, low, high, dict(zip(ticks, names, strict=True)))

    @classmethod
    def logarithmic(cls, title: str, values: Sequence[float]) -> Self:
        """From the first value to the last, with round ticks."""
        first, last = values[0], values[-1]
        low, high = sorted((first, last))
        powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        for steps in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = [tick for tick in np.outer(powers, steps).flat if tick / low >= 0.99]
            ticks = [float(tick) for tick in ticks if tick / high <= 1.01]
            if len(ticks) <= 6:
                break
        ticks = ticks[:: -(-len(ticks) // 6)] if len(ticks) > 1 else [low, high]
        margin = (last / first) ** 0.04
        names = dict(zip(ticks, map(_short, ticks), strict=True))
        return cls(title, first / margin, last * margin, names, log=True)

    def place(self, values: ArrayLike) -> Floats:
        """Where values lie, from 0 at `low` to 1 at `high`."""
        numbers, ends = np.asarray(values, float), np.array([self.low, self.high])
        if self.log:
            numbers, ends = np.log(numbers), np.log(ends)
        return np.asarray((numbers - ends[0]) / (ends[1] - ends[0]))


def _round_ticks(low: float, high: float) -> list[float]:
    """The multiples of 1, 2 or 5 times a power of ten that cut the span into at most five steps.

    >>> _round_ticks(-3, 45)
    [0.0, 10.0, 20.0, 30.0, 40.0]
    """
    least = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(least))
    step = next((k * power for k in (1, 2, 5) if k * power >= least), 10 * power)
    return [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _short(value: float, digits: int = 3) -> str:
    """
    >>> _short(2500), _short(30_000), _short(1e6), _short(0.003)
    ('2,500', '30k', '1M', '0.003')
    """
    for unit, suffix, least in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if least <= abs(value) < 1e12:
            return f"{value / unit:.{digits}g}{suffix}"
    return f"{value + 0.0:,.{max(digits, 4)}g}"


def _distinct(ticks: Sequence[float]) -> list[str]:
    """Labels with as many digits as it takes for none to be rounded."""
    step = ticks[1] - ticks[0] if len(ticks) > 1 else abs(ticks[0]) or 1.0
    digits = int(np.log10(max(max(map(abs, ticks)) / step, 1))) + 2
    return [_short(tick if abs(tick) > step / 1e6 else 0.0, max(digits, 3)) for tick in ticks]
