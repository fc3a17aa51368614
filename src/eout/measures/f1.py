"""F1: the harmonic mean of precision and recall."""

from dataclasses import dataclass

from eout.measures.evidence import Evidence, Side, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class F1(Measure):
    name = "f1"
    title = "F1"
    higher_is_better = True
    needs_positive = True
    undefined = "no test row is positive or flagged"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        positive, flagged = outcomes.is_positive, outcomes.flagged
        return _FromJaccard(rate(positive & flagged, outcomes.draws, among=positive | flagged))


@dataclass(frozen=True)
class _FromJaccard:
    """F1 is 2J / (1 + J), where J is the rate of true positives among the rows that are positive
    or flagged. It rises with J, so a limit on J is a limit on F1."""

    jaccard: Evidence

    @property
    def n(self) -> int:
        return self.jaccard.n

    @property
    def method(self) -> str:
        return self.jaccard.method

    def observed(self) -> float | None:
        j = self.jaccard.observed()
        return None if j is None else 2 * j / (1 + j)

    def limit(self, delta: float, side: Side) -> float:
        j = self.jaccard.limit(delta, side)
        return 2 * j / (1 + j)
