"""Intervals cover as often as they say, in the sense in which they say it."""

import numpy as np
import pytest
from scipy.stats import t

from eout.diagnose.covariance import Covariance
from eout.diagnose.information import Information
from eout.model.predictors import Linear
from eout.solvers.logistic import logistic_path

RUNS = 300


def covers(X, y, truth, alpha, groups=None):
    """Whether the 90% interval of the first weight holds the truth."""
    (coef,), (intercept,) = logistic_path(X, y, 2, [alpha])
    linear, free = Linear("logit", intercept, np.zeros(3), coef.T), np.zeros(3, bool)
    found = Covariance.of(Information.of(linear, 2, X, y, groups), free, free, alpha, 1)
    error = found.error(np.ones(1), np.eye(4)[0])
    return abs(coef[0, 0] - truth) <= t.ppf(0.95, found.freedom or np.inf) * error


@pytest.mark.parametrize(("large", "least", "most"), [(False, 0.86, 0.94), (True, 0, 0.5)])
def test_credible_intervals_cover_under_their_prior_and_miss_large_effects(large, least, most):
    rng, hits = np.random.default_rng(0), 0
    for _ in range(RUNS):
        X, weights = rng.normal(size=(80, 3)), rng.normal(size=3) / 10**0.5
        weights[0] = 1.5 if large else weights[0]
        hits += covers(X, (X @ weights > rng.logistic(size=80)).astype(int), weights[0], 10)
    assert least <= hits / RUNS <= most


@pytest.mark.parametrize(("named", "least", "most"), [(True, 0.86, 0.94), (False, 0, 0.6)])
def test_rows_that_are_copies_are_covered_only_with_their_groups(named, least, most):
    rng, hits, groups = np.random.default_rng(0), 0, np.repeat(np.arange(100), 8)
    for _ in range(RUNS):
        X = rng.normal(size=(100, 3))
        y = (0.5 * X[:, 0] > rng.logistic(size=100)).astype(int)
        hits += covers(X[groups], y[groups], 0.5, 0, groups if named else None)
    assert least <= hits / RUNS <= most
