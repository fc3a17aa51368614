"""A table of numbers and text as numbers alone, with a 0/1 column for each level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.estimators.mixed_columns import MixedColumns, RawColumns
from eout.features.basis import Layout


@dataclass(frozen=True)
class Expanded:
    """`numbers` and `codes` hold the features without and with `levels`, as they were encoded."""

    numbers: Floats
    codes: Ints
    levels: dict[int, dict[Any, int]]

    @classmethod
    def of(cls, cells: RawColumns, categorical: Any) -> Self:
        mixed = MixedColumns.of(cells, categorical)
        return cls(*mixed.encode(cells)[:2], mixed.levels)

    @cached_property
    def _features(self) -> list[tuple[Array, int]]:
        """Each feature's numbers and 0, or its codes and its number of levels."""
        numbers, codes = iter(self.numbers.T), iter(self.codes.T)
        return [
            (next(codes), max(len(self.levels[j]), 1)) if j in self.levels else (next(numbers), 0)
            for j in range(self.numbers.shape[1] + len(self.levels))
        ]

    def columns(self, features: Sequence[int]) -> tuple[Floats, list[Ints]]:
        """These features as rows, with NaN for a missing number, and each one's columns there."""
        chosen = [self._features[j] for j in features]
        ends = np.cumsum([max(width, 1) for _, width in chosen])
        table = np.empty((ends[-1], len(self.numbers)))
        for (cells, width), rows in zip(chosen, np.split(table, ends[:-1]), strict=True):
            rows[:] = cells == np.arange(width)[:, None] if width else cells
        return table.T, np.split(np.arange(len(table)), ends[:-1])

    def flagged(self) -> tuple[Floats, Layout]:
        """The rows in the basis of `Folds`: each column with gaps is filled, and gets a flag."""
        columns: list[Array] = []
        blocks, levels, flag = [], [], []
        for cells, width in self._features:
            start = len(columns)
            if width:
                columns += [cells == level for level in range(width)]
                flag += [-1] * width
            elif (gaps := np.isnan(cells)).any():
                columns += [np.where(gaps, np.nan_to_num(cells[gaps.argmin()]), cells), gaps]
                flag += [start + 1, -1]
            else:
                columns.append(cells)
                flag.append(-1)
            levels += [width] * (len(columns) - start)
            blocks.append(np.arange(start, len(columns)))
        layout = replace(Layout.raw(len(flag)), blocks=tuple(blocks))
        layout = replace(layout, levels=np.array(levels), flag=np.array(flag))
        return np.ascontiguousarray(np.array(columns, np.float64).T), layout
