"""Repeats the chosen feature selection and fits on other rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.diagnose.reliance import PREDICTIONS, moves_of
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import Dealt, deal
from eout.features.training import Training
from eout.learners.criterion import default_criterion
from eout.learners.learner import Learner, Setting
from eout.learners.refit import fit, refit
from eout.learners.state import begin
from eout.model.links import outputs, sharpened
from eout.model.predictors import Predictor
from eout.parallel.runner import Output
from eout.search.entries import Top
from eout.search.problem import Problem
from eout.search.ranking import rank
from eout.search.stepwise import Trace, stepwise

SEARCH_FOLDS = 3


@dataclass(frozen=True)
class Searched:
    """The `features` that a stepwise search with this learner found on all development rows,
    and its `ranking` of them all."""

    learner: Learner
    forward: bool
    features: tuple[int, ...]
    ranking: tuple[int, ...]


FeatureRule = tuple[int, ...] | Top | Searched


def count_of(rule: FeatureRule) -> int:
    if isinstance(rule, Top):
        return rule.count
    return len(rule.features if isinstance(rule, Searched) else rule)


@dataclass(frozen=True)
class Member:
    """One of the learners that the model averages."""

    learner: Learner
    rule: FeatureRule
    setting: Setting
    sharpness: float
    weight: float = 1.0


@dataclass(frozen=True)
class Recipe:
    """Rows are numbered as in the problem's sample. `timed` rows are in time order."""

    problem: Problem
    members: tuple[Member, ...]
    timed: bool

    @property
    def searched(self) -> bool:
        return any(isinstance(member.rule, Searched) for member in self.members)

    @property
    def y(self) -> Array:
        return self.problem.plain.sample.rows.sample.y

    def features(self, rule: FeatureRule, rows: Ints, *, search: bool) -> tuple[int, ...]:
        """The features that a rule picks on these rows. Unless told to `search` again, a search's
        result stands, and whatever is measured is conditional on it."""
        if isinstance(rule, Top):
            return rule.of(self.ranking(rule, rows), self.problem.keep)
        if not isinstance(rule, Searched):
            return rule
        if not search:
            return rule.features
        steps = self.trace(rule, rows).steps
        return next(step.features for step in steps if len(step.features) == len(rule.features))

    def ranking(self, rule: Top, rows: Ints) -> tuple[int, ...]:
        every = tuple(range(self.problem.n_features))
        return rank(rule.ranker, _alone(self.problem.plain.sample, rows, every), 0)

    def by_correlation(self, rows: Ints) -> tuple[int, ...]:
        """Features by the strongest correlation of any of their columns with the target."""
        sample, y = self.problem.plain.sample, self.y[rows]

        def unit(columns: Floats) -> Floats:
            centred = columns - columns.mean(axis=0)
            lengths = np.linalg.norm(centred, axis=0)
            return np.asarray(centred / np.where(lengths > 0, lengths, 1))

        target = np.eye(sample.n_classes)[y] if sample.n_classes else y[:, None]
        strength = np.abs(unit(sample.rows.sample.X[rows]).T @ unit(target)).max(axis=1)
        by_feature = np.maximum.reduceat(strength, [block[0] for block in sample.layout.blocks])
        return tuple(np.argsort(-by_feature, kind="stable").tolist())

    def by_reliance(self, member: Member, rows: Ints) -> tuple[int, ...]:
        """Features by how far they move the outputs of the member, fitted on all of them."""
        problem, every = self.problem, tuple(range(self.problem.n_features))
        (predictor,) = self.fit(member, every, rows, [member.setting])
        tried = rows[:: -(-len(rows) * len(every) // PREDICTIONS)]
        X = self._matrix(member, every, rows, tried)
        other = np.random.default_rng(problem.plain.sample.seed).permutation(X)
        blocks = problem.view(member.learner).sample.layout.blocks
        moves = moves_of(lambda X: outputs(predictor, X, problem.n_classes), X, other, blocks)
        return tuple(np.argsort(-np.abs(moves).sum(axis=(1, 2)), kind="stable").tolist())

    def trace(self, rule: Searched, rows: Ints) -> Trace:
        """The search again, on fewer folds, until it has as many features as it had."""
        problem, learner = self.problem, rule.learner
        sample = problem.view(learner).sample
        units = rows if problem.units is None or self.timed else problem.units[rows]
        scheme, marks = deal(units, SEARCH_FOLDS, forward=self.timed)
        batch = replace(sample.rows.sample.take(rows), fold=marks)
        folds = replace(sample, rows=batch, scheme=scheme)
        if len(folds) < 2 - self.timed:
            raise ValueError("one group cannot be cross-validated")
        criterion = default_criterion(folds, probabilities=learner.probabilities)
        first = problem.keep if rule.forward else tuple(range(problem.n_features))
        if learner.start is None:
            state = refit(learner, folds, criterion, first)
        else:
            state = begin(learner.start, folds, criterion, first)
        size = len(rule.features)
        return stepwise(
            state, problem.n_features, forward=rule.forward, size=size, keep=problem.keep
        )

    def fit(
        self, member: Member, features: tuple[int, ...], rows: Ints, settings: Sequence[Setting]
    ) -> Sequence[Predictor]:
        learner = member.learner
        if learner.rescaled is not None:
            settings = [learner.rescaled(setting, len(rows) / len(self.y)) for setting in settings]
        folds = _alone(self.problem.view(learner).sample, rows, features)
        return fit(learner, Training(folds, 0, tuple(range(len(features)))), settings)

    def outputs(
        self,
        member: Member,
        features: tuple[int, ...],
        training: Ints,
        rows: Ints,
        settings: Sequence[Setting],
    ) -> list[Floats]:
        """For each setting, the outputs on `rows` of a model fitted on `training`."""
        n_classes, y = self.problem.n_classes, self.y[training]
        if n_classes and (y == y[0]).all():
            return [np.tile(np.arange(n_classes) == y[0], (len(rows), 1)) * 1.0] * len(settings)
        X = self._matrix(member, features, training, rows)
        fitted = self.fit(member, features, training, settings)
        return [sharpened(outputs(one, X, n_classes), member.sharpness) for one in fitted]

    def _matrix(
        self, member: Member, features: tuple[int, ...], training: Ints, rows: Ints
    ) -> Floats:
        """The `rows` as a model that was fitted on `training` reads them."""
        sample = self.problem.view(member.learner).sample
        batch, columns = sample.rows.sample, sample.layout.columns(features)
        X = batch.scores.relearned(batch.X[np.ix_(rows, columns)], columns, training, rows)
        return sample.layout.take(features).with_gaps(X)

    def decided(self, outputs: Floats) -> Array:
        return self.problem.rule.decide(outputs)

    def predict(self, training: Ints, rows: Ints, *, search: bool) -> Floats:
        """The whole model's outputs for `rows`, after training on `training`."""
        rules = {member.rule for member in self.members}
        picked = {rule: self.features(rule, training, search=search) for rule in rules}
        each = [
            self.outputs(member, picked[member.rule], training, rows, [member.setting])[0]
            for member in self.members
        ]
        return np.asarray(np.average(each, 0, [member.weight for member in self.members]))


def _alone(sample: Folds, rows: Ints, features: tuple[int, ...]) -> Folds:
    """Only these rows and features, as the training side of one fold that validates nothing."""
    whole, columns = sample.rows.sample, sample.layout.columns(features)
    own = whole.scores.relearned(whole.X[np.ix_(rows, columns)], columns, rows)
    batch = Batch(own, whole.y[rows], np.ones(len(rows), np.int32))
    return replace(sample, rows=batch, layout=sample.layout.take(features), scheme=Dealt(range(1)))


def attempt(work: Callable[..., Output], *arguments: Any) -> Output | None:
    """None if the learner cannot fit these rows, which can happen with a small resample."""
    try:
        return work(*arguments)
    except (ValueError, ArithmeticError):
        return None
