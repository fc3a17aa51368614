"""How predictions made out of fold are scored and compared."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.costs import Costs
from eout.model.rules import LeastCost


@dataclass(frozen=True)
class Scorer:
    """Scores outputs for some validation rows, whose groups are `units`.

    Classes are scored by the Brier score, which is steadier than a count of errors, unless a
    contender gives only `decisions`. Costs weigh the rows and tilt the probabilities.
    """

    y: Array
    n_classes: int
    costs: Costs | None
    units: Ints | None
    decisions: bool

    @property
    def name(self) -> str:
        if not self.n_classes:
            return "squared_error"
        if self.decisions:
            return "zero_one" if self.costs is None else "cost"
        return "brier"

    def losses(self, outputs: Floats) -> Floats:
        """Each row's loss."""
        if not self.n_classes or self.decisions:
            return self._errors(outputs)
        gaps = self._costs.tilted(outputs)
        gaps[np.arange(len(gaps)), self.y] -= 1
        return np.asarray(np.square(gaps).sum(axis=1) / 2 * self._costs.of(self.y))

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
    def _costs(self) -> Costs:
        return self.costs or Costs({}, tuple(map(str, range(self.n_classes))))

    def _errors(self, outputs: Floats) -> Floats:
        if not self.n_classes:
            return np.square(outputs[:, 0] - self.y)
        wrong = LeastCost(self.costs).decide(outputs) != self.y
        return np.asarray(wrong * self._costs.of(self.y))
