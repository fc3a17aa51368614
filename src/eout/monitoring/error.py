"""The test of whether the loss on labelled rows has passed its limit."""

from typing import Annotated, Self

import msgspec
import numpy as np

from eout.bounds.sequential import ODDS, grown, loss_factors
from eout.monitoring.alarms import Alarm
from eout.monitoring.batch import Batch
from eout.monitoring.losses import Scaled
from eout.text import figure, percent

Amount = Annotated[float, msgspec.Meta(ge=0)]


class ErrorWatch(msgspec.Struct, frozen=True):
    """`upper` is the limit, and `certified` its certificate's confidence, or None if the user chose
    it. `n` labelled draws have had the `total` scaled loss."""

    upper: Amount
    certified: float | None
    n: Annotated[int, msgspec.Meta(ge=0)] = 0
    total: Amount = 0.0
    wealth: tuple[Amount, Amount, Amount, Amount] = (0.0, 0.0, 0.0, 0.0)

    def evidence(self, delta: float) -> float:
        """An alarm is raised when this reaches 1."""
        return delta * sum(self.wealth) / len(ODDS)

    def after(
        self, batch: Batch, scaled: Scaled, delta: float, first_row: int
    ) -> tuple[Self, Alarm | None]:
        factors = loss_factors(batch.loss, batch.labelled, scaled.limit)
        wealths = grown(self.wealth, self.n, batch.labelled, factors)
        n, total = int(batch.labelled[-1]), float(batch.loss[-1])
        watch = msgspec.structs.replace(
            self, n=self.n + n, total=self.total + total, wealth=tuple(wealths[-1].tolist())
        )
        reached = delta * wealths.mean(axis=1) >= 1
        if not reached[-1]:
            return watch, None
        row = first_row + int(batch.ends[np.argmax(reached)]) - 1
        limit = amount(scaled, scaled.limit, up=True)
        passed = f"{self.whose} limit of {limit}"
        if not scaled.loss.is_mean:
            passed = f"the {limit} that {self.whose} limit allows"
        message = (
            f"The {scaled.title} has passed {passed}, at row {row:,}. It was "
            f"{amount(scaled, total / n)} in that batch."
        )
        return watch, Alarm("error", None, row, message)

    @property
    def whose(self) -> str:
        return "your" if self.certified is None else "its certified"


def amount(scaled: Scaled, mean: float, *, up: bool = False) -> str:
    """A mean of scaled losses, in the units that the user knows."""
    value = float(f"{mean * scaled.unit:.14g}")
    return percent(value, up=up) if scaled.is_share else figure(value, up=up)
