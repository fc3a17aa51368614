"""The coefficients in the result: equal to statsmodels', and honest where they cannot be."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.fitting import profile

PLAIN = {"penalty": 0, "select": "none", "holdout": 0, "cv": 3}


@pytest.fixture(scope="module")
def sm():
    return pytest.importorskip("statsmodels.api")


def patients(n=400, seed=0):
    rng = np.random.default_rng(seed)
    age, income = rng.normal(60, 10, n), rng.lognormal(10, 0.5, n)
    ward = rng.choice(["North Wing", "ICU", "Day Care"], n, p=[0.5, 0.3, 0.2])
    smoker = rng.choice(["Yes", "No"], n, p=[0.6, 0.4])
    score = 0.05 * (age - 60) - 2e-5 * income + (ward == "ICU") + 0.5 * (smoker == "Yes")
    frame = pl.DataFrame({"age": age, "income": income, "ward": ward, "smoker": smoker})
    return frame, score, rng


def with_outcome(frame, score, rng):
    return frame.with_columns(y=np.where(score > rng.logistic(size=len(score)), "died", "lived"))


def design(frame, effects):
    """The matrix that a statistician would build for these terms."""
    columns = []
    for one in effects:
        cells = frame[one.column] if one.column else None
        columns.append(
            np.ones(frame.height)
            if one.kind == "intercept"
            else cells.fill_null(cells.mean())
            if one.kind == "number"
            else cells.is_null()
            if one.kind == "missing"
            else (cells == one.level).fill_null(False)
        )
    return np.column_stack(columns).astype(float)


def estimated(result, label=None):
    effects = result.coefficients.effects
    return [one for one in effects if one.kind != "reference" and label in (None, one.label)]


def assert_equal(effects, fitted):
    np.testing.assert_allclose([one.estimate for one in effects], fitted.params, rtol=1e-6)
    np.testing.assert_allclose([one.standard_error for one in effects], fitted.bse, rtol=1e-6)
    np.testing.assert_allclose([one.interval for one in effects], fitted.conf_int(), rtol=1e-5)
    np.testing.assert_allclose([one.p_value for one in effects], fitted.pvalues, rtol=1e-4)


@pytest.mark.parametrize("positive", ["died", "lived"])
@pytest.mark.parametrize("holdout", [0, 0.3])
def test_odds_ratios_are_those_of_statsmodels(sm, positive, holdout):
    table = with_outcome(*patients())
    options = PLAIN | {"holdout": holdout, "cost": {"died": 3}}
    result = eout.fit(table, "y", models="logistic", positive=positive, **options)
    table = table.filter(~np.isin(np.arange(table.height), result.holdout_rows))
    effects = estimated(result)
    fitted = sm.Logit((table["y"] == positive).to_numpy(), design(table, effects)).fit(disp=0)
    assert_equal(effects, fitted)
    ratios = [one.odds_ratio_interval for one in effects[1:]]
    np.testing.assert_allclose(ratios, np.exp(fitted.conf_int()[1:]), rtol=1e-5)
    assert {one.label for one in effects} == {positive}
    assert {one.reference for one in effects} == {None, "North Wing", "No"}
    assert (result.coefficients.intervals, result.coefficients.rows) == ("confidence", len(table))


def test_least_squares_with_missing_cells_and_many_levels(sm):
    frame, score, rng = patients()
    table = frame.with_columns(
        age=pl.when(pl.Series(rng.random(400) > 0.1)).then("age"),
        ward=pl.when(pl.Series(rng.random(400) > 0.1)).then("ward"),
        site=pl.Series([f"Site {k}" for k in rng.zipf(1.3, 400) % 30]),
        y=score + rng.normal(size=400),
    )
    result = eout.fit(table, "y", models="ridge", **PLAIN)
    effects = estimated(result)
    assert sum(one.column == "site" for one in effects) == table["site"].n_unique() - 1
    assert_equal(effects, sm.OLS(table["y"].to_numpy(), design(table, effects)).fit())
    assert "complete rows" in " ".join(result.coefficients.notes)


def test_many_classes_are_compared_with_the_commonest(sm):
    frame, score, rng = patients()
    codes = np.digitize(score + rng.logistic(size=400), [0.3, 1.5])
    result = eout.fit(
        frame.with_columns(y=np.array(list("abc"))[codes]), "y", **PLAIN, models="logistic"
    )
    assert result.coefficients.reference_label == "a"
    fitted = sm.MNLogit(codes, design(frame, estimated(result, "b"))).fit(disp=0)
    for k, label in enumerate("bc"):
        found = [(one.estimate, one.standard_error) for one in estimated(result, label)]
        np.testing.assert_allclose(found, np.c_[fitted.params[:, k], fitted.bse[:, k]], rtol=1e-5)


@pytest.mark.parametrize("model", ["ridge", "logistic"])
@pytest.mark.parametrize("streamed", [False, True])
def test_groups_get_cluster_robust_errors(sm, model, streamed, monkeypatch):
    frame, score, rng = patients(3000 if streamed else 400)
    clinic = rng.integers(40, size=len(score))
    y = score + rng.normal(size=40)[clinic] + rng.logistic(size=len(score))
    y = y if model == "ridge" else (y > 0).astype(int)
    frame.with_columns(clinic=clinic, y=y).write_csv("t.csv")
    if streamed:
        monkeypatch.setattr(profile, "SAMPLE_ROWS", 500)
    memory = {"memory": "200KB"} if streamed else {}
    result = eout.fit("t.csv", "y", models=model, groups="clinic", **PLAIN, **memory)
    assert ("sampled" in {one.code for one in result.findings}) == streamed
    effects, robust = estimated(result), {"cov_type": "cluster", "cov_kwds": {"groups": clinic}}
    peer = (sm.OLS if model == "ridge" else sm.Logit)(y, design(frame, effects))
    assert_equal(effects, peer.fit(use_t=True, disp=0, **robust))


def test_a_level_that_separates_is_named_and_the_other_effects_stand(sm):
    table = with_outcome(*patients()).with_columns(
        y=pl.when(pl.col("ward") == "North Wing").then(pl.lit("lived")).otherwise("y")
    )
    result = eout.fit(table, "y", models="logistic", **PLAIN | {"holdout": 0.1}, out="out")
    (finding,) = (one for one in result.findings if one.code == "separation")
    assert finding.column == "ward"
    assert '"North Wing"' in finding.message
    (lost,) = (one for one in estimated(result) if one.estimate is None)
    assert (lost.level, lost.problem, lost.odds_ratio) == ("North Wing", "separation", None)
    table = table.filter(
        ~np.isin(np.arange(400), result.holdout_rows), pl.col("ward") != lost.level
    )
    effects = [one for one in estimated(result) if one is not lost]
    fitted = sm.Logit((table["y"] == "died").to_numpy(), design(table, effects)).fit(disp=0)
    assert_equal(effects, fitted)
    saved = json.loads(Path("out/result.json").read_text())["coefficients"]
    assert saved["separating"] == ["ward"]
    page = Path("out/report.html").read_text()
    assert "separates the classes" in page
    assert "Day Care" in page
    assert "starts at" not in page


def test_missing_cells_that_separate_are_told_apart_from_their_column():
    frame, score, rng = patients()
    first = pl.int_range(pl.len())
    # Each column's blank rows have both outcomes, but those that lack only "age" all lived.
    table = with_outcome(frame, score, rng).with_columns(
        pl.when(first >= 60).then("age"),
        pl.when(first >= 40).then("income"),
        y=pl.when(first.is_between(40, 59)).then(pl.lit("lived")).otherwise("y"),
    )
    result = eout.fit(table, "y", models="logistic", **PLAIN)
    (finding,) = (one for one in result.findings if one.code == "separation")
    assert 'missing "age", missing "income"' in finding.message


@pytest.mark.parametrize(("centres", "said"), [(4, True), (40, False)])
def test_intervals_that_rest_on_few_groups_get_a_finding(centres, said):
    table = with_outcome(*patients()).with_columns(centre=pl.int_range(pl.len()) % centres)
    result = eout.fit(table, "y", models="logistic", groups="centre", **PLAIN)
    assert ("few_groups" in {one.code for one in result.findings}) == said


@pytest.mark.parametrize("alone", [True, False])
def test_complete_separation_gives_no_odds_ratio(alone):
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    table = pl.DataFrame({"a": a, "b": b, "y": a + b * (not alone) > 0})
    result = eout.fit(table, "y", models="logistic", keep="a", **PLAIN)
    assert all(one.estimate is None for one in result.coefficients.effects)
    (finding,) = (one for one in result.findings if one.code == "separation")
    assert finding.column == ("a" if alone else None)


def test_collinear_columns_get_no_effects():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 200))
    table = pl.DataFrame({"a": a, "b": b, "sum": a + b, "c": c, "y": a + c + noise})
    result = eout.fit(table, "y", models="ridge", **PLAIN)
    lost = {one.column for one in estimated(result) if one.problem == "collinear"}
    assert lost == {"a", "b", "sum"}
    assert "collinear" in {one.code for one in result.findings}


def test_a_penalty_gives_the_posterior_of_its_prior():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)) * [1, 100]
    y = X[:, 0] + rng.normal(size=60)
    table = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})
    result = eout.fit(table, "y", models="ridge", **PLAIN | {"penalty": 20})
    Z, scale = (X - X.mean(axis=0)) / X.std(axis=0), X.std(axis=0)
    inverse = np.linalg.inv(Z.T @ Z + 20 * np.eye(2))
    weights = inverse @ Z.T @ y
    noise = np.square(y - y.mean() - Z @ weights).sum() / (59 - np.trace(inverse @ Z.T @ Z))
    found = [(one.estimate, one.standard_error) for one in estimated(result)[1:]]
    np.testing.assert_allclose(
        found, (np.c_[weights, (noise * inverse.diagonal()) ** 0.5].T / scale).T
    )
    assert result.coefficients.intervals == "credible"
    assert all(one.p_value is None for one in estimated(result))


@pytest.mark.parametrize(
    ("options", "intervals"),
    [
        ({"models": "logistic", "select": "forward"}, "conditional"),
        ({"models": "logistic,lda"}, "conditional"),
        ({"models": "lasso", "penalty": 1}, "none"),
    ],
)
def test_a_choice_made_on_the_same_rows_is_declared(options, intervals):
    found = eout.fit(with_outcome(*patients()), "y", **PLAIN | options).coefficients
    assert found.intervals == intervals
    assert all(one.p_value is None for one in found.effects)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"penalty": -1}, "--penalty"),
        ({"penalty": float("nan")}, "--penalty"),
        ({"penalty": 1, "models": "tree"}, "--penalty is for logistic"),
        ({"penalty": 0, "models": "lasso"}, "give --models logistic"),
    ],
)
def test_a_penalty_that_cannot_apply_is_refused(options, message):
    with pytest.raises(eout.InputError, match=message):
        eout.fit(with_outcome(*patients(100)), "y", **options)
