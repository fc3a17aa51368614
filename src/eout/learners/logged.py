"""Learners of the logarithm of a positive target, for amounts whose causes multiply."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from eout.arrays import Array, Floats
from eout.features.folds import summarise_rows
from eout.features.training import Training
from eout.learners.growth import Sprout
from eout.learners.learner import Learner, Setting
from eout.model.predictors import Linear, Link, Predictor, Trees
from eout.stats.moments import Moments

LEAST_SKEW = 1.0
MATCHED_ROWS = 1000


def skewed(y: Floats) -> bool:
    """Whether amounts are positive, with a long upper tail that the logarithm takes away.

    >>> skewed(np.exp(np.linspace(0, 6, 50))), skewed(np.linspace(1, 6, 50))
    (True, False)
    """

    def skew(values: Floats) -> float:
        return float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3))

    return bool(y.min() > 0) and skew(y) > max(LEAST_SKEW, abs(skew(np.log(y))))


class _Logged(Training):
    """The same rows with the target's logarithm. They must be in memory."""

    @cached_property
    def _sample(self) -> tuple[Floats, Array]:
        X, y = Training(self.folds, self.fold, self.features)._sample
        return X, np.log(y)

    @cached_property
    def _all_moments(self) -> Moments:
        return summarise_rows(0, False, *self._sample)

    def _raw_moments(self, *, by_class: bool) -> Moments:
        return self._all_moments


def _matched(training: _Logged) -> tuple[Floats, Floats]:
    """Some rows, and their log targets."""
    step = -(-len(training.y) // MATCHED_ROWS)
    return training.X[::step], training.y[::step]


def _shift(scores: Floats, logs: Floats) -> float:
    """The mean of a logarithm is below the logarithm of the mean. Adding this to the scores makes
    the predictions add up to the targets."""
    return float(np.logaddexp.reduce(logs) - np.logaddexp.reduce(scores[:, 0]))


def _exponential(predictor: Predictor, rows: Floats, logs: Floats) -> Predictor:
    assert isinstance(predictor, Linear | Trees)
    intercept = predictor.intercept + _shift(predictor.scores(rows), logs)
    return replace(predictor, link="log", intercept=intercept)


def _fit(learner: Learner, training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    inner = _Logged(training.folds, training.fold, training.features)
    return [_exponential(one, *_matched(inner)) for one in learner.fit(inner, settings)]


class _LoggedGrowth:
    link: Link = "log"

    def __init__(self, sprout: Sprout, training: Training, watched: Floats) -> None:
        inner = _Logged(training.folds, training.fold, training.features)
        self._rows, self._logs = _matched(inner)
        self._growth = sprout(inner, np.vstack([self._rows, watched]))

    def advance(self, rounds: int) -> Floats:
        own, scores = np.split(self._growth.advance(rounds), [len(self._logs)])
        return np.asarray(scores + _shift(own, self._logs))

    def predictor(self) -> Predictor:
        return _exponential(self._growth.predictor(), self._rows, self._logs)


def logged(learner: Learner) -> Learner:
    """The learner on the target's logarithm. Its predictors must be linear, or trees."""
    sprout = partial(_LoggedGrowth, learner.sprout) if learner.sprout else None
    return replace(
        learner,
        name=f"log_{learner.name}",
        fit=partial(_fit, learner),
        sprout=sprout,
        start=None,
        classifies=False,
        merges=False,
        streams=False,
        title=f"{learner.title} of the log target",
        log_target=True,
    )
