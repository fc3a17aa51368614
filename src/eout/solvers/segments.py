"""The best step function through a row of values, by dynamic programming."""

import numpy as np

from eout.arrays import Floats, Ints


def segments(
    values: Floats, weights: Floats, rows: Ints, least: float, price: float, most: int
) -> Ints:
    """Where each run starts, for the least weighted squared error plus `price` for each run.

    There are at most `most` runs. Unless there is only one, each has at least `least` of `rows`.

    >>> values, ones = np.array([0, 0.1, 2, 2.1, 5]), np.ones(5)
    >>> segments(values, ones, ones, 1, 0.5, 4), segments(values, ones, ones, 2, 0.5, 4)
    (array([0, 2, 4]), array([0, 2]))
    """

    def spans(cells: Floats | Ints) -> Floats:
        """The sum from each start (down) to each end (across)."""
        sums = np.append(0.0, np.cumsum(cells))
        return np.asarray(sums - sums[:, None])

    # The squares of the values add up to the same for any runs, so they are left out.
    cost = price - np.square(spans(weights * values)) / np.maximum(spans(weights), 1e-12)
    cost[spans(rows) < least] = np.inf
    best, befores = [cost[0]], []
    for _ in range(1, most):
        options = best[-1][:, None] + cost
        befores.append(options.argmin(axis=0))
        best.append(options.min(axis=0))
    ends = [len(values)]
    for before in befores[: int(np.argmin([own[-1] for own in best]))][::-1]:
        ends.append(int(before[ends[-1]]))
    return np.array([0, *ends[:0:-1]])
