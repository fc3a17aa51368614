from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.workloads import correlated
from eout.solvers.ridge import ridge_path, ridge_path_rows
from eout.solvers.ridge_loo import RidgeFit


def exact_ridge(X, y, alpha):
    """The normal equations, solved in rational arithmetic."""
    rows = np.array([[Fraction(cell) for cell in row] for row in np.column_stack([X, y])])
    system = rows[:, :-1].T @ rows
    p = len(system)
    for j in range(p):
        system[j, j] += Fraction(alpha)
    for j in range(p):
        system[j] /= system[j, j]
        for i in range(p):
            if i != j:
                system[i] -= system[i, j] * system[j]
    return system[:, -1].astype(float)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [30, 5])
def test_coefficients_are_accurate_whatever_the_scales_of_the_columns(seed, rows):
    X, y = correlated(rows, 8, seed=seed)
    scales = 10.0 ** np.random.default_rng(seed).permutation([-8, -5, -2, 0, 0, 3, 6, 9])
    alphas = [1e-20, 1e-10, 1e-3, 1, 1e8]
    path = ridge_path_rows(X * scales, y[:, None], alphas)[:, :, 0]
    for alpha, coef in zip(alphas, path, strict=True):
        assert_allclose(coef * scales, exact_ridge(X * scales, y, alpha) * scales, atol=1e-9)


@pytest.mark.parametrize("rows", [40, 4])
def test_no_penalty_gives_the_least_norm_solution(rows):
    X, y = correlated(rows, 4)
    X = np.column_stack([X, 3 * X[:, 0], X[:, 1] - X[:, 2], np.zeros(rows)])
    Y = np.column_stack([y, y**2])
    assert_allclose(ridge_path_rows(X, Y, [0])[0], np.linalg.pinv(X) @ Y, atol=1e-10)


def test_a_tiny_penalty_adds_no_noise_along_a_collinearity():
    X, y = correlated(200, 3)
    X = np.column_stack([X, X.sum(axis=1)]) * 1e4
    free, tiny = ridge_path(X.T @ X, X.T @ y[:, None], [0, 1e-12])
    assert_allclose(tiny, free, rtol=1e-9)


@pytest.mark.parametrize("shape", [(5, 0), (5, 3), (2, 6)])
def test_columns_without_spread_get_zero_coefficients(shape):
    path = ridge_path_rows(np.zeros(shape), np.ones((shape[0], 1)), [0, 1])
    assert path.shape == (2, shape[1], 1)
    assert not path.any()


@pytest.mark.parametrize("shape", [(25, 4), (10, 9), (10, 10), (10, 30)])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("twin", [False, True])
def test_weighted_leave_one_out_equals_refits(shape, fit_intercept, twin):
    X, y = correlated(*shape)
    X[:, 0] = np.arange(len(X)) == 3  # Row 3 has leverage 1.
    if twin:
        X[1] = X[0]
    Y, alphas = np.column_stack([y, np.sin(y)]), [0, 1e-6, 2.0]
    weights = np.random.default_rng(0).uniform(0.2, 3, len(X))
    fit = RidgeFit.of(X, Y, weights, fit_intercept)
    ((_, residuals),) = fit.every_left_out(X, Y, alphas, weights)
    for row in range(len(X)):
        others = (np.delete(part, row, axis=0) for part in (X, Y, weights))
        predicted = RidgeFit.of(*others, fit_intercept).predict(X[[row]], alphas)[0]
        assert_allclose(residuals[row], Y[row] - predicted, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("shape", [(30, 4), (6, 9)])
def test_a_whole_row_of_outliers_costs_no_accuracy(shape):
    X, y = correlated(*shape)
    X[2] *= 1e5
    (coef,), _ = RidgeFit.of(X, y[:, None], fit_intercept=False).path([0.1])
    assert_allclose(coef[:, 0], exact_ridge(X, y, 0.1), atol=1e-9)
