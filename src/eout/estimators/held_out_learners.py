"""Each recognised learner's outputs for held-out rows of a table of numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.estimators.recognise import Recognised
from eout.estimators.ridge import MOST_FOLD_CELLS, fold_fits
from eout.estimators.splits import Split, training_summaries
from eout.solvers.gaussian import Basis, class_moments, shared_discriminant, standard_basis
from eout.solvers.gaussian_loo import shared_left_out
from eout.solvers.logistic import logistic_fold_paths
from eout.solvers.logistic_loo import logistic_left_out
from eout.solvers.naive_bayes import Tallies, class_scores, pooled
from eout.solvers.naive_bayes_loo import bayes_left_out
from eout.solvers.ridge_loo import LEAST_SLACK, RidgeFit
from eout.solvers.spectrum import reciprocal, significant
from eout.stats.moments import Moments


class Learner(Protocol):
    def left_out(self) -> Floats: ...

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]: ...


@dataclass(frozen=True)
class Task:
    """A learner's settings, with its targets (n, m) or class codes (n,), and the rows' weights."""

    settings: Recognised
    y: Array
    n_classes: int
    weights: Floats | None

    def on(self, X: Floats) -> Learner | None:
        settings, y, weights = self.settings, self.y, self.weights
        if settings.learner == "ridge":
            return _Ridge(settings, X, y, weights)
        if settings.learner == "logistic":
            return _Logistic(settings, X, y, self.n_classes, weights)
        if settings.learner == "naive_bayes":
            no_levels = np.empty((len(X), 0), np.intp)
            return Bayes(X, no_levels, (), y, self.n_classes, 1.0, settings.var_smoothing, weights)
        # A wide table's covariance is singular in every fold.
        usable = X.shape[1] < len(X) and weights is None
        return _Shared(settings, X, y, self.n_classes, None) if usable else None


@dataclass(frozen=True)
class _Ridge:
    settings: Recognised
    X: Floats
    Y: Floats
    weights: Floats | None

    def left_out(self) -> Floats:
        fit = RidgeFit.of(self.X, self.Y, self.weights, self.settings.fit_intercept)
        outputs, closeness = np.full(self.Y.shape, np.nan), self._closeness(fit)
        if closeness < 1 and (fit.left is None or self.weights is None or self.weights.all()):
            # Leaving out a row shrinks no eigenvalue by more than the row's slack.
            slack = max(LEAST_SLACK, closeness)
            alphas = [self.settings.alpha]
            for rows, residuals in fit.left_out(self.X, self.Y, alphas, self.weights, slack):
                outputs[rows] = self.Y[rows] - residuals[:, 0]
        # If one target holds most of the variance, rounding swamps its prediction: refit it.
        squares = (self.Y - fit.y_mean) ** 2
        outputs[squares > 0.5 * squares.sum(axis=0)] = np.nan
        return outputs

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        fits = fold_fits(self.X, self.Y, splits, self.weights, self.settings.fit_intercept)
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
    weights: Floats | None


class _Logistic(_Classifier):
    def left_out(self) -> Floats:
        alphas, intercept = [self.settings.alpha], self.settings.fit_intercept
        table = self.X, self.codes, self.n_classes
        scores = logistic_left_out(*table, alphas, weights=self.weights, fit_intercept=intercept)
        return scores[:, 0]

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        alphas, intercept = [self.settings.alpha], self.settings.fit_intercept
        table = self.X, self.codes, self.n_classes
        paths = logistic_fold_paths(
            *table, alphas, splits, weights=self.weights, fit_intercept=intercept
        )
        for (_, test), (coef,), (offset,) in zip(splits, *paths, strict=True):
            yield self.X[test] @ coef.T + offset


class _Shared(_Classifier):
    def left_out(self) -> Floats:
        moments = class_moments(self.X, self.codes, self.n_classes)
        standard = standard_basis(moments)
        slack = max(LEAST_SLACK, 0.0 if self.settings.own else self._closeness(moments, standard))
        return shared_left_out(self.X, self.codes, moments, standard, slack)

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
        standard = standard_basis(moments)
        if self._closeness(moments, standard) >= 1:
            return False
        # The two disagree on a test row that breaks a collinearity of the training rows.
        rank = standard[2].shape[1]
        if rank == self.X.shape[1]:
            return True
        return bool(rank == standard_basis(moments + self._moments(test))[2].shape[1])

    def _closeness(self, moments: Moments, standard: Basis) -> float:
        """Above 1, scikit-learn's LDA may drop a direction that the solver keeps."""
        _, gaps, basis = standard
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
class Bayes:
    numbers: Floats
    levels: Ints
    widths: tuple[int, ...]
    codes: Ints
    n_classes: int
    smoothing: float
    var_smoothing: float | None
    weights: Floats | None

    def left_out(self) -> Floats:
        if self.weights is not None:
            return np.full((len(self.codes), 1), np.nan)
        table = self.numbers, self.levels, self.codes
        return bayes_left_out(self._tally(slice(None)), *table, self.smoothing, self.var_smoothing)

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        summaries = training_summaries(self._tally, splits, len(self.codes))
        for tallies, (train, test) in zip(summaries, splits, strict=True):
            cells, share = (self.numbers[test], self.levels[test]), self.var_smoothing
            if share is not None and self.weights is not None:
                # scikit-learn takes the largest variance without the weights.
                weighted = pooled(tallies.counts, tallies.means, tallies.variances)[1].max()
                share *= self.numbers[train].var(axis=0).max() / (weighted or 1)
            yield class_scores(tallies, *cells, self.smoothing, share)

    def _tally(self, rows: Ints | slice) -> Tallies:
        cells = self.numbers[rows], self.levels[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Tallies.of(*cells, self.widths, self.codes[rows], self.n_classes, weights)
