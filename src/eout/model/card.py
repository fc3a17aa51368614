"""A scorecard model as the table that a person adds up. It is read back from the model's trees.

The higher the score, the less likely is the positive class.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.features.inputs import Input, blocks, encode, numbers
from eout.model.links import linked
from eout.model.model import Model, is_card, positive_code, rule_of
from eout.model.points import ANCHOR_ODDS, ANCHOR_SCORE, DOUBLING, POINT, log_odds
from eout.model.predictors import Additive
from eout.table.typed.dates import moment_of
from eout.table.typed.types import ColumnType
from eout.text import quoted


@dataclass(frozen=True)
class Characteristic:
    """One column's lines of the card. A number falls in the line that `cuts` give it, and a level
    in its line among `levels`, or else in line `other`. An empty cell falls in line `missing`."""

    column: str
    cases: tuple[str, ...]
    points: tuple[int, ...]
    missing: int
    cuts: tuple[float, ...] = ()
    levels: Mapping[str, int] = field(default_factory=dict)
    other: int = 0

    def lines(self, cells: pl.Series) -> Ints:
        """The line of each typed cell."""
        if self.levels:
            found = cells.replace_strict(self.levels, default=self.other).to_numpy()
        else:
            found = np.searchsorted(self.cuts, numbers(cells))
        return np.asarray(np.where(cells.is_null().to_numpy(), self.missing, found))


@dataclass(frozen=True)
class Card:
    """A row's score is `start` plus the points of one line of each characteristic. The model
    answers `positive` at any score up to `cut_off`, which is None if its answer never changes."""

    start: int
    characteristics: tuple[Characteristic, ...]
    positive: str
    cut_off: int | None

    @property
    def highest(self) -> int:
        """The lowest score is `start`."""
        return self.start + sum(max(one.points) for one in self.characteristics)

    @property
    def scale(self) -> str:
        return (
            f"A score of {ANCHOR_SCORE} means odds of {ANCHOR_ODDS} to 1 against "
            f"{quoted(self.positive)}, and every {DOUBLING} points more double those odds."
        )

    @property
    def decision(self) -> str:
        if self.cut_off is None:
            return "The model gives the same answer at every score."
        return f"The answer is {quoted(self.positive)} at a score of {self.cut_off} or less."


def card_of(model: Model) -> Card:
    """Raises InputError unless the model is a scorecard."""
    if not is_card(model):
        raise InputError(
            f"this model is {quoted(model.learner)}, which has no points. Fit again with "
            "--models scorecard."
        )
    (part,), positive = model.parts, positive_code(model)
    predictor, unit = part.predictor, -POINT if positive else POINT
    if positive is None or len(model.classes) != 2 or not isinstance(predictor, Additive):
        raise _damaged()
    types = {column.name: column for column in model.schema.columns}
    found = []
    for entry, block in zip(part.inputs, blocks(part.inputs), strict=True):
        roots = predictor.roots[np.isin(predictor.column[predictor.roots], block)]
        if len(roots):
            term = replace(predictor, intercept=np.zeros(1), roots=roots).take(block)
            spelled = (model.spellings or {}).get(entry.column, {})
            found.append(_characteristic(entry, types[entry.column], spelled, term, unit))
    blank = float(predictor.scores(encode(part.inputs, _blank(model)))[0, 0])
    score = log_odds(0) / POINT + blank / unit
    (start,) = _whole(np.array([score - sum(one.points[one.missing] for one in found)]))
    card = Card(start, tuple(found), model.classes[positive], None)
    scores = np.arange(card.start, card.highest + 1)
    outputs = linked((log_odds(0) / POINT - scores)[:, None] * -unit, "logit", 2)
    flagged = scores[rule_of(model).decide(outputs) == positive]
    return replace(card, cut_off=int(flagged[-1])) if 0 < len(flagged) < len(scores) else card


def _blank(model: Model) -> pl.DataFrame:
    """One row of empty cells."""
    kinds: dict[str, pl.DataType] = {"number": pl.Float64(), "date": pl.Datetime("us")}
    columns = (*model.schema.columns, model.schema.target)
    return pl.DataFrame([pl.Series(x.name, [None], kinds.get(x.kind, pl.String)) for x in columns])


def _characteristic(
    entry: Input, column: ColumnType, spelled: Mapping[str, str], term: Additive, unit: float
) -> Characteristic:
    """`term` reads the entry's block, and adds `unit` for each point."""
    name, cuts, levels, other = entry.column, tuple[float, ...](), {}, 0
    if entry.known is None:
        place = entry.width - 1 - entry.missing
        cuts = tuple(np.unique(term.threshold[term.column == place]).tolist())
        X: Floats = np.zeros((len(cuts) + 2, entry.width))
        X[:, place], X[-1, place + 1 :] = [*cuts, np.inf, np.nan], 1
    else:
        unseen = max(entry.known, key=len) + "?"
        X = encode([entry], pl.Series(name, [*entry.known, unseen, None]).to_frame())
    values = term.scores(X)[:, 0] / unit
    *points, if_missing = _whole(values - values.min())
    if entry.known is None:
        cases = _ranges([_worded(cut, column) for cut in cuts])
        missing = int(np.searchsorted(cuts, term.centre[place]))
    else:
        own, points = points, sorted(set(points))
        *lines, other = map(points.index, own)
        levels, missing = dict(zip(entry.known, lines, strict=True)), other
        names: list[list[str]] = [[] for _ in points]
        for level, line in levels.items():
            names[line].append(json.dumps(spelled.get(level, level), ensure_ascii=False))
        names[other].append("any other level")
        cases = [", ".join(own) for own in names]
    if entry.missing or points[missing] != if_missing:
        cases, points, missing = [*cases, "missing"], [*points, if_missing], len(cases)
    else:
        cases[missing] += ", or missing"
    return Characteristic(name, tuple(cases), tuple(points), missing, cuts, levels, other)


def _ranges(cuts: Sequence[str]) -> list[str]:
    """
    >>> _ranges(["12", "24"])
    ['up to 12', 'over 12 and up to 24', 'over 24']
    """
    if not cuts:
        return ["any value"]
    middle = [f"over {low} and up to {high}" for low, high in pairwise(cuts)]
    return [f"up to {cuts[0]}", *middle, f"over {cuts[-1]}"]


def _worded(cut: float, column: ColumnType) -> str:
    """With every digit, since a cell may lie on the cut."""
    if column.kind == "date":
        return moment_of(cut).isoformat(" ").removesuffix(":00")
    unit = "seconds" if column.is_clock else column.unit
    return repr(cut + 0.0).removesuffix(".0") + (unit if unit in ("", "%") else f" {unit}")


def _whole(points: Floats) -> list[int]:
    if not (np.abs(points - points.round()) < 1e-6).all() or np.abs(points).max() > 1e5:
        raise _damaged()
    return [round(one) for one in points.tolist()]


def _damaged() -> InputError:
    return InputError(
        "this scorecard's file was changed, and no longer holds whole points. Restore it from a "
        "copy, or run eout fit again."
    )
