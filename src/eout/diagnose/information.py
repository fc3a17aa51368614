"""What the training rows say about the weights of a linear model. It adds up over chunks of rows.

Parameters are flat: for each output, a weight for each column and then the intercept.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.model.links import linked
from eout.model.predictors import Linear
from eout.model.predictors.base import offsets
from eout.solvers.softmax import hessian


@dataclass(frozen=True)
class GroupScores:
    """The gradient of each group's log-likelihood."""

    groups: Ints
    scores: Floats

    @classmethod
    def of(cls, groups: Ints, scores: Floats) -> Self:
        order = np.argsort(groups, kind="stable")
        distinct, starts = np.unique(groups[order], return_index=True)
        return cls(distinct, np.add.reduceat(scores[order], starts) if len(order) else scores)

    def __add__(self, other: "GroupScores") -> "GroupScores":
        return self.of(np.append(self.groups, other.groups), np.vstack([self.scores, other.scores]))


@dataclass(frozen=True)
class Information:
    """`gram` is that of the centred columns and a column of ones, and `hessian` that of the `loss`,
    which for an amount is half the squared error. `lows` and `highs` are (classes, columns)."""

    gram: Floats
    hessian: Floats
    loss: float
    counts: Ints
    lows: Floats
    highs: Floats
    by_group: GroupScores | None

    @classmethod
    def of(cls, linear: Linear, n_classes: int, X: Floats, y: Array, groups: Ints | None) -> Self:
        gaps = offsets(X, linear.centre)
        A = np.column_stack([gaps, np.ones(len(X))])
        theta = np.vstack([linear.weights, linear.intercept])
        fitted, gram = linked(A @ theta, linear.link, n_classes), A.T @ A
        if n_classes:
            residuals = (np.eye(n_classes)[y] - fitted)[:, -theta.shape[1] :]
            loss = -np.log(np.maximum(fitted[np.arange(len(y)), y], 1e-300)).sum()
            curvature = hessian(A, theta.T, np.ones(len(y)))
        else:
            residuals = y[:, None] - fitted
            loss, curvature = np.square(residuals).sum() / 2, gram
        own, by_group = [X[y == k] for k in range(n_classes)], None
        if groups is not None:
            scores = np.hstack([A * one[:, None] for one in residuals.T])
            by_group = GroupScores.of(groups, scores)
        return cls(
            gram,
            curvature,
            float(loss),
            np.array([len(rows) for rows in own], int),
            np.array([np.fmin.reduce(rows, axis=0, initial=np.inf) for rows in own]),
            np.array([np.fmax.reduce(rows, axis=0, initial=-np.inf) for rows in own]),
            by_group,
        )

    def __add__(self, other: "Information") -> "Information":
        return Information(
            self.gram + other.gram,
            self.hessian + other.hessian,
            self.loss + other.loss,
            self.counts + other.counts,
            np.minimum(self.lows, other.lows),
            np.maximum(self.highs, other.highs),
            self.by_group + other.by_group if self.by_group and other.by_group else None,
        )

    @property
    def rows(self) -> int:
        return round(float(self.gram[-1, -1]))
