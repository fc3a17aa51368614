"""Limits on rows that come in groups, from sources built to fool them."""

import numpy as np

from benchmarks.coverage.study import CONFIDENCE, ZERO_ONE, case, cost_loss, limit
from eout.holdout.details import details
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.outcomes import Outcomes


def unequal_groups(rng, n):
    """One group in ten has 50 rows and errs little; the others have 1 to 3 and err in clumps."""
    large = rng.random(n) < 0.1
    sizes = np.where(large, 50, rng.integers(1, 4, size=n))
    rates = np.where(large, rng.beta(0.2, 1.8, n), rng.beta(0.3, 0.7, n))
    groups = np.repeat(np.arange(n), sizes)
    return rng.random(len(groups)) < rates[groups], groups, 0.1 * 0.1 + 0.9 * 0.3


def grouped(rng, n, cost=1.0):
    wrong, groups, truth = unequal_groups(rng, n)
    loss = ZERO_ONE if cost == 1 else cost_loss(1.0, cost)
    price = np.where(rng.random(len(wrong)) < 0.05, cost, 1.0)
    return limit(wrong * price, loss, groups), truth * (0.95 + 0.05 * cost)


def grouped_as_rows(rng):
    return limit(np.repeat(rng.random(40) < 0.3, 5)), 0.3


def sorted_groups(rng):
    return limit(np.sort(rng.random(60) < 0.3), groups=np.arange(60)), 0.3


def second_visits(rng, n=179):
    """Only the second row of a group errs, which fools any fixed pick of one row a group."""
    error = np.c_[np.zeros(n), rng.random(n)].ravel()
    return limit(error, ErrorQuantile(), np.arange(2 * n) // 2), 0.8


def cycles(rng, n=60, size=110):
    """The rows of every group alternate between errors of size 1 and of size 5."""
    error = np.abs(np.tile([1.0, 5.0], n * size // 2) * rng.normal(size=n * size))
    return limit(error, ErrorQuantile(), np.repeat(np.arange(n), size)), 6.407758


def one_huge_group(rng, n=60):
    """A group of 500 rows that never errs stands among single rows that err 30% of the time."""
    huge = rng.random(n) < 0.02
    groups = np.repeat(np.arange(n), np.where(huge, 500, 1))
    return limit((rng.random(n) < 0.3 * ~huge)[groups], groups=groups), 0.98 * 0.3


def classes_in_groups(rng, n=150):
    """Large groups hold most rows of the rare class and get them right; small ones do not."""
    large = rng.random(n) < 0.2
    groups = np.repeat(np.arange(n), np.where(large, 12, 1))
    truth = (rng.random(len(groups)) < np.where(large, 0.5, 0.1)[groups]).astype(int)
    wrong = (rng.random(n) < np.where(large, 0.05, 0.4))[groups]
    found = details(Outcomes.of(truth, truth ^ wrong, groups, ("a", "b")), ZERO_ONE, CONFIDENCE)
    true_rates = [(0.1 * 0.05 + share * 0.4) / (0.1 + share) for share in (0.72, 0.08)]
    return [rate.upper for rate in found.class_rates], true_rates


CASES = [
    case("Groups: 8 unequal", grouped, n=8),
    case("Groups: 200 unequal", grouped, n=200),
    case("Groups: 200 unequal, costs 20 to 1", grouped, n=200, cost=20.0),
    case("Groups: 60, sorted by loss", sorted_groups),
    case("Groups: 60, a few of 500 rows among single rows", one_huge_group),
    case("Groups: both classes at once, 150 unequal", classes_in_groups, quick=100),
    case("Groups: 90% of errors, second rows worse", second_visits, quick=100),
    case("Groups: 90% of errors, 60 groups of 110 alternating rows", cycles, quick=30),
    case("Invalid: rows of 40 groups counted", grouped_as_rows, valid=False),
]
