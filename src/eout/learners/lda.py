"""Gaussian discriminant analysis with one covariance for all classes."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.class_statistics import ClassColumns
from eout.learners.criterion import Criterion
from eout.learners.learner import Learner, Setting, linear
from eout.learners.state import State
from eout.learners.swept import Swept, scatter_of
from eout.learners.updated import Updated
from eout.learners.work import moments_work
from eout.model.predictors import Predictor
from eout.solvers.gaussian import shared_discriminant
from eout.solvers.softmax import ABSENT

SHRINKAGES = (0.9, 0.5, 0.1, 0.01, 1e-4)


def settings(folds: Folds) -> Sequence[Setting]:
    return [{"shrinkage": shrinkage} for shrinkage in SHRINKAGES]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    moments = training.moments(by_class=True)
    fitted = (shared_discriminant(moments, setting["shrinkage"]) for setting in settings)
    return [linear(training, "logit", coef, intercept) for coef, intercept in fitted]


def start(
    folds: Folds,
    criterion: Criterion,
    features: tuple[int, ...],
    shrinkages: Sequence[float] = SHRINKAGES,
) -> State:
    """Class k has weights `Sigma^-1 mean_k`, with `Sigma = (1 - s) within + s diag(total)`."""
    classes = ClassColumns.by_fold(folds)
    sizes = classes.sizes[..., None]
    # A missing cell is imputed as 0.
    means = classes.counts * classes.means / np.maximum(sizes, 1)
    total = (classes.counts * (classes.variances + classes.means**2)).sum(axis=1)
    share = np.array(shrinkages, float)[:, None]
    # A constant column has mean 0 in every class, so any penalty gives it no weight.
    penalty = np.where(total[:, None] > 0, total[:, None] * share / (1 - share), 1.0)
    n = sizes.sum(axis=1, keepdims=True)
    priors = np.where(sizes > 0, np.log(np.maximum(sizes, 1) / n), ABSENT * 1e28)[..., 0]
    finish = partial(_discriminants, n / (1 - share), priors)
    fits = Swept(scatter_of(folds, np.sqrt(sizes) * means), penalty, means, finish)
    return Updated(folds, criterion, features, fits.on(folds.layout.columns(features)))


def _discriminants(
    factor: Floats, priors: Floats, solutions: Floats, means: Floats
) -> tuple[Floats, Floats]:
    weights = solutions * factor[..., None, None]
    intercept = priors[:, None, None] - np.vecdot(weights, means) / 2
    if priors.shape[1] > 2:
        return weights, intercept
    return np.diff(weights, axis=-2), np.diff(intercept, axis=-1)


LDA = Learner(
    "lda",
    fit,
    settings,
    start,
    regresses=False,
    merges=True,
    streams=True,
    most_columns=1000,
    title="linear discriminant",
    linear=True,
    work=moments_work,
)
