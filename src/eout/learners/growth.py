"""Learners that improve round by round, so that one run gives the fit for any number of rounds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.model.links import linked
from eout.model.predictors import Link, Predictor


class Growth(Protocol):
    """A fit in progress, which keeps the scores of some watched rows up to date."""

    @property
    def link(self) -> Link: ...

    def advance(self, rounds: int) -> Floats:
        """Go on until this many rounds are done in all, and give the watched rows' scores."""
        ...

    def predictor(self) -> Predictor:
        """The fit so far."""
        ...


# From the training rows and the watched rows, whose missing cells are NaN.
Sprout = Callable[[Training, Floats], Growth]


def fit_grown(
    sprout: Sprout, training: Training, settings: Sequence[Mapping[str, float]]
) -> list[Predictor]:
    """The fit after each setting's rounds, which must rise."""
    growth, predictors = sprout(training, training.X[:0]), []
    for setting in settings:
        growth.advance(int(setting["rounds"]))
        predictors.append(growth.predictor())
    return predictors


def few_rounds(folds: Folds) -> Sequence[Mapping[str, float]]:
    """For a search that refits for every candidate. A race finds the rounds by itself."""
    return [{"rounds": rounds} for rounds in (20, 40, 80)]


@dataclass(frozen=True)
class Objective:
    """Squared error of the standardised target, or log loss. Two classes have one output.

    Scores begin at `start`, and are `centre + unit * score` in the user's units.
    """

    targets: Floats
    start: Floats
    n_classes: int
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, training: Training) -> Self:
        y, n_classes = training.y, training.n_classes
        if not n_classes:
            centre, unit = float(y.mean()), float(y.std()) or 1.0
            return cls(((y - centre) / unit)[:, None], np.zeros(1), 0, centre, unit)
        targets = np.eye(n_classes)[y]
        # A class that these rows lack still gets a finite score.
        logs = np.log(np.maximum(targets.sum(axis=0), 0.01) / len(y))
        if n_classes == 2:
            return cls(targets[:, 1:].copy(), np.diff(logs), 2)
        return cls(targets, logs, n_classes)

    @property
    def link(self) -> Link:
        return "logit" if self.n_classes else "identity"

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """The residuals, which are minus the gradient, and the diagonal of the Hessian."""
        if not self.n_classes:
            return self.targets - scores, np.ones_like(scores)
        if self.n_classes == 2:
            fitted = 1 / (1 + np.exp(np.minimum(-scores, 700)))
        else:
            fitted = linked(scores, "logit", self.n_classes)
        return self.targets - fitted, fitted * (1 - fitted)

    def in_units(self, scores: Floats) -> Floats:
        return self.centre + self.unit * scores


def filled(training: Training, X: Floats) -> Floats:
    """Rows with the training mean in missing cells, as trees read them."""
    return np.where(np.isnan(X), training.scaling.centre, X)
