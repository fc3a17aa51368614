"""The exact minimum of `w'Gw / 2 - cross'w + sum(penalty |w|)`, by an active-set method.

Given which weights are not zero, and their signs, the minimum is one linear solve. The method
keeps a Cholesky factor of G on those weights, lets in a weight whose slope exceeds its penalty,
and lets out a weight that reaches zero. Every step lowers the objective, so it ends. Unlike
coordinate descent it has no tolerance to choose, and correlated columns do not slow it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrf

from eout.arrays import Floats, Ints

DEPENDENT = 1e-13  # A column depends on others if its residual has a smaller share of its squares.
ROUNDING = 1e-13  # A slope's error, as a share of the terms that were summed to get it.
SPARE = 16  # The factor grows by this many rows and columns at a time.


class Gram(Protocol):
    """A positive semidefinite matrix, of which only the parts asked for need exist."""

    def diagonal(self) -> Floats: ...

    def block(self, rows: Ints, columns: Ints) -> Floats: ...

    def times(self, columns: Ints, weights: Floats) -> Floats:
        """`G[:, columns] @ weights`."""


@dataclass(frozen=True)
class StoredGram:
    matrix: Floats

    def diagonal(self) -> Floats:
        return self.matrix.diagonal()

    def block(self, rows: Ints, columns: Ints) -> Floats:
        return self.matrix.take(rows, axis=0).take(columns, axis=1)

    def times(self, columns: Ints, weights: Floats) -> Floats:
        if 2 * len(columns) < len(self.matrix):
            return weights @ self.matrix.take(columns, axis=0)
        every = np.zeros(len(self.matrix))
        every[columns] = weights
        return every @ self.matrix


class _Factor:
    """Upper triangular R with `R'R = G`, padded with the identity so that it can grow in place."""

    def __init__(self, upper: Floats) -> None:
        self.size = len(upper)
        self._pad(upper)

    def _pad(self, upper: Floats) -> None:
        self._padded = np.eye(self.size + SPARE, order="F")
        self._padded[: self.size, : self.size] = upper

    def solve(self, vector: Floats, transposed: bool = False) -> Floats:
        padded = np.zeros(len(self._padded))
        padded[: self.size] = vector
        solved: Floats = dtrsv(self._padded, padded, trans=transposed, overwrite_x=True)
        return solved[: self.size]

    def append(self, column: Floats, corner: float) -> None:
        if self.size == len(self._padded):
            self._pad(self._padded)
        self._padded[: self.size, self.size] = column
        self._padded[self.size, self.size] = corner
        self.size += 1

    def delete(self, at: int) -> None:
        R, end = self._padded, self.size
        if at < end - 1:
            # Without its first column the trailing block is no longer triangular: rotate it back.
            block = R[at:end, at:end]
            _, block = qr_delete(np.eye(end - at), block, 0, which="col", check_finite=False)
            R[:at, at : end - 1] = R[:at, at + 1 : end]
            R[at:end, at : end - 1] = block
        R[:end, end - 1] = 0.0
        R[end - 1, end - 1] = 1.0
        self.size -= 1


class ActiveSet:
    """One quadratic, solved for one penalty after another, each from the answer before."""

    def __init__(self, gram: Gram, cross: Floats, start: Floats | None = None) -> None:
        self._gram, self._cross = gram, cross
        self._squares = gram.diagonal()
        self._lengths = np.sqrt(np.maximum(self._squares, 0))
        self._reach = np.max(
            abs(cross) / np.where(self._lengths > 0, self._lengths, np.inf), initial=0
        )
        self._active: Ints = np.empty(0, np.intp)
        self._weights: Floats = np.empty(0)
        upper = np.empty((0, 0))
        if start is not None and start.any():
            active = np.flatnonzero(start)
            factor, singular = dpotrf(gram.block(active, active).T, overwrite_a=True)
            if not singular and (factor.diagonal() ** 2 > DEPENDENT * self._squares[active]).all():
                self._active, self._weights, upper = active, start[active], factor
        self._signs = np.sign(self._weights)
        self._factor = _Factor(upper)

    def solve(self, penalty: Floats) -> Floats:
        """The minimum for one penalty a weight. A weight whose penalty is 0 must keep it at 0."""
        self._signs[penalty[self._active] == 0] = 0  # Free to pass through zero.
        self._settle(penalty)
        # Each round lets in at least one weight; the limit only stops rounding from cycling.
        for _ in range(100 + 10 * len(penalty)):
            if not self._admit(penalty):
                break
        weights = np.zeros(len(penalty))
        weights[self._active] = self._weights
        return weights

    def _settle(self, penalty: Floats) -> None:
        """Move to the minimum over the active weights, letting out those that reach zero."""
        while len(self._active):
            pull = self._cross[self._active] - penalty[self._active] * self._signs
            direction = self._factor.solve(self._factor.solve(pull, True)) - self._weights
            at, room = self._first_zero(direction)
            self._weights += min(room, 1.0) * direction
            if room > 1:
                return
            self._let_out(at)

    def _admit(self, penalty: Floats) -> bool:
        """Let in weights whose slope exceeds their penalty, steepest first. Did any come in?"""
        slopes = self._cross - self._gram.times(self._active, self._weights)
        terms = self._reach + abs(self._weights) @ self._lengths[self._active]
        bar = penalty + ROUNDING * terms * self._lengths
        excess = abs(slopes) - bar
        excess[self._active] = 0
        waiting = np.flatnonzero((excess > 0) & (self._lengths > 0))
        if not len(waiting):
            return False
        waiting = waiting[np.argsort(-excess[waiting] / self._lengths[waiting], kind="stable")]
        waiting = waiting[: max(SPARE, len(self._active) // 2)]
        known = np.concatenate([self._active, waiting])
        products, admitted = np.empty(len(penalty)), False
        for j, row in zip(waiting.tolist(), self._gram.block(waiting, known), strict=True):
            products[known] = row
            slope = self._cross[j] - products[self._active] @ self._weights
            if abs(slope) > bar[j]:
                admitted |= self._let_in(j, products, slope, penalty[j])
        return admitted

    def _let_in(self, j: int, products: Floats, slope: float, penalty: float) -> bool:
        """Raise weight j until its slope meets its penalty, the active ones staying optimal.

        With z the regression of column j on the active columns, they move by -z for each unit of
        weight j, whose slope falls by the square of that regression's residual. If that is zero,
        j gives the same fit at a lower penalty, and rises until it has replaced one of them.
        """
        sign, excess, size = np.sign(slope), abs(slope) - penalty, 0.0
        least = DEPENDENT * self._squares[j]
        while True:
            column = self._factor.solve(products[self._active], True)
            residual = self._squares[j] - column @ column
            direction = self._factor.solve(column) * -sign
            at, room = self._first_zero(direction)
            step = excess / max(residual, least)
            if residual <= least and step < room and size == 0:
                return False  # It gains no more than rounding could explain.
            self._weights += min(step, room) * direction
            size += min(step, room)
            if step < room:
                break
            excess -= room * max(residual, 0)
            self._let_out(at)
        self._factor.append(column, np.sqrt(max(residual, least)))
        self._active = np.concatenate([self._active, [j]])
        self._weights = np.concatenate([self._weights, [sign * size]])
        self._signs = np.concatenate([self._signs, [sign if penalty else 0.0]])
        return True

    def _first_zero(self, direction: Floats) -> tuple[int, float]:
        """Which active weight reaches zero first along `direction`, and after how long a step."""
        (shrinking,) = (direction * self._signs < 0).nonzero()
        if not len(shrinking):
            return -1, np.inf
        steps = self._weights[shrinking] / direction[shrinking]
        first = steps.argmax()
        return shrinking[first], max(-steps[first], 0.0)

    def _let_out(self, at: int) -> None:
        self._factor.delete(at)
        keep = np.arange(len(self._active)) != at
        self._active = self._active[keep]
        self._weights, self._signs = self._weights[keep], self._signs[keep]
