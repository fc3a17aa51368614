"""The share of rows whose truth lies in the interval or the set of labels that a rule gives."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Coverage(Measure):
    name = "coverage"
    title = "coverage"
    higher_is_better = True
    is_share = True
    undefined = "there are no test rows"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        assert outcomes.covered is not None
        return rate(outcomes.covered, outcomes.draws)

    def lacks(self, outcomes: Outcomes) -> str | None:
        if outcomes.covered is None:
            return "it takes certify --model, and a model that was saved with intervals or sets"
        return None
