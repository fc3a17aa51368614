"""A column of numbers or dates, as it is or as a spline."""

from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs.base import BaseInput

MICROSECONDS_A_DAY = 86_400e6
SPLINE_PIECES = 5


class NumberInput(BaseInput, frozen=True, tag="number"):
    """The number itself, or one ramp from 0 to 1 between each pair of `knots`; then a 0/1 flag
    for a missing cell, if training saw any. Dates count as days since 1970."""

    missing: bool = False
    knots: tuple[float, ...] = ()

    @classmethod
    def of(cls, cells: pl.Series, *, splines: bool) -> Self:
        return cls(cells.name, cells.has_nulls(), quantile_knots(numbers(cells)) if splines else ())

    @property
    def width(self) -> int:
        return max(1, len(self.knots) - 1) + self.missing

    def terms(self) -> list[str]:
        spans = zip(self.knots, self.knots[1:], strict=False)
        ramps = [f"{self.column} from {low:g} to {high:g}" for low, high in spans]
        return (ramps or [self.column]) + [f"{self.column} is missing"] * self.missing

    def encode(self, cells: pl.Series, out: Floats) -> None:
        values = numbers(cells)
        if self.knots:
            knots = np.array(self.knots)[:, None]
            out[: len(knots) - 1] = ((values - knots[:-1]) / np.diff(knots, axis=0)).clip(0, 1)
        else:
            out[0] = values
        if self.missing:
            out[-1] = np.isnan(values)

    def fits(self, kind: str | None) -> bool:
        return kind in ("number", "date") and rising(self.knots)


def rising(knots: tuple[float, ...]) -> bool:
    """Whether these are the knots of a spline, or none at all."""
    return len(knots) != 1 and bool((np.diff(knots) > 0).all())


def numbers(cells: pl.Series) -> Floats:
    """A number or date column as floats, with NaN where it is missing."""
    if cells.dtype == pl.Float64:
        return cells.to_numpy()
    return np.asarray(cells.dt.epoch("us").cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY)


def quantile_knots(values: Floats) -> tuple[float, ...]:
    """Quantiles of the column; none where it has too few values to bend."""
    values = np.sort(values[~np.isnan(values)])
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return ()
    # A value that fills most of a column, often 0, would otherwise take every knot.
    values = np.repeat(distinct, np.minimum(counts, (len(values) - counts.max()) // 4 + 1))
    knots = np.unique(values[np.linspace(0, len(values) - 1, SPLINE_PIECES + 1).astype(int)])
    return tuple(knots.tolist()) if len(knots) > 2 else ()
