"""The error rate among the rows on which a rule does not abstain."""

from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class AnsweredError(Measure):
    name = "answered_error"
    title = "error among answers"
    is_share = True
    undefined = "the model abstains on every test row"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        return rate(outcomes.truth != outcomes.predicted, outcomes.draws, among=outcomes.answered)

    def lacks(self, outcomes: Outcomes) -> str | None:
        if outcomes.answered is None:
            return "it takes certify --model, and a model that was saved with abstention"
        return None
