"""The exact minimum of `w'Gw / 2 - cross'w + sum(penalty |w|)`, by an active-set method.

Given which weights are not zero, and their signs, the minimum is one linear solve. The method
keeps a Cholesky factor of G on those weights, lets in a weight whose slope exceeds its penalty,
and lets out a weight that reaches zero. Every step lowers the objective, so it ends. Unlike
coordinate descent it has no tolerance to choose, and correlated columns do not slow it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import dpotrf

from eout.arrays import Floats, Ints
from eout.solvers.active_steps import DEPENDENT, admit, settle

ROUNDING = 1e-13  # A slope's error, as a share of the terms that were summed to get it.
BATCH = 16  # The most weights tried in one round, or half as many as are active if that is more.


class Quadratic(Protocol):
    """`w'Gw / 2 - cross'w`. G is positive semidefinite, and only the parts asked for need exist."""

    @property
    def cross(self) -> Floats: ...

    def diagonal(self) -> Floats: ...

    def border(self, columns: Ints, first: int) -> Floats:
        """The rows of `G[columns, columns]` from `first` on."""

    def slopes(self, active: Ints, weights: Floats, bar: Floats) -> Floats:
        """`cross - G[:, active] @ weights`. A slope that is surely within its bar may be rough."""


@dataclass(frozen=True)
class StoredQuadratic:
    gram: Floats
    cross: Floats

    def diagonal(self) -> Floats:
        return self.gram.diagonal()

    def border(self, columns: Ints, first: int) -> Floats:
        return self.gram.take(columns[first:], axis=0).take(columns, axis=1)

    def slopes(self, active: Ints, weights: Floats, bar: Floats) -> Floats:
        if 2 * len(active) < len(self.gram):
            return self.cross - weights @ self.gram.take(active, axis=0)
        every = np.zeros(len(self.gram))
        every[active] = weights
        return self.cross - every @ self.gram


class ActiveSet:
    """One quadratic, solved for one penalty after another, each from the answer before.

    `slopes` are those at the latest answer.
    """

    def __init__(self, quadratic: Quadratic, start: Floats | None = None) -> None:
        self._quadratic, self.slopes = quadratic, quadratic.cross
        cross = self._cross = np.ascontiguousarray(quadratic.cross)
        squares = quadratic.diagonal()
        self._lengths, self._varies = np.sqrt(np.maximum(squares, 0)), squares > 0
        self._reach = (abs(cross[self._varies]) / self._lengths[self._varies]).max(initial=0)
        # The layout of these is given in `active_steps`.
        self._active, self._work = np.empty(len(cross), np.intp), np.empty((4, 0))
        self._size, self._factor = 0, np.empty((0, 0))
        if start is not None and len(active := start.nonzero()[0]):
            lower, singular = dpotrf(quadratic.border(active, 0).T, lower=True, overwrite_a=True)
            if not singular and (lower.diagonal() ** 2 > DEPENDENT * squares[active]).all():
                size = self._size = len(active)
                self._active[:size], self._factor, self._work = active, lower.T, np.empty((4, size))
                self._work[:2] = start[active], np.sign(start[active])

    def solve(self, penalty: Floats, likely: Floats | None = None) -> Floats:
        """The minimum for one penalty a weight. A weight whose penalty is 0 must keep it at 0.

        `likely` is a guess at the slopes there. A good one saves computing them all twice.
        """
        state = self._factor, self._active, self._work, self._size
        self._size = settle(*state, self._cross, penalty)
        if likely is not None:
            self._admit(likely, self._bar(penalty), penalty)
        # Each round lets in at least one weight; the limit only stops rounding from cycling.
        for _ in range(100 + 10 * len(penalty)):
            bar = self._bar(penalty)
            self.slopes = self._quadratic.slopes(*self._nonzero(), bar)
            if not self._admit(self.slopes, bar, penalty):
                break
        return np.bincount(*self._nonzero(), len(penalty)).astype(np.float64, copy=False)

    def _nonzero(self) -> tuple[Ints, Floats]:
        return self._active[: self._size], self._work[0, : self._size]

    def _bar(self, penalty: Floats) -> Floats:
        """The slope that each weight must exceed to come in: its penalty, plus rounding error."""
        active, weights = self._nonzero()
        terms = self._reach + abs(weights) @ self._lengths[active]
        bar: Floats = penalty + ROUNDING * terms * self._lengths
        return bar

    def _admit(self, slopes: Floats, bar: Floats, penalty: Floats) -> bool:
        """Let in weights whose slope exceeds their bar, steepest first. Did any come in?"""
        size, exceeds = self._size, (abs(slopes) > bar) & self._varies
        exceeds[self._active[:size]] = False
        if not len(waiting := exceeds.nonzero()[0]):
            return False
        steepness = (abs(slopes[waiting]) - bar[waiting]) / self._lengths[waiting]
        waiting = waiting[(-steepness).argsort(kind="stable")[: max(BATCH, size // 2)]]
        known = np.concatenate([self._active[:size], waiting])
        if len(known) > len(self._factor):
            self._grow(min(len(known) * 5 // 4 + BATCH, len(bar)))
        state = self._factor, self._active, self._work, size
        border = self._quadratic.border(known, size)
        terms = self._cross, penalty, bar
        self._size, admitted = admit(*state, *terms, known, border, np.empty(len(bar)))
        return admitted

    def _grow(self, room: int) -> None:
        factor, work, size = np.empty((room, room)), np.empty((4, room)), self._size
        factor[:size, :size], work[:, :size] = self._factor[:size, :size], self._work[:, :size]
        self._factor, self._work = factor, work
