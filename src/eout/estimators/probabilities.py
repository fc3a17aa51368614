"""From class scores to labels and probabilities.

Scores are (n, K) log-probabilities up to a constant for each row, or (n, 1) log odds.
"""

from typing import Any

import numpy as np

from eout.arrays import Floats, Ints


def best_codes(scores: Floats) -> Ints:
    """The class of highest score; a tie goes to the earlier class."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)


def log_probabilities(scores: Floats) -> Floats:
    """The log of each class's probability, (n, K).

    >>> np.exp(log_probabilities(np.log([[3.0]])))
    array([[0.25, 0.75]])
    """
    # NumPy reduces along a long axis far quicker than across a short one.
    by_class = np.zeros((max(scores.shape[1], 2), len(scores)))
    by_class[-scores.shape[1] :] = scores.T
    by_class -= by_class.max(axis=0)
    by_class -= np.log(np.exp(by_class).sum(axis=0))
    return np.ascontiguousarray(by_class.T)


def decisions(scores: Floats) -> Floats:
    """Scores as `decision_function` gives them: for two classes, the log odds of the second."""
    if scores.shape[1] > 2:
        return scores
    return scores[:, 0] if scores.shape[1] == 1 else scores[:, 1] - scores[:, 0]


class _ScoresMixin:
    """For a classifier that predicts from its `_class_scores`."""

    classes_: Any

    def _class_scores(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict(self, X: Any) -> Any:
        """The class of highest score for each row; a tie goes to the earlier class."""
        codes = best_codes(self._class_scores(X))
        return self.classes_[codes]


class DecisionMixin(_ScoresMixin):
    """For a classifier that shows its class scores."""

    def decision_function(self, X: Any) -> Floats:
        """Each class's score; with two classes, one score that is positive for the second."""
        return decisions(self._class_scores(X))


class ProbabilityMixin(_ScoresMixin):
    """For a classifier whose class scores are log-probabilities."""

    def predict_log_proba(self, X: Any) -> Floats:
        """The log of each class's probability, in the order of `classes_`."""
        return log_probabilities(self._class_scores(X))

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))
