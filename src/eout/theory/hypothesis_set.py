"""The questions that every hypothesis set answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar

import numpy as np

from eout.arrays import Array, Bools
from eout.errors import InputError
from eout.text import counted
from eout.theory.checks import whole
from eout.theory.counting import binomial_sum
from eout.theory.points import Labelling, as_points

MOST_DIMENSIONS = 10**9
MOST_LABELS = 4_000_000  # points times the dichotomies that they could have


@dataclass(frozen=True)
class Bounds:
    """A count that is not known exactly: from `lower` to `upper`, which is None if unknown."""

    lower: int
    upper: int | None


def between(lower: int, upper: int | None) -> int | Bounds:
    """The count itself where its bounds meet."""
    return lower if lower == upper else Bounds(lower, upper)


def ends(number: int | Bounds) -> tuple[int, int | None]:
    """The least and the most that a count may be."""
    return (number.lower, number.upper) if isinstance(number, Bounds) else (number, number)


def mask_of(positive: Iterable[Any]) -> int:
    """A labelling as an integer, whose bit i is set if point i is positive."""
    return sum(1 << i for i, is_positive in enumerate(positive) if is_positive)


def labelling_of(mask: int, n: int) -> Labelling:
    """The -1 and +1 that a mask stands for."""
    return tuple(1 if bit == "1" else -1 for bit in f"{mask:0{n}b}"[::-1])


class HypothesisSet(ABC):
    """A set of functions from points to -1 and +1.

    Counts are ints where they are known exactly, and `Bounds` where they are not.
    """

    name: str

    @property
    @abstractmethod
    def vc_dimension(self) -> int | float | Bounds:
        """The most points that can be shattered; inf if there is no limit."""

    @property
    def break_point(self) -> int | Bounds | None:
        """The fewest points that can never be shattered; None if there is no such number."""
        dimension = self.vc_dimension
        if isinstance(dimension, float):
            return None
        lower, upper = ends(dimension)
        return between(lower + 1, None if upper is None else upper + 1)

    def growth(self, n: int) -> int | Bounds:
        """m(n): the most dichotomies that any n points have."""
        n = whole("n", n, 0)
        return self._growth(n) if n else 1

    def dichotomies(self, points: Any) -> list[Labelling]:
        """Every labelling of these points that the set can give, in sorted order.

        Refuses at once if the list could hold more than 4,000,000 labels.
        """
        table = self._points(points)
        self._check_size(table)
        return sorted(labelling_of(mask, len(table)) for mask in self._masks(table))

    def realises(self, points: Any, labels: Any) -> bool:
        """Whether some hypothesis gives these points these labels: -1 and +1, or 0 and 1."""
        table = self._points(points)
        given = np.asarray(labels, dtype=object)
        if given.shape != (len(table),) or not all(label in (-1, 0, 1) for label in given):
            raise InputError(
                f"give one label, -1 or +1, for each of {counted(len(table), 'point')}."
            )
        return self._realises(table, given == 1)

    def impossible_labelling(self, points: Any) -> Labelling | None:
        """A labelling of these points that no hypothesis gives, or None if they are shattered."""
        table = self._points(points)
        # A labelling that is impossible on the first k points, for a break point k, is impossible
        # on all of them.
        mask = self._impossible(table[: self._break_by()])
        return None if mask is None else labelling_of(mask, len(table))

    def shatters(self, points: Any) -> bool:
        """Whether the set gives these points every one of their 2^n labellings."""
        return self.impossible_labelling(points) is None

    @abstractmethod
    def _points(self, points: Any) -> Array:
        """The points, checked, with one along the first axis."""

    @abstractmethod
    def _growth(self, n: int) -> int | Bounds:
        """`growth`, for n of at least 1."""

    @abstractmethod
    def _masks(self, points: Array) -> set[int]:
        """The dichotomies, as masks."""

    @abstractmethod
    def _realises(self, points: Array, positive: Bools) -> bool:
        """`realises`, on checked input."""

    def _break_by(self) -> int | None:
        """A number of points known, without any search, never to be shattered."""
        point = self.break_point
        return None if point is None else ends(point)[1]

    def _most(self, points: Array) -> int:
        """A limit on the dichotomies of these points, found without listing any."""
        distinct = len(np.unique(points, axis=0))
        if min(distinct, self._break_by() or math.inf) > MOST_LABELS.bit_length():
            return MOST_LABELS + 1
        return ends(self._growth(distinct))[1] or binomial_sum(distinct, distinct)

    def _check_size(self, points: Array) -> None:
        if len(points) * self._most(points) > MOST_LABELS:
            raise InputError(
                f"{self.name}: the dichotomies of {len(points):,} points could hold more than "
                f"{MOST_LABELS:,} labels, the limit for listing them. Give fewer points."
            )

    def _impossible(self, points: Array) -> int | None:
        self._check_size(points)
        masks = self._masks(points)
        first = next(mask for mask in count() if mask not in masks)
        return None if first >> len(points) else first


class SetInDimensions(HypothesisSet):
    """The base of a frozen dataclass whose field `d` is the number of coordinates of a point."""

    d: int
    _noun: ClassVar[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "d", whole("the dimension", self.d, most=MOST_DIMENSIONS))
        object.__setattr__(self, "name", f"{self._noun} in {counted(self.d, 'dimension')}")

    def _points(self, points: Any) -> Array:
        return as_points(points, self.d)
