import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads import correlated
from eout import InputError, Lasso

ALPHAS = [1.0, 0.3, 0.1, 0.03]
TIGHT = {"tol": 1e-13, "max_iter": 10**6}


@pytest.mark.parametrize("estimator", [Lasso(), Lasso(ALPHAS[1:3], cv=3)], ids=repr)
def test_passes_the_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("shape", [(80, 12), (3000, 12), (30, 60)])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_chooses_and_fits_as_converged_lasso_cv_does(shape, fit_intercept, weighted):
    X, y = correlated(*shape)
    weights = np.random.default_rng(0).integers(4, size=len(X)) if weighted else None
    shared = {"fit_intercept": fit_intercept, "cv": KFold(3)}
    ours = Lasso(ALPHAS, **shared).fit(sparse.csr_array(X + 1), y, weights)
    theirs = linear_model.LassoCV(alphas=ALPHAS, **shared, **TIGHT).fit(X + 1, y, weights)
    assert_allclose(ours.cv_errors_, theirs.mse_path_.mean(axis=1), rtol=1e-7)
    assert ours.alpha_ == theirs.alpha_
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-7)


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), GroupKFold(3)])
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_any_splitter_and_scorer_choose_as_a_grid_search_does(cv, scoring):
    X, y = correlated(60, 8)
    groups = np.arange(60) % 7 if isinstance(cv, GroupKFold) else None
    ours = Lasso(ALPHAS, cv=cv, scoring=scoring).fit(X, y, groups=groups)
    search = GridSearchCV(
        Lasso(), {"alpha": ALPHAS}, cv=cv, scoring=scoring or "neg_mean_squared_error"
    )
    assert_allclose(
        -ours.cv_errors_, search.fit(X, y, groups=groups).cv_results_["mean_test_score"]
    )


def test_leave_one_out_scores_all_its_predictions_together():
    X, y = correlated(15, 3)
    expected = [r2_score(y, cross_val_predict(Lasso(a), X, y, cv=LeaveOneOut())) for a in ALPHAS]
    assert_allclose(-Lasso(ALPHAS, cv="loo", scoring="r2").fit(X, y).cv_errors_, expected)


@pytest.mark.parametrize("rows", [50, 3000])
def test_no_penalty_is_least_squares_whatever_the_offset(rows):
    X, y = correlated(rows, 5)
    expected = linear_model.LinearRegression().fit(X, y).coef_
    shifted = np.column_stack([X + 1e8, np.full(rows, 0.1)])
    assert_allclose(Lasso(0).fit(shifted, y).coef_, [*expected, 0], rtol=1e-6)


def test_equal_errors_go_to_the_largest_alpha():
    X, y = correlated(30, 3)
    lasso = Lasso([100, 300, 200]).fit(X, y)
    assert (lasso.alpha_, lasso.intercept_) == (300, pytest.approx(y.mean()))


@pytest.mark.parametrize("alpha", [-1, [], "big", [1, np.nan], [[1]], None])
def test_a_bad_alpha_is_explained(alpha):
    with pytest.raises(InputError, match="is not a penalty"):
        Lasso(alpha).fit([[0], [1]], [0, 1])
