"""Buehler's limit on the sum of two binomial rates, which also serves for their difference."""

from functools import lru_cache

import numpy as np
from scipy.special import betainccinv, gammaln, ndtr, xlog1py, xlogy

from eout.arrays import Array, Floats

# Beyond this many trials the exact sums are slow, and two separate limits serve instead.
MOST_TRIALS = 5000
# Outcomes are ordered by the sum of their two upper limits at this level.
ORDERING_DELTA = 0.1


def sum_upper(k1: int, n1: int, k2: int, n2: int, delta: float) -> float:
    """An upper limit on p1 + p2, from k1 events in n1 trials and k2 in n2.

    A pair of rates is ruled out if it gives an outcome as low as the observed one with probability
    at most delta. That probability falls as either rate rises, so on a grid of cells it is enough
    to test each cell's lower corner and to report its upper one.

    >>> round(sum_upper(120, 200, 18, 36, 0.05) - 1, 2)
    0.28
    """
    first, second = _ordering(n1), _ordering(n2)
    # For each count of the first rate, how many counts of the second give an outcome as low.
    as_low = np.searchsorted(second, first[k1] + second[k2] + 1e-12 - first, side="right")
    grid1, grid2 = _grid(k1, n1), _grid(k2, n2)
    below = np.pad(np.cumsum(_probabilities(n2, grid2[:-1]), axis=1), ((0, 0), (1, 0)))
    plausible = _probabilities(n1, grid1[:-1]) @ below[:, as_low].T > delta
    return float(np.add.outer(grid1[1:], grid2[1:])[plausible].max())


def _upper(k: Array | int, n: int, delta: Floats | float) -> Floats:
    """Clopper and Pearson's upper limits."""
    return np.where(np.less(k, n), betainccinv(np.add(k, 1), np.maximum(n - k, 1), delta), 1.0)


@lru_cache(maxsize=32)
def _ordering(n: int) -> Floats:
    return _upper(np.arange(n + 1), n, ORDERING_DELTA)


def _grid(k: int, n: int) -> Floats:
    """Every hundredth, and finer steps around the observed rate."""
    return np.union1d(np.linspace(0, 1, 101), _upper(k, n, ndtr(np.linspace(-4, 4, 200))))


def _probabilities(n: int, rates: Floats) -> Floats:
    """The binomial distribution of n trials, in one row for each rate."""
    k, p = np.arange(n + 1), rates[:, None]
    ways = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = ways + k * np.log(p) + (n - k) * np.log1p(-p)
    logs[:, 0], logs[:, -1] = xlog1py(n, -rates), xlogy(n, rates)
    return np.asarray(np.exp(logs))
