"""The decision stump of least training error, found exactly by one sort of each column."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats

BLOCK_CELLS = 2**18
TIE = 1e-12  # Weighted errors closer than this share of the total weight differ only by rounding.


@dataclass(frozen=True)
class StumpRule:
    """Class `below` where `x[column] <= threshold`, else class `above`; `error` is a share."""

    column: int
    threshold: float
    below: int
    above: int
    error: float


def fit_stump(X: Floats, codes: Array, n_classes: int, weights: Floats | None = None) -> StumpRule:
    """The best of all thresholds, each midway between two neighbouring values of a column.

    Ties go to the constant rule (`below == above`), then to the earlier column, the lower
    threshold and the earlier class. Rows of weight 0 count as absent.

    >>> fit_stump(np.array([[5.0, 1], [5, 2], [5, 4]]), np.array([1, 1, 0]), 2)
    StumpRule(column=1, threshold=3.0, below=1, above=0, error=0.0)
    """
    codes = np.asarray(codes, np.intp)
    if weights is not None and not weights.all():
        X, codes, weights = X[weights > 0], codes[weights > 0], weights[weights > 0]
    costs = np.ones(len(codes)) if weights is None else np.asarray(weights, np.float64)
    total = float(costs.sum())
    tie = TIE * total

    def vote(side: Array) -> tuple[int, float]:
        """The heaviest class among some rows, and the weight of the others."""
        by_class = np.bincount(codes[side], costs[side], n_classes)
        winner = int(np.argmax(by_class >= by_class.max() - tie))
        return winner, float(np.delete(by_class, winner).sum())

    majority, wrong = vote(np.arange(len(codes)))
    best = StumpRule(0, 0.0, majority, majority, wrong / total)
    if wrong == 0:
        return best
    width = max(BLOCK_CELLS // len(codes), 1)
    for first in range(0, X.shape[1], width):
        block = np.ascontiguousarray(X[:, first : first + width].T, np.float64)
        order = np.argsort(block, axis=1)
        values = np.take_along_axis(block, order, axis=1)
        right = _right_at_each_cut(codes[order], costs[order], n_classes)
        right[values[:, :-1] == values[:, 1:]] = -np.inf
        if total - right.max() >= best.error * total - tie:
            continue
        column, cut = divmod(int(np.argmax(right >= right.max() - tie)), right.shape[1])
        low, high = values[column, cut : cut + 2]
        middle = low / 2 + high / 2
        threshold = middle if low <= middle < high else low  # No float lies between neighbours.
        below, wrong_below = vote(order[column, : cut + 1])
        above, wrong_above = vote(order[column, cut + 1 :])
        error = (wrong_below + wrong_above) / total
        best = StumpRule(first + column, float(threshold), below, above, error)
    return best


def _right_at_each_cut(codes: Array, costs: Floats, n_classes: int) -> Floats:
    """The weight predicted rightly when each side of a cut answers with its heaviest class."""
    below, above = np.zeros((2, len(codes), codes.shape[1] - 1))
    for code in range(n_classes):
        running = np.cumsum(costs * (codes == code), axis=1)
        np.maximum(below, running[:, :-1], out=below)
        np.maximum(above, running[:, -1:] - running[:, :-1], out=above)
    right: Floats = below + above
    return right
