import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import eout
from eout import MutualInfoSelector, SequentialSelector

X = np.random.default_rng(0).normal(size=(30, 3))
C = X[:, 2] > 0
REFITTED = make_pipeline(FunctionTransformer(), LinearRegression())


def tight_logistic(**settings):
    return LogisticRegression(solver="newton-cholesky", tol=1e-10, **settings)


def table(seed, n_classes, rows=90, columns=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = X[:, :3] @ [1, -0.7, 0.4] + rng.normal(size=rows)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return X * 10.0 ** rng.integers(-1, 2, columns) + 3, y


def selected(selector):
    return selector.get_support(indices=True).tolist()


def assert_scores_are_scikit_learns(selector, X, y):
    for size, columns in selector.subsets_.items():
        if size:
            options = {"scoring": selector.scoring, "cv": selector.cv}
            peer = cross_val_score(selector.estimator, X[:, sorted(columns)], y, **options)
            assert selector.scores_[size] == pytest.approx(peer.mean(), rel=1e-5)


FAST = [
    (Ridge(3.0), None, 0),
    (LinearRegression(), "neg_root_mean_squared_error", 0),
    (eout.Ridge(0.5), "neg_mean_absolute_error", 0),
    (tight_logistic(C=0.5), "neg_log_loss", 2),
    (tight_logistic(), "neg_log_loss", 3),
    (eout.Logistic(2.0), "roc_auc", 2),
    (eout.Logistic(0), "neg_brier_score", 2),
    (LinearDiscriminantAnalysis(), "neg_log_loss", 3),
    (LinearDiscriminantAnalysis(), "f1", 2),
    (eout.GDA(), None, 4),
    (GaussianNB(var_smoothing=1e-3), "neg_log_loss", 3),
    (GaussianNB(), "balanced_accuracy", 2),
    (eout.NaiveBayes(), "neg_log_loss", 2),
]


@pytest.mark.parametrize(("estimator", "scoring", "n_classes"), FAST, ids=str)
@settings(max_examples=4)
@given(
    seed=st.integers(0, 1000),
    direction=st.sampled_from(["forward", "backward"]),
    floating=st.booleans(),
    cv=st.sampled_from([3, ShuffleSplit(2, test_size=0.4, random_state=0), TimeSeriesSplit(2)]),
)
def test_updates_give_the_scores_of_refits(
    estimator, scoring, n_classes, seed, direction, floating, cv
):
    X, y = table(seed, n_classes, rows=150)
    selector = SequentialSelector(estimator, "auto", direction, scoring, cv, floating).fit(X, y)
    assert not selector.refits_
    assert_scores_are_scikit_learns(selector, X, y)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("estimator", "scoring", "n_classes", "options"),
    [
        (Ridge(), None, 0, {"n_features_to_select": 3}),
        (Ridge(), None, 0, {"n_features_to_select": "auto", "tol": 0.01}),
        (GaussianNB(), "neg_log_loss", 3, {"n_features_to_select": 0.5}),
        (tight_logistic(), "neg_log_loss", 2, {"n_features_to_select": 2}),
        (KNeighborsClassifier(), make_scorer(matthews_corrcoef), 2, {"n_features_to_select": 2}),
    ],
)
def test_changing_the_import_changes_no_column(estimator, scoring, n_classes, options, direction):
    X, y = table(1, n_classes)
    options = options | {"direction": direction, "scoring": scoring, "cv": 3}
    if "tol" in options and direction == "backward":
        options["tol"] = -options["tol"]
    ours = SequentialSelector(estimator, **options).fit(X, y)
    assert selected(ours) == selected(SequentialFeatureSelector(estimator, **options).fit(X, y))


@pytest.mark.parametrize(
    "estimator", [LinearRegression(), Ridge(1e-3), LinearDiscriminantAnalysis(), eout.GDA()]
)
def test_collinear_and_constant_columns_score_as_refits_do(estimator):
    X, y = table(2, 2)
    X = np.column_stack([X[:, :3], X[:, 0] + X[:, 1], np.ones(len(X))])
    selector = SequentialSelector(estimator, 2, "backward", cv=3).fit(X, y)
    assert_scores_are_scikit_learns(selector, X, y)


@pytest.mark.parametrize(
    "estimator",
    [Ridge(positive=True), Ridge(fit_intercept=False), LogisticRegression(class_weight="balanced")],
)
def test_settings_that_change_the_answer_are_refitted(estimator):
    X, y = table(3, 2)
    selector = SequentialSelector(estimator, 2, cv=3).fit(X, y)
    assert selector.refits_
    assert_scores_are_scikit_learns(selector, X, y)


@pytest.mark.parametrize("cv", ["loo", LeaveOneOut()])
@pytest.mark.parametrize(
    ("estimator", "scoring", "y"),
    [
        (LinearRegression(), "r2", 5 * X[:, 2]),
        (REFITTED, None, 5 * X[:, 2]),
        (LogisticRegression(), "roc_auc", C),
        (eout.Logistic(), "neg_log_loss", C),
    ],
)
def test_folds_that_cannot_be_scored_are_pooled(estimator, scoring, y, cv):
    selector = SequentialSelector(estimator, 1, scoring=scoring, cv=cv).fit(X, y)
    assert selected(selector) == [2]
    assert np.isfinite(selector.score_)


def test_a_nan_score_never_wins():
    def scorer(model, rows, y):
        return np.nan if (rows > 50).any() else model.score(rows, y)

    spoilt = np.column_stack([X[:, 2] + 100, X[:, 2] + X[:, 0]])
    assert selected(SequentialSelector(Ridge(), 1, scoring=scorer).fit(spoilt, X[:, 2])) == [1]


@pytest.mark.parametrize("estimator", [LinearRegression(), REFITTED])
def test_the_full_and_the_empty_set_are_candidates(estimator):
    backward = SequentialSelector(estimator, direction="backward")
    assert selected(backward.fit(X, X.sum(axis=1))) == [0, 1, 2]
    assert sorted(backward.scores_) == [0, 1, 2, 3]
    noise = np.linalg.svd(np.column_stack([X, np.ones(30)]))[0][:, -1]
    assert selected(SequentialSelector(estimator).fit(X, noise)) == []


def test_groups_never_straddle_a_split():
    groups, seen = np.arange(30) // 5, []

    class Spy(Ridge):
        def fit(self, X, y):
            seen.append(np.bincount(groups[y.astype(int)]))
            return super().fit(X, y)

    by_number = SequentialSelector(Spy(), 1, cv=3).fit(X, np.arange(30.0), groups=groups)
    assert {count for counts in seen for count in counts} == {0, 5}
    splits = GroupKFold(3).split(X, groups=groups)
    by_generator = SequentialSelector(Ridge(), 1, cv=splits).fit(X, np.arange(30.0))
    assert by_generator.scores_ == pytest.approx(by_number.scores_)


ONE_HOT = make_column_transformer(
    (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
)


@pytest.mark.parametrize(
    ("frame", "estimator"),
    [
        *((kind, LogisticRegression()) for kind in (pd.DataFrame, pl.DataFrame)),
        *((kind, eout.NaiveBayes()) for kind in (pd.DataFrame, pl.DataFrame)),
        (pl.DataFrame, DecisionTreeClassifier(random_state=0)),
        (pd.DataFrame, make_pipeline(ONE_HOT, LogisticRegression())),
    ],
)
@pytest.mark.parametrize("kind", [SequentialSelector, MutualInfoSelector])
def test_a_text_column_is_chosen_whole_and_by_name(kind, frame, estimator):
    town = np.array(list("abc") * 10)
    data = frame({"noise": X[:, 0], "town": town, "more": X[:, 1]})
    output = "pandas" if frame is pd.DataFrame else "polars"
    selector = kind(estimator, 1).set_output(transform=output).fit(data, town == "b")
    assert selector.get_feature_names_out().tolist() == ["town"]
    assert list(selector.transform(data)["town"]) == list(town)


def test_naive_bayes_with_gaps_and_levels_scores_as_refits_do():
    X, y = table(4, 3)
    frame = pd.DataFrame(X[:, :3], columns=list("abc")).assign(
        town=np.where(X[:, 0] > 3, "x", "y"), code=y % 2
    )
    frame.loc[::7, ["b", "town"]] = None
    options = {"scoring": "neg_log_loss", "cv": 3, "direction": "backward"}
    fast = SequentialSelector(eout.NaiveBayes(["code"]), **options).fit(frame, y)
    slow = SequentialSelector(eout.NaiveBayes(["code"], smoothing=1 + 1e-12), **options)
    assert not fast.refits_
    assert slow.fit(frame, y).refits_
    assert fast.scores_ == pytest.approx(slow.scores_)


def test_floating_undoes_a_greedy_first_step():
    rng = np.random.default_rng(0)
    a, b, c, blur = rng.normal(size=(4, 300))
    X, y = np.column_stack([a + b + 0.5 * blur, a, b, c]), a + b + 0.1 * c
    assert 0 in selected(SequentialSelector(Ridge(), 3).fit(X, y))
    assert selected(SequentialSelector(Ridge(), 3, floating=True).fit(X, y)) == [1, 2, 3]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_kept_columns_stay_and_a_cap_binds(direction):
    X, y = table(5, 0, rows=400)
    frame = pl.DataFrame(X, schema=list("abcde"))
    selector = SequentialSelector(Ridge(0.01), direction=direction, keep="e", max_features=3)
    assert selector.fit(frame, y).get_feature_names_out().tolist() == ["a", "b", "e"]
    assert selector.ranking_.tolist() == [2, 3, 4, 5, 1]


def test_keep_may_be_a_mask():
    assert selected(SequentialSelector(Ridge(), 1, keep=[False, False, True]).fit(X, X[:, 0])) == [
        2
    ]


def test_refits_in_parallel_give_the_same_scores():
    X, y = table(6, 2)
    one, two = (
        SequentialSelector(KNeighborsClassifier(p=3), 2, n_jobs=n).fit(X, y) for n in (1, 2)
    )
    assert one.scores_ == two.scores_


def test_the_filter_ranks_inside_each_fold_so_noise_stays_noise():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    selector = MutualInfoSelector(eout.Logistic(), k=10)
    errors = [1 - selector.fit(rng.normal(size=(40, 2000)), y).score_ for _ in range(4)]
    assert np.mean(errors) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(("estimator", "n_classes"), [(Ridge(), 0), (GaussianNB(), 3)])
def test_the_filters_scores_are_those_of_a_refitted_pipeline(estimator, n_classes):
    X, y = table(7, n_classes)
    selector = MutualInfoSelector(estimator).fit(X, y)
    for k, score in selector.scores_.items():
        pipeline = make_pipeline(MutualInfoSelector(k=k), estimator)
        assert score == pytest.approx(cross_val_score(pipeline, X, y).mean())
    assert selector.score_ == max(selector.scores_.values())


def test_selectors_work_in_a_grid_search():
    X, y = table(8, 2, rows=300)
    pipeline = make_pipeline(SequentialSelector(eout.GDA()), eout.Logistic())
    search = GridSearchCV(pipeline, {"sequentialselector__n_features_to_select": [1, 3]}, cv=3)
    assert search.fit(X, y).best_estimator_[0].n_features_to_select_ == 3


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        (SequentialSelector(Ridge(), 9), "from 1 to 3"),
        (SequentialSelector(Ridge(), direction="up"), "forward"),
        (SequentialSelector(Ridge(), 1, keep=[0, 1]), "only 1"),
        (SequentialSelector(Ridge(), keep=["age"]), "no column"),
        (MutualInfoSelector(), "needs an estimator"),
        (MutualInfoSelector(Ridge(), k=0), "from 1 to 3"),
    ],
)
def test_bad_settings_get_a_remedy(selector, words):
    with pytest.raises(eout.InputError, match=words):
        selector.fit(X, C)


@parametrize_with_checks(
    [
        SequentialSelector(Ridge(), 1, cv=2),
        # One check refits every candidate of 30 sparse columns, so the search stops early.
        SequentialSelector(eout.Logistic(), 0.9, "backward", cv=2),
        MutualInfoSelector(Ridge(), cv=2),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_hitters_models_of_the_textbook(data, direction):
    answers = json.loads((data / "book_answers.json").read_text())["hitters"]
    frame = pd.read_csv(data / "tables/Hitters.csv", index_col=0).dropna()
    y, frame = frame.pop("Salary"), pd.get_dummies(frame, drop_first=True, dtype=float)
    training_error = [(np.arange(len(y)), np.arange(len(y)))]
    options = {"direction": direction, "scoring": "neg_mean_squared_error", "cv": training_error}
    whole = SequentialSelector(eout.Ridge(0), 19 if direction == "forward" else 1, **options)
    order = answers[
        "forward_order" if direction == "forward" else "backward_order_last_survivor_first"
    ]
    assert frame.columns[np.argsort(whole.fit(frame, y).ranking_)].tolist() == order
    names = SequentialSelector(eout.Ridge(0), 7, **options).fit(frame, y).get_feature_names_out()
    model = eout.Ridge(0).fit(frame[names], y)
    found = dict(zip(names, model.coef_, strict=True)) | {"intercept": model.intercept_}
    assert found == pytest.approx(answers[f"{direction}_7"], abs=1e-6)
