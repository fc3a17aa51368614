"""What a model did on its test rows. Every measure is computed from this record alone."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Floats
from eout.measures.draws import Draws


@dataclass(frozen=True)
class Outcomes:
    """The truth and one model's predictions, as class codes or as numbers.

    A missing prediction is -1, or NaN in regression. The codes count through `labels`, and then
    through the `unseen` labels, which the test rows have and the model can never give.
    `probabilities` has a column for each of `labels`, and `columns` holds other columns of the
    table. Both are kept only when something needs them.

    `candidates` is the number of decision rules or tasks among which these same rows chose. Every
    claim about the decisions pays for that choice with a smaller delta.
    """

    truth: Array
    predicted: Array
    draws: Draws
    labels: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    probabilities: Floats | None = None
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    candidates: int = 1

    @classmethod
    def of(
        cls,
        truth: Array,
        predicted: Array,
        groups: Array | None = None,
        labels: tuple[str, ...] = (),
    ) -> "Outcomes":
        """The outcomes of rows that are independent, or that are tied together by `groups`."""
        return cls(np.asarray(truth), np.asarray(predicted), Draws.of(len(truth), groups), labels)

    def where(self, rows: Bools) -> "Outcomes":
        """The outcomes of some of the rows."""
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            draws=self.draws.where(rows),
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            columns=self.columns.filter(rows) if self.columns.width else self.columns,
        )

    def answering(self, constant: float) -> "Outcomes":
        """What always giving one answer, a class code or a number, would have done."""
        return replace(self, predicted=np.full(len(self.truth), constant), probabilities=None)
