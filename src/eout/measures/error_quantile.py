"""The size that 90% of a model's errors stay within. It needs no bound on the target."""

from typing import Any

from eout.arrays import Array, Floats
from eout.measures.evidence import Quantile
from eout.measures.loss import Loss, absolute_errors, new_rows
from eout.measures.outcomes import Outcomes
from eout.text import percent

QUANTILE = 0.9


class ErrorQuantile(Loss):
    name = "absolute_error_quantile"
    title = f"{100 * QUANTILE:g}th percentile of absolute error"
    needs = "numbers"
    is_mean = False
    edge = "is more often closer"

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        return absolute_errors(truth, predicted)

    def promise(self, model: str, upper: float, unit: str) -> str:
        limit = self.amount(upper, up=True)
        return (
            f"{model} is off by at most {limit} on at least {percent(QUANTILE)} of {new_rows(unit)}"
        )

    @property
    def settings(self) -> dict[str, Any]:
        return {"quantile": QUANTILE}

    @property
    def mean_title(self) -> str:
        return "mean absolute error"

    def evidence(self, outcomes: Outcomes) -> Quantile:
        return Quantile(self.per_row(outcomes.truth, outcomes.predicted), QUANTILE, outcomes.draws)
