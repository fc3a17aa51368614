"""Each kind of input as SQL: its terms in a linear score, and its test at a tree's split."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from eout.arrays import Floats
from eout.errors import InputError
from eout.export.sql.cells import UNSEEN, Levels
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import among, case, identifier
from eout.features.inputs import LevelInput, NumberInput
from eout.model.predictors import Linear

Terms = tuple[list[str], Floats | float]
"""A term for each output, empty where it adds nothing, and a constant for the intercept."""
Known = Mapping[str, Levels]
_NO_SQL = "this model reads a kind of column that has no SQL. Use eout predict."


@dataclass(frozen=True)
class Branch:
    """One side of a split on the number at `place` of a block, which is `centre` if missing."""

    place: int
    centre: float
    threshold: float
    left: bool

    def takes(self, value: float) -> bool:
        return bool(value <= self.threshold) == self.left


@singledispatch
def linear_terms(entry: object, own: Linear, levels: Known, sql: Dialect) -> Terms:
    """What an input adds to each score. `own` is the predictor of its block alone."""
    raise InputError(_NO_SQL)


@singledispatch
def branch_test(entry: object, branch: Branch, levels: Known, sql: Dialect) -> str:
    """True for the rows that take this branch, and false or NULL for the others."""
    raise InputError(_NO_SQL)


@linear_terms.register
def _level_points(entry: LevelInput, own: Linear, levels: Known, sql: Dialect) -> Terms:
    known, written = levels[entry.column], []
    for column in own.scores(known.blocks[entry]).T:
        points = dict(zip(known.names, column, strict=True))
        unseen = points[UNSEEN]
        branches = [(sql.text(name), sql.number(x)) for name, x in points.items() if x != unseen]
        term = case(branches, sql.double(unseen), identifier(entry.column))
        written.append(term if column.any() else "")
    return written, 0.0


@branch_test.register
def _level_test(entry: LevelInput, branch: Branch, levels: Known, sql: Dialect) -> str:
    known = levels[entry.column]
    flags = np.nan_to_num(known.blocks[entry][:, branch.place], nan=branch.centre)
    chosen = [branch.takes(flag) for flag in flags.tolist()]
    negated = 2 * sum(chosen) > len(chosen)
    names = [sql.text(x) for x, taken in zip(known.names, chosen, strict=True) if taken != negated]
    if not names:
        return str(negated).upper()
    return among(identifier(entry.column), names, negated=negated)


@branch_test.register
def _number_test(entry: NumberInput, branch: Branch, levels: Known, sql: Dialect) -> str:
    value = name = identifier(entry.column)
    if entry.missing and branch.place == entry.width - 1:
        present, absent = branch.takes(0), branch.takes(1)
        if present == absent:
            return str(present).upper()
        return f"{name} IS NULL" if absent else f"{name} IS NOT NULL"
    if entry.knots:
        low, high = entry.knots[branch.place : branch.place + 2]
        ramp = sql.clipped(f"{_less(name, low, sql)} / {sql.number(high - low)}", 0, 1)
        value = f"CASE WHEN {name} IS NOT NULL THEN {ramp} END"
    test = f"{value} {'<=' if branch.left else '>'} {sql.threshold(branch.threshold)}"
    return f"{test} OR {name} IS NULL" if branch.takes(branch.centre) else test


@linear_terms.register
def _number_terms(entry: NumberInput, own: Linear, levels: Known, sql: Dialect) -> Terms:
    if entry.knots:
        return _curves(entry, own, sql), 0.0
    centre = own.centre[0]
    present, absent = own.scores(np.array([[centre, 0], [np.nan, 1]])[:, : entry.width])
    gap = _less(identifier(entry.column), centre, sql)
    squares = _squares(own)
    written = []
    for k, if_null in enumerate(absent - present):
        pieces = _polynomial(gap, own.weights[0, k], squares[0, k], sql)
        if pieces:
            written.append(f"coalesce({_added(pieces)}, {sql.number(if_null)})")
        else:
            test = f"{identifier(entry.column)} IS NULL"
            written.append(case([(test, sql.number(if_null))], sql.double(0)) if if_null else "")
    return written, present


def _curves(entry: NumberInput, own: Linear, sql: Dialect) -> list[str]:
    """A spline as the pieces between its knots. It is flat beyond them."""
    name, knots = identifier(entry.column), entry.knots
    ramps = len(knots) - 1
    at_knots = np.tri(len(knots), entry.width, -1) * (np.arange(entry.width) < ramps)
    heights = own.scores(at_knots)
    absent = own.scores(np.array([[np.nan] * ramps + [1.0] * entry.missing]))[0]
    spans, squares = np.diff(knots)[:, None], _squares(own)[:ramps]
    slopes = (own.weights[:ramps] - 2 * squares * own.centre[:ramps, None]) / spans
    bends = squares / spans / spans
    written = []
    for k, height in enumerate(heights.T):
        branches = [
            (f"{name} IS NULL", sql.number(absent[k])),
            (f"{name} <= {sql.number(knots[0])}", sql.number(height[0])),
        ]
        for j in range(ramps):
            rise = _polynomial(_less(name, knots[j], sql), slopes[j, k], bends[j, k], sql)
            piece = _added([sql.number(height[j]), *rise])
            branches.append((f"{name} <= {sql.number(knots[j + 1])}", piece))
        written.append(case(branches, sql.double(height[-1])))
    return written


def _squares(own: Linear) -> Floats:
    return np.zeros_like(own.weights) if own.squares is None else own.squares


def _less(name: str, value: float, sql: Dialect) -> str:
    return f"({name} {'-' if value > 0 else '+'} {sql.number(abs(value))})" if value else name


def _polynomial(gap: str, weight: float, square: float, sql: Dialect) -> list[str]:
    powers = ((weight, gap), (square, f"{gap} * {gap}"))
    return [f"{sql.number(factor)} * {power}" for factor, power in powers if factor]


def _added(products: list[str]) -> str:
    signed = (f" - {item[1:]}" if item[0] == "-" else f" + {item}" for item in products[1:])
    return products[0] + "".join(signed)
