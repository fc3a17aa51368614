"""Centred first and second moments, which merge without a second look at the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from eout.arrays import Floats

BLOCK_ROWS = 2048


def centred(rows: Floats, weights: Floats | None, centre: bool = True) -> tuple[Floats, Floats]:
    """The mean (0 unless `centre`), and each row less the mean, times the root of its weight."""
    shares = np.ones(len(rows)) if weights is None else weights
    # Measuring from one of the rows makes a constant column exactly zero.
    origin = rows[shares.argmax()].astype(np.float64) * centre
    scaled = rows - origin
    shift = shares @ scaled / shares.sum() * centre
    scaled -= shift
    if weights is not None:
        scaled *= np.sqrt(weights)[:, None]
    return origin + shift, scaled


@dataclass(frozen=True)
class Moments:
    """The weight (...), mean (..., p) and scatter about the mean (..., p, p) of some rows.

    Leading axes, such as fold or class, are batches.

    >>> rows = np.array([[1.0], [2.0], [6.0]])
    >>> merged = Moments.of(rows[:1]) + Moments.of(rows[1:])
    >>> merged.mean, merged.scatter
    (array([3.]), array([[14.]]))
    """

    weight: Floats
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, rows: Floats, weights: Floats | None = None) -> Self:
        n, p = rows.shape
        total = n if weights is None else weights.sum()
        if total == 0:
            return cls(np.zeros(()), np.zeros(p), np.zeros((p, p)))
        mean, scaled = centred(rows, weights)
        return cls(np.asarray(total, np.float64), mean, scaled.T @ scaled)

    @classmethod
    def stack(cls, parts: Sequence["Moments"]) -> Self:
        """The parts along a new leading axis."""
        return cls(
            np.array([part.weight for part in parts]),
            np.array([part.mean for part in parts]),
            np.array([part.scatter for part in parts]),
        )

    def about_zero(self) -> "Moments":
        """The same rows' scatter about 0, as a model without an intercept needs it."""
        scatter = self.scatter + self.weight * np.outer(self.mean, self.mean)
        return Moments(self.weight, np.zeros_like(self.mean), scatter)

    def __getitem__(self, index: Any) -> "Moments":
        return Moments(self.weight[index], self.mean[index], self.scatter[index])

    def __add__(self, other: "Moments") -> "Moments":
        # Chan, Golub and LeVeque's update: only sums of squares are added, so nothing cancels.
        weight = self.weight + other.weight
        share = other.weight / (weight + (weight == 0))
        gap = other.mean - self.mean
        scatter = gap[..., :, None] * (gap * (self.weight * share)[..., None])[..., None, :]
        scatter += self.scatter
        scatter += other.scatter
        return Moments(weight, self.mean + gap * share[..., None], scatter)


def joint_moments(X: Floats, Y: Floats, weights: Floats | None = None) -> Moments:
    """The moments of the columns of X and then Y, copying only a block of rows at a time."""
    blocks = (slice(first, first + BLOCK_ROWS) for first in range(0, len(X), BLOCK_ROWS))
    parts = (_joined(X[at], Y[at], None if weights is None else weights[at]) for at in blocks)
    return reduce(add, parts)


def _joined(X: Floats, Y: Floats, weights: Floats | None) -> Moments:
    n, p = X.shape
    if weights is not None or n < 512:
        return Moments.of(np.hstack([X, Y]), weights)
    # One pass is saved by measuring from the mean of a sample, which is close enough to the mean
    # of all rows that centring the products afterwards loses two digits at the very most.
    origin = centred(np.hstack([X[::64], Y[::64]]), None)[0]
    block = np.empty((n, len(origin) + 1))
    np.subtract(X, origin[:p], out=block[:, :p])
    block[:, p:-1], block[:, -1] = Y - origin[p:], 1
    products = block.T @ block
    shift = products[-1, :-1] / n
    return Moments(
        products[-1, -1], origin + shift, products[:-1, :-1] - n * np.outer(shift, shift)
    )


class Mergeable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Summary = TypeVar("Summary", bound=Mergeable)


def merge_others(parts: Sequence[Summary]) -> list[Summary]:
    """For each of two or more parts, all the others merged.

    Subtracting a part from the total would be quicker, but one outlier in that part leaves
    nothing but rounding error. Prefix and suffix sums never subtract.

    >>> merge_others([1, 10, 100])
    [110, 101, 11]
    """
    before = list(accumulate(parts[:-1]))
    after = list(accumulate(parts[:0:-1]))[::-1]
    return [after[0], *(a + b for a, b in zip(before, after[1:], strict=False)), before[-1]]
