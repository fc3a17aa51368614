"""The rows that a limit on one class's error rate needs, when that class's count is random."""

import math

import numpy as np
import pytest
from scipy import stats

from eout.bounds.sizes import rows_to_certify, rows_to_certify_class

PLANS = [(0.1, 0.2, 0.05), (0, 0.05, 0.1), (0.02, 0.1, 0.9), (0.05, 0.3, 0.5), (0.2, 0.4, 0.001)]


def simulated(rows, expected, target, share):
    rng = np.random.default_rng(0)
    counts = rng.binomial(rows, share, 40_000)
    errors = rng.binomial(counts, expected)
    return np.mean(stats.beta.ppf(0.95, errors + 1, counts - errors) <= target)


def exact(rows, expected, target, share):
    counts, errors = np.arange(rows + 1)[:, None], np.arange(rows // 2)
    passes = stats.binom.cdf(errors, counts, target) <= 0.05
    chances = stats.binom.pmf(counts, rows, share) * stats.binom.pmf(errors, counts, expected)
    return (chances * passes).sum()


@pytest.mark.parametrize("plan", PLANS)
def test_the_planned_rows_succeed_as_often_as_assured(plan):
    assert 0.794 < simulated(rows_to_certify_class(*plan, 0.05, 0.8), *plan) < 0.85


@pytest.mark.parametrize("plan", [(0.02, 0.1, 0.9), (0.05, 0.3, 0.5), (0.1, 0.3, 0.99)])
def test_one_row_fewer_fails_and_no_larger_number_does(plan):
    rows = rows_to_certify_class(*plan, 0.05, 0.8)
    assert exact(rows - 1, *plan) < 0.8 <= min(exact(n, *plan) for n in range(rows, rows + 50))


def test_dividing_by_the_share_would_fall_short():
    naive = math.ceil(rows_to_certify(0, 0.05, 0.05, 0.8) / 0.1)
    assert simulated(naive, 0, 0.05, 0.1) < 0.6


def test_a_very_large_class_gets_a_small_margin():
    own = rows_to_certify(0.1, 0.103, 0.05, 0.8)
    assert own / 0.2 < rows_to_certify_class(0.1, 0.103, 0.2, 0.05, 0.8) < 1.04 * own / 0.2
    assert rows_to_certify_class(0.1, 0.2, 1e-300, 0.05, 0.8) is None
