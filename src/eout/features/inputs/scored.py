"""What the inputs that learn from the target have in common."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Bools, Floats
from eout.features.inputs.base import BaseInput

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class ScoredInput(BaseInput, frozen=True, dict=True):
    """Its block starts with scores, the first of them one for each of `outputs`: a cell's row of
    the sparse `design` matrix, times that score's `weights`.
    A score of 0 says nothing about the target.

    Training rows must not be scored with these weights, which have seen their targets.
    `features.crossfit` scores them.
    """

    # Whether weights are always cheap enough to be learned again inside every fold.
    cheap: ClassVar[bool]
    most_outputs: ClassVar[int]

    outputs: tuple[str, ...]
    weights: tuple[tuple[float, ...], ...]

    def design(self, cells: pl.Series) -> "csr_array":
        """(cells, weights of one output). It does not depend on the target."""
        raise NotImplementedError

    @property
    def n_scores(self) -> int:
        return len(self.outputs)

    def solve(self, design: "csr_array", targets: Floats) -> Floats:
        """The weights, a column for each score, that these rows give for centred targets."""
        raise NotImplementedError

    def settled(self, design: "csr_array", targets: Floats) -> Bools:
        """Which of these rows may train with the score that all of them give, because so many
        others share it that their own targets hardly move it."""
        return np.zeros(design.shape[0], bool)

    def write(self, cells: pl.Series, scores: Floats, out: Floats) -> None:
        """As `encode`, with the scores given."""
        raise NotImplementedError

    def with_weights(self, table: Floats) -> Self:
        return msgspec.structs.replace(self, weights=tuple(map(tuple, table.T.tolist())))

    @cached_property
    def table(self) -> Floats:
        """The weights, a column for each score."""
        return np.ascontiguousarray(np.array(self.weights).T)

    def encode(self, cells: pl.Series, out: Floats) -> None:
        self.write(cells, self.design(cells) @ self.table, out)

    def _has_weights(self, count: int) -> bool:
        lengths = [len(weights) for weights in self.weights]
        return bool(self.outputs) and lengths == [count] * self.n_scores
