"""Limits and tests for the mean of bounded values, by betting (after Waudby-Smith and Ramdas).

Let r_1, ..., r_n be independent returns, none below -1, whose mean is at most 0. A gambler who
stakes a fixed share c of their wealth on each ends with prod(1 + c r_i), whose expectation is at
most 1. So is that of an average over several stakes, and by Markov's inequality it reaches
1 / delta with probability at most delta.

The stakes depend on n and delta alone. Stakes that adapt along the sample would make the answer
depend on its order, and be invalid for a file that is sorted by loss.
"""

import math

import numpy as np

from eout.arrays import Array, Floats

STAKES = 8
LARGEST_STAKE = 0.9
MOST_DISTINCT_VALUES = 20_000


def _stakes(n: float, delta: float, variance: float = 1.0) -> Floats:
    """From the best stake for returns of the greatest `variance`, up to nearly everything."""
    cautious = 1.5 * math.sqrt(-2 * math.log(delta) / (n * variance))
    return np.geomspace(min(cautious, LARGEST_STAKE), LARGEST_STAKE, STAKES)


def _log_wealth(returns: Floats, counts: Array, stakes: Floats) -> float:
    each = np.log1p(np.outer(stakes, returns)) @ counts
    return float(each.max() + np.log(np.mean(np.exp(each - each.max()))))


def _tally(values: Floats) -> tuple[Floats, Floats]:
    """Distinct values and their counts. Many are rounded up to 14 bits, which errs safely."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > MOST_DISTINCT_VALUES:
        mantissa, exponent = np.frexp(values)
        rounded = np.ldexp(np.ceil(mantissa * 2**14), exponent - 14)
        distinct, counts = np.unique(rounded, return_counts=True)
    return distinct, counts.astype(float)


def mean_upper(values: Floats, delta: float, copies: float = 1.0) -> float:
    """An upper limit on the mean of a source of values in [0, 1].

    If the mean were m or more, (m - value) / (1 - m) would be an unfavourable return. The wealth
    rises with m, and the limit is the m at which it reaches 1 / delta. Each value counts `copies`
    times, which forecasts the limit of a larger sample.

    >>> round(mean_upper(np.full(200, 0.1), 0.05), 2)
    0.12
    """
    if len(values) == 0:
        return 1.0
    distinct, counts = _tally(values)
    counts = counts * copies
    stakes = _stakes(counts.sum(), delta)
    low, high = float(distinct @ counts / counts.sum()), 1.0
    while high - low > 1e-10 * high:
        m = (low + high) / 2
        refuted = _log_wealth((m - distinct) / (1 - m), counts, stakes) >= -math.log(delta)
        low, high = (low, m) if refuted else (m, high)
    return high


def mean_lower(values: Floats, delta: float) -> float:
    """A lower limit on the mean of a source of values in [0, 1]."""
    return 1 - mean_upper(1 - values, delta)


def gain_p_value(gains: Floats, worst: float, best: float) -> float:
    """The p-value against "the mean gain is at most 0", for gains in [-worst, best]."""
    # Zeros say nothing about the mean's sign; given their number, the rest are still independent.
    moves = gains[gains != 0]
    if moves.sum() <= 0:
        return 1.0
    distinct, counts = np.unique(moves / worst, return_counts=True)
    stakes = _stakes(len(moves), 0.05, variance=best / worst)
    return math.exp(-max(_log_wealth(distinct, counts, stakes), 0.0))
