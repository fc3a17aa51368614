"""A column of categories, as one indicator for each level."""

from collections.abc import Iterator, Mapping
from typing import ClassVar, Self

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs.base import BaseInput
from eout.results import Finding
from eout.text import counted, listed, quoted

MOST_LEVELS = 64


class LevelInput(BaseInput, frozen=True, tag="category"):
    """A 0/1 flag for each level, one for all `rare` levels together, and one for a missing cell
    if training saw any. Any other cell makes the whole block NaN."""

    indicators: ClassVar[bool] = True

    levels: tuple[str, ...]
    rare: tuple[str, ...] = ()
    missing: bool = False

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        counts = commonest_first(cells)
        least = min(max(len(cells) // 100, 2), 10)
        common = sum(count >= least for _, count in counts[:MOST_LEVELS])
        if len(counts) == common + 1:  # a single rare level has nothing to be pooled with
            common += 1
        levels = tuple(level for level, _ in counts)
        return cls(cells.name, levels[:common], tuple(sorted(levels[common:])), cells.has_nulls())

    @property
    def width(self) -> int:
        return len(self.levels) + bool(self.rare) + self.missing

    @property
    def dimension(self) -> int:
        # The rows decided which levels to pool, so all of them count.
        return len(self.known) + self.missing

    @property
    def known(self) -> tuple[str, ...]:
        return (*self.levels, *self.rare)

    @property
    def pooled(self) -> tuple[str, ...]:
        return self.rare

    def terms(self) -> list[str]:
        return (
            [f"{self.column} = {level}" for level in self.levels]
            + [f"{self.column} is a rare level"] * bool(self.rare)
            + [f"{self.column} is missing"] * self.missing
        )

    def encode(self, cells: pl.Series, out: Floats) -> None:
        known = cells.cast(pl.Enum(self.known), strict=False).to_physical()
        flag = np.nan_to_num(known.to_numpy(), nan=-1).astype(np.int64).clip(max=len(self.levels))
        if self.missing:
            flag[cells.is_null().to_numpy()] = self.width - 1
        out[:] = flag == np.arange(self.width)[:, None]
        out[:, flag < 0] = np.nan

    def fits(self, kind: str | None) -> bool:
        return kind in ("category", "text") and len(set(self.known)) == len(self.known)

    def respelled(self, spellings: Mapping[str, str]) -> Self:
        levels, rare = (
            tuple(spellings.get(key, key) for key in keys) for keys in (self.levels, self.rare)
        )
        return msgspec.structs.replace(self, levels=levels, rare=rare)

    def findings(self) -> Iterator[Finding]:
        if self.rare:
            levels = listed([quoted(level, 30) for level in self.rare], most=3)
            message = (
                f"{quoted(self.column)} has {counted(len(self.rare), 'level')} with too few rows "
                f"to learn from ({levels}). The model treats them as one, and its file lists "
                "them by name."
            )
            yield Finding("rare_level", self.column, message)


def commonest_first(cells: pl.Series) -> list[tuple[str, int]]:
    """Each level with its number of rows."""
    counts = cells.drop_nulls().rename("level").value_counts()
    return counts.sort("count", "level", descending=[True, False]).rows()
