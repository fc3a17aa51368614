"""A loss: the measure that a certificate limits, defined by what each row costs."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from eout.arrays import Array, Floats
from eout.costs import Costs
from eout.measures.evidence import BoundedMean, Forecastable, Rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Loss(Measure):
    """The defaults are those of a loss whose mean over rows is certified.

    Two models are compared on the `size` of their losses or, where all mistakes are equal or the
    size has no bound, only on which of the two `wins` each row.
    """

    is_mean: ClassVar[bool] = True
    compared_by: ClassVar[Literal["size", "wins"]] = "wins"
    # The end of "A ... than B", where A's loss is the smaller.
    edge: ClassVar[str] = "is better"

    @abstractmethod
    def per_row(self, truth: Array, predicted: Array) -> Floats:
        """Each row's loss. A missing prediction (-1, or NaN in regression) is the worst one."""

    @abstractmethod
    def promise(self, model: str, upper: float, unit: str) -> str:
        """What a limit says, such as "this model is wrong on at most 5% of new rows"."""

    @property
    def classifies(self) -> bool:
        """Whether truth and predictions are class codes rather than numbers."""
        return self.needs == "labels"

    @property
    def ceiling(self) -> float:
        """The largest loss of one row."""
        return 1.0 if self.is_share else math.inf

    @property
    def costs(self) -> Costs | None:
        """The costs of mistakes, where the user gave any."""
        return None

    @property
    def settings(self) -> dict[str, Any]:
        """The fields of a certificate that say which loss of this kind it limits."""
        return {}

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What a limit on this loss takes on trust, besides independent draws."""
        return ()

    @property
    def described(self) -> str:
        """The title with the loss's settings."""
        return self.title

    @property
    def fault(self) -> str:
        """What a row with a loss is, for a loss that counts rows."""
        return "wrong"

    @property
    def mean_title(self) -> str:
        """A short name for the mean of `per_row`."""
        return "error" if self.is_share else self.title

    def scored(self, observed: float | None) -> str:
        """The end of "always answering no ...", where that answer has this loss."""
        return f"gets {self.amount(observed)}{' wrong' if self.classifies else ''}"

    def evidence(self, outcomes: Outcomes) -> Forecastable:
        losses, draws = self.per_row(outcomes.truth, outcomes.predicted), outcomes.draws
        if self.is_share and draws.unit == "rows":
            return Rate(int(np.count_nonzero(losses)), draws.n)
        return BoundedMean(draws.means(losses), self.ceiling)

    def lacks(self, outcomes: Outcomes) -> str | None:
        return None if outcomes.decides else super().lacks(outcomes)

    def check_targets(self, truth: Array) -> None:
        """Refuse true values that would void a certificate of this loss."""

    def clipped(self, predicted: Floats) -> Floats:
        """The predictions as the loss takes them."""
        return predicted

    def for_classes(self, keys: Sequence[str]) -> "Loss":
        """The same loss for class codes that count through these label keys."""
        return self


def new_rows(unit: str) -> str:
    """The rows that a limit is about, where the draws are of this unit."""
    return "the rows of a new group, on average" if unit == "groups" else "new rows"


def absolute_errors(truth: Array, predicted: Array) -> Floats:
    """How far each prediction is from the truth. A missing prediction is infinitely far."""
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.abs(np.asarray(predicted, dtype=float) - np.asarray(truth, dtype=float))
    return np.where(np.isnan(errors), np.inf, errors)
