"""The share of rows on which a predicted number is off by more than a tolerance."""

from dataclasses import dataclass
from typing import Any

from eout.arrays import Array, Floats
from eout.measures.loss import Loss, absolute_errors, new_rows


@dataclass(frozen=True)
class BeyondTolerance(Loss):
    tolerance: float

    name = "tolerance"
    title = "share beyond the tolerance"
    needs = "numbers"
    is_share = True

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        return (absolute_errors(truth, predicted) > self.tolerance).astype(float)

    def promise(self, model: str, upper: float, unit: str) -> str:
        return (
            f"{model} is {self.fault} on at most {self.amount(upper, up=True)} of {new_rows(unit)}"
        )

    @property
    def settings(self) -> dict[str, Any]:
        return {"tolerance": self.tolerance}

    @property
    def described(self) -> str:
        return f"share of errors above {self.tolerance:.15g}"

    @property
    def fault(self) -> str:
        return f"off by more than {self.tolerance:.15g}"

    @classmethod
    def goal(cls, amount: str) -> str:
        return f"{amount} of errors beyond the tolerance"
