"""Exact Shapley values of a sum of trees, against one reference row.

Mix a row with the reference, taking each column from one or the other. A mixture reaches a leaf
if it takes certain a columns from the row, and certain b from the reference. The leaf then gives
each of the a columns (a - 1)! b! / (a + b)! of its value, and takes a! (b - 1)! / (a + b)! of it
from each of the b (Lundberg et al., 2020, "From local explanations to global understanding").
"""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.model.predictors import Trees

# A set of the columns that one path tests is held in the bits of an integer.
MOST_ON_A_PATH = 63
_NODES_AT_ONCE = 2**21
_SIZES = range(MOST_ON_A_PATH + 1)
_SHARE = np.array([[a and 1 / (a * comb(a + b, a)) for b in _SIZES] for a in _SIZES])


@dataclass(frozen=True)
class Paths:
    """For each node: its `tree`, the user's `column` that it tests, the distinct columns `tested`
    on the way to it, and the `place` of its own column among those."""

    trees: Trees
    tree: Ints
    column: Ints
    tested: Ints
    place: Ints

    @classmethod
    def of(cls, trees: Trees, owner: Ints) -> Self:
        column = np.append(owner, -1)[trees.column]
        tree, place = np.zeros(len(column), int), np.zeros(len(column), int)
        tested, nodes = np.full((len(column), 1), -1, np.int32), trees.roots
        tree[nodes] = np.arange(len(nodes))
        while len(nodes := nodes[column[nodes] >= 0]):
            if (tested[nodes, -1] >= 0).any():
                tested = np.pad(tested, ((0, 0), (0, 4)), constant_values=-1)
            above = tested[nodes]
            place[nodes] = ((above == column[nodes, None]) | (above < 0)).argmax(axis=1)
            tested[nodes, place[nodes]] = column[nodes]
            for children in (trees.left[nodes], trees.right[nodes]):
                tested[children], tree[children] = tested[nodes], tree[nodes]
            nodes = np.union1d(trees.left[nodes], trees.right[nodes])
        return cls(trees, tree, column, tested, place)

    def values(self, leaves: Ints, direction: Floats, rows: Ints) -> Floats:
        """What each leaf adds to the score of its row."""
        value, outputs = self.trees.value, direction.shape[1]
        if value.shape[1] == 1:
            return np.asarray(value[leaves, 0] * direction[rows, self.tree[leaves] % outputs])
        return np.asarray(np.einsum("ij,ij->i", value[leaves], direction[rows]))

    def shapley(self, X: Floats, reference: Floats, direction: Floats, columns: int) -> Floats:
        """(rows, columns)."""
        trees, found = self.trees, np.zeros((len(X), columns))
        cells, reference = (np.where(np.isnan(x), trees.centre, x) for x in (X, reference))
        goes_left = np.append(reference, 0)[trees.column] <= trees.threshold
        usual, bits = np.where(goes_left, trees.left, trees.right), 1 << self.place
        step = max(_NODES_AT_ONCE // len(trees.column), 1)
        for batch in (slice(first, first + step) for first in range(0, len(X), step)):
            row, leaf, own, other = self._reached(cells[batch], usual, bits)
            value = self.values(leaf, direction[batch], row)
            a, b = np.bitwise_count(own), np.bitwise_count(other)
            self._credit(found[batch], row, leaf, own, value * _SHARE[a, b])
            self._credit(found[batch], row, leaf, other, -value * _SHARE[b, a])
        return found

    def _reached(self, cells: Floats, usual: Ints, bits: Ints) -> list[Array]:
        """Every leaf that some mixture reaches: its row, the leaf, and the sets of columns that
        must come from the row and from the reference. A walk forks where the two part ways."""
        trees, flat, width = self.trees, cells.ravel(), cells.shape[1]
        row: Array = np.tile(np.arange(len(cells)), len(trees.roots))
        walks: list[Array] = [
            row,
            np.repeat(trees.roots, len(cells)),
            np.zeros_like(row),
            np.zeros_like(row),
        ]
        ended = [[part[:0] for part in walks]]
        while len(walks[0]):
            at_leaf = trees.column[walks[1]] < 0
            ends, moving = np.flatnonzero(at_leaf), np.flatnonzero(~at_leaf)
            ended.append([part[ends] for part in walks])
            row, node, own, other = (part[moving] for part in walks)
            goes_left = flat[row * width + trees.column[node]] <= trees.threshold[node]
            mine = np.where(goes_left, trees.left[node], trees.right[node])
            theirs, bit = usual[node], bits[node]
            forks = np.flatnonzero((mine != theirs) & ((own | other) & bit == 0))
            forked = row[forks], theirs[forks], own[forks], other[forks] | bit[forks]
            own[forks] |= bit[forks]
            going = row, np.where(other & bit, theirs, mine), own, other
            walks = [np.concatenate(pair) for pair in zip(going, forked, strict=True)]
        return [np.concatenate(parts) for parts in zip(*ended, strict=True)]

    def _credit(self, found: Floats, row: Ints, leaf: Ints, sets: Ints, amount: Floats) -> None:
        """Add each amount to every column in its set."""
        while len(left := np.flatnonzero(sets)):
            row, leaf, sets, amount = row[left], leaf[left], sets[left], amount[left]
            lowest = sets & -sets
            cell = row * found.shape[1] + self.tested[leaf, np.bitwise_count(lowest - 1)]
            found += np.bincount(cell, amount, found.size).reshape(found.shape)
            sets ^= lowest
