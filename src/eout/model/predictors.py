"""Frozen predictors: plain arrays that map a matrix of inputs to scores.

A predictor takes the matrix that `features.inputs.encode` makes, in the user's units, where NaN
means "no evidence". Its `link` says what its scores are:

- `identity`: the predicted number, or each class's probability;
- `logit`: each class's log-probability up to a constant, or the log-odds of the second of two;
- `sign`: as `logit`, but only their order means anything.
"""

from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self

import numpy as np

from eout.arrays import Bools, Floats, Ints

Link = Literal["identity", "logit", "sign"]


class Predictor(Protocol):
    @property
    def link(self) -> Link: ...

    def scores(self, X: Floats) -> Floats:
        """(rows, outputs)."""
        ...


def offsets(X: Floats, centre: Floats) -> Floats:
    """Each cell's distance from its column's training mean, which is 0 where it is missing."""
    gaps = X - centre
    gaps[np.isnan(gaps)] = 0
    return gaps


@dataclass(frozen=True)
class Linear:
    """`intercept + d @ weights + d**2 @ squares + isnan(X) @ if_missing`, with `d = X - centre`.

    Only naive Bayes has the last two terms.
    """

    link: Link
    intercept: Floats  # (outputs,)
    centre: Floats  # (columns,)
    weights: Floats  # (columns, outputs)
    squares: Floats | None = None
    if_missing: Floats | None = None

    def scores(self, X: Floats) -> Floats:
        gaps = offsets(X, self.centre)
        scores = self.intercept + gaps @ self.weights
        if self.squares is not None:
            scores += np.square(gaps) @ self.squares
        if self.if_missing is not None:
            scores += np.isnan(X) @ self.if_missing
        return scores

    def used(self) -> Bools:
        """The columns that can change a score."""
        terms = [self.weights, self.squares, self.if_missing]
        return np.asarray(np.hstack([term for term in terms if term is not None]).any(axis=1))

    def take(self, columns: Ints) -> Self:
        """The same predictor for a matrix of only these columns."""
        return replace(
            self,
            centre=self.centre[columns],
            weights=self.weights[columns],
            squares=None if self.squares is None else self.squares[columns],
            if_missing=None if self.if_missing is None else self.if_missing[columns],
        )


@dataclass(frozen=True)
class Quadratic:
    """A Gaussian for each class: `offsets[k] - |(X - centre - means[k]) @ whiteners[k]|^2 / 2`."""

    link: Link
    centre: Floats  # (columns,)
    means: Floats  # (classes, columns)
    whiteners: Floats  # (classes, columns, columns)
    offsets: Floats  # (classes,)

    def scores(self, X: Floats) -> Floats:
        gaps = offsets(X, self.centre)
        classes = zip(self.means, self.whiteners, strict=True)
        distances = [np.square((gaps - mean) @ whitener).sum(axis=1) for mean, whitener in classes]
        return np.asarray(self.offsets - np.column_stack(distances) / 2)


@dataclass(frozen=True)
class Kernel:
    """`intercept + exp(-gamma |z - landmarks|^2) @ weights`, with `z = (X - centre) / scale`
    held within `reach` of 0. The landmarks are training rows."""

    link: Link
    intercept: Floats  # (outputs,)
    centre: Floats  # (columns,)
    scale: Floats  # (columns,)
    reach: float
    gamma: float
    landmarks: Floats  # (landmarks, columns), standardised
    weights: Floats  # (landmarks, outputs)

    def scores(self, X: Floats) -> Floats:
        Z = (offsets(X, self.centre) / self.scale).clip(-self.reach, self.reach)
        similarity = np.exp(-self.gamma * squared_distances(Z, self.landmarks))
        return np.asarray(self.intercept + similarity @ self.weights)


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    distances = rows @ (-2 * landmarks.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", landmarks, landmarks)
    return np.maximum(distances, 0, out=distances)


@dataclass(frozen=True)
class Trees:
    """`intercept` plus the value of the leaf that a row reaches in each tree.

    A row goes `left` at a node if its `column` (`centre`, where missing) is at most `threshold`.
    A leaf has column -1. Children come after their parent. Where a leaf holds one value but there
    are several outputs, tree t adds to output `t % outputs`.
    """

    link: Link
    intercept: Floats  # (outputs,)
    centre: Floats  # (columns,)
    roots: Ints  # (trees,)
    column: Ints  # (nodes,)
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats  # (nodes, outputs or 1)

    def leaves(self, X: Floats) -> Ints:
        """(trees, rows): the node at which each row ends."""
        cells = np.where(np.isnan(X), self.centre, X).ravel()
        node = np.repeat(self.roots, len(X))
        row_start = np.tile(np.arange(len(X)) * X.shape[1], len(self.roots))
        moving = np.flatnonzero(self.column[node] >= 0)
        while len(moving):
            at = node[moving]
            goes_left = cells[row_start[moving] + self.column[at]] <= self.threshold[at]
            node[moving] = at = np.where(goes_left, self.left[at], self.right[at])
            moving = moving[self.column[at] >= 0]
        return node.reshape(len(self.roots), len(X))

    def scores(self, X: Floats) -> Floats:
        values, outputs = self.value[self.leaves(X)], len(self.intercept)
        if values.shape[2] < outputs:
            values = values.reshape(len(self.roots) // outputs, outputs, len(X)).mT
        return np.asarray(self.intercept + values.sum(axis=0))

    def used(self) -> Bools:
        """The columns that can change a score."""
        return np.isin(np.arange(len(self.centre)), self.column)

    def take(self, columns: Ints) -> Self:
        """The same predictor for a matrix of only these columns."""
        moved = np.full(len(self.centre) + 1, -1)
        moved[columns] = np.arange(len(columns))
        return replace(self, centre=self.centre[columns], column=moved[self.column])
