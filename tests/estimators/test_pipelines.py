"""Pipelines and nearest neighbours take the fast path, and give the answers of plain refits."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

import eout
from eout.estimators.candidates import Candidates
from eout.estimators.evaluation import Evaluation
from eout.estimators.held_out import held_out
from eout.estimators.metadata import Metadata
from eout.estimators.recognise import SAME_LDA
from eout.estimators.steps import Prepared

pytestmark = pytest.mark.filterwarnings(
    "ignore:Skipping features", "ignore::RuntimeWarning", "ignore:.*passed over"
)

STEPS = [
    [StandardScaler()],
    [SimpleImputer(), StandardScaler()],
    [SimpleImputer(strategy="median", add_indicator=True), MinMaxScaler((-1, 3))],
    [MinMaxScaler(), SimpleImputer(strategy="constant", fill_value=-1), MaxAbsScaler()],
    [StandardScaler(), SimpleImputer(strategy="most_frequent", keep_empty_features=True)],
    [StandardScaler(with_std=False), SimpleImputer(add_indicator=True), MaxAbsScaler()],
    [MinMaxScaler(), StandardScaler(with_mean=False)],
]
LEARNERS = [
    (Ridge(3.0), 0),
    (LinearRegression(), 0),
    (LogisticRegression(solver="newton-cholesky", tol=1e-10), 2),
    (eout.Logistic(0.5), 3),
    (LinearDiscriminantAnalysis(), 3),
    (eout.GDA(), 2),
    (GaussianNB(var_smoothing=1e-2), 3),
    (eout.NaiveBayes(), 2),
    (KNeighborsClassifier(4), 3),
    (KNeighborsClassifier(3, weights="distance", p=1), 2),
    (KNeighborsRegressor(3), 0),
]
# Each learner meets two sets of steps, and each set of steps about three learners.
CASES = [(at, (at + turn) % len(STEPS)) for at in range(len(LEARNERS)) for turn in (0, 3)]
# An older scikit-learn's LDA is refitted, and has no updates to test.
CASES = [one for one in CASES if SAME_LDA or one[0] != 4]


def table(seed, n_classes, gaps, rows=36):
    """Columns: plain, far from 0, full of ties, constant, and present only in the first rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    y = X[:, :3] @ [1, -0.7, 0.4] + rng.normal(size=rows)
    if n_classes:
        y = np.argsort(np.argsort(y)) * n_classes // rows
    X[:, 0] *= 30
    X[:, 1] += 1e6
    X[:, 2], X[:, 3] = X[:, 2].round(), 2
    if gaps:
        X[rng.random(X.shape) < 0.15] = np.nan
        X[rows // 4 :, 4] = np.nan
    return X, y


def case(learner, steps, **shape):
    last, n_classes = LEARNERS[learner]
    gaps = any(isinstance(step, SimpleImputer) for step in STEPS[steps])
    return make_pipeline(*STEPS[steps], last), *table(learner + steps, n_classes, gaps, **shape)


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize("left_out", [False, True])
def test_each_folds_steps_are_scikit_learns(steps, left_out):
    X, _ = table(0, 0, any(isinstance(step, SimpleImputer) for step in steps), rows=16)
    X[3, 0] = 1e10
    trains = [train for train, _ in (LeaveOneOut() if left_out else KFold(4)).split(X)]
    prepared = Prepared.of(tuple(steps), X)
    learned = prepared.learn(None if left_out else trains)
    for fold, train in enumerate(trains):
        theirs = clone(make_pipeline(*steps)).fit(X[train]).transform(X[train])
        assert learned[fold].rows(prepared.table)[train] == pytest.approx(theirs, abs=1e-8)


@pytest.mark.parametrize(("learner", "steps"), CASES)
def test_every_candidates_score_is_that_of_refits(learner, steps):
    pipeline, X, y = case(learner, steps)
    cv = [KFold(3), ShuffleSplit(2, test_size=0.4, random_state=0)][steps % 3 == 2]
    scoring = "neg_log_loss" if is_classifier(pipeline) else "neg_mean_absolute_error"
    evaluation = Evaluation.of(pipeline, Candidates(X, y), Metadata(), cv, scoring, None)
    assert evaluation.reason is None
    state = evaluation.updates.state((2,)).toggle(1)
    sets = [(0, 1, 2), (2,), (1,), (1, 2, 3), (1, 2, 4)]
    ours = state.peek(range(5))[:, 0] - evaluation.perfect
    known = np.flatnonzero(~np.isnan(ours))
    assert len(known) >= 3
    theirs = evaluation.refits.errors([sets[at] for at in known])[:, 0]
    assert ours[known] == pytest.approx(theirs, rel=1e-5)


@pytest.mark.parametrize(("learner", "steps"), CASES)
@pytest.mark.parametrize("cv", [KFold(3), LeaveOneOut()])
def test_held_out_predictions_are_those_of_refits(learner, steps, cv):
    pipeline, X, y = case(learner, steps, rows=27)
    if isinstance(cv, LeaveOneOut):
        X = X[:, :4]
        assert np.isnan(held_out(pipeline, X, y).left_out()).any(axis=1).mean() < 0.3
    method = "predict_proba" if is_classifier(pipeline) else "predict"
    theirs = model_selection.cross_val_predict(pipeline, X, y, cv=cv, method=method)
    ours = eout.cross_val_predict(pipeline, X, y, cv=cv, method=method)
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_left_out_decisions_of_a_discriminant_are_scikit_learns():
    pipeline, X, y = case(4, 1, rows=24)
    options = {"cv": LeaveOneOut(), "method": "decision_function"}
    theirs = model_selection.cross_val_predict(pipeline, X[:, :3], y, **options)
    assert eout.cross_val_predict(pipeline, X[:, :3], y, **options) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("estimator", "n_classes", "scoring", "cv"),
    [
        (make_pipeline(*STEPS[2], Ridge()), 0, None, KFold(3)),
        (make_pipeline(*STEPS[1], Ridge()), 0, "neg_mean_squared_error", LeaveOneOut()),
        (make_pipeline(*STEPS[1], GaussianNB()), 2, None, TimeSeriesSplit(2)),
        (make_pipeline(*STEPS[1], KNeighborsRegressor(2)), 0, None, KFold(3)),
        (KNeighborsClassifier(3), 2, "roc_auc", KFold(2)),
        (KNeighborsClassifier(2, algorithm="brute"), 3, None, LeaveOneOut()),
    ],
)
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_search_scores_as_scikit_learn_does(estimator, n_classes, scoring, cv, direction):
    X, y = table(1, n_classes, hasattr(estimator, "steps"), rows=20 if n_classes == 3 else 30)
    selector = eout.SequentialSelector(estimator, 2, direction, scoring, cv).fit(X, y)
    assert (selector.refits_, selector.refit_reason_) == (False, None)
    chosen = selector.transform(X)
    theirs = model_selection.cross_val_score(estimator, chosen, y, scoring=scoring, cv=cv)
    assert selector.score_ == pytest.approx(theirs.mean())
    assert eout.cross_val_score(estimator, chosen, y, scoring=scoring, cv=cv) == pytest.approx(
        theirs
    )


def test_neighbours_without_ties_are_never_refitted(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4))
    y = X[:, 1] * X[:, 3] + X[:, 1]
    theirs = model_selection.cross_val_score(KNeighborsRegressor(40), X[:, [1, 3]], y).mean()
    monkeypatch.setattr(KNeighborsRegressor, "fit", None)
    selector = eout.SequentialSelector(KNeighborsRegressor(40), 2, "backward").fit(X, y)
    assert (sorted(selector.subsets_[2]), selector.score_) == ([1, 3], pytest.approx(theirs))


def test_a_set_that_is_all_missing_in_a_fold_is_passed_over():
    X, y = table(0, 0, True)
    X[:9, 4] = y[:9]
    selector = eout.SequentialSelector(make_pipeline(SimpleImputer(), Ridge()), 1, cv=KFold(3))
    with pytest.warns(Warning, match="passed over"):
        assert not selector.fit(X[:, [4, 3]], y).support_[0]


def test_text_and_gaps_go_through_a_pipeline_as_in_refits():
    X, y = table(0, 0, True)
    frame = pd.DataFrame({"a": X[:, 0], "b": np.where(y > 0, "high", "low"), "c": X[:, 2]})
    pipeline = make_pipeline(*STEPS[2], Ridge())
    fast = eout.SequentialSelector(pipeline, 3, cv=2).fit(frame, y)
    slow = eout.SequentialSelector(pipeline, 3, scoring=lambda m, X, y: m.score(X, y), cv=2)
    assert not fast.refits_
    assert fast.scores_ == pytest.approx(slow.fit(frame, y).scores_)


def test_the_filter_takes_a_pipeline_and_missing_cells():
    pipeline, X, y = case(0, 2)
    selector = eout.MutualInfoSelector(pipeline, [2, 4], cv=3).fit(X, y)
    slow = clone(selector).set_params(scoring=lambda m, X, y: m.score(X, y)).fit(X, y)
    assert (selector.refits_, slow.refits_) == (False, True)
    assert selector.scores_ == pytest.approx(slow.scores_)


def test_missing_cells_reach_any_pipeline_that_fills_them():
    X, y = table(0, 0, True)
    X = X[:, :3]
    filled = make_pipeline(SimpleImputer(), PCA(), Ridge())
    for estimator in filled, model_selection.GridSearchCV(filled, {"ridge__alpha": [1]}, cv=2):
        assert np.isnan(eout.SequentialSelector(estimator, 1, cv=2).fit_transform(X, y)).any()
    with pytest.raises(ValueError, match="NaN"):
        eout.SequentialSelector(make_pipeline(StandardScaler(), Ridge()), 1).fit(X, y)


@pytest.mark.parametrize(
    ("estimator", "scoring", "words"),
    [
        (make_pipeline(PCA(), Ridge()), None, "step PCA()"),
        (make_pipeline(MinMaxScaler(clip=True), Ridge()), None, "clip=True"),
        (Ridge(positive=True), None, "Ridge(positive=True)"),
        (Ridge(fit_intercept=False), None, "fit_intercept"),
        (KNeighborsRegressor(p=3), None, "p=3"),
        (Ridge(), "neg_max_error", "neg_max_error"),
    ],
)
def test_a_search_that_refits_says_why(estimator, scoring, words):
    X, y = table(0, 0, False)
    selector = eout.SequentialSelector(estimator, 1, scoring=scoring, cv=2).fit(X[:, :2], y)
    assert selector.refits_
    assert words in selector.refit_reason_
