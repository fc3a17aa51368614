"""Learners that grow: their running scores are their predictors', and they learn what is there."""

import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import eout
from eout.features.basis import Basis
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import deal
from eout.features.training import Training
from eout.learners import boosted
from eout.learners.registry import named
from eout.model.links import linked, outputs


def table(n=600, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c, noise = rng.normal(size=(4, n))
    day, town = rng.integers(0, 800, n), rng.choice(["x", "y", "z"], n)
    y = np.sin(2 * a) + b * (town == "x") * 2 + (day % 7 == 2) + 0.2 * noise
    columns = {
        "a": pl.Series(a * 1e-40).scatter(range(0, n, 40), None),
        "b": b + 1e8,
        "c": c,
        "town": town,
        "day": pl.Series([date(2020, 1, 1) + timedelta(int(x)) for x in day]).cast(pl.Datetime),
    }
    return pl.DataFrame(columns), y


def training_of(frame, y, n_classes, fold=0):
    basis, (scheme, marks) = Basis.of(frame, frame.columns), deal(np.arange(len(y)), 3)
    folds = Folds(Batch(basis.matrix(frame), y, marks), basis.layout, scheme, n_classes)
    return Training(folds, fold, tuple(range(frame.width)))


@pytest.fixture
def no_lightgbm(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    boosted.lightgbm_fault.cache_clear()
    yield
    boosted.lightgbm_fault.cache_clear()


def check_growth(name, n_classes):
    frame, y = table()
    y = np.digitize(y, [0, 1][: n_classes - 1]) if n_classes else np.exp(y / 2)
    training = training_of(frame, y, n_classes)
    X, _ = training.validation()
    growth = named(name).sprout(training, X)
    growth.advance(12)
    running = linked(growth.advance(45), growth.link, n_classes)
    (direct,) = named(name).fit(training, [{"rounds": 45}])
    np.testing.assert_allclose(outputs(direct, X, n_classes), running, rtol=1e-9, atol=1e-12)
    assert running.std(axis=0).min() > 0.1


@pytest.mark.parametrize("name", ["additive", "boosted"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_running_scores_are_those_of_a_fit_in_one_go(name, n_classes):
    check_growth(name, n_classes)


@pytest.mark.parametrize("name", ["log_additive", "log_boosted"])
def test_running_scores_of_a_log_target(name):
    check_growth(name, 0)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_running_scores_without_lightgbm(no_lightgbm, n_classes):
    check_growth("boosted", n_classes)


@pytest.mark.parametrize("name", ["additive", "boosted"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_rows_with_nothing_to_split_give_a_constant(name, n_classes):
    frame, y = pl.DataFrame({"a": [1.0] * 6}), np.array([0, 1, 0, 1, 0, 1])
    training = training_of(frame, y if n_classes else y * 1.0, n_classes, None)
    (fitted,) = named(name).fit(training, [{"rounds": 12}])
    expected = [0.5, 0.5, 0][: n_classes or 1]
    np.testing.assert_allclose(
        outputs(fitted, np.array([[7.0]]), n_classes)[0], expected, atol=0.01
    )


def test_an_additive_model_finds_a_curve_a_weekday_and_a_pair():
    (frame, y), (new, truth) = table(1500), table(500, 1)
    model = eout.fit(frame.with_columns(y=y), "y", models="additive", holdout=0, cv=3).model
    assert np.sqrt(np.mean((model.predict(new) - truth) ** 2)) < 0.42 < 0.3 * truth.std()


def test_an_additive_model_takes_no_pair_where_effects_only_add():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 1500))
    frame = pl.DataFrame({"a": a, "b": b, "c": c})
    training = training_of(frame, np.abs(a) + b + 0.5 * noise, 0, None)
    (fitted,) = named("additive").fit(training, [{"rounds": 60}])
    read = [set(tree) - {-1} for tree in np.split(fitted.column, fitted.roots[1:])]
    assert {0} in read
    assert max(map(len, read)) == 1


def test_without_lightgbm_the_default_goes_on_and_boosted_still_works(no_lightgbm):
    frame, y = table(400)
    frame = frame.drop("day").with_columns(y=y)
    default, alone = (eout.fit(frame, "y", models=x, cv=3) for x in (None, "boosted"))
    assert not any("boosted" in line.learner for line in default.leaderboard)
    assert alone.model.learner == "boosted"
    assert alone.assessment.r2 > 0.6
    for result in (default, alone):
        (finding,) = (one for one in result.findings if one.code == "library_missing")
        assert "pip install lightgbm" in finding.message


def test_a_missing_openmp_gives_its_install_line(no_lightgbm, monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libomp.dylib not found')")
    monkeypatch.delitem(sys.modules, "lightgbm")
    monkeypatch.syspath_prepend(tmp_path)
    assert "brew install libomp" in boosted.lightgbm_fault()


def test_random_cuts_give_way_to_the_best_ones_however_the_rounds_are_asked_for():
    x = np.random.default_rng(0).random(900)
    training = training_of(pl.DataFrame({"x": x}), (x > 0.37).astype(int), 2)
    last = boosted.RANDOM_ROUNDS
    growth = named("boosted").sprout(training, training.X)
    for rounds in (last - 3, last + 4, last + 10):
        growth.advance(rounds)
    (trees,) = named("boosted").fit(training, [{"rounds": last + 10}])
    np.testing.assert_array_equal(growth.predictor().threshold, trees.threshold)
    first_cuts = np.abs(trees.threshold[trees.roots] - 0.37)
    # A random cut that gains nothing adds no tree, so the last ten are counted from the end.
    assert np.median(first_cuts[:-10]) > 0.05
    assert first_cuts[-10:].max() < 0.02
