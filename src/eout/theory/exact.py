"""Linear algebra on Python integers, for the questions that rounding must not decide."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from eout.arrays import Array

# In products of small integers, roughly: some seconds of work.
MOST_WORK = 200_000_000


class TooMuchWork(Exception):
    """Exact arithmetic would take too long on these numbers."""


def dependency(vectors: Array) -> list[int] | None:
    """Integers c, not all 0, with c @ vectors = 0; or None if the vectors are independent.

    The last c that is not 0 belongs to the first vector that depends on earlier ones.

    >>> dependency(np.array([[1, 0], [1, 1], [1, 2]], dtype=object))
    [1, -2, 1]
    """
    matrix = vectors.T.copy()
    previous = 1
    for k in range(len(vectors)):
        candidates = np.flatnonzero(matrix[k:, k] != 0)
        if not len(candidates):
            weights = [0] * len(vectors)
            weights[k] = previous
            for i in reversed(range(k)):
                weights[i] = -(matrix[i, i + 1 :] @ weights[i + 1 :]) // matrix[i, i]
            return weights
        matrix[[k, k + candidates[0]]] = matrix[[k + candidates[0], k]]
        # Bareiss's step: the division is exact, and keeps the numbers as small as determinants.
        pivot, rest = matrix[k, k], matrix[k + 1 :, k:]
        rest[:] = (pivot * rest - np.outer(rest[:, 0], matrix[k, k:])) // previous
        previous = pivot
    return None


def elimination_work(size: int, bits: int) -> float:
    """About how much work `dependency` does on a square matrix of numbers that long."""
    return size**3 * (1 + (size * bits / 400) ** 2)


def _affine_nearest(rows: Array) -> list[Fraction] | None:
    """Weights, summing to 1, of the rows' affine hull's point nearest 0; None if not unique."""
    system = np.vstack([rows @ rows.T + 1, np.full(len(rows), -1, dtype=object)])
    solution = dependency(system)
    if solution is None or solution[-1] == 0:
        return None
    total = sum(solution[:-1])
    return [Fraction(value, total) for value in solution[:-1]]


def nearest_point(rows: Array, guess: Sequence[int]) -> tuple[list[Fraction], list[int]]:
    """The point of the rows' convex hull that is nearest 0, and the rows that it is a mix of.

    This is Wolfe's algorithm, started from a `guess` at those rows.
    """
    bits = 2 * int(np.abs(rows).max()).bit_length()
    work = 0.0

    def solve(active: list[int]) -> list[Fraction] | None:
        nonlocal work
        work += elimination_work(len(active), bits) + rows.size * (5 + len(active) * bits / 400)
        if work > MOST_WORK:
            raise TooMuchWork
        return _affine_nearest(rows[active])

    active = list(guess) or [0]
    while (mix := solve(active)) is None or min(mix) <= 0:
        del active[-1 if mix is None else mix.index(min(mix))]
    while True:
        scale = np.lcm.reduce(np.array([share.denominator for share in mix], dtype=object))
        point = np.array([int(share * scale) for share in mix], dtype=object) @ rows[active]
        heights = rows @ point
        lowest = int(heights.argmin())
        if heights[lowest] >= heights[active[0]]:
            return [Fraction(value, scale) for value in point], sorted(active)
        active, mix = [*active, lowest], [*mix, Fraction(0)]
        while (goal := solve(active)) is not None and min(goal) <= 0:
            # Walk toward the affine hull's nearest point until a row's share reaches 0.
            pairs = list(zip(mix, goal, strict=True))
            step = min(now / (now - then) for now, then in pairs if then <= 0)
            moved = [now + step * (then - now) for now, then in pairs]
            active = [row for row, share in zip(active, moved, strict=True) if share > 0]
            mix = [share for share in moved if share > 0]
        assert goal is not None  # a row below the hull's plane is independent of its rows
        mix = goal


def sign_patterns(vectors: Array) -> list[int]:
    """Every pattern of signs that `vectors @ w` takes without a 0, as masks of the positives."""
    return _regions(dict(enumerate(vectors.tolist())), len(vectors), 1)


def _regions(vectors: dict[int, list[int]], limit: int, previous: int) -> list[int]:
    """The signs of all the vectors at one w in each region that those before `limit` cut out.

    Add the planes `vector @ w = 0` one at a time. Each region is, at some last step i, made by a
    cut, so it touches plane i along a region of the earlier planes within plane i: the same
    problem in one dimension fewer. This is the recursion behind Cover's count.
    """
    cutting = [i for i in vectors if i < limit]
    if not cutting or len(vectors[cutting[0]]) == 1:
        up = sum(1 << j for j, u in vectors.items() if next(filter(None, u)) > 0)
        return [up, sum(1 << j for j in vectors) - up] if cutting else [up]
    earlier = (1 << limit) - 1
    masks = (mask for i in cutting for mask in _touching(vectors, i, previous))
    return list({mask & earlier: mask for mask in masks}.values())


def _touching(vectors: dict[int, list[int]], i: int, previous: int) -> Iterator[int]:
    """Signs just off plane i, on both sides of each region that the earlier planes cut in it."""
    normal = vectors[i]
    axis = next(k for k, value in enumerate(normal) if value)
    pivot = normal[axis]
    others = [k for k in range(len(normal)) if k != axis]
    within, along, against = {}, 0, 0
    for j, u in vectors.items():
        shadow = [(pivot * u[k] - u[axis] * normal[k]) // previous for k in others]
        if any(shadow):
            within[j] = shadow
        elif (u[axis] > 0) == (pivot > 0):
            along |= 1 << j
        else:
            against |= 1 << j
    for mask in _regions(within, i, pivot):
        yield mask | along
        yield mask | against
