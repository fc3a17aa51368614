"""What a learner is fitted on: some features of one fold's training rows, or of all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.features.basis import Layout
from eout.features.folds import MOST_CELLS, Folds, summarise_rows
from eout.features.rows import Batch
from eout.features.scaling import Scaling
from eout.features.schemes import Scheme
from eout.stats.moments import Moments, Summary


@dataclass(frozen=True)
class Training:
    """`fold` is None for all rows. Moments and `map_merge` cover every row; `X`, `Z` and `y` are
    those of the sample, which is every row unless the folds are streamed. `held` columns are
    standardised to 0, so that a linear learner gives them no weight."""

    folds: Folds
    fold: int | None
    features: tuple[int, ...]
    held: tuple[int, ...] = ()

    @property
    def n_classes(self) -> int:
        return self.folds.n_classes

    @cached_property
    def columns(self) -> Ints:
        return self.folds.layout.columns(self.features)

    @cached_property
    def layout(self) -> Layout:
        return self.folds.layout.take(self.features)

    @cached_property
    def _sample(self) -> tuple[Floats, Array]:
        folds, sample = self.folds, self.folds.rows.sample
        X, y = _select(folds.scheme, self.fold, sample.narrowed(self.features, self.columns))
        return self._rescored(X), y

    def _rescored(self, X: Floats, rows: Ints | None = None) -> Floats:
        """The training rows, or these others, with level effects from the training rows alone."""
        folds, sample = self.folds, self.folds.rows.sample
        if not sample.scores.placed or folds.forward:
            return X
        training = np.arange(len(sample.y)) if self.fold is None else folds.training_rows(self.fold)
        return sample.scores.in_fold(X, self.columns, training, rows)

    @cached_property
    def scaling(self) -> Scaling:
        if self.folds.dense:
            scaling = Scaling.of_moments(self._raw_moments(by_class=False), self.layout)
        else:
            scaling = Scaling.of_rows(self._sample[0], self.layout)
        scale = scaling.scale.copy()
        scale[list(self.held)] = np.inf
        return replace(scaling, scale=scale)

    @cached_property
    def X(self) -> Floats:
        """Imputed rows, in the user's units."""
        return self.scaling.imputed(self._sample[0])

    @cached_property
    def Z(self) -> Floats:
        """Imputed and standardised rows."""
        return self.scaling.rows(self._sample[0])

    @property
    def y(self) -> Array:
        return self._sample[1]

    @property
    def weights(self) -> Floats | None:
        """What getting each row wrong costs, for learners that have no probabilities to weigh."""
        costs = self.folds.costs
        return None if costs is None else costs.training_weights(self.y)

    @property
    def wide(self) -> bool:
        """Whether to work from rows, because moments would be the larger."""
        return not self.folds.dense and len(self.columns) > len(self.y)

    def moments(self, *, by_class: bool = False) -> Moments:
        """Of the standardised columns, followed in regression by the target."""
        return self.scaling.moments(self._raw_moments(by_class=by_class))

    def _raw_moments(self, *, by_class: bool) -> Moments:
        folds = self.folds
        cells = len(folds) * folds.width**2 * (folds.n_classes if by_class else 1)
        if not folds.streamed and (not folds.dense or cells > MOST_CELLS):
            return summarise_rows(self.n_classes, by_class, *self._sample)
        if (
            folds.streamed
            and not folds.has_moments(by_class)
            and 2 * len(self.columns) < folds.width
        ):
            return self._own_class_moments if by_class else self._own_moments
        every = folds.raw_moments(self.fold, by_class=by_class)
        own = self.columns if self.n_classes else np.append(self.columns, folds.width)
        return Moments(every.weight, every.mean[..., own], every.scatter[..., own[:, None], own])

    @cached_property
    def _own_moments(self) -> Moments:
        return self.map_merge_raw(partial(summarise_rows, self.n_classes, False))

    @cached_property
    def _own_class_moments(self) -> Moments:
        return self.map_merge_raw(partial(summarise_rows, self.n_classes, True))

    def map_merge(self, summarise: Callable[[Floats, Array], Summary]) -> Summary:
        """One pass: `summarise(Z, y)` on every batch, merged."""
        return self.map_merge_raw(partial(_standardised, self.scaling, summarise))

    def map_merge_raw(self, summarise: Callable[[Floats, Array], Summary]) -> Summary:
        """The same on rows as the basis gives them, before imputation and scaling."""
        rows = self.folds.rows.narrowed(self.features, self.columns)
        return rows.map_merge(partial(_on_batch, self.folds.scheme, self.fold, summarise))

    def validation(self) -> tuple[Floats, Array]:
        """The fold's validation rows in the sample, as a model would be given them."""
        assert self.fold is not None
        sample, rows = self.folds.rows.sample, self.folds.validation_rows(self.fold)
        X = self._rescored(sample.X[rows].take(self.columns, axis=1), rows)
        return self.layout.with_gaps(X), sample.y[rows]


def _select(scheme: Scheme, fold: int | None, batch: Batch) -> tuple[Floats, Array]:
    if fold is None:
        return batch.X, batch.y
    rows = scheme.training(fold, batch.fold)
    return batch.X.take(rows, axis=0), batch.y[rows]


def _on_batch(
    scheme: Scheme, fold: int | None, summarise: Callable[[Floats, Array], Summary], batch: Batch
) -> Summary:
    return summarise(*_select(scheme, fold, batch))


def _standardised(
    scaling: Scaling, summarise: Callable[[Floats, Array], Summary], X: Floats, y: Array
) -> Summary:
    return summarise(scaling.rows(X), y)
