"""What a recognised estimator would predict for held-out rows, found without refitting it.

An output is a regressor's prediction (m,) or a classifier's class scores (1 or K,). NaN marks the
rows for which only a refit is sure to give the estimator's own answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.sparse import issparse

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.dense import dense
from eout.estimators.mixed_columns import MixedColumns, RawColumns
from eout.estimators.naive_bayes import NaiveBayes
from eout.estimators.recognise import Recognised, recognise
from eout.estimators.ridge import MOST_FOLD_CELLS, fold_fits
from eout.estimators.splits import Split, training_summaries
from eout.solvers.gaussian import class_moments, shared_discriminant, standard_basis
from eout.solvers.gaussian_loo import shared_left_out
from eout.solvers.logistic import logistic_fold_paths
from eout.solvers.logistic_loo import logistic_left_out
from eout.solvers.naive_bayes import Tallies, class_scores
from eout.solvers.naive_bayes_loo import bayes_left_out
from eout.solvers.ridge_loo import LEAST_SLACK, RidgeFit
from eout.solvers.spectrum import reciprocal, significant
from eout.stats.moments import Moments


class _Learner(Protocol):
    def left_out(self) -> Floats: ...

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]: ...


@dataclass(frozen=True)
class HeldOut:
    """A recognised estimator on one table. `classes` and `codes` are None for a regressor."""

    learner: _Learner
    y: Array
    classes: Array | None = None
    codes: Ints | None = None

    def left_out(self) -> Floats:
        """Each row's output under a fit to all the others."""
        try:
            outputs = self.learner.left_out()
        except InputError:  # The classes are separable; a refit shows what the estimator does.
            return np.full((len(self.y), 1), np.nan)
        if self.codes is not None:
            outputs[np.bincount(self.codes)[self.codes] == 1] = np.nan
        return outputs

    def folds(self, splits: list[Split]) -> list[Floats | None]:
        """The outputs for each split's test rows; None where it must be refitted."""
        try:
            outputs = list(self.learner.folds(splits))
        except InputError:
            return [None] * len(splits)
        if self.codes is not None:
            K = self.codes.max() + 1
            for at, (train, _) in enumerate(splits):
                if not np.bincount(self.codes[train], minlength=K).all():
                    outputs[at] = None
        return outputs


def held_out(estimator: Any, X: Any, y: Any) -> HeldOut | None:
    """None for an estimator that is not recognised, and for unusual input, which is left to it."""
    found = recognise(estimator)
    if found is None:
        return None
    if found.own and found.learner == "naive_bayes":
        return _own_naive_bayes(estimator, X, y)
    if issparse(X) and found.own and found.learner != "lda":
        X = dense(X)
    X = _finite(X)
    if X is None or X.ndim != 2 or len(X) < 3:
        return None
    if found.learner == "ridge":
        Y = _finite(y)
        if Y is None or Y.ndim not in (1, 2) or Y.shape[1:] == (1,) or len(Y) != len(X):
            return None
        return HeldOut(_Ridge(found, X, Y.reshape(len(X), -1)), np.asarray(y))
    labels = _labels(y, len(X))
    if labels is None:
        return None
    _, classes, codes = labels
    if found.learner == "naive_bayes":
        no_levels = np.empty((len(X), 0), np.intp)
        bayes = _Bayes(X, no_levels, (), codes, len(classes), 1.0, found.var_smoothing)
        return HeldOut(bayes, *labels)
    if found.learner == "logistic":
        return HeldOut(_Logistic(found, X, codes, len(classes)), *labels)
    # A wide table's covariance is singular in every fold.
    return HeldOut(_Shared(found, X, codes, len(classes)), *labels) if X.shape[1] < len(X) else None


def _own_naive_bayes(estimator: NaiveBayes, X: Any, y: Any) -> HeldOut | None:
    smoothing = float(estimator.smoothing)
    cells = RawColumns.of(X)
    columns = MixedColumns.of(cells, estimator.categorical)
    numbers, levels, _ = columns.encode(cells)
    labels = _labels(y, len(numbers))
    if labels is None:
        return None
    _, classes, codes = labels
    bayes = _Bayes(numbers, levels, columns.widths, codes, len(classes), smoothing, None)
    return HeldOut(bayes, *labels)


def _finite(values: Any) -> Floats | None:
    if issparse(values):
        return None
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            return None
        numbers = np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError):
        return None
    return numbers if numbers.size and np.isfinite(numbers).all() else None


def _labels(y: Any, n: int) -> tuple[Array, Array, Ints] | None:
    """The labels, the classes and the codes, if y is plainly of two or more classes."""
    y = np.asarray(y)
    kind = y.dtype.kind
    if y.shape != (n,) or not (
        kind in "biuU"
        or (kind == "f" and np.isfinite(y).all() and (y == np.floor(y)).all())
        or (kind == "O" and all(isinstance(label, str) for label in y))
    ):
        return None
    classes, codes = np.unique(y, return_inverse=True)
    return (y, classes, codes) if 2 <= len(classes) < n - 1 else None


@dataclass(frozen=True)
class _Ridge:
    settings: Recognised
    X: Floats
    Y: Floats

    def left_out(self) -> Floats:
        fit = RidgeFit.of(self.X, self.Y, None, self.settings.fit_intercept)
        outputs, closeness = np.full(self.Y.shape, np.nan), self._closeness(fit)
        if closeness < 1:
            # Leaving out a row shrinks no eigenvalue by more than the row's slack.
            slack = max(LEAST_SLACK, closeness)
            for rows, residuals in fit.left_out(self.X, self.Y, [self.settings.alpha], None, slack):
                outputs[rows] = self.Y[rows] - residuals[:, 0]
        # If one target holds most of the variance, rounding swamps its prediction: refit it.
        squares = (self.Y - fit.y_mean) ** 2
        outputs[squares > 0.5 * squares.sum(axis=0)] = np.nan
        return outputs

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        fits = fold_fits(self.X, self.Y, splits, None, self.settings.fit_intercept)
        for fit, (_, test) in zip(fits, splits, strict=True):
            same = self._closeness(fit) < 1
            yield fit.predict(self.X[test], [self.settings.alpha])[:, 0] if same else None

    def _closeness(self, fit: RidgeFit) -> float:
        """Above 1, scikit-learn's least squares may drop a direction that the solver keeps."""
        if not len(fit.values):
            return 0.0
        return float(2 * self.settings.cutoff**2 * fit.values.max() / fit.values.min())


@dataclass(frozen=True)
class _Classifier:
    settings: Recognised
    X: Floats
    codes: Ints
    n_classes: int


class _Logistic(_Classifier):
    def left_out(self) -> Floats:
        alphas, intercept = [self.settings.alpha], self.settings.fit_intercept
        table = self.X, self.codes, self.n_classes
        return logistic_left_out(*table, alphas, fit_intercept=intercept)[:, 0]

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        alphas, intercept = [self.settings.alpha], self.settings.fit_intercept
        table = self.X, self.codes, self.n_classes
        paths = logistic_fold_paths(*table, alphas, splits, fit_intercept=intercept)
        for (_, test), (coef,), (offset,) in zip(splits, *paths, strict=True):
            yield self.X[test] @ coef.T + offset


class _Shared(_Classifier):
    def left_out(self) -> Floats:
        moments = class_moments(self.X, self.codes, self.n_classes)
        slack = max(LEAST_SLACK, 0.0 if self.settings.own else self._closeness(moments))
        return shared_left_out(self.X, self.codes, moments, slack)

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        n, p = self.X.shape
        few = len(splits) * self.n_classes * p**2 <= MOST_FOLD_CELLS
        each = (self._moments(train) for train, _ in splits)
        summaries = training_summaries(self._moments, splits, n) if few else each
        for moments, (_, test) in zip(summaries, splits, strict=True):
            if self.settings.own or self._same_in_scikit_learn(moments, test):
                coef, intercept = shared_discriminant(moments)
                yield self.X[test] @ coef.T + intercept
            else:
                yield None

    def _moments(self, rows: Ints) -> Moments:
        return class_moments(self.X[rows], self.codes[rows], self.n_classes)

    def _same_in_scikit_learn(self, moments: Moments, test: Ints) -> bool:
        if self._closeness(moments) >= 1:
            return False
        # The two disagree on a test row that breaks a collinearity of the training rows.
        rank = standard_basis(moments)[2].shape[1]
        if rank == self.X.shape[1]:
            return True
        return bool(rank == standard_basis(moments + self._moments(test))[2].shape[1])

    def _closeness(self, moments: Moments) -> float:
        """Above 1, scikit-learn's LDA may drop a direction that the solver keeps."""
        _, gaps, basis = standard_basis(moments)
        within = moments.scatter.sum(axis=0)
        # Its mean of a constant that is not a whole number has rounding error, which it then
        # standardises as if it were real variance.
        if (moments.mean[:, within.diagonal() == 0] % 1).any():
            return np.inf
        inverse = reciprocal(np.sqrt(within.diagonal()))
        values, vectors = significant(within * inverse * inverse[:, None])
        if len(values) != basis.shape[1] or not len(values):
            return np.inf
        if self.n_classes > 2:
            white = (gaps * inverse * np.sqrt(moments.weight)[:, None]) @ (vectors / values**0.5)
            between = np.linalg.svd(white, compute_uv=False)[: self.n_classes - 1]
            if between[-1] <= 2 * self.settings.cutoff * between[0]:
                return np.inf
        return float(2 * self.settings.cutoff**2 / values[0])


@dataclass(frozen=True)
class _Bayes:
    numbers: Floats
    levels: Ints
    widths: tuple[int, ...]
    codes: Ints
    n_classes: int
    smoothing: float
    var_smoothing: float | None

    def left_out(self) -> Floats:
        table = self.numbers, self.levels, self.codes
        return bayes_left_out(self._tally(slice(None)), *table, self.smoothing, self.var_smoothing)

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        summaries = training_summaries(self._tally, splits, len(self.codes))
        for tallies, (_, test) in zip(summaries, splits, strict=True):
            cells = self.numbers[test], self.levels[test]
            yield class_scores(tallies, *cells, self.smoothing, self.var_smoothing)

    def _tally(self, rows: Ints | slice) -> Tallies:
        cells = self.numbers[rows], self.levels[rows]
        return Tallies.of(*cells, self.widths, self.codes[rows], self.n_classes)
