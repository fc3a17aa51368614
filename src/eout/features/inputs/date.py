"""A column of dates, as a count of days and as its place in the year, the week and the day."""

from typing import Literal, Self

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs.base import BaseInput
from eout.features.inputs.number import NumberInput, numbers, quantile_knots, rising

Cycle = Literal["day_of_year", "weekday", "hour"]
Reading = Literal[Cycle, "days"]

# Keeps a time on the hour from being rounded into the hour before. It is 0.36 milliseconds.
HOUR_SLACK = 1e-7
FEWEST_ROWS = 50

_MONTHS = (1, 32, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366)
_SPLINE_KNOTS: dict[Cycle, tuple[int, ...]] = {
    "day_of_year": _MONTHS,
    "weekday": tuple(range(1, 8)),
    "hour": tuple(range(24)),
}
_PLAIN_KNOTS = _SPLINE_KNOTS | {"day_of_year": _MONTHS[::2], "hour": (0, 4, 8, 12, 16, 20, 23)}


class DateInput(BaseInput, frozen=True, tag="date"):
    """For each of `readings`, the ramps between its `knots`, or the reading itself if it has none;
    then a flag for a missing cell, if training saw any.

    Ramps let a linear model give each season, weekday and hour its own level, and a tree can cut
    a ramp wherever it could cut the reading.
    """

    readings: tuple[Reading, ...]
    knots: tuple[tuple[float, ...], ...]
    missing: bool = False

    @classmethod
    def of(cls, cells: pl.Series, *, splines: bool, trend: bool = True) -> Self:
        """Without `trend`, the count of days is left out unless there is nothing else."""
        days, grids = numbers(cells), _SPLINE_KNOTS if splines else _PLAIN_KNOTS
        knots: dict[Reading, tuple[float, ...]] = {
            cycle: _covering(grids[cycle], read(cycle, days)) for cycle in cycles(cells)
        }
        if trend or not knots:
            knots["days"] = quantile_knots(days) if splines else ()
        return cls(cells.name, tuple(knots), tuple(knots.values()), cells.has_nulls())

    def pieces(self) -> list[NumberInput]:
        """Inputs of the `readings` that make the same block. The last one has the flag."""
        return [
            NumberInput(
                self.column if reading == "days" else f"{reading}({self.column})",
                self.missing and reading == self.readings[-1],
                knots,
            )
            for reading, knots in zip(self.readings, self.knots, strict=True)
        ]

    @property
    def width(self) -> int:
        return sum(max(len(knots) - 1, 1) for knots in self.knots) + self.missing

    @property
    def dimension(self) -> int:
        # The rows decided which cycles and knots to use, so all of them count.
        return 1 + sum(len(knots) - 1 for knots in _PLAIN_KNOTS.values()) + self.missing

    def scaled(self) -> list[bool]:
        # Going forward in time, a fold may have seen only the foot of a season's ramp. Divided by
        # so small a spread, the rest of the ramp would give wild predictions.
        return [not piece.knots for piece in self.pieces() for _ in range(piece.width)]

    def terms(self) -> list[str]:
        return [term for piece in self.pieces() for term in piece.terms()]

    def encode(self, cells: pl.Series, out: Floats) -> None:
        days, start = numbers(cells), 0
        for reading, piece in zip(self.readings, self.pieces(), strict=True):
            piece.encode(pl.Series(read(reading, days)), out[start : start + piece.width])
            start += piece.width

    def fits(self, kind: str | None) -> bool:
        paired = 0 < len(set(self.readings)) == len(self.readings) == len(self.knots)
        return kind == "date" and paired and all(map(rising, self.knots))


def read(reading: Reading, days: Floats) -> Floats:
    """One reading of days since 1970. January 1 is day 1, Monday is 1, and hours are whole.

    >>> [float(read(one, np.array([59.75]))[0]) for one in ("day_of_year", "weekday", "hour")]
    [60.0, 7.0, 18.0]
    """
    if reading == "days":
        return days
    whole = np.floor(days)
    if reading == "weekday":
        return np.asarray((whole + 3) % 7 + 1)
    if reading == "hour":
        return np.asarray(np.floor((days - whole) * 24 + HOUR_SLACK))
    year = np.nan_to_num(whole).astype(np.int64).astype("datetime64[D]").astype("datetime64[Y]")
    return np.asarray(whole - year.astype("datetime64[D]").astype(np.int64) + 1)


def cycles(cells: pl.Series) -> list[Cycle]:
    """The cycles in which these dates vary, and which they go round more than once."""
    days = numbers(cells.drop_nulls())
    if len(days) < FEWEST_ROWS:
        return []
    span, distinct = float(np.ptp(days)), cells.drop_nulls().unique()
    # The weekday of a monthly date is an accident of the calendar.
    monthly = distinct.dt.day().n_unique() == 1 or bool((distinct.dt.day() >= 28).all())
    repeats: dict[Cycle, bool] = {
        "day_of_year": span > 366 and distinct.dt.month().n_unique() > 1,
        "weekday": span >= 13 and not monthly,
        "hour": span > 1,
    }
    return [cycle for cycle, again in repeats.items() if again and np.ptp(read(cycle, days)) > 0]


def _covering(grid: tuple[int, ...], values: Floats) -> tuple[float, ...]:
    """The shortest run of the grid that covers the values, so that no ramp is constant."""
    first = int(np.searchsorted(grid, np.nanmin(values), "right")) - 1
    last = int(np.searchsorted(grid, np.nanmax(values)))
    return tuple(map(float, grid[first : last + 1]))
