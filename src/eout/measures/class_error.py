"""The share of one class's rows that a classifier gets wrong."""

from dataclasses import dataclass

import numpy as np

from eout.measures.evidence import Rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class ClassError(Measure):
    code: int

    name = "class_error"
    title = "error rate of the class"
    is_share = True

    def evidence(self, outcomes: Outcomes) -> Rate:
        truth, predicted = map(outcomes.draws.one_each, (outcomes.truth, outcomes.predicted))
        answers = predicted[truth == self.code]
        return Rate(int(np.count_nonzero(answers != self.code)), len(answers))
