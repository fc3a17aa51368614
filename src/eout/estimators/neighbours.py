"""scikit-learn's nearest-neighbour estimators, cross-validated from distances that add by column.

Which of two equally distant rows is the last neighbour depends on scikit-learn's search tree and on
rounding. So a prediction that turns on such a tie is left to the estimator itself.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from eout.arrays import Array, Floats, Ints
from eout.estimators.splits import Split
from eout.estimators.steps import Preparation, Prepared
from eout.learners.criterion import Criterion
from eout.learners.state import State, toggled
from eout.solvers.nearest import Space

# Every pair of rows is measured, so on longer tables scikit-learn's search trees are quicker.
MOST_ROWS = 20_000
_BLOCK_CELLS = 2**21
_MOST_TREE_COLUMNS = 15  # Beyond this, scikit-learn's "auto" uses |a|^2 - 2 a.b + |b|^2.


def is_neighbours(estimator: Any) -> bool:
    """Whether it is a nearest-neighbour estimator whose distances add by column."""
    if type(estimator) not in (KNeighborsClassifier, KNeighborsRegressor):
        return False
    try:
        estimator._validate_params()
    except ValueError:
        return False
    plain = estimator.n_neighbors and not estimator.metric_params
    return bool(plain and estimator.weights in ("uniform", "distance", None) and _power(estimator))


def _power(estimator: Any) -> int | None:
    if estimator.metric == "minkowski":
        return int(estimator.p) if estimator.p in (1, 2) else None
    powers = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}
    return powers.get(estimator.metric) if isinstance(estimator.metric, str) else None


def precision_of(X: Any) -> float:
    """The rounding error of scikit-learn's steps, which keep to the type of their input."""
    kinds = list(X.dtypes) if hasattr(X, "columns") else [getattr(X, "dtype", "")]
    narrow = any(str(kind).lower().startswith(("float32", "float16")) for kind in kinds)
    return float(np.finfo(np.float32 if narrow else np.float64).eps)


@dataclass(frozen=True)
class Neighbours:
    """An estimator on some folds. `targets` (n, m) are numbers, or each row's class as 0 and 1.

    The folds' validation rows are laid end to end as `queries`. If the folds partition the rows,
    `marks` gives each row's fold; otherwise `trains` has their training rows.
    """

    estimator: Any
    prepared: Prepared
    preparation: Preparation
    targets: Floats
    precision: float
    tests: Sequence[Ints]
    marks: Ints | None
    trains: Sequence[Ints] = ()

    @classmethod
    def of(
        cls,
        estimator: Any,
        prepared: Prepared,
        targets: Floats,
        precision: float,
        splits: Sequence[Split] | None,
    ) -> Self | None:
        """No `splits` leaves out each row. None if a fold repeats a row or has too few."""
        n = len(targets)
        known = estimator, prepared
        if splits is None:
            if n - 1 <= estimator.n_neighbors:
                return None
            rows = np.arange(n)
            return cls(*known, prepared.learn(None), targets, precision, list(rows[:, None]), rows)
        trains, tests = [train for train, _ in splits], [test for _, test in splits]
        if any(
            len(rows) <= estimator.n_neighbors or np.bincount(rows).max() > 1 for rows in trains
        ):
            return None
        return cls(*known, prepared.learn(trains), targets, precision, tests, None, trains)

    @cached_property
    def queries(self) -> Ints:
        return np.concatenate(self.tests)

    @cached_property
    def folds(self) -> Ints:
        """The fold of each query."""
        return np.repeat(np.arange(len(self.tests)), [len(rows) for rows in self.tests])

    def outputs(self, current: Sequence[Ints], added: Sequence[Ints] | None) -> Floats:
        """(set, query, m): the neighbours' mean target, or NaN. Sets are as in `Space.nearest`."""
        k = self.estimator.n_neighbors
        sets = [[*current, block] for block in added or ()]
        if added is None:
            sets = [[*current[:at], *current[at + 1 :]] for at in range(len(current))]
        used = np.zeros((len(sets), len(self.prepared.table)))
        for one, blocks in zip(used, sets, strict=True):
            one[np.concatenate(blocks)] = 1
        outputs = np.empty((len(sets), len(self.queries), self.targets.shape[1]))
        step = max(_BLOCK_CELLS // (len(sets) * (k + 1) * self.targets.shape[1]), 1)
        for some, marks in self._batches(step):
            folds = self.folds[some]
            rows, far = self._space.nearest(self.queries[some], folds, marks, k + 1, current, added)
            noise = self._noise(used, folds, far[..., k])
            doubtful = ~(far[..., k] - far[..., k - 1] > noise)
            doubtful |= used @ self.preparation.empty[folds].T > 0
            near = self.targets[rows[..., :k]]
            if self.estimator.weights == "distance":
                doubtful |= far[..., 0] <= 1e3 * noise
                shares = 1 / np.where(doubtful[..., None], 1, far[..., :k])
                found = np.einsum("sqk,sqkm->sqm", shares, near) / shares.sum(axis=2)[..., None]
                if type(self.estimator) is KNeighborsClassifier:
                    top = np.sort(found, axis=2)[..., -2:]
                    doubtful |= top[..., 1] - top[..., 0] <= 1e-9
            else:
                found = np.einsum("sqkm->sqm", near) / k
            found[doubtful] = np.nan
            outputs[:, some] = found
        return outputs

    def _batches(self, step: int) -> Iterator[tuple[slice, Ints]]:
        """Queries that can be searched together, with marks that bar their folds' other rows."""
        if self.marks is not None:
            yield from (
                (slice(at, at + step), self.marks) for at in range(0, len(self.folds), step)
            )
            return
        end = 0
        for fold, (train, test) in enumerate(zip(self.trains, self.tests, strict=True)):
            marks = np.full(len(self.targets), fold)
            marks[train], start, end = -1, end, end + len(test)
            yield from ((slice(at, min(at + step, end)), marks) for at in range(start, end, step))

    def _noise(self, used: Floats, folds: Ints, distances: Floats) -> Floats:
        """(set, query): how far rounding in scikit-learn might move a distance of this size."""
        own = self.preparation[folds]
        factors = self._space.factors[folds]
        raw = (np.abs(own.mean) + np.abs(own.centre)) * factors
        scaled = np.abs(own.mean - own.centre) * factors
        spread = 4 * np.sqrt(own.variance) * factors
        noise = 8 * self.precision * (used @ (raw + spread).T + distances)
        algorithm, k = self.estimator.algorithm, self.estimator.n_neighbors
        expands = (used.sum(axis=1) > _MOST_TREE_COLUMNS) | (2 * k + 1 >= self._fewest)
        expands = (expands & (algorithm == "auto")) | (algorithm == "brute")
        lengths = (used * expands[:, None]) @ np.square(scaled + spread).T
        return np.asarray(noise + 8 * self.precision * lengths / np.maximum(distances, 1e-100))

    @cached_property
    def _fewest(self) -> int:
        return min(map(len, self.trains), default=len(self.targets) - 1)

    @cached_property
    def _space(self) -> Space:
        fills = np.ascontiguousarray(self.preparation.fill)
        factors = np.ascontiguousarray(~self.preparation.dropped / self.preparation.scale)
        return Space(self.prepared.table, fills, factors, _power(self.estimator) == 2)


@dataclass(frozen=True)
class NeighboursState:
    """A search's state. `blocks` are each feature's columns, and `y` is numbers or class codes.

    `refit(features, fold)` gives the estimator's own outputs for a fold's validation rows.
    """

    neighbours: Neighbours
    blocks: Sequence[Ints]
    y: Array
    weights: Floats | None
    criterion: Criterion
    refit: Callable[[tuple[int, ...], int], Floats]
    features: tuple[int, ...] = ()

    def errors(self) -> Floats:
        if not self.features:
            return np.full(1, np.nan)
        *others, last = (self.blocks[j] for j in self.features)
        return np.asarray(self._score(self.neighbours.outputs(others, [last]), [self.features])[0])

    def peek(self, features: Sequence[int]) -> Floats:
        errors = np.full((len(features), 1), np.nan)
        current = [self.blocks[j] for j in self.features]
        sets = [toggled(self.features, feature) for feature in features]
        adding = [at for at, feature in enumerate(features) if feature not in self.features]
        step = max(8 * _BLOCK_CELLS // self.neighbours.targets.size, 1)
        for first in range(0, len(adding), step):
            some = adding[first : first + step]
            outputs = self.neighbours.outputs(current, [self.blocks[features[at]] for at in some])
            errors[some] = self._score(outputs, [sets[at] for at in some])
        removing = [at for at, feature in enumerate(features) if feature in self.features]
        if removing and len(current) > 1:
            places = [self.features.index(features[at]) for at in removing]
            outputs = self.neighbours.outputs(current, None)[places]
            errors[removing] = self._score(outputs, [sets[at] for at in removing])
        return errors

    def toggle(self, feature: int) -> State:
        return replace(self, features=toggled(self.features, feature))

    def _score(self, outputs: Floats, sets: Sequence[tuple[int, ...]]) -> Floats:
        queries, folds = self.neighbours.queries, self.neighbours.folds
        for one, features in zip(outputs, sets, strict=True):
            for fold in np.unique(folds[np.isnan(one[:, 0])]).tolist():
                one[folds == fold] = self.refit(features, fold)
        failed = np.isnan(outputs[..., 0]).any(axis=1)
        outputs[failed] = 1
        if outputs.shape[2] > 1:
            outputs = np.log(np.maximum(outputs, 1e-300))
            outputs = np.diff(outputs) if outputs.shape[2] == 2 else outputs
        # Lay the folds side by side, padded to one length.
        sizes = np.bincount(folds)
        mask = np.arange(sizes.max()) < sizes[:, None]
        index = np.zeros(mask.shape, int)
        index[mask] = np.arange(len(queries))
        shares = mask * (1.0 if self.weights is None else self.weights[queries[index]])
        scores = outputs[:, index].transpose(1, 0, 3, 2)
        errors = self.criterion.combine(self.criterion.loss(scores, self.y[queries[index]], shares))
        return np.where(failed, np.nan, errors)[:, None]
