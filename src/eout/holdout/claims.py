"""From evidence to claims. This is the only place that divides delta, the chance of failing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eout.checks import check_confidence
from eout.measures.evidence import Evidence, Side
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class Claim:
    """The numbers that test rows give for one measure. Words are made from them elsewhere.

    `delta` is this claim's share of the chance that the statement which it belongs to fails.
    """

    measure: Measure
    outcomes: Outcomes
    # Whether the test rows chose the decisions that the measure is about.
    pays: bool
    confidence: float
    delta: float

    @cached_property
    def evidence(self) -> Evidence:
        return self.measure.evidence(self.outcomes)

    @cached_property
    def bounded(self) -> Evidence:
        """The evidence that limits rest on, which lacks any rows that a threshold was read from."""
        rest = self.outcomes.without_pivot() if self.pays else self.outcomes
        return self.evidence if rest is self.outcomes else self.measure.evidence(rest)

    @cached_property
    def observed(self) -> float | None:
        return self.evidence.observed()

    @property
    def side(self) -> Side:
        return self.measure.side()

    @cached_property
    def limit(self) -> float:
        """The one-sided limit, which holds together with the others of its statement."""
        return self.bounded.limit(self.delta, self.side)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The two-sided interval, which holds at the confidence on its own."""
        each = delta_of(self.outcomes, self.confidence, decisions=self.pays) / 2
        return self.bounded.limit(each, "lower"), self.bounded.limit(each, "upper")


def delta_of(outcomes: Outcomes, confidence: float, *, decisions: bool = True) -> float:
    """The chance of failing that one statement about these outcomes may have. One that is not
    about the `decisions` need not pay for how they were chosen."""
    return check_confidence(confidence) / (outcomes.candidates if decisions else 1)


def paid_p_value(p_value: float, outcomes: Outcomes) -> float:
    """A p-value about the decisions, raised to pay for how they were chosen."""
    return min(p_value * outcomes.candidates, 1.0)


def certify(
    outcomes: Outcomes, measures: Sequence[Measure], confidence: float, *, one_of: int = 1
) -> tuple[Claim, ...]:
    """A claim for each measure, with limits that all hold together at the confidence.

    Where several calls make one statement, as for several models on the same rows, each call says
    that it is `one_of` so many, and the limits of all of them hold together.
    """
    claims = []
    for measure in measures:
        pays = measure.needs in ("labels", "numbers") and measure.name != outcomes.spared
        delta = delta_of(outcomes, confidence, decisions=pays) / one_of / len(measures)
        claims.append(Claim(measure, outcomes, pays, float(confidence), delta))
    return tuple(claims)
