"""Forward and backward search over whole features, for any state."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats
from eout.learners.state import State

# Errors closer than this, relative to their size, differ only by rounding.
TIE = 1e-12


@dataclass(frozen=True)
class Step:
    """A set of features, in the order they joined, with its least error along the path."""

    features: tuple[int, ...]
    error: float


@dataclass(frozen=True)
class Trace:
    """The best set found of each size, smallest first, and every feature from best to worst."""

    steps: tuple[Step, ...]
    ranking: tuple[int, ...]

    def best(self, most: int | None = None) -> Step:
        """The set of least error with at most `most` features; of equals, the smallest."""
        allowed = [step for step in self.steps if most is None or len(step.features) <= most]
        errors = np.array([step.error for step in allowed])
        return allowed[_first_least(errors, errors[0])]


def stepwise(
    state: State,
    n_features: int,
    *,
    forward: bool,
    size: int,
    keep: Sequence[int] = (),
    floating: bool = False,
    stop: Callable[[Sequence[Step]], bool] | None = None,
) -> Trace:
    """Add (or remove) the best feature until there are `size`, or `stop(steps so far)` says so.

    Features in `keep` are never removed. A `floating` search follows each step with steps the other
    way, for as long as each gives the best set yet of its size.
    """
    best = {len(state.features): Step(state.features, float(_least(state.errors())))}
    moved: list[int] = []
    last: dict[int, float] = {}

    def try_moves(adding: bool, but: int | None = None) -> dict[int, float]:
        inside = set(state.features)
        moves = [j for j in range(n_features) if (j in inside) != adding and j != but]
        moves = [j for j in moves if j not in keep]
        return dict(zip(moves, _least(state.peek(moves)).tolist(), strict=True)) if moves else {}

    def pick(errors: dict[int, float]) -> int:
        return list(errors)[_first_least(np.array(list(errors.values())))]

    def improves(count: int, error: float) -> bool:
        return count not in best or error < best[count].error - TIE * abs(error)

    while len(state.features) < size if forward else len(state.features) > size:
        last = try_moves(forward)
        feature = pick(last)
        state = state.toggle(feature)
        moved.append(feature)
        if improves(len(state.features), last[feature]):
            best[len(state.features)] = Step(state.features, last[feature])
        while floating and (errors := try_moves(not forward, but=feature)):
            undone, count = pick(errors), len(state.features) + (-1 if forward else 1)
            if not improves(count, errors[undone]):
                break
            state = state.toggle(undone)
            moved.remove(undone)
            best[count] = Step(state.features, errors[undone])
        if stop is not None and stop(list(best.values())):
            break

    # Features that never moved are ranked by what moving them would have done at the last step.
    placed = {*keep, *moved}
    rest = sorted(
        (j for j in range(n_features) if j not in placed),
        key=lambda j: last.get(j, np.inf) * (1 if forward else -1),
    )
    ranking = (*keep, *moved, *rest) if forward else (*keep, *rest, *reversed(moved))
    return Trace(tuple(best[count] for count in sorted(best)), ranking)


def out_of_patience(steps: Sequence[Step], patience: int, gain: float) -> bool:
    """Whether the last `patience` steps together cut the error by less than the share `gain`."""
    errors = [step.error for step in steps]
    return len(errors) > patience and min(errors) >= min(errors[:-patience]) * (1 - gain)


def sizes_to_try(least: int, most: int, every_up_to: int) -> list[int]:
    """Numbers of features for a filter: each small one, then half as many again each time.

    >>> sizes_to_try(1, 20, every_up_to=4)
    [1, 2, 3, 4, 6, 9, 13, 19, 20]
    """
    sizes = [least]
    while (size := sizes[-1]) < most:
        sizes.append(min(size + (1 if size < every_up_to else size // 2), most))
    return sizes


def _least(errors: Floats) -> Floats:
    """The least error along the path. What could not be scored never wins."""
    return np.asarray(np.fmin.reduce(errors, axis=-1, initial=np.inf))


def _first_least(errors: Floats, scale: float = 0.0) -> int:
    least = errors.min()
    size = max(abs(least), abs(scale) if math.isfinite(scale) else 0)
    return int((errors <= least + TIE * size).argmax())
