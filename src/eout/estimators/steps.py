"""The column-wise steps of a scikit-learn pipeline, learned in every fold at once.

Whatever their order, an imputer and any scalers come to `(x - centre) / scale`, with one `fill`
for the missing cells. Those three numbers follow from a few statistics of each column.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from eout.arrays import Bools, Floats, Ints
from eout.estimators.column_statistics import ColumnStatistics, greatest, least, median, mode

SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler)
_EPS = float(np.finfo(np.float64).eps)
_ORDER_STATISTICS = {"median": median, "most_frequent": mode}


def unwrapped(estimator: Any) -> tuple[tuple[Any, ...], Any]:
    """A pipeline's transformers and its last step; anything else is a last step alone."""
    if type(estimator) is not Pipeline or not estimator.steps:
        return (), estimator
    *steps, last = (step for _, step in estimator.steps)
    more, last = unwrapped(last)
    flat: list[Any] = []
    for step in steps:
        inner, final = unwrapped(step)
        flat += [one for one in (*inner, final) if one is not None and one != "passthrough"]
    return (*flat, *more), last


def unknown_step(steps: Sequence[Any]) -> Any:
    """The first step that `Prepared` cannot learn, or None.

    >>> unknown_step([SimpleImputer(), StandardScaler(), MinMaxScaler(clip=True)])
    MinMaxScaler(clip=True)
    """
    imputers = [step for step in steps if type(step) is SimpleImputer]
    return next((step for step in (*imputers[1:], *(s for s in steps if not _known(s)))), None)


def needs_numbers(step: Any) -> bool:
    """Whether this is a step that is known to refuse text."""
    averages = type(step) is SimpleImputer and step.strategy in ("mean", "median")
    return averages or type(step) in SCALERS


def _known(step: Any) -> bool:
    if type(step) not in (SimpleImputer, *SCALERS):
        return False
    try:
        step._validate_params()
    except ValueError:
        return False
    if type(step) is SimpleImputer:
        value = 0 if step.fill_value is None else step.fill_value
        nan = isinstance(step.missing_values, float) and np.isnan(step.missing_values)
        number = isinstance(value, Real) and np.isfinite(float(value))
        return nan and isinstance(step.strategy, str) and (step.strategy != "constant" or number)
    low, high = getattr(step, "feature_range", (0, 1))
    return bool(low < high) and not getattr(step, "clip", False)


@dataclass(frozen=True)
class Preparation:
    """What the steps learned, by (fold, column) and in the table's units.

    `mean` and `variance` are those of the training rows once filled. A column is `empty` if no
    training row has it, and `dropped` if the steps then leave it out, as they do an indicator of
    missing cells where the training rows have none.
    """

    fill: Floats
    centre: Floats
    scale: Floats
    mean: Floats
    variance: Floats
    empty: Bools
    dropped: Bools

    def __getitem__(self, folds: int | slice | Ints) -> "Preparation":
        return Preparation(*(getattr(self, field.name)[folds] for field in fields(self)))

    def rows(self, table: Floats) -> Floats:
        """One fold's output for a (column, row) table, as rows."""
        filled = np.where(np.isnan(table), self.fill[:, None], table)
        filled -= self.centre[:, None]
        filled /= self.scale[:, None]
        return np.ascontiguousarray(filled[~self.dropped].T)


@dataclass(frozen=True)
class Prepared:
    """Steps and their input. `table` is (column, row): X's columns, and then a 0/1 flag for each
    of those that are `holed`, if the imputer adds indicators."""

    steps: tuple[Any, ...]
    table: Floats
    holed: Ints
    indicators: bool

    @classmethod
    def of(cls, steps: tuple[Any, ...], X: Floats) -> Self | None:
        """None if X has an infinite cell, or a missing one that no step fills."""
        table = np.ascontiguousarray(X.T)
        missing = np.isnan(table)
        holed = np.flatnonzero(missing.any(axis=1))
        imputer = next((step for step in steps if type(step) is SimpleImputer), None)
        if np.isinf(table).any() or (len(holed) and imputer is None):
            return None
        if imputer is not None and imputer.add_indicator:
            return cls(steps, np.vstack([table, missing[holed]]), holed, True)
        return cls(steps, table, holed, False)

    @property
    def width(self) -> int:
        """The number of X's own columns."""
        return len(self.table) - self.indicators * len(self.holed)

    def outputs(self, blocks: Sequence[Ints]) -> Sequence[Ints]:
        """Each block of X's columns, followed by its indicators."""
        if not self.indicators:
            return blocks
        flag = np.full(self.width, -1)
        flag[self.holed] = np.arange(self.width, len(self.table))
        return [np.concatenate([block, flag[block][flag[block] >= 0]]) for block in blocks]

    def learn(self, trains: Sequence[Ints] | None) -> Preparation:
        """From each fold's training rows; None leaves out each row in turn."""
        state = _Learning(self, ColumnStatistics(self.table, trains))
        for step in self.steps:
            if type(step) is SimpleImputer:
                state.impute(step)
            elif type(step) is StandardScaler:
                state.standardise(step)
            else:
                state.bound(step)
        variance = state.squares / np.maximum(state.count, 1)
        return Preparation(
            state.fill, state.centre, state.scale, state.mean, variance, state.empty, state.dropped
        )


class _Learning:
    """The columns after some of the steps, with scikit-learn's rules for constants."""

    def __init__(self, prepared: Prepared, statistics: ColumnStatistics) -> None:
        self.prepared, self.statistics = prepared, statistics
        self.count, self.mean, self.squares = statistics.moments
        self.centre, self.scale = np.zeros_like(self.mean), np.ones_like(self.mean)
        self.fill, self.empty = self.mean.copy(), self.count == 0
        self.filled, self.dropped = np.zeros((2, *self.mean.shape), bool)

    def impute(self, step: SimpleImputer) -> None:
        holed, sizes = self.prepared.holed, self.statistics.sizes
        if step.strategy == "constant":
            self.fill = self.centre + self.scale * float(step.fill_value or 0)
        else:
            if step.strategy != "mean" and len(holed):
                statistic = _ORDER_STATISTICS[step.strategy]
                self.fill[:, holed] = self.statistics.order_statistic(statistic, holed)
            self.fill[self.empty] = self.centre[self.empty]
        share, gap = 1 - self.count / sizes, self.fill - self.mean
        self.squares = self.squares + gap**2 * self.count * share
        self.mean = np.where(self.empty, self.fill, self.mean + gap * share)
        self.filled, self.count = share > 0, np.broadcast_to(sizes, share.shape)
        self.dropped = self.empty & (not step.keep_empty_features)
        flags = slice(self.prepared.width, None)  # They are made here: no earlier step scaled them.
        self.centre[:, flags], self.scale[:, flags] = 0, 1
        self.dropped[:, flags] = self.mean[:, flags] == 0

    def standardise(self, step: StandardScaler) -> None:
        variance = self.squares / np.maximum(self.count, 1)
        rounding = (
            self.count * _EPS * variance + (self.count * _EPS * (self.mean - self.centre)) ** 2
        )
        if step.with_mean:
            self.centre = self.mean.copy()
        if step.with_std:
            self.scale = np.where(variance > rounding, np.sqrt(variance), self.scale)

    def bound(self, step: MinMaxScaler | MaxAbsScaler) -> None:
        low, high = self._extremes
        low = np.where(self.filled, np.fmin(low, self.fill), low)
        high = np.where(self.filled, np.fmax(high, self.fill), high)
        if type(step) is MaxAbsScaler:
            size = np.maximum(np.abs(low - self.centre), np.abs(high - self.centre))
        else:
            size = high - low
        self.scale = np.where(size >= 10 * _EPS * self.scale, size, self.scale)
        if type(step) is MinMaxScaler:
            bottom, top = step.feature_range
            self.scale /= top - bottom
            self.centre = np.nan_to_num(low) - bottom * self.scale

    @cached_property
    def _extremes(self) -> list[Floats]:
        return [self.statistics.order_statistic(one, slice(None)) for one in (least, greatest)]
