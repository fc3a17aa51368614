"""Naive Bayes: each column adds its own log-likelihood to the score of each class.

The functions take any leading batch axes, such as fold, before the class axis K.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.softmax import ABSENT
from eout.solvers.spectrum import reciprocal

# The share of a column's total variance that is added to its variance in each class.
FLOOR_SHARE = 1e-9


@dataclass(frozen=True)
class Tallies:
    """All that naive Bayes needs of some rows; tallies merge with `+`.

    `sizes` (K,) weighs the classes. `counts`, `means` and `squares` about the means (K, p) cover
    the cells present in the Gaussian columns. `levels` has a (K, L) table per categorical column.
    """

    sizes: Floats
    counts: Floats
    means: Floats
    squares: Floats
    levels: tuple[Floats, ...]

    @classmethod
    def of(
        cls,
        numbers: Floats,
        levels: Ints,
        widths: tuple[int, ...],
        codes: Ints,
        n_classes: int,
        weights: Floats | None = None,
    ) -> Self:
        """Tally `numbers` (NaN if missing) and `levels` (below `widths`; -1 if missing)."""
        shares = np.ones(len(codes)) if weights is None else weights
        sizes = np.bincount(codes, shares, n_classes).astype(np.float64)
        counts, means, squares = np.zeros((3, n_classes, numbers.shape[1]))
        for k in np.flatnonzero(sizes):
            rows = np.flatnonzero((codes == k) & (shares > 0))
            counts[k], means[k], squares[k] = _column_moments(numbers[rows], shares[rows])
        tables = []
        for column, width in zip(levels.T, widths, strict=True):
            flat = np.bincount(codes * (width + 1) + column + 1, shares, n_classes * (width + 1))
            tables.append(flat.reshape(n_classes, width + 1)[:, 1:].astype(np.float64))
        return cls(sizes, counts, means, squares, tuple(tables))

    def __add__(self, other: "Tallies") -> "Tallies":
        counts = self.counts + other.counts
        share = other.counts / np.where(counts > 0, counts, 1)
        gap = other.means - self.means
        return Tallies(
            self.sizes + other.sizes,
            counts,
            self.means + gap * share,
            self.squares + other.squares + gap**2 * self.counts * share,
            tuple(a + b for a, b in zip(self.levels, other.levels, strict=True)),
        )

    @property
    def variances(self) -> Floats:
        return self.squares * reciprocal(self.counts)


def pooled(counts: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and variance over all classes, (..., 1, p).

    `means` and `variances` are (..., K, p); `counts` is (..., K), or (..., K, p) with gaps.
    """
    counts = _per_cell(counts, means)
    shares = counts * reciprocal(counts.sum(axis=-2, keepdims=True))
    origin = np.take_along_axis(means, counts.argmax(axis=-2, keepdims=True), axis=-2)
    gaps = means - origin
    shift = (shares * gaps).sum(axis=-2, keepdims=True)
    return origin + shift, (shares * (variances + (gaps - shift) ** 2)).sum(axis=-2, keepdims=True)


def variance_floor(
    counts: Floats, means: Floats, variances: Floats, var_smoothing: float | None = None
) -> Floats:
    """What to add to the variances, (..., 1, p): a tiny share of each column's total variance.

    With `var_smoothing`, scikit-learn's rule instead: that share of the largest total variance.
    """
    _, total = pooled(counts, means, variances)
    if var_smoothing is None:
        return FLOOR_SHARE * total
    largest = total.max(axis=-1, keepdims=True, initial=0)
    return np.broadcast_to(var_smoothing * largest, total.shape)


def gaussians(
    counts: Floats, means: Floats, variances: Floats, floor: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """(constant, means, precisions): x has log-likelihood constant - precision (x - mean)^2 / 2.

    A class that never shows a column takes the Gaussian of all classes together. Where the
    variance is 0 even with its floor, as in a constant column, the terms are 0: no evidence.
    """
    seen = _per_cell(counts, means) > 0
    centre, total = pooled(counts, means, variances)
    precisions = reciprocal(np.where(seen, variances, total) + floor)
    return _constant(precisions), np.where(seen, means, centre), precisions


def expanded(means: Floats, precisions: Floats) -> tuple[Floats, Floats, Floats]:
    """The same log-likelihood as constant + linear x + quadratic x^2.

    The three terms cancel where a column lies far from 0, so centre x and `means` first.

    >>> expanded(np.array([3.0]), np.array([1.0]))[1:]
    (array([3.]), array([-0.5]))
    """
    linear = precisions * means
    return _constant(precisions) - 0.5 * linear * means, linear, -0.5 * precisions


def _constant(precisions: Floats) -> Floats:
    return 0.5 * np.log(np.where(precisions > 0, precisions / (2 * np.pi), 1))


def level_terms(counts: Floats, smoothing: float = 1.0) -> Floats:
    """log P(level | class) from counts (..., K, L), with `smoothing` > 0 added to each count.

    A level that no class shows is no evidence, and takes no share of the smoothing.

    >>> np.exp(level_terms(np.array([[3.0, 0.0, 0.0], [1.0, 1.0, 0.0]])))
    array([[0.8, 0.2, 1. ],
           [0.5, 0.5, 1. ]])
    """
    seen = counts.sum(axis=-2, keepdims=True) > 0
    smoothed = (counts + smoothing) * seen
    shares = smoothed * reciprocal(smoothed.sum(axis=-1, keepdims=True))
    terms: Floats = np.log(np.where(seen, shares, 1))
    return terms


def prior_terms(sizes: Floats) -> Floats:
    """log P(class) from sizes (..., K); hugely negative, but finite, for an absent class."""
    shares = sizes / sizes.sum(axis=-1, keepdims=True)
    return np.where(sizes > 0, np.log(np.where(sizes > 0, shares, 1)), ABSENT * 1e28)


def class_scores(
    tallies: Tallies,
    numbers: Floats,
    levels: Ints,
    smoothing: float = 1.0,
    var_smoothing: float | None = None,
) -> Floats:
    """log P(class, row), (n, K), leaving out missing cells."""
    summary = tallies.counts, tallies.means, tallies.variances
    constant, means, precisions = gaussians(*summary, variance_floor(*summary, var_smoothing))
    missing = np.isnan(numbers)
    gaps = missing.any()
    scores = np.tile(prior_terms(tallies.sizes), (len(numbers), 1))
    scores += ~missing @ constant.T if gaps else constant.sum(axis=1)
    for k in np.flatnonzero(tallies.sizes):
        distances = numbers - means[k]
        if gaps:
            distances[missing] = 0
        scores[:, k] -= 0.5 * (np.square(distances, out=distances) @ precisions[k])
    for column, counts in zip(levels.T, tallies.levels, strict=True):
        # The extra row of zeros is the one that -1 picks.
        scores += np.vstack([level_terms(counts, smoothing).T, np.zeros(len(counts))])[column]
    scores[:, tallies.sizes == 0] = -np.inf
    return scores


def _per_cell(counts: Floats, means: Floats) -> Floats:
    return np.broadcast_to(counts if counts.ndim == means.ndim else counts[..., None], means.shape)


def _column_moments(cells: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each column's weight, mean and squares about the mean. Overwrites `cells`."""
    missing = np.isnan(cells)
    gaps = missing.any()
    # Measuring from one of the cells makes the squares of a constant column exactly zero.
    first = missing.argmin(axis=0) if gaps else 0
    origin = cells[first, np.arange(cells.shape[1])]
    cells -= origin
    if gaps:
        origin[np.isnan(origin)] = cells[missing] = 0
    counts = weights @ ~missing if gaps else np.full(cells.shape[1], weights.sum())
    shift = weights @ cells * reciprocal(counts)
    cells -= shift
    if gaps:
        cells[missing] = 0
    return counts, origin + shift, weights @ np.square(cells, out=cells)
