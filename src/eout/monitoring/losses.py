"""The loss that is watched, as a number from 0 to 1 for each labelled row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Array, Floats
from eout.features.inputs import numbers
from eout.measures.error_quantile import QUANTILE
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.registry import loss_for
from eout.model.model import Model
from eout.table.labels import codes_of
from eout.tallies import Tally
from eout.text import counted, listed, quoted


class UnknownLabels(Tally[str]):
    code = "unknown_label"

    @property
    def shown(self) -> str:
        return listed([quoted(key, 30) for key in sorted(set(self.examples))], most=3)

    def message(self) -> str:
        return (
            f"{quoted(self.column)} has a label that the model never saw ({self.shown}) in "
            f"{counted(self.count, 'row')}: counted as wrong."
        )


def loss_of(model: Model) -> Loss:
    """The loss that the model's certificate is about."""
    options = ClaimOptions(cost=model.costs, tolerance=model.tolerance, range=model.range)
    return loss_for(
        model.task, options, list(dict.fromkeys([*model.class_keys, *(model.costs or ())]))
    )


@dataclass(frozen=True)
class Scaled:
    """A loss with an `upper` limit, restated as a mean of numbers in [0, 1].

    A limit on a percentile of the error says that few errors are above it, so those are counted.
    """

    loss: Loss
    upper: float

    @classmethod
    def of(cls, model: Model, upper: float) -> Self:
        return cls(loss_of(model), upper)

    @property
    def unit(self) -> float:
        """The watched quantity where every number is 1."""
        return self.loss.ceiling if self.loss.is_mean else 1.0

    @property
    def limit(self) -> float:
        """The largest mean of the numbers that the limit allows."""
        return self.upper / self.unit if self.loss.is_mean else round(1 - QUANTILE, 12)

    @property
    def is_share(self) -> bool:
        return self.loss.is_share or not self.loss.is_mean

    @property
    def title(self) -> str:
        if self.loss.is_mean:
            return self.loss.described
        return f"share of errors above {self.loss.amount(self.upper, up=True)}"

    def per_row(
        self, truth: pl.Series, predicted: Array, known: tuple[str, ...]
    ) -> tuple[Floats, list[UnknownLabels]]:
        """Each row's number, or NaN where it has no label. `known` are the model's class keys."""
        labelled, scaled = truth.is_not_null().to_numpy(), np.full(len(truth), np.nan)
        truth, loss, unknown = truth.drop_nulls(), self.loss, []
        if known:
            others = truth.filter(~truth.is_in(known))
            new = others.unique().sort().to_list()
            unknown = [UnknownLabels(truth.name, len(others), tuple(new[:9]))] if new else []
            values, loss = codes_of(truth, [*known, *new]), loss.for_classes([*known, *new])
        losses = loss.per_row(values if known else numbers(truth), predicted[labelled])
        scaled[labelled] = (losses / self.unit).clip(0, 1) if loss.is_mean else losses > self.upper
        return scaled, unknown
