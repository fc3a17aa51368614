"""Exact one-sided tests against "the model's output and the truth are independent"."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaln

from eout.arrays import Floats, Ints
from eout.bounds.paired import sign_p_value

# Beyond these, shuffling whole samples takes seconds.
MOST_SHUFFLED_ROWS = 100_000
LEAST_SHUFFLED_DELTA = 9e-4


def fisher_p_value(hits: int, misses: int, alarms: int, quiet: int) -> float:
    """Fisher's test that flagged rows are more often positive. The arguments count the flagged
    and the unflagged positives, and then the flagged and the unflagged negatives.

    >>> round(fisher_p_value(3, 0, 0, 3), 6)
    0.05
    """
    more = np.arange(min(misses, alarms) + 1)
    cells = np.array([hits + more, misses - more, alarms - more, quiet + more])
    margins = np.array([hits + misses, alarms + quiet, hits + alarms, misses + quiet])
    fixed = gammaln(margins + 1).sum() - gammaln(hits + misses + alarms + quiet + 1)
    return min(float(np.exp(fixed - gammaln(cells + 1).sum(axis=0)).sum()), 1.0)


def rank_p_value(x: Floats, y: Floats, delta: float, rng: np.random.Generator) -> float:
    """The permutation test that the ranks of x and y rise together. If y has two values, this is
    the Wilcoxon-Mann-Whitney test."""
    a, b = _centred_ranks(x), _centred_ranks(y)
    return _permutation_p_value(lambda rows, others: a[rows] * b[others], len(x), delta, rng)


def class_p_value(outputs: Floats, truth: Ints, delta: float, rng: np.random.Generator) -> float:
    """The permutation test that a row's true class gets a higher output than other rows give it."""
    if len(truth) < 2:
        return 1.0
    spread = outputs.std(axis=0)
    scaled = (outputs - outputs.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    # Whole numbers make ties between sums exact. A class without outputs scores 0.
    scores = np.pad(np.round(1024 * scaled), ((0, 0), (0, 1)))
    codes = np.minimum(truth, outputs.shape[1])
    return _permutation_p_value(lambda rows, by: scores[rows, codes[by]], len(truth), delta, rng)


def _permutation_p_value(
    agreement: Callable[[Ints, Ints], Floats], n: int, delta: float, rng: np.random.Generator
) -> float:
    """`agreement(rows, others)` scores the outputs of `rows` against the truth of `others`.

    The p-value is fine enough to be compared with `delta`. For a huge sample or a tiny delta, rows
    are swapped only within random pairs, which makes the permutation distribution a binomial.
    """
    if n < 2:
        return 1.0
    if n > MOST_SHUFFLED_ROWS or delta < LEAST_SHUFFLED_DELTA:
        i, j = rng.permutation(n)[: n - n % 2].reshape(2, -1)
        gain = agreement(i, i) + agreement(j, j) - agreement(i, j) - agreement(j, i)
        return sign_p_value(int(np.sum(gain > 0)), int(np.sum(gain < 0)))
    shuffles = max(math.ceil(10 / delta), 1000 if n <= 1000 else 200) - 1
    rows, block, as_high = np.arange(n), min(max(1, 200_000 // n), 128), 0
    seen = agreement(rows, rows).sum()
    for done in range(0, shuffles, block):
        others = rng.permuted(np.tile(rows, (min(block, shuffles - done), 1)), axis=1)
        as_high += int(np.sum(agreement(rows, others).sum(axis=1) >= seen))
        if 1 + as_high > delta * (1 + shuffles):
            # The remaining shuffles could not bring the p-value down to delta.
            return (1 + as_high) / (1 + done + len(others))
    return (1 + as_high) / (1 + shuffles)


def _centred_ranks(values: Floats) -> Floats:
    """Twice the mid-ranks, less their mean: whole numbers, so that ties in sums are exact."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (2 * np.cumsum(counts) - counts - len(values)).astype(float)[index]
    return ranks
