"""Cross-validation states: all that a feature search knows of a learner."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from eout.arrays import Floats
from eout.features.folds import MOST_CELLS, Folds
from eout.learners.criterion import Criterion


class State(Protocol):
    """A learner cross-validated on one set of features. It never changes.

    Errors come for each penalty along the learner's path. NaN means "could not be scored".
    """

    @property
    def features(self) -> tuple[int, ...]: ...

    def errors(self) -> Floats:
        """(path,)."""
        ...

    def peek(self, features: Sequence[int]) -> Floats:
        """(features, path): the errors if each feature alone were added, or removed."""
        ...

    def toggle(self, feature: int) -> "State":
        """The state with this feature added, or removed."""
        ...


Start = Callable[[Folds, Criterion, tuple[int, ...]], State]


def toggled(features: tuple[int, ...], feature: int) -> tuple[int, ...]:
    """
    >>> toggled((4, 1), 2), toggled((4, 1), 4)
    ((4, 1, 2), (1,))
    """
    if feature in features:
        at = features.index(feature)
        return features[:at] + features[at + 1 :]
    return (*features, feature)


def begin(start: Start, folds: Folds, criterion: Criterion, features: tuple[int, ...]) -> State:
    """A learner's state; computed in batches if there are too many folds to hold at once."""
    rows = len(folds.rows.sample.y)
    at_once = max(MOST_CELLS // 8 // (folds.width * min(folds.width, rows) + 1), 16)
    if len(folds) <= at_once:
        return start(folds, criterion, features)
    return _InTurns(start, folds, criterion, features, at_once)


@dataclass(frozen=True)
class _InTurns:
    """Leave-one-out on a large table. A criterion is a sum over folds, so its parts add up."""

    start: Start
    folds: Folds
    criterion: Criterion
    features: tuple[int, ...]
    at_once: int

    def _sum(self, ask: Callable[[State], Floats]) -> Floats:
        def part(turn: slice) -> Floats:
            return ask(self.start(self.folds.only(turn), self.criterion[turn], self.features))

        firsts = range(0, len(self.folds), self.at_once)
        return np.asarray(sum(part(slice(first, first + self.at_once)) for first in firsts))

    def errors(self) -> Floats:
        return self._sum(lambda state: state.errors())

    def peek(self, features: Sequence[int]) -> Floats:
        return self._sum(lambda state: state.peek(features))

    def toggle(self, feature: int) -> State:
        return replace(self, features=toggled(self.features, feature))


@dataclass(frozen=True)
class Rescued:
    """A fast state that leaves singular cases, such as unpenalised copies, to `slow`."""

    fast: State
    slow: State

    @property
    def features(self) -> tuple[int, ...]:
        return self.fast.features

    def errors(self) -> Floats:
        errors = self.fast.errors()
        return self.slow.errors() if np.isnan(errors).any() else errors

    def peek(self, features: Sequence[int]) -> Floats:
        errors = self.fast.peek(features)
        if math.isnan(errors.sum()):
            failed = np.flatnonzero(np.isnan(errors).any(axis=1))
            errors[failed] = self.slow.peek([features[i] for i in failed.tolist()])
        return errors

    def toggle(self, feature: int) -> State:
        return Rescued(self.fast.toggle(feature), self.slow.toggle(feature))
