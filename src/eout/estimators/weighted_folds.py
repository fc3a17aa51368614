"""Folds whose rows have weights."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eout.arrays import Array, Floats
from eout.features.folds import Folds, Sides
from eout.features.stacks import Stacked
from eout.stats.moments import Moments


@dataclass(frozen=True)
class WeightedFolds(Folds):
    """`score_weights` count in every learner's errors. `fit_weights` count in the moments of a
    regression; a classifier must be given them itself."""

    fit_weights: Floats | None = None
    score_weights: Floats | None = None

    @cached_property
    def _moments(self) -> Sides[Moments]:
        if self.n_classes or (self.fit_weights is None and self.score_weights is None):
            return super()._moments
        fitted = self.weighted_summaries(_joint_moments, self.fit_weights)
        if self.score_weights is self.fit_weights:
            return fitted
        scored = self.weighted_summaries(_joint_moments, self.score_weights)
        return replace(fitted, validation=scored.validation)

    @cached_property
    def _stacked_validation(self) -> Stacked:
        stacked = super()._stacked_validation
        if self.score_weights is not None:
            for fold in range(len(self)):
                rows = self.validation_rows(fold)
                stacked.mask[fold, : len(rows)] = self.score_weights[rows]
        return stacked


def _joint_moments(X: Floats, y: Array, weights: Floats | None) -> Moments:
    return Moments.of(np.column_stack([X, y]), weights)
