import tracemalloc
from functools import reduce
from operator import add

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.model_selection import KFold, TimeSeriesSplit

from benchmarks.workloads import correlated
from eout import InputError
from eout.solvers import logistic, quasi_newton
from eout.solvers.logistic import derivatives, logistic_fold_paths, logistic_path, newton
from eout.solvers.logistic_loo import logistic_left_out
from eout.solvers.newton import inverse_hessian
from eout.solvers.softmax import hessian

pytestmark = pytest.mark.filterwarnings("error")


def chances(X, coef, intercept):
    scores = X @ coef.T + intercept
    return softmax(scores if len(coef) > 1 else np.hstack([0 * scores, scores]), axis=1)


def worst_slope(X, codes, coef, intercept, alpha, weights=1.0, fit_intercept=True):
    """The largest partial derivative of the objective, which is 0 only at its minimum."""
    residuals = chances(X, coef, intercept)
    residuals[np.arange(len(X)), codes] -= 1
    residuals = (residuals.T * weights)[-len(coef) :]
    slopes = np.abs(residuals @ X + alpha * coef).max()
    return max(slopes, fit_intercept * np.abs(residuals.sum(axis=1)).max())


def streamed(X, codes, n_classes, alpha):
    passes = []

    def evaluate(coef, intercept):
        passes.append(1)
        chunks = np.array_split(np.arange(len(X)), 3)
        return reduce(add, (derivatives(X[rows], codes[rows], coef, intercept) for rows in chunks))

    C = n_classes if n_classes > 2 else 1
    return *newton(evaluate, np.zeros((C, X.shape[1])), np.zeros(C), alpha), len(passes)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", [(200, 5), (600, 60), (40, 150)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_every_point_of_the_path_is_the_minimum(classes, shape, fit_intercept):
    X, codes = correlated(*shape, classes)
    weights = np.random.default_rng(0).uniform(0, 2, len(X))
    alphas = [1.0, 1e-6, 1e4, 1e-2]
    path = logistic_path(X, codes, classes, alphas, weights=weights, fit_intercept=fit_intercept)
    for alpha, coef, intercept in zip(alphas, *path, strict=True):
        assert worst_slope(X, codes, coef, intercept, alpha, weights, fit_intercept) < 1e-6
        assert fit_intercept or not intercept.any()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("alpha", [0, 1])
def test_streamed_newton_finds_the_same_model_in_few_passes(classes, alpha):
    X, codes = correlated(2000, 8, classes)
    coef, intercept, passes = streamed(X, codes, classes, alpha)
    (expected,), (offset,) = logistic_path(X, codes, classes, [alpha])
    assert_allclose(coef, expected, atol=1e-10)
    assert_allclose(intercept, offset, atol=1e-10)
    assert passes <= 10


@pytest.mark.parametrize(("present", "classes"), [([0, 2], 3), ([0, 1, 3], 4), ([1], 2), ([2], 3)])
def test_a_class_without_rows_leaves_the_model_of_the_others(present, classes):
    X, ranks = correlated(120, 4, max(len(present), 2))
    codes = np.array(present)[ranks % len(present)]
    expected = np.zeros((len(X), classes))
    expected[:, present] = 1
    if len(present) > 1:
        (coef,), (intercept,) = logistic_path(X, ranks, len(present), [2.0])
        expected[:, present] = chances(X, coef, intercept)
    (coef,), (intercept,) = logistic_path(X, codes, classes, [2.0])
    assert_allclose(chances(X, coef, intercept), expected, atol=1e-10)
    assert_allclose(chances(X, *streamed(X, codes, classes, 2.0)[:2]), expected, atol=1e-10)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_distant_start_reaches_the_same_minimum(classes):
    X, codes = correlated(150, 4, classes)
    (coef,), (intercept,) = logistic_path(X, codes, classes, [0.1])
    (again,), _ = logistic_path(X, codes, classes, [0.1], start=(-300 * coef, intercept + 500))
    assert_allclose(again, coef, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_units_offsets_and_copies_change_no_unpenalised_probability(classes):
    X, codes = correlated(400, 4, classes)
    odd = np.column_stack([X * [1e9, 1e-9, 1, 1] + [0, 0, 1e8, 0], X[:, 3], np.full(400, 0.1)])
    plain, changed = (logistic_path(table, codes, classes, [0]) for table in (X, odd))
    expected = chances(X, plain[0][0], plain[1][0])
    assert_allclose(chances(odd, changed[0][0], changed[1][0]), expected, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_outlier_that_the_model_gets_right_changes_nothing(classes):
    X, codes = correlated(200, 4, classes)
    (coef,), (intercept,) = logistic_path(X[1:], codes[1:], classes, [1.0])
    X[0, 1] = 1e10
    codes[0] = chances(X[:1], coef, intercept).argmax()
    assert_allclose(logistic_path(X, codes, classes, [1.0])[0][0], coef, atol=1e-8)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("columns", [3, 90])
def test_separable_classes_have_no_unpenalised_fit(classes, columns):
    X, _ = correlated(60, columns)
    codes = X[:, :classes].argmax(axis=1)
    with pytest.raises(InputError, match=r"separable.*positive alpha"):
        logistic_path(X, codes, classes, [0])
    with pytest.raises(InputError, match="separable"):
        streamed(X, codes, classes, 0)


def test_partly_separable_classes_give_a_warning_and_the_limiting_probabilities():
    X, codes = np.array([[0.0], [0], [0], [0], [1], [1]]), np.array([0, 0, 0, 1, 1, 1])
    with pytest.warns(RuntimeWarning, match="Some rows are linearly separable"):
        (coef,), (intercept,) = logistic_path(X, codes, 2, [0])
    assert_allclose(chances(X, coef, intercept)[3:, 1], [0.25, 1, 1], atol=1e-8)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("block_cells", [1e7, 0])
def test_large_problems_converge_without_a_full_hessian(classes, block_cells, monkeypatch):
    monkeypatch.setattr(logistic, "LARGEST_HESSIAN", 0)
    monkeypatch.setattr(quasi_newton, "_FULL_SIZE", 0)
    monkeypatch.setattr(quasi_newton, "_BLOCK_CELLS", block_cells)
    X, codes = correlated(300, 12, classes)
    (coef,), (intercept,) = logistic_path(X, codes, classes, [0.5])
    assert worst_slope(X, codes, coef, intercept, 0.5) < 1e-5


def test_a_wide_table_needs_no_square_of_its_width():
    X, codes = correlated(40, 8000, 2)
    tracemalloc.start()
    (coef,), (intercept,) = logistic_path(X, codes, 2, [1.0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert worst_slope(X, codes, coef, intercept, 1.0) < 1e-7
    assert peak < 8 * X.nbytes


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("shape", [(3000, 6), (90, 10), (40, 100)])
@pytest.mark.parametrize("cv", [KFold(18), TimeSeriesSplit(3)], ids=["folds", "time"])
def test_batched_folds_equal_separate_fits(classes, shape, cv):
    X, codes = correlated(*shape, classes)
    codes[-1] = classes  # A class that some training folds lack.
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    splits, alphas = list(cv.split(X)), [100, 1, 1e-3]
    coefs, intercepts = logistic_fold_paths(X, codes, classes + 1, alphas, splits, weights=weights)
    for fold in (0, 1, -1):
        train = splits[fold][0]
        path = logistic_path(X[train], codes[train], classes + 1, alphas, weights=weights[train])
        assert_allclose(coefs[fold], path[0], atol=1e-6)
        assert_allclose(intercepts[fold], path[1], atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("shape", [(60, 3), (30, 8), (20, 50)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_weighted_leave_one_out_equals_refits_even_near_separation(classes, shape, fit_intercept):
    X, codes = correlated(*shape, classes)
    weights = np.random.default_rng(0).uniform(0.2, 2, len(X)) * (np.arange(len(X)) != 4)
    alphas, settings = [10, 1e-4], {"fit_intercept": fit_intercept}
    scores = logistic_left_out(X, codes, classes, alphas, weights=weights, **settings)
    for row in range(len(X)):
        rows, labels, shares = (np.delete(part, row, axis=0) for part in (X, codes, weights))
        coef, intercept = logistic_path(rows, labels, classes, alphas, weights=shares, **settings)
        assert_allclose(scores[row], coef @ X[row] + intercept, atol=1e-6)


def test_leave_one_out_does_not_mistake_a_flat_third_derivative_for_convergence():
    X, codes = np.array([[0.0]] * 6 + [[1.0]] * 2), np.arange(8) % 2
    (coef,), (intercept,) = logistic_path(X[:-1], codes[:-1], 2, [0.01])
    assert_allclose(logistic_left_out(X, codes, 2, [0.01])[-1, 0], coef[0] + intercept)


def test_an_outlier_is_not_mistaken_for_separation():
    X = np.array([[0.0]] * 21 + [[1.0], [1.0], [1e10]])
    (coef,), _ = logistic_path(X, np.array([0] * 12 + [1] * 9 + [0, 1, 1]), 2, [0])
    assert_allclose(coef, np.log(12 / 9))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("apart", [1e-2, 1])  # Columns that are apart have single Hessians too.
def test_early_steps_in_single_precision_change_no_answer(classes, apart, monkeypatch):
    X, codes = correlated(3000, 6, classes)
    X[:, 0] = 1e3 * (X[:, 1] + apart * X[:, 0])
    problem = X, codes, classes, [1e3, 1, 1e-3], list(KFold(3).split(X))
    expected, _ = logistic_fold_paths(*problem)
    monkeypatch.setattr(quasi_newton, "_ROUGH_CELLS", 0)
    assert_allclose(logistic_fold_paths(*problem)[0], expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("alpha", [0, 1])
def test_without_columns_the_probabilities_are_the_weighted_shares(n_classes, alpha):
    rng = np.random.default_rng(0)
    X, codes, weights = np.empty((50, 0)), rng.integers(n_classes, size=50), rng.random(50)
    outputs = n_classes if n_classes > 2 else 1
    for start in (None, (np.empty((outputs, 0)), rng.normal(size=outputs))):
        path = logistic_path(X, codes, n_classes, [alpha], weights=weights, start=start)
        found = chances(X, path[0][0], path[1][0])[0]
        assert_allclose(found, np.bincount(codes, weights) / weights.sum(), rtol=1e-12)


@pytest.mark.parametrize("kind", ["plain", "units", "constant", "copy"])
@pytest.mark.parametrize("alpha", [0, 1])
def test_choleskys_inverse_of_a_hessian_is_the_plain_one(kind, alpha, monkeypatch):
    rng = np.random.default_rng(1)
    A, theta = rng.normal(size=(200, 5)), 0.3 * rng.normal(size=(3, 5))
    A[:, 0] = {"constant": 0, "copy": A[:, 1]}.get(kind, A[:, 0])
    units = np.geomspace(1e-6, 1e6, 5) if kind == "units" else np.ones(5)
    curvature, penalty = hessian(A * units, theta / units, np.ones(200)), alpha * units**2
    plain, scale = inverse_hessian(curvature, penalty), np.outer(*np.tile(units, (2, 3)))
    monkeypatch.setattr("eout.solvers.newton._CHOLESKY_SIZE", 0)
    assert_allclose(inverse_hessian(curvature, penalty) * scale, plain * scale, atol=1e-12)
