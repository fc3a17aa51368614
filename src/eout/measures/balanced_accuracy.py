"""Balanced accuracy: the mean, over the classes, of the share of their rows that are right."""

from eout.measures.evidence import Evidence, MeanOfRates, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class BalancedAccuracy(Measure):
    name = "balanced_accuracy"
    title = "balanced accuracy"
    higher_is_better = True
    is_share = True
    undefined = "the test rows are all of one class"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        truth, right = outcomes.truth, outcomes.truth == outcomes.predicted
        codes = range(len(outcomes.labels) + len(outcomes.unseen))
        rates = tuple(rate(right, outcomes.draws, among=truth == code) for code in codes)
        return MeanOfRates(rates, outcomes.draws.n)
