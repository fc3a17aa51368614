"""The lasso as a scikit-learn regressor."""

from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import validate_data

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.estimators.base import LinearRegressor, penalties, row_weights
from eout.estimators.splits import Split, is_partition, make_splits
from eout.solvers.lasso import lasso_path, lasso_path_rows
from eout.stats.moments import Moments, merge_others

BLOCK_ROWS = 2048
MOMENT_CELLS = 2**25  # The folds' moments are merged only if they fit in this many numbers.


class Lasso(LinearRegressor):
    """Least squares with an L1 penalty, solved exactly: the MAP estimate under a Laplace prior.

    Minimises `sum(weight * (y - Xw - b)^2) / (2 sum(weight)) + alpha |w|_1`, as scikit-learn does.

    Parameters
    ----------
    alpha : number or sequence
        0 gives least squares. Of a sequence, the one with the least mean squared error over the
        splits of `cv` is used; a tie goes to the larger.
    fit_intercept : bool
    cv : int, "loo", share, splitter or (train, test) pairs
        Used only for a sequence of alphas.

    Attributes
    ----------
    coef_, intercept_
    alpha_ : the penalty used
    cv_errors_ : for a sequence, the mean squared error of each alpha, in the order given

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> lasso = Lasso(alpha=[10, 1, 0.01]).fit(X, 3 * X[:, 1])
    >>> lasso.alpha_, lasso.coef_.round(1)
    (0.01, array([0., 3., 0., 0.]))
    """

    def __init__(self, alpha: Any = 1.0, fit_intercept: bool = True, cv: Any = 5) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.cv = cv

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose alpha if there are several, then fit all rows. `groups` stay whole in `cv`."""
        alphas = penalties(self.alpha)
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], y_numeric=True)
        problem = _Problem(
            X, y.astype(np.float64), row_weights(sample_weight, len(y)), self.fit_intercept
        )
        moments = None
        vars(self).pop("cv_errors_", None)
        if len(alphas) > 1:
            errors, moments = problem.validate(make_splits(self.cv, X, y, groups), alphas)
            self.cv_errors_ = errors
            alphas = alphas[errors <= errors.min() * (1 + 1e-12)].max(keepdims=True)
        coef, intercept = problem.path(np.arange(len(y)), alphas, moments)
        self.alpha_, self.coef_, self.intercept_ = float(alphas[0]), coef[0], float(intercept[0])
        return self


class _Problem:
    """Checked rows, and the lasso on any part of them."""

    def __init__(self, X: Floats, y: Floats, weights: Floats | None, fit_intercept: bool) -> None:
        self._X, self._y, self._weights, self._fit_intercept = X, y, weights, fit_intercept

    def _block(self, rows: Ints) -> tuple[Floats, Floats | None]:
        weights = None if self._weights is None else self._weights[rows]
        return np.column_stack([self._X[rows], self._y[rows]]), weights

    def _moments(self, rows: Ints) -> Moments:
        starts = range(0, len(rows), BLOCK_ROWS)
        return reduce(add, (Moments.of(*self._block(rows[i : i + BLOCK_ROWS])) for i in starts))

    def path(self, rows: Ints, alphas: Floats, moments: Moments | None) -> tuple[Floats, Floats]:
        """Weights and intercepts fitted to `rows`, whose moments may be known already."""
        if moments is None and len(rows) < self._X.shape[1]:
            block, weights = self._block(rows)
            mean = np.zeros(block.shape[1])
            if self._fit_intercept:
                # Measuring from one of the rows makes a constant column exactly zero.
                origin = block[0 if weights is None else weights.argmax()].copy()
                block -= origin
                shift = np.average(block, axis=0, weights=weights)
                block -= shift
                mean = origin + shift
            if weights is not None:
                block *= np.sqrt(weights / weights.mean())[:, None]
            coef = lasso_path_rows(block[:, :-1], block[:, -1], alphas)
        else:
            moments = moments or self._moments(rows)
            mean, second = moments.mean, moments.scatter / moments.weight
            if not self._fit_intercept:
                mean, second = np.zeros_like(mean), second + np.outer(mean, mean)
            coef = lasso_path(second[:-1, :-1], second[-1, :-1], alphas)
        return coef, mean[-1] - coef @ mean[:-1]

    def validate(self, splits: list[Split], alphas: Floats) -> tuple[Floats, Moments | None]:
        """Each alpha's mean error over the splits, and all rows' moments if they came for free."""
        (n, p), weights = self._X.shape, self._weights
        usable = [weights is None or all(weights[side].any() for side in pair) for pair in splits]
        if not any(usable):
            raise InputError("cv gave no split with weight on both sides. Use fewer folds.")
        folds = others = None
        if n > p and len(splits) * p * p <= MOMENT_CELLS and is_partition(splits, n):
            folds = [self._moments(test) for _, test in splits]
            others = merge_others(folds)
        errors = []
        for at in np.flatnonzero(usable):
            train, test = splits[at]
            coef, intercept = self.path(train, alphas, others[at] if others else None)
            # A residual is (x, y) . mix - intercept.
            mix = np.column_stack([-coef, np.ones(len(coef))])
            if folds and len(test) > p:
                fold = folds[at]
                spread = np.maximum(((mix @ fold.scatter) * mix).sum(axis=1), 0) / fold.weight
                errors.append(spread + (mix @ fold.mean - intercept) ** 2)
            else:
                block, shares = self._block(test)
                errors.append(np.average((block @ mix.T - intercept) ** 2, 0, shares))
        return np.mean(errors, axis=0), folds[0] + others[0] if folds and others else None
