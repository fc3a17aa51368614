"""An additive model as a curve for each column, and a shaded table for each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs import LevelInput, NumberInput, blocks, encode, numbers
from eout.model.model import Model
from eout.model.predictors import Additive
from eout.palette import PALETTE
from eout.report.blocks import Cell, Chart, Panel, Row, Table
from eout.report.sections.pieces import Piece, pieces_of
from eout.report.sections.sums import curve_chart, how_to_read, influence_sample
from eout.report.svg.axes import Scale
from eout.report.svg.plot import Series
from eout.report.units import cut, signed
from eout.text import counted, figure, quoted

MOST_CURVES = 9
CURVE_POINTS = 150
SHOWN_TERMS = 6
LISTED_TERMS = 200
SHOWN_LEVELS = 12
SHOWN_VALUES = 7


@dataclass(frozen=True)
class Quantity:
    """What a term reads: a category, or one number. It fills these `columns` of the matrix.

    `values` are the number's on the development rows. A `derived` number, such as a word score, is
    a column of the matrix as it stands.
    """

    name: str
    piece: Piece
    columns: Ints
    values: Floats | None
    derived: bool = False

    def block(self, cases: Sequence[float] | Sequence[str]) -> Floats:
        """The matrix's columns for these values or levels."""
        if self.derived:
            return np.array(cases)[:, None]
        return encode([self.piece.entry], pl.DataFrame({self.piece.entry.column: cases}))

    def worded(self, value: float) -> str:
        return figure(value) if self.derived else self.piece.worded(value)

    def points(self, most: int) -> list[float]:
        """All the number's values if they are few, or else some that spread over its rows."""
        assert self.values is not None
        distinct = np.unique(self.values)
        if len(distinct) > most:
            shares = np.linspace(0.02, 0.98, most)
            distinct = np.unique(np.quantile(self.values, shares, method="nearest"))
        return list(distinct.tolist())

    def cases(self, most_levels: int) -> tuple[list[str], Floats]:
        """The names of a few values or levels, and their `block`."""
        entry = self.piece.entry
        if isinstance(entry, LevelInput):
            levels = [*entry.levels, *entry.rare[:1]][:most_levels]
            names = [*(cut(x, 30) for x in entry.levels), counted(len(entry.rare), "rare level")]
            return names[: len(levels)], self.block(levels)
        points = self.points(SHOWN_VALUES)
        return [self.worded(point) for point in points], self.block(points)


@dataclass(frozen=True)
class Term:
    """The sum of the trees that read these quantities. `X` holds the development rows."""

    quantities: tuple[Quantity, ...]
    trees: Additive
    X: Floats

    @property
    def name(self) -> str:
        return " × ".join(one.name for one in self.quantities)

    @cached_property
    def influence(self) -> float:
        return float(self.trees.scores(self.X).std(axis=0).mean())

    def adds(self, *own: Floats) -> Floats:
        """(cases, outputs), from each quantity's block."""
        X = np.zeros((len(own[0]), self.X.shape[1]))
        for quantity, block in zip(self.quantities, own, strict=True):
            X[:, quantity.columns] = block
        return self.trees.scores(X)


def _quantities(piece: Piece, block: Ints, X: Floats) -> Iterator[Quantity]:
    entry = piece.entry
    if isinstance(entry, LevelInput):
        yield Quantity(piece.name, piece, block, None)
    elif isinstance(entry, NumberInput):
        yield Quantity(piece.name, piece, block, _present(numbers(piece.cells)))
    else:
        for name, j in zip(entry.terms(), block[: len(block) - entry.missing], strict=False):
            yield Quantity(cut(name), piece, np.array([j]), _present(X[:, j]), derived=True)


def _present(values: Floats) -> Floats:
    return np.zeros(1) if np.isnan(values).all() else values[~np.isnan(values)]


def terms_of(additive: Additive, model: Model, frame: pl.DataFrame) -> list[Term]:
    """The most influential first."""
    frame, (part,) = influence_sample(frame), model.parts
    pieces, X = pieces_of(part, model, frame), encode(part.inputs, frame)
    quantities, flags = list[Quantity](), set()
    owner = np.zeros(X.shape[1], int)
    for piece, block in zip(pieces, blocks([piece.entry for piece in pieces]), strict=True):
        owner[block] = len(quantities)
        for quantity in _quantities(piece, block, X):
            owner[quantity.columns] = len(quantities)
            quantities.append(quantity)
        if piece.entry.missing and not piece.entry.indicators:
            flags.add(int(block[-1]))
    roots: dict[tuple[int, ...], list[int]] = {}
    for root, end in zip(additive.roots, [*additive.roots[1:], len(additive.column)], strict=True):
        read = set(additive.column[root:end].tolist()) - {-1}
        own = {int(owner[j]) for j in read - flags}
        # Several quantities of one column share its missing flag.
        named = {quantities[i].piece.column.name for i in own}
        own |= {int(owner[j]) for j in read if quantities[owner[j]].piece.column.name not in named}
        roots.setdefault(tuple(sorted(own)), []).append(root)
    alone = replace(additive, intercept=np.zeros_like(additive.intercept))
    terms = [
        Term(tuple(quantities[i] for i in own), replace(alone, roots=np.array(trees)), X)
        for own, trees in roots.items()
        if own
    ]
    return sorted(terms, key=lambda term: -term.influence)


def additive_panel(additive: Additive, model: Model, frame: pl.DataFrame) -> Panel:
    terms = terms_of(additive, model, frame)
    singles = [term for term in terms if len(term.quantities) == 1][:LISTED_TERMS]
    outputs = len(additive.intercept)
    names = [cut(label, 30) for label in model.classes] if outputs > 1 else ["Adds"]
    shown = min(outputs, len(PALETTE))
    all_missing = encode(model.parts[0].inputs, frame.clear(1))
    flagged = {entry.column for entry in model.parts[0].inputs if entry.missing}

    def rows(term: Term) -> Iterator[Row]:
        (quantity,) = term.quantities
        cases, block = quantity.cases(SHOWN_LEVELS)
        lines = list(zip(cases, term.adds(block), strict=True))
        if quantity.piece.column.name in flagged:
            lines.append(("missing", term.trees.scores(all_missing)[0]))
        bar = Cell(figure(term.influence, 2), bar=term.influence / (terms[0].influence or 1))
        for i, (case, adds) in enumerate(lines):
            figures = map(signed, adds[:shown].tolist())
            yield Row(["" if i else term.name, case, *figures, "" if i else bar], joined=i > 0)

    def table(some: Sequence[Term], first: Sequence[Row] = (), folded: str = "") -> Table:
        body = [*first, *(row for term in some for row in rows(term))]
        return Table(["Column", "Case", *names[:shown], "Influence"], body, 2, folded)

    numeric = [term for term in singles if _curved(term.quantities[0])][:MOST_CURVES]
    others = [term for term in singles if not any(term is one for one in numeric)]
    start = ["Every row", "starts at", *map(signed, additive.intercept[:shown].tolist()), ""]
    tables = [table(others[:SHOWN_TERMS], [Row(start, marked=True)])]
    tables += [_pair(term, names) for term in terms if len(term.quantities) == 2]
    if numeric:
        tables.append(table(numeric, folded="The curves in figures"))
    if rest := others[SHOWN_TERMS:]:
        tables.append(table(rest, folded=counted(len(rest), "more column")))
    note = (
        "Influence is how much a term varies over the development rows (its standard deviation). "
        "A curve is a series of steps, flat beyond the training range, and a pair adds to what its "
        "two columns add alone. These are associations, not causes. The tables show some values "
        "and the commonest levels" + (f" for the first {shown} classes" if shown < outputs else "")
    )
    charts = _curves(numeric, names[:shown])
    note += "; model.json has every step."
    return Panel(sentence=how_to_read(model), charts=charts, tables=tables, note=note)


def _curved(quantity: Quantity) -> bool:
    return quantity.values is not None and len(quantity.points(SHOWN_VALUES)) > 2


def _curves(terms: Sequence[Term], names: Sequence[str]) -> list[Chart]:
    """All on one scale, which shows which columns matter."""
    drawn = []
    for term in terms:
        (quantity,) = term.quantities
        assert quantity.values is not None
        low, high = np.quantile(quantity.values, [0.005, 0.995])
        grid = np.linspace(low, high, CURVE_POINTS)
        drawn.append((quantity, grid, term.adds(quantity.block(grid.tolist()))[:, : len(names)]))
    y = Scale.linear("", [0, *(end for *_, adds in drawn for end in (adds.min(), adds.max()))])
    charts, legend = [], names if len(names) > 1 else [""]
    for quantity, grid, adds in drawn:
        series = [Series(grid, adds[:, k], PALETTE[k], "line", x) for k, x in enumerate(legend)]
        worded = quantity.worded if quantity.piece.column.kind == "date" else None
        places = quantity.points(SHOWN_VALUES) if quantity.piece.cycle else None
        charts.append(curve_chart(quantity.name, series, grid, y, worded, places))
    return charts


def _pair(term: Term, names: Sequence[str]) -> Table:
    """For the output that the pair moves most."""
    first, second = term.quantities
    (down, left), (across, top) = first.cases(SHOWN_LEVELS), second.cases(SHOWN_VALUES)
    adds = term.adds(left.repeat(len(top), axis=0), np.tile(top, (len(left), 1)))
    output = int(np.ptp(adds, axis=0).argmax())
    grid = adds[:, output].reshape(len(left), len(top))
    largest = float(np.abs(grid).max()) or 1.0

    def shaded(x: float) -> Cell:
        return Cell(signed(x), shade=abs(x) / largest, tone="good" if x > 0 else "bad")

    whose = f", for {quoted(names[output])}" if len(names) > 1 else ""
    title = f"{first.name} (down) × {second.name} (across){whose}"
    rows = [Row([case, *map(shaded, own)]) for case, own in zip(down, grid.tolist(), strict=True)]
    return Table([title, *across], rows)
