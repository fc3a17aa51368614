"""How the size of a regression's errors depends on its prediction, learned on development rows."""

import numpy as np

from eout.arrays import Floats

MOST_BINS = 10
FEWEST_BIN_ROWS = 40
# No scale is below this share of the mean one, so that no interval shrinks to a point.
FLOOR = 0.05


def error_scale(predicted: Floats, errors: Floats) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Points (prediction, typical error) from predictions made out of fold. None are given where
    the rows are too few, which makes the scale constant.

    Each bin of equal count gives its mean error, with the largest few capped. An outer point then
    carries the end's slope on to the most extreme prediction, if errors grow that way.
    """
    known = np.isfinite(errors) & np.isfinite(predicted)
    predicted, errors = predicted[known], errors[known]
    count = min(len(errors) // FEWEST_BIN_ROWS, MOST_BINS)
    if count < 2:
        return (), ()
    edges = np.quantile(predicted, np.arange(1, count) / count)
    bins = np.searchsorted(edges, predicted)
    members = [bins == one for one in np.unique(bins)]
    x = np.array([np.median(predicted[own]) for own in members])
    y = np.array(
        [np.minimum(errors[own], np.quantile(errors[own], 0.97)).mean() for own in members]
    )
    if len(x) < 2 or not y.any():
        return (), ()
    y = np.maximum(y, FLOOR * y.mean())
    points = dict(zip(x.tolist(), y.tolist(), strict=True))
    for end, inner, extreme in (
        (0, len(x) // 2, predicted.min()),
        (-1, (len(x) - 1) // 2, predicted.max()),
    ):
        slope = (y[end] - y[inner]) / (x[end] - x[inner])
        points[float(extreme)] = float(y[end] + max(slope * (extreme - x[end]), 0))
    return tuple(sorted(points)), tuple(points[at] for at in sorted(points))
