"""Small charts for a web page, written straight as SVG.

Every `fit` draws a dozen of these, and to import matplotlib would take longer than most searches.
The browser sets the text, in any script; the margins follow from the labels' lengths.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eout.arrays import Floats
from eout.palette import FAINT, GREY, INK
from eout.report.svg.axes import Scale
from eout.text import printable

Style = Literal["line", "marked", "dashed", "dots", "ring", "area", "whiskers"]

# All lengths are in points.
SIZE = (310, 209)
FONT = 9.5
CHARACTER = 5.4
TITLE = 16
LONGEST_LABEL = 50


@dataclass(frozen=True)
class Series:
    """Points to join, mark or (as an `area`) fill. `whiskers` join them too, and cross each with a
    short dash. One with a `name` belongs in the legend."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    style: Style = "line"
    name: str = ""


def draw(
    series: Sequence[Series], x: Scale, y: Scale, about: str, size: tuple[int, int] = SIZE
) -> str:
    """An `<svg>` element, described for screen readers as `about`. What lies outside the scales
    is drawn at their edge, and a line breaks where a value is missing."""
    left = 10 + TITLE * bool(y.title) + CHARACTER * max(map(len, y.ticks.values()))
    right, top, bottom = size[0] - 18, 7, size[1] - 20 - TITLE * bool(x.title)

    def across(values: ArrayLike) -> Floats:
        return np.interp(x.place(values).ravel(), [0, 1], [left, right])

    def down(values: ArrayLike) -> Floats:
        return np.interp(y.place(values).ravel(), [0, 1], [bottom, top])

    xs, ys = across(list(x.ticks)), down(list(y.ticks))
    grid = "".join(f"M{left:.1f} {at:.1f}H{right}" for at in ys)
    axis = f"M{left:.1f} {bottom}H{right}" + "".join(f"M{at:.1f} {bottom}v3" for at in xs)
    parts = [_stroke(grid, FAINT, 0.8), _stroke(axis, GREY, 0.8)]
    parts += [mark(one, across(one.x), down(one.y)) for one in series]
    parts += [text(at, bottom + 14.5, name) for at, name in zip(xs, x.ticks.values(), strict=True)]
    for at, name in zip(ys, y.ticks.values(), strict=True):
        parts.append(text(left - 5, at + 3.2, name, more=' text-anchor="end"'))
    parts.append(text((left + right) / 2, bottom + 31, x.title, INK))
    parts.append(text(-(top + bottom) / 2, 11.5, y.title, INK, ' transform="rotate(-90)"'))
    described = f'role="img" aria-label="{html.escape(printable(about))}"'
    body = f'<g font-size="{FONT}" text-anchor="middle">{"".join(parts)}</g>'
    return f'<svg viewBox="0 0 {size[0]} {size[1]}" {described}>{body}</svg>'


def mark(series: Series, xs: Floats, ys: Floats) -> str:
    """A series in its style, at these places of the picture."""
    known = ~np.isnan(xs + ys)
    joined = np.concatenate([[False], known[:-1]])[known]
    points = [f"{x:.1f} {y:.1f}" for x, y in zip(xs[known], ys[known], strict=True)]
    line = "".join("ML"[int(join)] + point for join, point in zip(joined, points, strict=True))

    def circles(radius: float, paint: str) -> str:
        at = zip(xs[known], ys[known], strict=True)
        each = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>' for x, y in at)
        return f"<g {paint}>{each}</g>"

    fill = f'fill="{series.colour}"'
    match series.style:
        case "line":
            return _stroke(line, series.colour, 1.8)
        case "marked":
            return _stroke(line, series.colour, 1.8) + circles(2.5, fill)
        case "dashed":
            return _stroke(line, series.colour, 1.4, ' stroke-dasharray="4.2 2.8"')
        case "dots":
            return circles(1.75, f'{fill} fill-opacity="0.45"')
        case "ring":
            return circles(5.5, f'fill="none" stroke="{series.colour}" stroke-width="1.4"')
        case "whiskers":
            dashes = "".join(f"M{point}m-2.5 0h5" for point in points)
            return _stroke(line + dashes, series.colour, 1)
        case "area":
            return f'<path d="{line}" {fill} fill-opacity="0.16"/>'


def _stroke(path: str, colour: str, width: float, more: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{more}/>'


def text(x: float, y: float, words: str, colour: str = GREY, more: str = "") -> str:
    shown = printable(words)
    if len(shown) > LONGEST_LABEL:
        shown = shown[: LONGEST_LABEL - 3] + "..."
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{colour}"{more}>{html.escape(shown)}</text>'
