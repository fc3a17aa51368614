"""Scores that are learned from the target, without a validated row's score seeing its target.

The development rows are dealt into parts, and each part is scored with weights learned from other
parts. The saved model has the weights of all rows, since new rows are in none of the parts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Floats, Ints
from eout.features.controls import Controls
from eout.features.inputs import EffectInput, TextInput
from eout.features.schemes import deal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PARTS = 10
EARLY_PARTS = 5
MOST_PARTS = PARTS + EARLY_PARTS
COSTLY_PARTS = 3
SETTLED_PARTS = 4
REMEMBERED_CELLS = 2**21
# Costly scores are learned again in each fold if that takes no more than so many products a step,
# or if this share of the cells repeat another.
AFFORDABLE_PRODUCTS, MANY_REPEATS = 2**17, 0.05


def deal_parts(units: Array, marks: Ints, *, forward: bool) -> tuple[Ints, Bools]:
    """Each row's part, and a matrix that says whether part i learns from part j.

    Rows of one unit (a group, or a moment) share a part. With ten folds, the parts are the folds.
    Going `forward` in time, rows that some fold validates learn only from earlier folds, as a
    model in use does. The first rows, which no fold validates, learn from each other.
    """
    if not forward:
        return deal(units, PARTS)[1], ~np.eye(PARTS, dtype=bool)
    early, folds = marks == 0, int(marks.max())
    parts = EARLY_PARTS + (marks - 1) * min(folds, PARTS) // max(folds, 1)
    rank = np.cumsum(np.append(False, units[early][1:] != units[early][:-1]))
    parts[early] = rank * EARLY_PARTS // (rank[-1] + 1)
    sees = np.tri(int(parts.max()) + 1, k=-1, dtype=bool)
    sees[:EARLY_PARTS, :EARLY_PARTS] = ~np.eye(EARLY_PARTS, dtype=bool)
    return parts, sees


@dataclass(frozen=True)
class Targets:
    """The sample's target as the outputs that scores predict, which have these `names`.

    Each class has a row of `codes`; regression has none. What the `controls` explain is taken out.
    """

    y: Array
    names: tuple[str, ...]
    codes: Floats | None
    controls: Controls | None = None

    @classmethod
    def of(cls, y: Array, name: str, classes: Sequence[str], most: int) -> Self:
        """One output for a number or two classes, and else one for each class. Past
        `most` classes, each gets a fixed random code of that length, so that the width
        stays bounded; such codes are nearly orthogonal, and tell the classes apart."""
        if not classes:
            return cls(y, (name,), None)
        if len(classes) <= most:
            first = int(len(classes) == 2)
            names = tuple(f"{name} = {label}" for label in classes[first:])
            return cls(y, names, np.eye(len(classes))[:, first:])
        random = np.random.default_rng(0).normal(size=(len(classes), most))
        names = tuple(f"code {k} of {name}" for k in range(1, most + 1))
        return cls(y, names, np.linalg.qr(random)[0])

    def unexplained(self, rows: Ints) -> Floats:
        """The outputs of these rows, with any wild number pulled in, less what a linear model
        of the controls makes of them. No other row's target plays any part."""
        y = self.y[rows]
        if self.codes is not None:
            values = self.codes[y]
        else:
            margin = max(len(y) // 100, min(2, len(y) // 10))
            low, high = np.partition(y, [margin, -1 - margin])[[margin, -1 - margin]]
            values = (y.clip(2 * low - high, 2 * high - low) if low < high else y)[:, None]
        centred = np.asarray(values - values.mean(axis=0))
        return centred if self.controls is None else self.controls.residuals(rows, centred)


@dataclass(frozen=True, eq=False)
class Scoring:
    """What it takes to learn one input's weights from any rows of the sample."""

    entry: EffectInput | TextInput
    design: "csr_array"
    filled: Bools
    targets: Targets
    parts: Ints
    _remembered: dict[bytes, tuple[Floats, Floats]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, kind: type[EffectInput | TextInput], cells: pl.Series, targets: Targets, parts: Ints
    ) -> Self:
        """Its `entry` has the weights of all rows."""
        blank, filled = kind.of(cells, targets.names), cells.is_not_null().to_numpy()
        design = blank.design(cells)
        weights = cls(blank, design, filled, targets, parts).weights(np.arange(len(cells)))
        return cls(blank.with_weights(weights), design, filled, targets, parts)

    @cached_property
    def relearns(self) -> bool:
        """Whether each fold learns these scores from its own training rows. Texts that recur are
        levels in all but name, so they need that whatever it costs."""
        if self.entry.cheap or self.design.nnz * self.entry.n_scores <= AFFORDABLE_PRODUCTS:
            return True
        keys = self.design @ np.random.default_rng(0).random(self.design.shape[1])
        keys = keys[keys > 0]
        return len(np.unique(keys)) < (1 - MANY_REPEATS) * len(keys)

    def weights(self, rows: Ints) -> Floats:
        if not self.filled[rows].any():
            return np.zeros((self.design.shape[1], self.entry.n_scores))
        return self.entry.solve(*self._evidence(rows))

    def _evidence(self, rows: Ints) -> tuple["csr_array", Floats]:
        """The design and the centred targets of those of these rows whose cell is filled."""
        filled = self.filled[rows]
        targets = self.targets.unexplained(rows)[filled]
        return self.design[rows[filled]], targets - targets.mean(axis=0)

    def by_part(self, sees: Bools) -> Floats:
        """The weights with which each part is scored."""
        return np.array([self.weights(np.flatnonzero(seen[self.parts])) for seen in sees])

    def within(self, training: Ints) -> tuple[Floats, Floats]:
        """As if there were no other rows: the scores of these, and their weights.

        The scores are cross-fitted, except where they are settled. A cross-fitted effect differs
        from part to part, which blurs the levels that a tree needs to tell apart.
        """
        key = training.tobytes()
        if (found := self._remembered.get(key)) is not None:
            return found
        parts = self.parts[training] if self.entry.cheap else self.parts[training] % COSTLY_PARTS
        scores = np.empty((len(training), self.entry.n_scores))
        for part in np.unique(parts):
            inside = parts == part
            scores[inside] = self.design[training[inside]] @ self.weights(training[~inside])
        found = scores, self.weights(training)
        own = self._settled(training)
        scores[own] = self.design[training[own]] @ found[1]
        if len(self._remembered) * (scores.size + found[1].size) > REMEMBERED_CELLS:
            self._remembered.clear()
        self._remembered[key] = found
        return found

    def _settled(self, training: Ints) -> Ints:
        """The places, among these rows, of those whose scores need no cross-fitting. The rows of
        one group are little better than one row, so the evidence must come from several parts."""
        places = np.flatnonzero(self.filled[training])
        if not len(places):
            return places
        design, targets = self._evidence(training)
        if not (settled := self.entry.settled(design, targets)).any():
            return places[:0]
        parts = np.eye(MOST_PARTS)[self.parts[training[places]]]
        spread = design @ np.count_nonzero(design.T @ parts, axis=1)
        return places.compress(settled & (spread >= SETTLED_PARTS))


def scores_by_part(design: "csr_array", weights: Floats, parts: Ints) -> Floats:
    """Each row's scores under the weights of its part."""
    scores = np.empty((len(parts), weights.shape[2]))
    for part in np.unique(parts):
        own = np.flatnonzero(parts == part)
        scores[own] = design[own] @ weights[part]
    return scores


@dataclass(frozen=True)
class Scores:
    """The scorings behind a sample's matrix, each with the first column of its scores.

    Cross-fitting once is not enough for a flexible learner. Within one level, a part's score falls
    as its own targets rise, so trees that can tell the levels apart read a validation fold's
    targets off the training rows' scores. They are given scores from their training rows alone.
    """

    placed: tuple[tuple[int, Scoring], ...] = ()

    def in_fold(self, X: Floats, columns: Ints, training: Ints, rows: Ints | None = None) -> Floats:
        """`X`, which holds these columns of the `training` rows, with the scores that need it
        learned from those rows alone. If `X` holds other `rows`, they are scored as by a model that
        was trained on `training`. Overwrites `X`."""
        chosen = (
            (first, scoring)
            for first, scoring in self.placed
            # With no row left to validate, costly scores stay as they were cross-fitted.
            if (scoring.relearns if len(training) < len(scoring.parts) else scoring.entry.cheap)
        )
        return Scores(tuple(chosen)).relearned(X, columns, training, rows)

    def relearned(
        self, X: Floats, columns: Ints, training: Ints, rows: Ints | None = None
    ) -> Floats:
        """The same for all scores."""
        for first, scoring in self.placed:
            for start in np.flatnonzero(columns == first):
                scores, weights = scoring.within(training)
                if rows is not None:
                    scores = scoring.design[rows] @ weights
                filled = scoring.filled[training if rows is None else rows]
                X[filled, start : start + scores.shape[1]] = scores[filled]
        return X
