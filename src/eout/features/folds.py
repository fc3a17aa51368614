"""The development rows in folds, with the statistics that cross-validation runs on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic, Self

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.costs import Costs
from eout.features.basis import Layout
from eout.features.rows import Batch, Rows
from eout.features.scaling import Scaling
from eout.features.schemes import Dealt, Scheme
from eout.features.stacks import Stacked, TrainingStack
from eout.parallel.runner import Output, thread_map
from eout.stats.moments import Moments, Summary, merge_others

MOST_DENSE_COLUMNS = 1000
MOST_CELLS = 2**25  # of one array of per-fold statistics: 256 MB
ROWS_AT_ONCE = 8192  # small folds share a NumPy call, and large ones still fit the cache


@dataclass(frozen=True)
class Sides(Generic[Summary]):
    """A summary of each fold's training rows, of its validation rows, and of all rows."""

    training: list[Summary]
    validation: list[Summary]
    whole: Summary


@dataclass(frozen=True)
class Folds:
    """Rows, what their columns are, and how they are split. `n_classes` is 0 for regression.

    Moments are of the columns followed, in regression, by the target. Each is computed when first
    asked for, in one pass.
    """

    rows: Rows
    layout: Layout
    scheme: Scheme
    n_classes: int
    costs: Costs | None = None
    seed: int = 0
    # Where these rows are a sample: each class's column sums and size over all rows, if counted.
    class_totals: Sides[Floats] | None = None
    jobs: int = 1
    positive: int = 1  # of two classes, the one of interest

    def __len__(self) -> int:
        return len(self.scheme)

    def only(self, folds: slice) -> Self:
        """The same rows, with only these folds."""
        return replace(self, scheme=self.scheme[folds])

    @property
    def width(self) -> int:
        return len(self.layout.flag)

    @property
    def n_features(self) -> int:
        return len(self.layout.blocks)

    @property
    def streamed(self) -> bool:
        return not isinstance(self.rows, Batch)

    @property
    def forward(self) -> bool:
        """Whether each fold trains only on rows that are earlier than those it validates."""
        return isinstance(self.scheme, Dealt) and self.scheme.forward

    @cached_property
    def dense(self) -> bool:
        """Whether each fold can afford a full matrix of moments."""
        if self.streamed:
            return True
        wide = self.width > min(MOST_DENSE_COLUMNS, max(len(self.rows.sample.y), 200))
        return not wide and len(self) * self.width**2 <= MOST_CELLS

    def training_rows(self, fold: int) -> Ints:
        """Row numbers in the sample."""
        return self.scheme.training(fold, self.rows.sample.fold)

    def validation_rows(self, fold: int) -> Ints:
        """Row numbers in the sample."""
        return self.scheme.validation(fold, self.rows.sample.fold)

    def summaries(self, summarise: Callable[[Floats, Array], Summary]) -> Sides[Summary]:
        """One pass that gives `summarise(X, y)` of both sides of every fold, and of all rows."""
        pieces = self.rows.map_merge(partial(_pieces, self.scheme, summarise)).parts
        n = len(self)
        if not _shares_rows(self.scheme):
            return Sides(pieces[n:-1], pieces[:n], pieces[-1])
        others = merge_others(pieces)
        return Sides(others[:n], pieces[:n], others[n] + pieces[n])

    def weighted_summaries(
        self, summarise: Callable[[Floats, Array, Floats | None], Summary], weights: Floats | None
    ) -> Sides[Summary]:
        """The same with `summarise(X, y, weights)`. Only rows in memory can have weights."""
        if weights is None:
            return self.summaries(partial(_unweighted, summarise))
        sample = self.rows.sample
        numbered = replace(self, rows=replace(sample, y=np.arange(len(sample.y))))
        return numbered.summaries(lambda X, rows: summarise(X, sample.y[rows], weights[rows]))

    @cached_property
    def _moments(self) -> Sides[Moments]:
        return self.summaries(partial(summarise_rows, self.n_classes, False))

    @cached_property
    def _class_moments(self) -> Sides[Moments]:
        return self.summaries(partial(summarise_rows, self.n_classes, True))

    def has_moments(self, by_class: bool) -> bool:
        """Whether the pass that `raw_moments` needs has been made."""
        return ("_class_moments" if by_class else "_moments") in vars(self)

    def raw_moments(self, fold: int | None, *, by_class: bool = False) -> Moments:
        """Unscaled moments of a fold's training rows, or of all rows."""
        sides = self._class_moments if by_class else self._moments
        return sides.whole if fold is None else sides.training[fold]

    @cached_property
    def _stacked_moments(self) -> Moments:
        return Moments.stack(self._moments.training)

    @cached_property
    def scaling(self) -> Scaling:
        if self.dense:
            return Scaling.of_moments(self._stacked_moments, self.layout)
        X, folds = self.rows.sample.X, range(len(self))
        return Scaling.stack(
            [Scaling.of_rows(X[self.training_rows(f)], self.layout) for f in folds]
        )

    @cached_property
    def training_moments(self) -> Moments:
        """Standardised, by fold."""
        return self.scaling.moments(self._stacked_moments)

    @cached_property
    def validation_moments(self) -> Moments:
        """Standardised as the fold's training rows are, by fold."""
        return self.scaling.moments(Moments.stack(self._moments.validation))

    @cached_property
    def sizes(self) -> Floats:
        """The number of validation rows in each fold."""
        if self.streamed:
            return np.array([moments.weight for moments in self._moments.validation])
        return np.array([len(self.validation_rows(f)) for f in range(len(self))], float)

    @property
    def long(self) -> bool:
        """Whether one fold's training rows are enough work for a NumPy call, or for a thread."""
        return 2 * len(self.rows.sample.y) > ROWS_AT_ONCE

    @cached_property
    def training_stacks(self) -> list[tuple[slice, TrainingStack]]:
        """The sample's training rows, a few folds at a time."""
        sample, stacks = self.rows.sample, []
        by_column = np.empty(sample.X.shape[::-1])
        for first in range(0, len(sample.y), 512):
            by_column[:, first : first + 512] = sample.X[first : first + 512].T
        together = max(ROWS_AT_ONCE // len(sample.y), 1)
        keep = len(self) * sample.X.size <= MOST_CELLS
        for first in range(0, len(self), together):
            folds = slice(first, first + together)
            rows = [self.training_rows(fold) for fold in range(len(self))[folds]]
            stack = TrainingStack.of(by_column, sample.y, rows, self.scaling[folds], keep=keep)
            stacks.append((folds, stack))
        return stacks

    def over_training(self, work: Callable[[slice, TrainingStack], Output]) -> list[Output]:
        """`work` on each of the training stacks, on `jobs` threads."""
        jobs = self.jobs if self.long else 1
        return thread_map(lambda pair: work(*pair), self.training_stacks, jobs)

    @cached_property
    def _stacked_validation(self) -> Stacked:
        return _stack_validation(self.scheme, self.scaling, self.rows.sample)

    def over_validation(self, summarise: Callable[[Stacked], Summary]) -> Summary:
        """One pass over the validation rows of all folds."""
        if not self.streamed:
            return summarise(self._stacked_validation)
        return self.rows.map_merge(partial(_on_validation, self.scheme, self.scaling, summarise))


@dataclass(frozen=True)
class _Each(Generic[Summary]):
    parts: list[Summary]

    def __add__(self, other: "_Each[Summary]") -> "_Each[Summary]":
        return _Each([a + b for a, b in zip(self.parts, other.parts, strict=True)])


def _unweighted(
    summarise: Callable[[Floats, Array, Floats | None], Summary], X: Floats, y: Array
) -> Summary:
    return summarise(X, y, None)


def _shares_rows(scheme: Scheme) -> bool:
    return isinstance(scheme, Dealt) and not scheme.forward


def _pieces(
    scheme: Scheme, summarise: Callable[[Floats, Array], Summary], batch: Batch
) -> _Each[Summary]:
    """Each fold's validation rows; then the rows that are left over, or else each fold's training
    rows and all rows."""
    folds = range(len(scheme))
    pieces = [scheme.validation(fold, batch.fold) for fold in folds]
    if _shares_rows(scheme):
        left = np.ones(len(batch.y), bool)
        left[np.concatenate(pieces)] = False
        pieces.append(np.flatnonzero(left))
    else:
        pieces += [*(scheme.training(fold, batch.fold) for fold in folds), np.arange(len(batch.y))]
    return _Each([summarise(batch.X.take(rows, axis=0), batch.y[rows]) for rows in pieces])


def summarise_rows(n_classes: int, by_class: bool, X: Floats, y: Array) -> Moments:
    """The moments that folds keep, straight from rows."""
    if by_class:
        return Moments.stack([Moments.of(X[y == code]) for code in range(n_classes)])
    return Moments.of(X if n_classes else np.column_stack([X, y]))


def _stack_validation(scheme: Scheme, scaling: Scaling, batch: Batch) -> Stacked:
    rows = [scheme.validation(fold, batch.fold) for fold in range(len(scheme))]
    return Stacked.of(batch, rows, scaling)


def _on_validation(
    scheme: Scheme, scaling: Scaling, summarise: Callable[[Stacked], Summary], batch: Batch
) -> Summary:
    return summarise(_stack_validation(scheme, scaling, batch))
