"""Scoring predictions that are already made, and choosing a penalty by the scores."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from eout.arrays import Array, Floats
from eout.errors import InputError
from eout.estimators.probabilities import ProbabilityMixin, decisions
from eout.text import did_you_mean, quoted


class ReplayedRegressor(RegressorMixin, BaseEstimator):
    """Stands in for a fitted regressor before a scorer: its X is the predictions themselves."""

    def predict(self, X: Floats) -> Floats:
        return X


class ReplayedClassifier(ProbabilityMixin, ClassifierMixin, BaseEstimator):
    """Stands in for a fitted classifier before a scorer: its X is the class scores themselves."""

    def __init__(self, classes_: Array) -> None:
        self.classes_ = classes_

    def _class_scores(self, X: Floats) -> Floats:
        return X


class ReplayedDecider(ReplayedClassifier):
    """The same for a classifier that has a `decision_function`."""

    def decision_function(self, X: Floats) -> Floats:
        return decisions(X)


def reads_only_predictions(scoring: Any) -> bool:
    """Whether `scoring` is a scorer's name or comes from `make_scorer`."""
    if isinstance(scoring, str):
        return scoring in get_scorer_names()
    return type(scoring) is type(get_scorer("r2"))


def check_scoring(scoring: Any) -> None:
    """The `scoring` of a penalty is None, or one that reads only predictions."""
    if scoring is None or reads_only_predictions(scoring):
        return
    remedy = "Give a scorer's name, or wrap a metric in sklearn.metrics.make_scorer."
    if isinstance(scoring, str):
        remedy = did_you_mean(scoring, get_scorer_names())
    raise InputError(f"scoring={quoted(scoring)} is not a scorer of predictions. {remedy}")


def path_scores(
    replayed: Any, scoring: Any, folds: Sequence[tuple[Floats, Array, Floats | None]]
) -> Floats:
    """Each penalty's mean score over folds of (outputs (n, A, ...), truth, weights).

    Where a fold cannot be scored, as by AUC with one class, all are pooled and scored once.
    """
    scorer = get_scorer(scoring)

    def scores(outputs: Floats, truth: Array, weights: Floats | None) -> list[float]:
        weighted = {} if weights is None else {"sample_weight": weights}
        return [scorer(replayed, one, truth, **weighted) for one in outputs.swapaxes(0, 1)]

    if len(folds) == 1:
        return np.array(scores(*folds[0]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            means: Floats = np.mean([scores(*fold) for fold in folds], axis=0)
        except ValueError:
            means = np.array([np.nan])
    if not np.isnan(means).any():
        return means
    outputs, truth, weights = zip(*folds, strict=True)
    pooled = None if weights[0] is None else np.concatenate(weights)
    return np.array(scores(np.concatenate(outputs), np.concatenate(truth), pooled))


def best_penalty(alphas: Floats, errors: Floats) -> float:
    """The alpha of least error; a tie goes to the largest, which gives the simplest model.

    >>> best_penalty(np.array([1.0, 10.0, 100.0]), np.array([0.1, 0.1, np.nan]))
    10.0
    """
    if np.isnan(errors).all():
        raise InputError("No alpha could be scored on these rows. Try another scoring or cv.")
    best = np.nanmin(errors)
    return float(alphas[errors <= best + 1e-13 * abs(best)].max())
