"""The past of a record, in a bounded number of periods."""

from collections.abc import Sequence
from typing import Self

import msgspec

MOST_PERIODS = 60


class Period(msgspec.Struct, frozen=True, array_like=True):
    """One batch, or several neighbours, whose `labelled` draws have the total scaled `loss`.

    Each evidence is the greatest that a batch of the period left, where 1 raises an alarm. `psi` is
    the mean of the score's population stability index over its rows.
    """

    rows: int
    labelled: int
    loss: float
    error_evidence: float
    drift_evidence: float
    psi: float

    def __add__(self, other: Self) -> Self:
        rows = self.rows + other.rows
        return type(self)(
            rows,
            self.labelled + other.labelled,
            self.loss + other.loss,
            max(self.error_evidence, other.error_evidence),
            max(self.drift_evidence, other.drift_evidence),
            short((self.psi * self.rows + other.psi * other.rows) / max(rows, 1)),
        )


def short(value: float) -> float:
    """As many digits as a chart needs."""
    return float(f"{value:.3g}")


def extended(history: Sequence[Period], latest: Period) -> list[Period]:
    """The history with one more batch. When it is full, its two shortest neighbours are joined.

    Labels for rows that were counted earlier bring no rows, and join the last period.
    """
    if history and not latest.rows:
        return [*history[:-1], history[-1] + latest]
    periods = list(history)
    if len(periods) >= MOST_PERIODS:
        i = min(range(len(periods) - 1), key=lambda i: periods[i].rows + periods[i + 1].rows)
        periods[i : i + 2] = [periods[i] + periods[i + 1]]
    return [*periods, latest]
