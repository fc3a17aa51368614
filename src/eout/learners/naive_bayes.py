"""Naive Bayes over Gaussian and categorical columns. A missing number is no evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.basis import Layout
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.class_statistics import ClassColumns, tally
from eout.learners.criterion import Criterion
from eout.learners.learner import Learner, Setting
from eout.learners.state import State
from eout.learners.updated import NO_COLUMNS, Updated, Variants
from eout.learners.work import moments_work
from eout.model.predictors import Linear, Predictor
from eout.solvers.naive_bayes import (
    expanded,
    gaussians,
    level_terms,
    pooled,
    prior_terms,
    variance_floor,
)
from eout.solvers.spectrum import reciprocal


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    layout, scaling = training.layout, training.scaling
    tallies = training.map_merge_raw(partial(tally, training.n_classes, layout))
    classes = ClassColumns.of([tallies], scaling)
    terms = _terms(classes, layout, scaling.centre)[:, 0]
    constant, slope, curve = (_contrast(term).T for term in terms)
    intercept = _contrast(prior_terms(classes.sizes[0])[:, None])[:, 0] + constant.sum(axis=0)
    scale = scaling.scale[:, None]
    return [Linear("logit", intercept, scaling.centre, slope / scale, curve / scale**2, -constant)]


def _terms(classes: ClassColumns, layout: Layout, centre: Floats) -> Floats:
    """(constant, slope, curve) of each standardised column's log-likelihood, by fold and class."""
    summary = classes.counts, classes.means, classes.variances
    _, means, precisions = gaussians(*summary, variance_floor(*summary))
    terms = np.array(expanded(means, precisions))
    terms[..., layout.flag[layout.flag >= 0]] = 0
    for block in layout.blocks:
        if layout.levels[block[0]]:
            share = centre[..., None, block]
            counts = np.rint(classes.counts[..., block] * (classes.means[..., block] + share))
            slope = level_terms(counts)
            terms[..., block] = slope * share, slope, np.zeros_like(slope)
    return terms


def _contrast(terms: Floats) -> Floats:
    """Terms by (..., class, column), as the second class's lead over the first if there are two."""
    return np.diff(terms, axis=-2) if terms.shape[-2] == 2 else terms


@dataclass(frozen=True)
class _Additive:
    """Columns do not interact, so nothing needs solving: `terms` only looks them up."""

    terms: Callable[[Ints, Floats], Floats]
    priors: Floats
    columns: Ints

    def current(self) -> Variants:
        return self.adding(NO_COLUMNS)

    def adding(self, blocks: Ints) -> Variants:
        every = np.hstack([np.tile(self.columns, (len(blocks), 1)), blocks])
        return self._candidates(every, np.ones(every.shape), blocks)

    def removing(self, positions: Ints) -> Variants:
        every = np.tile(self.columns, (len(positions), 1))
        kept = np.ones(every.shape)
        np.put_along_axis(kept, positions, 0, axis=1)
        return self._candidates(every, kept, every[:, :0])

    def added(self, block: Ints) -> Self:
        return replace(self, columns=np.concatenate([self.columns, block]))

    def removed(self, positions: Ints) -> Self:
        return replace(self, columns=np.delete(self.columns, positions))

    def _candidates(self, every: Ints, kept: Floats, own: Ints) -> Variants:
        """`every` is (candidate, column), and `kept` is 0 for those of them that are removed."""
        terms = self.terms(every, kept) * kept
        constant, slope, curve = _contrast(terms.swapaxes(-2, -3))[:, :, None]
        return Variants(self.columns, own, slope, self.priors + constant.sum(axis=-1), curve)


def _fixed(terms: Floats, every: Ints, kept: Floats) -> Floats:
    return terms.take(every, axis=-1)


def _smoothed(
    means: Floats, variances: Floats, floors: Floats, every: Ints, kept: Floats
) -> Floats:
    """scikit-learn's `var_smoothing` ties each variance to the largest of the chosen columns'."""
    floor = (floors.take(every, axis=-1) * kept).max(axis=-1, keepdims=True, initial=0)
    return np.array(
        expanded(means.take(every, axis=-1), reciprocal(variances.take(every, axis=-1) + floor))
    )


def start(
    folds: Folds,
    criterion: Criterion,
    features: tuple[int, ...],
    var_smoothing: float | None = None,
    weights: Floats | None = None,
) -> State:
    classes = ClassColumns.by_fold(folds, weights)
    layout, centre = folds.layout, folds.scaling.centre
    if var_smoothing is None:
        terms = _terms(classes, layout, centre)
        # A missing number becomes 0 and still adds its constant, so its flag subtracts that.
        holed = np.flatnonzero(layout.flag >= 0)
        flag, constant = layout.flag[holed], terms[0][..., holed]
        terms[0][..., flag], terms[1][..., flag] = -constant * centre[:, None, flag], -constant
        look_up = partial(_fixed, terms)
    else:
        # scikit-learn takes the largest variance without the weights.
        plain = classes if weights is None else ClassColumns.by_fold(folds)
        _, total = pooled(plain.counts, plain.means, plain.variances)
        look_up = partial(_smoothed, classes.means, classes.variances, var_smoothing * total)
    priors = _contrast(prior_terms(classes.sizes)[:, None, None, :, None])[..., 0]
    return Updated(folds, criterion, features, _Additive(look_up, priors, layout.columns(features)))


NAIVE_BAYES = Learner(
    "naive_bayes",
    fit,
    start=start,
    regresses=False,
    merges=True,
    streams=True,
    title="naive Bayes",
    work=moments_work,
)
