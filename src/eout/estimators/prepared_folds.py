"""Folds whose filling and scaling are those of a pipeline's steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.estimators.column_statistics import middles
from eout.estimators.steps import Preparation, Prepared
from eout.estimators.weighted_folds import WeightedFolds
from eout.features.basis import Layout
from eout.features.rows import Batch
from eout.features.scaling import Scaling
from eout.features.schemes import Scheme
from eout.learners.state import State, toggled


@dataclass(frozen=True, kw_only=True)
class PreparedFolds(WeightedFolds):
    """`learned` is the steps' filling and scaling, so the learners see no missing cell."""

    learned: Scaling
    prepared: Prepared
    preparation: Preparation

    @classmethod
    def of(
        cls,
        prepared: Prepared,
        preparation: Preparation,
        blocks: Sequence[Ints],
        batch: Batch,
        scheme: Scheme,
        n_classes: int,
    ) -> Self:
        """`blocks` are each feature's columns of `prepared.table`; `batch` gives y and marks."""
        p, holed = prepared.width, prepared.holed
        width, own = p + len(holed), slice(len(prepared.table))
        flag, fill, matrix = np.full(width, -1), np.zeros(width), np.empty((len(batch.y), width))
        matrix[:, :p] = prepared.table[:p].T
        shift, centre = np.zeros((2, len(scheme), width))
        if len(holed):
            cells = prepared.table[holed]
            flag[holed], fill[holed], missing = np.arange(p, width), middles(cells), np.isnan(cells)
            matrix[:, holed] = np.where(missing, fill[holed, None], cells).T
            matrix[:, p:] = missing.T
            shift[:, holed] = preparation.fill[:, holed] - fill[holed]
        # Every learner here has an intercept, so centring changes no prediction. Nor does a column
        # that is constant in the training rows, which an infinite scale makes exactly 0.
        scale = np.full(centre.shape, np.inf)
        centre[:, own] = preparation.mean
        scale[:, own] = np.where(preparation.variance > 0, preparation.scale, np.inf)
        layout = replace(Layout.raw(width), blocks=tuple(blocks))
        learned = Scaling(flag, shift, centre, scale, fill)
        steps: dict[str, Any] = {"prepared": prepared, "preparation": preparation}
        return cls(replace(batch, X=matrix), layout, scheme, n_classes, learned=learned, **steps)

    def only(self, folds: slice) -> Self:
        learned, preparation = self.learned[folds], self.preparation[folds]
        return replace(self, scheme=self.scheme[folds], learned=learned, preparation=preparation)

    def outputs(self, fold: int, columns: Ints) -> Floats:
        """These columns of all rows, exactly as a fold's steps give them."""
        own = self.preparation[fold]
        unwanted = np.bincount(columns, minlength=len(own.dropped)) == 0
        return replace(own, dropped=own.dropped | unwanted).rows(self.prepared.table)

    @cached_property
    def scaling(self) -> Scaling:
        if self.fit_weights is None or self.n_classes:
            return self.learned
        mean = self._stacked_moments.mean[:, : self.width]
        return replace(self.learned, centre=mean + self.learned.shift * mean[:, self.learned.flag])


@dataclass(frozen=True)
class Varying:
    """Leaves unscored each set whose features are all `flat` (fold, feature) in some fold.

    Estimators differ on such a set: some predict a constant, and some fail.
    """

    state: State
    flat: Bools

    @property
    def features(self) -> tuple[int, ...]:
        return self.state.features

    def errors(self) -> Floats:
        return self.state.errors() + self._mark(self.features)

    def peek(self, features: Sequence[int]) -> Floats:
        marks = [[self._mark(toggled(self.features, feature))] for feature in features]
        return np.asarray(self.state.peek(features) + marks)

    def toggle(self, feature: int) -> State:
        return Varying(self.state.toggle(feature), self.flat)

    def _mark(self, features: tuple[int, ...]) -> float:
        return np.nan if features and self.flat[:, features].all(axis=1).any() else 0.0
