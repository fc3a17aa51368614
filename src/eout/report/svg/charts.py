"""Charts with their legends, and the scales that several sections share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eout.arrays import Floats, Ints
from eout.report.blocks import Chart
from eout.report.downloads import numbers_csv
from eout.report.svg.axes import Scale
from eout.report.svg.plot import SIZE, Series, draw

SMALL = (216, 137)


def chart(
    series: Sequence[Series],
    x: Scale,
    y: Scale,
    about: str,
    title: str = "",
    *,
    numbers: Mapping[str, Any] | None = None,
) -> Chart:
    """One with a `title` is small, to stand among others like it. `numbers` are the columns of its
    CSV file, which by default lists the points of every series."""
    legend = {one.name: (one.name, one.colour, one.style) for one in series if one.name}
    svg = draw(series, x, y, about, SMALL if title else SIZE)
    return Chart(svg, [*legend.values()], title, numbers_csv(numbers or _points(series, x, y)))


def in_percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def share_scale(title: str, top: float = 1.0) -> Scale:
    """From 0 to 100%, or only to `top` if that is much less."""
    if top < 0.75:
        return Scale.linear(title, [0, top], in_percent)
    return Scale(title, 0, 1, {share: in_percent(share) for share in (0, 0.25, 0.5, 0.75, 1)})


def thinned(x: Floats, y: Floats, most: int) -> Ints:
    """The places of about `most` points of a curve, spread evenly along it, with both its ends.

    >>> thinned(np.linspace(0, 1, 9), np.zeros(9), 3).tolist()
    [0, 4, 8]
    """
    if len(x) <= most:
        return np.arange(len(x))
    along = np.append(0, np.cumsum(np.nan_to_num(np.hypot(np.diff(x), np.diff(y)))))
    places = np.searchsorted(along, np.linspace(0, along[-1], most))
    return np.union1d(places, [int(np.argmax(~np.isnan(x + y))), len(x) - 1])


def _points(series: Sequence[Series], x: Scale, y: Scale) -> dict[str, Any]:
    """Every point that is drawn, with the name of its series."""
    across, up = ([np.asarray(getattr(one, axis), float) for one in series] for axis in "xy")
    names = [one.name for one, own in zip(series, across, strict=True) for _ in own]
    return {
        "series": names,
        f"x: {x.title}".strip(": "): np.concatenate([[], *across]),
        f"y: {y.title}".strip(": "): np.concatenate([[], *up]),
    }
