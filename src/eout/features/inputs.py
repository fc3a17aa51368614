"""How a user's column becomes a block of numbers."""

from collections.abc import Sequence

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Floats

MICROSECONDS_A_DAY = 86_400e6


class NumberInput(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="number"):
    """The number itself, or one ramp from 0 to 1 between each pair of `knots`; then a 0/1 flag
    for a missing cell, if training saw any. Dates count as days since 1970."""

    column: str
    missing: bool = False
    knots: tuple[float, ...] = ()

    @property
    def width(self) -> int:
        return max(1, len(self.knots) - 1) + self.missing

    def terms(self) -> list[str]:
        """A name for each number of the block."""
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


class LevelInput(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="category"):
    """A 0/1 flag for each level, one for all `rare` levels together, and one for a missing cell
    if training saw any. Whatever has no flag makes the whole block NaN."""

    column: str
    levels: tuple[str, ...]
    rare: tuple[str, ...] = ()
    missing: bool = False

    @property
    def width(self) -> int:
        return len(self.levels) + bool(self.rare) + self.missing

    def terms(self) -> list[str]:
        """A name for each number of the block."""
        return (
            [f"{self.column} = {level}" for level in self.levels]
            + [f"{self.column} is a rare level"] * bool(self.rare)
            + [f"{self.column} is missing"] * self.missing
        )

    def encode(self, cells: pl.Series, out: Floats) -> None:
        known = cells.cast(pl.Enum([*self.levels, *self.rare]), strict=False).to_physical()
        flag = known.cast(pl.Int64).fill_null(-1).to_numpy().clip(max=len(self.levels))
        if self.missing:
            flag[cells.is_null().to_numpy()] = self.width - 1
        out[:] = flag == np.arange(self.width)[:, None]
        out[:, flag < 0] = np.nan


Input = NumberInput | LevelInput


def numbers(cells: pl.Series) -> Floats:
    """A number or date column as floats, with NaN where it is missing."""
    if cells.dtype == pl.Float64:
        return cells.to_numpy()
    return np.asarray(cells.dt.epoch("us").cast(pl.Float64).to_numpy() / MICROSECONDS_A_DAY)


def encode(inputs: Sequence[Input], frame: pl.DataFrame) -> Floats:
    """The blocks of `inputs` side by side, in the user's units. NaN stands for "no evidence"."""
    matrix = np.empty((sum(entry.width for entry in inputs), frame.height))
    start = 0
    for entry in inputs:
        entry.encode(frame.get_column(entry.column), matrix[start : start + entry.width])
        start += entry.width
    return matrix.T
