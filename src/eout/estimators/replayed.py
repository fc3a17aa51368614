"""Stand-in estimators, which let scikit-learn's scorers score predictions that are already made."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from eout.arrays import Array, Floats
from eout.estimators.probabilities import DecisionMixin, ProbabilityMixin


class ReplayedRegressor(RegressorMixin, BaseEstimator):
    """A regressor whose input X already holds its predictions."""

    def predict(self, X: Floats) -> Floats:
        return X


class ReplayedClassifier(ProbabilityMixin, ClassifierMixin, BaseEstimator):
    """A classifier whose input X already holds its class scores."""

    def __init__(self, classes_: Array) -> None:
        self.classes_ = classes_

    def _class_scores(self, X: Floats) -> Floats:
        return X


class ReplayedDecider(DecisionMixin, ReplayedClassifier):
    """The same for a classifier that has a `decision_function`."""


class ReplayedVoter(ReplayedClassifier):
    """A classifier whose input X already holds its probabilities."""

    def predict_proba(self, X: Floats) -> Floats:
        return X


def reads_only_predictions(scoring: Any) -> bool:
    """Whether `scoring` is a scorer's name or comes from `make_scorer`."""
    if isinstance(scoring, str):
        return scoring in get_scorer_names()
    return type(scoring) is type(get_scorer("r2"))
