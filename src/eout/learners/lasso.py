"""Linear and logistic regression under a Laplace prior, which sets some weights to exactly 0."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting, linear
from eout.learners.signed import signed
from eout.model.predictors import Predictor


def settings(folds: Folds) -> Sequence[Setting]:
    """Down from the penalty at which no standardised column can have weight, to a thousandth."""
    y = folds.rows.sample.y
    if folds.n_classes:
        top = len(y) / 2
    else:
        moments = Training(folds, None, ()).moments()
        top = float(np.sqrt(moments.scatter[-1, -1] / moments.weight))
    return [{"alpha": float(f"{top * share:.2g}")} for share in np.logspace(-0.25, -3, 12)]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    from eout.solvers.lasso import lasso_path, lasso_path_rows
    from eout.solvers.sparse_logistic import sparse_logistic_path

    alphas = np.array([setting["alpha"] for setting in settings])
    if training.n_classes:
        fitted = sparse_logistic_path(training.Z, training.y, training.n_classes, alphas, 1.0)
        return [linear(training, "logit", *pair) for pair in zip(*fitted, strict=True)]
    if training.wide:
        mean = training.y.mean(keepdims=True)
        path = lasso_path_rows(training.Z, training.y - mean, alphas)
    else:
        moments = training.moments()
        mean, gram = moments.mean[-1:], moments.scatter / moments.weight
        path = lasso_path(gram[:-1, :-1], gram[:-1, -1], alphas)
    return [linear(training, "identity", coef[None], mean) for coef in path]


def _rescaled(power: float, setting: Setting, share: float) -> Setting:
    """The best L1 penalty on a sum of losses (for classes) grows as the square root of the rows.
    On a mean of losses (for a number) it shrinks at that rate."""
    return {"alpha": setting["alpha"] * share**power}


_L1 = Learner(
    "lasso", partial(signed, fit), settings, linear=True, sparse=True, monotone=True, penalised=True
)
LASSO = replace(_L1, classifies=False, streams=True, rescaled=partial(_rescaled, -0.5))
SPARSE_LOGISTIC = replace(_L1, regresses=False, rescaled=partial(_rescaled, 0.5))
