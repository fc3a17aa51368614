"""Logistic fits in every fold, updated for many candidate features at once.

Each candidate starts from the current fit. The current Hessian, bordered by the candidate's block
or with it cut out, gives the first Newton step and then seeds L-BFGS, so that a further step costs
one pass over the rows and no new Hessian. Parameters are flat: the intercept's outputs, then each
column's. Padding rows are zero in every column, the intercept's too, and so add nothing.

`solvers.quasi_newton` batches problems that have the same columns. Here each has its own, and
solving the candidates one by one there is several times slower.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints
from eout.errors import InputError
from eout.features.folds import Folds
from eout.features.stacks import TrainingStack
from eout.learners.updated import NO_COLUMNS, Variants
from eout.solvers.compiled_softmax import softmax_gradients
from eout.solvers.logistic import logistic_path
from eout.solvers.quasi_newton import History, two_loop
from eout.solvers.softmax import indicators, probabilities_in_place, score_rows
from eout.stats.sweep import Cut, Joined, inverse_root, times

TOLERANCE = 1e-8  # twice the loss that a further step would still save
MOST_STEPS = 40
CACHED_CELLS = 2**16
FEW_CLASSES = 8
# With more parameters, a candidate's own Hessian costs more than the steps that it saves.
FEW_PARAMETERS = 64
# Adding a constant to every class's score changes nothing; this keeps the Hessian invertible.
JITTER = 1e-9

# From the candidates' own columns and their parameters, to their gradients.
Gradient = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class NewtonFits:
    folds: Folds
    alpha: float
    columns: Ints
    theta: Floats  # (fold, parameters)
    weights: Floats | None = None  # of the rows
    compiled: bool = False  # Whether to use `softmax_gradients`, which has no weights.
    exact: bool = True
    _solved: dict[bytes, Floats] = field(default_factory=dict)
    _shared: dict[int, tuple[Array, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, folds: Folds, columns: Ints, alpha: float, weights: Floats | None = None) -> Self:
        theta = [_refit(folds, fold, columns, alpha, weights) for fold in range(len(folds))]
        return cls(folds, alpha, columns, np.array(theta), weights)

    def one_step(self) -> Self:
        """The same fits, whose candidates get a single Newton step. If the folds are long, the
        first fold's step stands for all, and so most rows score a model that has seen them."""
        return replace(self, exact=False, _solved={})

    @cached_property
    def _outputs(self) -> int:
        return int(self.theta.shape[1]) // (len(self.columns) + 1)

    def current(self) -> Variants:
        return self._candidates(self.theta[:, None], NO_COLUMNS)

    def adding(self, blocks: Ints) -> Variants:
        return self._candidates(self._solve(blocks, adding=True), blocks)

    def removing(self, positions: Ints) -> Variants:
        none = np.empty((len(positions), 0), int)
        return self._candidates(self._solve(positions, adding=False), none)

    def added(self, block: Ints) -> Self:
        return self._moved(np.concatenate([self.columns, block]), self._recall(block, adding=True))

    def removed(self, positions: Ints) -> Self:
        theta = np.delete(self._recall(positions, adding=False), self._parameters(positions), 1)
        return self._moved(np.delete(self.columns, positions), theta)

    def _moved(self, columns: Ints, theta: Floats) -> Self:
        return type(self)(self.folds, self.alpha, columns, theta, self.weights, self.compiled)

    def _recall(self, change: Ints, *, adding: bool) -> Floats:
        known = self._solved.get(bytes([adding]) + change.tobytes())
        return self._solve(change[None], adding=adding)[:, 0] if known is None else known

    def _parameters(self, positions: Ints) -> Ints:
        flat = (positions[..., None] + 1) * self._outputs + np.arange(self._outputs)
        return flat.reshape(*positions.shape[:-1], -1)

    def _candidates(self, theta: Floats, own: Ints) -> Variants:
        table = theta.reshape(len(theta), 1, len(own), -1, self._outputs).mT
        return Variants(self.columns, own, table[..., 1:], table[..., 0])

    def _solve(self, changes: Ints, *, adding: bool) -> Floats:
        """(fold, candidate, parameters)."""
        if not self.exact and self.folds.long:
            first = self._solve_stack(changes, adding, *self.folds.training_stacks[0])[0]
            return np.repeat(first, len(self.folds), axis=0)
        small = self.theta.shape[1] + changes.shape[1] * self._outputs <= FEW_PARAMETERS
        long = self.folds.long and len(self.folds) > 1
        if self.exact and adding and small and long and self.weights is None:
            solved = self._follow_first_fold(changes)
        else:
            solved = self.folds.over_training(partial(self._solve_stack, changes, adding))
        theta, settled = (np.concatenate(arrays) for arrays in zip(*solved, strict=True))
        if self.exact:
            # L-BFGS can stall where the classes are nearly separable, so those fits are redone.
            for fold, candidate in np.argwhere(~settled):
                theta[fold, candidate] = self._refit(fold, changes[candidate], adding)
            for change, solution in zip(changes, theta.swapaxes(0, 1), strict=True):
                self._solved[bytes([adding]) + change.tobytes()] = solution
        return theta

    def _follow_first_fold(self, blocks: Ints) -> list[tuple[Floats, Bools]]:
        """Long folds are alike, so the others start from the first one's solutions and use its
        exact Hessians. They then converge in less than half the steps."""
        some, rows = self.folds.training_stacks[0]
        m, (theta, settled) = self._outputs, self._solve_stack(blocks, True, some, rows)
        base, leads = rows.take(self.columns, ones=True)[0], []
        for batch in self._batches(blocks, True, rows):
            own = rows.take(blocks[batch].ravel()).reshape(*blocks[batch].shape, -1)
            hessians = []
            for solution, block in zip(theta[0, batch], own, strict=True):
                design = np.concatenate([base, block])
                chances = probabilities_in_place(solution.reshape(-1, m).T @ design)
                hessians.append(_curvature(design, design, chances))
            root = inverse_root(self._penalised(np.array([hessians]), intercept=True))
            usable = bool(settled[:, batch].all() and np.isfinite(root).all())
            system = _Inverses(root.mT @ root) if usable else None
            leads.append(_Lead(blocks[batch], theta[:, batch], system, _sizes(base, own)))

        def follow(some: slice, rows: TrainingStack) -> tuple[Floats, Bools]:
            return self._follow(leads, some, rows) if some.start else (theta, settled)

        return self.folds.over_training(follow)

    def _follow(
        self, leads: list["_Lead"], some: slice, rows: TrainingStack
    ) -> tuple[Floats, Bools]:
        base, targets = rows.take(self.columns, ones=True), indicators(rows.y, self._outputs)
        complete = targets.any(axis=-1).all() and not targets.all(axis=-1).any()
        gradient, solved = self._gradient_of(base, targets, None), []
        for lead in leads:
            own = rows.take(lead.blocks.ravel()).reshape(1, *lead.blocks.shape, -1)
            # Another fold's Hessian would mislead where a column's spread lies in a few rows.
            alike = (abs(_sizes(base, own) - lead.sizes) <= lead.sizes / 4).all()
            if lead.system is None or not (complete and alike):
                solved.append(self._solve_stack(lead.blocks, True, some, rows))
                continue
            guess = lead.theta.copy()
            guess[..., : self.theta.shape[1]] += self.theta[some] - self.theta[0]
            solved.append(_descend(gradient, own, lead.system, guess))
        thetas, settled = zip(*solved, strict=True)
        return np.concatenate(thetas, axis=1), np.concatenate(settled, axis=1)

    def _batches(self, changes: Ints, adding: bool, rows: TrainingStack) -> list[slice]:
        """As many candidates at a time as stay in the cache."""
        cells = rows.y.size * self._outputs * (changes.shape[1] if adding else 1)
        step = max(CACHED_CELLS * 2 // cells, 4) * (8 if self.compiled else 1)
        return [slice(first, first + step) for first in range(0, len(changes), step)]

    def _gradient_of(self, base: Floats, targets: Floats, shares: Floats | None) -> Gradient:
        if self.compiled:
            return partial(_compiled_gradient, base, targets, self.alpha)
        return partial(_gradient, base, targets, shares, self.alpha)

    def _refit(self, fold: int, change: Ints, adding: bool) -> Floats:
        if adding:
            columns = np.concatenate([self.columns, change])
            return _refit(self.folds, fold, columns, self.alpha, self.weights)
        theta = np.zeros(self.theta.shape[1])
        kept = np.delete(np.arange(len(theta)), self._parameters(change))
        columns = np.delete(self.columns, change)
        theta[kept] = _refit(self.folds, fold, columns, self.alpha, self.weights)
        return theta

    def _solve_stack(
        self, changes: Ints, adding: bool, some: slice, rows: TrainingStack
    ) -> tuple[Floats, Bools]:
        m, theta = self._outputs, self.theta[some]
        base = rows.take(self.columns, ones=True)
        shares = None if self.weights is None else self.weights[rows.index][:, None]
        if some.start not in self._shared:
            targets = indicators(rows.y, m) * rows.mask[:, None]
            chances = probabilities_in_place(theta.reshape(len(theta), -1, m).mT @ base)
            hessian = self._penalised(
                _curvature(_weighted(base, shares), base, chances), intercept=True
            )
            # A fold that lacks a class has a smaller model, which only a refit finds.
            counts = _weighted(targets, shares).sum(axis=-1)
            others = _weighted(rows.mask[:, None] - targets, shares).sum(axis=-1)
            complete = ((counts > 0) & (others > 0)).all(axis=1)
            self._shared[some.start] = targets, chances, hessian, inverse_root(hessian), complete
        targets, chances, hessian, root, complete = self._shared[some.start]

        thetas, settled, gradient = [], [], self._gradient_of(base, targets, shares)
        for batch in self._batches(changes, adding, rows):
            chosen = changes[batch]
            system: Joined | Cut
            if adding:
                own = rows.take(chosen.ravel()).reshape(len(theta), *chosen.shape, -1)
                system, guess = self._bordered(theta, root, base, own, chances, targets, shares)
            else:
                own = np.empty((len(theta), len(chosen), 0, base.shape[-1]))
                system = Cut.of(root, self._parameters(chosen))
                guess = system.solve(theta[:, None, None] @ hessian[:, None])[:, :, 0]
            done: Bools = np.ones(guess.shape[:2], bool)
            if self.exact:
                guess, done = _descend(gradient, own, system, guess)
            thetas.append(guess)
            settled.append(done & complete[:, None])
        return np.concatenate(thetas, axis=1), np.concatenate(settled, axis=1)

    def _bordered(
        self,
        theta: Floats,
        root: Floats,
        base: Floats,
        own: Floats,
        chances: Floats,
        Y: Floats,
        shares: Floats | None,
    ) -> tuple[Joined, Floats]:
        """The Hessians with each block of `own` added, and their Newton steps from `theta`."""
        folds, count, b, n = own.shape
        weighted = own if shares is None else own * shares[:, None]
        flat, size = weighted.reshape(folds, count * b, n), b * self._outputs
        cross = _curvature(flat, base, chances).reshape(folds, count, size, -1)
        corner = self._penalised(_curvature(weighted, own, chances[:, None]), intercept=False)
        system = Joined.of(root, cross, corner)
        downhill = np.zeros((folds, count, 1, theta.shape[1] + size))
        downhill[..., -size:] = (flat @ (Y - chances).mT).reshape(folds, count, 1, size)
        guess = system.solve(downhill)[:, :, 0]
        guess[..., :-size] += theta[:, None]
        return system, guess

    def _penalised(self, hessian: Floats, *, intercept: bool) -> Floats:
        diagonal, unpenalised = np.einsum("...ii->...i", hessian), intercept * self._outputs
        diagonal *= 1 + JITTER
        diagonal[..., :unpenalised] += JITTER
        diagonal[..., unpenalised:] += self.alpha
        return hessian


@dataclass(frozen=True)
class _Inverses:
    """Each candidate's inverse Hessian, (fold, candidate, parameters, parameters)."""

    matrices: Floats

    def take(self, candidates: Ints) -> "_Inverses":
        return _Inverses(self.matrices[:, candidates])

    def solve(self, right: Floats) -> Floats:
        return right @ self.matrices


@dataclass(frozen=True)
class _Lead:
    """Some candidates' solutions in the first fold. `system` is None if any is in doubt."""

    blocks: Ints
    theta: Floats
    system: _Inverses | None
    sizes: Floats


def _sizes(base: Floats, own: Floats) -> Floats:
    """Every column's sum of squares."""
    return np.concatenate([np.vecdot(part, part).ravel() for part in (base, own)])


def _refit(folds: Folds, fold: int, columns: Ints, alpha: float, weights: Floats | None) -> Floats:
    sample, rows = folds.rows.sample, folds.training_rows(fold)
    Z: Floats = np.empty((len(rows), 0))
    if len(columns):
        Z = folds.scaling[fold].rows(sample.X[rows])[:, columns]
    shares = None if weights is None else weights[rows]
    try:
        coef, intercept = logistic_path(Z, sample.y[rows], folds.n_classes, [alpha], weights=shares)
    except InputError:  # separable, with no penalty
        return np.full((len(columns) + 1) * score_rows(folds.n_classes), np.nan)
    return np.vstack([intercept[0], coef[0].T]).ravel()


def _weighted(values: Floats, shares: Floats | None) -> Floats:
    return values if shares is None else values * shares


def _curvature(left: Floats, right: Floats, chances: Floats) -> Floats:
    """The Hessian's block between two sets of columns: sum of `l r' (diag(p) - p p')` over rows."""
    *batch, a, n = left.shape
    m, c = chances.shape[-2], right.shape[-2]
    if m == 1:
        if left is right:
            weighted = left * np.sqrt(chances * (1 - chances))
            return weighted @ weighted.mT
        return (left * (chances * (1 - chances))) @ right.mT
    if m <= FEW_CLASSES and (a == c == 1 or a > 2 * c):
        # With many candidates it is quicker to weigh what they share by each pair of classes.
        pairs = -chances[..., :, None, :] * chances[..., None, :, :]
        pairs[..., range(m), range(m), :] += chances
        pairs = pairs.reshape(*pairs.shape[:-3], m * m, n)
        if a == 1:
            return ((left * right) @ pairs.mT).reshape(*batch, m, m)
        blocks = np.stack([(left * right[..., j, None, :]) @ pairs.mT for j in range(c)], axis=-2)
        return blocks.reshape(*batch, a, c, m, m).swapaxes(-3, -2).reshape(*batch, a * m, c * m)
    by_left = (left[..., None, :] * chances[..., None, :, :]).reshape(*batch, a * m, n)
    by_right = by_left
    if left is not right:
        by_right = (right[..., None, :] * chances[..., None, :, :]).reshape(*batch, c * m, n)
    block = -(by_left @ by_right.mT).reshape(*batch, a, m, c, m)
    same = (by_left @ right.mT).reshape(*batch, a, m, c)
    for k in range(m):
        block[..., k, :, k] += same[..., k, :]
    return block.reshape(*batch, a * m, c * m)


def _gradient(
    base: Floats, Y: Floats, shares: Floats | None, alpha: float, own: Floats, theta: Floats
) -> Floats:
    (folds, count, b, n), d, m = own.shape, base.shape[1], Y.shape[1]
    table = theta.reshape(folds, count, d + b, m).mT
    scores = (table[..., :d].reshape(folds, count * m, d) @ base).reshape(folds, count, m, n)
    if b:
        scores += times(table[..., d:], own)
    residuals = probabilities_in_place(scores)
    residuals -= Y[:, None]
    if shares is not None:
        residuals *= shares[:, None]
    gradient = alpha * table
    gradient[..., 0] = 0
    gradient[..., :d] += (residuals.reshape(folds, -1, n) @ base.mT).reshape(folds, count, m, d)
    if b:
        gradient[..., d:] += residuals @ own.mT
    return gradient.mT.reshape(theta.shape)


def _compiled_gradient(base: Floats, Y: Floats, alpha: float, own: Floats, theta: Floats) -> Floats:
    table = theta.reshape(*theta.shape[:2], -1, Y.shape[1])
    gradient = softmax_gradients(base, own, Y, table)
    gradient[:, :, 1:] += alpha * table[:, :, 1:]
    return gradient.reshape(theta.shape)


def _descend(
    gradient: Gradient, own: Floats, system: Joined | Cut | _Inverses, theta: Floats
) -> tuple[Floats, Bools]:
    """L-BFGS on every (fold, candidate) at once: the solutions, and which of them settled."""
    solutions, settled = theta.copy(), np.zeros(theta.shape[:2], bool)
    active = np.arange(theta.shape[1])
    history: History = []
    slope = gradient(own, theta)

    def times_inverse(vector: Floats) -> Floats:
        return system.solve(vector[:, :, None])[:, :, 0]

    for _ in range(MOST_STEPS):
        step = -two_loop(slope, history, times_inverse)
        gain = -np.vecdot(slope, step)
        done = np.abs(gain) < TOLERANCE
        solutions[:, active], settled[:, active] = theta + step, done
        going = np.flatnonzero((~done & np.isfinite(gain)).any(axis=0))
        if not len(going):
            break
        step[done] = 0
        if len(going) < len(active):
            active, system = active[going], system.take(going)
            own = own.take(going, axis=1)
            theta, slope, step, gain = (x[:, going] for x in (theta, slope, step, gain))
            history = [(a[:, going], b[:, going], c[:, going]) for a, b, c in history]
        new_slope = gradient(own, theta + step)
        bend = np.vecdot(new_slope - slope, step)[..., None]
        history.append((step, new_slope - slope, 1 / np.where(bend > 0, bend, np.inf)))
        # A step that overshoots is not taken, but what it showed of the curvature is kept.
        taken = (np.vecdot(new_slope, step) < 0.9 * gain)[..., None]
        theta, slope = np.where(taken, theta + step, theta), np.where(taken, new_slope, slope)
    return solutions, settled
