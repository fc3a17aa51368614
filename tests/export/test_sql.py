"""The SQL gives eout's own predictions on every row, in each database.

PostgreSQL is reached through psql, where EOUT_TEST_POSTGRES holds a connection string. The tests
make only temporary tables there.
"""

import csv
import io
import os
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache

import duckdb
import numpy as np
import polars as pl
import pytest

import eout
from eout.applying.predictions import predict_table
from eout.export.sql.query import to_sql
from eout.features.inputs import LevelInput, NumberInput
from eout.model.model import Model, Part
from eout.model.predictors import Linear, Trees
from eout.table.options import ReadOptions
from eout.table.schema import Schema
from eout.table.typed.types import ColumnType

SERVER = os.environ.get("EOUT_TEST_POSTGRES")
NO_SERVER = pytest.mark.skipif(not SERVER, reason="EOUT_TEST_POSTGRES names no server")
TYPES = {
    pl.Float64: "double precision",
    pl.Int64: "bigint",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
    pl.Time: "time",
}


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=NO_SERVER)])
def dialect(request):
    return request.param


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def run(dialect, query, frame, table="data"):
    """The names and the rows of the query's result."""
    kinds = [f"{quote(x.name)} {TYPES.get(x.dtype.base_type(), 'text')}" for x in frame]
    create = f"CREATE TEMP TABLE {quote(table)} ({', '.join(kinds)})"
    if dialect == "sqlite":
        rows = [[str(x) if isinstance(x, date | time) else x for x in row] for row in frame.rows()]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(create)
            marks = ", ".join("?" * frame.width)
            database.executemany(f"INSERT INTO {quote(table)} VALUES ({marks})", rows)
            cursor = database.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()
    if dialect == "duckdb":
        frame.write_parquet("rows.parquet")
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute(f"{create}; INSERT INTO {quote(table)} FROM 'rows.parquet'")
            cursor = database.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()
    cells = frame.write_csv(include_header=False)
    unusual = "SET DateStyle = German; SET TimeZone = -7; SET standard_conforming_strings = off"
    script = f"{unusual};\n{create}; COPY {quote(table)} FROM STDIN CSV;\n{cells}\\.\n{query}"
    done = subprocess.run(
        ["psql", "-Xq", "--csv", "-v", "ON_ERROR_STOP=1", "-d", SERVER],
        input=script.encode(),
        capture_output=True,
        env=os.environ | {"PGCLIENTENCODING": "UTF8"},
    )
    assert done.returncode == 0, done.stderr.decode()
    names, *rows = csv.reader(io.StringIO(done.stdout.decode(), newline=""))
    return names, rows


def assert_agrees(model, frame, dialect, table="data"):
    expected, _ = predict_table(model, frame, ReadOptions(), spelled=False)
    frame = frame.select(pl.int_range(pl.len()).alias("line"), pl.all())
    names, rows = run(dialect, to_sql(model, dialect, quote(table)).text, frame, table)
    if dialect == "postgres":  # which stores a short row wherever there is room
        rows.sort(key=lambda row: int(row[0]))
    assert names == frame.columns + expected.columns
    assert [int(row[0]) for row in rows] == list(range(frame.height))
    for wanted, got in zip(expected, list(zip(*rows, strict=True))[frame.width :], strict=True):
        if wanted.dtype == pl.String:
            assert list(got) == wanted.to_list()
        elif wanted.dtype == pl.Boolean:
            assert [value in (1, "t") for value in got] == wanted.to_list()
        else:
            np.testing.assert_allclose(np.array(got, float), wanted, rtol=1e-9, atol=1e-11)
    return expected


@cache
def loans(seed=0, n=400):
    """A table with every kind of column, gaps in most, and a target for each task."""
    rng = np.random.default_rng(seed)
    income, visits, days = (
        rng.normal(50, 15, n).round(2),
        rng.poisson(3, n),
        rng.integers(900, size=n),
    )
    towns = ["Leeds", "New York", "O'Hare", "Hull", *(f"hamlet {i}" for i in range(60))]
    town = rng.choice(64, n, p=[0.3, 0.3, 0.2, 0.11] + [0.0015] * 60)
    owner, branch = rng.random(n) < 0.4, rng.choice([1, 2, 30], n)
    signal = (
        abs(income - 50) / 8 + visits / 2 + (town == 1) * 2 + owner + days / 300 + (branch == 2)
    )
    signal += rng.normal(size=n) / 2

    def gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(n) < 0.08), None)

    return pl.DataFrame(
        {
            "income": gaps(income),
            "visits": visits,
            "town": gaps([towns[i] for i in town]),
            "owner": owner,
            "branch": branch,
            "opened": gaps([date(2020, 1, 1) + timedelta(int(day)) for day in days]),
            "two": np.where(signal > np.median(signal), "bad", "good"),
            "three": np.digitize(signal, np.quantile(signal, [0.3, 0.7])),
            "amount": signal,
        }
    )


def fit(learner, target, **options):
    frame = loans().drop({"two", "three", "amount"} - {target})
    options = {"select": "none", "holdout": 0, "cv": 2, "categorical": ["branch"]} | options
    return eout.fit(frame, target=target, models=learner, **options).model


fitted = cache(fit)


def new_rows():
    """Fresh rows; the first are missing or unseen in ways that training never was."""
    frame = pl.concat([loans(1, 60), loans()[:60]])
    frame[0, "town"], frame[1, "town"], frame[2, "town"] = "Atlantis", "?", " NEW \t york "
    frame[3, "visits"], frame[4, "owner"], frame[5, "branch"] = None, None, 7
    frame[6, "income"], frame[7, "income"] = 1e7, -1e7
    return frame


CLASSIFIERS = ["logistic", "lasso", "lda", "naive_bayes", "pla", "pocket", "stump", "qda"]
EVERY_TASK = ["spline", "tree", "boosted", "additive", "kernel"]
FITS = [(name, target) for name in CLASSIFIERS + EVERY_TASK for target in ("two", "three")]
FITS += [(name, "amount") for name in ["ridge", "lasso", *EVERY_TASK]]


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
    assert not costly.equals(predict_table(plain, new_rows(), ReadOptions(), spelled=False)[0])


def test_a_range_holds_the_predictions(dialect):
    model = replace(fitted("ridge", "amount"), range=(4, 7))
    predictions = assert_agrees(model, new_rows(), dialect)["prediction"]
    assert (predictions.min(), predictions.max()) == (4, 7)


def by_hand(column, *inputs, classes=(), **fields):
    """A linear model in which every number of every block has its own weight."""
    rng = np.random.default_rng(0)
    width, outputs = sum(entry.width for entry in inputs), len(classes) or 1
    link = "logit" if classes else "identity"
    arrays = rng.normal(size=outputs), rng.random(width), rng.normal(size=(width, outputs))
    columns = tuple(column) if isinstance(column, list) else (column,)
    return Model(
        "classification" if classes else "regression",
        Schema(columns, ColumnType("y", "category")),
        (Part("lda", {}, inputs, Linear(link, *arrays)),),
        classes,
        classes,
        **fields,
    )


@pytest.mark.parametrize("dialect", ["duckdb", pytest.param("postgres", marks=NO_SERVER)])
def test_an_interval_is_its_seconds(dialect):
    model = by_hand(ColumnType("x", "number", notation="duration"), NumberInput("x", missing=True))
    spans = pl.DataFrame({"x": ["2 days 03:00:00", "27:10:05", "1 day", "-01:30:00", "00:00:01.5"]})
    query = to_sql(model, dialect, "spans").text
    typed = (
        f"WITH spans AS (SELECT CAST(x AS interval) AS x FROM data) SELECT * FROM ({query}) AS q"
    )
    predicted = [float(row[-1]) for row in run(dialect, typed, spans)[1]]
    assert sorted(predicted) == pytest.approx(sorted(model.predict(spans)))


def with_predictor(model, predictor):
    return replace(model, parts=(replace(model.parts[0], predictor=predictor),))


@pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])
def test_a_model_without_features_answers_every_row(classes, dialect):
    assert_agrees(by_hand([], classes=classes), loans()[:3], dialect)


@pytest.mark.parametrize(
    ("rules", "levels", "cells"),
    [
        (
            {},
            ("a", "b c"),
            [" A", "a\t", "\xa0a", "B   C", "b\nc", "b\u3000c", "bc", "", " ", "N/A"],
        ),
        ({}, ("a", "b"), ["\ufeffa ", "b\r\n", "\\N", "NULL", "none", "RARE", "MISSING", "Seldom"]),
        ({"missing": ("unknown", "-1")}, ("a", "1"), ["Unknown", "-1", "-1.0", "1", "?", "A"]),
        ({"levels": ("na",)}, ("na", "eu"), ["NA", "EU", "n/a"]),
        ({"truth": ("no", "yes")}, ("yes", "no"), ["Y", "TRUE", "f", "0", "1.0", "Vrai", "maybe"]),
        ({"truth": ("no", "yes")}, ("yes", "no"), [True, False]),
        ({"truth": ("0", "1")}, ("1", "0"), [True, False]),
        (
            {},
            ("1", "2.5", "-3", "3+"),
            ["01", "+1", "1.0", "1e0", "2.50", "2,5", "-3.0", "3+", "4"],
        ),
        ({}, ("1", "2.5", "1e-05", "0"), [1.0, 2.5, 1e-5, -0.0, 9.0]),
        ({}, ("1", "12345678901234567"), [1, 12345678901234567, 12345678901234568]),
        ({"codes": "exact"}, ("250.1", "250.10", "38"), ["250.1", "250.10", "38.0", "038", "38"]),
        ({"codes": "padded"}, ("007", "7", "1"), ["007", "07", "7", "7.0", "01", "+1"]),
        ({"codes": "padded", "missing": ("0",)}, ("007", "1"), ["007", "7", "000", "0.0", "1"]),
        ({"codes": "padded", "digits": 3}, ("007", "120"), ["007", "7", "7.0", "07", "120.0"]),
        ({"codes": "padded", "digits": 3}, ("007", "120"), [7, 120, 8]),
        ({}, ("2024-03-01", "x"), [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        ({}, ("île", "müller", "санкт-петербург"), ["Île", "MÜLLER", "САНКТ-Петербург", "ile"]),
        ({}, ("本科(全日制)", "大专"), ["本科（全日制）", "本科(全日制)", " 大专\u3000", "博士"]),
    ],
)
def test_levels_are_matched_as_eout_matches_them(rules, levels, cells, dialect):
    entry = LevelInput("x", levels, ("seldom",), missing=True)
    model = by_hand(ColumnType("x", "category", **rules), entry)
    frame = pl.DataFrame({"x": [*cells, None]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() > 2


@pytest.mark.parametrize(
    ("rules", "cells"),
    [
        ({}, ["1", " 2.5 ", "+3", "-.5", "7.", "1E3", "007", "?", "", "NA", "-", "12abc", "1.2.3"]),
        ({}, ["1", "2", "inf", "-Infinity", "NaN", "1e999", "0x10", "1_000", "1e", "e1", "."]),
        ({}, [1, 2, -7, 2**53 + 1, -(2**63)]),
        ({}, [0.1 + 0.2, 1e-320, 1e-200, 1e90, float("inf"), float("nan")]),
        ({}, [True, False]),
        ({"missing": ("-999", "refused")}, ["-999", "-999.0", "refused", "5"]),
        ({"missing": ("-999", "0")}, [-999, 0, 5]),
        ({"decimal": ","}, ["1,5", "1.234,56", "-3", "?"]),
        ({"decimal": ","}, [1.5, 1234.56]),
        ({"unit": "kg"}, ["12 kg", "3.5KG", "4 kg", "5"]),
        ({"unit": "years"}, ["1 year", "2 years", "3"]),
        ({"notation": "size"}, ["19M", "8.2 m", "200k", "1.5bn", "7", "k", "varies"]),
        ({"notation": "size", "decimal": ","}, ["1,5M", "20k"]),
        ({"notation": "size"}, [1.5, 2e6]),
        ({"notation": "bytes", "unit": "bytes"}, ["19 MB", "2KiB", "512B", "4.0K", "7"]),
        ({"notation": "time"}, ["13:05", "1:05 PM", "12:00 am", "12:30:15 p.m.", "9am", "", "NaT"]),
        ({"notation": "time", "missing": ("00:00",)}, ["0:00", "7:30", "unknown", "-", "none"]),
        ({"notation": "duration"}, ["27:10:05", "-0:30:00", "0", "0:00:01.5", "2 days 03:00:00"]),
        ({"notation": "duration"}, ["-1 days +23:00:00", "1 day, 0:00:01", "3 days", "1h 30m"]),
        ({"notation": "duration"}, ["PT1H30M", "P2DT3S", "-PT0.5S", "P1W", "P1M", "2 hrs, 5 mins"]),
        ({"notation": "duration"}, [90.5, -3.0]),
        ({"notation": "time"}, [time(13, 5), time(0, 0, 1, 250_000)]),
        ({"notation": "minutes"}, ["58:10", "1:02:33", "1:02.5", "58.3"]),
        ({"unit": "%", "decimal": ","}, ["12,5%", "3 %", "0,25"]),
    ],
)
def test_numbers_are_read_as_eout_reads_them(rules, cells, dialect):
    model = by_hand(ColumnType("x", "number", **rules), NumberInput("x", missing=True))
    frame = pl.DataFrame({"x": [*cells, None]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() > 1


@pytest.mark.parametrize(
    "cells",
    [
        [
            "2024-03-01",
            " 1969-07-20 20:17 ",
            "2024-03-01T10:30:15.25",
            "?",
            "",
            "0000-00-00",
            "now",
        ],
        ["2024-03-01T10:30:00Z", "2024-03-01 10:30:00+05:30", "1900-01-01", "2024-13-01"],
        [date(2024, 2, 29), date(1900, 1, 1)],
        [datetime(2024, 2, 29, 23, 59, 59), datetime(1900, 1, 1)],
    ],
)
def test_dates_count_days_since_1970(cells, dialect):
    model = by_hand(ColumnType("x", "date", missing=("1900-01-01",)), NumberInput("x", True))
    assert_agrees(model, pl.DataFrame({"x": [*cells, None]}), dialect)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_extreme_scores_neither_overflow_nor_underflow(classes, dialect):
    model = by_hand(
        ColumnType("x", "number"), NumberInput("x"), classes=classes, costs={"a": 1e-12}
    )
    if len(classes) == 2:
        model = with_predictor(model, Linear("logit", np.zeros(1), np.zeros(1), np.ones((1, 1))))
    sizes = [1e-320, 1, 690, 720, 745, 800, 1e5, 1e150, 1e300]
    assert_agrees(model, pl.DataFrame({"x": [*sizes, *(-size for size in sizes)]}), dialect)


def test_a_tie_goes_to_the_first_class(dialect):
    model = by_hand(ColumnType("x", "number"), NumberInput("x"), classes=("a", "b", "c"))
    tied = Linear("logit", np.zeros(3), np.zeros(1), np.array([[0.0, 1, 1]]))
    frame = pl.DataFrame({"x": [0, 1]})
    assert assert_agrees(with_predictor(model, tied), frame, dialect)["prediction"].to_list() == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("label_type", "classes"),
    [("integer", ("-1", "1")), ("number", ("0.5", "2")), ("boolean", ("false", "true"))],
)
def test_labels_keep_their_type(label_type, classes, dialect):
    column = ColumnType("x", "number")
    model = by_hand(column, NumberInput("x"), classes=classes, label_type=label_type)
    frame = pl.DataFrame({"x": [-99, 99]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() == 2


AWKWARD = [
    'a"b',
    "o'hara",
    "back\\",
    "x'); -- y",
    "/* z",
    "*/ $$ :v ?",
    "年龄",
    "select",
    "score",
    "%s",
]


@pytest.mark.parametrize("table", ['my "t"; --', "a.b\nc\\", "表", "cells", "scores", "eout_row"])
def test_awkward_names_levels_and_labels_are_only_text(table, dialect):
    labels = ("it's", 'line\n"break" --', "\\", "违约\r")
    columns = [ColumnType(name, "category") for name in AWKWARD]
    inputs = [LevelInput(name, tuple(AWKWARD)) for name in AWKWARD]
    model = by_hand(columns, *inputs, classes=labels, costs={labels[1]: 2})
    model = replace(model, schema=Schema(model.schema.columns, ColumnType("y\n*/ 1;", "category")))
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.choice(AWKWARD, 40) for name in AWKWARD})
    even = replace(model.parts[0].predictor, centre=np.full(len(AWKWARD) ** 2, 0.1))
    expected = assert_agrees(with_predictor(model, even), frame, dialect, table)
    assert set(expected["prediction"]) == set(labels)


@pytest.mark.parametrize("dialect", ["sqlite", pytest.param("postgres", marks=NO_SERVER)])
def test_a_sum_longer_than_the_depth_limit(dialect):
    names = [f"x{i}" for i in range(1050)]
    model = by_hand([ColumnType(x, "number") for x in names], *map(NumberInput, names))
    cells = np.random.default_rng(0).integers(9, size=(2, len(names)))
    frame = pl.DataFrame(cells, schema=names).cast(pl.String)
    assert_agrees(model, frame, dialect)


def test_more_classes_than_a_function_takes_arguments(dialect):
    labels = tuple(f"c{i}" for i in range(130))
    model = by_hand(ColumnType("x", "number"), NumberInput("x"), classes=labels)
    assert_agrees(model, pl.DataFrame({"x": [-9, 0, 9]}), dialect)


def chain(thresholds, columns, centre):
    """One tree whose every split has a leaf on its left."""
    n = len(thresholds)
    return Trees(
        "identity",
        np.zeros(1),
        centre,
        roots=np.array([0]),
        column=np.r_[columns, np.full(n + 1, -1)],
        threshold=np.r_[thresholds, np.zeros(n + 1)],
        left=np.r_[np.arange(n) + n + 1, np.zeros(n + 1, int)],
        right=np.r_[np.arange(n) + 1, np.zeros(n + 1, int)],
        value=np.arange(2.0 * n + 1)[:, None],
    )


def test_a_cell_on_a_threshold_goes_left_however_deep_the_tree(dialect):
    thresholds = np.sort(np.random.default_rng(0).random(1200).round(9))
    model = by_hand(ColumnType("x", "number"), NumberInput("x"))
    model = with_predictor(model, chain(thresholds, np.zeros(1200, int), np.array([0.5])))
    frame = pl.DataFrame({"x": [*thresholds, 2.0, None]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() == 1201


def test_more_trees_than_the_depth_limit(dialect):
    model = by_hand(ColumnType("x", "number"), NumberInput("x"))
    trees = replace(chain([0.5], [0], np.zeros(1)), roots=np.zeros(1100, int))
    assert_agrees(with_predictor(model, trees), pl.DataFrame({"x": [0, 1]}), dialect)


def test_any_predictor_of_the_format_may_meet_splines(dialect):
    model = by_hand(ColumnType("x", "number"), NumberInput("x", True, (-1, 0, 4)))
    frame = pl.DataFrame({"x": [-5, -1, -0.6, 0, 1, 3, 4, 9, None]}, strict=False)
    linear, terms = model.parts[0].predictor, np.array([[0.5], [-2], [3]])
    for predictor in (
        replace(linear, squares=terms, if_missing=terms * 7),
        chain([0.2, 0.5, 0.5], [0, 1, 2], np.array([0.9, 0.9, 0.1])),
    ):
        assert_agrees(with_predictor(model, predictor), frame, dialect)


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
