"""Scores of held-out outputs, by scikit-learn's scorers."""

import warnings
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from eout.arrays import Array, Floats, Ints
from eout.estimators.held_out import HeldOut
from eout.estimators.probabilities import best_codes
from eout.estimators.replayed import (
    ReplayedClassifier,
    ReplayedDecider,
    ReplayedRegressor,
    ReplayedVoter,
)

_ERROR_POWERS = {
    "neg_mean_squared_error": 2,
    "neg_root_mean_squared_error": 1,
    "neg_mean_absolute_error": 1,
    "neg_median_absolute_error": 1,
}


class OutputScorer:
    """Applies a scorer to outputs, as scikit-learn would to the fitted estimator."""

    def __init__(
        self, fast: HeldOut, estimator: Any, scoring: Any, error_score: Any, weights: Any
    ) -> None:
        self.fast, self.error_score = fast, error_score
        self.weights = None if weights is None else np.asarray(weights, np.float64)
        self.scoring = scoring or ("r2" if fast.classes is None else "accuracy")
        self.scorer = get_scorer(self.scoring)
        self.replayed: Any = ReplayedRegressor()
        if fast.classes is not None:
            decides = hasattr(estimator, "decision_function")
            kind = ReplayedVoter if fast.votes else ReplayedClassifier
            self.replayed = (ReplayedDecider if decides else kind)(fast.classes)

    def __call__(self, outputs: Floats, rows: Ints) -> float:
        truth = self.fast.y[rows]
        params = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        if self.fast.classes is None:
            outputs = outputs.reshape(truth.shape)
        try:
            return float(self.scorer(self.replayed, outputs, truth, **params))
        except Exception as error:
            if self.error_score == "raise":
                raise
            message = f"Scoring failed, so this fold's score is set to {self.error_score}: {error}"
            warnings.warn(message, UserWarning, stacklevel=3)
            return float(self.error_score)

    def each_row(self, outputs: Floats, rows: Ints) -> Floats:
        """The score of each row alone; a scorer call costs far more than the row's output did."""
        truth, plain = self.fast.y[rows], self.weights is None or self.weights.all()
        if self.fast.classes is not None:
            if plain and self.scoring == "accuracy":
                right: Array = self.fast.classes[best_codes(outputs)] == truth
                return right.astype(np.float64)
        elif plain and self.scoring in _ERROR_POWERS:
            errors = np.abs(outputs - truth.reshape(outputs.shape).astype(np.float64))
            scores: Floats = -(errors ** _ERROR_POWERS[self.scoring]).mean(axis=1)
            return scores
        return np.array([self(outputs[i : i + 1], rows[i : i + 1]) for i in range(len(truth))])
