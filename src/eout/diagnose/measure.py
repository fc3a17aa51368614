"""The error that a diagnosis speaks of, and how its figures are worded."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eout.arrays import Array, Floats
from eout.losses import Loss
from eout.text import figure, percent

Name = Literal["zero_one", "cost", "tolerance", "squared_error", "rmse"]

WORDS = {
    "zero_one": "error rate",
    "cost": "cost per row",
    "tolerance": "share beyond the tolerance",
    "squared_error": "mean squared error",
    "rmse": "RMSE",
}


@dataclass(frozen=True)
class Measure:
    """A certificate's loss as a mean over rows. A quantile is no mean, so the RMSE stands in."""

    loss: Loss

    @property
    def name(self) -> Name:
        return "rmse" if self.loss.kind == "absolute_error_quantile" else self.loss.kind

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        losses = self.loss.per_row(truth, predicted)
        plain = self.name in ("rmse", "squared_error") and self.loss.range is None
        return np.square(np.minimum(losses, 1e150)) if plain else losses


def shown(mean: float, name: Name) -> float:
    """A mean of `Measure.per_row` in the measure's own units."""
    return float(max(mean, 0.0) ** 0.5 if name == "rmse" else mean)


def worded(value: float, name: Name) -> str:
    """
    >>> worded(0.1234, "zero_one"), worded(1234.5678, "rmse")
    ('12.3%', '1,235')
    """
    if name in ("zero_one", "tolerance"):
        return percent(round(value, 4))
    return figure(value)


def round_count(count: float) -> int:
    """A forecast count to two significant digits, since the others would be noise.

    >>> round_count(12_345.6), round_count(7.2)
    (12000, 7)
    """
    return round(float(f"{count:.2g}"))
