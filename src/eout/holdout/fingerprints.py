"""Telling whether a table holds rows that a model was trained on, in whatever form it is saved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.findings.duplicates import repeats_beyond_chance
from eout.holdout.views import View
from eout.keys import row_keys
from eout.source.digest import column_bits

MOST_ROWS = 500
MOST_COLUMNS = 64
# Fresh rows from a somewhat different source may well repeat old ones a little more often.
MARGIN = 3


def row_prints(frame: pl.DataFrame, columns: Sequence[str]) -> Array:
    """32 bits for each typed row. They are stored, so this must never change."""
    return view_prints(frame, [tuple(columns)])[tuple(columns)]


def view_prints(frame: pl.DataFrame, views: Iterable[View]) -> dict[View, Array]:
    """The `row_prints` in each of several sets of columns. Each column is hashed only once."""
    views = list(views)
    columns = map(frame.get_column, {name for view in views for name in view[:MOST_COLUMNS]})
    # 7% and 0.07 may differ in their last bits.
    rounded = [one.cast(pl.Float32) + 0 if one.dtype.is_numeric() else one for one in columns]
    bits = dict(column_bits(rounded))
    prints: dict[View, Array] = {}
    for view in views:
        mixed = np.zeros(frame.height, np.uint64)
        for name in view[:MOST_COLUMNS]:
            mixed = row_keys(mixed ^ bits[name], 0)
        prints[view] = mixed.astype("<u4")
    return prints


@dataclass(frozen=True)
class Fingerprints:
    """The prints of some rows of a table. `twins / trials` is the rate at which other rows of
    the same table match one of them, and so about the rate to expect of fresh rows."""

    prints: bytes
    trials: int
    twins: int

    @classmethod
    def of(cls, frame: pl.DataFrame, columns: Sequence[str]) -> Self:
        prints = np.random.default_rng(0).permutation(row_prints(frame, columns))
        first, rest = np.split(prints, [MOST_ROWS])
        known = np.unique(first)
        # Each of the first rows had, on average, half of them before it to repeat.
        twins = len(first) - len(known) + int(np.isin(rest, known).sum())
        return cls(known.tobytes(), len(first) // 2 + len(rest), twins)

    def knows(self, prints: Array) -> Array:
        """Which of these `row_prints` are among the stored ones."""
        return np.isin(prints, np.frombuffer(self.prints, "<u4", len(self.prints) // 4))

    def too_many(self, matches: int, rows: int) -> bool:
        """Whether fresh rows would not match so often."""
        return repeats_beyond_chance(matches, rows, self.twins, self.trials, MARGIN)
