"""A limit on a bounded mean that stays valid whenever the user chooses to stop.

Suppose that independent values z, none above `top`, have a mean of m or more. For a stake f below
1, each factor 1 + f (m - z) / (top - m) is then positive with a mean of at most 1. The running
product is a supermartingale, and so is the mean of such products over several stakes. By Ville's
inequality it ever reaches 1 / delta with probability at most delta. It rises with m, and the limit
is the least m at which it has done so. Raising a value only lowers it, so an unknown value may
count as its worst.
"""

import math

import numpy as np

from eout.arrays import Floats

STAKES = np.array([0.02, 0.04, 0.08, 0.16, 0.32, 0.6, 0.9])


def greatest_log_wealth(m: float, values: Floats, counts: Floats, top: float) -> float:
    """The most that the product has reached after any step. Row i of `counts` says how often each
    of the `values` came up in step i."""
    factors = np.log1p(np.outer((m - values) / (top - m), STAKES))
    wealth = np.logaddexp.reduce(np.cumsum(counts @ factors, axis=0), axis=1)
    return float(wealth.max(initial=math.log(len(STAKES)))) - math.log(len(STAKES))


def anytime_upper(values: Floats, counts: Floats, top: float, delta: float) -> float:
    """An upper limit, of at most 1, on a mean that is known to be 0 or more.

    >>> round(anytime_upper(np.array([0.0, 1.0]), np.array([[90.0, 10.0]]), 1, 0.05), 2)
    0.21
    """
    low, high = 0.0, 1.0
    for _ in range(24):
        m = (low + high) / 2
        refuted = greatest_log_wealth(m, values, counts, top) >= -math.log(delta)
        low, high = (low, m) if refuted else (m, high)
    return high
