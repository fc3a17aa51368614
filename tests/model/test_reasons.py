"""Contributions add up to the score, and are the Shapley values that they are said to be."""

import io
from dataclasses import replace
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from sklearn.neighbors import KNeighborsRegressor

import eout
from eout.features.inputs import encode
from eout.model.model import explainer_of
from eout.model.predictors import KINDS, Predictor, Trees
from eout.model.reasons.contributions import Question, contributions
from eout.model.storage import dumps
from tests.model import made


def question(part, n=25):
    X = encode(part.inputs, made.typed(made.new_rows()).tail(n))
    owner = np.repeat(np.arange(len(part.inputs)), [entry.width for entry in part.inputs])
    direction = np.random.default_rng(0).normal(size=part.predictor.scores(X).shape)
    return Question(X, owner, len(part.inputs), direction, X[[0, -1]])


def shapley(predictor, asked, references):
    """By the definition, over every subset of the user's columns."""

    def score(subset):
        mixed = (np.where(np.isin(asked.owner, subset), asked.X, row) for row in references)
        return np.mean([asked.score(predictor.scores(X)) for X in mixed], axis=0)

    n, found = asked.columns, np.zeros((len(asked.X), asked.columns))
    for j, size in np.ndindex(n, n):
        for subset in combinations(set(range(n)) - {j}, size):
            found[:, j] += (score([*subset, j]) - score(subset)) / n / comb(n - 1, size)
    return found


@pytest.mark.parametrize(("n_classes", "link"), [(0, None), (3, "logit"), (3, "identity")])
@pytest.mark.parametrize("kind", ["linear", "quadratic", "trees"])
def test_contributions_are_shapley_values(kind, n_classes, link):
    part = made.part(kind, n_classes, link)
    asked = question(part)
    references = asked.typical if kind == "trees" else [part.predictor.centre]
    expected = shapley(part.predictor, asked, references)
    assert contributions(part.predictor, asked) == pytest.approx(expected)


def test_the_method_for_any_predictor_is_exact_where_columns_interact_in_pairs():
    part = made.part("quadratic", 3)
    asked = question(part)
    found = contributions.dispatch(Predictor)(part.predictor, asked)
    assert found == pytest.approx(shapley(part.predictor, asked, asked.typical))


def test_a_path_through_very_many_columns_still_adds_up():
    splits, nodes = np.arange(70), np.arange(141)
    column = np.where(nodes < 70, nodes, -1)
    left, right = np.append(splits + 71, [-1] * 71), np.append(splits + 1, [-1] * 71)
    arrays = column, np.full(141, 0.5), left, right, (nodes == 70)[:, None] * 1.0
    chain = Trees("identity", np.zeros(1), np.zeros(70), np.zeros(1, int), *arrays)
    found = contributions(
        chain, Question(np.ones((1, 70)), splits, 70, np.ones((1, 1)), np.zeros((1, 70)))
    )
    assert found.sum() == pytest.approx(1)


def test_a_kernel_shares_each_similarity_in_proportion_to_the_squared_distances():
    part = made.part("kernel", 3, columns=("income", "age", "town"))
    kernel, asked = part.predictor, question(part)
    Z = np.nan_to_num((asked.X - kernel.centre) / kernel.scale).clip(-2, 2)
    expected = np.zeros((len(Z), 3))
    for landmark, weights in zip(kernel.landmarks, kernel.weights, strict=True):
        moves = asked.by_column((Z - landmark) ** 2 - landmark**2)
        near, usual = (np.exp(-kernel.gamma * ((z - landmark) ** 2).sum(-1)) for z in (Z, 0))
        expected += (asked.score(weights) * (near - usual) / moves.sum(axis=1))[:, None] * moves
    assert contributions(kernel, asked) == pytest.approx(expected)


def explained(model, towards=0):
    frame = made.typed(made.rows(1))
    explainer = explainer_of(model)
    return explainer.contributions(frame, np.full(frame.height, towards)), model.apply(frame)


@pytest.mark.parametrize("kind", KINDS)
def test_contributions_add_up_to_the_log_odds_less_one_constant(kind):
    model = made.model([made.part(kind, 2, columns=tuple(made.TYPES), sharpness=0.7)], 2)
    found, given = explained(model)
    assert np.ptp(logit(given.probabilities[:, 0]) - found.sum(axis=1)) < 1e-9
    assert explained(model, towards=1)[0] == pytest.approx(-found)


@pytest.mark.parametrize(("n_classes", "other"), [(2, "identity"), (0, "log")])
def test_an_average_adds_up_to_its_probability_or_amount_less_one_constant(n_classes, other):
    parts = [made.part(kind, n_classes, weight=1 + k) for k, kind in enumerate(KINDS)]
    parts.append(made.part("trees", n_classes, other, ("town", "age"), sharpness=1 + n_classes))
    found, given = explained(made.model(parts, n_classes))
    outputs = given.probabilities[:, 0] if n_classes else given.values
    assert np.ptp(outputs - found.sum(axis=1)) < 1e-7


def test_of_many_classes_a_row_is_explained_against_its_strongest_rival():
    model = made.model([made.part("linear", 3)], 3)
    rows, intercept = made.rows(), model.parts[0].predictor.intercept
    frame = made.typed(rows)
    logs = np.log(model.apply(frame).probabilities) - intercept
    rival, best = np.argsort(logs + intercept, axis=1)[:, 1:].T
    found = explainer_of(model).contributions(frame, best)
    each = np.arange(len(logs))
    assert found.sum(axis=1) == pytest.approx(logs[each, best] - logs[each, rival])
    table = model.predict_table(rows, reasons=1)
    assert table["contribution_1"].fill_null(0).to_numpy() == pytest.approx(found.max(1).clip(0))


def applicants(n=600):
    rng = np.random.default_rng(0)
    debt, savings, luck = rng.normal(size=(3, n))
    home = rng.choice(["Own", "Rent", "Family"], n)
    risk = 2 * debt - savings + 2 * (home == "Rent") + luck / 2
    columns = {"debt": debt, "savings": savings, "=home": home, "risk": risk}
    return pl.DataFrame(columns | {"outcome": np.where(risk > 1.5, "default", "paid")})


NEW = pl.DataFrame(
    {"debt": [2.0, -1.0, -1.0], "savings": [0.5, -0.7, 1.0], "=home": ["Own", "Rent", "Own"]}
)


def fit(learner, target):
    table = applicants().select(*NEW.columns, target)
    return eout.fit(table, target, models=learner, select="none", holdout=0, cv=2).model


@pytest.mark.parametrize(
    "learner", ["logistic", "spline", "additive", "scorecard", "naive_bayes", "qda"]
)
def test_reasons_are_the_users_columns_that_push_towards_the_positive_class(learner):
    model = fit(learner, "outcome")
    table = model.predict_table(NEW, reasons=4)
    assert table.select("^reason_.*$").rows() == [
        ("debt", None, None, None),
        ("=home", "savings", None, None),
        (None, None, None, None),
    ]
    other = replace(model, positive="paid").predict_table(NEW, reasons=1)
    assert other["reason_1"][1:].to_list() == ["debt", "debt"]


@pytest.mark.parametrize("learner", ["ridge", "additive", "boosted", [KNeighborsRegressor()]])
def test_the_reasons_for_an_amount_move_it_either_way_and_add_up(learner):
    model = fit(learner, "risk")
    table = model.predict_table(NEW[::2], reasons=3)
    assert table["reason_1"].to_list() == ["debt"] * 2
    assert table["contribution_1"].sign().to_list() == [1, -1]
    rest = table["prediction"] - table.select("^contribution_.*$").sum_horizontal()
    assert np.ptp(rest.to_numpy()) < 1e-9
    if learner in ("ridge", "additive"):
        assert rest[0] == pytest.approx(model.predict(applicants()).mean())


def test_trees_compare_a_row_with_typical_values_and_not_with_a_mean_that_no_row_has():
    gain = np.resize([0.0] * 38 + [500, 20_000], 1200)
    table = applicants(1200).select(
        "debt", gain=gain, y=pl.col("debt") - pl.Series(5.0 * (gain == 500))
    )
    model = eout.fit(table, "y", models="boosted", select="none", holdout=0, cv=2).model
    found = model.predict_table(pl.DataFrame({"debt": 1.0, "gain": [0.0, 500.0]}), reasons=1)
    assert found["reason_1"].to_list() == ["debt", "gain"]


def test_typical_rows_follow_each_columns_distribution_and_an_old_model_needs_none():
    model = made.model([made.part("trees", 0)], 0)
    typical = explainer_of(model).typical
    towns = {"leeds": 3, "new york": 2, "o'hare": 2, None: 1}
    assert dict(typical.cells["town"].value_counts().rows()) == towns
    assert typical.cells["income"].mean() == pytest.approx(made.rows()["income"].mean(), abs=3)
    found, given = explained(replace(model, usual=()))
    trees = model.parts[0].predictor
    assert given.values - found.sum(axis=1) == pytest.approx(trees.scores(trees.centre[None])[0, 0])


@pytest.mark.parametrize("memory", ["1GB", "100KB"])
def test_the_command_writes_the_same_reasons_loaded_or_streamed(cli, memory):
    model, rows = fit("logistic", "outcome"), applicants(3000)
    Path("model.json").write_bytes(dumps(model))
    rows.write_csv("new.csv")
    expected = model.predict_table(rows, reasons=2)
    words = ["predict", ".", "new.csv", "--reasons", "2", "--memory", memory]
    printed = pl.read_csv(io.StringIO(cli(*words).out))
    assert printed.columns[3:] == ["reason_1", "reason_2", "contribution_1", "contribution_2"]
    assert printed["reason_2"].equals(expected["reason_2"].replace("=home", "'=home"))
    assert cli(*words, "--out", "p.parquet").status == 0
    written = pl.read_parquet("p.parquet")
    assert written.select("^reason_.*$").equals(expected.select("^reason_.*$"))
    np.testing.assert_allclose(written["contribution_1"], expected["contribution_1"])
    assert model.predict_table(rows.clear(), reasons=2).schema == expected.schema


@pytest.mark.parametrize("count", [-1, 1.5, True, 10**6])
def test_a_bad_number_of_reasons_is_refused(count):
    with pytest.raises(eout.InputError, match="--reasons"):
        made.model([made.part("linear", 2)], 2).predict_table(made.rows(), reasons=count)
