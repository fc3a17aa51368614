"""The one threshold, on one column, of least training error."""

from collections.abc import Sequence

import numpy as np

from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.model.predictors import Predictor, Trees
from eout.solvers.stump import fit_stump


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    split = fit_stump(training.X, training.y, training.n_classes, training.weights)
    votes = np.eye(training.n_classes)[[split.below, split.below, split.above]]
    constant = split.below == split.above
    tree = Trees(
        link="sign",
        intercept=np.zeros(training.n_classes),
        centre=training.scaling.centre,
        roots=np.array([0]),
        column=np.array([-1 if constant else split.column, -1, -1]),
        threshold=np.array([0.0 if constant else split.threshold, 0, 0]),
        left=np.array([1, 0, 0]),
        right=np.array([2, 0, 0]),
        value=votes,
    )
    return [tree]


STUMP = Learner(
    "stump",
    fit,
    regresses=False,
    probabilities=False,
    title="decision stump",
    linear=True,
    sparse=True,
)
