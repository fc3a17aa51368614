"""The cross-validation error that a search minimises."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eout.arrays import Array, Floats
from eout.costs import Costs
from eout.features.folds import Folds

# From scores (fold, candidate, output, row), with the target and mask (fold, row), to each
# fold's total loss (fold, candidate). Two classes have one output, the log-odds of the second.
FoldLoss = Callable[[Floats, Array, Floats], Floats]

# A probability counts as at least the machine epsilon, as it does in scikit-learn.
MOST_SURPRISE = -float(np.log(np.finfo(np.float64).eps))


@dataclass(frozen=True)
class Criterion:
    """The sum over folds of `weights` times the fold's total loss, or times its square `root`."""

    loss: FoldLoss
    weights: Floats
    root: bool = False

    def __getitem__(self, folds: slice) -> "Criterion":
        return replace(self, weights=self.weights[folds])

    def combine(self, totals: Floats) -> Floats:
        """Errors from fold totals, whose first axis is the fold."""
        flat = (np.sqrt(totals) if self.root else totals).reshape(len(totals), -1)
        return np.asarray(self.weights @ flat).reshape(totals.shape[1:])


def default_criterion(folds: Folds, *, probabilities: bool = True) -> Criterion:
    """Mean squared error, log loss, or for a learner without probabilities the error rate.

    Log loss tells columns apart that a count of errors would tie. Costs weigh each row and shift
    the odds as the decision does, so that the loss is most sensitive near the threshold in use.
    """
    loss: FoldLoss = squared_error
    if folds.n_classes:
        loss = log_loss if probabilities else errors
        if folds.costs is not None:
            loss = partial(_with_costs, loss, folds.costs)
    return Criterion(loss, np.full(len(folds), 1 / folds.sizes.sum()))


def total(losses: Array, mask: Floats) -> Floats:
    """Fold totals of losses by (fold, candidate, row)."""
    return np.asarray(losses.astype(float, copy=False) @ mask[:, :, None])[..., 0]


def squared_error(scores: Floats, y: Array, mask: Floats) -> Floats:
    return total(np.square(scores[:, :, 0] - y[:, None]), mask)


def errors(scores: Floats, y: Array, mask: Floats) -> Floats:
    if scores.shape[2] > 1:
        return total(decisions(scores) != y[:, None], mask)
    # Saying 1 adds an error on a row of class 0, and takes one away on a row of class 1.
    ones = mask * y
    return np.asarray(total(decisions(scores), mask - 2 * ones) + ones.sum(axis=1, keepdims=True))


def decisions(scores: Floats) -> Array:
    """The likeliest class, by (fold, candidate, row)."""
    return scores[:, :, 0] > 0 if scores.shape[2] == 1 else scores.argmax(axis=2)


def log_loss(scores: Floats, y: Array, mask: Floats) -> Floats:
    if scores.shape[2] == 1:
        against = scores[:, :, 0] * (1.0 - 2 * y[:, None])
        surprise = np.log1p(np.exp(np.minimum(against, MOST_SURPRISE, out=against), out=against))
    else:
        gaps = scores - np.take_along_axis(scores, y[:, None, None], axis=2)
        odds = np.exp(np.minimum(gaps, MOST_SURPRISE, out=gaps), out=gaps).sum(axis=2)
        surprise = np.minimum(np.log(odds), MOST_SURPRISE)
    return total(surprise, mask)


def _with_costs(loss: FoldLoss, costs: Costs, scores: Floats, y: Array, mask: Floats) -> Floats:
    shift = costs.log_shifts()
    if scores.shape[2] == 1:
        shift = np.diff(shift)
    return loss(scores + shift[:, None], y, mask * costs.of(y))
