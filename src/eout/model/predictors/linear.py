"""Scores that add up one term for each column."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.model.predictors.base import Link, Predictor, offsets


@dataclass(frozen=True)
class Linear(Predictor):
    """`intercept + d @ weights + d**2 @ squares + isnan(X) @ if_missing`, with `d = X - centre`.

    Only naive Bayes has the last two terms.
    """

    kind = "linear"
    lists_terms = True

    link: Link
    intercept: Annotated[Floats, "m"]
    centre: Annotated[Floats, "p"]
    weights: Annotated[Floats, "pm"]
    squares: Annotated[Floats | None, "pm"] = None
    if_missing: Annotated[Floats | None, "pm"] = None

    def scores(self, X: Floats) -> Floats:
        gaps = offsets(X, self.centre)
        scores = self.intercept + gaps @ self.weights
        if self.squares is not None:
            scores += np.square(gaps) @ self.squares
        if self.if_missing is not None:
            scores += np.isnan(X) @ self.if_missing
        return scores

    def used(self) -> Bools:
        terms = [self.weights, self.squares, self.if_missing]
        return np.asarray(np.hstack([term for term in terms if term is not None]).any(axis=1))

    def take(self, columns: Ints) -> Self:
        return replace(
            self,
            centre=self.centre[columns],
            weights=self.weights[columns],
            squares=None if self.squares is None else self.squares[columns],
            if_missing=None if self.if_missing is None else self.if_missing[columns],
        )
