"""The kinds of evidence that test rows give, each with its own way to a confidence limit."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, SupportsFloat

import numpy as np
from scipy.special import ndtri

from eout.arrays import Floats
from eout.bounds.betting import mean_upper, mean_upper_in_any_order
from eout.bounds.binomial import (
    binomial_lower,
    binomial_upper,
    least_integer,
    quantile_lower,
    quantile_upper,
    stepped_limit,
)
from eout.bounds.sizes import MOST_ROWS, rows_to_certify
from eout.keys import row_keys

Side = Literal["lower", "upper"]

# A forecast of the draws needed aims at this chance of reaching its target.
ASSURANCE = 0.8
# A forecast for a bounded mean summarises the sample in at most this many values.
SKETCH = 500


class Evidence(Protocol):
    """What `n` independent draws say about one unknown quantity."""

    @property
    def n(self) -> int: ...

    @property
    def method(self) -> str:
        """The method's name in results. It follows from the options, never from the values."""

    def observed(self) -> float | None:
        """The sample's own value of the quantity, or None if it has no finite one."""

    def limit(self, delta: float, side: Side) -> float:
        """A limit that the true value is beyond with probability at most `delta`."""


class Forecastable(Evidence, Protocol):
    def draws_needed(self, target: float, delta: float) -> int | None:
        """How many draws like these would give an upper limit of `target`; None if none would."""


def finite(value: SupportsFloat) -> float | None:
    """A plain float for a result, which holds None where JSON could not hold the number."""
    return float(value) if math.isfinite(value) else None


@dataclass(frozen=True)
class Rate:
    """So many `events` in `n` trials, bounded exactly by Clopper and Pearson's method."""

    events: int
    n: int
    method = "clopper_pearson"

    def observed(self) -> float | None:
        return self.events / self.n if self.n else None

    def limit(self, delta: float, side: Side) -> float:
        return (binomial_upper if side == "upper" else binomial_lower)(self.events, self.n, delta)

    def draws_needed(self, target: float, delta: float) -> int | None:
        return rows_to_certify(self.events / self.n, target, delta, ASSURANCE)


@dataclass(frozen=True)
class Quantile:
    """The value below which a `share` of the source lies, bounded by an order statistic."""

    values: Floats
    share: float
    method = "order_statistic"

    @property
    def n(self) -> int:
        return len(self.values)

    def observed(self) -> float | None:
        if not self.n:
            return None
        return finite(np.quantile(self.values, self.share, method="inverted_cdf"))

    def limit(self, delta: float, side: Side) -> float:
        if side == "upper":
            return quantile_upper(self.values, self.share, delta)
        return max(finite(quantile_lower(self.values, self.share, delta)) or 0.0, 0.0)

    def draws_needed(self, target: float, delta: float) -> int | None:
        beyond = float(np.mean(self.values > target)) if self.n else 0.0
        return rows_to_certify(beyond, 1 - self.share, delta, ASSURANCE)


@dataclass(frozen=True)
class BoundedMean:
    """The mean of values from 0 to `ceiling`, bounded by betting."""

    values: Floats
    ceiling: float
    method = "betting"

    @property
    def n(self) -> int:
        return len(self.values)

    def observed(self) -> float | None:
        return finite(np.mean(self.values)) if self.n else None

    def limit(self, delta: float, side: Side) -> float:
        if side == "upper":
            return self.ceiling * _betting_upper(self._shares(), delta)
        return self.ceiling * (1 - _betting_upper(1 - self._shares(), delta))

    def draws_needed(self, target: float, delta: float) -> int | None:
        if np.mean(self.values) >= target:
            return None
        forecast = self._forecaster(delta)

        def size(step: int) -> int:
            return math.ceil(1.02**step)

        needed = size(least_integer(lambda s: size(s) > MOST_ROWS or forecast(size(s)) <= target))
        return needed if needed <= MOST_ROWS else None

    def _shares(self) -> Floats:
        return np.asarray(np.minimum(self.values / self.ceiling, 1.0))

    def _forecaster(self, delta: float) -> Callable[[int], float]:
        """The limit that n draws like these would usually reach."""
        scaled = self._shares()
        if len(scaled) > SKETCH:
            sketch = np.array([part.mean() for part in np.array_split(np.sort(scaled), SKETCH)])
            scaled = np.minimum(sketch * (scaled.mean() / (sketch.mean() or 1.0)), 1.0)
        # The limit for any order is wider than a certificate's by about the margin needed.
        return lambda n: self.ceiling * mean_upper_in_any_order(scaled, delta, n / len(scaled))


@dataclass(frozen=True)
class SteppedMean(BoundedMean):
    """The mean of values that are 0 or one of a few `levels`, bounded exactly at each step."""

    levels: tuple[float, ...]
    method = "clopper_pearson_steps"

    def limit(self, delta: float, side: Side) -> float:
        rate_limit = binomial_upper if side == "upper" else binomial_lower
        return stepped_limit(self.values, self.levels, delta, rate_limit)

    def _forecaster(self, delta: float) -> Callable[[int], float]:
        bad_luck = float(ndtri(ASSURANCE) * np.std(self._shares())) * self.ceiling
        return lambda n: (
            stepped_limit(self.values, self.levels, delta, copies=n / self.n) + bad_luck / n**0.5
        )


def _looks_sorted(values: Floats) -> bool:
    """Whether the values only rise, only fall, or resemble their neighbours far beyond chance."""
    steps = np.diff(values)
    if not steps.any():
        return False
    if steps.min() >= 0 or steps.max() <= 0:
        return True
    centred = values - values.mean()
    return bool(centred[1:] @ centred[:-1] * math.sqrt(len(values)) > 3 * (centred @ centred))


def _betting_upper(values: Floats, delta: float) -> float:
    """The betting limit for draws in whatever order a file has them.

    A fixed shuffle undoes most sorting, and needs no seed to repeat. But it would put equal losses
    of a sorted file in the same places every time, lucky or not. So such a file also gets the
    limit that is valid in any order. The larger of two limits holds whenever either does.
    """
    shuffle = np.argsort(row_keys(np.arange(len(values)), seed=1))
    upper = mean_upper(values[shuffle], delta)
    return max(upper, mean_upper_in_any_order(values, delta)) if _looks_sorted(values) else upper
