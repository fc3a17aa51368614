"""Inputs that SQL reads as several plain numbers: the readings of a date, and a level's effects.

The query computes those numbers in a step of its own. After it, every predictor meets only
numbers and flags, in the same order as in the model's matrix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import singledispatch

import msgspec
import numpy as np

from eout.errors import InputError
from eout.export.sql.cells import MISSING, Levels, used_columns
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import Subquery, case, identifier
from eout.features.inputs import DateInput, EffectInput, Input, LevelInput, NumberInput, TextInput
from eout.features.inputs.date import HOUR_SLACK
from eout.model.model import Model
from eout.text import quoted, suggested

Piece = tuple[NumberInput | LevelInput, str | None]
"""A plain input, and the expression of its column unless the query has that column already."""


@dataclass(frozen=True)
class Pieces:
    """The plain `inputs` of each part of a model, and the expressions of their `new` columns."""

    inputs: list[list[Input]]
    new: dict[str, str]

    def steps(self, model: Model) -> list[Subquery]:
        if not self.new:
            return []
        kept = [identifier(column.name) for column in used_columns(model)]
        columns = {x: x for x in kept} | {identifier(x): item for x, item in self.new.items()}
        purpose = (
            "Numbers made from dates and from categories of many levels. January 1 is day 1 of the "
            "year, Monday is weekday 1, and an effect is a level's pull on the target."
        )
        return [Subquery("derived", purpose, columns)]


def pieces_of(model: Model, levels: Mapping[str, Levels], sql: Dialect) -> Pieces:
    made, taken = Pieces([], {}), set(model.features)
    for part in model.parts:
        made.inputs.append([])
        for entry, item in (x for one in part.inputs for x in split(one, levels, sql)):
            if item is not None:
                name = entry.column
                while name in taken or made.new.setdefault(name, item) != item:
                    name = f"_{name}"
                entry = msgspec.structs.replace(entry, column=name)
            made.inputs[-1].append(entry)
    return made


@singledispatch
def split(entry: object, levels: Mapping[str, Levels], sql: Dialect) -> list[Piece]:
    raise InputError("this model reads a kind of column that has no SQL. Use eout predict.")


@split.register
def _plain(
    entry: NumberInput | LevelInput, levels: Mapping[str, Levels], sql: Dialect
) -> list[Piece]:
    return [(entry, None)]


@split.register
def _readings(entry: DateInput, levels: Mapping[str, Levels], sql: Dialect) -> list[Piece]:
    days = identifier(entry.column)
    whole = f"floor({days})"
    items = {
        "days": None,
        "day_of_year": sql.day_of_year(whole),
        "weekday": f"{whole} + 4 - 7 * floor(({whole} + 3) / 7)",
        "hour": f"floor(({days} - {whole}) * 24 + {sql.number(HOUR_SLACK)})",
    }
    return [(x, items[reading]) for x, reading in zip(entry.pieces(), entry.readings, strict=True)]


@split.register
def _effects(entry: EffectInput, levels: Mapping[str, Levels], sql: Dialect) -> list[Piece]:
    known, written = levels[entry.column], list[Piece]()
    for piece, effects in zip(entry.pieces(), known.blocks[entry].T, strict=False):
        pairs = zip(known.names, np.nan_to_num(effects).tolist(), strict=True)
        branches = [(sql.text(name), sql.number(effect)) for name, effect in pairs if effect]
        branches.append((sql.text(MISSING), "NULL"))
        written.append((piece, case(branches, sql.double(0), identifier(entry.column))))
    return written


@split.register
def _text(entry: TextInput, levels: Mapping[str, Levels], sql: Dialect) -> list[Piece]:
    shown, without = quoted(entry.column), suggested("--drop", entry.column)
    raise InputError(
        f"this model reads the words of {shown}, which SQL cannot do. Fit again with "
        f"{without} or --models readable, or use eout predict."
    )
