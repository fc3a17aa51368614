"""What the model makes of dates, of free text and of categories with many levels."""

from functools import singledispatch

import numpy as np

from eout.features.inputs import DateInput, EffectInput, Input, TextInput
from eout.model.model import Model
from eout.report.blocks import Panel, Row, Table
from eout.report.sections.pieces import CYCLE_NAMES
from eout.report.units import cut, signed
from eout.text import counted, quoted

SHOWN_COLUMNS = 6
SHOWN_OUTPUTS = 12
SHOWN_WORDS = 10
SHOWN_LEVELS = 4

Account = tuple[str, list[Table]]


def derived_panels(model: Model) -> list[Panel]:
    """One panel, or none if the model has no such column."""
    inputs = {entry.column: entry for part in model.parts for entry in part.inputs}
    accounts = list(filter(None, map(_account, inputs.values())))
    if not accounts:
        return []
    shown, more = accounts[:SHOWN_COLUMNS], len(accounts) - SHOWN_COLUMNS
    tables = [table for _, own in shown for table in own]
    note = (
        "Effects and word scores measure what a linear model of the numbers, dates and small "
        "categories leaves unexplained; the model then weighs them with the other columns. In "
        "training, each row's values were learned from other rows only."
        if tables
        else ""
    )
    if more > 0:
        note += f" model.json has {counted(more, 'more such column')}."
    items = [sentence for sentence, _ in shown]
    return [Panel("How these columns become numbers", items=items, tables=tables, note=note)]


@singledispatch
def _account(entry: Input) -> Account | None:
    return None


@_account.register
def _date(entry: DateInput) -> Account:
    readings = [
        "a count of days" if one == "days" else f"the {CYCLE_NAMES[one]}" for one in entry.readings
    ]
    zone = " Times that name a zone are read in UTC." if "hour" in entry.readings else ""
    joined = " and ".join(filter(None, [", ".join(readings[:-1]), readings[-1]]))
    return f"{quoted(entry.column)} is read as {joined}.{zone}", []


@_account.register
def _effects(entry: EffectInput) -> Account:
    def levels(order: list[int], effects: list[float]) -> str:
        return "; ".join(
            f"{cut(entry.levels[j], 30)} {signed(effects[j])} ({counted(entry.rows[j], 'row')})"
            for j in order[:SHOWN_LEVELS]
        )

    rows = []
    for output, effects in zip(entry.outputs[:SHOWN_OUTPUTS], entry.table.T, strict=False):
        order, values = np.argsort(effects, kind="stable").tolist(), effects.tolist()
        rows.append(Row([cut(output, 40), levels(order[::-1], values), levels(order, values)]))
    sentence = (
        f"Each of the {len(entry.known):,} levels of {quoted(entry.column)} is read as its effect: "
        "how far the mean target of its rows (for a class, its share) lies from what the other "
        "columns suggest, shrunk where the rows are few. The model also reads how common the level "
        "is. A new level has an effect of 0."
    )
    head = [f"Effect of {cut(entry.column, 40)} on", "Highest", "Lowest"]
    return sentence, [Table(head, rows, 3)]


@_account.register
def _words(entry: TextInput) -> Account:
    def words(weights: list[float]) -> str:
        order = np.argsort(weights, kind="stable")[::-1][:SHOWN_WORDS]
        return ", ".join(quoted(entry.vocabulary[j], 30) for j in order if weights[j] > 0)

    rows = [
        Row([cut(output, 40), words(weights.tolist()), words((-weights).tolist())])
        for output, weights in zip(entry.outputs[:SHOWN_OUTPUTS], entry.table.T, strict=False)
    ]
    sentence = (
        f"{quoted(entry.column)} is read as its length and a word score: a weighted sum over "
        f"{counted(len(entry.vocabulary), 'word')} and word pairs. "
        "New words add nothing."
    )
    head = [f"Word score of {cut(entry.column, 40)} for", "Raised most by", "Lowered most by"]
    return sentence, [Table(head, rows, 3)]
