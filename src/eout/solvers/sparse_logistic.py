"""Logistic regression with an L1 or mixed penalty, by proximal Newton steps along a path.

Each step minimises a quadratic model of the loss plus the exact penalty. The model covers a
working set of weights only: those that are not zero, and those whose slope says they should not
be. Its Hessian is the dearest part, so it is kept from step to step and from penalty to penalty,
corrected by BFGS updates, and computed afresh only when progress slows.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Bools, Floats
from eout.solvers.active_set import ActiveSet, StoredGram

TOLERANCE = 1e-9  # On each slope, as a share of the most that its column could give it.
MOST_STEPS = 500
SMALL = 128  # With no more weights than this, all are in the working set.
BLOCK_CELLS = 2**17


def sparse_logistic_path(
    X: Floats,
    codes: Array,
    n_classes: int,
    alphas: Floats,
    l1_ratio: float,
    *,
    weights: Floats | None = None,
    fit_intercept: bool = True,
) -> tuple[Floats, Floats]:
    """`coef` (alphas, 1 or K, p) and `intercept` (alphas, 1 or K), for alphas in any order.

    Minimises `sum(weight * log loss) + alpha (l1_ratio |W|_1 + (1 - l1_ratio) |W|^2 / 2)`, which
    is scikit-learn's objective with `alpha = 1 / C`. More than two classes are multinomial, with
    intercepts that sum to zero.

    >>> X = np.array([[0.0, 1], [1, 0], [2, 0], [3, 1]])
    >>> coef, _ = sparse_logistic_path(X, np.array([0, 0, 1, 1]), 2, np.array([5.0, 1.0]), 1.0)
    >>> coef[:, 0].round(2)
    array([[0.  , 0.  ],
           [0.91, 0.  ]])
    """
    n, p = X.shape
    weights = np.ones(n) if weights is None else np.asarray(weights, np.float64)
    centre = weights @ X / weights.sum() if fit_intercept else np.zeros(p)
    columns = np.ones((p + fit_intercept, n))
    for first in range(0, n, 256):  # Transposing in blocks stays in the cache.
        columns[:p, first : first + 256] = (X[first : first + 256] - centre).T
    classes = np.arange(n_classes) if n_classes > 2 else np.ones(1, int)
    solver = _Newton(_LogLoss(columns, np.asarray(codes) == classes[:, None], weights))
    penalised = np.broadcast_to(np.arange(len(columns)) < p, solver.coef.shape)
    path = np.empty((len(alphas), *solver.coef.shape))
    for at in np.argsort(alphas)[::-1]:
        l1, l2 = alphas[at] * l1_ratio * penalised, alphas[at] * (1 - l1_ratio) * penalised
        if not solver.minimise(l1, l2):
            warnings.warn(
                f"Logistic regression had not converged at alpha={alphas[at]:g} after "
                f"{MOST_STEPS} steps. Raise alpha, or put the columns on one scale.",
                RuntimeWarning,
                stacklevel=2,
            )
        path[at] = solver.coef
    coef = path[:, :, :p].copy()
    intercept = path[:, :, p] - coef @ centre if fit_intercept else np.zeros(path.shape[:2])
    if n_classes > 2:
        intercept -= intercept.mean(axis=1, keepdims=True)
    return coef, intercept


@dataclass(frozen=True)
class _LogLoss:
    """`columns` is X transposed; `truth` (1 or K, n) marks each row's class."""

    columns: Floats
    truth: Bools
    weights: Floats

    def at(self, scores: Floats) -> tuple[float, Floats]:
        """The summed loss and the probabilities."""
        if len(scores) == 1:
            small = np.exp(-abs(scores))
            total = 1 + small
            top, shares = np.maximum(scores[0], 0), np.maximum(small, scores > 0) / total
        else:
            top = scores.max(axis=0)
            shares = np.exp(scores - top)
            total = shares.sum(axis=0)
            shares /= total
        losses = np.log(total.ravel()) + (top - (scores * self.truth).sum(axis=0))
        return float(self.weights @ losses), shares

    def slopes(self, shares: Floats) -> Floats:
        slopes: Floats = ((shares - self.truth) * self.weights) @ self.columns.T
        return slopes

    def hessian(self, shares: Floats, working: Bools) -> Floats:
        """Second derivatives among the working weights, class after class."""
        owners, used = np.nonzero(working)
        edges = np.searchsorted(owners, np.arange(len(working) + 1))
        across, within = np.zeros((2, len(used), len(used)))
        size = max(BLOCK_CELLS // len(used), 512)
        for first in range(0, len(self.weights), size):
            rows = slice(first, first + size)
            block, part, weights = self.columns[used, rows], shares[:, rows], self.weights[rows]
            if len(working) > 1:
                scaled = block * (part * np.sqrt(weights))[owners]
                across -= scaled @ scaled.T
            for k, root in enumerate(np.sqrt(part * (1 - part) * weights)):
                own = slice(edges[k], edges[k + 1])
                block[own] *= root
                within[own, own] += block[own] @ block[own].T
        return np.where(owners[:, None] == owners, within, across)


class _Newton:
    """The weights, and what is known at them, carried from one penalty to the next."""

    def __init__(self, loss: _LogLoss) -> None:
        self._loss = loss
        self.coef = np.zeros((len(loss.truth), len(loss.columns)))
        self._scores = np.zeros(loss.truth.shape)
        self._value, self._shares = loss.at(self._scores)
        self._slopes = loss.slopes(self._shares)
        squares = np.einsum("ji,ji,i->j", loss.columns, loss.columns, loss.weights)
        self._squares = np.broadcast_to(np.where(squares > 0, squares, 1), self.coef.shape)
        self._steepest = np.sqrt(self._squares * loss.weights.sum())
        self._working = np.full(self.coef.shape, self.coef.size <= SMALL)
        self._hessian: Floats | None = None

    def minimise(self, l1: Floats, l2: Floats) -> bool:
        """Step until the optimality conditions hold; False if the steps ran out."""
        before, stale = np.inf, 0
        for _ in range(MOST_STEPS):
            slopes = self._slopes + l2 * self.coef
            at_zero = np.maximum(abs(slopes) - l1, 0)
            gaps = np.where(self.coef == 0, at_zero, abs(slopes + l1 * np.sign(self.coef)))
            gaps /= self._steepest
            gap = gaps.max(initial=0)
            if gap <= TOLERANCE:
                return True
            inside = gaps[self._working].max(initial=0)
            if inside <= max(0.1 * gap, TOLERANCE):
                self._choose_working_set(gaps, l1)
            elif inside > 0.25 * before and stale > self._working.sum() // 64:
                self._hessian = None  # A Hessian costs about as much as that many steps.
            stale = 0 if self._hessian is None else stale + 1
            before = gaps[self._working].max()
            if not self._step(l1, l2) and stale == 0:
                return bool(gap <= 1e3 * TOLERANCE)  # Rounding allows no better.
        return False

    def _choose_working_set(self, gaps: Floats, l1: Floats) -> None:
        """The weights in use, the one furthest from optimal, and those nearest to coming in."""
        working = (self.coef != 0) | (l1 == 0) | (gaps == gaps.max())
        nearness = np.where(working, -np.inf, (abs(self._slopes) - l1) / self._steepest).ravel()
        extra = min(max(32, int(working.sum()) // 2), nearness.size)
        working.flat[np.argpartition(nearness, -extra)[-extra:]] = True
        self._working, self._hessian = working, None

    def _step(self, l1: Floats, l2: Floats) -> bool:
        """Move toward the minimum of the quadratic model. False if no move lowers the objective."""
        loss, working = self._loss, self._working
        if self._hessian is None:
            self._hessian = loss.hessian(self._shares, working)
        now, slopes, l1, l2 = self.coef[working], self._slopes[working], l1[working], l2[working]
        # The loss is flat along some directions, such as adding one number to every class's score.
        damping = 1e-11 * self._hessian.diagonal() + 1e-15 * self._squares[working]
        model = self._hessian + np.diag(l2 + damping)
        pull = model @ now - slopes - l2 * now
        move = ActiveSet(StoredGram(model), pull, now).solve(l1) - now

        def penalty(coef: Floats) -> float:
            return float(l1 @ abs(coef) + l2 @ coef**2 / 2)

        full = np.zeros(self.coef.shape)
        full[working] = move
        moved = np.flatnonzero(full.any(axis=0))
        if 4 * len(moved) < len(loss.columns):
            shift = full[:, moved] @ loss.columns[moved]
        else:
            shift = full @ loss.columns
        objective = self._value + penalty(now)
        promised = (slopes + l2 * now) @ move + l1 @ (abs(now + move) - abs(now))
        rounding = 1e-14 * (objective + loss.weights.sum())
        for _ in range(60 if len(moved) else 0):
            value, shares = loss.at(self._scores + shift)
            if value + penalty(now + move) <= objective + 1e-4 * promised + rounding:
                break
            move, shift, promised = move / 2, shift / 2, promised / 2
        else:
            self._hessian = None
            return False
        self.coef[working] = now + move
        self._scores += shift
        self._value, self._shares, self._slopes = value, shares, loss.slopes(shares)
        change, expected = self._slopes[working] - slopes, self._hessian @ move
        seen, modelled = change @ move, expected @ move
        if 0 < 0.01 * modelled < seen < 100 * modelled:
            self._hessian += np.outer(change, change / seen) - np.outer(
                expected, expected / modelled
            )
        return True
