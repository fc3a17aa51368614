"""Specificity: the share of negative rows that are not flagged."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Specificity(Measure):
    name = "specificity"
    title = "specificity"
    higher_is_better = True
    is_share = True
    needs_positive = True
    undefined = "no test row is negative"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(~outcomes.flagged, outcomes.draws, among=~outcomes.is_positive)
