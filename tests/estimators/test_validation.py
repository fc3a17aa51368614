import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as peer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import eout
from benchmarks.workloads import correlated
from eout import InputError, cross_val_predict, cross_val_score

CONVERGED = LogisticRegression(solver="newton-cholesky", tol=1e-12)
REGRESSORS = [eout.Ridge(0), eout.Ridge(3), Ridge(3), LinearRegression()]
OWN = [eout.GDA(), eout.NaiveBayes(), eout.Logistic(0.5)]
CLASSIFIERS = [*OWN, LinearDiscriminantAnalysis(), GaussianNB(var_smoothing=0.01), CONVERGED]
KINDS = [
    "plain",
    "collinear",
    "nearly collinear",
    "offset",
    "outlier",
    "rare flag",
    "units",
    "wide",
    "constant",
]
SCHEMES = [peer.LeaveOneOut(), peer.KFold(4, shuffle=True, random_state=0)]


def table(kind, classes):
    X, y = correlated(30, 40 if kind == "wide" else 4, classes, seed=KINDS.index(kind))
    if kind == "collinear":
        X = np.column_stack([X, X[:, 0] - 2 * X[:, 1], np.full(30, 7.0)])
    elif kind == "constant":
        X[:, 1] = 0.1
    elif kind == "nearly collinear":
        X[:, 3] = X[:, 2] + 3e-5 * X[:, 3]
    elif kind == "offset":
        X[:, 1] += 1e8
    elif kind == "outlier":
        X[7, 2] = 1e10
    elif kind == "rare flag":
        X[:, 0] = np.arange(30) == 5
        X[:, 1] = 1 - X[:, 0]
    elif kind == "units":
        X *= [1e4, 1e-4, 1, 1]
    return X, y


def forbid_refits(monkeypatch, estimator):
    monkeypatch.setattr(type(estimator), "fit", lambda *_, **__: pytest.fail("refitted"))


@pytest.mark.filterwarnings("ignore:.*ll-conditioned")
@pytest.mark.parametrize("cv", SCHEMES, ids=["loo", "folds"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", REGRESSORS, ids=repr)
def test_predictions_equal_refits(estimator, kind, cv):
    X, y = table(kind, 0)
    expected = peer.cross_val_predict(estimator, X, y, cv=cv)
    assert_allclose(cross_val_predict(estimator, X, y, cv=cv), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("cv", SCHEMES, ids=["loo", "folds"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("estimator", CLASSIFIERS[:-1], ids=repr)
@pytest.mark.filterwarnings("ignore:.*training fold")
def test_probabilities_equal_refits(estimator, kind, classes, cv):
    X, y = table(kind, classes)
    expected = peer.cross_val_predict(estimator, X, y, cv=cv, method="predict_proba")
    found = cross_val_predict(estimator, X, y, cv=cv, method="predict_proba")
    assert_allclose(found, expected, atol=1e-4 if kind == "nearly collinear" else 1e-6)


@pytest.mark.parametrize("cv", [peer.LeaveOneOut(), 3], ids=["loo", "folds"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_every_method_gives_scikit_learns_result_with_no_refit(estimator, classes, cv, monkeypatch):
    X, codes = correlated(30, 3, classes, seed=3)
    y = np.array(["c", "b", "a"])[codes]
    labels = peer.cross_val_predict(estimator, X, y, cv=cv)
    methods = [m for m in ("predict_log_proba", "decision_function") if hasattr(estimator, m)]
    expected = {m: peer.cross_val_predict(estimator, X, y, cv=cv, method=m) for m in methods}
    forbid_refits(monkeypatch, estimator)
    assert_array_equal(cross_val_predict(estimator, X, y, cv=cv), labels, strict=True)
    for method, values in expected.items():
        assert_allclose(cross_val_predict(estimator, X, y, cv=cv, method=method), values, atol=1e-7)


@pytest.mark.parametrize("estimator", [Ridge(), eout.Ridge(fit_intercept=False)], ids=repr)
def test_several_targets_need_no_refit(estimator, monkeypatch):
    X, y = correlated(30, 3)
    Y = np.column_stack([y, np.cos(y)])
    expected = [peer.cross_val_predict(estimator, X, Y, cv=cv) for cv in SCHEMES]
    forbid_refits(monkeypatch, estimator)
    assert_allclose([cross_val_predict(estimator, X, Y, cv=cv) for cv in SCHEMES], expected)


@pytest.mark.parametrize("cv", SCHEMES, ids=["loo", "folds"])
def test_an_outlying_target_does_not_blur_its_own_prediction(cv):
    X, y = correlated(30, 3)
    y[4] = 1e13
    expected = peer.cross_val_predict(Ridge(), X, y, cv=cv)
    assert_allclose(cross_val_predict(Ridge(), X, y, cv=cv), expected, rtol=1e-9)


@pytest.mark.filterwarnings("ignore:Levels that training never saw")
@pytest.mark.parametrize("cv", SCHEMES, ids=["loo", "folds"])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_naive_bayes_with_levels_and_gaps_equals_refits(frame, cv, monkeypatch):
    X, y = correlated(50, 4, 3, seed=3)
    X[np.random.default_rng(0).random(X.shape) < 0.15] = np.nan
    towns = ["once", *(None if np.isnan(x) else "abc"[int(x) % 3] for x in X[1:, 2])]
    mixed = frame({"a": X[:, 0], "b": X[:, 1], "town": towns, "zone": np.sign(X[:, 3])})
    model = eout.NaiveBayes(["zone"], smoothing=0.5)
    expected = peer.cross_val_predict(model, mixed, y, cv=cv, method="predict_proba")
    forbid_refits(monkeypatch, model)
    found = cross_val_predict(model, mixed, y, cv=cv, method="predict_proba")
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The least populated class", "ignore:Only one sample")
@pytest.mark.parametrize("cv", [peer.LeaveOneOut(), 3], ids=["loo", "folds"])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=repr)
def test_columns_stay_aligned_when_a_fold_lacks_a_class(estimator, cv):
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = np.repeat(["a", "c", "b"], [15, 14, 1])
    with pytest.warns(RuntimeWarning, match="training fold"):
        expected = peer.cross_val_predict(estimator, X, y, cv=cv, method="predict_proba")
    with pytest.warns(RuntimeWarning, match="2 classes of 3"):
        found = cross_val_predict(estimator, X, y, cv=cv, method="predict_proba")
    assert_allclose(found, expected, atol=1e-7)
    assert found[-1, 1] == 0
    assert_array_equal(
        *(f(estimator, X, y, cv=cv) for f in (cross_val_score, peer.cross_val_score))
    )


@pytest.mark.parametrize("cv", [3, peer.TimeSeriesSplit(2), peer.ShuffleSplit(2, random_state=0)])
@pytest.mark.parametrize(
    ("estimator", "classes", "scoring"),
    [
        (Ridge(), 0, None),
        (eout.Ridge(), 0, "neg_max_error"),
        (eout.GDA(), 3, None),
        (eout.GDA(), 2, "roc_auc"),
        (GaussianNB(), 2, "roc_auc"),
        (eout.NaiveBayes(), 3, "neg_log_loss"),
        (eout.Logistic(), 2, make_scorer(fbeta_score, beta=2, pos_label=0)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_fold_scores_equal_scikit_learns_with_no_refit(
    estimator, classes, scoring, cv, monkeypatch
):
    X, y = correlated(200, 3, classes, seed=3)
    expected = peer.cross_val_score(estimator, X, y, cv=cv, scoring=scoring)
    forbid_refits(monkeypatch, estimator)
    assert_allclose(cross_val_score(estimator, X, y, cv=cv, scoring=scoring), expected)


@pytest.mark.filterwarnings("ignore:R.2 score is not well-defined")
@pytest.mark.parametrize(
    "scoring",
    [None, "neg_max_error"]
    + [f"neg_{kind}_error" for kind in ("mean_squared", "root_mean_squared", "median_absolute")],
)
def test_leave_one_out_scores_equal_scikit_learns(scoring):
    X, y = table("rare flag", 0)
    expected = peer.cross_val_score(LinearRegression(), X, y, cv=SCHEMES[0], scoring=scoring)
    assert_allclose(cross_val_score(LinearRegression(), X, y, cv="loo", scoring=scoring), expected)


def test_a_failing_scorer_gives_the_error_score():
    X, y = correlated(20, 2)
    settings = {"cv": 2, "scoring": "neg_mean_squared_log_error"}
    with pytest.warns(UserWarning, match="Scoring failed"):
        assert cross_val_score(Ridge(), X, y - 9, error_score=-1, **settings).tolist() == [-1, -1]
    with pytest.raises(ValueError, match="Logarithmic"):
        cross_val_score(Ridge(), X, y - 9, error_score="raise", **settings)


def test_a_fold_that_cannot_be_fitted_gives_the_error_score():
    X, y = correlated(10, 2)[0], np.arange(10) == 0
    with pytest.warns(RuntimeWarning, match="1 fits failed"):
        scores = cross_val_score(eout.Logistic(), X, y, cv="loo", error_score=-1)
    assert np.flatnonzero(scores == -1).tolist() == [0]


def test_other_estimators_scoring_functions_and_params_are_refitted():
    X, y = correlated(40, 3, 2)
    tree = DecisionTreeClassifier(random_state=0)
    expected = peer.cross_val_predict(tree, X, y, cv=SCHEMES[0])
    assert_array_equal(cross_val_predict(tree, X, y, cv="loo"), expected)
    weights = {"sample_weight": np.arange(40.0)}
    for estimator, settings in [
        (Ridge(), {"scoring": lambda model, X, y: model.coef_[0], "params": weights}),
        (tree, {"params": weights}),
        (eout.Ridge([1, 10], cv=2), {"params": {"groups": np.arange(40) % 4}}),
    ]:
        expected = peer.cross_val_score(estimator, X, y, **settings)
        assert_array_equal(cross_val_score(estimator, X, y, **settings), expected)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_separable_classes_get_the_estimators_own_answer():
    X, _ = correlated(20, 2)
    y, model = X[:, 0] > 0, LogisticRegression(C=np.inf)
    assert_array_equal(cross_val_predict(model, X, y), peer.cross_val_predict(model, X, y))
    with pytest.raises(InputError, match="separable"):
        cross_val_predict(eout.Logistic(0), X, y, cv="loo")


@pytest.mark.parametrize(
    "estimator", [eout.GDA(), DecisionTreeClassifier(random_state=0)], ids=repr
)
def test_groups_stay_whole_and_splits_may_come_from_a_generator(estimator):
    X, y = correlated(30, 3, 2)
    groups = np.arange(30) // 5
    splits = peer.StratifiedGroupKFold(3).split(X, y, groups)
    expected = cross_val_score(estimator, X, y, cv=splits)
    assert_array_equal(cross_val_score(estimator, X, y, cv=3, groups=groups), expected)


def test_leave_one_out_holds_no_square_of_the_rows():
    X, y = correlated(20_000, 3, 2)
    tracemalloc.start()
    scores = cross_val_score(eout.GDA(), X, y, cv=peer.LeaveOneOut())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.shape == (20_000,)
    assert peak < 20 * X.nbytes


def test_bad_input_is_refused_as_scikit_learn_refuses_it():
    X, y = correlated(20, 2)
    with pytest.raises(InputError, match="partitions"):
        cross_val_predict(Ridge(), X, y, cv=0.3)
    with pytest.raises(ValueError, match="Unknown label type"):
        cross_val_predict(eout.GDA(), X, y)
    with pytest.raises(ValueError, match="inconsistent numbers of samples"):
        cross_val_predict(Ridge(), X, y[1:])
    X[0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        cross_val_predict(Ridge(), X, y, cv="loo")
