"""How predictions made out of fold are scored and compared."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.costs import Costs
from eout.model.rules import LeastCost

# A probability counts as at least this, so that one wild row cannot outweigh the others.
LEAST_SHARE = 1e-4


@dataclass(frozen=True)
class Scorer:
    """Scores outputs for some validation rows, whose groups are `units`.

    Classes are scored by log loss, which rewards calibrated probabilities, unless a contender
    gives only `decisions`. Costs weigh the rows and tilt the probabilities. A predicted number
    counts as at least `floor`.
    """

    y: Array
    n_classes: int
    costs: Costs | None
    units: Ints | None
    decisions: bool
    floor: float = -np.inf

    @property
    def name(self) -> str:
        if not self.n_classes:
            return "squared_error"
        if self.decisions:
            return "zero_one" if self.costs is None else "cost"
        return "log_loss"

    def losses(self, outputs: Floats) -> Floats:
        """Each row's loss."""
        if self.n_classes and self.decisions:
            return self._errors(outputs)
        return self.losses_of(slice(None), self.essence(outputs))

    def essence(self, outputs: Floats) -> Floats:
        """All that the loss needs of each row's outputs, and linear in them, so that it can be
        averaged in their place: the number, or the stake on the true class and on all classes."""
        if not self.n_classes:
            return outputs
        stakes = self._costs.stakes()
        true = outputs[np.arange(len(outputs)), self.y] * stakes[self.y]
        return np.column_stack([true, outputs @ stakes])

    def losses_of(self, rows: Ints | slice, essence: Floats) -> Floats:
        """The losses of these rows. `essence` may have leading axes."""
        y = self.y[rows]
        if not self.n_classes:
            return np.asarray(np.square(np.maximum(essence[..., 0], self.floor) - y))
        share = essence[..., 0] / np.maximum(essence[..., 1], 1e-300)
        return np.asarray(-np.log(np.maximum(share, LEAST_SHARE)) * self._costs.of(y))

    def constant_losses(self) -> Floats:
        """Each row's loss under the best constant answer."""
        targets = np.eye(self.n_classes)[self.y] if self.n_classes else self.y[:, None]
        return self.losses(np.broadcast_to(targets.mean(axis=0), targets.shape))

    def error(self, outputs: Floats) -> float:
        """The figure that users know: the error rate, the cost per row, or the RMSE."""
        mean = float(self._errors(outputs).mean())
        return mean if self.n_classes else mean**0.5

    def gap(self, losses: Floats, rival: Floats) -> tuple[float, float]:
        """How much higher the mean of `losses` is than the rival's, and its standard error."""
        differences = losses - rival
        mean = differences.mean()
        spread = differences - mean
        if self.units is not None:
            spread = np.bincount(self.units, spread)
        # The squares of a huge target's squared errors would overflow.
        size = np.abs(spread).max() or 1.0
        return float(mean), float(size * np.linalg.norm(spread / size) / len(differences))

    def behind(self, losses: Floats, rival: Floats, errors: float, share: float = 0.0) -> bool:
        """Whether `losses` are worse by more than so many standard `errors` and a `share`."""
        gap, error = self.gap(losses, rival)
        return not gap <= max(errors * error, (share + 1e-12) * rival.mean())

    @property
    def mean_weight(self) -> float:
        """How much a row of a class weighs on average, which without costs is 1."""
        return float(self._costs.of(self.y).mean())

    @property
    def _costs(self) -> Costs:
        return self.costs or Costs({}, tuple(map(str, range(self.n_classes))))

    def _errors(self, outputs: Floats) -> Floats:
        if not self.n_classes:
            return self.losses(outputs)
        wrong = LeastCost(self.costs).decide(outputs) != self.y
        return np.asarray(wrong * self._costs.of(self.y))
