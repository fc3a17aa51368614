"""Fits that solve a linear system in each fold: ridge regression and linear discriminants."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.folds import Folds
from eout.learners.updated import NO_COLUMNS, Variants
from eout.stats.sweep import Cut, Joined, inverse_root, root_without


class FoldGram(Protocol):
    """A symmetric matrix for each fold, of which a search needs only a few rows."""

    def rows(self, columns: Ints) -> Floats:
        """(fold, columns, all columns)."""
        ...

    def corners(self, blocks: Ints) -> Floats:
        """(fold, block, b, b)."""
        ...


@dataclass(frozen=True)
class DenseGram:
    matrix: Floats

    def rows(self, columns: Ints) -> Floats:
        return self.matrix.take(columns, axis=1)

    def corners(self, blocks: Ints) -> Floats:
        return self.matrix[:, blocks[:, :, None], blocks[:, None, :]]


@dataclass(frozen=True)
class RowGram:
    """`Z'Z - less' less` for a wide table, worked out only where it is asked for."""

    folds: Folds
    less: Floats  # (fold, any, all columns)
    _known: dict[int, Floats] = field(default_factory=dict)

    def rows(self, columns: Ints) -> Floats:
        new = [column for column in columns.tolist() if column not in self._known]
        if new:
            products = self.folds.over_training(
                lambda _, rows: rows.take(np.array(new)) @ rows.Z.mT
            )
            found = np.concatenate(products) - self.less[..., new].mT @ self.less
            self._known.update(zip(new, found.swapaxes(0, 1), strict=True))
        known = np.array([self._known[column] for column in columns.tolist()])
        return known.reshape(len(columns), len(self.folds), self.folds.width).swapaxes(0, 1)

    def corners(self, blocks: Ints) -> Floats:
        def square(columns: Floats) -> Floats:
            own = columns.reshape(len(columns), *blocks.shape, columns.shape[-1])
            return own @ own.mT

        products = self.folds.over_training(lambda _, rows: square(rows.take(blocks.ravel())))
        return np.concatenate(products) - square(self.less.mT[:, blocks.ravel()])


def scatter_of(folds: Folds, less: Floats | None = None) -> FoldGram:
    """The scatter of each fold's standardised training rows, minus `less' less`."""
    if not folds.dense:
        return RowGram(folds, np.zeros((len(folds), 0, folds.width)) if less is None else less)
    scatter = folds.training_moments.scatter[:, : folds.width, : folds.width]
    return DenseGram(scatter if less is None else scatter - less.mT @ less)


@dataclass(frozen=True)
class Swept:
    """Solutions of `(gram + diag(penalty)) w = right` on some columns.

    `finish(solutions, right sides)` turns them into weights and intercepts.
    """

    gram: FoldGram
    penalty: Floats  # (fold or 1, path, all columns)
    right: Floats  # (fold, outputs, all columns)
    finish: Callable[[Floats, Floats], tuple[Floats, Floats]]
    columns: Ints = field(default_factory=lambda: np.empty(0, int))
    root: Floats = field(default_factory=lambda: np.empty((1, 1, 0, 0)))
    # The blocks last tried, with their systems: a search goes on to add one of them.
    _tried: list[tuple[Ints, Joined]] = field(default_factory=list)

    def on(self, columns: Ints) -> Self:
        """Factorised afresh."""
        matrix = self.gram.rows(columns)[:, None, :, columns]
        matrix = matrix + self.penalty[..., columns, None] * np.eye(len(columns))
        return self._with(columns, inverse_root(matrix))

    def current(self) -> Variants:
        right = self._right(NO_COLUMNS)
        root = self.root[:, :, None]
        return self._candidates(right @ root.mT @ root, right, NO_COLUMNS)

    def adding(self, blocks: Ints) -> Variants:
        right, joined = self._right(blocks), self._joined(blocks)
        self._tried[:] = [(blocks, joined)]
        return self._candidates(joined.solve(right), right, blocks)

    def removing(self, positions: Ints) -> Variants:
        none = np.empty((len(positions), 0), int)
        right = self._right(NO_COLUMNS)
        return self._candidates(Cut.of(self.root, positions).solve(right), right, none)

    def added(self, block: Ints) -> Self:
        columns = np.concatenate([self.columns, block])
        for blocks, joined in self._tried:
            if block[0] in (firsts := blocks[:, 0].tolist()):
                return self._with(columns, joined.root_with(firsts.index(block[0])))
        return self._with(columns, self._joined(block[None]).root_with(0))

    def removed(self, positions: Ints) -> Self:
        kept = np.ones(len(self.columns), bool)
        kept[positions] = False
        root = root_without(self.root, kept)
        # A singular system has no root to update, but may be regular without these columns.
        if math.isnan(root.sum()):
            return self.on(self.columns[kept])
        return self._with(self.columns[kept], root)

    def _with(self, columns: Ints, root: Floats) -> Self:
        return type(self)(self.gram, self.penalty, self.right, self.finish, columns, root)

    def _joined(self, blocks: Ints) -> Joined:
        cross = self.gram.rows(self.columns).mT[:, None, blocks]
        penalty = self.penalty[..., blocks, None] * np.eye(blocks.shape[1])
        return Joined.of(self.root, cross, self.gram.corners(blocks)[:, None] + penalty)

    def _right(self, own: Ints) -> Floats:
        if not own.size:
            return self.right.take(self.columns, axis=-1)[:, None, None]
        every = np.empty((len(own), len(self.columns) + own.shape[1]), int)
        every[:, : len(self.columns)], every[:, len(self.columns) :] = self.columns, own
        return self.right[:, None].take(every, axis=-1).swapaxes(2, 3)

    def _candidates(self, solutions: Floats, right: Floats, own: Ints) -> Variants:
        return Variants(self.columns, own, *self.finish(solutions, right))
