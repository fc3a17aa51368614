"""The SQL holds at the edges: extreme scores, ties, awkward names, and databases' limits."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from eout.features.inputs import LevelInput, NumberInput
from eout.model.predictors import Linear
from eout.table.schema import Schema
from eout.table.typed.types import ColumnType
from tests.export.databases import NO_SERVER, assert_agrees
from tests.export.handmade import by_hand, chain, with_predictor
from tests.export.loans import loans


@pytest.mark.parametrize("classes", [(), ("a", "b"), ("a", "b", "c")])
def test_a_model_without_features_answers_every_row(classes, dialect):
    assert_agrees(by_hand([], classes=classes), loans()[:3], dialect)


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
