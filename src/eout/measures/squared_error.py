"""The mean squared error of predicted numbers, which can be certified within a known range."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.checks import as_number
from eout.errors import InputError
from eout.measures.loss import Loss, absolute_errors, new_rows
from eout.text import counted, figure


@dataclass(frozen=True)
class SquaredError(Loss):
    """Predictions are clipped to the range from `low` to `high`, which holds every target."""

    low: float
    high: float

    name = "squared_error"
    title = "mean squared error"
    needs = "numbers"
    compared_by = "size"

    @classmethod
    def within(cls, ends: Any) -> "SquaredError":
        """The loss for a user's range."""
        try:
            low, high = map(as_number, ends)
        except (TypeError, ValueError):
            low = high = np.nan
        # The square of the width must be a float too.
        if not 1e-150 < high - low < 1e150:
            raise InputError(f"--range needs two finite numbers, the lower first, not {ends!r}.")
        return cls(low, high)

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        truth = np.asarray(truth, dtype=float)
        worst = np.fmin(np.maximum(truth - self.low, self.high - truth), self.high - self.low)
        return np.square(np.minimum(absolute_errors(truth, self.clipped(predicted)), worst))

    def promise(self, model: str, upper: float, unit: str) -> str:
        return (
            f"{model}, clipped to {self._ends}, has a mean squared error of at most "
            f"{self.amount(upper, up=True)} (RMSE {figure(upper**0.5, up=True)}) on "
            f"{new_rows(unit)}"
        )

    @property
    def ceiling(self) -> float:
        return (self.high - self.low) ** 2

    @property
    def settings(self) -> dict[str, Any]:
        return {"range": (self.low, self.high)}

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (f"Every future target lies in {self._ends}.",)

    def check_targets(self, truth: Array) -> None:
        outside = truth[(truth < self.low) | (truth > self.high)]
        if len(outside):
            farthest = outside[np.argmax(np.maximum(self.low - outside, outside - self.high))]
            raise InputError(
                f"the target is outside --range {self.low:.15g} {self.high:.15g} in "
                f"{counted(len(outside), 'row')}, reaching {farthest:.15g}. "
                "Give a range that holds every value the target can take."
            )

    def clipped(self, predicted: Floats) -> Floats:
        return np.clip(predicted, self.low, self.high)

    @property
    def _ends(self) -> str:
        return f"[{self.low:.15g}, {self.high:.15g}]"
