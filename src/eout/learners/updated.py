"""The state of any learner whose scores are linear in its columns and can be updated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, product
from typing import Protocol, Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.folds import Folds
from eout.features.stacks import Stacked, powers
from eout.learners.criterion import Criterion, FoldLoss, squared_error
from eout.learners.state import toggled
from eout.stats.moments import Moments
from eout.stats.sweep import times

CACHED_CELLS = 2**15
NARROW = 48
BATCH_CELLS = 2**18


@dataclass(frozen=True)
class Variants:
    """Fitted models that share s columns and have b more each, on standardised rows.

    `weights` and `squares` are (fold, path, candidate, output, s + b); `intercept` lacks the last
    axis. A column that a candidate removes has weight 0. NaN marks a model that does not exist.
    """

    shared: Ints  # (s,)
    own: Ints  # (candidate, b)
    weights: Floats
    intercept: Floats
    squares: Floats | None = None


NO_COLUMNS = np.empty((1, 0), int)


class Fits(Protocol):
    """One learner's fits in every fold, on one list of columns."""

    @property
    def columns(self) -> Ints: ...

    def current(self) -> Variants:
        """The fits themselves, as one candidate."""
        ...

    def adding(self, blocks: Ints) -> Variants:
        """The fits with each row of `blocks` added to the columns."""
        ...

    def removing(self, positions: Ints) -> Variants:
        """The fits without each row of `positions`, which count along the columns."""
        ...

    def added(self, block: Ints) -> Self: ...

    def removed(self, positions: Ints) -> Self: ...


@dataclass(frozen=True)
class Updated:
    """Scores the candidates of a `Fits`, and keeps track of which columns make a feature."""

    folds: Folds
    criterion: Criterion
    features: tuple[int, ...]
    fits: Fits

    def errors(self) -> Floats:
        return np.asarray(self._score(self.fits.current())[0])

    def peek(self, features: Sequence[int]) -> Floats:
        blocks, starts = self.folds.layout.blocks, self._starts
        alike = defaultdict(list)
        for i, feature in enumerate(features):
            alike[feature in starts, len(blocks[feature])].append(i)
        shared = len(self.fits.columns)
        outputs = max(self.folds.n_classes - 1, 1)
        order, errors = [], []
        for (inside, size), members in alike.items():
            step = max(BATCH_CELLS // (len(self.folds) * (shared + size) * size * outputs**2), 1)
            for first in range(0, len(members), step):
                chosen = [features[i] for i in members[first : first + step]]
                if inside:
                    firsts = np.array([starts[j] for j in chosen])
                    candidates = self.fits.removing(firsts[:, None] + np.arange(size))
                else:
                    columns = np.concatenate([blocks[j] for j in chosen])
                    candidates = self.fits.adding(columns.reshape(-1, size))
                errors.append(self._score(candidates))
            order += members
        if len(errors) == 1:
            return errors[0]
        return np.asarray(np.concatenate(errors)[np.argsort(order)])

    def toggle(self, feature: int) -> "Updated":
        block = self.folds.layout.blocks[feature]
        if (start := self._starts.get(feature)) is None:
            fits = self.fits.added(block)
        else:
            fits = self.fits.removed(np.arange(start, start + len(block)))
        return Updated(self.folds, self.criterion, toggled(self.features, feature), fits)

    @cached_property
    def _starts(self) -> dict[int, int]:
        """Where each feature's block begins among the columns."""
        blocks = self.folds.layout.blocks
        ends = accumulate([len(blocks[j]) for j in self.features], initial=0)
        return dict(zip(self.features, ends, strict=False))

    def _score(self, candidates: Variants) -> Floats:
        """(candidate, path)."""
        if self.criterion.loss is squared_error and self.folds.dense:
            totals = _squared_errors(candidates, self.folds.validation_moments)
        else:
            totals = self.folds.over_validation(partial(_losses, candidates, self.criterion.loss))
            totals[np.isnan(candidates.intercept + candidates.weights.sum(-1)).any(-1)] = np.nan
        return self.criterion.combine(totals).T


def _squared_errors(candidates: Variants, validation: Moments) -> Floats:
    """Each fold's total, from the moments of its validation rows alone.

    A residual is `v . [columns, target] + intercept` with `v = [weights, -1]`, so its squares sum
    to `v' scatter v + n (v . mean + intercept)^2`.
    """
    shared, own = np.concatenate([candidates.shared, [-1]]), candidates.own
    weights, s = candidates.weights[..., 0, :], len(candidates.shared)
    v = np.empty((*weights.shape[:-1], s + 1))
    v[..., :s], v[..., s] = weights[..., :s], -1
    scatter, mean = validation.scatter[:, None], validation.mean[:, None]
    across = scatter.take(shared, axis=-2)
    totals = np.vecdot(v @ across.take(shared, axis=-1), v)
    bias = (v @ mean.take(shared, axis=-1)[..., None] + candidates.intercept)[..., 0]
    if own.size:
        w = weights[..., s:]
        corner = scatter[..., own[:, :, None], own[:, None, :]]
        pull = 2 * np.vecdot(across.mT.take(own, axis=-2), v[..., None, :])
        pull += (corner * w[..., None, :]).sum(axis=-1)
        totals += (w * pull).sum(axis=-1)
        bias += (w * mean.take(own, axis=-1)).sum(axis=-1)
    return np.asarray(np.maximum(totals, 0) + validation.weight[:, None, None] * bias**2)


def _losses(candidates: Variants, loss: FoldLoss, rows: Stacked) -> Floats:
    """Each fold's total, from its rows: a few folds and candidates at a time, for the cache."""
    folds, path, count, outputs = candidates.intercept.shape
    n, s = rows.y.shape[1], len(candidates.shared)
    terms = [w for w in (candidates.weights, candidates.squares) if w is not None]
    # Where candidates use most of a narrow table, they get a weight for every column of it.
    narrow = rows.Z.shape[1] <= min(2 * s + 12, NARROW)
    if narrow:
        basis, common = rows.powers(len(terms)), _spread(candidates, terms, rows.Z.shape[1])
    else:
        basis = powers(rows.Z.take(candidates.shared, axis=1), len(terms))
        common = np.concatenate([candidates.intercept[..., None], *(w[..., :s] for w in terms)], -1)
    totals = np.empty((folds, path, count))
    step = max(CACHED_CELLS // max(path * outputs * n, 1), 8 if narrow else 1)
    together = max(step // count, 1)
    for fold, first in product(range(0, folds, together), range(0, count, step)):
        f, some = slice(fold, fold + together), slice(first, first + step)
        shape = common[f, :, some].shape
        scores = common[f, :, some].reshape(shape[0], -1, shape[-1]) @ basis[f]
        scores = scores.reshape(*shape[:-1], n)
        if candidates.own.size and not narrow:
            own = rows.Z[f, None].take(candidates.own[some], axis=2)
            scores += times(terms[0][f, :, some, :, s:], own)
            if len(terms) > 1:
                scores += times(terms[1][f, :, some, :, s:], np.square(own, out=own))
        scores = scores.reshape(shape[0], path * shape[2], outputs, n)
        totals[f, :, some] = loss(scores, rows.y[f], rows.mask[f]).reshape(shape[:3])
    return totals


def _spread(candidates: Variants, terms: list[Floats], width: int) -> Floats:
    """The weights on all columns, most of them zero. On a narrow table one product with those is
    quicker than gathering each candidate's own columns."""
    count, s = len(candidates.own), len(candidates.shared)
    full = np.zeros((*candidates.intercept.shape, 1 + len(terms) * width))
    full[..., 0] = candidates.intercept
    for power, weights in enumerate(terms):
        part = full[..., 1 + power * width :]
        part[..., candidates.shared] = weights[..., :s]
        own = np.arange(count)[:, None], candidates.own
        part.swapaxes(2, 3)[..., own[0], own[1]] = weights.swapaxes(2, 3)[..., s:]
    return full
