"""The mutual information, in nats, of each column with a target."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from eout.arrays import Array, Bools, Floats, Ints
from eout.solvers.compiled import kernel
from eout.solvers.neighbour_information import against_classes, between_numbers

BLOCK_CELLS = 2**19
TABLE_CELLS = 2**22
WORTH_COMPILING = 2**18  # With fewer cells, sorting takes less time than loading a kernel.


def column_information(X: Array, y: Array, *, discrete: Bools, classes: bool) -> Floats:
    """One value for each column of X, a matrix of numbers; `discrete` columns hold level codes.

    y holds labels if `classes`, and else finite numbers. Levels against classes are counted;
    every other pair is estimated from three nearest neighbours. A cell that is not finite is
    missing, which is information of its own: `I(missing; y) + P(present) I(x; y | present)`.
    Values lie in [0, H(y)] for classes.

    >>> X = np.array([[0, 7], [0, 7], [1, 7], [1, 7]])
    >>> column_information(X, X[:, 0], discrete=np.array([True, False]), classes=True).round(3)
    array([0.693, 0.   ])
    """
    discrete = np.asarray(discrete, bool)
    levelled: Ints = np.flatnonzero(discrete)
    measured = np.flatnonzero(~discrete)
    information = np.zeros(X.shape[1])
    if len(X) < 2:
        return information
    psi = digamma(np.arange(len(X) + 2)) if len(measured) or not classes else np.empty(0)
    if classes:
        _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        if len(X) * len(levelled) >= WORTH_COMPILING:
            levelled = _count_small_integers(X, levelled, codes, len(sizes), information)
        for columns, block in _blocks(X, levelled):
            information[columns] = _levels_and_classes(_levels(block), codes)
        for columns, block in _blocks(X, measured):
            information[columns] = _numbers_and_classes(_numbers(block), codes, psi)
        return np.clip(information, 0, abs(xlogy(sizes / len(X), sizes / len(X)).sum()))
    order = np.argsort(y)
    target = np.asarray(y, np.float64)[order]
    for columns, block in _blocks(X, levelled):
        information[columns] = _levels_and_number(_levels(block[:, order]), target, psi)
    for columns, block in _blocks(X, measured):
        information[columns] = _numbers_and_number(_numbers(block[:, order]), target, psi)
    return np.maximum(information, 0)


def information_from_counts(table: Array) -> Floats:
    """The mutual information of each contingency table in `table` (..., levels, classes).

    >>> information_from_counts(np.array([[[5, 0], [0, 5]], [[2, 4], [1, 2]]])).round(3)
    array([0.693, 0.   ])
    """
    counts = np.asarray(table, np.float64)
    levels, sizes = counts.sum(axis=-1, keepdims=True), counts.sum(axis=-2, keepdims=True)
    total = levels.sum(axis=-2, keepdims=True)
    lift = np.divide(counts * total, levels * sizes, out=np.ones(counts.shape), where=counts > 0)
    summed = (counts * np.log(lift)).sum(axis=(-2, -1))
    information: Floats = np.maximum(summed, 0) / np.where(total > 0, total, 1)[..., 0, 0]
    return information


def chance_information(levels: Ints, classes: Ints) -> float:
    """The mean information between levels and classes of these sizes, if one side is shuffled.

    Each cell of the contingency table is then hypergeometric.

    >>> round(chance_information(np.array([1, 1, 1, 1]), np.array([2, 2])), 3)
    0.693
    """
    n, total = int(classes.sum()), 0.0
    log_factorial = gammaln(np.arange(n + 1) + 1)
    sizes, repeats = np.unique(levels, return_counts=True)
    a, times = np.repeat(sizes, sizes), np.repeat(repeats, sizes)
    counts = np.arange(len(a)) - np.repeat(np.cumsum(sizes) - sizes, sizes) + 1

    def log_choose(of: Ints | int, some: Ints) -> Floats:
        return np.asarray(log_factorial[of] - log_factorial[some] - log_factorial[of - some])

    for b, copies in zip(*np.unique(classes, return_counts=True), strict=True):
        possible = (counts <= b) & (a - counts <= n - b)
        k, size = counts[possible], a[possible]
        chance = np.exp(log_choose(b, k) + log_choose(n - b, size - k) - log_choose(n, size))
        total += copies * (times[possible] * chance * k / n) @ np.log(n * k / (size * b))
    return float(total)


def _blocks(X: Array, columns: Ints) -> Iterator[tuple[Ints, Array]]:
    """A few columns at a time, copied out one to a row."""
    width = max(BLOCK_CELLS // len(X), 1)
    for first in range(0, len(columns), width):
        chosen = columns[first : first + width]
        yield chosen, np.ascontiguousarray(X.T[chosen])


def _numbers(block: Array) -> Floats:
    return np.where(np.isfinite(block), block.astype(np.float64, copy=False), np.nan)


def _levels(block: Array) -> Ints:
    """Each cell's rank among the distinct values of its column; missing is one value."""
    if block.dtype.kind == "f":
        block = np.where(np.isfinite(block), block, np.inf)
    order = np.argsort(block, axis=1)
    values = np.take_along_axis(block, order, axis=1)
    ranks, levels = np.zeros(block.shape, np.intp), np.empty(block.shape, np.intp)
    np.cumsum(values[:, 1:] != values[:, :-1], axis=1, out=ranks[:, 1:])
    np.put_along_axis(levels, order, ranks, axis=1)
    return levels


def _entropy(levels: Ints) -> Floats:
    """The entropy of each column, from the lengths of its runs once sorted: no table is needed."""
    values, n = np.sort(levels, axis=1), levels.shape[1]
    begins = np.ones(values.shape, bool)
    begins[:, 1:] = values[:, 1:] != values[:, :-1]
    starts = np.flatnonzero(begins)
    shares = np.diff(starts, append=values.size) / n
    return np.bincount(starts // n, -shares * np.log(shares)).astype(np.float64)


def _levels_and_classes(levels: Ints, codes: Ints) -> Floats:
    joint = levels * (codes.max() + 1) + codes
    return _entropy(levels) + (_entropy(codes[None]) - _entropy(joint))


def _count_small_integers(
    X: Array, columns: Ints, codes: Ints, n_classes: int, out: Floats
) -> Ints:
    """Fill `out` for columns of small whole numbers, in one pass; give the other columns.

    The span of each column is guessed from a sample, and checked as the cells are counted.
    """
    sample = _numbers(X[:: max(len(X) // 256, 1)][:, columns])
    least, most = np.fmin.reduce(sample, initial=np.inf), np.fmax.reduce(sample, initial=-np.inf)
    likely = (np.nan_to_num(sample) % 1 == 0).all(axis=0) & (np.fmax(-least, most) < 2**31)
    likely &= (most >= least) & (most - least < min(len(X), 2**16) // n_classes)
    if not likely.any() or X.dtype.char not in np.typecodes["AllInteger"] + "?fd":
        return columns
    spare = int((most - least)[likely].max()) // 4 + 2
    levels = int((most - least)[likely].max()) + 2 * spare + 1
    chosen, lows = columns[likely], least[likely].astype(np.int64) - spare
    left, width = [columns[~likely]], max(TABLE_CELLS // (n_classes * (levels + 2)), 1)
    for first in range(0, len(chosen), width):
        part = chosen[first : first + width]
        counts = np.zeros((n_classes, len(part), levels + 2), np.int64)
        # The kernel walks along rows, which is quick only if X is stored that way.
        step = len(part) if abs(X.strides[0]) >= abs(X.strides[1]) else 1
        for j in range(0, len(part), step):
            some = slice(j, j + step)
            _count(X, part[some].astype(np.uint64), lows[first:][some], codes, counts, np.uint64(j))
        out[part] = information_from_counts(counts[:, :, :-1].transpose(1, 2, 0))
        left.append(part[counts[:, :, -1].any(axis=0)])
    return np.concatenate(left)


@kernel
def _count(X: Any, columns: Any, lows: Any, codes: Any, counts: Any, offset: Any) -> None:
    """Add each cell to `counts[class, offset + column]`.

    The last two places there take the cells that are missing, and those that fit no level.
    """
    levels = np.uint64(counts.shape[2] - 2)
    for i in range(len(X)):
        code = np.uint64(codes[i])
        for j in range(np.uint64(len(columns))):
            value = X[i, columns[j]]
            if value != value:
                level = levels
            else:
                whole = np.int64(value) if -(2**40) < value < 2**40 else 0
                level = np.uint64(whole - lows[j])
                if whole != value or level >= levels:
                    level = levels + np.uint64(1)
            counts[code, offset + np.uint64(j), level] += 1


def _by_neighbours(values: Floats, labels: Ints, psi: Floats) -> Floats:
    return np.maximum(against_classes(values, labels, psi), 0)


def _numbers_and_classes(block: Floats, codes: Ints, psi: Floats) -> Floats:
    information = _by_neighbours(np.sort(block, axis=1), codes[np.argsort(block, axis=1)], psi)
    missing = np.isnan(block)
    holed = missing.any(axis=1)
    if holed.any():
        information[holed] *= 1 - missing[holed].mean(axis=1)
        information[holed] += _levels_and_classes(missing[holed].astype(np.intp), codes)
    return information


def _levels_and_number(levels: Ints, target: Floats, psi: Floats) -> Floats:
    """Against the sorted target, the levels play the part of classes."""
    return _by_neighbours(np.tile(target, (len(levels), 1)), levels, psi)


def _numbers_and_number(block: Floats, target: Floats, psi: Floats) -> Floats:
    missing = np.isnan(block)
    holed = missing.any(axis=1)
    information = np.zeros(len(block))
    information[~holed] = _complete_pairs(block[~holed], target, psi)
    if holed.any():
        information[holed] = _levels_and_number(missing[holed].astype(np.intp), target, psi)
    for column in np.flatnonzero(holed):
        present = ~missing[column]
        (given,) = _complete_pairs(block[column, present][None], target[present], psi)
        information[column] += given * present.sum() / len(present)
    return information


def _complete_pairs(block: Floats, target: Floats, psi: Floats) -> Floats:
    if len(target) < 2 or target[0] == target[-1]:
        return np.zeros(len(block))
    block, target = _unit_spread(block), _unit_spread(target)
    ranks = np.argsort(block, axis=1, kind="stable")
    return np.maximum(between_numbers(np.sort(block, axis=1), ranks, target, psi), 0)


def _unit_spread(values: Floats) -> Floats:
    """Divided by the standard deviation, whose squares neither overflow nor vanish."""
    values = np.ldexp(values, -np.frexp(abs(values).max(axis=-1, keepdims=True))[1])
    spread = values.std(axis=-1, keepdims=True)
    scaled: Floats = values / np.where(spread > 0, spread, 1)
    return scaled
