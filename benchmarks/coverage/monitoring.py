"""False alarms of `eout monitor` over 100,000 quiet rows.

Each test gets the whole of delta here; `eout monitor` divides it among them.
"""

import numpy as np
from scipy.special import ndtri

from benchmarks.coverage.study import DELTA, Case
from eout.bounds.sequential import grown, loss_factors, share_factors

ROWS = 100_000
RUNS_AT_ONCE = 50


def evidence(factors, sizes):
    """The mean wealth of each test after each batch. The first axis is that of the batches."""
    wealth, means = np.zeros(factors.shape[1:]), np.empty(factors.shape[:-1])
    for i, seen in enumerate(np.cumsum(sizes) - sizes):
        wealth = grown(wealth, seen, sizes[i], factors[i])
        means[i] = wealth.mean(axis=-1)
    return means


def share_evidence(rng, counts, sizes, guess):
    """Likewise for counts of marks, of which the first batch is the reference."""
    n = np.reshape(sizes, (-1,) + (1,) * (counts.ndim - 1))
    before = np.cumsum(counts, axis=0)[:-1], np.cumsum(n, axis=0)[:-1]
    factors = share_factors(counts[1:], n[1:], *before, guess, rng.random(counts[1:].shape))
    return evidence(factors, sizes[1:])


def even(size):
    return np.full(ROWS // size, size)


def uneven():
    """From single rows to a batch that is larger than all before it."""
    sizes = np.concatenate([np.tile([1, 2, 7, 40, 450], 40), [50_000], np.full(30, 1000)])
    assert sizes.sum() == ROWS
    return sizes


def errors(rng, runs, sizes, mean, largest=1.0):
    """The mean loss is exactly at its limit, which is the worst case."""
    totals = largest * rng.binomial(sizes[:, None], mean / largest, (len(sizes), runs))
    return evidence(loss_factors(totals, sizes[:, None], mean), sizes).max(axis=0) >= 1 / DELTA


def group_errors(rng, runs):
    """A group's mean loss is 0, a half or 1."""
    sizes = even(200)
    totals = rng.multinomial(200, [0.85, 0.1, 0.05], (len(sizes), runs)) @ [0, 0.5, 1]
    return evidence(loss_factors(totals, 200, 0.1), sizes).max(axis=0) >= 1 / DELTA


def drift(rng, runs, sizes, shares, reference, guess=None):
    """Nested marks, such as a column's cuts, each with an equal part of delta."""
    sizes = np.concatenate([[reference], sizes])
    bins = rng.multinomial(sizes[:, None], np.diff([0, *shares, 1]), (len(sizes), runs))
    means = share_evidence(rng, bins.cumsum(axis=-1)[..., :-1], sizes, guess or shares)
    return means.max(axis=(0, 2)) >= len(shares) / DELTA


def repeated_tests(rng, runs):
    """The usual practice: a one-sided test at the level delta on every batch of 500 rows."""
    z = (rng.binomial(500, 0.1, (ROWS // 500, runs)) - 50) / np.sqrt(45)
    return z.max(axis=0) > ndtri(1 - DELTA)


def quiet(name, alarms, *settings, valid=True):
    """A case that fails when a run raises an alarm. Runs are simulated many at a time."""
    waiting = {}

    def draw(rng):
        if not waiting.get(rng):
            waiting.clear()
            waiting[rng] = list(alarms(rng, RUNS_AT_ONCE, *settings))
        return -1 if waiting[rng].pop() else np.nan, 0

    return Case(f"Monitoring, {name}", draw, valid, quick=100)


CASES = [
    quiet("error at its limit of 10%, batches of 100", errors, even(100), 0.1),
    quiet("error at its limit of 0.2%, uneven batches", errors, uneven(), 0.002),
    quiet("error at its limit of 45%, uneven batches", errors, uneven(), 0.45),
    quiet("a cost at its limit, batches of 500", errors, even(500), 0.05, 0.8),
    quiet("mean losses of groups at their limit", group_errors),
    quiet("three cuts, 300 held-out rows", drift, even(500), [0.1, 0.5, 0.9], 300),
    quiet("one cut, uneven batches", drift, uneven(), [0.5], 1000),
    quiet(
        "one cut whose share was guessed badly, 20 held-out rows", drift, even(500), [0.3], 20, 0.9
    ),
    quiet("a rare blank and no hold-out", drift, even(200), [0.0005], 0),
    quiet("a test repeated on every batch", repeated_tests, valid=False),
]
