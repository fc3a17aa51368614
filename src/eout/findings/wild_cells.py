"""Numbers far beyond all the others in their column, as after a misplaced decimal point.

Far depends on the column's tail. Take the distances from the median, largest first. If the tail
falls off like a power, the logarithm of the ratio of the first two is exponential, and the next
distances estimate its mean (Hill's estimator). A fence stands where that ratio is very unlikely.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.findings.codes import HIGH_CODES, LOW_CODES
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.long_form import stacks
from eout.table.typed.notices import per_column
from eout.tallies import Tally
from eout.text import counted, figure, listed, quoted

TAIL = 20
"""The number of distances from which the tail is estimated."""
MOST_WILD = 10
SURPRISE = 10.0
"""An honest power tail crosses its fence in about (1 + SURPRISE / TAIL) ** -TAIL of tables."""
LEAST_RATIO = 5.0
SHOWN = 3


@dataclass(frozen=True)
class Fence:
    """Cells outside `low` and `high` are wild, except `codes`, which have a finding already."""

    low: float
    high: float
    usual: tuple[float, float]
    codes: tuple[float, ...]


@dataclass(frozen=True)
class WildCells(Tally[tuple[int, str, float]]):
    """Each example is a line, its place in words, and the number."""

    code = "wild_cell"
    usual: tuple[float, float]

    def message(self) -> str:
        first = [f"{value:.12g} on {place}" for _, place, value in sorted(self.examples)[:SHOWN]]
        low, high = (figure(end, 4) for end in self.usual)
        return (
            f"{quoted(self.column)} has {counted(self.count, 'number')} far outside its usual "
            f"range of {low} to {high}: {listed(first, total=self.count)}. "
            "One such cell can sway a model or its measured error. If it is a mistake, correct it."
        )

    @classmethod
    def findings(cls, totals: Sequence[Self]) -> list[Finding]:
        messages = {str(total.column): total.message() for total in totals}
        return per_column(cls.code, messages, "have numbers far outside their usual range.")


def fences(frame: pl.DataFrame, names: Sequence[str], rows: int) -> dict[str, Fence]:
    """A fence for each of these columns that holds numbers. The frame is a sample of `rows`."""
    columns = [column for column in map(frame.get_column, names) if column.dtype == pl.Float64]
    found: dict[str, Fence] = {}
    if frame.height <= TAIL + 1:
        return found
    surprise = SURPRISE + np.log(max(1, rows / frame.height))
    for batch, cells in stacks(columns):
        values = np.sort(cells.to_numpy().reshape(len(batch), -1), axis=1)
        codes = _remove_codes(values)
        centre, reach, usual = _reach(values, surprise)
        for index in np.flatnonzero(np.isfinite(reach)):
            low, high = centre[index] - reach[index], centre[index] + reach[index]
            ends = float(usual[0, index]), float(usual[1, index])
            found[batch[index]] = Fence(float(low), float(high), ends, codes.get(int(index), ()))
    return found


def _remove_codes(values: Floats) -> dict[int, tuple[float, ...]]:
    """Blank the usual codes for no value that lie far from the rest of these sorted rows."""
    codes: dict[int, tuple[float, ...]] = {}
    for known, ends in (LOW_CODES, values[:, 0].copy()), (HIGH_CODES, np.fmax.reduce(values, 1)):
        for index in np.flatnonzero(np.isin(ends, known)).tolist():
            row, code = values[index], float(ends[index])
            others = row[(row != code) & ~np.isnan(row)]
            if len(others) and max(others[0] - code, code - others[-1]) > others[-1] - others[0]:
                values[index] = np.pad(others, (0, len(row) - len(others)), constant_values=np.nan)
                codes[index] = (*codes.get(index, ()), code)
    return codes


def _reach(values: Floats, surprise: float) -> tuple[Floats, Floats, Floats]:
    """For sorted rows: the median, the distance to the fence or NaN, and the range within it."""
    filled = np.count_nonzero(~np.isnan(values), axis=1)[:, None]
    centre = np.take_along_axis(values, np.maximum(filled - 1, 0) // 2, axis=1)
    steps = np.arange(min(MOST_WILD + TAIL + 1, values.shape[1]))
    lows = values[:, steps]
    highs = np.take_along_axis(values, np.maximum(filled - 1 - steps, 0), axis=1)
    with np.errstate(all="ignore"):
        distances = np.fmax(np.hstack([centre - lows, highs - centre]), 0)
        logs = np.log(-np.sort(-distances, axis=1))
        reach = np.full(len(values), np.nan)
        # Suppose that `wild` cells are wild. The most of them that clear their fence decide.
        for wild in range(MOST_WILD + 1):
            tail = np.mean(logs[:, wild : wild + TAIL] - logs[:, wild + TAIL, None], axis=1)
            fence = logs[:, wild] + np.maximum(np.log(LEAST_RATIO), surprise * tail)
            clear = (logs[:, wild - 1] > fence) & (filled[:, 0] >= 20 * wild) if wild else True
            reach = np.where(clear & np.isfinite(fence), np.exp(fence), reach)
        ends = np.hstack([lows, highs])
        ends[~(np.abs(ends - centre) <= reach[:, None])] = np.nan
    return centre[:, 0], reach, np.array([np.fmin.reduce(ends, 1), np.fmax.reduce(ends, 1)])


def wild_cells(
    cells: Cells, frame: pl.DataFrame, fenced: Mapping[str, Fence], table: str
) -> list[WildCells]:
    """Tally the wild cells in the typed `frame` of some cells, which may be one file of `table`."""
    present = set(frame.columns) if frame.height else set()
    tallies = []
    for batch, stack in stacks([frame.get_column(name) for name in fenced if name in present]):
        values = stack.to_numpy().reshape(len(batch), -1)
        low, high = np.array([(fenced[name].low, fenced[name].high) for name in batch]).T
        outside = (np.fmin.reduce(values, 1) < low) | (np.fmax.reduce(values, 1) > high)
        for index in np.flatnonzero(outside):
            fence, column = fenced[batch[index]], values[index]
            beyond = (column < fence.low) | (column > fence.high)
            rows = np.flatnonzero(beyond & ~np.isin(column, fence.codes))
            first = rows[cells.lines[rows].argsort(kind="stable")[:SHOWN]]
            examples = tuple(
                (
                    int(cells.lines[row]),
                    f"{cells.line_word} {cells.place(row, table)}",
                    float(column[row]),
                )
                for row in first
            )
            tallies += (
                [WildCells(batch[index], len(rows), examples, fence.usual)] if examples else []
            )
    return tallies
