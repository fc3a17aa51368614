"""What a recognised estimator would predict for held-out rows, found without refitting it.

An output is a regressor's prediction (m,) or a classifier's class scores (1 or K,); for nearest
neighbours it is the classes' probabilities. NaN marks the rows for which only a refit is sure to
give the estimator's own answer.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.dense import as_numbers, dense
from eout.estimators.held_out_learners import Bayes, Learner, Task
from eout.estimators.mixed_columns import MixedColumns, RawColumns
from eout.estimators.naive_bayes import NaiveBayes
from eout.estimators.neighbours import is_neighbours, precision_of
from eout.estimators.prepared_held_out import NeighbourLearner, PreparedLearner
from eout.estimators.recognise import recognise
from eout.estimators.splits import Split
from eout.estimators.steps import Prepared, unknown_step, unwrapped


@dataclass(frozen=True)
class HeldOut:
    """A recognised estimator on one table. `classes` and `codes` are None for a regressor."""

    learner: Learner
    y: Array
    classes: Array | None = None
    codes: Ints | None = None
    weights: Floats | None = None

    @property
    def votes(self) -> bool:
        """Whether the outputs for classes are probabilities."""
        return isinstance(self.learner, NeighbourLearner)

    def inputs(self, rows: Ints) -> Floats | None:
        """What a logistic regression that is the last step gets when these rows train it."""
        if not isinstance(self.learner, PreparedLearner):
            X = getattr(self.learner, "X", None)
            return None if X is None else X[rows]
        prepared = self.learner.prepared
        return prepared.learn([rows])[0].rows(prepared.table)[rows]

    def left_out(self) -> Floats:
        """Each row's output under a fit to all the others."""
        try:
            outputs = self.learner.left_out()
        except InputError:  # The classes are separable; a refit shows what the estimator does.
            return np.full((len(self.y), 1), np.nan)
        if self.codes is not None:
            members = np.bincount(self.codes, None if self.weights is None else self.weights > 0)
            outputs[(members[self.codes] == 1) | (not members.all())] = np.nan
        return outputs

    def folds(self, splits: list[Split]) -> list[Floats | None]:
        """The outputs for each split's test rows; None where it must be refitted."""
        weights = self.weights
        if weights is not None and not all(weights[train].any() for train, _ in splits):
            return [None] * len(splits)
        try:
            outputs = list(self.learner.folds(splits))
        except InputError:
            return [None] * len(splits)
        if self.codes is not None:
            K = self.codes.max() + 1
            for at, (train, _) in enumerate(splits):
                shares = None if weights is None else weights[train]
                if not np.bincount(self.codes[train], shares, K).all():
                    outputs[at] = None
        return outputs


def held_out(estimator: Any, X: Any, y: Any, weights: Floats | None = None) -> HeldOut | None:
    """None for an estimator that is not recognised, and for unusual input, which is left to it.

    `weights` are those of the fit of the last step.
    """
    steps, last = unwrapped(estimator)
    found = recognise(last)
    if unknown_step(steps) is not None:
        return None
    if found is None:
        return _neighbours(steps, last, X, y) if is_neighbours(last) and weights is None else None
    if found.own and found.learner == "naive_bayes":
        if not steps:
            return _own_naive_bayes(last, X, y, weights)
        if last.categorical is not None:
            return None
    if issparse(X) and found.own and found.learner != "lda" and not steps:
        X = dense(X)
    X = as_numbers(X)
    if X is None or X.ndim != 2 or len(X) < 3:
        return None
    target = _target(y, len(X), found.learner != "ridge")
    if target is None:
        return None
    labels, classes, coded = target
    task = Task(found, coded, 0 if classes is None else len(classes), weights)
    learner: Learner | None
    if steps:
        prepared = Prepared.of(steps, X)
        learner = None if prepared is None else PreparedLearner(task, prepared)
    else:
        learner = task.on(X) if np.isfinite(X).all() else None
    codes = None if classes is None else coded
    return None if learner is None else HeldOut(learner, labels, classes, codes, weights)


def _neighbours(steps: tuple[Any, ...], last: Any, X: Any, y: Any) -> HeldOut | None:
    numbers = as_numbers(X)
    if numbers is None or numbers.ndim != 2:
        return None
    prepared, target = Prepared.of(steps, numbers), _target(y, len(numbers), is_classifier(last))
    if prepared is None or target is None:
        return None
    labels, classes, coded = target
    targets = coded if classes is None else np.eye(len(classes))[coded]
    learner = NeighbourLearner(last, prepared, targets, precision_of(X))
    return HeldOut(learner, labels, classes, None if classes is None else coded)


def _own_naive_bayes(
    estimator: NaiveBayes, X: Any, y: Any, weights: Floats | None
) -> HeldOut | None:
    smoothing = float(estimator.smoothing)
    cells = RawColumns.of(X)
    columns = MixedColumns.of(cells, estimator.categorical)
    numbers, levels, _ = columns.encode(cells)
    labels = _labels(y, len(numbers))
    if labels is None:
        return None
    _, classes, codes = labels
    bayes = Bayes(numbers, levels, columns.widths, codes, len(classes), smoothing, None, weights)
    return HeldOut(bayes, *labels, weights)


def _target(y: Any, n: int, classifier: bool) -> tuple[Array, Array | None, Array] | None:
    """y as it was given, its classes, and its codes or its numbers (n, m)."""
    if classifier:
        return _labels(y, n)
    Y = as_numbers(y)
    if Y is None or Y.ndim not in (1, 2) or Y.shape[1:] == (1,) or len(Y) != n:
        return None
    return (np.asarray(y), None, Y.reshape(n, -1)) if np.isfinite(Y).all() else None


def _labels(y: Any, n: int) -> tuple[Array, Array, Ints] | None:
    """The labels, the classes and the codes, if y is plainly of two or more classes."""
    y = np.asarray(y)
    kind = y.dtype.kind
    if y.shape != (n,) or not (
        kind in "biuU"
        or (kind == "f" and np.isfinite(y).all() and (y == np.floor(y)).all())
        or (kind == "O" and all(isinstance(label, str) for label in y))
    ):
        return None
    classes, codes = np.unique(y, return_inverse=True)
    return (y, classes, codes) if 2 <= len(classes) < n - 1 else None
