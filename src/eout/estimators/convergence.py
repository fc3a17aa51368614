"""Telling the user when scikit-learn's logistic regression would not reach the model we score."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from eout.arrays import Array, Floats
from eout.estimators.recognise import recognise
from eout.estimators.steps import unwrapped

_SAMPLE_ROWS = 500
# Other folds take about as many steps as the one that is tried, but not exactly as many.
_MARGIN = 0.8


def may_stop_early(estimator: Any) -> bool:
    """Whether the last step is scikit-learn's logistic regression."""
    return type(unwrapped(estimator)[1]) is LogisticRegression


def warn_if_unconverged(estimator: Any, Z: Floats, y: Array, weights: Floats | None) -> None:
    """Fit the last step once to its input Z, unless Z is so well scaled that it converges."""
    last = unwrapped(estimator)[1]
    found = recognise(last)
    if found is None or not Z.shape[1]:
        return
    sample = Z[:: max(len(Z) // max(_SAMPLE_ROWS, 10 * Z.shape[1]), 1)]
    if found.alpha >= 0.5 and len(sample) > sample.shape[1]:
        design = np.column_stack([sample, np.ones(len(sample))])
        values = np.linalg.eigvalsh(design.T @ design / len(design))
        if values[-1] <= min(10, 50 * values[0]):
            return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            steps = np.max(clone(last).fit(Z, y, sample_weight=weights).n_iter_)
        except ValueError:  # The fold that was tried has one class.
            return
    stopped = any(issubclass(one.category, ConvergenceWarning) for one in caught)
    if stopped or steps >= _MARGIN * last.max_iter:
        warnings.warn(
            f"LogisticRegression {'does' if stopped else 'may'} not converge on these columns "
            f"within max_iter={last.max_iter}. eout scored the converged model, so scikit-learn's "
            "own scores and predictions can differ. Scale the columns or raise max_iter.",
            ConvergenceWarning,
            stacklevel=4,
        )
