"""`--monotone` binds the saved model, on tables that go against it."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import lsq_linear, minimize

import eout
from eout.fitting import profile
from eout.learners import boosted
from eout.model.storage import dumps, loads

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

QUICK = {"holdout": 0, "cv": 2}
WAYS = {"a": "up", "b": "down", "day": "up", "owner": "down"}


def hostile(seed, classes, n=300):
    """Each directed column has a wave, an interaction or the wrong sign."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, n))
    days, owner = rng.integers(900, size=n), rng.random(n) < 0.4
    score = a + 2 * np.sin(3 * a) + b * c - b + b**2 + np.sin(days / 58) + owner * (c + 0.3) + c
    score += rng.normal(size=n) / 2
    return pl.DataFrame(
        {
            "a": pl.Series(np.where(rng.random(n) < 0.1, np.nan, a), nan_to_null=True),
            "b": b,
            "c": c,
            "day": [date(2020, 1, 1) + timedelta(int(one)) for one in days],
            "owner": np.where(owner, "yes", "no"),
            "y": np.where(score > 1, "x", "z") if classes else np.exp(score / 3),
        }
    )


def assert_monotone(model, table, positive=None):
    """Returns how far the outputs move, so that a constant does not pass unnoticed."""
    model, rows, moved = loads(dumps(model), "model"), table.drop("y").head(12), 0.0
    numbers = [-1e308, -1e9, *np.linspace(-4, 4, 81), 1e9, 1e308]
    days = [date(2019, 6, 1) + timedelta(17 * k) for k in range(80)]
    for name, grid in {"a": numbers, "b": numbers, "day": days, "owner": ["no", "yes"]}.items():
        every = rows.drop(name).join(
            pl.DataFrame({name: grid}), how="cross", maintain_order="left_right"
        )
        if positive is None:
            outputs = model.predict(every)
        else:
            outputs = model.predict_proba(every)[:, model.classes.index(positive)]
        outputs = outputs.reshape(len(rows), -1) * (1 if WAYS[name] == "up" else -1)
        assert (
            outputs[:, 1:] >= outputs[:, :-1] - 1e-12 * np.abs(outputs[:, :-1]).clip(max=1e9)
        ).all()
        moved += float((outputs[:, -1] > outputs[:, 0]).mean())
    return moved


@pytest.mark.parametrize("positive", ["x", "z"])
@pytest.mark.parametrize(
    "learner", ["logistic", "lasso", "spline", "additive", "scorecard", "boosted"]
)
def test_a_probability_never_moves_the_other_way(learner, positive):
    table = hostile(len(learner), classes=True)
    if positive == "z":
        table = table.with_columns(pl.col("y").replace({"x": "z", "z": "x"}))
    result = eout.fit(table, "y", models=learner, monotone=WAYS, positive=positive, **QUICK)
    assert assert_monotone(result.model, table, positive) > 0.5
    assert result.model.monotone == WAYS


@pytest.mark.parametrize(
    "learner",
    [
        "ridge",
        "lasso",
        "spline",
        "additive",
        "boosted",
        "log_spline",
        "log_additive",
        "log_boosted",
    ],
)
def test_an_amount_never_moves_the_other_way(learner):
    table = hostile(len(learner), classes=False)
    result = eout.fit(table, "y", models=learner, monotone=WAYS, **QUICK)
    assert assert_monotone(result.model, table) > 0.5


def test_the_default_leaves_out_what_cannot_obey_and_its_averages_obey():
    table = hostile(0, classes=True)
    result = eout.fit(table, "y", monotone=WAYS, positive="x", **QUICK)
    tried = {name for line in result.leaderboard for name in line.learner.split("+")}
    assert tried == {"logistic", "additive", "boosted"}
    other = eout.fit(
        table, "y", models="spline", select="none", monotone=WAYS, positive="x", **QUICK
    )
    parts = (*result.model.parts, replace(other.model.parts[0], sharpness=2.0, weight=0.3))
    assert assert_monotone(replace(other.model, parts=parts, usual=()), table, "x") > 0.5


def test_boosting_without_lightgbm_obeys(monkeypatch):
    monkeypatch.setattr(boosted, "lightgbm_fault", lambda: "absent")
    table = hostile(1, classes=True)
    result = eout.fit(table, "y", models="boosted", monotone=WAYS, positive="x", **QUICK)
    assert assert_monotone(result.model, table, "x") > 0.5


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("learner", ["ridge", "logistic"])
def test_a_linear_fit_is_the_best_that_obeys(learner, streamed, monkeypatch):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(2500, 6)) + 2 * rng.normal(size=(2500, 1))
    y = X @ [1, -1, 0.1, -0.1, 0.3, -0.2] + rng.logistic(size=2500)
    y = y if learner == "ridge" else (y > 0).astype(int)
    pl.DataFrame(X, list("abcdef")).with_columns(y=y).write_csv("t.csv")
    options = {"models": learner, "penalty": 0, "select": "none", "keep": list("abcdef")}
    if streamed:
        monkeypatch.setattr(profile, "SAMPLE_ROWS", 300)
        options["memory"] = "200KB"
    result = eout.fit("t.csv", "y", monotone=dict.fromkeys("abcde", "up"), **options, **QUICK)
    A, lows = np.c_[np.ones(2500), X], [-np.inf, 0, 0, 0, 0, 0, -np.inf]
    if learner == "ridge":
        best = lsq_linear(A, y, (lows, np.inf), method="bvls").x
    else:
        best = minimize(
            lambda w: (
                np.logaddexp(0, A @ w).sum() - y @ A @ w,
                (1 / (1 + np.exp(-A @ w)) - y) @ A,
            ),
            np.zeros(7),
            jac=True,
            bounds=[(low, None) for low in lows],
            tol=1e-15,
        ).x
    effects = result.coefficients.effects
    np.testing.assert_allclose([one.estimate for one in effects], best, atol=1e-6)
    assert [one.problem == "held" for one in effects] == (best == 0).tolist()
    assert (best == 0).any()


@pytest.mark.parametrize("way", ["up", "down"])
def test_only_a_wrong_direction_is_said_to_cost_accuracy(way):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    table = pl.DataFrame({"a": a, "b": b, "y": a + b + noise > 0})
    result = eout.fit(table, "y", models="logistic", monotone={"A": "up", "b": way}, **QUICK)
    named = [one.column for one in result.findings if one.code == "monotone_cost"]
    assert named == ["b"] * (way == "down")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"town": "up"}}, '"town" holds levels with no order'),
        ({"monotone": {"a": "rising"}}, "takes up or down"),
        ({"monotone": {"a": "up", "A": "down"}}, "both up and down"),
        ({"monotone": ["a"]}, "must map columns"),
        ({"monotone": {"aa": "up"}}, "no column"),
        ({"monotone": {"y": "up"}}, "both --target and --monotone"),
        ({"monotone": {"a": "up"}, "models": "logistic,kernel"}, "kernel cannot obey"),
        ({"monotone": {"a": "up"}, "target": "town"}, "has 3 classes"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(options, message):
    table = hostile(0, classes=True).with_columns(town=pl.Series(["Ely", "Rye", "Hay"] * 100))
    with pytest.raises(eout.InputError, match=message):
        eout.fit(table, **{"target": "y"} | options)
