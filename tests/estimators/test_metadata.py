"""Row weights and metadata routing in the selectors and in cross-validation."""

import numpy as np
import pytest
from sklearn import config_context, model_selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import eout

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3)) * [1, 10, 0.1] + 3
Y = X @ [1, 0.1, 5] + RNG.normal(size=30)
CLASSES = np.argsort(np.argsort(Y)) // 10
GAPS = np.where(RNG.random(X.shape) < 0.1, np.nan, X)
WEIGHTS = RNG.exponential(size=30) * (np.arange(30) % 7 > 0)
GROUPS = np.arange(30) // 5
TIGHT = LogisticRegression(solver="newton-cholesky", tol=1e-10)
CASES = [
    (Ridge(), X, Y, "r2"),
    (make_pipeline(SimpleImputer(), StandardScaler(), Ridge()), GAPS, Y, "neg_mean_absolute_error"),
    (TIGHT, X, CLASSES, "neg_log_loss"),
    (make_pipeline(SimpleImputer(), TIGHT), GAPS, CLASSES > 0, "balanced_accuracy"),
    (GaussianNB(var_smoothing=0.01), X, CLASSES, "neg_log_loss"),
    (eout.NaiveBayes(), GAPS, CLASSES, "neg_log_loss"),
    (make_pipeline(SimpleImputer(), GaussianNB()), GAPS, CLASSES > 0, "neg_brier_score"),
]


def keyword(estimator):
    steps = getattr(estimator, "steps", None)
    return f"{steps[-1][0]}__sample_weight" if steps else "sample_weight"


@pytest.mark.parametrize(("estimator", "X", "y", "scoring"), CASES)
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_weighted_search_is_updated_to_the_scores_of_refits(estimator, X, y, scoring, direction):
    def plain(model, X, y, sample_weight):
        return get_scorer(scoring)(model, X, y, sample_weight=sample_weight)

    fast, slow = (
        eout.SequentialSelector(estimator, 2, direction, one, 2).fit(X, y, sample_weight=WEIGHTS)
        for one in (scoring, plain)
    )
    assert (fast.refits_, slow.refits_) == (False, True)
    assert fast.scores_ == pytest.approx(slow.scores_, rel=1e-5)


@pytest.mark.parametrize(("estimator", "X", "y"), [one[:3] for one in CASES])
@pytest.mark.parametrize("cv", [KFold(3), LeaveOneOut()])
def test_weighted_predictions_are_scikit_learns(estimator, X, y, cv):
    method = "predict" if y is Y else "predict_proba"
    options = {"cv": cv, "params": {keyword(estimator): WEIGHTS}, "method": method}
    theirs = model_selection.cross_val_predict(estimator, X, y, **options)
    assert eout.cross_val_predict(estimator, X, y, **options) == pytest.approx(theirs, abs=1e-6)


def test_weights_alone_need_no_refit(monkeypatch):
    options = {"params": {"sample_weight": WEIGHTS}}
    theirs = model_selection.cross_val_score(Ridge(), X, Y, **options)
    monkeypatch.setattr(Ridge, "fit", None)
    assert eout.cross_val_score(Ridge(), X, Y, **options) == pytest.approx(theirs)


def test_weights_that_cannot_be_used_are_refused():
    with pytest.raises(eout.InputError, match="takes no sample_weight"):
        eout.SequentialSelector(LinearDiscriminantAnalysis()).fit(X, CLASSES, sample_weight=WEIGHTS)
    with pytest.raises(ValueError, match="sample_weight"):
        eout.SequentialSelector(Ridge()).fit(X, Y, sample_weight=WEIGHTS[1:])


def requesting(estimator, fit, score):
    return estimator.set_fit_request(sample_weight=fit).set_score_request(sample_weight=score)


def scaled(last, weighted):
    return make_pipeline(StandardScaler().set_fit_request(sample_weight=weighted), last)


@pytest.mark.parametrize(
    ("make", "refits"),
    [
        (lambda: requesting(Ridge(9), True, True), False),
        (lambda: requesting(Ridge(9), True, False), False),
        (lambda: requesting(Ridge(9), False, True), False),
        (lambda: scaled(requesting(Ridge(9), True, True), False), False),
        (lambda: scaled(requesting(Ridge(9), True, True), True), True),
        (lambda: requesting(DecisionTreeRegressor(max_depth=1, random_state=0), True, True), True),
    ],
)
def test_routed_weights_and_groups_go_where_they_are_requested(make, refits):
    params = {"sample_weight": WEIGHTS, "groups": GROUPS}
    with config_context(enable_metadata_routing=True):
        theirs = model_selection.cross_val_score(make(), X, Y, cv=GroupKFold(3), params=params)
        for cv in GroupKFold(3), 3:
            assert eout.cross_val_score(make(), X, Y, cv=cv, params=params) == pytest.approx(theirs)
            selector = eout.SequentialSelector(make(), 3, "backward", cv=cv).fit(X, Y, **params)
            assert (selector.score_, selector.refits_) == (pytest.approx(theirs.mean()), refits)


def test_a_selector_in_a_routed_pipeline_gets_its_metadata():
    params = {"sample_weight": WEIGHTS, "groups": GROUPS}
    alone = eout.SequentialSelector(Ridge(), 2, cv=3).fit(X, Y, **params)
    with config_context(enable_metadata_routing=True):
        ridge = requesting(Ridge(), True, True)
        by_splitter = eout.SequentialSelector(ridge, 2, cv=GroupKFold(3))
        by_number = eout.SequentialSelector(ridge, 2, cv=3).set_fit_request(groups=True)
        for selector in by_splitter, by_number:
            pipeline = make_pipeline(selector, ridge).fit(X, Y, **params)
            assert pipeline[0].scores_ == pytest.approx(alone.scores_)
        # From scikit-learn 1.10 on, an estimator asks for weights unless it is told otherwise.
        undecided = Ridge().set_fit_request(sample_weight=None)
        with pytest.raises(UnsetMetadataPassedError):
            eout.SequentialSelector(undecided).fit(X, Y, sample_weight=WEIGHTS)
