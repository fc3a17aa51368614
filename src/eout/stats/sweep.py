"""Solving a positive definite system after a block of unknowns joins or leaves it.

The current system is held as a `root` R of its inverse, `R'R = G^-1`. Each candidate then costs a
few products with R and the inverse of one small block, in place of a new factorisation. Leading
axes (fold, penalty) are batches; C counts candidates, s the current unknowns and b a block's.
"""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats, Ints

# A pivot below this share of its column's own size has lost too many digits to be trusted.
RANK_TOLERANCE = 1e-11


def inverse_root(matrix: Floats, size: Floats | None = None) -> Floats:
    """R with `R'R = matrix^-1`, or NaN where the matrix is singular.

    Rank is judged relative to `size`, by default the diagonal, so that units do not matter.
    """
    if size is None:
        size = np.diagonal(matrix, axis1=-2, axis2=-1)
    if matrix.shape[-1] <= 1:
        floor = RANK_TOLERANCE * size[..., None]
        return 1 / np.sqrt(np.where(matrix > floor, matrix, np.nan))
    unit = 1 / np.sqrt(np.where(size > 0, size, 1))[..., None, :]
    balanced = np.nan_to_num(matrix * unit * unit.mT, copy=False)
    try:
        lower = np.linalg.cholesky(balanced)
        if np.diagonal(lower, axis1=-2, axis2=-1).min() ** 2 > RANK_TOLERANCE:
            return np.linalg.inv(lower) * unit
    except np.linalg.LinAlgError:
        pass
    # Cholesky fails for the whole batch; eigenvalues tell which of its members are singular.
    values, vectors = np.linalg.eigh(balanced)
    values[values[..., 0] <= RANK_TOLERANCE] = np.nan
    return np.asarray(vectors.mT / np.sqrt(values)[..., None] * unit)


def _for_all(rows: Floats, matrix: Floats) -> Floats:
    """(..., C, k, s) times (..., s, s), as one product for all candidates."""
    *batch, candidates, k, s = rows.shape
    product = rows.reshape(*batch, candidates * k, s) @ matrix
    return product.reshape(*product.shape[:-2], candidates, k, s)


def times(left: Floats, right: Floats) -> Floats:
    """A matrix product that is quick when it is only an outer product."""
    return left * right if left.shape[-1] == 1 else left @ right


@dataclass(frozen=True)
class Joined:
    """The systems `[[G, cross'], [cross, corner]]`, one for each candidate."""

    root: Floats  # (..., s, s)
    half: Floats  # (..., C, b, s): cross R'
    tail: Floats  # (..., C, b, b): the inverse root of the Schur complement

    @classmethod
    def of(cls, root: Floats, cross: Floats, corner: Floats) -> "Joined":
        half = _for_all(cross, root.mT)
        size = np.diagonal(corner, axis1=-2, axis2=-1)
        return cls(root, half, inverse_root(corner - half @ half.mT, size))

    def take(self, candidates: Ints) -> "Joined":
        return Joined(self.root, self.half[..., candidates, :, :], self.tail[..., candidates, :, :])

    def solve(self, right: Floats) -> Floats:
        """Solutions for the rows of `right`, (..., C, m, s + b)."""
        s = self.root.shape[-1]
        old = _for_all(right[..., :s], self.root.mT)
        new = times(times(right[..., s:] - old @ self.half.mT, self.tail.mT), self.tail)
        return np.concatenate([_for_all(old - times(new, self.half), self.root), new], axis=-1)

    def root_with(self, candidate: int) -> Floats:
        """The root once this candidate has joined."""
        tail, s = self.tail[..., candidate, :, :], self.root.shape[-1]
        root = np.zeros((*tail.shape[:-2], s + tail.shape[-1], s + tail.shape[-1]))
        root[..., :s, :s] = self.root
        root[..., s:, :s] = -tail @ (self.half[..., candidate, :, :] @ self.root)
        root[..., s:, s:] = tail
        return root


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
        np.put_along_axis(kept, positions, 0, axis=1)
        half = times(inverse_root(corner), inverse[..., positions, :])
        return cls(inverse, half, kept[:, None, :])

    def take(self, candidates: Ints) -> "Cut":
        return Cut(self.inverse, self.half[..., candidates, :, :], self.kept[candidates])

    def solve(self, right: Floats) -> Floats:
        """Solutions for the rows of `right`, (..., C, m, s), with zeros where unknowns left."""
        right = right * self.kept
        return (_for_all(right, self.inverse) - times(right @ self.half.mT, self.half)) * self.kept
