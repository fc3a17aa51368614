"""The SQL of a fitted model gives eout's own predictions on every row, in each database."""

import sqlite3
from dataclasses import replace

import duckdb
import polars as pl
import pytest

from eout.export.sql.query import to_sql
from tests.export.databases import assert_agrees, run
from tests.export.loans import FITS, fitted, loans, new_rows

# The rows are odd on purpose, and `predict_table` warns of that.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("learner", "target"), FITS)
def test_every_learner_with_sql_predicts_as_eout_does(learner, target, dialect):
    model = fitted(learner, target)
    assert model.learner == learner
    assert assert_agrees(model, new_rows(), dialect)["prediction"].n_unique() > 1


@pytest.mark.parametrize("target", ["two", "three", "amount"])
def test_a_table_of_text_gives_the_same_answers(target, dialect):
    assert_agrees(fitted("spline", target), new_rows().cast(pl.String), dialect)


@pytest.mark.parametrize(
    ("learners", "target"),
    [
        (("logistic", "tree", "naive_bayes"), "two"),
        (("spline", "tree", "lda"), "three"),
        (("pocket", "logistic", "stump"), "two"),
        (("pla", "tree"), "three"),
        (("ridge", "spline", "tree"), "amount"),
        (("qda", "additive", "kernel"), "three"),
        (("log_spline", "kernel", "log_additive"), "amount"),
    ],
)
def test_an_average_is_the_weighted_mean_of_its_parts(learners, target, dialect):
    pairs = zip(learners, (1.0, 0.45, 0.2), strict=False)
    parts = tuple(replace(fitted(name, target).parts[0], weight=weight) for name, weight in pairs)
    assert_agrees(replace(fitted(learners[0], target), parts=parts), new_rows(), dialect)


def test_an_amount_that_was_never_negative_is_not_predicted_so(dialect):
    assert assert_agrees(fitted("ridge", "amount"), new_rows(), dialect)["prediction"].min() == 0


@pytest.mark.parametrize("sharpness", [0.004, 0.3, 4.0])
@pytest.mark.parametrize("fit", [("naive_bayes", "two"), ("logistic", "three"), ("tree", "three")])
def test_sharpness_moves_the_probabilities(fit, sharpness, dialect):
    model = fitted(*fit)
    sharper = replace(model, parts=(replace(model.parts[0], sharpness=sharpness),))
    assert_agrees(sharper, new_rows(), dialect)


@pytest.mark.parametrize(
    ("learner", "target", "costs"),
    [
        ("logistic", "two", {"bad": 5}),
        ("logistic", "two", {"bad": 0}),
        ("logistic", "three", {"0": 0, "2": 7.5}),
        ("tree", "three", {"1": 30}),
    ],
)
def test_costs_move_the_decisions(learner, target, costs, dialect):
    plain = fitted(learner, target)
    costly = assert_agrees(replace(plain, costs=costs), new_rows(), dialect)
    assert not costly.equals(plain.predict_table(new_rows()))


def test_a_range_holds_the_predictions(dialect):
    model = replace(fitted("ridge", "amount"), range=(4, 7))
    predictions = assert_agrees(model, new_rows(), dialect)["prediction"]
    assert (predictions.min(), predictions.max()) == (4, 7)


@pytest.mark.parametrize("target", ["two", "amount"])
def test_the_query_reads_another_query_and_serves_as_one(target, dialect):
    model, frame = fitted("spline", target), new_rows().with_row_index("id").cast({"id": pl.Int64})
    inner = to_sql(model, dialect, "late").text
    late = "WITH late AS (SELECT * FROM data WHERE id >= 100)"
    query = f"{late} SELECT id, prediction FROM ({inner}) AS scored ORDER BY id DESC"
    ids, predictions = zip(*run(dialect, query, frame)[1], strict=True)
    assert list(map(int, ids)) == list(range(119, 99, -1))
    expected = model.predict(loans()[40:60])[::-1]
    assert list(map(type(expected[0]), predictions)) == pytest.approx(list(expected))


def test_an_absent_column_is_an_error_and_never_a_string(dialect):
    query = to_sql(fitted("logistic", "two"), dialect).text
    with pytest.raises((sqlite3.Error, duckdb.Error, AssertionError), match="town"):
        run(dialect, query, loans().drop("town"))
