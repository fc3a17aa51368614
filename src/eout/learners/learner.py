"""What eout needs to know of a way to learn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.state import Start
from eout.model.predictors import Linear, Link, Predictor

Setting = Mapping[str, float]


def no_settings(folds: Folds) -> Sequence[Setting]:
    return [{}]


@dataclass(frozen=True)
class Learner:
    """`fit` gives a predictor for each of some `settings`, which run from simplest to richest.

    `start` gives a state that a search can update; without one a search refits. If the learner
    `merges`, that state runs on merged statistics of all rows and covers every setting. A learner
    that `streams` fits on every row of a table too large for memory, and others on its sample.
    A `readable` model can be written out and checked by hand. `sharpening` tunes its probabilities
    on the folds. Past `most_columns`, only the most important features are offered.
    """

    name: str
    fit: Callable[[Training, Sequence[Setting]], Sequence[Predictor]]
    settings: Callable[[Folds], Sequence[Setting]] = no_settings
    start: Start | None = None
    classifies: bool = True
    regresses: bool = True
    readable: bool = True
    probabilities: bool = True
    splines: bool = False
    merges: bool = False
    streams: bool = False
    sharpening: bool = False
    most_columns: int | None = None
    title: str = ""  # what reports call it, if not by its name
    linear: bool = False  # its classifiers separate the classes by hyperplanes


def linear(training: Training, link: Link, coef: Floats, intercept: Floats) -> Linear:
    """The predictor, in the user's units, of `coef` (outputs, columns) on standardised rows."""
    scaling = training.scaling
    return Linear(link, intercept, scaling.centre, (coef / scaling.scale).T)
