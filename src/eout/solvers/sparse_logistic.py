"""Logistic regression with an L1 or mixed penalty, by proximal Newton steps along a path.

Each step minimises a quadratic model of the loss plus the exact penalty. The model covers a
working set of weights only: those that are not zero, and those whose slope says they should not
be. Its Hessian costs the most, so it is kept from step to step and from penalty to penalty,
corrected by BFGS updates, and computed afresh only when progress slows. The folds of a
cross-validation step together, so that one pass over the rows serves them all.

The loss is computed here and not by `softmax`, so that it can skip the columns whose weights are
all zero, and the Hessian can cover the working set alone.
"""

import warnings
from collections.abc import Generator, Sequence
from contextlib import suppress

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints
from eout.solvers.active_set import ActiveSet, StoredQuadratic
from eout.solvers.logistic import fold_weights
from eout.solvers.softmax import indicators, score_rows

# A tolerance limits each slope divided by its column's size and by the loss, which is roughly the
# error of the scores.
TOLERANCE = 1e-9
FOLD_TOLERANCE = 1e-5  # The last step, which is taken unchecked, gains about one more digit.
MOST_STEPS = 500
SMALL = 128  # With no more weights than this, all are in the working set.
BLOCK_CELLS = 2**17

# A fit is a generator: it yields weights to evaluate, and is sent the loss and its slopes there.
Asking = Generator[Floats, tuple[float, Floats], None]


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
    loss = _LogLoss(X, codes, n_classes, weights, fit_intercept)
    coef, intercept = _paths(loss, [np.arange(len(X))], alphas, l1_ratio, TOLERANCE)
    return coef[0], intercept[0]


def sparse_logistic_fold_paths(
    X: Floats,
    codes: Array,
    n_classes: int,
    alphas: Floats,
    l1_ratio: float,
    splits: Sequence[tuple[Ints, Ints]],
    *,
    weights: Floats | None = None,
    fit_intercept: bool = True,
) -> tuple[Floats, Floats]:
    """`sparse_logistic_path` on each split's training rows, along a new leading axis.

    These fits only choose among alphas, so they stop once their scores are right to about five
    decimals. Alphas must be positive, and every class present in every split's training rows.
    """
    loss = _LogLoss(X, codes, n_classes, weights, fit_intercept)
    return _paths(loss, [train for train, _ in splits], alphas, l1_ratio, FOLD_TOLERANCE)


def _paths(
    loss: "_LogLoss", trains: list[Ints], alphas: Floats, l1_ratio: float, tolerance: float
) -> tuple[Floats, Floats]:
    p = len(loss.centre)
    paths = np.empty((len(trains), len(alphas), len(loss.truth), loss.rows.shape[1]))
    for chosen, weights in fold_weights(trains, len(loss.rows), loss.weights):
        fits = [
            _Newton(loss, own, squares, tolerance).follow(alphas, l1_ratio, path)
            for own, squares, path in zip(
                weights, loss.squares(weights), paths[chosen], strict=True
            )
        ]
        asked = {fold: next(fit) for fold, fit in enumerate(fits)}
        while folds := list(asked):
            answers = loss.at(np.array([asked.pop(fold) for fold in folds]), weights[folds])
            for fold, value, slopes in zip(folds, *answers, strict=True):
                with suppress(StopIteration):
                    asked[fold] = fits[fold].send((value, slopes))
    coef = paths[..., :p].copy()
    intercept = paths[..., p:].sum(axis=-1) - coef @ loss.centre
    if len(loss.truth) > 1:
        intercept -= intercept.mean(axis=-1, keepdims=True)
    return coef, intercept


class _LogLoss:
    """The rows (centred, then a 1, if there is an intercept) and `truth` (1 or K, n)."""

    def __init__(
        self, X: Floats, codes: Array, n_classes: int, weights: Floats | None, fit_intercept: bool
    ) -> None:
        n, p = X.shape
        self.weights = np.ones(n) if weights is None else np.asarray(weights, np.float64)
        self.rows, self.centre = np.ones((n, p + fit_intercept)), np.zeros(p)
        if fit_intercept:
            self.centre = self.weights @ X / self.weights.sum()
        np.subtract(X, self.centre, out=self.rows[:, :p])
        self.truth = indicators(np.asarray(codes), score_rows(n_classes))
        self.latest: tuple[Bools, Floats] | None = None  # A working set, and its mean Hessian.

    def _blocks(self, width: int) -> list[slice]:
        size = max(BLOCK_CELLS // max(width, 1), 512)
        return [slice(first, first + size) for first in range(0, len(self.rows), size)]

    def squares(self, weights: Floats) -> Floats:
        """Each fit's weighted sum of each column's squares."""
        parts = self._blocks(self.rows.shape[1])
        squares: Floats = np.sum([weights[:, part] @ self.rows[part] ** 2 for part in parts], 0)
        return squares

    def _fitted(self, coef: Floats, part: slice) -> tuple[Floats, Floats]:
        """Losses (fits, rows) and probabilities (fits, 1 or K, rows) of some rows."""
        flat, rows = coef.reshape(coef.shape[0] * coef.shape[1], -1), self.rows[part]
        if 16 * len(used := np.flatnonzero(flat.any(axis=0))) < rows.shape[1]:
            flat, rows = flat[:, used], rows[:, used]
        scores = (flat @ rows.T).reshape(*coef.shape[:2], -1)
        if coef.shape[1] == 1:
            top = np.maximum(scores, 0)
            shares = np.exp(scores - top - top)
            total = shares + 1
            np.maximum(shares, scores > 0, out=shares)
            scores *= self.truth[:, part]
        else:
            top = scores.max(axis=1, keepdims=True)
            shares = np.exp(scores - top)
            total = shares.sum(axis=1, keepdims=True)
            scores = (scores * self.truth[:, part]).sum(axis=1, keepdims=True)
        shares /= total
        top -= scores
        top += np.log(total, out=total)
        return top[:, 0], shares

    def at(self, coef: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each fit's summed loss, and its slopes."""
        values, slopes = np.zeros(len(coef)), np.zeros(coef.shape)
        for part in self._blocks(self.rows.shape[1]):
            losses, residuals = self._fitted(coef, part)
            values += np.vecdot(losses, weights[:, part])
            residuals -= self.truth[:, part]
            residuals *= weights[:, None, part]
            slopes += (residuals.reshape(-1, losses.shape[1]) @ self.rows[part]).reshape(coef.shape)
        return values, slopes

    def hessian(self, coef: Floats, weights: Floats, working: Bools) -> Floats:
        """Second derivatives among the working weights, class after class."""
        owners, used = np.nonzero(working)
        edges = np.searchsorted(owners, np.arange(len(working) + 1))
        across, within = np.zeros((2, len(used), len(used)))
        for part in self._blocks(len(used)):
            block, (shares,) = self.rows[part].take(used, axis=1), self._fitted(coef[None], part)[1]
            if len(working) > 1:
                scaled = block * (shares * np.sqrt(weights[part])).T.take(owners, axis=1)
                across -= scaled.T @ scaled
            for k, root in enumerate(np.sqrt(shares * (1 - shares) * weights[part])):
                own = slice(edges[k], edges[k + 1])
                scaled = block[:, own] * root[:, None]
                within[own, own] += scaled.T @ scaled
        hessian = np.where(owners[:, None] == owners, within, across)
        self.latest = working, hessian / weights.sum()
        return hessian


class _Newton:
    """One fit: its weights, and what is known at them, carried from one penalty to the next."""

    def __init__(self, loss: _LogLoss, weights: Floats, squares: Floats, tolerance: float) -> None:
        self._loss, self._weights, self._tolerance = loss, weights, tolerance
        self._total = weights.sum()
        self._coef = np.zeros((len(loss.truth), len(squares)))
        mean_squares = np.where(squares > 0, squares / self._total, 1)
        self._sizes = np.broadcast_to(np.sqrt(mean_squares), self._coef.shape)
        self._working = np.full(self._coef.shape, self._coef.size <= SMALL)
        self._hessian: Floats | None = None
        self._known = loss.latest

    def follow(self, alphas: Floats, l1_ratio: float, path: Floats) -> Asking:
        """Fill `path`, from the largest alpha down."""
        self._value, self._slopes = yield self._coef
        penalised = np.zeros(self._coef.shape)
        penalised[:, : len(self._loss.centre)] = 1
        for at in np.argsort(alphas)[::-1]:
            l1, l2 = alphas[at] * l1_ratio * penalised, alphas[at] * (1 - l1_ratio) * penalised
            if not (yield from self._minimise(l1, l2, path[at])):
                warnings.warn(
                    f"Logistic regression had not converged at alpha={alphas[at]:g}. "
                    "Raise alpha, or drop columns that nearly repeat others.",
                    RuntimeWarning,
                    stacklevel=2,
                )

    def _minimise(
        self, l1: Floats, l2: Floats, out: Floats
    ) -> Generator[Floats, tuple[float, Floats], bool]:
        """Step until the optimality conditions hold; False if they cannot be reached."""
        before, age, may_borrow = np.inf, 1, True
        for _ in range(MOST_STEPS):
            out[:] = coef = self._coef
            slopes = self._slopes + l2 * coef
            at_zero = np.maximum(abs(slopes) - l1, 0)
            gaps = np.where(coef == 0, at_zero, abs(slopes + l1 * np.sign(coef))) / self._sizes
            gap, inside = gaps.max(initial=0), gaps[self._working].max(initial=0)
            rounding = 1e-14 * self._total
            enough = self._tolerance * self._value + rounding
            if gap <= TOLERANCE * self._value + rounding:
                return True
            if gap == inside <= enough and self._hessian is not None:
                # Slopes are small along a narrow valley too, so the step must be short as well.
                move = self._move(self._hessian, l1, l2)
                if abs(move * self._sizes[self._working]).max() <= 10 * self._tolerance:
                    out[self._working] += move
                    return True
            if inside <= 0.1 * gap:
                self._choose_working_set(gaps, l1)
            elif inside > 0.25 * before and age > self._working.sum() // 64:
                self._hessian = None  # A Hessian costs about as much as that many steps.
            before, age = gaps[self._working].max(), age + 1
            if self._hessian is None:
                self._hessian = self._borrowed() if may_borrow else None
                may_borrow, age = False, 1
            if self._hessian is None:
                self._hessian = self._loss.hessian(coef, self._weights, self._working)
                self._known, age = self._loss.latest, 0
            if not (yield from self._step(self._hessian, l1, l2)):
                if age == 0:
                    return bool(gap <= 1e3 * enough)  # Rounding allows no better.
                self._hessian = None
        return False

    def _borrowed(self) -> Floats | None:
        """The Hessian that another fold has just computed for the same working set, if any."""
        latest = self._loss.latest
        if latest is None or latest is self._known or (latest[0] != self._working).any():
            return None
        self._known = latest
        borrowed: Floats = latest[1] * self._total
        return borrowed

    def _choose_working_set(self, gaps: Floats, l1: Floats) -> None:
        """The weights in use, the one furthest from optimal, and those nearest to coming in."""
        working = (self._coef != 0) | (l1 == 0) | (gaps == gaps.max())
        nearness = np.where(working, -np.inf, (abs(self._slopes) - l1) / self._sizes).ravel()
        extra = min(max(32, int(working.sum()) // 2), nearness.size)
        working.flat[np.argpartition(nearness, -extra)[-extra:]] = True
        self._working, self._hessian = working, None

    def _move(self, hessian: Floats, l1: Floats, l2: Floats) -> Floats:
        """From the working weights to the minimum of the quadratic model."""
        working = self._working
        now, l2 = self._coef[working], l2[working]
        # The loss is flat along some directions, such as adding one number to every class's score.
        damping = 1e-11 * hessian.diagonal() + 1e-15 * self._total * self._sizes[working] ** 2
        model = hessian.copy()
        model.flat[:: len(now) + 1] += l2 + damping
        pull = model @ now - self._slopes[working] - l2 * now
        move: Floats = ActiveSet(StoredQuadratic(model, pull), now).solve(l1[working]) - now
        return move

    def _step(
        self, hessian: Floats, l1: Floats, l2: Floats
    ) -> Generator[Floats, tuple[float, Floats], bool]:
        """Move as far as lowers the objective enough, and correct `hessian`. False if stuck."""
        working, move = self._working, self._move(hessian, l1, l2)
        now, slopes, l1, l2 = self._coef[working], self._slopes[working], l1[working], l2[working]
        for _ in range(60 if move.any() else 0):
            trial = self._coef.copy()
            trial[working] = now + move
            value, new_slopes = yield trial
            extra_penalty = l1 @ (abs(now + move) - abs(now)) + (l2 * move) @ (now + move / 2)
            rounding = 1e-14 * (self._value + self._total + l1 @ abs(now))
            if (
                value - self._value + extra_penalty
                <= 1e-4 * (slopes @ move + extra_penalty) + rounding
            ):
                break
            move = move / 2
        else:
            return False
        # Curvature falls with the loss, in every direction; BFGS corrects along the move only.
        hessian *= value / self._value if value > 0 else 1
        self._coef, self._value, self._slopes = trial, value, new_slopes
        change, expected = new_slopes[working] - slopes, hessian @ move
        seen, modelled = change @ move, expected @ move
        if 0 < 0.01 * modelled < seen < 100 * modelled:
            hessian += np.array([change, expected]).T @ np.array(
                [change / seen, expected / -modelled]
            )
        return True
