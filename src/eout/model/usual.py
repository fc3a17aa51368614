"""What a column, or the model's score, usually holds, as the development rows showed it."""

import math
from typing import Annotated, Self

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Bools, Floats
from eout.features.inputs import numbers

PERCENTILES = (0.1, 0.5, 0.9)
TYPICAL = 8
MOST_LEVELS, LEAST_LEVEL_SHARE = 8, 0.02
# Percentiles of this many rows are precise enough to cut at.
MOST_SORTED_ROWS = 20_000

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Usual(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A summary of `rows` rows. `column` is None for the score.

    Numbers and dates have their least and greatest value, and `cuts` near their `PERCENTILES`.
    Categories have their common `levels`. `shares` holds the share of rows below each cut or at
    each level. Those, and last a missing cell, are the *marks* that a row has or lacks.

    >>> usual = Usual.of("age", pl.Series([20.0, 30, 30, 40, None]))
    >>> usual.cuts, usual.shares, usual.missing, usual.low, usual.high
    ((25.0, 35.0), (0.2, 0.6), 0.2, 20.0, 40.0)
    >>> usual.marks(pl.Series([27.0, None])).tolist()
    [[False, False], [True, False], [False, True]]
    """

    column: str | None
    rows: Annotated[int, msgspec.Meta(gt=0, lt=2**53)]
    missing: Share = 0.0
    low: float | None = None
    high: float | None = None
    cuts: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    shares: tuple[Share, ...] = ()
    # Evenly spaced quantiles, one for each eighth of the rows that has a number. Reasons use them.
    typical: Annotated[tuple[float, ...], msgspec.Meta(max_length=TYPICAL)] = ()

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.cuts) + len(self.levels) or (self.cuts and self.levels):
            raise ValueError("the usual shares do not fit their cuts or levels")

    @classmethod
    def of(cls, column: str | None, cells: pl.Series) -> Self:
        rows = len(cells)
        if cells.dtype == pl.String:
            counts = cells.drop_nulls().rename("level").value_counts()
            counts = counts.filter(pl.col("count") >= max(LEAST_LEVEL_SHARE * rows, 2))
            common = sorted(counts.rows(), key=lambda pair: (-pair[1], pair[0]))[:MOST_LEVELS]
            return cls(
                column,
                rows,
                _short(cells.null_count() / rows),
                levels=tuple(level for level, _ in common),
                shares=tuple(_short(count / rows) for _, count in common),
            )
        values = numbers(cells)
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(column, rows, 1.0)
        ordered = np.sort(values[:: -(-len(values) // MOST_SORTED_ROWS)])
        cuts = _cuts(ordered)
        shares = tuple(_short(np.count_nonzero(values < cut) / rows) for cut in cuts)
        low, high = (None, None) if column is None else (float(values.min()), float(values.max()))
        filled = max(round(TYPICAL * len(values) / rows), 1)
        middles = (2 * np.arange(filled) + 1) * len(ordered) // (2 * filled)
        typical = () if column is None else tuple(ordered[middles].tolist())
        missing = _short(1 - len(values) / rows)
        return cls(column, rows, missing, low, high, cuts, shares=shares, typical=typical)

    @property
    def mark_shares(self) -> tuple[float, ...]:
        return (*self.shares, self.missing)

    def marks(self, cells: pl.Series) -> Bools:
        """For each mark, which of these typed cells have it."""
        marks = np.zeros((len(self.shares) + 1, len(cells)), bool)
        if cells.dtype == pl.String:
            for mark, level in zip(marks, self.levels, strict=False):
                mark[:] = cells.eq_missing(level).to_numpy()
            marks[-1] = cells.is_null().to_numpy()
        else:
            values = numbers(cells)
            marks[: len(self.cuts)] = values < np.array(self.cuts)[:, None]
            marks[-1] = np.isnan(values)
        return marks


def _cuts(ordered: Floats) -> tuple[float, ...]:
    """A round number midway between each percentile and the next value. A cut at a common value
    itself would move all of its rows when rounding differs, as it does between machines."""
    with np.errstate(over="ignore"):
        gaps = np.diff(ordered)
    steps = np.flatnonzero((gaps > 1e-11 * np.abs(ordered[1:]) + 1e-300) & np.isfinite(gaps))
    if not len(steps):
        return ()
    places = (np.array(PERCENTILES) * (len(ordered) - 1)).astype(int)
    chosen = np.unique(steps[steps.searchsorted(places).clip(max=len(steps) - 1)])
    return tuple(
        round(float(ordered[i] + gaps[i] / 2), math.ceil(-math.log10(gaps[i] / 4))) + 0.0
        for i in chosen
    )


def _short(share: float) -> float:
    return float(f"{share:.4g}")
