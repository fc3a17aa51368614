"""A linear or spline model, column by column, in the user's units."""

from dataclasses import dataclass
from functools import cached_property, singledispatch

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs import (
    EffectInput,
    LevelInput,
    NumberInput,
    TextInput,
    blocks,
    encode,
    numbers,
)
from eout.model.model import Model
from eout.model.predictors import Linear
from eout.palette import PALETTE
from eout.report.blocks import Cell, Chart, Panel, Row, Table
from eout.report.sections.pieces import Piece, pieces_of
from eout.report.sections.sums import curve_chart, how_to_read, influence_sample
from eout.report.svg.axes import Scale
from eout.report.svg.plot import Series
from eout.report.units import cut, signed
from eout.text import counted, figure

SHOWN_COLUMNS = 20
LISTED_COLUMNS = 200
SHOWN_LEVELS = 12
MOST_CURVES = 6
CURVE_POINTS = 40
MOST_OUTPUTS = len(PALETTE)


@dataclass(frozen=True, kw_only=True)
class Term(Piece):
    """One column's part in the scores. `influence` is its standard deviation over the rows."""

    predictor: Linear

    @cached_property
    def influence(self) -> float:
        return float(self._scores(self.cells).std(axis=0).mean())

    def adds(self, cells: pl.Series) -> Floats:
        """(cells, outputs)."""
        return self._scores(cells) - self.predictor.intercept

    def _scores(self, cells: pl.Series) -> Floats:
        return self.predictor.scores(encode([self.entry], cells.to_frame(self.entry.column)))

    def lines(self) -> list[tuple[str, Floats]]:
        """Each case in words, with what it adds to each score."""
        lines = _cases(self.entry, self)
        if self.entry.missing:
            # Part of a missing flag's weight falls on every row. It is in the starting score.
            lines.append(("missing", self.adds(self.cells.clear(1))[0] - self.offset))
        return lines

    @property
    def numeric(self) -> bool:
        return self.column.kind in ("number", "date")

    @property
    def curved(self) -> bool:
        bends = self.predictor.squares is not None or bool(getattr(self.entry, "knots", ()))
        return bends and self.numeric

    @property
    def offset(self) -> Floats:
        """What a straight line's column adds at its centre."""
        if self.curved or not self.numeric:
            return np.zeros_like(self.predictor.intercept)
        return np.asarray(self.adds(pl.Series(self.predictor.centre[:1]))[0])

    def grid(self, points: int) -> Floats:
        """Values at which to show a curve: a spline's knots, or else evenly spaced ones."""
        if knots := getattr(self.entry, "knots", ()):
            return np.array(knots)
        values = np.append(numbers(self.cells), self.predictor.centre[0])
        low, high = np.nanquantile(values, [0.01, 0.99])
        return np.unique(np.linspace(low, high, points))


@singledispatch
def _cases(entry: object, term: Term) -> list[tuple[str, Floats]]:
    """The lines of a term for cells that are not missing."""
    raise NotImplementedError


@_cases.register
def _levels(entry: LevelInput, term: Term) -> list[tuple[str, Floats]]:
    cases = {cut(level, 60): level for level in entry.levels}
    cases |= {counted(len(entry.rare), "rare level"): level for level in entry.rare[:1]}
    lines = zip(cases, term.adds(pl.Series([*cases.values()], dtype=pl.String)), strict=True)
    return sorted(lines, key=lambda line: -float(np.abs(line[1]).max()))


@_cases.register
def _effects(entry: EffectInput, term: Term) -> list[tuple[str, Floats]]:
    adds = term.adds(pl.Series(entry.levels))
    order = np.argsort(-np.abs(adds).max(axis=1), kind="stable")
    return [(cut(entry.levels[j], 60), adds[j]) for j in order]


@_cases.register
def _text(entry: TextInput, term: Term) -> list[tuple[str, Floats]]:
    """A filled cell at the mean of every number, and then a step in each from there."""
    own, scores = term.predictor, len(entry.outputs)
    usual = np.where(np.arange(entry.width) <= scores, own.centre, 0)[None]
    steps = np.eye(scores + 1, entry.width) * np.append(np.ones(scores), np.log(2))[:, None]
    whose = [f" for {cut(output, 40)}" if scores > 1 else "" for output in entry.outputs]
    names = [
        f"per unit of word score{output} above {figure(mean, 2)}"
        for output, mean in zip(whose, own.centre.tolist(), strict=False)
    ]
    names.append(f"per doubling of length from {np.expm1(own.centre[scores]):,.0f} characters")
    lines = list(zip(names, own.scores(usual + steps) - own.scores(usual), strict=True))
    if entry.missing:
        lines.append(("any text", own.scores(usual)[0] - own.intercept))
    return lines


@_cases.register
def _numbers(entry: NumberInput, term: Term) -> list[tuple[str, Floats]]:
    column = term.column
    if term.curved:
        grid = term.grid(5)
        names = [f"at {term.worded(value)}" for value in grid]
        return list(zip(names, term.adds(pl.Series(grid)), strict=True))
    step = "day after" if column.kind == "date" else f"{column.unit or 'unit'} above"
    centre = term.worded(float(term.predictor.centre[0]))
    return [(f"per {step} {centre}", term.predictor.weights[0])]


def terms_of(linear: Linear, model: Model, frame: pl.DataFrame) -> list[Term]:
    """The most influential first."""
    pieces = pieces_of(model.parts[0], model, influence_sample(frame))
    terms = [
        Term(**vars(piece), predictor=linear.take(block))
        for piece, block in zip(pieces, blocks([piece.entry for piece in pieces]), strict=True)
    ]
    return sorted(terms, key=lambda term: -term.influence)


def starting_scores(terms: list[Term]) -> Floats:
    """The scores to which the lines of all terms add."""
    offsets = [term.offset for term in terms if term.entry.missing]
    return np.asarray(terms[0].predictor.intercept + np.sum(offsets, axis=0))


def weights_panel(linear: Linear, model: Model, frame: pl.DataFrame) -> Panel:
    terms = terms_of(linear, model, frame)
    outputs = len(terms[0].predictor.intercept)
    names = [cut(label, 30) for label in model.classes] if outputs > 1 else ["Adds"]
    head = names if outputs <= MOST_OUTPUTS else ["Most for", "Most against"]

    def figures(adds: Floats) -> list[Cell | str]:
        if outputs <= MOST_OUTPUTS:
            return [signed(float(one)) for one in adds]
        return [Cell(signed(float(adds[k])), names[k]) for k in (adds.argmax(), adds.argmin())]

    def rows(term: Term) -> list[Row]:
        lines = term.lines()
        shown = lines if len(lines) <= SHOWN_LEVELS + 1 else lines[:SHOWN_LEVELS]
        share = term.influence / (terms[0].influence or 1)
        first = term.name, Cell(figure(term.influence, 2), bar=share)
        made = [
            Row(["" if i else first[0], case, *figures(adds), "" if i else first[1]], joined=i > 0)
            for i, (case, adds) in enumerate(shown)
        ]
        if len(shown) < len(lines):
            more = Cell(f"{len(lines) - len(shown):,} more in model.json", tone="faint")
            made.append(Row(["", more, *[""] * (len(head) + 1)], joined=True))
        return made

    def table(some: list[Term], first: list[Row], folded: str = "") -> Table:
        body = [*first, *(row for term in some for row in rows(term))]
        return Table(["Column", "Case", *head, "Influence"], body, 2, folded)

    start = [Row(["Every row", "starts at", *figures(starting_scores(terms)), ""], marked=True)]
    drawn = [term for term in terms if term.curved][:MOST_CURVES]
    reach = [term.adds(pl.Series(term.grid(CURVE_POINTS))) for term in drawn]
    # One scale for all curves shows which columns matter.
    ends = [end for adds in reach for end in (adds.min(), adds.max())]
    curves = [_curve(term, names, Scale.linear("", ends)) for term in drawn]
    others = [term for term in terms[:LISTED_COLUMNS] if not any(term is one for one in drawn)]
    shown = MOST_CURVES if drawn else SHOWN_COLUMNS
    tables = [table(others[:shown], start)]
    if drawn:
        tables.append(table(drawn, [], "The curves in figures"))
    if rest := others[shown:]:
        tables.append(table(rest, [], counted(len(rest), "more column")))
    notes = [
        "Influence is how much a column's part varies over the development rows (its standard "
        "deviation). A weight is an association, with the other columns held fixed, not a cause."
    ]
    if any(term.curved for term in terms):
        spline = terms[0].predictor.squares is None
        straight = "is straight between the values shown, and flat beyond them"
        notes += [f" Each curve {straight if spline else 'is a parabola'}."]
    if outputs > MOST_OUTPUTS:
        notes += [" With so many classes only the extremes are shown; model.json has every weight."]
    if len(terms) > LISTED_COLUMNS:
        notes += [f" The other {len(terms) - LISTED_COLUMNS:,} columns are in model.json."]
    return Panel(sentence=how_to_read(model), charts=curves, tables=tables, note="".join(notes))


def _curve(term: Term, names: list[str], y: Scale) -> Chart:
    grid = term.grid(CURVE_POINTS)
    adds = term.adds(pl.Series(grid))
    widest = np.sort(np.argsort(-np.ptp(adds, axis=0))[:MOST_OUTPUTS])
    legend = names if len(names) > 1 else [""]
    series = [
        Series(grid, adds[:, k], colour, "marked" if len(grid) < 10 else "line", legend[k])
        for k, colour in zip(widest, PALETTE, strict=False)
    ]
    worded = term.worded if term.column.kind == "date" else None
    return curve_chart(term.name, series, grid, y, worded, grid.tolist() if term.cycle else None)
