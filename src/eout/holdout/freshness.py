"""Checks that another table holds fresh, independent rows from the same source as a known one."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.arrays import Array, Floats, Ints
from eout.findings.duplicates import row_hashes
from eout.holdout.overlap import FALSE_ALARM, Matches, bucket_counts, too_alike
from eout.keys import Keys, row_keys


@dataclass(frozen=True)
class Sample:
    """Typed rows, and the key of each one's group if there are groups."""

    frame: pl.DataFrame
    groups: Array | None

    def hashes(self, columns: list[str]) -> Keys:
        """One for each row, in random order. Copies within one group count once."""
        hashes = rounded_hashes(self.frame, columns)
        if self.groups is not None:
            hashes = hashes[np.unique(row_keys(hashes, 0) ^ self.groups, return_index=True)[1]]
        return np.random.default_rng(0).permutation(hashes)

    def draws(self, column: str) -> pl.Series:
        """Independent values of a column, in random order: those of one row of each group."""
        rows = np.random.default_rng(0).permutation(self.frame.height)
        if self.groups is not None:
            rows = rows[np.sort(np.unique(self.groups[rows], return_index=True)[1])]
        return self.frame.get_column(column).gather(rows)


def rounded_hashes(frame: pl.DataFrame, columns: list[str]) -> Keys:
    """Row hashes that ignore the last digits of numbers, which a file's format may change."""
    return row_hashes(frame.cast({pl.Float64: pl.Float32}), columns)


def shared_rows(known: Keys, new: Keys) -> int:
    """How many `new` rows are `known` ones, or 0 if chance explains them all.

    A fresh row has a twin in a table about as often as that table's own rows do. Rows from a
    narrower source have one more often, but then the reverse is less frequent.
    """
    sides = [
        (Matches.of(np.isin(a, b)), Matches.of(_copies(b) > 1))
        for a, b in ((new, known), (known, new))
    ]
    both = all(found.rate > usual.rate for found, usual in sides)
    beyond = both and any(found.exceed(usual) for found, usual in sides)
    return sides[0][0].found * (beyond or too_alike(bucket_counts(known), bucket_counts(new)))


def _copies(hashes: Keys) -> Ints:
    _, which, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return counts[which]


def repeats_itself(known: Keys, new: Keys) -> bool:
    """Whether the `new` rows repeat each other as independent rows of this source would not."""
    size = min(len(known), len(new))
    found, usual = (Matches(size - len(np.unique(one[:size])), size) for one in (new, known))
    if found.exceed(usual):
        return True
    # Let f[k] rows stand k times. Independent draws from any source have, up to noise,
    # k f[k]^2 <= (k + 1) f[k - 1] f[k + 1], which a table that was pasted twice does not.
    f = np.append(np.bincount(np.unique(new, return_counts=True)[1]), 0)
    least, most = np.maximum(np.sqrt(f) - 2.5, 0) ** 2, (np.sqrt(f) + 2.5) ** 2
    k = np.arange(2, len(f) - 1)
    return bool((k * least[k] ** 2 > (k + 1) * most[k - 1] * most[k + 1]).any())


def shift(known: pl.Series, new: pl.Series, comparisons: int) -> float:
    """The largest difference between two samples in the share of any range of values (Kuiper's
    statistic), or 0 if chance explains it in one of so many `comparisons`.

    A missing cell is below all values. Levels are ordered by their counts in half of `known`.
    """
    if known.dtype == pl.String:
        half, known = known[::2].drop_nulls().alias("key"), known[1::2]
        levels = half.value_counts().sort("count", "key").get_column("key")
        ranks = pl.Series(np.arange(1, len(levels) + 1))
        known, new = (
            one.replace_strict(levels, ranks, default=0).zip_with(one.is_not_null(), ranks.clear(1))
            for one in (known, new)
        )
    a, b = _sorted(known), _sorted(new)
    if not len(a) or not len(b):
        return 0
    points = np.concatenate([a, b])
    gaps = a.searchsorted(points, "right") / len(a) - b.searchsorted(points, "right") / len(b)
    gap = float(gaps.max() - gaps.min())
    square = gap**2 * len(a) * len(b) / (len(a) + len(b))
    chance = 8 * max(square, 1) * np.exp(-2 * square)
    return gap if chance * comparisons < 10 * FALSE_ALARM else 0


def _sorted(values: pl.Series) -> Floats:
    return np.sort(values.to_physical().cast(pl.Float64).fill_null(-np.inf).to_numpy())
