"""The fixed set of numbers that stands for the development rows. It never sees the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Bools, Floats, Ints
from eout.features.inputs import Input, LevelInput, NumberInput, encode, numbers

MOST_LEVELS = 64
SPLINE_PIECES = 5


@dataclass(frozen=True)
class Layout:
    """What each column of a matrix is.

    `blocks[j]` holds the columns of feature j. `levels` is the width of a category's block, and 0
    outside categories. A column that is `scaled` is standardised in each fold; where its cell is
    missing it holds `fill`, and column `flag` (-1 if there is none) holds 1.
    """

    blocks: tuple[Ints, ...]
    levels: Ints
    scaled: Bools
    flag: Ints
    fill: Floats

    @classmethod
    def raw(cls, width: int) -> Self:
        """One feature a column, taken as it is."""
        blocks = tuple(np.arange(width)[:, None])
        none = np.full(width, -1)
        return cls(blocks, np.zeros(width, int), np.zeros(width, bool), none, np.zeros(width))

    def columns(self, features: Sequence[int]) -> Ints:
        """The columns of these features, in their order."""
        return np.concatenate([np.empty(0, int), *(self.blocks[j] for j in features)])

    def with_gaps(self, X: Floats) -> Floats:
        """Rows as a predictor takes them, with NaN for `fill` in missing cells. Overwrites `X`."""
        holed = np.flatnonzero(self.flag >= 0)
        X[:, holed] = np.where(X[:, self.flag[holed]] == 1, np.nan, X[:, holed])
        return X

    def take(self, features: Sequence[int]) -> "Layout":
        """The layout of a matrix that holds only these features."""
        columns = self.columns(features)
        moved = np.full(len(self.flag) + 1, -1)
        moved[columns] = np.arange(len(columns))
        return Layout(
            tuple(moved[self.blocks[j]] for j in features),
            self.levels[columns],
            self.scaled[columns],
            moved[self.flag[columns]],
            self.fill[columns],
        )


@dataclass(frozen=True)
class Basis:
    """The inputs of every usable column, and the layout of the matrix that they make."""

    inputs: tuple[Input, ...]
    layout: Layout

    @classmethod
    def of(cls, frame: pl.DataFrame, columns: Sequence[str], *, splines: bool = False) -> Self:
        inputs = tuple(_input(frame.get_column(name), splines) for name in columns)
        ends = np.cumsum([0, *(entry.width for entry in inputs)])
        blocks = tuple(map(np.arange, ends[:-1], ends[1:]))
        levels, scaled = np.zeros(ends[-1], int), np.zeros(ends[-1], bool)
        flag = np.full(ends[-1], -1)
        for entry, block in zip(inputs, blocks, strict=True):
            if isinstance(entry, LevelInput):
                levels[block] = len(block)
            elif entry.missing:
                scaled[block[:-1]], flag[block[:-1]] = True, block[-1]
            else:
                scaled[block] = True
        fill = np.where(scaled, _middles(encode(inputs, frame[:1000])), 0.0)
        return cls(inputs, Layout(blocks, levels, scaled, flag, fill))

    def matrix(self, frame: pl.DataFrame) -> Floats:
        """The rows as numbers, with `fill` where a cell is missing."""
        matrix = encode(self.inputs, frame)
        np.copyto(matrix, self.layout.fill, where=np.isnan(matrix))
        return np.ascontiguousarray(matrix)


def _middles(matrix: Floats) -> Floats:
    """A value from the middle of each column. Each fold's imputation cancels the fill exactly, so
    any would do, but 0 would cost a column near 1e8 all its precision."""
    seen = (~np.isnan(matrix)).sum(axis=0)
    return np.asarray(np.nan_to_num(np.sort(matrix, axis=0)[seen // 2, np.arange(len(seen))]))


def _input(cells: pl.Series, splines: bool) -> Input:
    missing = cells.has_nulls()
    if cells.dtype != pl.String:
        return NumberInput(cells.name, missing, _knots(numbers(cells)) if splines else ())
    counts = cells.drop_nulls().rename("level").value_counts().rows()
    counts.sort(key=lambda pair: (-pair[1], pair[0]))
    least = min(max(len(cells) // 100, 2), 10)
    common = sum(count >= least for _, count in counts[:MOST_LEVELS])
    if len(counts) == common + 1:  # a pool of one is that level
        common += 1
    levels = [level for level, _ in counts]
    return LevelInput(cells.name, tuple(levels[:common]), tuple(sorted(levels[common:])), missing)


def _knots(values: Floats) -> tuple[float, ...]:
    """Quantiles of the column; none where it has too few values to bend."""
    values = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return ()
    # A value that fills most of a column, often 0, would otherwise take every knot.
    values = np.repeat(distinct, np.minimum(counts, (len(values) - counts.max()) // 4 + 1))
    knots = np.unique(values[np.linspace(0, len(values) - 1, SPLINE_PIECES + 1).astype(int)])
    return tuple(knots.tolist()) if len(knots) > 2 else ()
