"""Recall, or sensitivity: the share of positive rows that are flagged."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Recall(Measure):
    name = "recall"
    title = "recall"
    higher_is_better = True
    is_share = True
    needs_positive = True
    undefined = "no test row is positive"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(outcomes.flagged, outcomes.draws, among=outcomes.is_positive)
