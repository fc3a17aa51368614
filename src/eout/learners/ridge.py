"""Ridge regression: least squares under a Gaussian prior, from moments alone."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.stacks import TrainingStack
from eout.features.training import Training
from eout.learners.criterion import Criterion
from eout.learners.learner import Learner, Setting, linear
from eout.learners.signed import signed
from eout.learners.state import State
from eout.learners.swept import Swept, scatter_of
from eout.learners.updated import Updated
from eout.model.predictors import Predictor
from eout.solvers.ridge import ridge_path, ridge_path_rows

ALPHAS = (1e4, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.1, 0.01)


def settings(folds: Folds) -> Sequence[Setting]:
    return [{"alpha": alpha} for alpha in ALPHAS]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    alphas = [setting["alpha"] for setting in settings]
    if training.wide:
        mean = training.y.mean(keepdims=True)
        path = ridge_path_rows(training.Z, (training.y - mean)[:, None], alphas)
    else:
        moments = training.moments()
        mean = moments.mean[-1:]
        path = ridge_path(moments.scatter[:-1, :-1], moments.scatter[:-1, -1:], alphas)
    return [linear(training, "identity", coef.T, mean) for coef in path]


def start(
    folds: Folds, criterion: Criterion, features: tuple[int, ...], alphas: Sequence[float] = ALPHAS
) -> State:
    if folds.dense:
        moments = folds.training_moments
        means, cross = moments.mean[:, -1], moments.scatter[:, -1:, :-1]
    else:
        means, cross = map(np.concatenate, zip(*folds.over_training(_with_target), strict=True))
    penalty = np.broadcast_to(np.array(alphas, float)[:, None], (1, len(alphas), folds.width))
    fits = Swept(scatter_of(folds), penalty, cross, partial(_with_intercept, means))
    return Updated(folds, criterion, features, fits.on(folds.layout.columns(features)))


def _with_target(folds: slice, rows: TrainingStack) -> tuple[Floats, Floats]:
    means = rows.y.sum(axis=1) / rows.mask.sum(axis=1)
    return means, (rows.y - means[:, None])[:, None] @ rows.Z.mT


def _with_intercept(means: Floats, weights: Floats, right: Floats) -> tuple[Floats, Floats]:
    return weights, np.zeros(weights.shape[:-1]) + means[:, None, None, None]


RIDGE = Learner(
    "ridge",
    partial(signed, fit),
    settings,
    start,
    classifies=False,
    merges=True,
    monotone=True,
    penalised=True,
    streams=True,
    title="ridge regression",
)
