"""Charts with their legends, and the scales that several sections share."""

from collections.abc import Sequence

import numpy as np

from eout.diagnose.yardstick import is_share, title_of
from eout.report.blocks import Chart
from eout.report.svg.axes import Scale
from eout.report.svg.plot import SIZE, Series, draw

SMALL = (216, 137)


def chart(series: Sequence[Series], x: Scale, y: Scale, about: str, title: str = "") -> Chart:
    """One with a `title` is small, to stand among others like it."""
    legend = {one.name: (one.name, one.colour, one.style) for one in series if one.name}
    return Chart(draw(series, x, y, about, SMALL if title else SIZE), [*legend.values()], title)


def in_percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def share_scale(title: str) -> Scale:
    return Scale(title, 0, 1, {share: in_percent(share) for share in (0, 0.25, 0.5, 0.75, 1)})


def error_scale(name: str, errors: Sequence[float]) -> Scale:
    """From 0, so that a small difference looks small. One wild error does not flatten the rest."""
    top = min(float(np.max(errors)), 8 * float(np.quantile(errors, 0.75)) or np.inf)
    return Scale.linear(title_of(name), [0, top or 0.1], in_percent if is_share(name) else None)
