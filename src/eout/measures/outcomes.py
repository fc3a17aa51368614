"""What a model did on its test rows. Every measure is computed from this record alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Floats
from eout.measures.draws import Draws


@dataclass(frozen=True)
class Outcomes:
    """The truth and one model's predictions, as class codes or as numbers.

    A missing prediction is -1, or NaN in regression. The codes count through `labels`, and then
    through the `unseen` labels, which the test rows have and the model can never give.
    """

    truth: Array
    predicted: Array
    draws: Draws
    labels: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    # A column for each of `labels`, and the scores of the `positive` class, where there are any.
    probabilities: Floats | None = None
    scores: Floats | None = None
    # False for scores that no threshold has turned into predictions.
    decides: bool = True
    # Each row's subgroup, in one column for each --by.
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    # For each of those columns whose bands were cut on test rows, the rows that fixed the cuts.
    cut_on: Mapping[str, Bools] = field(default_factory=dict)
    # Under a rule that was fixed without these rows: those that it answers, and those whose truth
    # lies in its interval or set.
    answered: Bools | None = None
    covered: Bools | None = None

    # These two were fixed without the test rows.
    positive: int | None = None
    error_cap: float | None = None

    # If the test rows chose the decision rule, every limit on the decisions divides delta by the
    # number of `candidates`, and leaves out the `pivot` rows from which the threshold was taken.
    # The measure named `spared` does neither, since its rows played no part in the choice.
    candidates: int = 1
    pivot: Bools | None = None
    spared: str | None = None
    chose_threshold: bool = False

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

    @cached_property
    def is_positive(self) -> Bools:
        return np.asarray(self.truth == self.positive)

    @cached_property
    def flagged(self) -> Bools:
        """The rows predicted positive. Of two classes, a missing prediction is the wrong one."""
        wrongly = (self.predicted < 0) & ~self.is_positive & (len(self.labels) == 2)
        return np.asarray((self.predicted == self.positive) | wrongly)

    @property
    def sureness(self) -> Floats:
        """Each row's highest probability."""
        assert self.probabilities is not None
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def chance_of_truth(self) -> Floats:
        """The probability given to each row's true class."""
        assert self.probabilities is not None
        known = self.truth < len(self.labels)
        return np.asarray(self.probabilities[np.arange(len(known)), self.truth * known] * known)

    def with_probabilities(self, probabilities: Floats | None, positive: int | None) -> "Outcomes":
        """The same outcomes, whose scores are the probabilities of the `positive` class."""
        scores = None if probabilities is None or positive is None else probabilities[:, positive]
        return replace(self, probabilities=probabilities, scores=scores, positive=positive)

    def where(self, rows: Bools) -> "Outcomes":
        """The outcomes of some of the rows."""
        return replace(
            self,
            truth=self.truth[rows],
            predicted=self.predicted[rows],
            draws=self.draws.where(rows),
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            scores=None if self.scores is None else self.scores[rows],
            columns=self.columns.filter(rows) if self.columns.width else self.columns,
            cut_on={name: own[rows] for name, own in self.cut_on.items()},
            answered=None if self.answered is None else self.answered[rows],
            covered=None if self.covered is None else self.covered[rows],
            pivot=None if self.pivot is None else self.pivot[rows],
        )

    def without(self, *marked: Bools | None) -> "Outcomes":
        """The outcomes of the rows that none of these masks marks."""
        masks = [mask for mask in marked if mask is not None and mask.any()]
        return self.where(~np.logical_or.reduce(masks)) if masks else self

    def answering(self, constant: float) -> "Outcomes":
        """What always giving one answer, a class code or a number, would have done."""
        predicted = np.full(len(self.truth), constant)
        return replace(self, predicted=predicted, probabilities=None, scores=None, decides=True)

    def flagging(self, threshold: float) -> "Outcomes":
        """What answering the positive one of two classes at this score or more would have done."""
        assert self.scores is not None and self.positive is not None
        predicted = np.where(self.scores >= threshold, self.positive, 1 - self.positive)
        return replace(self, predicted=predicted, decides=True)
