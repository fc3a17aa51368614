"""Precision, or positive predictive value: the share of flagged rows that are positive."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Precision(Measure):
    name = "precision"
    title = "precision"
    higher_is_better = True
    is_share = True
    needs_positive = True
    undefined = "no test row is flagged"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(outcomes.is_positive, outcomes.draws, among=outcomes.flagged)
