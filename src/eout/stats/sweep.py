"""Solving a positive definite system after a block of unknowns joins or leaves it.

The current system is held as a `root` R of its inverse, `R'R = G^-1`. Each candidate then costs a
few products with R and the inverse of one small block, in place of a new factorisation. Leading
axes (fold, penalty) are batches; C counts candidates, s the current unknowns and b a block's.
"""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Bools, Floats, Ints

# A pivot below this share of its column's own size has lost too many digits to be trusted.
RANK_TOLERANCE = 1e-11
# For at least _MANY matrices of at most _SMALL rows, LAPACK's overhead outweighs their arithmetic.
_SMALL, _MANY = 8, 32


def inverse_root(matrix: Floats, size: Floats | None = None) -> Floats:
    """R with `R'R = matrix^-1`, or NaN where the matrix is singular.

    Rank is judged relative to `size`, by default the diagonal, so that units do not matter.
    """
    if size is None:
        size = matrix.diagonal(0, -2, -1)
    if matrix.shape[-1] <= 1:
        floor = RANK_TOLERANCE * size[..., None]
        return 1 / np.sqrt(np.where(matrix > floor, matrix, np.nan))
    unit = 1 / np.sqrt(np.where(size > 0, size, 1))[..., None, :]
    balanced = matrix * unit * unit.mT
    if matrix.shape[-1] <= _SMALL and matrix[..., 0, 0].size >= _MANY:
        return _eliminated(balanced) * unit
    balanced[np.isnan(balanced)] = 0
    try:
        lower = np.linalg.cholesky(balanced)
        if lower.diagonal(0, -2, -1).min() ** 2 > RANK_TOLERANCE:
            return np.linalg.inv(lower) * unit
    except np.linalg.LinAlgError:
        pass
    # Cholesky fails for the whole batch; eigenvalues tell which of its members are singular.
    values, vectors = np.linalg.eigh(balanced)
    values[values[..., 0] <= RANK_TOLERANCE] = np.nan
    return np.asarray(vectors.mT / np.sqrt(values)[..., None] * unit)


def _eliminated(matrices: Floats) -> Floats:
    """The inverses of many small Cholesky factors, by elimination on the whole batch at once."""
    b = matrices.shape[-1]
    rows = np.empty((b, 2 * b, matrices.size // b**2))
    rows[:, :b], rows[:, b:] = matrices.reshape(-1, b, b).transpose(1, 2, 0), np.eye(b)[..., None]
    for j, row in enumerate(rows):
        row /= np.sqrt(np.where(row[j] > RANK_TOLERANCE, row[j], np.nan))
        rows[j + 1 :] -= row[j + 1 : b, None] * row
    rows[..., np.isnan(rows[-1, -1])] = np.nan
    return np.ascontiguousarray(rows[:, b:].transpose(2, 0, 1)).reshape(matrices.shape)


def _for_all(rows: Floats, matrix: Floats) -> Floats:
    """(..., C, k, s) times (..., s, r), as one product for all candidates."""
    *batch, candidates, k, s = rows.shape
    product = rows.reshape(*batch, candidates * k, s) @ matrix
    return product.reshape(*product.shape[:-2], candidates, k, matrix.shape[-1])


def times(left: Floats, right: Floats) -> Floats:
    """A matrix product that is quick when it is only an outer product."""
    return left * right if left.shape[-1] == 1 else left @ right


def _inner(left: Floats, right: Floats) -> Floats:
    """`left right'`, which is quick when both are single rows."""
    if left.shape[-2] == right.shape[-2] == 1:
        return np.asarray(np.vecdot(left, right)[..., None])
    return left @ right.mT


@dataclass(frozen=True)
class Joined:
    """The systems `[[G, cross'], [cross, corner]]`, one for each candidate."""

    root: Floats  # (..., r, s), with r >= s
    half: Floats  # (..., C, b, r): cross R'
    tail: Floats  # (..., C, b, b): the inverse root of the Schur complement

    @classmethod
    def of(cls, root: Floats, cross: Floats, corner: Floats) -> "Joined":
        half = _for_all(cross, root.mT)
        size = corner.diagonal(0, -2, -1)
        return cls(root, half, inverse_root(corner - _inner(half, half), size))

    def take(self, candidates: Ints) -> "Joined":
        return Joined(self.root, self.half[..., candidates, :, :], self.tail[..., candidates, :, :])

    def solve(self, right: Floats) -> Floats:
        """Solutions for the rows of `right`, (..., C, m, s + b)."""
        s = self.root.shape[-1]
        old = _for_all(right[..., :s], self.root.mT)
        new = times(times(right[..., s:] - _inner(old, self.half), self.tail.mT), self.tail)
        return np.concatenate([_for_all(old - times(new, self.half), self.root), new], axis=-1)

    def root_with(self, candidate: int) -> Floats:
        """The root once this candidate has joined."""
        tail, (r, s) = self.tail[..., candidate, :, :], self.root.shape[-2:]
        root = np.zeros((*tail.shape[:-2], r + tail.shape[-1], s + tail.shape[-1]))
        root[..., :r, :s] = self.root
        root[..., r:, :s] = -tail @ (self.half[..., candidate, :, :] @ self.root)
        root[..., r:, s:] = tail
        return root


def root_without(root: Floats, kept: Bools) -> Floats:
    """The root of the unknowns that are `kept`. It is projected off the others' columns, which
    cannot magnify rounding errors as subtracting from the inverse would, and keeps all its rows."""
    leaving, staying = root.compress(~kept, axis=-1), root.compress(kept, axis=-1)
    directions = times(leaving, inverse_root(leaving.mT @ leaving).mT)
    return np.asarray(staying - times(directions, directions.mT @ staying))


@dataclass(frozen=True)
class Cut:
    """The systems that are left when each candidate's unknowns are held at zero."""

    inverse: Floats  # (..., s, s)
    half: Floats  # (..., C, b, s): the candidate's rows of the inverse, whitened
    kept: Floats  # (C, 1, s): 0 at the candidate's unknowns, 1 elsewhere

    @classmethod
    def of(cls, root: Floats, positions: Ints) -> "Cut":
        inverse = root.mT @ root
        corner = inverse[..., positions[:, :, None], positions[:, None, :]]
        kept = np.ones((len(positions), root.shape[-1]))
        kept[np.arange(len(positions))[:, None], positions] = 0
        half = times(inverse_root(corner), inverse.take(positions, axis=-2))
        return cls(inverse, half, kept[:, None, :])

    def take(self, candidates: Ints) -> "Cut":
        return Cut(self.inverse, self.half[..., candidates, :, :], self.kept[candidates])

    def solve(self, right: Floats) -> Floats:
        """Solutions for the rows of `right`, (..., C, m, s), with zeros where unknowns left."""
        right = right * self.kept
        return (
            _for_all(right, self.inverse) - times(_inner(right, self.half), self.half)
        ) * self.kept
