"""Negative predictive value: the share of unflagged rows that are negative."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class NegativePredictiveValue(Measure):
    name = "npv"
    title = "NPV"
    higher_is_better = True
    is_share = True
    needs_positive = True
    undefined = "every test row is flagged"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(~outcomes.is_positive, outcomes.draws, among=~outcomes.flagged)
