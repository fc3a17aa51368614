"""Cross-validation the plain way: fit again for each set of features and each fold.

It serves every learner that has no update, and it is the reference for those that have one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.criterion import Criterion
from eout.learners.learner import Learner, Setting
from eout.learners.state import State, toggled
from eout.model.links import outputs
from eout.model.predictors import Linear, Predictor
from eout.parallel.runner import SERIAL, Runner
from eout.solvers.softmax import ABSENT


@dataclass(frozen=True)
class Refit:
    """`score` gives the errors, (sets, path), of several sets of features."""

    score: Callable[[list[tuple[int, ...]]], Floats]
    features: tuple[int, ...]

    def errors(self) -> Floats:
        return np.asarray(self.score([self.features])[0])

    def peek(self, features: Sequence[int]) -> Floats:
        return self.score([toggled(self.features, feature) for feature in features])

    def toggle(self, feature: int) -> State:
        return Refit(self.score, toggled(self.features, feature))


def refit(
    learner: Learner,
    folds: Folds,
    criterion: Criterion,
    features: tuple[int, ...],
    settings: Sequence[Setting] | None = None,
    runner: Runner = SERIAL,
) -> State:
    """The state of any learner, for folds that are in memory."""
    errors = partial(_errors, learner, settings or learner.settings(folds), criterion)
    return Refit(lambda sets: np.array(runner.map(errors, folds, sets)), features)


def fit(learner: Learner, training: Training, settings: Sequence[Setting]) -> Sequence[Predictor]:
    """A learner's predictors; with no features, the best constant."""
    if len(training.columns) or learner.own_constant:
        return learner.fit(training, settings)
    none = np.empty(0)
    if not training.n_classes:
        mean = training.moments().mean[-1:]
        return [Linear("identity", mean, none, np.empty((0, 1)))] * len(settings)
    counts = training.moments(by_class=True).weight
    if not learner.probabilities and training.folds.costs is not None:
        counts = counts * training.folds.costs.values
    priors = np.where(counts > 0, np.log(np.maximum(counts, 1e-300) / counts.sum()), ABSENT)
    priors = np.diff(priors) if len(priors) == 2 else priors
    constant = Linear("logit", priors, none, np.empty((0, len(priors))))
    return [constant if learner.probabilities else replace(constant, link="sign")] * len(settings)


def _errors(
    learner: Learner,
    settings: Sequence[Setting],
    criterion: Criterion,
    folds: Folds,
    features: tuple[int, ...],
) -> Floats:
    totals = []
    for fold in range(len(folds)):
        training = Training(folds, fold, tuple(sorted(features)))
        X, y = training.validation()
        scores = [_scores(one, X, folds.n_classes) for one in fit(learner, training, settings)]
        totals.append(criterion.loss(np.array(scores).mT[None], y[None], np.ones((1, len(y))))[0])
    return criterion.combine(np.array(totals))


def _scores(predictor: Predictor, X: Floats, n_classes: int) -> Floats:
    """Numbers, or log-probabilities up to a constant."""
    if not n_classes or predictor.link == "logit":
        return predictor.scores(X)
    return np.log(np.maximum(outputs(predictor, X, n_classes), 1e-300))
