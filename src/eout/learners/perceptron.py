"""The perceptron learning algorithm, and the pocket algorithm that keeps its best weights."""

from collections.abc import Sequence

from eout.features.training import Training
from eout.learners.learner import Learner, Setting, linear
from eout.model.predictors import Predictor

PLA_EPOCHS = 100
POCKET_UPDATES = 2000


def fit_pla(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    from eout.solvers.perceptron import fit_perceptron

    # Development rows are in a seeded order already.
    run = fit_perceptron(
        training.Z, training.y, training.n_classes, max_epochs=PLA_EPOCHS, weights=training.weights
    )
    return [linear(training, "sign", run.coef, run.intercept)]


def fit_pocket(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    from eout.solvers import pocket

    run = pocket.fit_pocket(
        training.Z,
        training.y,
        training.n_classes,
        max_updates=POCKET_UPDATES,
        weights=training.weights,
        seed=training.folds.seed,
    )
    return [linear(training, "sign", run.coef, run.intercept)]


PLA = Learner("pla", fit_pla, regresses=False, probabilities=False, title="perceptron", linear=True)
POCKET = Learner(
    "pocket",
    fit_pocket,
    regresses=False,
    probabilities=False,
    title="pocket perceptron",
    linear=True,
)
