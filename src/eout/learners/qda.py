"""Gaussian discriminant analysis with a covariance for each class."""

from collections.abc import Sequence

from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.model.predictors import Predictor, Quadratic
from eout.solvers.gaussian import class_discriminants


def settings(folds: Folds) -> Sequence[Setting]:
    return [{"shrinkage": shrinkage} for shrinkage in (0.5, 0.1, 0.01, 0.001)]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    moments, scaling = training.moments(by_class=True), training.scaling
    fitted = (class_discriminants(moments, setting["shrinkage"]) for setting in settings)
    scale = scaling.scale
    return [
        Quadratic("logit", scaling.centre, means * scale, whiteners / scale[:, None], offsets)
        for means, whiteners, offsets in fitted
    ]


QDA = Learner(
    "qda",
    fit,
    settings,
    regresses=False,
    readable=False,
    streams=True,
    sharpening=True,
    most_columns=200,
    title="quadratic discriminant",
)
