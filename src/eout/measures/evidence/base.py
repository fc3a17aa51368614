"""What every kind of evidence offers."""

import math
from typing import Literal, Protocol, SupportsFloat

Side = Literal["lower", "upper"]

# A forecast of the draws needed aims at this chance of reaching its target.
ASSURANCE = 0.8


class Evidence(Protocol):
    """What `n` independent draws say about one unknown quantity."""

    @property
    def n(self) -> int: ...

    @property
    def method(self) -> str:
        """The method's name in results."""

    def observed(self) -> float | None:
        """The sample's own value of the quantity, or None if it has no finite one."""

    def limit(self, delta: float, side: Side) -> float:
        """A limit that the true value is beyond with probability at most `delta`."""


class Forecastable(Evidence, Protocol):
    def draws_needed(self, target: float, delta: float) -> int | None:
        """How many draws like these would give an upper limit of `target`; None if none would."""


def finite(value: SupportsFloat) -> float | None:
    """A plain float for a result, which holds None where JSON could not hold the number."""
    return float(value) if math.isfinite(value) else None
