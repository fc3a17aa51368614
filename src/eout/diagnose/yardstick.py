"""The error that a diagnosis speaks of, and how its figures are worded."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats
from eout.measures.loss import Loss, absolute_errors
from eout.measures.registry import MEASURES
from eout.measures.squared_error import SquaredError
from eout.text import figure, percent

RMSE = "rmse"


@dataclass(frozen=True)
class Yardstick:
    """A mean over rows: of a `loss`, or else of the squared error, which may be shown as a root."""

    loss: Loss | None
    root: bool = False

    @classmethod
    def of(cls, loss: Loss) -> "Yardstick":
        """The certificate's own loss. A quantile is no mean, so the RMSE stands in for it."""
        return cls(loss) if loss.is_mean else cls(None, root=True)

    @property
    def name(self) -> str:
        return RMSE if self.root else (self.loss or SquaredError).name

    @property
    def worst_mistake(self) -> float:
        """The most that one mistake costs, where rows are right or wrong; otherwise 0."""
        loss = self.loss
        return loss.ceiling if loss is not None and (loss.classifies or loss.is_share) else 0.0

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        if self.loss is not None:
            return self.loss.per_row(truth, predicted)
        return np.square(np.minimum(absolute_errors(truth, predicted), 1e150))


def is_share(name: str) -> bool:
    """Whether the yardstick of this name is a share of rows."""
    return name != RMSE and MEASURES[name].is_share


def title_of(name: str) -> str:
    return "RMSE" if name == RMSE else MEASURES[name].title


def goal(value: float, name: str) -> str:
    """A value as something to reach, such as "5% error rate"."""
    amount = worded(value, name)
    return f"{amount} RMSE" if name == RMSE else MEASURES[name].goal(amount)


def shown(mean: float, name: str) -> float:
    """A mean of `Yardstick.per_row` in the yardstick's own units."""
    return float(max(mean, 0.0) ** 0.5 if name == RMSE else mean)


def worded(value: float, name: str) -> str:
    """
    >>> worded(0.1234, "zero_one"), worded(1234.5678, "rmse")
    ('12.3%', '1,235')
    """
    return percent(round(value, 4)) if is_share(name) else figure(value)


def round_count(count: float) -> int:
    """A forecast count to two significant digits, since the others would be noise.

    >>> round_count(12_345.6), round_count(7.2)
    (12000, 7)
    """
    return round(float(f"{count:.2g}"))
