"""`eout export`: what it writes, what it warns of and what it refuses."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import eout
from eout.export.sql.query import to_sql
from eout.features.inputs import LevelInput, NumberInput
from eout.model.storage import dumps
from eout.table.typed.types import ColumnType
from tests.export.handmade import by_hand, chain, with_predictor
from tests.export.loans import fitted


def saved(model):
    Path("model.json").write_bytes(dumps(model))
    return "model.json"


def numbers(*names, **fields):
    return by_hand([ColumnType(x, "number") for x in names], *map(NumberInput, names), **fields)


def test_the_query_goes_to_standard_output_or_to_a_file(cli):
    model = saved(numbers("年龄"))
    printed = cli("export", model, "--to", "sql", "--table", "main.new rows")
    assert (printed.status, printed.err) == (0, "")
    assert eout.load(model).digest in printed.out
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute('CREATE TABLE "new rows" AS SELECT 7 AS id, 3 AS 年龄')
        ((key, age, prediction),) = database.execute(printed.out)
    assert (key, age) == (7, 3)
    assert np.isfinite(prediction)
    written = cli("export", ".", "--to", "sql", "--table", "main.new rows", "--out", "a.sql")
    assert written.out == ""
    assert Path("a.sql").read_text(encoding="utf-8") == printed.out


@pytest.mark.parametrize("learner", ["forest"])
def test_a_model_without_sql_is_refused_with_the_remedy(cli, learner):
    alone, linear = fitted(learner, "two"), fitted("logistic", "two")
    for model in (alone, replace(linear, parts=linear.parts + alone.parts)):
        result = cli("export", saved(model), "--to", "sql", "--out", "a.sql")
        assert result.status == 2
        assert learner in result.err
        assert "--models readable" in result.err
        assert not Path("a.sql").exists()


def test_too_many_leaves_are_refused_before_any_is_written():
    tree = chain(np.zeros(2000), np.zeros(2000, int), np.zeros(1))
    with pytest.raises(eout.InputError, match=r"too large for SQL.*--models readable"):
        to_sql(with_predictor(numbers("x"), replace(tree, left=tree.right)))


def test_more_columns_than_the_database_allows_are_refused():
    model = numbers(*(f"x{i}" for i in range(1700)))
    with pytest.raises(eout.InputError, match="1,701 columns, and PostgreSQL allows 1,600"):
        to_sql(model, "postgres")


def test_names_that_the_database_would_confuse_are_refused():
    with pytest.raises(eout.InputError, match='cannot tell the names "a", "A" apart'):
        to_sql(numbers("a", "A"), "duckdb")
    assert not to_sql(numbers("a", "A"), "postgres").findings
    with pytest.raises(eout.InputError, match="PostgreSQL cannot tell"):
        to_sql(numbers("a", classes=("长" * 20 + "1", "长" * 20 + "2")), "postgres")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (by_hand(ColumnType("x", "date"), NumberInput("x")), "2024-03-15"),
        (by_hand(ColumnType("x", "number", decimal=","), NumberInput("x")), "decimal commas"),
        (by_hand(ColumnType("x", "number", unit="%"), NumberInput("x")), "shares"),
        (by_hand(ColumnType("x", "category"), LevelInput("x", ("é", "e"))), "Unicode"),
        (numbers("prediction"), "two of that name"),
        (numbers("x", classes=("a" * 60, "b")), "63 bytes"),
    ],
)
def test_what_sql_cannot_follow_is_told_in_a_notice_and_in_the_query(cli, model, words):
    result = cli("export", saved(model), "--to", "sql", "--dialect", "postgres")
    assert result.status == 0
    assert result.err.count("note: ") == 1
    assert words in result.err
    assert words in result.out.replace("\n-- ", " ")


@pytest.mark.parametrize(
    "options",
    [
        ["--to", "onnx"],
        ["--dialect", "oracle"],
        ["--table", " "],
        ["--out", "model.json"],
        ["--out", "."],
        ["--out", "absent/a.sql"],
    ],
)
def test_a_bad_option_is_one_line_and_loses_nothing(cli, options):
    model = numbers("x")
    result = cli("export", saved(model), *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert Path("model.json").read_bytes() == dumps(model)
