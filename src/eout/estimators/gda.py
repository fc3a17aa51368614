"""Gaussian discriminant analysis as a scikit-learn estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from eout.arrays import Floats
from eout.errors import InputError
from eout.estimators.base import code_labels, row_weights
from eout.estimators.lazy import validate_data
from eout.estimators.probabilities import DecisionMixin, ProbabilityMixin
from eout.solvers.gaussian import class_discriminants, class_moments, shared_discriminant
from eout.solvers.spectrum import reciprocal, significant
from eout.text import did_you_mean, quoted

_COVARIANCES = ("shared", "per_class")


class GDA(DecisionMixin, ProbabilityMixin, ClassifierMixin, BaseEstimator):
    """Gaussian discriminant analysis: each class is a Gaussian, and Bayes' rule decides.

    Priors, means and covariances maximise `sum(weight * log p(x, y))`. A shared covariance gives
    a linear boundary (LDA); one for each class gives a quadratic boundary (QDA). Constant and
    copied columns have no effect, and a column's unit changes no prediction.

    Parameters
    ----------
    covariance : "shared" or "per_class".
    shrinkage : a share s from 0 to 1 that turns a covariance S into `(1 - s) S + s D`, where D
        is the diagonal of each column's total variance. None or 0 shrinks only a singular
        covariance, by `s = r / (r + rows)` for data of rank r: a MAP estimate, with a prior
        worth r rows of covariance D.

    Attributes
    ----------
    classes_, priors_, means_ : the sorted labels, their shares, and their means (K, p).
    coef_, intercept_ : for a shared covariance, (1, p) and (1,) for two classes, else (K, p), (K,).
    whiteners_, offsets_ : otherwise; class k scores
        `offsets_[k] - |(x - means_[k]) @ whiteners_[k]|^2 / 2`.

    Examples
    --------
    >>> X, y = [[-1], [0], [1], [-9], [0], [9]], ["narrow"] * 3 + ["wide"] * 3
    >>> GDA(covariance="per_class").fit(X, y).predict([[-5], [0], [5]]).tolist()
    ['wide', 'narrow', 'wide']
    """

    def __init__(self, covariance: str = "shared", *, shrinkage: float | None = None) -> None:
        self.covariance = covariance
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the rows. A weight counts as that many copies of its row."""
        self._check_settings()
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = code_labels(y)
        weights, K = row_weights(sample_weight, len(X)), len(self.classes_)
        if X.shape[1] > len(X):
            centre, into, back, rotated = _row_space(X, weights)
            moments = class_moments(rotated, codes, K, weights)
            scale = np.ones(rotated.shape[1])
        else:
            moments, scale = class_moments(X, codes, K, weights), None
        for name in ("coef_", "intercept_", "whiteners_", "offsets_"):
            self.__dict__.pop(name, None)
        self.priors_ = moments.weight / moments.weight.sum()
        if self.covariance == "shared":
            self.means_ = moments.mean
            self.coef_, self.intercept_ = shared_discriminant(moments, self.shrinkage, scale=scale)
            if scale is not None:
                self.coef_ = self.coef_ @ into.T
                self.intercept_ -= self.coef_ @ centre
        else:
            found = class_discriminants(moments, self.shrinkage, scale=scale)
            self.means_, self.whiteners_, self.offsets_ = found
            if scale is not None:
                self.whiteners_ = into @ self.whiteners_
        if scale is not None:
            self.means_ = centre + self.means_ @ back.T
        return self

    def _class_scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        if hasattr(self, "coef_"):
            scores: Floats = X @ self.coef_.T + self.intercept_
            return scores
        scores = np.tile(self.offsets_, (len(X), 1))
        for k, (mean, whitener) in enumerate(zip(self.means_, self.whiteners_, strict=True)):
            white = (X - mean) @ whitener
            scores[:, k] -= 0.5 * np.vecdot(white, white)
        return scores

    def _check_settings(self) -> None:
        if self.covariance not in _COVARIANCES:
            remedy = did_you_mean(str(self.covariance), _COVARIANCES)
            raise InputError(f"covariance={quoted(self.covariance)} is unknown. {remedy}")
        share: Any = self.shrinkage
        if share is not None and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise InputError(f"shrinkage={share!r} is not a share. Give one from 0 to 1, or None.")


def _row_space(X: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats, Floats]:
    """The standardised rows in an orthonormal basis of their span, so that no p x p matrix forms.

    Gives (centre, into, back, Z), with Z = (X - centre) @ into and X = centre + Z @ back.T.
    """
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    origin = X[shares.argmax()]
    standard = X - origin
    shift = shares @ standard
    standard -= shift
    spread = np.sqrt(np.einsum("i,ij,ij->j", shares, standard, standard))
    standard *= reciprocal(spread) * (shares > 0)[:, None]
    values, left = significant(standard @ standard.T)
    basis = standard.T @ (left / np.sqrt(values))
    into, back = basis * reciprocal(spread)[:, None], basis * spread[:, None]
    return origin + shift, into, back, left * np.sqrt(values)
