"""The model in the user's own columns and units."""

from functools import singledispatch

import polars as pl

from eout.diagnose.reliance import reliance
from eout.model.model import Model, is_card
from eout.model.predictors import Additive, Linear, Predictor, Trees
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.sections.additive import additive_panel
from eout.report.sections.scorecard import scorecard_panel
from eout.report.sections.tree_rules import rules_panel
from eout.report.sections.weights import weights_panel
from eout.report.units import cut
from eout.text import counted, figure, percent, quoted

SHOWN_COLUMNS = 15
LISTED_COLUMNS = 200


def explain(model: Model, frame: pl.DataFrame, seed: int) -> Panel:
    """`frame` holds typed development rows."""
    if not model.features:
        value = model.apply(frame.head(1)).values[0]
        answer = quoted(model.classes[value]) if model.classes else figure(float(value), 4)
        return Panel(sentence=f"The model answers {answer} for every row.")
    if is_card(model):
        return scorecard_panel(model, frame)
    first, *others = model.parts
    return (_reliance if others else _panel)(first.predictor, model, frame, seed)


def _reliance(predictor: Predictor, model: Model, frame: pl.DataFrame, seed: int) -> Panel:
    """For an average, and for any kind of predictor that has no panel of its own."""
    moves, tried = reliance(model, frame, seed)
    name, most = next(iter(moves.items()))
    word = percent if model.classes else figure
    rows = [
        Row(
            [
                cut(column),
                Cell(word(round(move, 4) if model.classes else move), bar=move / (most or 1)),
            ]
        )
        for column, move in list(moves.items())[:LISTED_COLUMNS]
    ]
    moved = "probability" if model.classes else "prediction"
    head = ["Column", f"Change in {moved}"]
    tables = [Table(head, rows[:SHOWN_COLUMNS])]
    if rest := rows[SHOWN_COLUMNS:]:
        tables.append(Table(head, rest, folded=counted(len(rest), "more column")))
    left_out = len(moves) - len(rows)
    return Panel(
        sentence=f"The model is too large to write out. It relies most on {quoted(name)}.",
        tables=tables,
        note=(
            f"This is the mean change in the model's {moved} when a column is shuffled, "
            f"over {tried:,} development rows. It shows what the model uses, not what causes the "
            "target; correlated columns share their effect."
            + (f" The other {left_out:,} columns matter less." if left_out else "")
        ),
    )


_panel = singledispatch(_reliance)


@_panel.register
def _linear(linear: Linear, model: Model, frame: pl.DataFrame, seed: int) -> Panel:
    return weights_panel(linear, model, frame)


@_panel.register
def _additive(additive: Additive, model: Model, frame: pl.DataFrame, seed: int) -> Panel:
    return additive_panel(additive, model, frame)


@_panel.register
def _trees(trees: Trees, model: Model, frame: pl.DataFrame, seed: int) -> Panel:
    if len(trees.roots) == 1:
        return rules_panel(trees, model, frame)
    return _reliance(trees, model, frame, seed)
