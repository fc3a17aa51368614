"""The perceptron learning algorithm (PLA), for two classes or more.

With two classes there is one row of weights. Class 1 has y = +1 and class 0 has y = -1; a row is
a mistake when `y (w.x + b) <= 0`, and its correction is `w += y x, b += y`. With more, each class
has a row of weights (Kesler's construction): a row is a mistake unless its own class scores
strictly highest, and its correction adds x to its own class and takes x from the best other.
Either way PLA halts if a linear rule without mistakes exists.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.solvers.compiled import kernel, prefetch, vector_kernel
from eout.text import did_you_mean, quoted

ORDERS = ("cyclic", "shuffled", "random")
NO_LIMIT = 2**62
LEAD = 16  # How many rows ahead of a cycle to start loading.

Seed = int | np.random.Generator | np.random.SeedSequence | None


@dataclass(frozen=True)
class Corrections:
    """For each update of a run: the row, the wrong class that scored highest, and the step."""

    rows: Ints
    rivals: Ints
    steps: Floats


@dataclass(frozen=True)
class Perceptron:
    """`coef` is 1 x p for two classes, else K x p. `converged`: no mistake is left."""

    coef: Floats
    intercept: Floats
    n_updates: int
    converged: bool
    corrections: Corrections | None = None


def fit_perceptron(
    X: Any,
    codes: Array,
    n_classes: int,
    *,
    order: str = "cyclic",
    max_epochs: int | None = 1000,
    max_updates: int | None = None,
    weights: Floats | None = None,
    seed: Seed = 0,
    start: tuple[Floats, Floats] | None = None,
    record: bool = False,
) -> Perceptron:
    """Correct mistakes, from zero or from `start = (coef, intercept)`, until none is left.

    X is an array or a CSR matrix; float32 stays float32. `order` is "cyclic" (as given),
    "shuffled" (one random cycle, kept for the run) or "random" (a random mistake each step).
    An epoch is as many row visits as there are rows. In a cycle a row's weight scales its
    step; in random order it scales its chance, as copies of the row would. Rows of weight 0 are
    never visited. `record` keeps the corrections, from which `weight_path` rebuilds every step.

    >>> run = fit_perceptron(np.array([[1.0], [2], [3], [4]]), np.array([0, 0, 0, 1]), 2)
    >>> run.converged, (run.coef[0] * [3, 4] + run.intercept > 0).tolist()
    (True, [False, True])
    """
    if order not in ORDERS:
        raise InputError(f"order={quoted(order)} is unknown. {did_you_mean(str(order), ORDERS)}")
    n, p = X.shape
    values, columns, offsets = _flat_rows(X)
    rng = np.random.default_rng(seed)
    visit = np.arange(n) if weights is None else np.flatnonzero(weights)
    steps = np.ones(n, values.dtype)
    chances = np.empty(0)
    if order == "random":
        chances = np.cumsum(steps if weights is None else weights[visit], dtype=np.float64)
    elif weights is not None:
        steps[:] = weights
    if order == "shuffled":
        rng.shuffle(visit)
    stream = np.uint64(rng.bit_generator.random_raw())
    most_looks = NO_LIMIT if max_epochs is None else min(int(max_epochs) * len(visit), NO_LIMIT)
    most_updates = NO_LIMIT if max_updates is None else min(int(max_updates), NO_LIMIT)
    codes = np.array(codes, np.intp)

    def run(log: Ints) -> tuple[Floats, Floats, int, bool]:
        coef = np.zeros((1 if n_classes <= 2 else n_classes, p), values.dtype)
        intercept = np.zeros(len(coef))
        if start is not None:
            coef[:], intercept[:] = start
        rows = (values, columns, offsets, codes, steps, visit, chances)
        limits = (most_looks, most_updates, 2.0 * (p + 2) * float(np.finfo(values.dtype).eps))
        return coef, intercept, *_correct(*rows, coef, intercept, log, stream, *limits)

    log = np.empty((min(most_updates, 2**16) if record else 0, 2), np.intp)
    coef, intercept, updates, converged = run(log)
    if not record:
        return Perceptron(coef, intercept, updates, converged)
    if updates > len(log):
        log = np.empty((updates, 2), np.intp)
        run(log)
    rows, rivals = log[:updates].T.copy()
    return Perceptron(coef, intercept, updates, converged, Corrections(rows, rivals, steps[rows]))


def weight_path(
    X: Any, codes: Array, run: Perceptron, size: int, start: tuple[Floats, Floats] | None = None
) -> Iterator[tuple[Floats, Floats]]:
    """`coef` and `intercept` of a recorded run, at its start and after each update, stacked.

    They come `size` updates at a time, and each piece begins where the one before ended.

    >>> X, codes = np.array([[2.0], [-1.0]]), np.array([1, 0])
    >>> ((coef, intercept),) = weight_path(X, codes, fit_perceptron(X, codes, 2, record=True), 9)
    >>> coef.ravel().tolist(), intercept.ravel().tolist()
    ([0.0, 2.0], [0.0, 1.0])
    """
    made = run.corrections
    if made is None:
        raise ValueError("the run was not recorded")
    last = start or (np.zeros_like(run.coef), np.zeros_like(run.intercept))
    for first in range(0, max(run.n_updates, 1), size):
        part = slice(first, first + size)
        rows, steps = made.rows[part], made.steps[part]
        signs = np.zeros((len(rows) + 1, max(len(run.coef), 2)), steps.dtype)
        after = np.arange(1, len(signs))
        signs[after, codes[rows].astype(np.intp)] = steps
        signs[after, made.rivals[part]] = -steps
        signs = signs[:, -len(run.coef) :]
        coef = np.empty((len(signs), *run.coef.shape), run.coef.dtype)
        corrected = X[rows] if isinstance(X, np.ndarray) else X[rows].toarray()
        np.multiply(signs[1:, :, None], corrected[:, None, :], out=coef[1:])
        intercept = signs.astype(np.float64)
        coef[0], intercept[0] = last
        np.cumsum(coef, axis=0, out=coef)
        np.cumsum(intercept, axis=0, out=intercept)
        last = coef[-1], intercept[-1]
        yield coef, intercept


def _flat_rows(X: Any) -> tuple[Array, Ints | None, Ints]:
    """The cells row after row, their columns (None if dense), and where each row begins.

    Indices are unsigned, which spares the kernels Python's test for negative ones.
    """
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if isinstance(X, np.ndarray):
        values, columns = np.ascontiguousarray(X, dtype).reshape(-1), None
        offsets = np.arange(len(X) + 1, dtype=np.uint64) * np.uint64(X.shape[1])
    else:
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        values = np.ascontiguousarray(X.data, dtype).view()
        columns = np.ascontiguousarray(X.indices).view(f"u{X.indices.itemsize}")
        offsets = X.indptr.astype(np.uint64)
    values.flags.writeable = False  # Otherwise Numba would compile a writeable version too.
    return values, columns, offsets


@vector_kernel
def _quick_dot(values: Any, columns: Any, first: Any, size: Any, coef: Any, k: int) -> Any:
    """A row's product with `coef[k]` in any order of summing, and the sum of its terms' sizes."""
    total = magnitude = values.dtype.type(0)
    for j in range(size):
        term = values[first + j] * coef[k, j if columns is None else columns[first + j]]
        total += term
        magnitude += abs(term)
    return total, magnitude


@kernel
def _rival(
    values: Any, columns: Any, first: Any, size: Any, own: int, coef: Any, bias: Any, slack: float
) -> int:
    """The wrong class that scores highest if the row is a mistake, or else -1.

    One decision changes all later ones, so none may depend on the order of a sum: where
    rounding could matter, the sum is done again from left to right. Dense and sparse rows, on any
    machine, therefore take the same path.
    """
    if len(coef) == 1:
        quick, magnitude = _quick_dot(values, columns, first, size, coef, 0)
        margin = (2 * own - 1) * (quick + bias[0])
        if margin > slack * magnitude:
            return -1
        if margin < -slack * magnitude:
            return 1 - own
    else:
        mine, best, second, rival, doubt = 0.0, -np.inf, -np.inf, -1, 0.0
        for k in range(len(coef)):
            quick, magnitude = _quick_dot(values, columns, first, size, coef, k)
            score = quick + bias[k]
            doubt += slack * (magnitude + abs(bias[k]))
            if k == own:
                mine = score
            elif score > best:
                second, best, rival = best, score, k
            elif score > second:
                second = score
        if mine > best + doubt:
            return -1
        if best > mine + doubt and best > second + doubt:
            return rival
    mine, best, rival = 0.0, -np.inf, 1 if own == 0 else 0
    for k in range(len(coef)):
        total = 0.0
        for j in range(size):
            total += values[first + j] * coef[k, j if columns is None else columns[first + j]]
        score = values.dtype.type(total) + bias[k]
        if len(coef) == 1:
            return -1 if (score > 0 if own == 1 else score < 0) else rival
        if k == own:
            mine = score
        elif score > best:
            best, rival = score, k
    return -1 if mine > best else rival


@kernel
def _uniform(stream: Any) -> tuple[Any, float]:
    """The next state of a SplitMix64 stream, and a number in [0, 1) from it."""
    stream += np.uint64(0x9E3779B97F4A7C15)
    z = (stream ^ (stream >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return stream, ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def _correct(
    values: Any,
    columns: Any,
    offsets: Any,
    codes: Any,
    steps: Any,
    visit: Any,
    chances: Any,
    coef: Any,
    bias: Any,
    log: Any,
    stream: Any,
    most_looks: int,
    most_updates: int,
    slack: float,
) -> tuple[int, bool]:
    """Run PLA in place; give the number of updates, and whether no mistake is left.

    `chances` is empty for a cycle, and else the running total of the visited rows' weights.
    Drawing rows until one is a mistake picks among the mistakes in proportion to weight, without
    scoring every row. If n draws find none, one scan picks in the same way or finds none left.
    """
    n, random = len(visit), len(chances) > 0
    line = np.uint64(64 // values.itemsize)
    looks = updates = place = 0
    while True:
        row = rival = -1
        seen = 0.0
        for attempt in range(2 * n if random else n):
            scanning = attempt >= n
            if scanning:
                place = attempt - n
            elif random:
                stream, draw = _uniform(stream)
                place, high = 0, n - 1
                while place < high:
                    middle = (place + high) // 2
                    if chances[middle] > draw * chances[n - 1]:
                        high = middle
                    else:
                        place = middle + 1
            i = visit[place]
            size = offsets[i + 1] - offsets[i]
            # Each mistake interrupts the hardware's prefetching, so the next rows are requested.
            coming = visit[min(place + LEAD, n - 1)]
            cell = offsets[coming]
            while not random and cell < offsets[coming + 1]:
                prefetch(values, cell)
                cell += line
            wrong = _rival(values, columns, offsets[i], size, codes[i], coef, bias, slack)
            if not scanning:
                looks += 1
                place = place + 1 if place + 1 < n else 0
                if wrong >= 0:
                    row, rival = i, wrong
                    break
            elif wrong >= 0:
                weight = chances[place] - (chances[place - 1] if place else 0.0)
                seen += weight
                stream, draw = _uniform(stream)
                if draw * seen <= weight:
                    row, rival = i, wrong
        if row < 0 or looks > most_looks or updates >= most_updates:
            return updates, row < 0
        if updates < len(log):
            log[updates, 0], log[updates, 1] = row, rival
        updates += 1
        first, size = offsets[row], offsets[row + 1] - offsets[row]
        for side in range(1 if len(coef) == 1 else 2):
            if len(coef) == 1:
                k, step = 0, steps[row] * values.dtype.type(1 - 2 * rival)
            else:
                k, step = (rival, -steps[row]) if side else (codes[row], steps[row])
            bias[k] += step
            for j in range(size):
                coef[k, j if columns is None else columns[first + j]] += step * values[first + j]
