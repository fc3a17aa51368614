"""How many held-out rows have each of a model's usual marks. `eout monitor` starts from these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Array, Bools
from eout.model.model import Model, Predictions
from eout.model.usual import Usual

# The score's percentiles come from this many rows, since some models are slow to apply.
SCORED_ROWS = 2000


def scores(model: Model, predictions: Predictions) -> pl.Series:
    """One value for each row: the predicted number, the second of two classes' probability, or
    else the key of the predicted class."""
    if not model.classes:
        return pl.Series(predictions.values, dtype=pl.Float64)
    if predictions.probabilities is not None and len(model.classes) == 2:
        return pl.Series(predictions.probabilities[:, 1])
    return pl.Series(model.class_keys).gather(predictions.values)


def usual_of(model: Model, frame: pl.DataFrame) -> tuple[Usual, ...]:
    """What is usual in these typed rows: for each of the model's columns, and then its score."""
    scored = model.apply(frame[:: -(-frame.height // SCORED_ROWS)])
    columns = (Usual.of(name, frame.get_column(name)) for name in model.features)
    return (*columns, Usual.of(None, scores(model, scored)))


def marks_of(usuals: Sequence[Usual], frame: pl.DataFrame, score: pl.Series) -> list[Bools]:
    """`Usual.marks` of each of these, for typed rows and their scores."""
    return [one.marks(score if one.column is None else frame[one.column]) for one in usuals]


def one_of_each(groups: Array, seed: int | Sequence[int]) -> Bools:
    """Marks one row of each group, at random. Those rows are independent if the groups are."""
    order = np.random.default_rng(seed).permutation(len(groups))
    drawn = np.zeros(len(groups), bool)
    drawn[order[np.unique(groups[order], return_index=True)[1]]] = True
    return drawn


@dataclass(frozen=True)
class Reference:
    """Of `n` independent rows, how many have each mark of each column and of the score.

    `score` is None if the rows were scored by another model than the saved one.
    """

    n: int
    columns: dict[str, list[int]]
    score: list[int] | None

    @classmethod
    def of(cls, model: Model, frame: pl.DataFrame, predictions: Predictions, kept: Bools) -> Self:
        marks = marks_of(model.usual, frame, scores(model, predictions))
        counts = {
            usual.column: np.count_nonzero(own & kept, axis=1).tolist()
            for usual, own in zip(model.usual, marks, strict=True)
        }
        columns = {name: own for name, own in counts.items() if name is not None}
        return cls(int(kept.sum()), columns, counts.get(None))

    def __add__(self, other: Self) -> Self:
        columns = {
            name: np.add(own, other.columns[name]).tolist() for name, own in self.columns.items()
        }
        score = np.add(self.score, other.score).tolist() if self.score and other.score else None
        return replace(self, n=self.n + other.n, columns=columns, score=score)
