"""Exact leave-one-out for logistic regression, from the fit to all rows.

Each row's problem is solved by Newton steps that keep the Hessian of the full fit, less that
row's own part. The gradients are exact, so the steps end at the exact minimum, and those of many
rows come from one matrix product. Rows whose steps do not shrink fast enough are refitted.
This is many times quicker than solving each row's problem as a fold in `quasi_newton`.
"""

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.logistic import LARGEST_HESSIAN, Design, design_path
from eout.solvers.newton import inverse_hessian
from eout.solvers.prepared_loo import Moved
from eout.solvers.ridge import Alphas
from eout.solvers.softmax import (
    hessian,
    indicators,
    probabilities,
    probabilities_in_place,
    score_rows,
)

# The largest error allowed in a row's log odds.
_TOLERANCE = 1e-8
_MOST_STEPS = 40
_LEAST_SLACK = 1e-3
_BLOCK_CELLS = 1 << 19


def logistic_left_out(
    X: Floats,
    codes: Ints,
    n_classes: int,
    alphas: Alphas,
    *,
    weights: Floats | None = None,
    fit_intercept: bool = True,
) -> Floats:
    """Each row's scores (n, A, C) under the model of the other rows."""
    design = Design.of(X, fit_intercept)
    A, shares = design.A, np.ones(len(X)) if weights is None else weights
    path = design_path(design, codes, n_classes, alphas, shares)
    (n, d), C = A.shape, path.shape[1]
    scores = np.full((n, len(alphas), C), np.nan)
    members = np.bincount(codes[shares > 0], minlength=n_classes)
    rows = np.flatnonzero(members[codes] > 1)
    for a, alpha in enumerate(alphas):
        if members.all() and 0 < C * d <= LARGEST_HESSIAN:
            fit = _FullFit(A, codes, shares, path[a, :, :d], design.penalty(alpha))
            scores[:, a] = fit.left_out(rows)
        for row in np.flatnonzero(np.isnan(scores[:, a, 0])):
            others = shares.copy()
            others[row] = 0
            # Unpenalised, a coefficient that only this row determines would keep its start.
            warm = path[a] if alpha > 0 and not design.has_outlier else None
            theta = design_path(design, codes, n_classes, [alpha], others, warm)[0]
            scores[row, a] = theta[:, :d] @ A[row] + theta[:, d:].sum(axis=1)
    return scores


def moved_logistic_left_out(
    table: Moved, codes: Ints, n_classes: int, alpha: float, weights: Floats | None = None
) -> Floats:
    """Each row's scores (n, C), where each fold has its own table. NaN marks a row to refit."""
    n, usual = len(codes), np.median(table.scales[:: len(codes) // 16 + 1], axis=0)
    design = Design.of(table.Z / usual, True)
    shares, C = np.ones(n) if weights is None else weights, score_rows(n_classes)
    scores, members = np.full((n, C), np.nan), np.bincount(codes[shares > 0], minlength=n_classes)
    large = design.rotation is not None or C * design.A.shape[1] > LARGEST_HESSIAN
    if design.has_outlier or large or not members.all():
        return scores
    theta = design_path(design, codes, n_classes, [alpha], shares)[0]
    fit = _MovedFit(design.A, codes, shares, theta, design.penalty(alpha), table, usual)
    return fit.left_out(np.flatnonzero(members[codes] > 1))


class _FullFit:
    def __init__(
        self, A: Floats, codes: Ints, weights: Floats, theta: Floats, penalty: Floats
    ) -> None:
        self.A, self.weights, self.theta, self.penalty = A, weights, theta, penalty
        C = len(theta)
        self.inverse = inverse_hessian(hessian(A, theta, weights), penalty)
        self.chances = probabilities(theta @ A.T)[-C:]
        self.truth = indicators(codes, C)
        self.columns = np.ascontiguousarray(A.T)
        self.weighted = A * weights[:, None]
        self.observed = self.truth @ self.weighted
        self.gradient = self.chances @ self.weighted - self.observed + penalty * theta
        # Third derivatives give the second step, where they cost less than a pass over the rows.
        self.taylor = C == 1 and A.shape[1] ** 2 <= len(A)
        if self.taylor:
            chance = self.chances[0]
            self.bends = weights * chance * (1 - chance) * (1 - 2 * chance) / 2
            self.third = np.hstack([self.columns * (self.bends * x) @ A for x in self.columns])

    def left_out(self, rows: Ints) -> Floats:
        """The scores (n, C) of each of these rows in the fit without it, and NaN for the others."""
        scores = np.full(self.chances.T.shape, np.nan)
        step = min(max(_BLOCK_CELLS // scores.size, 32), 256)
        for start in range(0, len(rows), step):
            scores[rows[start : start + step]] = self._without(rows[start : start + step])
        return scores

    def _without(self, rows: Ints) -> Floats:
        """The scores (rows, C) of each row in the fit without it; NaN where that was not found."""
        x, B, (C, d) = self.A[rows], len(rows), self.theta.shape
        chances = self.chances[:, rows].T
        # The row's part of the Hessian is U W U', with U = I (x) x. Woodbury's identity gives
        # the inverse without it: H^-1 + G (I - W M)^-1 W G', with G = H^-1 U and M = U' G.
        W = chances[:, :, None] * (np.eye(C) - chances[:, None, :]) * self.weights[rows, None, None]
        G = (x @ self.inverse.reshape(C, d, C * d)).transpose(1, 0, 2)
        M = np.einsum("bjkd,bd->bjk", G.reshape(B, C, C, d), x)
        slack = np.eye(C) - W @ M
        live = np.flatnonzero(np.linalg.det(slack) > _LEAST_SLACK)
        correction = np.zeros((B, C, C))
        correction[live] = np.linalg.solve(slack[live], W[live])
        # How far a step of unit decrement can move the row's own scores, squared.
        reach = np.einsum("bkk->b", M + M @ correction @ M)
        theta = np.repeat(self.theta[None], B, axis=0)
        gradient = self._first_gradients(rows[live]).reshape(-1, C * d)
        scores, previous = np.full((B, C), np.nan), np.full(B, np.inf)
        estimated = False
        for count in range(_MOST_STEPS):
            pull = correction[live] @ (G[live] @ gradient[:, :, None])
            step = gradient @ self.inverse + (pull.transpose(0, 2, 1) @ G[live])[:, 0]
            theta[live] -= step.reshape(-1, C, d)
            size = np.sqrt(np.abs(np.vecdot(step, gradient) * reach[live]))
            # Steps shrink geometrically, so the rest of the way is about size * rate. The first
            # rate is half of the later ones, and they vary with direction: hence the margin.
            rate = size / previous[live] if count else np.full(len(live), 0.25)
            arrived = (size * np.minimum(4 * rate, 1) <= _TOLERANCE) & (not estimated)
            scores[live[arrived]] = np.vecdot(theta[live[arrived]], x[live[arrived], None, :])
            previous[live] = np.maximum(size, _TOLERANCE**2)
            live = live[~arrived & (rate < 0.7)]
            if not len(live):
                break
            estimated = count == 0 and self.taylor
            find = self._estimates if estimated else self._gradients
            gradient = find(theta[live], rows[live]).reshape(-1, C * d)
        return scores

    def _first_gradients(self, rows: Ints) -> Floats:
        """The gradient of each problem at the full fit."""
        errors = self.chances[:, rows] - self.truth[:, rows]
        gradients: Floats = self.gradient - errors.T[:, :, None] * self.weighted[rows, None, :]
        return gradients

    def _estimates(self, theta: Floats, rows: Ints) -> Floats:
        """The gradients after one Newton step, which leaves Taylor's second-order term."""
        moves, x = theta[:, 0] - self.theta, self.A[rows]
        every: Floats = np.matvec((moves @ self.third).reshape(len(x), x.shape[1], -1), moves)
        every -= (self.bends[rows] * np.vecdot(moves, x) ** 2)[:, None] * x
        return every

    def _gradients(self, theta: Floats, rows: Ints) -> Floats:
        """The gradient of each problem at its own parameters (B, C, d)."""
        B, C, d = theta.shape
        scores = theta.reshape(B * C, d) @ self.columns
        chances = probabilities_in_place(scores.reshape(B, C, -1))
        # Setting the left-out row's probabilities to its truth removes it from the gradient.
        chances[np.arange(B), :, rows] = self.truth[:, rows].T
        expected = (chances.reshape(B * C, -1) @ self.weighted).reshape(theta.shape)
        gradient: Floats = expected - self.observed + self.penalty * theta
        return gradient


class _MovedFit(_FullFit):
    """The full fit still steers the steps, but each row's gradient is that of its own table.

    A is `table.Z / usual` with a column of ones, so a fold's scale shows only in its penalty.
    """

    def __init__(
        self,
        A: Floats,
        codes: Ints,
        weights: Floats,
        theta: Floats,
        penalty: Floats,
        table: Moved,
        usual: Floats,
    ) -> None:
        super().__init__(A, codes, weights, theta, penalty)
        self.extra = np.zeros((len(A), 1, A.shape[1]))
        self.extra[:, 0, :-1] = penalty[:-1] * ((table.scales / usual) ** 2 - 1)
        self.holed = np.flatnonzero(table.shifts.any(axis=0))
        self.shifts = (table.shifts / usual)[:, None, self.holed]
        if len(self.holed):
            # The gaps become further columns, whose weights are tied to those of the filled ones.
            both = np.hstack([A, table.gaps[:, self.holed]])
            self.both, self.both_weighted = np.ascontiguousarray(both.T), both * weights[:, None]
            self.both_observed, self.taylor = self.truth @ self.both_weighted, False

    def _first_gradients(self, rows: Ints) -> Floats:
        if len(self.holed):
            return self._gradients(np.repeat(self.theta[None], len(rows), axis=0), rows)
        return super()._first_gradients(rows) + self.extra[rows] * self.theta

    def _estimates(self, theta: Floats, rows: Ints) -> Floats:
        return super()._estimates(theta, rows) + (self.extra[rows] * (theta - self.theta))[:, 0]

    def _gradients(self, theta: Floats, rows: Ints) -> Floats:
        if not len(self.holed):
            return super()._gradients(theta, rows) + self.extra[rows] * theta
        (B, C, d), n = theta.shape, len(self.A)
        tied = np.concatenate([theta, theta[..., self.holed] * self.shifts[rows]], axis=2)
        scores = tied.reshape(B * C, len(self.both)) @ self.both
        chances = probabilities_in_place(scores.reshape(B, C, n))
        chances[np.arange(B), :, rows] = self.truth[:, rows].T
        slopes = (chances.reshape(B * C, n) @ self.both_weighted).reshape(tied.shape)
        slopes -= self.both_observed
        slopes[..., self.holed] += slopes[..., d:] * self.shifts[rows]
        gradient: Floats = slopes[..., :d] + (self.penalty + self.extra[rows]) * theta
        return gradient
