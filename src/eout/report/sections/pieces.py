"""A model's inputs as a report shows them: a date is one piece for each of its readings."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from functools import singledispatch

import polars as pl

from eout.features.inputs import DateInput, Input, numbers
from eout.features.inputs.date import Cycle, read
from eout.model.model import Model, Part
from eout.report.units import cut, value_of
from eout.table.typed.types import ColumnType

CYCLE_NAMES: dict[Cycle, str] = {
    "day_of_year": "time of year",
    "weekday": "weekday",
    "hour": "hour",
}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Piece:
    """An `entry` that reads these `cells`, which are a `column` or its place in a `cycle`."""

    entry: Input
    column: ColumnType
    cells: pl.Series
    cycle: Cycle | None = None

    @property
    def name(self) -> str:
        return cut(self.column.name) + (f" ({CYCLE_NAMES[self.cycle]})" if self.cycle else "")

    def worded(self, value: float, digits: int = 4) -> str:
        """A place in a cycle is whole, so a limit between two is worded as the lower."""
        if self.cycle is None:
            return value_of(value, self.column, digits)
        whole = math.floor(value + 1e-9)
        if self.cycle == "weekday":
            return _WEEKDAYS[(whole - 1) % 7]
        if self.cycle == "hour":
            return f"{whole} h"
        day = date(2001, 1, 1) + timedelta(min(whole, 365) - 1)
        return f"{day:%b} {day.day}"


def pieces_of(part: Part, model: Model, frame: pl.DataFrame) -> list[Piece]:
    """Their entries make the same matrix as the part's inputs."""
    types = {column.name: column for column in model.schema.columns}
    return [
        piece
        for entry in part.inputs
        for piece in _pieces(entry, types[entry.column], frame.get_column(entry.column))
    ]


@singledispatch
def _pieces(entry: Input, column: ColumnType, cells: pl.Series) -> list[Piece]:
    return [Piece(entry, column, cells)]


@_pieces.register
def _readings(entry: DateInput, column: ColumnType, cells: pl.Series) -> list[Piece]:
    days = numbers(cells)
    return [
        Piece(
            own,
            column,
            pl.Series(own.column, read(reading, days), nan_to_null=True),
            None if reading == "days" else reading,
        )
        for reading, own in zip(entry.readings, entry.pieces(), strict=True)
    ]
