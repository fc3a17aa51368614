import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import lasso_path as coordinate_descent

from eout.solvers.lasso import lasso_path, lasso_path_rows
from eout.solvers.row_quadratic import RowQuadratic

COLUMNS = {
    "plain": lambda X: X,
    "correlated": lambda X: X * 1e-3 + X[:, :1],
    "repeated": lambda X: np.hstack([X, X[:, :3], -2 * X[:, :2], X[:, :1] + X[:, 1:2]]),
    "nearly repeated": lambda X: np.hstack([X, X + 1e-7 * X[::-1]]),
    "flags": lambda X: np.hstack([np.eye(3)[X[:, j : j + 3].argmax(axis=1)] for j in (0, 3, 5)]),
    "whole": lambda X: (X > 0) * 1.0,
    "constant": lambda X: np.hstack([np.ones((len(X), 1)), X]),
    "units": lambda X: X * np.geomspace(1e-6, 1e6, X.shape[1]),
}


def problem(seed, shape, kind="plain"):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    y = X[:, :4] @ rng.normal(size=4) + rng.normal(size=len(X))
    X, y = COLUMNS[kind](X), y.round() if kind == "whole" else y
    X, y = X - X.mean(axis=0), y - y.mean()
    return X, y, abs(y @ X).max() / len(X) * rng.permutation(np.geomspace(1.5, 1e-5, 12))


def from_moments(X, y, alphas):
    return lasso_path(X.T @ X / len(X), y @ X / len(X), alphas)


@pytest.mark.parametrize("solve", [from_moments, lasso_path_rows])
@pytest.mark.parametrize("shape", [(50, 8), (8, 8), (20, 60)])
@pytest.mark.parametrize("kind", COLUMNS)
def test_the_optimality_conditions_hold_at_every_alpha(solve, shape, kind):
    for seed in range(4):
        X, y, alphas = problem(seed, shape, kind)
        alphas = np.append(alphas, 0)
        path = solve(X, y, alphas)
        slopes = (y - path @ X.T) @ X / len(X)
        pull = alphas[:, None] * np.sign(path)
        gaps = np.where(path == 0, abs(slopes) - alphas[:, None], abs(slopes - pull))
        # Moments cannot resolve columns that differ in the seventh digit.
        tolerance = 1e-6 if kind == "nearly repeated" else 1e-9
        assert (gaps <= tolerance * X.std(axis=0) * y.std()).all()


@pytest.mark.parametrize("shape", [(80, 20), (25, 40)])
def test_the_path_is_that_of_coordinate_descent(shape):
    X, y, alphas = problem(0, shape)
    alphas = np.sort(alphas)[::-1][:8]
    expected = coordinate_descent(X, y, alphas=alphas, tol=1e-14, max_iter=10**6)[1].T
    for solve in (from_moments, lasso_path_rows):
        np.testing.assert_allclose(solve(X, y, alphas), expected, atol=1e-8)
        np.testing.assert_allclose(solve(X, y, alphas[-1:]), expected[-1:], atol=1e-8)


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_long_path_of_a_wide_table_is_that_of_its_moments(kind):
    X, y, alphas = problem(5, (70, 200), kind)
    alphas = alphas.max() * np.geomspace(1, 1e-3, 60)

    def objective(path):
        return ((y - path @ X.T) ** 2).mean(axis=1) / 2 + alphas * abs(path).sum(axis=1)

    expected = objective(from_moments(X, y, alphas))
    np.testing.assert_allclose(objective(lasso_path_rows(X, y, alphas)), expected, rtol=1e-7)


@pytest.mark.parametrize("kind", COLUMNS)
def test_rounding_the_columns_hides_no_slope_that_barely_exceeds_its_bar(kind):
    X, y, _ = problem(6, (300, 40), kind)
    X[0, 2] *= 1e6
    active, weights = np.array([1, 4]), 0.1 / X.std(axis=0)[[1, 4]]
    exact = (y - X[:, active] @ weights) @ X / len(X)
    found = RowQuadratic(X, y).slopes(active, weights, abs(exact) * (1 - 1e-9))
    np.testing.assert_allclose(np.delete(found, active), np.delete(exact, active), rtol=1e-10)


def test_no_columns_and_a_constant_target_give_zeros():
    assert lasso_path(np.empty((0, 0)), np.empty(0), np.ones(2)).shape == (2, 0)
    assert not lasso_path(np.eye(2), np.zeros(2), np.array([0.0, 1.0])).any()


def test_a_wide_table_needs_memory_in_proportion_to_its_cells():
    X, y, alphas = problem(0, (40, 10_000))
    tracemalloc.start()
    lasso_path_rows(X, y, alphas)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes
