"""An alarm, and how the chance of a false one is divided among the tests."""

from dataclasses import dataclass
from typing import Literal

# The error's test gets this part of delta, and the tests of drift share the rest.
ERROR_PART = 0.5
# Of the part for drift, the score gets this much, and the columns share the rest evenly.
SCORE_PART = 0.5


@dataclass(frozen=True)
class Alarm:
    """`column` is None for the error and for the model's score.

    Alarms are decided on whole batches, so the order within a batch never causes one. `row` is the
    first at which the evidence was strong enough, counted from 0 through all batches.
    """

    kind: Literal["error", "drift"]
    column: str | None
    row: int
    message: str
