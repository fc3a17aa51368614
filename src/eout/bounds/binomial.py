"""Exact limits from the binomial distribution: on a rate and on a quantile."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import betainc, betaincc, betainccinv, betaincinv

from eout.arrays import Array, Floats


def at_most(k: Array | float, n: Array | float, p: Array | float) -> Floats:
    """P[Binomial(n, p) <= k], also between whole numbers."""
    inside = betaincc(np.add(k, 1.0), np.subtract(n, k, dtype=float), p)
    return np.where(np.less(k, 0), 0.0, np.where(np.less(k, n), inside, 1.0))


def at_least(k: Array | float, n: Array | float, p: Array | float) -> Floats:
    """P[Binomial(n, p) >= k], precise far into the tail."""
    inside = betainc(k, np.subtract(n, k, dtype=float) + 1, p)
    return np.where(np.greater(k, n), 0.0, np.where(np.greater(k, 0), inside, 1.0))


def least_integer(holds: Callable[[int], object], start: int = 0) -> int:
    """The least whole number from `start` on for which a condition holds that then stays true.

    >>> least_integer(lambda n: n * n >= 1000)
    32
    """
    low, high = start - 1, start
    while not holds(high):
        low, high = high, high + 2 * (high - low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def binomial_upper(errors: float, n: float, delta: float) -> float:
    """Largest error rate under which `errors` or fewer in `n` has probability `delta`.

    >>> round(binomial_upper(0, 59, 0.05), 4)
    0.0495
    """
    if errors >= n:
        return 1.0
    # Inverting the complement keeps precision where 1 - delta would round to 1.
    upper = float(betainccinv(errors + 1, n - errors, delta))
    # SciPy gives up where the answer is within rounding of 1.
    return 1.0 if math.isnan(upper) else upper


def binomial_lower(errors: float, n: float, delta: float) -> float:
    """Smallest error rate under which `errors` or more in `n` has probability `delta`."""
    return float(betaincinv(errors, n - errors + 1, delta)) if errors > 0 else 0.0


def allowed_errors(n: int, rate: float, delta: float) -> int:
    """The most errors in `n` whose upper limit is at most `rate`; -1 if even none is too many.

    >>> allowed_errors(58, 0.05, 0.05), allowed_errors(59, 0.05, 0.05)
    (-1, 0)
    """
    return least_integer(lambda k: at_most(k, n, rate) > delta) - 1


def quantile_upper(values: Floats, share: float, delta: float) -> float:
    """Wilks's limit: at least `share` of the source is at most this value. May be infinite."""
    rank = len(values) - 1 - allowed_errors(len(values), 1 - share, delta)
    return float(np.partition(values, rank)[rank]) if rank < len(values) else math.inf
