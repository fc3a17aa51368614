"""The share of rows that a classifier gets wrong."""

import numpy as np

from eout.arrays import Array, Floats
from eout.measures.loss import Loss, new_rows


class ErrorRate(Loss):
    name = "zero_one"
    title = "error rate"
    is_share = True

    @property
    def key(self) -> str:
        return "error"

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        return np.asarray(np.not_equal(truth, predicted), dtype=float)

    def promise(self, model: str, upper: float, unit: str) -> str:
        return f"{model} is wrong on at most {self.amount(upper, up=True)} of {new_rows(unit)}"
