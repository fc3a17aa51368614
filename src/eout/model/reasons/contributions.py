"""How each kind of predictor shares a row's score among the user's columns.

A row is compared with the average row, whose every cell is the predictor's `centre`, or for trees
and unknown kinds with some typical rows. Its contributions add up to the difference in the score.
"""

from dataclasses import dataclass
from functools import singledispatch
from itertools import product

import numpy as np

from eout.arrays import Floats, Ints
from eout.model.predictors import Additive, Kernel, Linear, Predictor, Quadratic, Trees
from eout.model.predictors.base import offsets
from eout.model.predictors.kernel import squared_distances
from eout.model.reasons.trees import MOST_ON_A_PATH, Paths


@dataclass(frozen=True)
class Question:
    """Rows `X` of inputs to explain. Column j of X comes from the user's column `owner[j]`, of
    `columns`. The score of row i is its outputs weighted by `direction[i]`. `typical` holds
    a few rows that stand for the training table."""

    X: Floats
    owner: Ints
    columns: int
    direction: Floats
    typical: Floats

    def score(self, outputs: Floats) -> Floats:
        return np.asarray(np.vecdot(outputs, self.direction))

    def by_column(self, shares: Floats) -> Floats:
        """Adds up shares (rows, columns of X) within each of the user's columns."""
        summed = np.zeros((self.columns, len(shares)))
        for column, own in zip(self.owner, shares.T, strict=True):
            summed[column] += own
        return summed.T


@singledispatch
def contributions(predictor: Predictor, question: Question) -> Floats:
    """(rows, the user's columns).

    For any predictor: the columns are switched from a typical row's values to the row's own,
    one at a time, first in order and then in reverse. Each gets the mean of its changes in the
    score. That is its Shapley value if columns interact at most in pairs.
    """
    X, found = question.X, np.zeros((len(question.X), question.columns))
    used = np.unique(question.owner)
    for start, order in product(question.typical, (used, used[::-1])):
        mixed = np.tile(start, (len(X), 1))
        before = question.score(predictor.scores(mixed[:1]))
        for column in order:
            own = question.owner == column
            mixed[:, own] = X[:, own]
            after = question.score(predictor.scores(mixed))
            found[:, column] += after - before
            before = after
    return found / (2 * len(question.typical))


@contributions.register
def _linear(predictor: Linear, question: Question) -> Floats:
    """Each column's own term."""
    gaps, direction = offsets(question.X, predictor.centre), question.direction
    shares = gaps * (direction @ predictor.weights.T)
    if predictor.squares is not None:
        shares += np.square(gaps) * (direction @ predictor.squares.T)
    if predictor.if_missing is not None:
        shares += np.isnan(question.X) * (direction @ predictor.if_missing.T)
    return question.by_column(shares)


@contributions.register
def _additive(predictor: Additive, question: Question) -> Floats:
    """Each column's own term, and half of each pair that it is in.

    The terms must average 0 over the training rows, so that they compare a row with the average.
    """
    paths, leaves = Paths.of(predictor, question.owner), predictor.leaves(question.X)
    rows, found = np.arange(len(question.X)), np.zeros((len(question.X), question.columns))
    for tree, own in enumerate(leaves):
        columns = np.unique(paths.column[(paths.tree == tree) & (predictor.column >= 0)])
        if len(columns):
            values = paths.values(own, question.direction, rows)
            found[:, columns] += values[:, None] / len(columns)
    return found


@contributions.register
def _trees(predictor: Trees, question: Question) -> Floats:
    """Exact Shapley values, averaged over the typical rows."""
    paths = Paths.of(predictor, question.owner)
    if paths.tested.shape[1] > MOST_ON_A_PATH:
        return contributions.dispatch(Predictor)(predictor, question)
    each = (
        paths.shapley(question.X, row, question.direction, question.columns)
        for row in question.typical
    )
    return np.asarray(sum(each) / len(question.typical))


@contributions.register
def _quadratic(predictor: Quadratic, question: Question) -> Floats:
    """Exact Shapley values: a column's own terms, and half of each product with another column.

    With d the row's offsets, m a class's mean and P its precision, the class's score is
    d'P(m - d/2) above the average row's.
    """
    gaps = offsets(question.X, predictor.centre)
    shares = np.zeros_like(gaps)
    classes = zip(predictor.means, predictor.whiteners, question.direction.T, strict=True)
    for mean, whitener, weight in classes:
        rows = np.flatnonzero(weight)
        pull = (mean - gaps[rows] / 2) @ whitener @ whitener.T
        shares[rows] += weight[rows, None] * gaps[rows] * pull
    return question.by_column(shares)


@contributions.register
def _kernel(predictor: Kernel, question: Question) -> Floats:
    """The change in the similarity to each landmark is shared among the columns in proportion to
    their changes in the squared distance from it."""
    reach, gamma, landmarks = predictor.reach, predictor.gamma, predictor.landmarks
    Z = (offsets(question.X, predictor.centre) / predictor.scale).clip(-reach, reach)
    now = gamma * squared_distances(Z, landmarks)
    before = gamma * np.square(landmarks).sum(axis=1)
    apart = np.maximum(np.abs(now - before), 1e-300)
    # The slope of exp(-u) between the two exponents, in a form that cannot overflow or cancel.
    slopes = np.exp(-np.minimum(now, before)) * np.expm1(-apart) / apart
    slopes *= gamma * (question.direction @ predictor.weights.T)
    return question.by_column(Z * (Z * slopes.sum(axis=1, keepdims=True) - 2 * slopes @ landmarks))
