"""A predictor's scores as SQL, in the user's own columns, levels and units."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eout.arrays import Floats
from eout.export.sql.cells import UNSEEN, Levels
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import among, case, identifier, total
from eout.features.inputs import Input, LevelInput, NumberInput
from eout.model.model import Part
from eout.model.predictors import Linear, Trees


def scores(part: Part, levels: Mapping[str, Levels], sql: Dialect) -> list[str]:
    """An expression of the inputs for each of the predictor's outputs."""
    if isinstance(part.predictor, Trees):
        return _TreeWriter(part.predictor, part.inputs, levels, sql).scores()
    assert isinstance(part.predictor, Linear)
    return _linear(part.predictor, part.inputs, levels, sql)


def size(predictor: Linear | Trees) -> float:
    """How many weights or leaves the SQL would spell out."""
    if isinstance(predictor, Linear):
        return predictor.weights.size
    leaves = _leaves_below(predictor)
    return float(sum(leaves[root] for root in predictor.roots) * predictor.value.shape[1])


def _linear(
    linear: Linear, inputs: tuple[Input, ...], levels: Mapping[str, Levels], sql: Dialect
) -> list[str]:
    outputs = len(linear.intercept)
    intercept = linear.intercept.copy()
    terms: list[list[str]] = [[] for _ in range(outputs)]
    first = 0
    for entry in inputs:
        block = np.arange(first, first + entry.width)
        own = replace(linear.take(block), intercept=np.zeros(outputs))
        first += entry.width
        if not own.used().any():
            continue
        if isinstance(entry, LevelInput):
            written = _level_points(entry, own, levels[entry.column], sql)
        elif entry.knots:
            written = _curves(entry, own, sql)
        else:
            written, shared = _lines(entry, own, sql)
            intercept += shared
        for known, term in zip(terms, written, strict=True):
            known += [term] if term else []
    return [total([sql.double(b), *known]) for b, known in zip(intercept, terms, strict=True)]


def _level_points(entry: LevelInput, own: Linear, levels: Levels, sql: Dialect) -> list[str]:
    written = []
    for column in own.scores(levels.encoded(entry)).T:
        points = dict(zip(levels.names, column, strict=True))
        unseen = points[UNSEEN]
        branches = [(sql.text(name), sql.number(x)) for name, x in points.items() if x != unseen]
        term = case(branches, sql.double(unseen), identifier(entry.column))
        written.append(term if column.any() else "")
    return written


def _lines(entry: NumberInput, own: Linear, sql: Dialect) -> tuple[list[str], Floats]:
    """The terms of a plain number, and what they leave to the intercept."""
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


def _leaves_below(trees: Trees) -> list[float]:
    """Floats, since a file whose nodes share children can describe any number of leaves."""
    leaves = [1.0] * len(trees.column)
    for node in np.flatnonzero(trees.column >= 0)[::-1]:
        leaves[node] = leaves[trees.left[node]] + leaves[trees.right[node]]
    return leaves


class _TreeWriter:
    def __init__(
        self, trees: Trees, inputs: tuple[Input, ...], levels: Mapping[str, Levels], sql: Dialect
    ) -> None:
        self._trees, self._levels, self._sql = trees, levels, sql
        self._places = [(entry, place) for entry in inputs for place in range(entry.width)]
        self._blocks = {
            entry: levels[entry.column].encoded(entry)
            for entry in inputs
            if isinstance(entry, LevelInput)
        }
        self._leaves = _leaves_below(trees)

    def scores(self) -> list[str]:
        trees, outputs = self._trees, len(self._trees.intercept)
        shared = trees.value.shape[1] == outputs
        written = []
        for k, intercept in enumerate(trees.intercept):
            roots = trees.roots if shared else trees.roots[k::outputs]
            values = trees.value[:, k if shared else 0]
            start = [self._sql.double(intercept)] if intercept or not len(roots) else []
            written.append(total([*start, *(self._tree(root, values) for root in roots)]))
        return written

    def _tree(self, node: int, values: Floats) -> str:
        """Only the smaller side of each split nests, so the depth is at most log2(leaves)."""
        trees, branches = self._trees, []
        while trees.column[node] >= 0:
            left, right = trees.left[node], trees.right[node]
            goes_left = self._leaves[left] <= self._leaves[right]
            inner, rest = (left, right) if goes_left else (right, left)
            leaf = trees.column[inner] < 0
            result = self._sql.number(values[inner]) if leaf else self._tree(inner, values)
            branches.append((self._test(node, goes_left), result))
            node = rest
        return case(branches, self._sql.double(values[node]))

    def _test(self, node: int, left: bool) -> str:
        """True for the rows that go to this side, and false or NULL for the others."""
        sql, column = self._sql, self._trees.column[node]
        entry, place = self._places[column]
        name = identifier(entry.column)
        centre, threshold = self._trees.centre[column], self._trees.threshold[node]
        if isinstance(entry, LevelInput):
            flags = np.nan_to_num(self._blocks[entry][:, place], nan=centre)
            return self._levels_among(entry, ((flags <= threshold) == left).tolist())
        if entry.missing and place == entry.width - 1:
            present, absent = (bool(flag <= threshold) == left for flag in (0, 1))
            if present == absent:
                return str(present).upper()
            return f"{name} IS NULL" if absent else f"{name} IS NOT NULL"
        value = name
        if entry.knots:
            low, high = entry.knots[place : place + 2]
            ramp = sql.clipped(f"{_less(name, low, sql)} / {sql.number(high - low)}", 0, 1)
            value = f"CASE WHEN {name} IS NOT NULL THEN {ramp} END"
        test = f"{value} {'<=' if left else '>'} {sql.threshold(threshold)}"
        return f"{test} OR {name} IS NULL" if (centre <= threshold) == left else test

    def _levels_among(self, entry: LevelInput, chosen: list[bool]) -> str:
        negated = 2 * sum(chosen) > len(chosen)
        names = zip(self._levels[entry.column].names, chosen, strict=True)
        listed = [self._sql.text(name) for name, taken in names if taken != negated]
        if not listed:
            return str(negated).upper()
        return among(identifier(entry.column), listed, negated=negated)
