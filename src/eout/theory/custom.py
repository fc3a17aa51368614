"""A user's own hypothesis set, and the search for points that it shatters."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from eout.arrays import Array, Bools
from eout.errors import InputError
from eout.text import quoted
from eout.theory.checks import whole
from eout.theory.counting import binomial_sum
from eout.theory.hypothesis_set import MOST_LABELS, Bounds, HypothesisSet, between, ends, mask_of

EFFORT = 50_000  # labellings that a search may try


@dataclass(frozen=True)
class Witness:
    """Points that a set shatters, which prove that its VC dimension is at least `lower_bound`.

    `exhaustive` is whether the search ruled out every larger choice among its candidates.
    """

    lower_bound: int
    points: tuple[Any, ...]
    exhaustive: bool


def _any_points(points: Any) -> Array:
    """Numbers as a numeric array; anything else, such as words or graphs, as it is."""
    items = list(points) if isinstance(points, Iterable) and not isinstance(points, str) else []
    if not items:
        raise InputError("the points must be a list of one or more points.")
    try:
        table = np.asarray(items if isinstance(points, set | Iterator) else points)
        if table.dtype.kind in "biuf":
            return table
    except ValueError:
        pass  # of unequal lengths
    return np.fromiter(items, dtype=object, count=len(items))


def _keys(points: Array) -> Iterator[Hashable]:
    """What tells the points apart: their values, or else their identities."""
    for key in map(tuple, points.reshape(len(points), -1).tolist()):
        try:
            hash(key)
        except TypeError:
            yield id(key[0])
        else:
            yield key


class _OwnSet(HypothesisSet):
    """A set with no formulas: what is known of it comes from searching its candidates."""

    _complete = False  # whether the candidates are all the points that there are

    def __init__(self, candidates: Any) -> None:
        self._candidates = None if candidates is None else self._points(candidates)

    def _points(self, points: Any) -> Array:
        return _any_points(points)

    def _pool(self, candidates: Any = None) -> Array:
        pool = self._candidates if candidates is None else self._points(candidates)
        if pool is None:
            raise InputError(
                f"{self.name}: this needs points to search among. Give candidates=[some points]."
            )
        return pool

    def find_shattered(
        self, candidates: Any = None, effort: int = EFFORT, seed: int = 0
    ) -> Witness:
        """The most shattered points that trying about `effort` labellings finds.

        Greedy passes in random order come first. Then shattered sets are extended one point at a
        time, which misses nothing, since every part of a shattered set is shattered.
        """
        pool = self._pool(candidates)
        left = effort = whole("effort", effort)
        random = np.random.default_rng(whole("the seed", seed, 0))
        ceiling = min(len(pool), (self._break_by() or len(pool) + 1) - 1)
        best: list[int] = []
        cut_short = False

        def shattered(chosen: list[int]) -> bool:
            nonlocal left, best, cut_short
            if left <= 0 or len(chosen) * self._most(pool[chosen]) > MOST_LABELS:
                cut_short = True
                return False
            left -= 1 << len(chosen)
            if self._impossible(pool[chosen]) is not None:
                return False
            best = max(best, chosen, key=len)
            return True

        def extend(chosen: list[int], options: list[int]) -> None:
            fitting = [i for i in options if len(best) < ceiling and shattered([*chosen, i])]
            for place, i in enumerate(fitting):
                if left > 0 and len(chosen) + len(fitting) - place > len(best):
                    extend([*chosen, i], fitting[place + 1 :])

        for _ in range(len(pool)):
            chosen: list[int] = []
            for i in random.permutation(len(pool)).tolist():
                if left > effort // 2 and len(best) < ceiling and shattered([*chosen, i]):
                    chosen = [*chosen, i]
            if left <= effort // 2 or len(best) == ceiling:
                break
        extend([], list(range(len(pool))))
        exhaustive = len(best) == ceiling or (left > 0 and not cut_short)
        found = pool[sorted(best)].tolist()
        points = tuple(tuple(point) if pool.ndim > 1 else point for point in found)
        return Witness(len(best), points, exhaustive)

    @cached_property
    def vc_dimension(self) -> int | Bounds:
        """A lower bound from `find_shattered`, with an upper bound where one is known."""
        witness = self.find_shattered()
        if witness.exhaustive and self._complete:
            return witness.lower_bound
        known = self._break_by()
        return between(witness.lower_bound, None if known is None else known - 1)

    def _growth(self, n: int) -> int | Bounds:
        pool = self._pool()
        at_least, at_most = ends(self.vc_dimension)
        lower, upper = 1 << min(n, at_least), self._limit(n, at_most)
        size = min(n, len(pool))
        while size * self._most(pool[:size]) > MOST_LABELS:
            size = size - 1 if size < 32 else size // 2
        choices: Iterable[Any] = combinations(range(len(pool)), size)
        tries = max(1, EFFORT // (size * max(1, self._most(pool[:size]))))
        exhaustive = math.comb(len(pool), size) <= tries
        if not exhaustive:
            random = np.random.default_rng(0)
            choices = (random.choice(len(pool), size, replace=False) for _ in range(tries))
        for chosen in choices:
            if lower == upper:
                break
            lower = max(lower, len(self._masks(pool[list(chosen)])))
        if exhaustive and self._complete and size == min(n, len(pool)):
            return lower
        return between(lower, upper)

    def _limit(self, n: int, dimension: int | None) -> int:
        return binomial_sum(n, n if dimension is None else dimension)


class CustomSet(_OwnSet):
    """A set given by `realises(points, labels)`: whether some hypothesis labels the points so.

    The function gets two arrays, the labels being -1 and +1. `candidates` are the points among
    which `vc_dimension`, `break_point` and `growth` search, so their answers are `Bounds`.

    >>> def two_intervals(points, labels):
    ...     ordered = labels[np.argsort(points)]
    ...     return (np.diff(ordered, prepend=-1) > 0).sum() <= 2
    >>> CustomSet(two_intervals, candidates=range(8)).vc_dimension
    Bounds(lower=4, upper=None)
    """

    name = "a custom set"

    def __init__(self, realises: Callable[[Any, Any], Any], candidates: Any = None) -> None:
        if not callable(realises):
            raise InputError("CustomSet takes a function of (points, labels). Or use FiniteSet.")
        self._function = realises
        super().__init__(candidates)

    def _break_by(self) -> None:
        return None

    def _most(self, points: Array) -> int:
        return 1 << min(len(points), MOST_LABELS.bit_length())

    def _realises(self, points: Array, positive: Bools) -> bool:
        # The function need not think of repeats: no hypothesis gives one point two labels.
        keys = list(_keys(points))
        if len(set(zip(keys, positive, strict=True))) > len(set(keys)):
            return False
        answer = self._function(points.copy(), np.where(positive, 1, -1))
        if not isinstance(answer, bool | np.bool_):
            raise InputError(f"the set's function must return True or False, not {quoted(answer)}.")
        return bool(answer)

    def _allows(self, points: Array, mask: int) -> bool:
        return self._realises(points, (mask >> np.arange(len(points))) & 1 == 1)

    def _masks(self, points: Array) -> set[int]:
        return {mask for mask in range(1 << len(points)) if self._allows(points, mask)}

    def _impossible(self, points: Array) -> int | None:
        self._check_size(points)
        return next((m for m in range(1 << len(points)) if not self._allows(points, m)), None)


class FiniteSet(_OwnSet):
    """A set given as a list of hypotheses.

    Each is a function of one point, positive where it is True or above 0; `candidates` are then
    the points to search. Or each is a row of labels, for the points 0, 1, 2, ... and no others.

    >>> divisible = FiniteSet([lambda x, k=k: x % k == 0 for k in range(2, 10)], range(1, 40))
    >>> divisible.vc_dimension
    Bounds(lower=2, upper=3)
    >>> FiniteSet([(-1, -1, -1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]).break_point
    2
    """

    name = "a finite set"

    def __init__(self, hypotheses: Iterable[Any], candidates: Any = None) -> None:
        self._hypotheses = list(hypotheses) if isinstance(hypotheses, Iterable) else []
        self._table: Bools | None = None
        self._asked: dict[Hashable, tuple[Any, Bools]] = {}
        if not (self._hypotheses and all(map(callable, self._hypotheses))):
            table = np.array(self._hypotheses, dtype=object)
            if table.ndim != 2 or not table.size or not all(v in (-1, 0, 1) for v in table.flat):
                raise InputError(
                    "FiniteSet takes a list of functions, or of equally long rows of -1 and +1."
                )
            self._table = table == 1
            if candidates is None:
                candidates, self._complete = range(table.shape[1]), True
        super().__init__(candidates)

    def _points(self, points: Any) -> Array:
        table = _any_points(points)
        if self._table is not None:
            width = self._table.shape[1]
            if (
                table.ndim != 1
                or table.dtype.kind not in "iu"
                or not np.isin(table, range(width)).all()
            ):
                raise InputError(f"this set's points are the whole numbers from 0 to {width - 1}.")
        return table

    def _break_by(self) -> int:
        return len(self._hypotheses).bit_length()

    def _most(self, points: Array) -> int:
        return min(len(self._hypotheses), 1 << len(points))

    def _limit(self, n: int, dimension: int | None) -> int:
        return min(len(self._hypotheses), super()._limit(n, dimension))

    def _masks(self, points: Array) -> set[int]:
        if self._table is not None:
            table = self._table[:, points]
        else:
            items = points.tolist() if points.ndim == 1 else points
            table = np.column_stack(list(map(self._answers, items, _keys(points))))
        packed = np.ascontiguousarray(np.packbits(table, axis=1, bitorder="little"))
        rows = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        return {int.from_bytes(row, "little") for row in set(rows)}

    def _answers(self, point: Any, key: Hashable) -> Bools:
        """What each hypothesis says of a point, asked once however often a search returns to it."""
        if key not in self._asked:
            # The point is kept too, so that no other object can take over its id.
            self._asked[key] = point, np.array([_positive(h(point)) for h in self._hypotheses])
        return self._asked[key][1]

    def _realises(self, points: Array, positive: Bools) -> bool:
        return mask_of(positive) in self._masks(points)


def _positive(answer: Any) -> bool:
    if not isinstance(answer, int | float | np.number | np.bool_) or answer != answer:
        raise InputError(f"a hypothesis must return True, False or a number, not {quoted(answer)}.")
    return bool(answer > 0)
