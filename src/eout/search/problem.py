"""The development rows as a search sees them."""

from collections.abc import Callable
from dataclasses import dataclass

from eout.arrays import Ints
from eout.costs import Costs
from eout.features.basis import Basis
from eout.features.folds import Folds
from eout.learners.learner import Learner
from eout.model.rules import Clipped, LeastCost, Rule

VAST = 1500


@dataclass(frozen=True)
class View:
    """The rows in one basis: all of them, and a sample in memory. A small table is its sample."""

    basis: Basis
    folds: Folds
    sample: Folds


@dataclass(frozen=True)
class Problem:
    """`units` numbers each row of the sample by its group, if there are groups. Features in `keep`
    are in every model."""

    plain: View
    splines: View | None = None
    units: Ints | None = None
    keep: tuple[int, ...] = ()

    def view(self, learner: Learner) -> View:
        if not learner.splines:
            return self.plain
        assert self.splines is not None
        return self.splines

    @property
    def n_features(self) -> int:
        return self.plain.folds.n_features

    @property
    def n_classes(self) -> int:
        return self.plain.folds.n_classes

    @property
    def costs(self) -> Costs | None:
        return self.plain.folds.costs

    @property
    def vast(self) -> bool:
        """Whether the sample is so long and so wide that a fit on all of it takes seconds."""
        return bool(min(self.plain.sample.rows.sample.X.shape) > VAST)

    @property
    def never_negative(self) -> bool:
        """Whether the target is an amount that is not negative in any row of the sample."""
        return not self.n_classes and bool(self.plain.sample.rows.sample.y.min() >= 0)

    @property
    def rule(self) -> Rule:
        """How outputs become predictions during a search, which ignores any range."""
        return LeastCost(self.costs) if self.n_classes else Clipped(None, self.never_negative)


# Called with the name of the current step and the share of it that is done.
Progress = Callable[[str, float], None]


def silent(doing: str, done: float) -> None:
    """Ignores progress."""
