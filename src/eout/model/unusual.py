"""Columns of new rows that arrive blank, or far outside what the model was trained on.

These are signs of a broken feed, so each rule needs a gross change, and ordinary rows raise none.
Slow drift is the job of `eout monitor`.
"""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from eout.features.inputs import numbers
from eout.model.usual import Usual
from eout.results import Finding
from eout.table.typed.dates import FIRST_DAY, LAST_DAY, moment_of
from eout.tallies import Tally
from eout.text import figure, percent, quoted

# A column is blank if it has lost this share of the cells that were usually filled.
LOST_SHARE = 0.2
# A value is far, or absurd, this many widths of the training range beyond one of its ends.
FAR, ABSURD = 1, 20
# Heavy tails give the odd far value, so it takes this share of them, or else one absurd value.
FAR_SHARE = 0.05
# A share must be this unlikely to come about by chance.
CHANCE = 1e-4


@dataclass(frozen=True)
class _Counted(Tally[Any]):
    """Every chunk gives one, since only the total of `count` in `rows` decides on a finding."""

    rows: int
    usual: Usual

    def __add__(self, other: Self) -> Self:
        return replace(super().__add__(other), rows=self.rows + other.rows)

    @abstractmethod
    def is_notable(self) -> bool: ...

    @classmethod
    def findings(cls, totals: Sequence[Self]) -> list[Finding]:
        return super().findings([one for one in totals if one.count and one.is_notable()])

    def _beyond_chance(self, count: int, usual_share: float) -> bool:
        """By Chernoff's bound, allowing for the error of a share that few training rows gave."""
        known, share = self.usual.rows, count / self.rows
        expected = (usual_share * known + 1) / (known + 2)
        pairs = ((share, expected), (1 - share, 1 - expected))
        divergence = sum(new * math.log(new / old) for new, old in pairs if new)
        draws = self.rows * known / (self.rows + known)
        return share > expected and draws * divergence > -math.log(CHANCE)

    def _rows(self, count: int) -> str:
        if count < self.rows:
            return f"{count:,} of {self.rows:,} rows"
        return "every row" if count > 1 else "the one row"


class BlankCells(_Counted):
    code = "blank_column"

    def is_notable(self) -> bool:
        usual = self.usual.missing
        lost = self.count / self.rows >= usual + LOST_SHARE * (1 - usual)
        unlikely = self._beyond_chance(self.count, usual)
        # Where training saw no blank, the model has learned nothing about one, so fewer will do.
        return (lost or unlikely) if usual == 0 else (lost and unlikely)

    def message(self) -> str:
        usual = self.usual.missing
        before = f"in {percent(usual)} of the training rows" if usual else "in no training row"
        return (
            f"Column {quoted(self.column)} is blank in {self._rows(self.count)}, but was blank "
            f"{before}. {_ADVICE}"
        )


class WhollyBlank(_Counted):
    """For a model that records that a column had blank cells, but not how many."""

    code = BlankCells.code

    def is_notable(self) -> bool:
        return self.count == self.rows >= 20

    def message(self) -> str:
        return f"Column {quoted(self.column)} has no value in any row. {_ADVICE}"


_ADVICE = "The predictions may be much worse than certified. Check how the table was made."


@dataclass(frozen=True)
class FarValues(_Counted):
    """`count` rows are outside the training range. Each example is a chunk's farthest value."""

    code = "out_of_range"
    far: int
    dates: bool

    def __add__(self, other: Self) -> Self:
        return replace(super().__add__(other), far=self.far + other.far)

    def is_notable(self) -> bool:
        absurd = _widths_beyond(self.usual, self._farthest()) > ABSURD
        return absurd or self.far >= FAR_SHARE * self.rows or self._mostly_outside()

    def _mostly_outside(self) -> bool:
        """As after a change to a larger unit. New dates are expected to pass the old ones."""
        return not self.dates and 2 * self.count > self.rows and self._beyond_chance(self.count, 0)

    def _farthest(self) -> float:
        return float(max(self.examples, key=lambda value: _widths_beyond(self.usual, value)))

    def message(self) -> str:
        low, high, farthest = (
            _shown(value or 0, dates=self.dates)
            for value in (self.usual.low, self.usual.high, self._farthest())
        )
        near = self._mostly_outside() and self.far < self.count
        how, count = ("", self.count) if near else ("far ", self.far)
        return (
            f"Column {quoted(self.column)} is {how}outside its training range of {low} to {high} "
            f"in {self._rows(count)}, and reaches {farthest}. The model was not trained on such "
            "values. Check the unit, and any code for a missing value."
        )


def _widths_beyond(usual: Usual, values: Any) -> Any:
    """How far outside the range, in widths of it. A column that had one value takes that as one."""
    low, high = usual.low or 0, usual.high or 0
    with np.errstate(over="ignore", invalid="ignore"):
        return np.maximum(low - values, values - high) / (high - low or abs(high) or 1)


def _shown(value: float, *, dates: bool) -> str:
    """A value of a column of numbers, or of dates, which count as days since 1970.

    >>> _shown(1234.567, dates=False), _shown(19_000.5, dates=True)
    ('1,234.57', '2022-01-08')
    """
    if dates and FIRST_DAY <= value <= LAST_DAY:
        return str(moment_of(math.floor(value)).date())
    return figure(value, 6)


def unusual_cells(usuals: Iterable[Usual], frame: pl.DataFrame) -> Iterator[Tally[Any]]:
    """The tallies of these typed rows."""
    for usual in usuals:
        if usual.column is None:
            continue
        cells = frame.get_column(usual.column)
        yield BlankCells(usual.column, cells.null_count(), (), len(cells), usual)
        if usual.low is None or usual.high is None or cells.dtype == pl.String:
            continue
        values = numbers(cells)
        outside = values[(values < usual.low) | (values > usual.high)]
        far, farthest = 0, tuple[float, ...]()
        if len(outside):
            widths = _widths_beyond(usual, outside)
            far, farthest = int((widths > FAR).sum()), (float(outside[widths.argmax()]),)
        filled, dates = len(cells) - cells.null_count(), cells.dtype != pl.Float64
        yield FarValues(usual.column, len(outside), farthest, filled, usual, far, dates)


def blank_cells(had_blanks: dict[str, bool], frame: pl.DataFrame) -> Iterator[Tally[Any]]:
    """The tallies for a model of format 1, which records only whether a column had blanks."""
    for name, had in had_blanks.items():
        cells, kind = frame.get_column(name), WhollyBlank if had else BlankCells
        yield kind(name, cells.null_count(), (), len(cells), Usual(name, 1))
