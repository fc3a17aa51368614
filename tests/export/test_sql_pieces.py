"""Dates and effects in SQL, and the refusal of text."""

from dataclasses import replace

import polars as pl
import pytest

import eout
from eout.export.sql.query import to_sql
from eout.features.inputs import DateInput, EffectInput, NumberInput
from eout.table.typed.types import ColumnType
from tests.export.databases import NO_SERVER, assert_agrees
from tests.export.handmade import by_hand
from tests.features.orders import fitted, new_orders

pytestmark = pytest.mark.parametrize(
    "dialect", ["sqlite", "duckdb", pytest.param("postgres", marks=NO_SERVER)]
)


@pytest.mark.parametrize(
    ("learner", "target"),
    [("ridge", "amount"), ("spline", "three"), ("naive_bayes", "two"), ("boosted", "amount")],
)
def test_dates_and_effects_agree_with_predict(learner, target, dialect):
    model = fitted(learner, target, ("note",)).model
    assert {type(entry) for entry in model.parts[0].inputs} == {DateInput, EffectInput}
    for rows in (new_orders(), new_orders().cast(pl.String)):
        assert_agrees(model, rows, dialect)


def test_parts_may_read_one_column_in_different_ways(dialect):
    fits = ("ridge", "amount", ("note",)), ("spline", "amount", ("note",))
    models = [fitted(*one).model for one in fits]
    (town, when), part = models[0].parts[0].inputs, models[0].parts[0]
    other = replace(part, inputs=(town.with_weights(-town.table), when))
    assert_agrees(replace(models[0], parts=(part, other, *models[1].parts)), new_orders(), dialect)


def test_a_column_may_have_the_name_of_a_reading(dialect):
    columns = [ColumnType("when", "date"), ColumnType("hour(when)", "number")]
    model = by_hand(columns, DateInput("when", ("hour",), ((),)), NumberInput("hour(when)"))
    assert_agrees(model, new_orders().rename({"amount": "hour(when)"}), dialect)


def test_levels_may_be_numbers_or_rare(dialect):
    entry = EffectInput("x", ("y",), ((0.5, -2.0), (2.3, 2.3)), ("1", "2.5"), (9, 9), ("7",))
    rows = pl.DataFrame({"x": ["01", "2,5", "7", "8", None, "NA"]})
    assert_agrees(by_hand(ColumnType("x", "category"), entry), rows, dialect)


def test_text_is_refused_with_the_remedy_and_readable_models_do_without_it(dialect):
    with pytest.raises(eout.InputError, match=r'--drop "note" or --models readable'):
        to_sql(fitted("ridge", "amount").model, dialect)
    readable = fitted("readable", "amount")
    assert ("free_text", "note") in [(one.code, one.column) for one in readable.findings]
    assert_agrees(readable.model, new_orders(), dialect)
