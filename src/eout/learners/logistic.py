"""Logistic regression under a Gaussian prior, for two classes and more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eout.arrays import Array, Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.criterion import Criterion
from eout.learners.learner import Learner, Setting, linear
from eout.learners.logistic_updates import NewtonFits
from eout.learners.signed import signed
from eout.learners.state import State
from eout.learners.updated import Updated
from eout.model.predictors import Predictor
from eout.solvers.logistic import Derivatives, derivatives, logistic_path, newton

ALPHAS = (1000.0, 100.0, 20.0, 5.0, 1.0, 0.1, 0.01)
# A small sample that understates an effect also makes cross-validation choose a heavy penalty, so
# its probabilities are shrunk twice. Preferring these penalties keeps them calibrated.
USUAL = ({"alpha": 5.0}, {"alpha": 1.0})
SEARCH_ALPHA = 1.0
# This stands for a penalty of 0. It moves a finite weight by about a part in 1e9, and keeps the
# weights of a column that separates the classes, perhaps in one fold alone, from growing for ever.
LEAST_ALPHA = 1e-8
SOLVED_IN_FULL = 3


def settings(folds: Folds) -> Sequence[Setting]:
    return [{"alpha": alpha} for alpha in ALPHAS]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    alphas = [max(setting["alpha"], LEAST_ALPHA) for setting in settings]
    path = list(
        zip(*logistic_path(training.Z, training.y, training.n_classes, alphas), strict=True)
    )
    if training.folds.streamed:
        # Starting from the fit on the sample, few passes over all rows are needed.
        one_pass = partial(_one_pass, training)
        path = [newton(one_pass, *near, alpha) for near, alpha in zip(path, alphas, strict=True)]
    return [linear(training, "logit", coef, intercept) for coef, intercept in path]


def _one_pass(training: Training, coef: Floats, intercept: Floats) -> Derivatives:
    return training.map_merge(partial(_derivatives, coef, intercept))


def _derivatives(coef: Floats, intercept: Floats, Z: Floats, y: Array) -> Derivatives:
    return derivatives(Z, y, coef, intercept)


def start(
    folds: Folds,
    criterion: Criterion,
    features: tuple[int, ...],
    alpha: float = SEARCH_ALPHA,
    weights: Floats | None = None,
    compiled: bool = False,
) -> Updated:
    """The state that solves every candidate in full."""
    fits = NewtonFits.of(folds, folds.layout.columns(features), alpha, weights)
    compiled = compiled and weights is None and folds.n_classes > 2
    return Updated(folds, criterion, features, replace(fits, compiled=compiled))


@dataclass(frozen=True)
class Screened:
    """Gives every candidate one Newton step, and solves only the most promising in full.

    The others are reported as worse than those, in the order of their one-step errors.
    """

    exact: Updated

    @property
    def features(self) -> tuple[int, ...]:
        return self.exact.features

    def errors(self) -> Floats:
        return self.exact.errors()

    def peek(self, features: Sequence[int]) -> Floats:
        if len(features) <= SOLVED_IN_FULL:
            return self.exact.peek(features)
        exact = self.exact
        assert isinstance(exact.fits, NewtonFits)
        rough = Updated(exact.folds, exact.criterion, exact.features, exact.fits.one_step())
        errors = rough.peek(features)
        if exact.folds.long:
            # Akaike's correction: each fitted weight lowers the training loss by about one unit.
            sizes = [len(exact.folds.layout.blocks[j]) for j in features]
            weights = np.where(np.isin(features, exact.features), -1, 1) * sizes
            errors += (
                weights[:, None] * (exact.folds.n_classes - 1) * exact.criterion.weights.mean()
            )
        best = np.argsort(errors[:, 0], kind="stable")[:SOLVED_IN_FULL]
        # One step finds most of a gain, so a candidate with under half the leader's seldom wins.
        gains = self.errors()[0] - errors[best, 0]
        if gains[0] > 0:
            best = best[gains >= gains[0] / 2]
        solved = exact.peek([features[i] for i in best])
        errors += max(solved.max() - errors[best].max(), 0) + 1e-9 * solved.max()
        errors[best] = solved
        return errors

    def toggle(self, feature: int) -> State:
        return Screened(self.exact.toggle(feature))


def start_screened(folds: Folds, criterion: Criterion, features: tuple[int, ...]) -> State:
    return Screened(start(folds, criterion, features))


LOGISTIC = Learner(
    "logistic",
    partial(signed, fit),
    settings,
    start_screened,
    regresses=False,
    screens=True,
    streams=True,
    title="logistic regression",
    linear=True,
    monotone=True,
    penalised=True,
    usual=USUAL,
)
