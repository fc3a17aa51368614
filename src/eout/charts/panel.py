"""Small charts for a web page, cheap enough to draw a dozen of.

Most of a matplotlib figure's time goes on layout passes and tick objects. Here the margins follow
from the labels' lengths, and the few ticks are plain text beside one grid line.
"""

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from eout.arrays import Floats
from eout.charts.style import FAINT, GREY, INK, inline_svg, label

Style = Literal["line", "marked", "dashed", "dots", "ring", "area"]

SIZE = (4.3, 2.9)
FONT_POINTS = 9.5
INCHES_A_CHARACTER = 0.075
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.8},
    "marked": {"linewidth": 1.8, "marker": "o", "markersize": 4},
    "dashed": {"linewidth": 1.4, "linestyle": (0, (3, 2))},
    "dots": {"linestyle": "none", "marker": "o", "markersize": 3.5, "alpha": 0.45, "mew": 0},
    "ring": {"linestyle": "none", "marker": "o", "markersize": 11, "mfc": "none", "mew": 1.4},
}


@dataclass(frozen=True)
class Series:
    """Points to join, mark or (as an `area`) fill. One with a `name` belongs in the legend."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    style: Style = "line"
    name: str = ""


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
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = [float(tick) for tick in ticks if low - margin / 100 <= tick <= high]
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


def draw(
    series: Sequence[Series], x: Scale, y: Scale, about: str, size: tuple[float, float] = SIZE
) -> str:
    """An `<svg>` element, described for screen readers as `about`. What lies outside the scales
    is drawn at their edge."""
    figure = Figure(figsize=size, frameon=False)
    left = 0.14 + 0.22 * bool(y.title) + INCHES_A_CHARACTER * max(map(len, y.ticks.values()))
    bottom = 0.28 + 0.22 * bool(x.title)
    width, height = size[0] - left - 0.25, size[1] - bottom - 0.1
    frame = Affine2D().scale(width, height).translate(left, bottom) + figure.dpi_scale_trans

    def line(xs: ArrayLike, ys: ArrayLike, colour: str, **style: Any) -> None:
        figure.add_artist(
            Line2D(np.ravel(xs), np.ravel(ys), color=colour, transform=frame, **style)
        )

    def text(across: float, up: float, words: str, colour: str = GREY, **style: Any) -> None:
        figure.text(
            across, up, label(words, 50), size=FONT_POINTS, color=colour, transform=frame, **style
        )

    across, up = x.place(list(x.ticks)), y.place(list(y.ticks))
    line([[0, 1, np.nan]] * len(up), np.repeat(up, 3), FAINT, linewidth=0.8, zorder=0)
    marks = [[0, -0.04 / height, np.nan]] * len(across)
    line([*np.repeat(across, 3), 0, 1], [*np.ravel(marks), 0, 0], GREY, linewidth=0.8, zorder=0)
    for at, words in zip(across, x.ticks.values(), strict=True):
        text(at, -0.2 / height, words, ha="center")
    for at, words in zip(up, y.ticks.values(), strict=True):
        text(-0.07 / width, at - 0.045 / height, words, ha="right")
    text(0.5, -0.43 / height, x.title, INK, ha="center")
    text((0.16 - left) / width, 0.5, y.title, INK, ha="center", rotation=90, rotation_mode="anchor")
    for one in series:
        xs, ys = x.place(one.x).clip(0, 1), y.place(one.y).clip(0, 1)
        if one.style == "area":
            corners = np.column_stack([xs, ys])
            figure.add_artist(Polygon(corners, fc=one.colour, alpha=0.16, lw=0, transform=frame))
        else:
            line(xs, ys, one.colour, **_STYLES[one.style])
    return _for_a_page(inline_svg(figure), about)


def _for_a_page(svg: str, about: str) -> str:
    """Without what would clash with the page or its other charts: a size, fonts, a style sheet for
    every element, and the same ids for groups."""
    svg = re.sub(r'<g id="[\w.]+"', "<g", svg)
    svg = re.sub(r"<defs>\s*<style.*?</defs>", "", svg, count=1, flags=re.DOTALL)
    svg = re.sub(r"font-family: [^;\"]*;? ?", "", svg)
    box = re.findall(r'viewBox="[^"]*"', svg)[0]
    return f'<svg {box} role="img" aria-label="{html.escape(about)}"{svg[svg.index(">") :]}'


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
