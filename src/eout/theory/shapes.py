"""Hypothesis sets of half-spaces and of convex shapes, decided in exact arithmetic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from eout.arrays import Array, Bools
from eout.errors import InputError
from eout.theory.counting import binomial_sum
from eout.theory.exact import MOST_WORK, dependency, elimination_work, sign_patterns
from eout.theory.hypothesis_set import HypothesisSet, SetInDimensions, mask_of
from eout.theory.points import as_integers, as_points, with_constant

Point = tuple[int, int]


@dataclass(frozen=True)
class Perceptrons(SetInDimensions):
    """In d dimensions: the sign of w0 + w1 x1 + ... + wd xd.

    m(n) = 2 (C(n - 1, 0) + ... + C(n - 1, d)), reached by any points in general position (Cover).

    >>> Perceptrons(2).growth(8), len(Perceptrons(2).dichotomies([(0, 0), (1, 1), (2, 2)]))
    (58, 6)
    """

    d: int = 2
    _noun = "perceptrons"

    @property
    def vc_dimension(self) -> int:
        return self.d + 1

    def _growth(self, n: int) -> int:
        return 2 * binomial_sum(n - 1, self.d)

    def _masks(self, points: Array) -> set[int]:
        vectors = as_integers(with_constant(points))
        if len(points) <= self.d + 1:
            if dependency(vectors) is None:
                return set(range(1 << len(points)))
            # The same sign patterns, in no more dimensions than there are points.
            vectors = vectors @ vectors.T if len(points) < self.d else vectors
        return set(sign_patterns(vectors))

    def _realises(self, points: Array, positive: Bools) -> bool:
        from eout.theory.separation import separability  # loads SciPy

        return separability(points, positive).separable

    def _impossible(self, points: Array) -> int | None:
        # Radon: if c @ (1, x) = 0, no w has the signs of c. Independent points are shattered.
        table = with_constant(points)
        scaled = table / np.maximum(np.abs(table).max(axis=0), np.finfo(np.float64).tiny)
        values = np.linalg.svd(scaled, compute_uv=False)
        if len(values) == len(points) and values[-1] > 1e-8 * values[0]:
            return None
        vectors = as_integers(table)
        if elimination_work(len(points), np.abs(vectors).max().bit_length()) > MOST_WORK:
            raise InputError(
                f"{self.name}: {len(points):,} points are too many to work through exactly. "
                "Give fewer points, or numbers of fewer digits."
            )
        weights = dependency(vectors)
        if weights is None:
            return None
        first = next(filter(None, weights))
        return mask_of(weight * first > 0 for weight in weights)

    def shatters(self, points: Any) -> bool:
        return len(self._points(points)) <= self.vc_dimension and super().shatters(points)


def _turn(a: Point, b: Point, c: Point) -> int:
    """Positive if the path a, b, c turns left, 0 if it is straight."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def hull_corners(points: Sequence[Point]) -> list[Point]:
    """The corners of the convex hull, anticlockwise (Andrew's monotone chain)."""
    ordered = sorted(set(points))
    corners: list[Point] = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[Point] = []
        for point in sweep:
            while len(chain) > 1 and _turn(chain[-2], chain[-1], point) <= 0:
                chain.pop()
            chain.append(point)
        corners += chain[:-1]
    return corners or ordered


def _covers(corners: list[Point], point: Point) -> bool:
    """Whether the hull with these corners holds the point, on its edge or inside."""
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    if not corners or any(_turn(a, b, point) < 0 for a, b in edges):
        return False
    return len(corners) > 2 or corners[0] <= point <= corners[-1]


def _exact(points: Array) -> list[Point]:
    return [(x, y) for x, y in as_integers(points)]


@dataclass(frozen=True)
class ConvexSets(HypothesisSet):
    """In the plane: +1 inside a convex set. Points on a circle are shattered, so m(n) = 2^n.

    >>> ConvexSets().impossible_labelling([(0, 0), (4, 0), (0, 4), (1, 1)])
    (1, 1, 1, -1)
    """

    name = "convex sets in the plane"

    @property
    def vc_dimension(self) -> float:
        return math.inf

    def _points(self, points: Any) -> Array:
        return as_points(points, 2)

    def _growth(self, n: int) -> int:
        return binomial_sum(n, n)

    def _masks(self, points: Array) -> set[int]:
        # A hull is the union of its triangles (Carathéodory), so three points at a time decide.
        exact = _exact(points)
        distinct = sorted(set(exact))
        kept = np.arange(1 << len(distinct))
        for size in (2, 3):
            for chosen in combinations(distinct, size):
                corners = hull_corners(chosen)
                given = mask_of(point in chosen for point in distinct)
                forced = mask_of(_covers(corners, point) for point in distinct)
                if forced != given:
                    kept = kept[(kept & given != given) | (kept & forced == forced)]
        copies = [mask_of(point == other for other in exact) for point in distinct]
        return {sum(c for i, c in enumerate(copies) if mask >> i & 1) for mask in kept.tolist()}

    def _realises(self, points: Array, positive: Bools) -> bool:
        pairs = list(zip(_exact(points), positive, strict=True))
        corners = hull_corners([point for point, inside in pairs if inside])
        return not any(_covers(corners, point) for point, inside in pairs if not inside)

    def _impossible(self, points: Array) -> int | None:
        exact = _exact(points)
        unseen = set(hull_corners(exact))
        for i, point in enumerate(exact):
            if point not in unseen:
                return (1 << len(exact)) - 1 - (1 << i)
            unseen.remove(point)
        return None
