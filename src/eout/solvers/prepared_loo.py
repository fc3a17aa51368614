"""Exact leave-one-out where each fold fills and scales the columns in its own way.

Leaving out a row moves the value that fills each column, and the column's scale. The moments of
the filled table are quadratic in that move, and a change of scale is a change of penalty. So each
row needs a small system of its own, but no pass over the table.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.naive_bayes import FLOOR_SHARE
from eout.solvers.ridge_loo import LEAST_SLACK

_BLOCK_CELLS = 2**16
_LEAST_EIGENVALUE = 1e-7


@dataclass(frozen=True)
class Moved:
    """The fold without row i sees the table `(Z + gaps * shifts[i]) / scales[i]`.

    All are (n, p). `gaps` is 1 in the cells that were filled. A row's own missing cell never moves.
    """

    Z: Floats
    gaps: Floats
    shifts: Floats
    scales: Floats


class _Centred:
    """The table and its gaps, less their means in each class."""

    def __init__(self, table: Moved, codes: Ints) -> None:
        self.shifts, self.sizes = table.shifts, np.bincount(codes)
        self.members = (codes == np.arange(len(self.sizes))[:, None]).astype(np.float64)
        shares = self.members / self.sizes[:, None]
        self.z_means, self.gap_means = shares @ table.Z, shares @ table.gaps
        self.Z, self.gaps = table.Z - self.z_means[codes], table.gaps - self.gap_means[codes]
        # Each row's distance from its class's mean, when the table is filled as in its fold.
        self.own = self.Z + self.gaps * self.shifts

    def means(self, rows: slice) -> Floats:
        """(rows, class, p), with the row itself still in."""
        return np.asarray(self.z_means + self.gap_means * self.shifts[rows, None])

    def scatters(self) -> Iterator[tuple[slice, Floats]]:
        """Blocks of rows with the scatter (rows, p, p) within classes, the row itself still in."""
        (n, p), moves = self.Z.shape, self.shifts.any()
        zz, zg, gg = self.Z.T @ self.Z, self.Z.T @ self.gaps, self.gaps.T @ self.gaps
        for rows in _blocks(n, p * p):
            shift = self.shifts[rows]
            if moves:
                half = (zg + gg * (shift[:, :, None] / 2)) * shift[:, None]
                yield rows, half + half.mT + zz
            else:
                yield rows, np.repeat(zz[None], len(shift), axis=0)

    def regular(self, penalty: Floats | float = 0.0) -> bool:
        """Whether plain elimination solves the rows' systems accurately."""
        matrix = self.Z.T @ self.Z + np.eye(self.Z.shape[1]) * penalty
        size = np.sqrt(np.maximum(matrix.diagonal(), _LEAST_EIGENVALUE * len(self.Z)))
        return bool(np.linalg.eigvalsh(matrix / size / size[:, None])[0] > _LEAST_EIGENVALUE)


def ridge_left_out(table: Moved, Y: Floats, alpha: float) -> Floats:
    """Each row's prediction (n, m); NaN marks a row that must be refitted."""
    (n, p), outputs = table.Z.shape, np.full(Y.shape, np.nan)
    centred, target = _Centred(table, np.zeros(n, int)), Y - Y.mean(axis=0)
    if not centred.regular(alpha * table.scales.min(axis=0) ** 2):
        return outputs
    with_z, with_gaps, each = centred.Z.T @ target, centred.gaps.T @ target, np.arange(p)
    for rows, scatter in centred.scatters():
        scatter[:, each, each] += alpha * table.scales[rows] ** 2
        own = centred.own[rows]
        pull = _solve(scatter, own[:, :, None])[:, :, 0]
        slack = 1 - 1 / n - np.vecdot(pull, own)
        slack[slack < LEAST_SLACK] = np.nan
        fitted = pull @ with_z + (pull * table.shifts[rows]) @ with_gaps
        outputs[rows] = Y[rows] - (target[rows] - fitted) / slack[:, None]
    return outputs


def discriminant_left_out(table: Moved, codes: Ints) -> Floats:
    """Each row's class scores (n, K) under a shared covariance; NaN where it must be refitted."""
    n, centred = len(codes), _Centred(table, codes)
    scores = np.full((n, len(centred.sizes)), np.nan)
    if not centred.regular():
        return scores
    for rows, scatter in centred.scatters():
        own, (sizes, means, stretch) = centred.own[rows], _without(centred, codes, rows)
        scatter -= (own * stretch[:, None])[:, :, None] * own[:, None]
        middle = (sizes[:, None] @ means) / (n - 1)
        means -= middle
        solved = _solve(scatter, np.concatenate([means, own[:, None]], axis=1).mT).mT
        found = np.vecdot(solved[:, :-1], table.Z[rows, None] - middle - means / 2)
        slack = 1 / (1 + stretch * np.vecdot(solved[:, -1], own))
        found[~((slack >= LEAST_SLACK) & (slack <= 1))] = np.nan
        scores[rows] = (n - 1) * found + np.log(np.maximum(sizes, 1) / (n - 1))
    return scores


def gaussians_left_out(table: Moved, codes: Ints, var_smoothing: float | None) -> Floats:
    """Each row's naive Bayes scores (n, K), up to a constant; NaN where it must be refitted."""
    (n, p), centred = table.Z.shape, _Centred(table, codes)
    Z, gaps = centred.Z, centred.gaps
    zz, zg, gg = (centred.members @ product for product in (Z * Z, Z * gaps, gaps * gaps))
    scores = np.empty((n, len(zz)))
    for rows in _blocks(n, len(zz) * p):
        shift, (sizes, means, stretch) = table.shifts[rows, None], _without(centred, codes, rows)
        squares, mine = zz + shift * (2 * zg + shift * gg), (np.arange(len(sizes)), codes[rows])
        reduced = squares[mine] - stretch[:, None] * centred.own[rows] ** 2
        doubtful = (reduced < LEAST_SLACK * squares[mine]) & (squares[mine] > 1e-20 * n)
        squares[mine] = reduced
        np.maximum(squares, 0, out=squares)
        middle = (sizes[:, None] @ means) / (n - 1)
        total = (squares + sizes[..., None] * (means - middle) ** 2).sum(axis=1) / (n - 1)
        floor, unit = FLOOR_SHARE * total, table.scales[rows] ** 2
        if var_smoothing is not None:
            floor = var_smoothing * (total / unit).max(axis=1, keepdims=True) * unit
        floor[doubtful | (floor <= 0)] = np.nan
        sizes = np.maximum(sizes, 1)
        variances = squares / sizes[..., None] + floor[:, None]
        terms = (table.Z[rows, None] - means) ** 2 / variances + np.log(variances)
        scores[rows] = np.log(sizes) - terms.sum(axis=2) / 2
    return scores


def _without(centred: _Centred, codes: Ints, rows: slice) -> tuple[Floats, Floats, Floats]:
    """Each class's size and means without the row, and the factor size / (size - 1) of its own."""
    sizes, means = centred.sizes - centred.members[:, rows].T, centred.means(rows)
    mine = np.arange(len(sizes)), codes[rows]
    rest = np.maximum(sizes[mine], 1)
    means[mine] -= centred.own[rows] / rest[:, None]
    return sizes, means, (rest + 1) / rest


def _solve(matrices: Floats, right: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.solve(matrices, right))
    except np.linalg.LinAlgError:
        return np.full(right.shape, np.nan)


def _blocks(n: int, cells: int) -> Iterator[slice]:
    step = max(_BLOCK_CELLS // cells, 1)
    return (slice(start, start + step) for start in range(0, n, step))
