"""Rows of several folds side by side, each under its fold's scaling and padded to one length.

Arrays are (fold, column, row) or (fold, row). `mask` is 1 for a row and 0 for padding, which is
zero in every column.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.features.rows import Batch
from eout.features.scaling import Scaling


@dataclass(frozen=True)
class Stacked:
    """Validation rows. Together they are no more than the table, so all columns are laid out."""

    Z: Floats
    y: Array
    mask: Floats
    _powers: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, batch: Batch, rows: Sequence[Ints], scaling: Scaling) -> "Stacked":
        index, mask = _padded(rows)
        Z = np.empty((len(rows), batch.X.shape[1], index.shape[1]))
        step = max(2**15 // max(batch.X.shape[1], 1), 64)
        for fold, own in enumerate(rows):
            Z[fold, :, len(own) :] = 0
            # Transposing a few rows at a time keeps them in the cache.
            for first in range(0, len(own), step):
                some = own[first : first + step]
                Z[fold, :, first : first + len(some)] = scaling[fold].rows(batch.X[some]).T
        return cls(Z, _targets(batch.y, index, mask), mask)

    def powers(self, highest: int) -> Floats:
        if highest not in self._powers:
            self._powers[highest] = powers(self.Z, highest)
        return self._powers[highest]


@dataclass(frozen=True)
class TrainingStack:
    """Training rows. Each fold's are most of the table, so columns are laid out on request."""

    by_column: Floats  # the whole matrix, (column, row)
    index: Ints
    y: Array
    mask: Floats
    scaling: Scaling
    keep: bool
    _kept: list[Floats] = field(default_factory=list)

    @classmethod
    def of(
        cls, by_column: Floats, y: Array, rows: Sequence[Ints], scaling: Scaling, *, keep: bool
    ) -> "TrainingStack":
        index, mask = _padded(rows)
        return cls(by_column, index, _targets(y, index, mask), mask, scaling, keep)

    def take(self, columns: Ints, *, ones: bool = False) -> Floats:
        """These columns, after a column of `ones` if asked."""
        Z = np.empty((len(self.index), ones + len(columns), self.index.shape[1]))
        if ones:
            Z[:, 0] = self.mask
        own, scaling = Z[:, int(ones) :], self.scaling
        wanted, centre = self.by_column.take(columns, axis=0), scaling.centre[:, columns, None]
        for fold, rows in enumerate(self.index):
            wanted.take(rows, axis=1, out=own[fold], mode="clip")
        own -= centre
        for at in np.flatnonzero(scaling.flag[columns] >= 0):
            missing = self.by_column[scaling.flag[columns[at]]][self.index]
            if scaling.fill is None:
                own[:, at] *= 1 - missing
            else:
                own[:, at] += missing * scaling.shift[:, columns[at], None]
        own /= scaling.scale[:, columns, None]
        if not self.mask[:, -1].all():
            own *= self.mask[:, None]
        return Z

    @property
    def Z(self) -> Floats:
        """All columns, which stay laid out if there is room to `keep` them."""
        if self._kept:
            return self._kept[0]
        Z = self.take(np.arange(len(self.by_column)))
        self._kept.extend([Z] * self.keep)
        return Z


def powers(Z: Floats, highest: int) -> Floats:
    """A column of ones, then the columns, and then their squares if `highest` is 2."""
    folds, width, n = Z.shape
    basis = np.empty((folds, 1 + highest * width, n))
    basis[:, 0], basis[:, 1 : 1 + width] = 1, Z
    if highest == 2:
        np.square(Z, out=basis[:, 1 + width :])
    return basis


def _padded(rows: Sequence[Ints]) -> tuple[Ints, Floats]:
    shape = len(rows), max(map(len, rows))
    index, mask = np.zeros(shape, np.intp), np.zeros(shape)
    for fold, own in enumerate(rows):
        index[fold, : len(own)], mask[fold, : len(own)] = own, 1
    return index, mask


def _targets(y: Array, index: Ints, mask: Floats) -> Array:
    return np.where(mask > 0, y[index], 0) if index.size else np.zeros(index.shape, y.dtype)
