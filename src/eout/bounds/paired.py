"""Finite-sample tests on paired observations."""

import math
from collections.abc import Sequence

import numpy as np

from eout.arrays import Floats
from eout.bounds.binomial import at_least

# Past these, shuffling whole samples takes seconds.
MOST_SHUFFLED_ROWS = 100_000
LEAST_SHUFFLED_DELTA = 9e-4


def sign_p_value(wins: int, losses: int, chance: float = 0.5) -> float:
    """One-sided exact p-value against "a row that is not a tie is a win with at most `chance`".

    >>> sign_p_value(5, 0), sign_p_value(0, 0)
    (0.03125, 1.0)
    """
    return float(at_least(wins, wins + losses, chance))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment: calling all at or below delta significant errs with chance <= delta.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return [float(p) for p in adjusted]


def _centred_ranks(values: Floats) -> Floats:
    """Twice the mid-ranks, less their mean: whole numbers, so that ties in sums are exact."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (2 * np.cumsum(counts) - counts - len(values)).astype(float)[index]
    return ranks


def association_p_value(x: Floats, y: Floats, delta: float, rng: np.random.Generator) -> float:
    """One-sided permutation p-value against "x and y are independent", by rank correlation.

    It is fine enough to be compared with `delta`. For a huge sample or a tiny delta, rows are
    swapped only within random pairs, which makes the permutation distribution a binomial.
    """
    n = len(x)
    if n < 2:
        return 1.0
    a, b = _centred_ranks(x), _centred_ranks(y)
    if n > MOST_SHUFFLED_ROWS or delta < LEAST_SHUFFLED_DELTA:
        first, second = rng.permutation(n)[: n - n % 2].reshape(2, -1)
        agreement = (a[first] - a[second]) * (b[first] - b[second])
        return sign_p_value(int(np.sum(agreement > 0)), int(np.sum(agreement < 0)))
    shuffles = max(math.ceil(10 / delta), 1000 if n <= 1000 else 200) - 1
    seen, block, as_high = a @ b, max(1, 200_000 // n), 0
    for done in range(0, shuffles, block):
        copies = np.tile(b, (min(block, shuffles - done), 1))
        as_high += int(np.sum(rng.permuted(copies, axis=1, out=copies) @ a >= seen))
    return (1 + as_high) / (1 + shuffles)
