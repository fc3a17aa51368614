"""What the estimators share: checks of settings, weights and labels, and linear prediction."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.lazy import validate_data
from eout.estimators.probabilities import DecisionMixin
from eout.text import quoted


def code_labels(y: Array) -> tuple[Array, Ints]:
    """The sorted classes, and each row's place among them. At least two classes are needed."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"y has only one class, {quoted(classes[0])}. Give rows of at least two classes."
        )
    return classes, codes


def row_weights(sample_weight: Any, n: int) -> Floats | None:
    """`sample_weight` as n finite numbers, none negative and not all zero; None stays None."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n, sample_weight)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (n,):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but X has {n:,} rows. Give one weight a row."
        )
    if weights.min() < 0:
        raise InputError(
            f"sample_weight is negative in row {weights.argmin()}. Give weights of 0 or more."
        )
    if not weights.any():
        raise InputError("sample_weight is zero in every row. Give some row a positive weight.")
    return weights


def class_row_weights(
    class_weight: Any, sample_weight: Any, classes: Array, codes: Ints
) -> Floats | None:
    """Each row's `sample_weight` times its class's weight; None if neither is given."""
    weights = row_weights(sample_weight, len(codes))
    if class_weight is None:
        return weights
    if isinstance(class_weight, dict):
        by_class = compute_class_weight(class_weight, classes=classes, y=classes)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights, len(classes))
        by_class = totals.sum() / (len(classes) * np.where(totals > 0, totals, np.inf))
    else:
        raise InputError(
            f'class_weight={class_weight!r} is not understood. Give "balanced" or a dict of labels.'
        )
    if not (np.isfinite(by_class).all() and by_class.min() >= 0):
        raise InputError("class_weight has a negative or infinite weight. Give 0 or more.")
    combined: Floats = by_class[codes] if weights is None else by_class[codes] * weights
    if not combined.any():
        raise InputError("class_weight is zero for every row. Give some class a positive weight.")
    return combined


def check_limit(name: str, value: Any) -> None:
    """A limit is a whole number of at least 1, or None for no limit."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and value >= 1):
        raise InputError(
            f"{name}={value!r} is not a limit. Give a whole number of 1 or more, or None."
        )


class _Linear(BaseEstimator):
    """A model that scores dense or sparse rows with `coef_` and `intercept_`."""

    coef_: Floats
    intercept_: Any

    def _linear_scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        X = validate_data(
            self, X, accept_sparse=["csr", "csc"], dtype=[np.float64, np.float32], reset=False
        )
        scores: Floats = X @ self.coef_.T + self.intercept_
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LinearClassifier(DecisionMixin, ClassifierMixin, _Linear):
    """Predicts from `classes_`, `coef_` (1 x p for two classes, else K x p) and `intercept_`."""

    def _class_scores(self, X: Any) -> Floats:
        return self._linear_scores(X)


class LinearRegressor(RegressorMixin, _Linear):
    """Predicts from `coef_` and `intercept_`."""

    def predict(self, X: Any) -> Floats:
        """The fitted value of each row."""
        return self._linear_scores(X)
