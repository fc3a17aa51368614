"""Hypothesis sets made of thresholds on single coordinates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations, count
from operator import or_
from typing import Any

import numpy as np

from eout.arrays import Array, Bools
from eout.theory.counting import binomial_sum
from eout.theory.hypothesis_set import Bounds, HypothesisSet, SetInDimensions, between
from eout.theory.points import as_points

# On this many points or fewer, stumps reach their upper bound in every dimension.
EXACT_POINTS = 7


def _rays(values: Array) -> list[int]:
    """The masks of `values > t` as t falls, from none of the points to all."""
    levels: dict[float, int] = {}
    for i, value in enumerate(values.tolist()):
        levels[value] = levels.get(value, 0) | 1 << i
    return list(accumulate((levels[v] for v in sorted(levels, reverse=True)), or_, initial=0))


def _intervals(values: Array) -> set[int]:
    return {0} | {inner ^ outer for inner, outer in combinations(_rays(values), 2)}


def _above(points: Array, positive: Bools) -> bool:
    """Whether, in some coordinate, every positive point lies above every negative one."""
    lowest = points[positive].min(axis=0, initial=np.inf)
    return bool((lowest > points[~positive].max(axis=0, initial=-np.inf)).any())


def _boxed(points: Array, positive: Bools) -> bool:
    """Whether the least box around the positive points holds no other."""
    low = points[positive].min(axis=0, initial=np.inf)
    high = points[positive].max(axis=0, initial=-np.inf)
    others = points[~positive]
    return not ((low <= others) & (others <= high)).all(axis=1).any()


@dataclass(frozen=True)
class PositiveRays(HypothesisSet):
    """On a line: +1 above a threshold. m(n) = n + 1.

    >>> PositiveRays().dichotomies([1, 2])
    [(-1, -1), (-1, 1), (1, 1)]
    """

    name = "positive rays"

    @property
    def vc_dimension(self) -> int:
        return 1

    def _points(self, points: Any) -> Array:
        return as_points(points, 1)

    def _growth(self, n: int) -> int:
        return n + 1

    def _masks(self, points: Array) -> set[int]:
        return set(_rays(points[:, 0]))

    def _realises(self, points: Array, positive: Bools) -> bool:
        return _above(points, positive)


@dataclass(frozen=True)
class PositiveIntervals(HypothesisSet):
    """On a line: +1 inside an interval. m(n) = C(n + 1, 2) + 1.

    >>> PositiveIntervals().impossible_labelling([1, 2, 3])
    (1, -1, 1)
    """

    name = "positive intervals"

    @property
    def vc_dimension(self) -> int:
        return 2

    def _points(self, points: Any) -> Array:
        return as_points(points, 1)

    def _growth(self, n: int) -> int:
        return math.comb(n + 1, 2) + 1

    def _masks(self, points: Array) -> set[int]:
        return _intervals(points[:, 0])

    def _realises(self, points: Array, positive: Bools) -> bool:
        return _boxed(points, positive)


def _binomials(n: int) -> Iterator[int]:
    """C(n, 1), C(n, 2), ..., up to the middle."""
    return (math.comb(n, k) for k in range(1, n // 2 + 1))


@dataclass(frozen=True)
class Stumps(SetInDimensions):
    """In d dimensions: +1 on one side, either side, of a threshold on one coordinate.

    Each coordinate offers two labellings with k positives, so m(n) is at most 2 plus the sum over
    0 < k < n of min(2d, C(n, k)). That is reached if n >= 2d, if n <= 7, and if it is 2^n
    (Leboeuf, LeBlanc and Marchand, 2020); elsewhere `growth` gives bounds.

    >>> Stumps().growth(10), Stumps(3).vc_dimension
    (20, 4)
    """

    d: int = 1
    _noun = "stumps"

    @property
    def vc_dimension(self) -> int:
        return next(n for n in count(2) if math.comb(n + 1, (n + 1) // 2) > 2 * self.d)

    def _upper(self, n: int) -> int:
        upper = 2 + 2 * self.d * (n - 1)
        for k, ways in enumerate(_binomials(n), 1):
            if ways >= 2 * self.d:
                break
            upper -= (2 * self.d - ways) * (1 if 2 * k == n else 2)
        return upper

    def _growth(self, n: int) -> int | Bounds:
        upper = self._upper(n)
        if n >= 2 * self.d or n <= max(EXACT_POINTS, self.vc_dimension):
            return upper
        # Fewer coordinates, or fewer points, never have more dichotomies.
        fewer = (2 + 2 * (n // 2) * (n - 1), 2**self.vc_dimension, self._upper(EXACT_POINTS))
        return between(max(fewer), upper)

    def _most(self, points: Array) -> int:
        return min(2 + 2 * self.d * (len(points) - 1), 1 << len(points))

    def _masks(self, points: Array) -> set[int]:
        rays = {mask for column in points.T for mask in _rays(column)}
        return rays | {(1 << len(points)) - 1 - mask for mask in rays}

    def _realises(self, points: Array, positive: Bools) -> bool:
        return _above(points, positive) or _above(points, ~positive)


@dataclass(frozen=True)
class Rectangles(SetInDimensions):
    """In d dimensions: +1 inside a box whose sides are parallel to the axes.

    For d > 1 and more than 2d points, no formula is known and `growth` gives bounds.

    >>> Rectangles(2).growth(4), Rectangles(2).growth(5)
    (16, Bounds(lower=25, upper=31))
    """

    d: int = 2
    _noun = "rectangles"

    @property
    def vc_dimension(self) -> int:
        return 2 * self.d

    def _growth(self, n: int) -> int | Bounds:
        arms = 2 * self.d
        upper = binomial_sum(n, arms)
        if n <= arms:
            return upper
        # Spread the points evenly on the half-axes. A box about the origin takes any first few of
        # each; a box on one half-axis also takes any run that leaves out the first.
        short, longer = divmod(n, arms)
        lower = (short + 2) ** longer * (short + 1) ** (arms - longer)
        lower += longer * math.comb(short + 1, 2) + (arms - longer) * math.comb(short, 2)
        return between(lower, upper)

    def _masks(self, points: Array) -> set[int]:
        # A box is the intersection of 2d half-spaces.
        everything = (1 << len(points)) - 1
        masks = {everything}
        for rays in {tuple(_rays(column)) for column in points.T}:
            masks = {mask & ray for mask in masks for ray in rays}
            masks = {mask & ~ray for mask in masks for ray in rays}
        return masks

    def _realises(self, points: Array, positive: Bools) -> bool:
        return _boxed(points, positive)

    def _impossible(self, points: Array) -> int | None:
        # A point can be left out of a box around the others only if it alone is extreme somewhere.
        free = np.zeros(len(points), dtype=bool)
        for extreme in (points == points.min(axis=0), points == points.max(axis=0)):
            free |= extreme[:, extreme.sum(axis=0) == 1].any(axis=1)
        return None if free.all() else (1 << len(points)) - 1 - (1 << int(free.argmin()))
