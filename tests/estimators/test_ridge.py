import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.workloads import correlated
from eout import InputError, Ridge, cross_val_predict

ALPHAS = [30.0, 0.01, 1.0]
POWERS = range(2, -11, -1)


@pytest.mark.parametrize("estimator", [Ridge(), Ridge(ALPHAS), Ridge(ALPHAS, cv=3)], ids=repr)
def test_passes_the_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("shape", [(80, 5), (20, 60)])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("targets", [1, 2])
def test_equals_scikit_learn_with_weights(shape, fit_intercept, targets):
    X, y = correlated(*shape)
    y = y if targets == 1 else np.column_stack([y, y**2])
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    ours = Ridge(2, fit_intercept=fit_intercept).fit(sparse.csr_array(X + 1), y, weights)
    theirs = linear_model.Ridge(2, fit_intercept=fit_intercept).fit(X + 1, y, weights)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-10)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-10)


@pytest.mark.parametrize("shape", [(2500, 5), (20, 60)])
def test_leave_one_out_chooses_as_ridge_cv_does(shape):
    X, y = correlated(*shape)
    ours = Ridge(ALPHAS).fit(X + 1e6, y)
    theirs = linear_model.RidgeCV(ALPHAS, store_cv_results=True).fit(X, y)
    assert_allclose(ours.cv_errors_, theirs.cv_results_.mean(axis=0), rtol=1e-8)
    assert ours.alpha_ == theirs.alpha_


@pytest.mark.parametrize("cv", [KFold(4), TimeSeriesSplit(3), GroupKFold(3)], ids=repr)
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_folds_choose_as_a_grid_search_does(cv, scoring):
    X, y = correlated(50, 12)
    groups = np.arange(50) // 5 if isinstance(cv, GroupKFold) else None
    ours = Ridge(ALPHAS, cv=cv, scoring=scoring).fit(X, y, groups=groups)
    grid = GridSearchCV(
        Ridge(), {"alpha": ALPHAS}, cv=cv, scoring=scoring or "neg_mean_squared_error"
    )
    grid.fit(X, y, groups=groups)
    assert_allclose(-ours.cv_errors_, grid.cv_results_["mean_test_score"])
    assert_allclose(ours.coef_, grid.best_estimator_.coef_)


@pytest.mark.parametrize("cv", ["loo", 30])
def test_folds_that_cannot_be_scored_alone_are_pooled(cv):
    X, y = correlated(30, 3)
    pooled = [r2_score(y, cross_val_predict(Ridge(alpha), X, y, cv="loo")) for alpha in ALPHAS]
    assert_allclose(-Ridge(ALPHAS, cv=cv, scoring="r2").fit(X, y).cv_errors_, pooled)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"alpha": -1}, "not a penalty"),
        ({"alpha": [1, 2], "cv": "lo"}, "no way to validate"),
        ({"alpha": [1, 2], "scoring": "r22"}, 'Did you mean "r2"'),
        ({"alpha": [1, 2], "scoring": r2_score}, "make_scorer"),
    ],
)
def test_bad_settings_are_explained(settings, words):
    with pytest.raises(InputError, match=words):
        Ridge(**settings).fit(*correlated(10, 2))


def test_a_sparse_table_too_large_to_fill_in_is_refused():
    with pytest.raises(InputError, match="GB as dense rows"):
        Ridge().fit(sparse.csr_array((10**4, 10**6)), np.zeros(10**4))


def wrong(truth, predicted):
    return np.mean(np.where(predicted > 0, 1, -1) != truth)


def course(data, *names):
    """Tables with a column of ones in front, since the courses penalise the intercept."""
    tables = (np.loadtxt(data / "course" / name) for name in names)
    return [(np.column_stack([np.ones(len(t)), t[:, :-1]]), t[:, -1]) for t in tables]


def errors(alpha, train, *others):
    model = Ridge(alpha, fit_intercept=False).fit(*train)
    return [wrong(y, model.predict(X)) for X, y in (train, *others)]


@pytest.fixture
def answers(data):
    known = json.loads((data / "course/answers.json").read_text())
    return known["hw4_grids"] | {answer["id"]: answer["value"] for answer in known["answers"]}


def test_the_course_grids_come_out_down_to_a_penalty_of_1e_minus_10(data, answers):
    (X, y), test = course(data, "hw4_train.dat", "hw4_test.dat")
    for power in POWERS:
        assert_allclose(errors(10.0**power, (X, y), test), answers["e_in_e_out"][str(power)])
        split = errors(10.0**power, (X[:120], y[:120]), (X[120:], y[120:]), test)
        assert_allclose(split, answers["e_train_e_val_e_out"][str(power)], atol=1e-6)


def test_the_course_penalties_are_chosen_with_ties_to_the_largest(data, answers):
    ((X, y),) = course(data, "hw4_train.dat")
    scoring = make_scorer(wrong, greater_is_better=False)
    ridge = Ridge([10.0**power for power in POWERS], fit_intercept=False, scoring=scoring, cv=5)
    assert_allclose(ridge.fit(X, y).cv_errors_, [answers["e_cv"][str(p)][0] for p in POWERS])
    assert ridge.alpha_ == 10.0 ** answers["ntu4-19"][0]
    ridge.set_params(cv=[(np.arange(120), np.arange(120, 200))])
    assert ridge.fit(X, y).alpha_ == 10.0 ** answers["ntu4-17"][0]


def test_the_caltech_answers_come_out(data, answers):
    def expanded(X, y):
        one, a, b = X.T
        return np.column_stack([one, a, b, a * a, b * b, a * b, abs(a - b), abs(a + b)]), y

    train, test = (expanded(*table) for table in course(data, "in.dta", "out.dta"))
    for name, alpha in [("caltech6-2", 0), ("caltech6-3", 1e-3), ("caltech6-4", 1e3)]:
        assert_allclose(errors(alpha, train, test), answers[name], atol=1e-6)
    best = min((errors(10.0**power, train, test)[1], power) for power in range(-5, 6))
    assert_allclose(best, answers["caltech6-5/6"])
    first, last = np.arange(25), np.arange(25, 35)
    for name, rows in [("caltech7-1/2", (first, last)), ("caltech7-3/4", (last, first))]:
        parts = [*((train[0][part], train[1][part]) for part in rows), test]
        found = np.array([errors(0, *((X[:, : k + 1], y) for X, y in parts)) for k in range(3, 8)])
        assert_allclose(found[:, 1:].T, [answers[name]["e_val"], answers[name]["e_out"]])


@pytest.mark.parametrize(
    ("name", "columns"), [("least_squares", 8), ("best_pair", 2), ("ridge_df5", 8)]
)
def test_the_prostate_coefficients_come_out(data, name, columns):
    known = json.loads((data / "book_answers.json").read_text())["prostate"][name]
    cells = np.loadtxt(data / "tables/prostate.data", str, skiprows=1)
    X, y, train = (
        cells[:, 1 : columns + 1].astype(float),
        cells[:, 9].astype(float),
        cells[:, 10] == "T",
    )
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    model = Ridge(known.get("lam", 0)).fit(X[train], y[train])
    assert_allclose([model.intercept_, *model.coef_], known["coef"], atol=6e-4)
    assert np.mean((model.predict(X) - y)[~train] ** 2) == pytest.approx(
        known["test_mse"], abs=6e-4
    )
