"""Every updated state gives the errors of a scikit-learn pipeline refitted in each fold."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eout.costs import Costs
from eout.features import folds as folds_module
from eout.features.basis import Basis
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import deal
from eout.learners import logistic, ridge, state, updated
from eout.learners.criterion import default_criterion
from eout.learners.lda import LDA
from eout.learners.naive_bayes import NAIVE_BAYES
from eout.learners.refit import refit
from eout.learners.ridge import RIDGE
from eout.stats.moments import Moments


def awkward_table(seed, n_classes, n=120, outlier=True):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.normal(size=(4, n))
    town = rng.choice(["x", "y", "z"], n)
    signal = a - b + 0.7 * c + (town == "y")
    frame = pl.DataFrame(
        {
            "a": a,
            "holes": np.where(rng.random(n) < 0.2, np.nan, b),
            "offset": np.where(rng.random(n) < 0.1, np.nan, c + 1e8),
            "outlier": np.where(np.arange(n) == 5, 1e10 if outlier else 0, d),
            "copy": 2 * a,
            "town": [None if i % 11 == 0 else level for i, level in enumerate(town)],
            "constant": np.full(n, 0.1),
        }
    ).fill_nan(None)
    y = signal + rng.normal(size=n)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return frame, y


def folds_of(frame, y, n_classes, cv=5, forward=False, splines=False, costs=None):
    keys = tuple(map(str, range(n_classes)))
    costs = costs and Costs(dict(zip(keys, costs, strict=True)), keys)
    basis = Basis.of(frame, frame.columns, splines=splines)
    scheme, marks = deal(np.arange(len(y)), cv, forward=forward)
    return Folds(Batch(basis.matrix(frame), y, marks), basis.layout, scheme, n_classes, costs)


def by_scikit_learn(frame, y, folds, features, estimator):
    """Mean loss, with imputation and scaling learned in each fold."""
    total = count = 0
    for fold in range(len(folds)):
        train, test = folds.training_rows(fold), folds.validation_rows(fold)
        blocks = []
        for name in (frame.columns[j] for j in features):
            if frame[name].dtype == pl.String:
                blocks.append(frame[name].to_dummies().to_numpy())
                continue
            x = frame[name].to_numpy()[:, None]
            prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(x[train])
            blocks.append(prepare.transform(x))
            if np.isnan(x).any():
                blocks.append(np.isnan(x))
        X = np.hstack(blocks)
        estimator.fit(X[train], y[train])
        if folds.n_classes:
            chances = estimator.predict_proba(X[test])
            total += log_loss(y[test], chances, normalize=False, labels=estimator.classes_)
        else:
            total += np.square(estimator.predict(X[test]) - y[test]).sum()
        count += len(test)
    return total / count


@pytest.mark.parametrize("features", [(0,), (5, 1, 0, 4), (2, 3, 6)])
def test_ridge_equals_scikit_learn_along_the_path(features):
    frame, y = awkward_table(0, 0)
    folds, alphas = folds_of(frame, y, 0), (30.0, 0.1)
    errors = ridge.start(folds, default_criterion(folds), features, alphas).peek(range(7))
    for feature in range(7):
        if chosen := state.toggled(features, feature):
            expected = [by_scikit_learn(frame, y, folds, chosen, Ridge(alpha)) for alpha in alphas]
            np.testing.assert_allclose(errors[feature], expected, rtol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("features", [(0,), (5, 1, 0, 4), (2, 3, 6)])
def test_logistic_equals_scikit_learn(features, n_classes):
    frame, y = awkward_table(1, n_classes)
    folds = folds_of(frame, y, n_classes)
    errors = logistic.start(folds, default_criterion(folds), features).peek(range(7))
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-11)
    for feature in range(7):
        if chosen := state.toggled(features, feature):
            expected = by_scikit_learn(frame, y, folds, chosen, peer)
            assert errors[feature, 0] == pytest.approx(expected, rel=1e-5)


FAST = {
    "ridge": (RIDGE, ridge.start, None),
    "logistic": (logistic.LOGISTIC, logistic.start, [{"alpha": logistic.SEARCH_ALPHA}]),
    "lda": (LDA, LDA.start, None),
    "naive_bayes": (NAIVE_BAYES, NAIVE_BAYES.start, None),
}


def assert_walks_like_refit(name, folds, moves, begin=lambda start, *rest: start(*rest)):
    learner, start, path = FAST[name]
    criterion = default_criterion(folds)
    fast, slow = begin(start, folds, criterion, ()), refit(learner, folds, criterion, (), path)
    for move in moves:
        fast.peek([move])
        fast, slow = fast.toggle(move), slow.toggle(move)
    every = range(folds.n_features)
    np.testing.assert_allclose(fast.errors(), slow.errors(), rtol=2e-5)
    np.testing.assert_allclose(fast.peek(every), slow.peek(every), rtol=2e-5)


@pytest.mark.parametrize("name", FAST)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 1000),
    n_classes=st.sampled_from([2, 4]),
    moves=st.lists(st.integers(0, 6), max_size=7),
    cv=st.sampled_from([3, 0.3]),
    forward=st.booleans(),
    costly=st.booleans(),
)
def test_any_walk_equals_refit(name, seed, n_classes, moves, cv, forward, costly):
    n_classes = 0 if name == "ridge" else n_classes
    costs = (5.0, *[1.0] * (n_classes - 1)) if costly and n_classes else None
    frame, y = awkward_table(seed, n_classes)
    assert_walks_like_refit(name, folds_of(frame, y, n_classes, cv, forward, costs=costs), moves)


@pytest.mark.parametrize("name", ["ridge", "logistic"])
def test_splines_equal_refit(name):
    n_classes = 0 if name == "ridge" else 2
    folds = folds_of(*awkward_table(2, n_classes), n_classes, splines=True)
    assert_walks_like_refit(name, folds, [1, 0, 5, 1, 2])


@pytest.mark.parametrize("name", FAST)
def test_wide_tables_need_no_gram_matrix(name, monkeypatch):
    monkeypatch.setattr(folds_module, "MOST_DENSE_COLUMNS", 0)
    monkeypatch.setattr(updated, "NARROW", 0)
    n_classes = 0 if name == "ridge" else 3
    folds = folds_of(*awkward_table(3, n_classes), n_classes)
    assert not folds.dense
    assert_walks_like_refit(name, folds, [1, 0, 5, 1, 2])


@pytest.mark.parametrize("name", FAST)
def test_leave_one_out_in_several_turns_equals_refit(name, monkeypatch):
    monkeypatch.setattr(state, "MOST_CELLS", 1)
    n_classes = 0 if name == "ridge" else 2
    folds = folds_of(*awkward_table(4, n_classes, n=35), n_classes, cv="loo")
    assert_walks_like_refit(name, folds, [0, 5], state.begin)


@pytest.mark.parametrize("name", ["logistic", "lda", "naive_bayes"])
def test_a_class_that_a_fold_lacks_changes_nothing_else(name):
    frame, y = awkward_table(5, 2, outlier=False)
    y[7] = 2
    assert_walks_like_refit(name, folds_of(frame, y, 3), [0, 1])


def test_threads_change_no_error(monkeypatch):
    monkeypatch.setattr(folds_module, "ROWS_AT_ONCE", 1)
    folds = folds_of(*awkward_table(6, 3), 3)
    one, three = (
        logistic.start(replace(folds, jobs=jobs), default_criterion(folds), (0,)).peek(range(7))
        for jobs in (1, 3)
    )
    np.testing.assert_array_equal(one, three)


def test_separable_rows_settle_where_a_refit_does():
    frame, _ = awkward_table(6, 2)
    assert_walks_like_refit("logistic", folds_of(frame, (frame["a"] > 0).to_numpy() * 1, 2), [0])


@pytest.mark.parametrize("n", [120, 5000])
def test_screening_finds_the_best_feature_with_its_exact_error(n):
    folds = folds_of(*awkward_table(7, 2, n, outlier=False), 2)
    criterion = default_criterion(folds)
    exact = logistic.start(folds, criterion, (0,)).peek(range(1, 7))
    screened = logistic.start_screened(folds, criterion, (0,)).peek(range(1, 7))
    assert screened.argmin() == exact.argmin()
    assert screened.min() == pytest.approx(exact.min())


def test_screening_long_folds_is_not_fooled_by_columns_of_many_levels():
    rng = np.random.default_rng(0)
    weak, levels = rng.normal(size=6000), rng.integers(40, size=(4, 6000)).astype(str)
    frame = pl.DataFrame({**{f"noise{j}": noise for j, noise in enumerate(levels)}, "weak": weak})
    folds = folds_of(frame, (0.1 * weak > rng.logistic(size=6000)) * 1, 2)
    assert logistic.start_screened(folds, default_criterion(folds), ()).peek(range(5)).argmin() == 4


def test_an_outlier_leaves_the_moments_of_other_folds_exact():
    frame, y = awkward_table(8, 0)
    folds = folds_of(frame.select("outlier"), y, 0)
    without = Moments.of(np.column_stack([folds.rows.X, y])[folds.training_rows(0)])
    np.testing.assert_allclose(folds.raw_moments(0).scatter, without.scatter, rtol=1e-12)


def test_validation_rows_never_change_their_folds_scaling():
    frame, y = awkward_table(9, 0, outlier=False)
    folds = folds_of(frame, y, 0)
    X = folds.rows.X.copy()
    X[folds.validation_rows(2), :2] += 100
    other = replace(folds, rows=replace(folds.rows, X=X))
    np.testing.assert_array_equal(folds.scaling.centre[2], other.scaling.centre[2])
    np.testing.assert_array_equal(folds.scaling.scale[2], other.scaling.scale[2])
