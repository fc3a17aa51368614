"""A single tree as rules, one for each leaf."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import singledispatch

import numpy as np
import polars as pl

from eout.features.inputs import EffectInput, LevelInput, NumberInput, TextInput, encode
from eout.model.model import Model, rule_of
from eout.model.predictors import Trees
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.sections.pieces import Piece, pieces_of
from eout.report.units import cut
from eout.text import figure, percent, quoted

DIGITS = 6


@dataclass(frozen=True)
class _Span:
    """The values of one column of the matrix that are above `low` and at most `high`."""

    low: float = -np.inf
    high: float = np.inf

    @property
    def verb(self) -> str:
        """Whether a 0/1 flag in this span is set."""
        return "is" if self.high == np.inf else "is not"


def rules_panel(tree: Trees, model: Model, frame: pl.DataFrame) -> Panel:
    (part,) = model.parts
    pieces = pieces_of(part, model, frame)
    owners = [(one.entry, at, one) for one in pieces for at in range(one.entry.width)]
    ends = tree.leaves(encode(part.inputs, frame))[0]
    shares = np.bincount(ends, minlength=len(tree.column)) / len(ends)
    rows = []
    for leaf, spans in sorted(_leaves(tree, 0, {}), key=lambda pair: -shares[pair[0]]):
        conditions = [_condition(*owners[j], x, float(tree.centre[j])) for j, x in spans.items()]
        share = Cell(percent(float(shares[leaf])), bar=float(shares[leaf]))
        rows.append(Row(["; and ".join(conditions), _answer(model, tree, leaf), share]))
    return Panel(
        sentence=f"Exactly one of these {len(rows)} rules fits any row, and gives its answer.",
        tables=[Table(["If", "Answer", "Development rows"], rows, 2)],
    )


def _leaves(
    tree: Trees, node: int, spans: dict[int, _Span]
) -> Iterator[tuple[int, dict[int, _Span]]]:
    column, threshold = int(tree.column[node]), float(tree.threshold[node])
    if column < 0:
        yield node, spans
        return
    span = spans.get(column, _Span())
    yield from _leaves(tree, int(tree.left[node]), spans | {column: replace(span, high=threshold)})
    yield from _leaves(tree, int(tree.right[node]), spans | {column: replace(span, low=threshold)})


@singledispatch
def _condition(entry: object, at: int, piece: Piece, span: _Span, centre: float) -> str:
    """What it means for number `at` of an input's block to lie in a span."""
    raise NotImplementedError


def _within(
    name: str, worded: Callable[[float], str], at: int, piece: Piece, span: _Span, centre: float
) -> str:
    if piece.entry.missing and at == piece.entry.width - 1:
        return f"{cut(piece.column.name)} {span.verb} missing"
    sides = [f"> {worded(span.low)}"] if span.low > -np.inf else []
    sides += [f"≤ {worded(span.high)}"] if span.high < np.inf else []
    missing = piece.cells.has_nulls() or piece.entry.missing
    either = " (or missing)" if missing and span.low < centre <= span.high else ""
    return f"{name} {' and '.join(sides)}{either}"


@_condition.register
def _number(entry: NumberInput, at: int, piece: Piece, span: _Span, centre: float) -> str:
    def worded(limit: float) -> str:
        if entry.knots:
            limit = entry.knots[at] + limit * (entry.knots[at + 1] - entry.knots[at])
        return piece.worded(limit, DIGITS)

    return _within(piece.name, worded, at, piece, span, centre)


@_condition.register
def _effect(entry: EffectInput, at: int, piece: Piece, span: _Span, centre: float) -> str:
    name = f"the {cut(entry.terms()[at])}"
    return _within(name, lambda limit: figure(limit, DIGITS), at, piece, span, centre)


@_condition.register
def _text(entry: TextInput, at: int, piece: Piece, span: _Span, centre: float) -> str:
    if at == len(entry.outputs):
        name = f"the length of {piece.name}"
        return _within(name, lambda x: f"{int(np.expm1(x)):,} characters", at, piece, span, centre)
    name = f"the word {cut(entry.terms()[at])}"
    return _within(name, lambda limit: figure(limit, DIGITS), at, piece, span, centre)


@_condition.register
def _level(entry: LevelInput, at: int, piece: Piece, span: _Span, centre: float) -> str:
    pooled = "missing" if entry.missing and at == entry.width - 1 else "a rare level"
    level = quoted(entry.levels[at], 60) if at < len(entry.levels) else pooled
    return f"{cut(entry.column)} {span.verb} {level}"


def _answer(model: Model, tree: Trees, leaf: int) -> Cell:
    scores = tree.intercept + tree.value[leaf]
    answer = rule_of(model).decide(scores[None])[0]
    if not model.classes:
        return Cell(figure(float(answer), 4))
    if not model.has_probabilities:
        return Cell(cut(model.classes[int(scores.argmax())], 40))
    share = percent(float(scores[answer]))
    return Cell(cut(model.classes[answer], 40), f"right on {share} in training")
