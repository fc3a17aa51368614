"""From evidence to claims. This is the only place that divides delta, the chance of failing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from eout.arrays import Bools
from eout.checks import check_confidence
from eout.measures.evidence import Evidence, Side
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class Claim:
    """The numbers that test rows give for one measure. Words are made from them elsewhere.

    `delta` is this claim's share of the chance that the statement which it belongs to fails.
    `aside` marks rows that chose the subgroup which the claim is about.
    """

    measure: Measure
    outcomes: Outcomes
    # Whether the test rows chose the decisions that the measure is about.
    pays: bool
    confidence: float
    delta: float
    aside: Bools | None = None

    @cached_property
    def evidence(self) -> Evidence:
        return self.measure.evidence(self.outcomes)

    @cached_property
    def bounded(self) -> Evidence:
        """The evidence that limits rest on, without the rows that chose a threshold or a band."""
        rest = self.outcomes.without(self.aside, self.outcomes.pivot if self.pays else None)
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


def parts_beside_gate(gate: Sequence[Measure], spared: str | None) -> int:
    """By how much a threshold guarantee, and a condition on the `spared` measure, divide delta, so
    that a run passes with a false guarantee or a false condition with probability at most delta.

    A condition that ignores the threshold is true or false before any row is drawn. If it is false,
    its own test bounds the chance of passing, and if it is true it cannot fail. So it costs the
    guarantee nothing, and nor does any condition beside abstention, sets or intervals.

    The other conditions can be false at some thresholds only. Those that pay for the choice take
    half of delta in all. The guarantee takes the other half, or shares it with the spared measure.
    """
    names = {measure.name for measure in gate if measure.reads_decisions}
    return (2 if spared in names else 1) * (2 if names - {spared} else 1)


def certify(
    outcomes: Outcomes,
    measures: Sequence[Measure],
    confidence: float,
    *,
    one_of: int = 1,
    aside: Bools | None = None,
) -> tuple[Claim, ...]:
    """A claim for each measure, with limits that all hold together at the confidence.

    Where several calls make one statement, as for several models on the same rows, each call says
    that it is `one_of` so many, and the limits of all of them hold together.
    """
    claims = []
    for measure in measures:
        pays = measure.reads_decisions and measure.name != outcomes.spared
        delta = delta_of(outcomes, confidence, decisions=pays) / one_of / len(measures)
        claims.append(Claim(measure, outcomes, pays, float(confidence), delta, aside))
    return tuple(claims)
