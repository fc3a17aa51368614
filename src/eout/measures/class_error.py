"""The share of one class's rows that a classifier gets wrong."""

from dataclasses import dataclass

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class ClassError(Measure):
    code: int

    name = "class_error"
    title = "error rate of the class"
    is_share = True

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(outcomes.predicted != self.code, outcomes.draws, outcomes.truth == self.code)
