"""Many logistic regressions on one table at once, each under its own row weights.

A Hessian costs as much as dozens of gradients, and the gradients of all problems come from one
matrix product. So each problem runs L-BFGS from a Hessian that is seldom refreshed and, where the
problems are alike, shared. Over folds and a path of penalties that is several times quicker than
`newton`, which takes over for a problem that does not converge here.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.solvers.compiled_softmax import softmax_loss_and_gradient
from eout.solvers.newton import LOSS_NOISE, inverse_hessian, shortened
from eout.solvers.softmax import (
    hessian,
    loss_and_gradient,
    probabilities,
    sampled_gram,
    weighted_gram,
)
from eout.solvers.spectrum import reciprocal

# With more parameters than this, the Hessian is cut down to one block for each class ...
_FULL_SIZE = 1200
# ... and where those blocks would hold more numbers than this, to its diagonal.
_BLOCK_CELLS = 3e7
# From this many cells on, points far from the minimum are evaluated in single precision, which is
# twice as quick. Only a gradient in double precision can end the search.
_ROUGH_CELLS = 1e6
_ROUGH_NOISE = 1e-6
# A Hessian of many classes is estimated from this many rows a column, if there are twice as many.
_SAMPLED_ROWS = 130
_MEMORY = 12
# The search stops when the Newton decrement falls below this share of the objective. The error of
# the parameters is then about its square root.
_TOLERANCE = 1e-16

# Each past step, the change that it made in the gradient, and 1 over their dot product.
History = list[tuple[Floats, Floats, Floats]]


class QuasiNewton:
    """Problems with weights (B, n) and parameters (B, C, d), which move along a penalty path."""

    def __init__(self, A: Floats, codes: Ints, weights: Floats, theta: Floats) -> None:
        self.A, self.codes, self.weights = A, codes, weights
        _, C, d = theta.shape
        self.full = C * d <= _FULL_SIZE
        totals = weights.sum(axis=1)
        self.shares = totals / totals.mean()
        # Hessians differ little between problems that share most of their many rows.
        alike = np.count_nonzero(weights, axis=1).min() >= max(len(A) / 2, 20 * C * d)
        self.shared = bool(alike) or not self.full
        large = (
            A.size >= _ROUGH_CELLS
            and len(theta) * C > 1
            and self.full
            and np.abs(A[:: len(A) // 100 + 1]).max() < 1e15
        )
        self.single = (A.astype(np.float32), weights.astype(np.float32)) if large else None
        compiled = large and C > 1 and len(theta) > 1
        self._evaluate = softmax_loss_and_gradient if compiled else loss_and_gradient
        self.curvatures: list[Floats] = []
        self.stale, self.refreshed_at = True, 0.0
        self.sampling = large and C > 1 and len(A) >= 2 * _SAMPLED_ROWS * d
        self.inverted: tuple[Floats, Floats] | None = None  # A penalty, and the inverses with it.
        self.restart(theta)

    def restart(self, theta: Floats) -> None:
        self.theta = theta.copy()
        # Past steps, with the change that each made in the gradient of the loss. They stay valid
        # when the penalty changes, and help because successive solutions lie nearly on a line.
        self.steps: list[tuple[Floats, Floats]] = []
        self.minimum: tuple[Floats, Floats] | None = None
        self.rough = np.zeros(len(theta), bool)
        self.loss, self.gradient = self._evaluate(self.A, self.codes, theta, self.weights)

    def solve(self, penalty: Floats) -> tuple[Floats, Bools]:
        """The minimisers under this penalty (d,), and which of them were reached."""
        answer = self.theta.copy()
        done = np.zeros(len(answer), bool)
        for attempt in range(12 if self.full else 40):
            if self.stale:
                self._refresh()
            patience = 12 if self.full else 10 * min(attempt + 1, 10)
            self._descend(penalty, answer, done, patience)
            self.stale = not done.all()
            if done.all():
                break
        answer[~done] = self.theta[~done]
        # At a minimum the gradient of the loss is minus the penalty's. So the whole move from the
        # last minimum is a step too, and with it L-BFGS extrapolates along the path.
        before, self.minimum = self.minimum, (answer, -penalty * answer) if done.all() else None
        if before is not None and self.minimum is not None:
            self.steps.append((answer - before[0], self.minimum[1] - before[1]))
        return answer, done

    def _refresh(self) -> None:
        self.steps, self.refreshed_at, self.inverted = [], float(self.loss.mean()), None
        if self.shared:
            self.curvatures = [self._curvature(self.theta.mean(axis=0), self.weights.mean(axis=0))]
        else:
            pairs = zip(self.theta, self.weights, strict=True)
            self.curvatures = [self._curvature(theta, weights) for theta, weights in pairs]

    @cached_property
    def _for_hessians(self) -> Floats:
        """A Hessian only steers, so single precision does unless columns are nearly collinear."""
        if self.single is None:
            return self.A
        sample = self.A[:: max(len(self.A) // (10 * self.A.shape[1]), 1)]
        gram = sample.T @ sample
        size = np.sqrt(gram.diagonal())
        apart = size.min() > 1e-3 and np.linalg.eigvalsh(gram / size / size[:, None])[0] > 1e-2
        return self.single[0] if apart and size.max() < 1e9 else self.A

    @cached_property
    def _leverages(self) -> Floats:
        """Each row's shares of the columns' squares, summed."""
        A = self._for_hessians
        leverages: Floats = np.einsum("ij,ij,j->i", A, A, 1 / np.einsum("ij,ij->j", A, A))
        return leverages

    def _curvature(self, theta: Floats, weights: Floats) -> Floats:
        """The Hessian in blocks: (1, C d, C d), (C, d, d) or (C d, 1, 1)."""
        if self.full:
            A, gram_of = self._for_hessians, None
            # Sampling would miss the few rows that tell nearly collinear columns apart.
            if self.sampling and A is not self.A:
                gram_of = partial(sampled_gram, self._leverages, _SAMPLED_ROWS * A.shape[1])
            return hessian(A, theta, weights, gram_of)[None]
        C, d = theta.shape
        chances = probabilities(theta @ self.A.T)[-C:]
        spreads = weights * chances * np.maximum(1 - chances, 1e-16)
        if C * d * d <= _BLOCK_CELLS:
            return np.array([weighted_gram(self.A, spread) for spread in spreads])
        diagonal: Floats = np.einsum("kn,nd,nd->kd", spreads, self.A, self.A)
        return diagonal.reshape(-1, 1, 1)

    def _inverses(self, penalty: Floats) -> Floats:
        """The inverses of the penalised Hessians; the last ones if they would move by under 2%."""
        if self.inverted is not None:
            before, inverses = self.inverted
            if abs(penalty - before).max() * abs(inverses).sum(axis=-1).max() < 0.02:
                return inverses
        self.inverted = penalty, np.array([self._invert(one, penalty) for one in self.curvatures])
        return self.inverted[1]

    def _invert(self, blocks: Floats, penalty: Floats) -> Floats:
        if blocks.shape[-1] == 1:
            return reciprocal(blocks + np.tile(penalty, len(blocks) // len(penalty))[:, None, None])
        return np.array([inverse_hessian(block, penalty) for block in blocks])

    def _descend(self, penalty: Floats, answer: Floats, done: Bools, steps: int) -> None:
        inverses = self._inverses(penalty)
        history = [_pair(shift, change, penalty) for shift, change in self.steps]
        lengths, previous = np.ones(len(done)), np.zeros(len(done))
        for count in range(steps + 1):
            slope = self.gradient + penalty * self.theta
            objective = self.loss + 0.5 * _dot(penalty * self.theta, self.theta)
            step = self._direction(slope, inverses, history)
            decrement = _dot(slope, step)
            # The last step is not evaluated. The error after it is estimated from how quickly the
            # decrement fell at the step before.
            rate = np.where(previous > 0, 10 * np.abs(decrement) * reciprocal(previous), 1)
            arrived = ~done & (np.abs(decrement) * np.clip(rate, 1e-3, 1) <= _TOLERANCE * objective)
            arrived &= ~self.rough
            answer[arrived] = (self.theta - step)[arrived]
            done |= arrived
            # Once the parameters have settled far from where the Hessian was taken, take another.
            settled = count > 0 and decrement.mean() < 1e-3 * objective.mean()
            far = abs(self.loss.mean() - self.refreshed_at) > 5e-3 * objective.mean()
            self.sampling &= count < steps  # If progress is slow, the estimate may be at fault.
            if done.all() or count == steps or (self.full and settled and far):
                return
            live = np.flatnonzero(~done)
            trial = (self.theta - lengths[:, None, None] * step)[live]
            rough = bool(self.single) and (decrement > 1e-7 * objective)[live].all() and count < 6
            A, weights = self.single if self.single and rough else (self.A, self.weights)
            weights = weights if len(live) == len(done) else weights[live]
            loss, gradient = self._evaluate(A, self.codes, trial, weights)
            noise = np.where(self.rough | rough, _ROUGH_NOISE, LOSS_NOISE)
            rise = loss + 0.5 * _dot(penalty * trial, trial) - objective[live]
            good = rise <= (noise * objective - 1e-4 * lengths * np.abs(decrement))[live]
            for b, excess in zip(live[~good], rise[~good], strict=True):
                lengths[b] = shortened(lengths[b], abs(decrement[b]), excess)
            moved = live[good]
            shift, change = np.zeros((2, *step.shape))
            shift[moved] = trial[good] - self.theta[moved]
            change[moved] = gradient[good] - self.gradient[moved]
            self.steps = [*self.steps[1 - _MEMORY :], (shift, change)]
            history = [*history[1 - _MEMORY :], _pair(shift, change, penalty)]
            previous[live] = np.where(good & (lengths[live] == 1), decrement[live], 0)
            self.theta[moved], self.loss[moved] = trial[good], loss[good]
            self.gradient[moved], lengths[moved], self.rough[moved] = gradient[good], 1, rough

    def _direction(self, slope: Floats, inverses: Floats, history: History) -> Floats:
        """The L-BFGS step of each problem, which starts from the inverted Hessian blocks."""

        def times_inverse(flat: Floats) -> Floats:
            step = inverses @ flat.reshape(len(flat), inverses.shape[1], -1, 1)
            step = step.reshape(slope.shape)
            if self.shared:
                step /= self.shares[:, None, None]
            if len(step[0]) > 1:
                step -= step.mean(axis=1, keepdims=True)
            return step.reshape(flat.shape)

        return two_loop(slope.reshape(len(slope), -1), history, times_inverse).reshape(slope.shape)


def two_loop(slope: Floats, history: History, times_inverse: Callable[[Floats], Floats]) -> Floats:
    """The L-BFGS recursion: `slope` times an inverse Hessian that past steps have corrected.

    Parameters lie along the last axis, and every other axis is a batch of problems.
    """
    parts = []
    for shift, change, rho in reversed(history):
        parts.append(rho * np.vecdot(shift, slope)[..., None])
        slope = slope - parts[-1] * change
    step = times_inverse(slope)
    for (shift, change, rho), part in zip(history, reversed(parts), strict=True):
        step += (part - rho * np.vecdot(change, step)[..., None]) * shift
    return step


def _pair(shift: Floats, change: Floats, penalty: Floats) -> tuple[Floats, Floats, Floats]:
    change = (change + penalty * shift).reshape(len(shift), -1)
    shift = shift.reshape(change.shape)
    return shift, change, reciprocal(_dot(shift, change))[:, None]


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1))
    return products
