"""One decision tree, or the sum of many."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.model.predictors.base import Link, Predictor


@dataclass(frozen=True)
class Trees(Predictor):
    """`intercept` plus the value of the leaf that a row reaches in each tree.

    A row goes `left` at a node if its `column` (`centre`, where missing) is at most `threshold`.
    A leaf has column -1. Children come after their parent. Where a leaf holds one value but there
    are several outputs, tree t adds to output `t % outputs`.
    """

    kind = "trees"

    link: Link
    intercept: Annotated[Floats, "m"]
    centre: Annotated[Floats, "p"]
    roots: Annotated[Ints, "t", "positions"]
    column: Annotated[Ints, "n", "positions"]
    threshold: Annotated[Floats, "n"]
    left: Annotated[Ints, "n", "positions"]
    right: Annotated[Ints, "n", "positions"]
    value: Annotated[Floats, "nv"]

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
        return np.isin(np.arange(len(self.centre)), self.column)

    def take(self, columns: Ints) -> Self:
        moved = np.full(len(self.centre) + 1, -1)
        moved[columns] = np.arange(len(columns))
        return replace(self, centre=self.centre[columns], column=moved[self.column])

    def check(self) -> None:
        (nodes, values), outputs = self.value.shape, len(self.intercept)
        inner = np.flatnonzero(self.column >= 0)
        children = np.stack([self.left[inner], self.right[inner]])
        sound = (
            ((children > inner) & (children < nodes)).all()
            and ((self.roots >= 0) & (self.roots < nodes)).all()
            and (self.column < len(self.centre)).all()
            and (values == outputs or (values == 1 and len(self.roots) % outputs == 0))
        )
        if not sound:
            raise ValueError("a tree's nodes do not connect")
