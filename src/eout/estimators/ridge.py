"""Ridge regression as a scikit-learn estimator."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.estimators.base import LinearRegressor, row_weights
from eout.estimators.dense import dense
from eout.estimators.lazy import validate_data
from eout.estimators.penalty import FoldOutputs, PenaltyMixin, mean_losses, path_scores
from eout.estimators.posterior import new_rows, posterior_of
from eout.estimators.replayed import ReplayedRegressor
from eout.estimators.splits import (
    Split,
    is_leave_one_out,
    make_splits,
    training_summaries,
    weighted_splits,
)
from eout.solvers.posterior import RidgePosterior
from eout.solvers.ridge_loo import RidgeFit
from eout.stats.moments import Moments, joint_moments

# The most numbers that the moments of all folds may hold at once.
MOST_FOLD_CELLS = 3e7


class Ridge(PenaltyMixin, LinearRegressor):
    """Least squares with an L2 penalty.

    Minimises `sum(weight * (y - X coef - intercept)^2) + alpha |coef|^2`. This is the MAP estimate
    under Gaussian noise of variance s^2 and a Gaussian prior of variance s^2 / alpha on each
    coefficient; `alpha=0` is maximum likelihood, of least norm if columns are collinear.

    Parameters
    ----------
    alpha : a number of 0 or more, or a sequence to choose among.
    fit_intercept : whether to fit an intercept, which is not penalised.
    cv : how a sequence is judged: "loo" (exact, at about the cost of one fit), a number of folds,
        a validation share, a splitter, or (train, test) pairs.
    scoring : a scorer's name or a `make_scorer`; None for squared error. Leave-one-out scores all
        its predictions together.

    Attributes
    ----------
    coef_, intercept_ : (p,) and a number, or (m, p) and (m,) for a target of m columns.
    coef_covariance_ : the posterior covariance of `coef_`, (p, p) or (m, p, p).
    alpha_ : the penalty used. Of equal scores, the largest alpha wins.
    cv_errors_ : for a sequence, the mean squared error of each alpha, or minus its `scoring`.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]], [1, 3, 5, 7]
    >>> Ridge(alpha=5).fit(X, y).coef_
    array([1.])
    >>> Ridge(alpha=[0.01, 1, 100]).fit(X, y).alpha_
    0.01
    """

    def __init__(
        self, alpha: Any = 1.0, *, fit_intercept: bool = True, cv: Any = "loo", scoring: Any = None
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.scoring = scoring

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to the rows. `groups` are kept whole by the folds that choose among alphas."""
        alphas = self._penalties()
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True, multi_output=True
        )
        X, Y = dense(X), np.asarray(dense(y), np.float64).reshape(X.shape[0], -1)
        weights = row_weights(sample_weight, len(X))
        kept = slice(None) if weights is None or weights.all() else weights > 0
        rows = X[kept], Y[kept], None if weights is None else weights[kept]
        fit = RidgeFit.of(*rows, bool(self.fit_intercept))

        def cv_errors() -> Floats:
            if is_leave_one_out(self.cv, groups):
                return -self._left_out_scores(fit, alphas, *rows)
            splits = weighted_splits(make_splits(self.cv, X, y, groups), weights)
            fits = fold_fits(X, Y, splits, weights, bool(self.fit_intercept))
            pairs = zip(fits, splits, strict=True)
            folds = ((test, one.predict(X[test], alphas)) for one, (_, test) in pairs)
            return -self._scores(folds, Y, weights)

        self._choose_penalty(alphas, cv_errors)
        (coef,), (intercept,) = fit.path([self.alpha_])
        self.coef_ = coef[:, 0] if y.ndim == 1 else coef.T
        self.intercept_ = float(intercept[0]) if y.ndim == 1 else intercept
        total = len(X) if weights is None else float(weights.sum())
        self._posterior = RidgePosterior.of(fit, self.alpha_, total)
        return self

    def predict_posterior(self, X: Any) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of a new target at each row.

        The deviation includes the noise and the uncertainty of the coefficients and intercept. It
        is exact given the noise variance, which is estimated as the residual sum of squares over
        the residual degrees of freedom. A training row of weight w counts as w rows.
        """
        mean = self.predict(X)
        return mean, posterior_of(self).deviations(new_rows(self, X)).reshape(mean.shape)

    @property
    def coef_covariance_(self) -> Floats:
        """The posterior covariance of `coef_`. At alpha=0 it is that of ordinary least squares."""
        covariance: Floats = posterior_of(self).covariance()
        return covariance[0] if self.coef_.ndim == 1 else covariance

    def _left_out_scores(
        self, fit: RidgeFit, alphas: Floats, X: Floats, Y: Floats, weights: Floats | None
    ) -> Floats:
        if len(X) < 2:
            raise InputError("X has one sample, so none can be left out. Give one alpha.")
        blocks = fit.every_left_out(X, Y, alphas, weights)
        if self.scoring is not None:
            outputs = np.concatenate([Y[rows, None] - residuals for rows, residuals in blocks])
            return self._scores([(np.arange(len(Y)), outputs)], Y, weights)
        shares = np.ones(len(X)) if weights is None else weights
        total = np.zeros((len(alphas), Y.shape[1]))
        for rows, residuals in blocks:
            total += np.tensordot(shares[rows], np.square(residuals, out=residuals), 1)
        scores: Floats = -total.mean(axis=1) / shares.sum()
        return scores

    def _scores(self, folds: FoldOutputs, Y: Floats, weights: Floats | None) -> Floats:
        if self.scoring is None:
            errors = ((test, ((out - Y[test, None]) ** 2).mean(axis=2)) for test, out in folds)
            return -mean_losses(errors, weights)
        if Y.shape[1] == 1:
            folds, Y = ((test, outputs[..., 0]) for test, outputs in folds), Y[:, 0]
        return path_scores(ReplayedRegressor(), self.scoring, folds, Y, weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def fold_fits(
    X: Floats, Y: Floats, splits: list[Split], weights: Floats | None, fit_intercept: bool
) -> Iterator[RidgeFit]:
    """The fit to each split's training rows, from merged moments unless the table is wide."""
    n, p = X.shape

    def part(rows: Ints) -> tuple[Floats, Floats, Floats | None]:
        return X[rows], Y[rows], None if weights is None else weights[rows]

    def summarise(rows: Ints) -> Moments:
        return joint_moments(*part(rows))

    merged = p < n and len(splits) * p**2 <= MOST_FOLD_CELLS
    summaries = training_summaries(summarise, splits, n) if merged else []
    for at, (train, _) in enumerate(splits):
        fit = RidgeFit.from_moments(summaries[at], p, fit_intercept) if merged else None
        yield RidgeFit.of(*part(train), fit_intercept) if fit is None or fit.blurred else fit
