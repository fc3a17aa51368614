"""A category of many levels, as each level's effect on the target."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Bools, Floats, Ints
from eout.features.inputs.level import commonest_first
from eout.features.inputs.number import NumberInput
from eout.features.inputs.scored import ScoredInput
from eout.results import Finding
from eout.text import counted, quoted, suggested

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MANY_LEVELS = 20
MOST_LEVELS = 20_000
MOST_WEIGHTS = 2**17
# A level's mean is shrunk as if it also had between this many rows at the overall mean.
LEAST_SMOOTHING, MOST_SMOOTHING = 0.5, 50.0
FEW_ROWS = 5
# A level's effect is settled once its rows outnumber that smoothing by this factor. At least four
# fifths of its mean's variance is then signal, and levels of pure noise seldom qualify.
SETTLED = 4


def has_many_levels(cells: pl.Series) -> bool:
    """Levels of a single row do not count, since flags pool them at no loss."""
    return int((cells.drop_nulls().unique_counts() > 1).sum()) > MANY_LEVELS


class EffectInput(ScoredInput, frozen=True, tag="effect"):
    """For each output, the level's mean residual (see `features.controls`), shrunk towards 0;
    then log(1 + its `rows` in training); then a flag for a missing cell, if there were any.

    The count lets trees tell apart levels of like effect, and see how far to trust an effect.
    The `rare` levels, for which there was no room, have only zeros, as unseen levels do.
    """

    cheap: ClassVar[bool] = True
    most_outputs: ClassVar[int] = 64

    levels: tuple[str, ...]
    rows: tuple[int, ...]
    rare: tuple[str, ...] = ()
    missing: bool = False

    @classmethod
    def of(cls, cells: pl.Series, outputs: tuple[str, ...]) -> Self:
        """The input without its weights."""
        levels, rows = zip(*commonest_first(cells), strict=True)
        most = min(MOST_LEVELS, MOST_WEIGHTS // len(outputs))
        rare = tuple(sorted(levels[most:]))
        return cls(cells.name, outputs, (), levels[:most], rows[:most], rare, cells.has_nulls())

    @property
    def width(self) -> int:
        return self.n_scores + self.missing

    @property
    def n_scores(self) -> int:
        return len(self.outputs) + 1

    @property
    def dimension(self) -> int:
        return len(self.known) + self.missing

    @property
    def known(self) -> tuple[str, ...]:
        return self.levels + self.rare

    @property
    def pooled(self) -> tuple[str, ...]:
        return self.rare

    def pieces(self) -> list[NumberInput]:
        """Inputs of the effects that make the same block. The last one has the flag."""
        last = self.n_scores
        return [
            NumberInput(f"effect_{k}({self.column})", self.missing and k == last)
            for k in range(1, last + 1)
        ]

    def terms(self) -> list[str]:
        effects = [f"effect of {self.column} on {output}" for output in self.outputs]
        count = f"log count of {self.column}"
        return [*effects, count] + [f"{self.column} is missing"] * self.missing

    @cached_property
    def _codes(self) -> pl.Enum:
        return pl.Enum(self.levels)

    def design(self, cells: pl.Series) -> "csr_array":
        from scipy.sparse import csr_array

        codes = cells.cast(self._codes, strict=False).to_physical()
        starts = np.append(0, np.cumsum(codes.is_not_null().to_numpy()))
        places = codes.drop_nulls().to_numpy().astype(np.int32)
        return csr_array((np.ones(len(places)), places, starts), (len(cells), len(self.levels)))

    def solve(self, design: "csr_array", targets: Floats) -> Floats:
        counts, sums, smoothing = _totals(design, targets)
        # Scaled up to all rows, a count means the same in every part, and at every time.
        sizes = np.log1p(counts * sum(self.rows) / max(counts.sum(), 1))
        return np.column_stack([sums / (counts + smoothing)[:, None], sizes])

    def settled(self, design: "csr_array", targets: Floats) -> Bools:
        counts, _, smoothing = _totals(design, targets)
        return np.asarray(design @ counts >= SETTLED * smoothing)

    def write(self, cells: pl.Series, scores: Floats, out: Floats) -> None:
        absent = cells.is_null().to_numpy()
        out[: self.n_scores] = np.where(absent, np.nan, scores.T)
        if self.missing:
            out[-1] = absent

    def fits(self, kind: str | None) -> bool:
        shaped = self._has_weights(len(self.levels)) and 0 < len(self.rows) == len(self.levels)
        return kind in ("category", "text") and shaped and len(set(self.known)) == len(self.known)

    def respelled(self, spellings: Mapping[str, str]) -> Self:
        levels, rare = (
            tuple(spellings.get(key, key) for key in keys) for keys in (self.levels, self.rare)
        )
        return msgspec.structs.replace(self, levels=levels, rare=rare)

    def findings(self) -> Iterator[Finding]:
        if few := sum(rows < FEW_ROWS for rows in self.rows) + len(self.rare):
            shown, without = quoted(self.column), suggested("--drop", self.column)
            message = (
                f"The model's file lists {counted(len(self.known), 'level')} of {shown} with their "
                f"effects on the target, {few:,} of them from fewer than {FEW_ROWS} rows. That can "
                f"reveal the target of those rows; if it is private, give {without}."
            )
            yield Finding("stored_levels", self.column, message)


def _totals(design: "csr_array", targets: Floats) -> tuple[Ints, Floats, float]:
    """Each level's rows and sums, and the rows of smoothing."""
    counts, sums = np.bincount(design.indices, minlength=design.shape[1]), design.T @ targets
    squares = float(np.square(targets[np.diff(design.indptr) > 0]).sum())
    return counts, sums, _smoothing(counts, sums, squares)


def _smoothing(counts: Ints, sums: Floats, squares: float) -> float:
    """The variance within levels over that between them, by one-way analysis of variance.

    Under a random-effects model, shrinking by this many rows gives the best linear prediction.
    """
    seen = counts > 0
    rows, levels = counts.sum(), seen.sum()
    if not 1 < levels < rows:
        return MOST_SMOOTHING
    explained = float((np.square(sums[seen]) / counts[seen, None]).sum())
    within = max(squares - explained, 0.0) / (rows - levels)
    usual_size = (rows - np.square(counts).sum() / rows) / (levels - 1)
    between = (explained / (levels - 1) - within) / usual_size
    if between * MOST_SMOOTHING <= within:
        return MOST_SMOOTHING
    return float(max(within / between, LEAST_SMOOTHING))
