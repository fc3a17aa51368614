"""The mean cost of a classifier's mistakes, where some classes cost more to miss than others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.checks import non_negative
from eout.costs import Costs
from eout.errors import InputError
from eout.measures.loss import Loss
from eout.text import did_you_mean, quoted


@dataclass(frozen=True)
class Cost(Loss):
    """`named` holds the costs under the labels as the user typed them, for the certificate."""

    table: Costs
    named: Mapping[str, float]

    name = "cost"
    title = "cost per row"
    compared_by = "size"

    @classmethod
    def of(
        cls, given: Mapping[Any, float], keys: Sequence[str], key: Callable[[Any], str] = str
    ) -> "Cost":
        """The loss for costs by label. `keys` are the classes, and `key` gives a label's key.

        >>> Cost.of({"yes": 5}, ["no", "yes"]).per_row(np.array([0, 1, 1]), np.array([1, 1, -1]))
        array([1., 0., 5.])
        """
        by_key: dict[str, float] = {}
        for label, cost in given.items():
            value = non_negative(cost, f"the cost of {quoted(label)}")
            if key(label) not in keys:
                raise InputError(
                    f"--cost names {quoted(label)}, but the target has no such label. "
                    + did_you_mean(str(label), keys)
                )
            if by_key.setdefault(key(label), value) != value:
                raise InputError(f"--cost gives {quoted(label)} two different costs. Keep one.")
        table = Costs(by_key, tuple(keys))
        if not any(table.values):
            raise InputError("--cost makes every mistake free. Give some label a cost above 0.")
        return cls(table, {str(label): float(cost) for label, cost in given.items()})

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        return np.asarray(self.table.of(truth) * np.not_equal(truth, predicted))

    def promise(self, model: str, upper: float, unit: str) -> str:
        row = "row of a new group" if unit == "groups" else "new row"
        return f"{model} costs at most {self.amount(upper, up=True)} per {row}, on average"

    @property
    def ceiling(self) -> float:
        """It is at least 1, since a label that no one has seen yet costs 1. So it follows from the
        user's options alone, never from which classes happen to be in a sample."""
        return max(1.0, *self.table.by_key.values())

    @property
    def costs(self) -> Costs:
        return self.table

    @property
    def settings(self) -> dict[str, Any]:
        return {"costs": dict(self.named)}

    def scored(self, observed: float | None) -> str:
        return f"costs {self.amount(observed)}"

    def for_classes(self, keys: Sequence[str]) -> "Cost":
        return replace(self, table=self.table.for_classes(keys))
