"""The marks that graded answers lose, such as a language model's: 1 minus their mean mark."""

import numpy as np

from eout.arrays import Array, Floats
from eout.measures.evidence import BoundedMean
from eout.measures.loss import Loss, new_rows
from eout.measures.outcomes import Outcomes
from eout.text import percent


class LostMarks(Loss):
    """The truth is the full mark, 1, and the predictions are the marks given."""

    name = "lost_marks"
    title = "mean share of marks lost"
    compared_by = "size"

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        return np.asarray(truth - predicted, dtype=float)

    def promise(self, model: str, upper: float, unit: str) -> str:
        return f"{model} loses at most {percent(upper, up=True)} of the marks on {new_rows(unit)}"

    @property
    def ceiling(self) -> float:
        return 1.0

    def evidence(self, outcomes: Outcomes) -> BoundedMean:
        return BoundedMean(outcomes.draws.means(outcomes.truth - outcomes.predicted), 1.0)
