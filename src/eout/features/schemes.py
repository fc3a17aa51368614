"""Which rows each fold trains on, and which it validates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Array, Ints


@dataclass(frozen=True)
class Dealt:
    """Fold i validates the rows marked `marks[i]`, and trains on all others or, going `forward`
    in time, on those with a lower mark."""

    marks: range
    forward: bool = False

    def __len__(self) -> int:
        return len(self.marks)

    def __getitem__(self, folds: slice) -> "Dealt":
        return replace(self, marks=self.marks[folds])

    def training(self, fold: int, marks: Ints) -> Ints:
        mark = self.marks[fold]
        return np.flatnonzero(marks < mark if self.forward else marks != mark)

    def validation(self, fold: int, marks: Ints) -> Ints:
        return np.nonzero(marks == self.marks[fold])[0]


@dataclass(frozen=True)
class Listed:
    """Any folds at all, as row numbers. They suit only rows that are in memory."""

    splits: Sequence[tuple[Ints, Ints]]

    def __len__(self) -> int:
        return len(self.splits)

    def __getitem__(self, folds: slice) -> "Listed":
        return Listed(self.splits[folds])

    def training(self, fold: int, marks: Ints) -> Ints:
        return self.splits[fold][0]

    def validation(self, fold: int, marks: Ints) -> Ints:
        return self.splits[fold][1]


Scheme = Dealt | Listed


def deal(units: Array, cv: int | float | str, *, forward: bool = False) -> tuple[Dealt, Ints]:
    """The scheme, and each row's mark, for rows in key order (or in time order, going `forward`).

    Neighbours with equal `units` (a group, or a moment in time) stay together. `cv` is a number
    of folds, "loo", or the share of one validation set.

    >>> deal(np.array([7, 7, 8, 9, 9, 11]), 3)[1]
    array([0, 0, 1, 2, 2, 0], dtype=int32)
    """
    rank = np.zeros(len(units), np.int32)
    np.cumsum(units[1:] != units[:-1], out=rank[1:])
    n = int(rank[-1]) + 1
    if isinstance(cv, float):
        validated = min(max(round(cv * n), 1), n - 1)
        return Dealt(range(1, 2), forward), (rank >= n - validated).astype(np.int32)
    folds = n if isinstance(cv, str) else min(cv, n)
    if not forward:
        return Dealt(range(folds)), rank % folds
    # Models trained on the first few rows would say little about one trained on all of them.
    first = max(n // 3, 1)
    folds = min(folds, n - first)
    marks = np.maximum((rank.astype(np.int64) - first) * folds // (n - first) + 1, 0)
    return Dealt(range(1, folds + 1), True), marks.astype(np.int32)


def scheme_of(splits: Sequence[tuple[Ints, Ints]], n: int) -> tuple[Scheme, Ints]:
    """The scheme and marks of a splitter's output: `Dealt` wherever that says the same, since
    its folds can share their moments."""
    marks = np.full(n, -1, np.int32)
    for fold, (train, test) in enumerate(splits):
        covered = np.zeros(n, bool)
        covered[train] = covered[test] = True
        if len(train) + len(test) != n or not covered.all() or (marks[test] >= 0).any():
            return Listed(splits), marks
        marks[test] = fold
    return Dealt(range(len(splits))), marks
