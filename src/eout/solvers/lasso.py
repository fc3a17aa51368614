"""The lasso along a path of penalties: from moments, or for wide tables from the rows."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.active_set import ActiveSet, Gram, StoredGram


def lasso_path(gram: Floats, cross: Floats, alphas: Floats) -> Floats:
    """For each alpha, in any order, the w that minimises `w'Gw / 2 - cross'w + alpha |w|_1`.

    `gram` is X'X / n and `cross` is X'y / n, both of centred rows. Where columns depend on each
    other the minimum is not unique; the one given uses independent columns only.

    >>> lasso_path(np.eye(2), np.array([3.0, -1.0]), np.array([2.0, 0.5]))
    array([[ 1. ,  0. ],
           [ 2.5, -0.5]])
    """
    return _path(StoredGram(np.ascontiguousarray(gram, np.float64)), cross, alphas)


def lasso_path_rows(X: Floats, y: Floats, alphas: Floats) -> Floats:
    """`lasso_path` of centred rows, minimising `|y - Xw|^2 / 2n + alpha |w|_1` in O(np) memory."""
    columns = np.ascontiguousarray(X.T, np.float64)
    return _path(_RowGram(columns), columns @ y / len(y), alphas)


@dataclass(frozen=True)
class _RowGram:
    """X'X / n, computed piece by piece from X', which has a row for each column."""

    transposed: Floats

    def diagonal(self) -> Floats:
        squares: Floats = np.vecdot(self.transposed, self.transposed) / self.transposed.shape[1]
        return squares

    def block(self, rows: Ints, columns: Ints) -> Floats:
        block: Floats = self.transposed[rows] @ self.transposed[columns].T
        block /= self.transposed.shape[1]
        return block

    def times(self, columns: Ints, weights: Floats) -> Floats:
        fitted = weights @ self.transposed[columns]
        product: Floats = self.transposed @ (fitted / len(fitted))
        return product


def _path(gram: Gram, cross: Floats, alphas: Floats) -> Floats:
    solver = ActiveSet(gram, np.asarray(cross, np.float64))
    path = np.zeros((len(alphas), len(cross)))
    reached = np.max(abs(cross), initial=0)  # From here up, every weight is zero.
    floor = 1e-4 * reached
    for at in np.argsort(alphas)[::-1]:
        # A long jump lets in many columns that must leave again; short ones do not.
        while reached / 2 > max(alphas[at], floor):
            reached /= 2
            solver.solve(np.full(len(cross), reached))
        path[at] = solver.solve(np.full(len(cross), alphas[at]))
        reached = min(reached, alphas[at])
    return path
