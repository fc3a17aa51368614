"""What a learner declares. Other modules ask these fields, and never test its name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.growth import Sprout
from eout.learners.state import Start
from eout.learners.work import FitSize, linear_work
from eout.model.predictors import Linear, Link, Predictor

Setting = Mapping[str, float]


def no_settings(folds: Folds) -> Sequence[Setting]:
    return [{}]


@dataclass(frozen=True)
class Learner:
    """`fit` gives a predictor for each of some `settings`, which run from simplest to richest.

    `start` gives a state that a search can update; without one a search refits. `sprout` gives a
    fit that grows round by round, so that a race finds its `rounds` by stopping early.
    """

    name: str
    fit: Callable[[Training, Sequence[Setting]], Sequence[Predictor]]
    settings: Callable[[Folds], Sequence[Setting]] = no_settings
    start: Start | None = None
    sprout: Sprout | None = None
    classifies: bool = True
    regresses: bool = True
    readable: bool = True  # its model can be written out and checked by hand
    probabilities: bool = True
    splines: bool = False  # it takes each number as a spline
    merges: bool = False  # its state runs on merged statistics of all rows, for every setting
    screens: bool = False  # its state solves only the most promising candidates in full
    streams: bool = False  # it fits on every row of a streamed table, and not on a sample
    sharpening: bool = False  # its probabilities are tuned on the folds
    most_columns: int | None = None  # past this, it gets only the most important features
    default_classes: int | None = None  # past this many, it is too slow to be tried by default
    title: str = ""  # what reports call it, if not by its name
    linear: bool = False  # its classifiers separate the classes by hyperplanes
    flexible: bool = False  # it can approach any function, given enough rows
    sparse: bool = False  # it leaves features out by itself
    monotone: bool = False  # its models obey the layout's directions
    penalised: bool = False  # its one setting is the penalty that --penalty fixes
    own_constant: bool = False  # `fit` also takes no features
    most_classes: int | None = None
    work: Callable[[FitSize], float] = linear_work
    row_memory: int = 0  # numbers that a fit holds for each row, besides its matrix
    # The setting for a fit on a share of the rows that it was tuned on, if that differs.
    rescaled: Callable[[Setting, float], Setting] | None = None
    no_sql: str = ""  # why its models are not exported to SQL, though their predictor could be
    # Settings that are kept unless another is measurably better.
    usual: tuple[Setting, ...] = field(default=(), hash=False)
    log_target: bool = False  # it fits the target's logarithm, so the target must be positive
    fault: Callable[[], str] = str  # why the library that it needs cannot load, if it cannot


def linear(training: Training, link: Link, coef: Floats, intercept: Floats) -> Linear:
    """The predictor, in the user's units, of `coef` (outputs, columns) on standardised rows."""
    scaling = training.scaling
    return Linear(link, intercept, scaling.centre, (coef / scaling.scale).T)
