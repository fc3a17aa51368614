"""The lasso as a scikit-learn regressor."""

from collections.abc import Iterator
from functools import cached_property, reduce
from operator import add
from typing import Any, Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.estimators.base import LinearRegressor, row_weights
from eout.estimators.dense import dense
from eout.estimators.lazy import validate_data
from eout.estimators.penalty import PenaltyMixin, path_scores
from eout.estimators.replayed import ReplayedRegressor
from eout.estimators.splits import (
    Split,
    is_leave_one_out,
    is_partition,
    make_splits,
    weighted_splits,
)
from eout.solvers.lasso import lasso_path, lasso_path_rows
from eout.stats.moments import BLOCK_ROWS, Moments, centred, joint_moments, merge_others

MOMENT_CELLS = 2**25  # The folds' moments are merged only if they fit in this many numbers.


class Lasso(PenaltyMixin, LinearRegressor):
    """Least squares with an L1 penalty, solved exactly: the MAP estimate under a Laplace prior.

    Minimises `sum(weight * (y - Xw - b)^2) / (2 sum(weight)) + alpha |w|_1`, as scikit-learn does.

    Parameters
    ----------
    alpha : a number of 0 or more, or a sequence to choose among; 0 gives least squares.
    fit_intercept : whether to fit an intercept, which is not penalised.
    cv : how a sequence is judged: a number of folds, "loo", a validation share, a splitter, or
        (train, test) pairs.
    scoring : a scorer's name or a `make_scorer`; None for squared error. Leave-one-out scores all
        its predictions together.

    Attributes
    ----------
    coef_, intercept_ : (p,) and a number.
    alpha_ : the penalty used. Of equal scores, the largest alpha wins.
    cv_errors_ : for a sequence, the mean squared error of each alpha, or minus its `scoring`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> lasso = Lasso(alpha=[10, 1, 0.01]).fit(X, 3 * X[:, 1])
    >>> lasso.alpha_, lasso.coef_.round(1)
    (0.01, array([0., 3., 0., 0.]))
    """

    def __init__(
        self, alpha: Any = 1.0, *, fit_intercept: bool = True, cv: Any = 5, scoring: Any = None
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.scoring = scoring

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose alpha if there are several, then fit all rows. `groups` stay whole in `cv`."""
        alphas = self._penalties()
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        weights = row_weights(sample_weight, len(y))
        problem = _LassoRows(dense(X), y.astype(np.float64), weights, bool(self.fit_intercept))

        def cv_errors() -> Floats:
            splits = weighted_splits(make_splits(self.cv, X, y, groups), weights)
            pooled = is_leave_one_out(self.cv, groups)
            if self.scoring is None and not pooled:
                return problem.squared_errors(splits, alphas)
            return -problem.scores(splits, alphas, self.scoring, pooled)

        self._choose_penalty(alphas, cv_errors)
        coef, intercept = problem.path(np.arange(len(y)), np.array([self.alpha_]), problem.whole)
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
        return self


class _LassoRows:
    """Checked rows, and the lasso on any part of them."""

    def __init__(self, X: Floats, y: Floats, weights: Floats | None, fit_intercept: bool) -> None:
        self._X, self._y, self._weights, self._fit_intercept = X, y, weights, fit_intercept
        self.whole: Moments | None = None  # The moments of all rows, once the folds' are merged.

    @cached_property
    def _by_column(self) -> Floats:
        return np.ascontiguousarray(np.column_stack([self._X, self._y]).T)

    def _block(self, rows: Ints) -> tuple[Floats, Floats | None]:
        weights = None if self._weights is None else self._weights[rows]
        return np.column_stack([self._X[rows], self._y[rows]]), weights

    def _moments(self, rows: Ints) -> Moments:
        parts = (rows[first : first + BLOCK_ROWS] for first in range(0, len(rows), BLOCK_ROWS))
        return reduce(add, map(self._block_moments, parts))

    def _block_moments(self, rows: Ints) -> Moments:
        # Consecutive rows need no gathering.
        own = rows if (np.diff(rows) != 1).any() else slice(rows[0], rows[-1] + 1)
        weights = None if self._weights is None else self._weights[own]
        return joint_moments(self._X[own], self._y[own][:, None], weights)

    def path(self, rows: Ints, alphas: Floats, moments: Moments | None) -> tuple[Floats, Floats]:
        """Weights and intercepts fitted to `rows`, whose moments may be known already."""
        if moments is None and len(rows) < self._X.shape[1]:
            weights = None if self._weights is None else self._weights[rows]
            shares = None if weights is None else weights / weights.mean()
            # The solver reads whole columns, so they are laid out contiguously from the start.
            mean, block = centred(self._by_column.take(rows, axis=1).T, shares, self._fit_intercept)
            coef = lasso_path_rows(block[:, :-1], block[:, -1], alphas)
        else:
            moments = moments or self._moments(rows)
            moments = moments if self._fit_intercept else moments.about_zero()
            mean, second = moments.mean, moments.scatter / moments.weight
            coef = lasso_path(second[:-1, :-1], second[-1, :-1], alphas)
        return coef, mean[-1] - coef @ mean[:-1]

    def _fits(
        self, splits: list[Split], alphas: Floats
    ) -> Iterator[tuple[Ints, Moments | None, Floats, Floats]]:
        """Each split's test rows, their moments if known, and the path of its training rows."""
        n, p = self._X.shape
        if n > p and len(splits) * p * p <= MOMENT_CELLS and is_partition(splits, n):
            folds = [self._moments(test) for _, test in splits]
            others = merge_others(folds)
            self.whole = folds[0] + others[0]
            for (train, test), fold, other in zip(splits, folds, others, strict=True):
                yield test, fold, *self.path(train, alphas, other)
        else:
            yield from ((test, None, *self.path(train, alphas, None)) for train, test in splits)

    def squared_errors(self, splits: list[Split], alphas: Floats) -> Floats:
        """Each alpha's mean over the splits, from the test rows' moments where that is quicker."""
        errors = []
        for test, fold, coef, intercept in self._fits(splits, alphas):
            # A residual is (x, y) . mix - intercept.
            mix = np.column_stack([-coef, np.ones(len(coef))])
            if fold and len(test) > mix.shape[1]:
                spread = np.maximum(((mix @ fold.scatter) * mix).sum(axis=1), 0) / fold.weight
                errors.append(spread + (mix @ fold.mean - intercept) ** 2)
            else:
                block, shares = self._block(test)
                errors.append(np.average((block @ mix.T - intercept) ** 2, 0, shares))
        means: Floats = np.mean(errors, axis=0)
        return means

    def scores(self, splits: list[Split], alphas: Floats, scoring: Any, pooled: bool) -> Floats:
        """Each alpha's mean score over the splits, or one score of all their predictions."""
        tests = [test for _, test in splits]
        outputs = [self._X[test] @ coef.T + b for test, _, coef, b in self._fits(splits, alphas)]
        if pooled:
            tests, outputs = [np.concatenate(tests)], [np.concatenate(outputs)]
        folds = zip(tests, outputs, strict=True)
        scoring = scoring or "neg_mean_squared_error"
        return path_scores(ReplayedRegressor(), scoring, folds, self._y, self._weights)
