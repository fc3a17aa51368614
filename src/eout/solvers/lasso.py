"""The lasso along a path of penalties: from moments, or for wide tables from the rows."""

import numpy as np

from eout.arrays import Floats
from eout.solvers.active_set import ActiveSet, Quadratic, StoredQuadratic
from eout.solvers.row_quadratic import RowQuadratic

# Slopes are extrapolated along the path, and raised by this factor so that few entrants are missed.
_MARGIN = 1.01


def lasso_path(gram: Floats, cross: Floats, alphas: Floats) -> Floats:
    """For each alpha, in any order, the w that minimises `w'Gw / 2 - cross'w + alpha |w|_1`.

    `gram` is X'X / n and `cross` is X'y / n, both of centred rows. Where columns depend on each
    other the minimum is not unique; the one given uses independent columns only.

    >>> lasso_path(np.eye(2), np.array([3.0, -1.0]), np.array([2.0, 0.5]))
    array([[ 1. ,  0. ],
           [ 2.5, -0.5]])
    """
    gram, cross = np.ascontiguousarray(gram, np.float64), np.asarray(cross, np.float64)
    return _path(StoredQuadratic(gram, cross), alphas)


def lasso_path_rows(X: Floats, y: Floats, alphas: Floats) -> Floats:
    """`lasso_path` of centred rows, minimising `|y - Xw|^2 / 2n + alpha |w|_1` in O(np) memory."""
    return _path(RowQuadratic(X, y), alphas)


def _path(quadratic: Quadratic, alphas: Floats) -> Floats:
    solver, p = ActiveSet(quadratic), len(quadratic.cross)
    path = np.zeros((len(alphas), p))
    reached = abs(quadratic.cross).max(initial=0)  # From here up, every weight is zero.
    floor, trend = 1e-4 * reached, np.zeros(p)

    def step_to(alpha: float) -> Floats:
        # The slopes are linear in alpha for as long as the same weights are active.
        nonlocal reached
        before, fall = solver.slopes, max(reached - alpha, 0)
        weights = solver.solve(np.full(p, alpha), _MARGIN * (before + fall * trend))
        if fall:
            reached, trend[:] = alpha, (solver.slopes - before) / fall
        return weights

    for at in np.argsort(alphas)[::-1]:
        # A long jump lets in many columns that must leave again; short ones do not.
        while reached / 2 > max(alphas[at], floor):
            step_to(reached / 2)
        path[at] = step_to(alphas[at])
    return path
