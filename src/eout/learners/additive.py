"""An additive model: a curve for each column, and a table for each of a few pairs.

It is fitted by component-wise boosting (Bühlmann and Yu, 2003). Each round smooths the residuals
over every term's bins, and takes a short step along the terms that explain most. A column that
never does stays out of the model.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.training import Training
from eout.learners.bins import Axis, axes_of, table_tree
from eout.learners.growth import Objective, few_rounds, filled, fit_grown
from eout.learners.learner import Learner
from eout.learners.trees import joined
from eout.learners.work import FitSize
from eout.model.predictors import Additive

RATE = 0.3
MOST_BINS = 48
PAIR_BINS = 10
# A smoother's reach, as a share of its axis; and the share of all rows that halves a level's mean.
BANDWIDTH = 0.15
LEVEL_PRIOR = 0.05
# A term moves in a round if it would gain this share of what the best one would.
NEAR_BEST = 0.4
# How many pairs the model may have from each of these rounds on.
PAIRS_FROM = {10: 1, 20: 3, 40: 5, 80: 5}
PAIRED_AXES = 16
SCREEN_BINS = 6
# A pair must explain this many standard deviations more than it would of noise.
PAIR_EVIDENCE = 3.5
LONGEST_STEP = 3.0

Term = tuple[Axis, ...]


class _Terms:
    """Lookup tables over bins, padded to one size so that a round treats them all at once."""

    def __init__(self, terms: Sequence[Term], X: Floats, watched: Floats, outputs: int) -> None:
        from scipy.sparse import csc_array

        self.terms, self.size = terms, max(math.prod(_shape(term)) for term in terms)
        self.bins = np.array([_bins(term, X) for term in terms])
        self.watched = np.array([_bins(term, watched) for term in terms])
        self.tables = np.zeros((len(terms), self.size, outputs))
        places = (self.bins.T + self.size * np.arange(len(terms))).ravel().astype(np.int32)
        starts = np.arange(0, len(places) + 1, len(terms), dtype=np.int32)
        shape = len(terms) * self.size, len(X)
        self._sums = csc_array((np.ones(len(places)), places, starts), shape)

    def weigh(self, weights: Floats) -> None:
        """Make each term's smoother, for rows of these weights, whose mean is 1."""
        totals = (self._sums @ weights).reshape(len(self.terms), self.size)
        self._totals = totals + 1e-9
        self._smoothers = np.zeros((len(self.terms), self.size, self.size), np.float32)
        for smoother, total, term in zip(self._smoothers, totals, self.terms, strict=True):
            penalty = len(weights) * _penalty(term)
            own = slice(len(penalty))
            smoother[own, own] = np.linalg.inv(penalty + np.diag(total[own]))
        self._freedom = np.einsum("tbb,tb->t", self._smoothers, totals)

    def propose(self, residuals: Floats, noise: float) -> tuple[Floats, Floats]:
        """Each term's smoothed residuals, and what they explain beyond half their due of noise."""
        sums = (self._sums @ residuals).reshape(self.tables.shape)
        steps = (self._smoothers @ sums.astype(np.float32)).astype(float)
        for t, term in enumerate(self.terms):
            if term[0].direction:
                steps[t] = self.monotone(t, self.tables[t] + steps[t]) - self.tables[t]
        return steps, np.einsum("tbk,tbk->t", steps, sums) - noise * self._freedom / 2

    def monotone(self, t: int, table: Floats) -> Floats:
        """The nearest table that obeys the direction of term `t`."""
        from scipy.optimize import isotonic_regression

        (axis,), table = self.terms[t], table.copy()
        own, rising = slice(len(axis.flags), axis.size), axis.direction > 0
        fitted = isotonic_regression(table[own, 0], weights=self._totals[t, own], increasing=rising)
        table[own, 0] = fitted.x
        return table


class Boosting:
    """The `Growth` of an additive model."""

    def __init__(self, training: Training, watched: Floats) -> None:
        self._objective = Objective.of(training)
        self.link, self._centre = self._objective.link, training.scaling.centre
        self._X, self._watched = training.X, filled(training, watched)
        self._axes = axes_of(training, min(max(len(self._X) // 12, 4), MOST_BINS))
        self._fitted = np.tile(self._objective.start, (len(self._X), 1))
        self._groups: list[_Terms] = []
        self._pairs: list[tuple[int, int]] = []
        self._rounds, self._done = 0, not self._axes
        if self._axes:
            self._groups.append(self._terms([(axis,) for axis in self._axes]))
            self._groups[0].weigh(np.ones(len(self._X)))

    def _terms(self, terms: Sequence[Term]) -> _Terms:
        return _Terms(terms, self._X, self._watched, len(self._objective.start))

    def advance(self, rounds: int) -> Floats:
        while self._rounds < rounds and self._axes:
            if self._rounds in PAIRS_FROM:
                self._review(PAIRS_FROM[self._rounds])
            self._done = self._done or not self._step()
            self._rounds += 1
        scores = np.tile(self._objective.start, (len(self._watched), 1))
        for group in self._groups:
            scores += group.tables[np.arange(len(group.terms))[:, None], group.watched].sum(axis=0)
        return self._objective.in_units(scores)

    def _step(self) -> bool:
        """One round, or False if no term has anything to gain."""
        residuals, curvature = self._objective.derivatives(self._fitted)
        noise = float(np.vdot(residuals, residuals)) / len(residuals)
        proposals = [group.propose(residuals, noise) for group in self._groups]
        best = max(gains.max() for _, gains in proposals)
        if not best > 1e-12:
            return False
        moves = [
            (group, t, steps[t])
            for group, (steps, gains) in zip(self._groups, proposals, strict=True)
            for t in np.flatnonzero(gains >= NEAR_BEST * best).tolist()
        ]
        direction = np.zeros_like(residuals)
        for group, t, step in moves:
            direction += step.take(group.bins[t], axis=0)
        # Newton's step along the joint direction allows for terms that say the same thing.
        length = RATE * np.vdot(residuals, direction) / (np.vdot(curvature, direction**2) + 1e-300)
        if self._objective.n_classes:
            length = min(length, LONGEST_STEP / np.abs(direction).max())
        self._fitted += length * direction
        for group, t, step in moves:
            group.tables[t] += length * step
            if group.terms[t][0].direction:
                table = group.monotone(t, group.tables[t])
                self._fitted += (table - group.tables[t]).take(group.bins[t], axis=0)
                group.tables[t] = table
        return True

    def _review(self, most_pairs: int) -> None:
        """Admit the pairs that best explain what is left, and renew the rows' weights."""
        residuals, curvature = self._objective.derivatives(self._fitted)
        weights = curvature.mean(axis=1) + 1e-12
        weights /= weights.mean()
        new = self._best_pairs(residuals, weights, most_pairs - len(self._pairs))
        if new:
            self._pairs += new
            terms = [tuple(self._axes[i].coarse(PAIR_BINS) for i in pair) for pair in new]
            self._groups.append(self._terms(terms))
            self._done = False
        for group in self._groups if self._objective.n_classes else self._groups[-1:] * bool(new):
            group.weigh(weights)

    def _best_pairs(self, residuals: Floats, weights: Floats, count: int) -> list[tuple[int, int]]:
        """By the residuals' chi-squared statistic in a coarse grid, less that of its margins."""
        noise = float(np.vdot(residuals, residuals)) / len(residuals)
        if count < 1 or len(self._axes) < 2 or noise < 1e-12:
            return []
        spread = np.abs(self._groups[0].tables).max(axis=(1, 2))
        # A pair could undo a column's direction, so directed columns stay out of pairs.
        order = np.argsort(-spread, kind="stable").tolist()
        chosen = sorted([i for i in order if not self._axes[i].direction][:PAIRED_AXES])
        bins = {i: self._axes[i].coarse(SCREEN_BINS).bins(self._X) for i in chosen}
        by_output, found = np.ascontiguousarray(residuals.T), []

        def explained(cells: Ints) -> tuple[float, int]:
            totals = np.bincount(cells, weights)
            squares = sum(np.bincount(cells, row) ** 2 for row in by_output)
            # The 10 keeps a cell of a few wild rows from passing for a pattern.
            return float((squares / (totals + 10)).sum()) / noise, int(np.count_nonzero(totals))

        alone = {i: explained(bins[i]) for i in chosen}
        for i, j in (pair for pair in combinations(chosen, 2) if pair not in self._pairs):
            gain, cells = explained(bins[i] * SCREEN_BINS + bins[j])
            freedom = max(cells - alone[i][1] - alone[j][1] + 1, 1)
            excess = gain - alone[i][0] - alone[j][0] - freedom
            if excess > PAIR_EVIDENCE * (2 * freedom / len(by_output)) ** 0.5:
                found.append((-excess, i, j))
        return [(i, j) for _, i, j in sorted(found)[:count]]

    def predictor(self) -> Additive:
        objective, trees = self._objective, []
        intercept = objective.start.copy()
        for group in self._groups:
            for term, table, bins in zip(group.terms, group.tables, group.bins, strict=True):
                if table.any():
                    # Each term averages 0 over the training rows.
                    counts = np.bincount(bins, minlength=len(table))
                    mean = counts @ table / len(bins)
                    intercept += mean
                    centred = table - mean
                    own = centred[: math.prod(_shape(term))].reshape(*_shape(term), -1)
                    trees.append(table_tree(term, own * objective.unit))
        trees = trees or [table_tree((), np.zeros(len(intercept)))]
        return Additive(self.link, objective.in_units(intercept), self._centre, **joined(trees))


def _shape(term: Term) -> tuple[int, ...]:
    return tuple(axis.size for axis in term)


def _bins(term: Term, X: Floats) -> Ints:
    return np.asarray(np.ravel_multi_index([axis.bins(X) for axis in term], _shape(term)))


def _penalty(term: Term) -> Floats:
    """For each row: the squares of steps between neighbouring bins, and of unordered bins."""
    if len(term) == 2:
        (first, second), (rows, columns) = (_penalty((axis,)) for axis in term), _shape(term)
        both = np.kron(first, np.eye(columns)) / columns + np.kron(np.eye(rows), second) / rows
        return np.asarray(both)
    (axis,) = term
    ordered = len(axis.cuts) + 1
    differences = np.diff(np.eye(axis.size)[len(axis.flags) :], axis=0)
    alone = np.full(axis.size, 1e-6)
    alone[: len(axis.flags) if axis.cuts else None] = LEVEL_PRIOR
    return np.asarray(BANDWIDTH**2 * ordered * differences.T @ differences + np.diag(alone))


def _work(size: FitSize) -> float:
    one_round = 0.1 + size.width / 400 + size.outputs * (size.rows / 2e4 + size.cells / 1e6)
    return 8 + size.width / 2 + size.cells / 1e4 + size.setting.get("rounds", 50) * one_round


ADDITIVE = Learner(
    "additive",
    partial(fit_grown, Boosting),
    few_rounds,
    sprout=Boosting,
    most_columns=600,
    default_classes=30,
    title="additive model",
    sparse=True,
    monotone=True,
    work=_work,
)
