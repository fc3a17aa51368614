"""Limits and tests for the mean of bounded values, by betting (after Waudby-Smith and Ramdas).

Let r_1, ..., r_n be independent returns, none below -1, whose mean is at most 0. A gambler who
stakes a share c_i of their wealth on r_i, chosen before seeing it, holds prod(1 + c_i r_i). By
Ville's inequality that ever reaches 1 / delta with probability at most delta.

If values in [0, 1] had a mean of m or more, (m - value) / (1 - m) would be such a return. Wealth
rises with m, and the limit on the mean is the m at which it reaches 1 / delta.
"""

import math
from collections.abc import Callable

import numpy as np

from eout.arrays import Array, Floats

STAKES = 8
LARGEST_STAKE = 0.9


def _least_refuted(log_wealth: Callable[[float], float], mean: float, delta: float) -> float:
    low, high = mean, 1.0
    while high - low > 1e-7 * high:
        m = (low + high) / 2
        low, high = (low, m) if log_wealth(m) >= -math.log(delta) else (m, high)
    return high


def mean_upper(values: Floats, delta: float) -> float:
    """An upper limit on the mean of a source of values in [0, 1], drawn in this order.

    Each bet suits the variance of the values before it, and the best moment counts. So the order
    must not depend on the values.

    >>> round(mean_upper(np.full(200, 0.1), 0.05), 2)
    0.12
    """
    n = len(values)
    if n == 0:
        return 1.0
    seen = np.arange(2, n + 2)
    means = (0.5 + np.cumsum(values)) / seen
    variances = (0.25 + np.cumsum(np.square(values - means))) / seen
    bets = np.sqrt(-2 * math.log(delta) / (n * np.r_[0.25, variances[:-1]]))

    def log_wealth(m: float) -> float:
        gains = np.minimum(bets, LARGEST_STAKE / (1 - m)) * (m - values)
        return float(np.cumsum(np.log1p(gains)).max())

    return _least_refuted(log_wealth, float(np.mean(values)), delta)


def _stakes(n: float, delta: float, variance: float = 1.0) -> Floats:
    """From the best stake for returns of the greatest `variance`, up to nearly everything."""
    cautious = math.sqrt(-2 * math.log(delta) / (n * variance))
    return np.geomspace(min(cautious, LARGEST_STAKE), LARGEST_STAKE, STAKES)


def _mixed_log_wealth(returns: Floats, counts: Array, stakes: Floats) -> float:
    """The final wealth of a gambler who divides it evenly among several constant stakes."""
    each = np.array([np.log1p(stake * returns) @ counts for stake in stakes])
    return float(each.max() + np.log(np.mean(np.exp(each - each.max()))))


def mean_upper_in_any_order(values: Floats, delta: float, copies: float = 1.0) -> float:
    """A wider limit than `mean_upper`, from constant stakes, to which the order is nothing.

    Each value counts `copies` times, which forecasts the limit of a larger sample.
    """
    if len(values) == 0:
        return 1.0
    distinct, counts = np.unique(values, return_counts=True)
    stakes = _stakes(copies * len(values), delta)
    return _least_refuted(
        lambda m: _mixed_log_wealth((m - distinct) / (1 - m), copies * counts, stakes),
        float(distinct @ counts) / len(values),
        delta,
    )


def gain_p_value(gains: Floats, worst: float, best: float) -> float:
    """The p-value against "the mean gain is at most 0", for gains in [-worst, best], any order."""
    # Zeros say nothing about the mean's sign; given their number, the rest are still independent.
    moves = gains[gains != 0]
    if moves.sum() <= 0:
        return 1.0
    distinct, counts = np.unique(moves / worst, return_counts=True)
    stakes = _stakes(len(moves), 0.05, variance=best / worst)
    return math.exp(-max(_mixed_log_wealth(distinct, counts, stakes), 0.0))
