"""The share of all rows that are flagged as positive."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Flagged(Measure):
    name = "flagged"
    title = "share flagged"
    is_share = True
    needs_positive = True
    undefined = "there are no test rows"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(outcomes.flagged, outcomes.draws)
