"""The nearest training rows of each validation row, for many sets of columns at once.

Squared (or absolute) differences add by column, so a set that differs from the current one by a
feature costs one vector operation over the rows. Distances are dealt into lanes, whose minima also
come from vector operations; the k nearest rows lie in the k lanes of least minimum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.compiled import kernel

_LANES = 64
_DEPTH = 4  # This many values of a lane are compared before its minimum is stored again.


@dataclass(frozen=True)
class Space:
    """Rows as each fold measures them.

    `table` is (column, row), with NaN where a cell is missing. `fills` and `factors`, which
    multiply differences, are (fold, column). Distances are Euclidean if `squared`, else Manhattan.
    """

    table: Floats
    fills: Floats
    factors: Floats
    squared: bool

    def nearest(
        self,
        queries: Ints,
        folds: Ints,
        marks: Ints,
        k: int,
        current: Sequence[Ints],
        added: Sequence[Ints] | None,
    ) -> tuple[Ints, Floats]:
        """The k nearest rows (set, query, k) and their distances, nearest first.

        Query i is a row of the table, measured as in `folds[i]`, and its neighbours are among the
        rows whose mark is not that fold. The sets are the `current` blocks of columns with each
        block of `added`, or, if that is None, without each of their own.

        >>> space = Space(np.array([[0.0, 5, 1, 3]]), np.zeros((1, 1)), np.ones((1, 1)), True)
        >>> first = np.array([0])
        >>> space.nearest(first, first, np.array([0, 1, 1, 1]), 2, [], [first])
        (array([[[2, 3]]]), array([[[1., 3.]]]))
        """
        blocks, lanes = [*current, *(added or ())], max(_LANES, 2 * k)
        ends = np.cumsum([0, *map(len, blocks)])
        columns = np.concatenate([np.empty(0, np.intp), *blocks])
        shape = len(current if added is None else added), len(queries), k
        rows, distances = np.zeros(shape, np.intp), np.empty(shape)
        length = -(-len(marks) // (_DEPTH * lanes)) * _DEPTH * lanes
        sums = np.full((3 + (len(current) if added is None else 0), length), np.inf)
        chosen, near = np.empty((2, length), np.intp)
        _search(
            (self.table, self.fills, self.factors, self.squared),
            (queries.astype(np.intp), folds.astype(np.intp), marks.astype(np.intp)),
            (columns, ends, len(current), added is None),
            (sums, np.empty(lanes), np.empty(k), chosen, near),
            rows,
            distances,
        )
        return rows, np.sqrt(distances) if self.squared else distances


_Space = tuple[Floats, Floats, Floats, bool]
_Scratch = tuple[Floats, Floats, Floats, Ints, Ints]


@kernel
def _search(
    space: _Space,
    asked: tuple[Ints, Ints, Ints],
    sets: tuple[Ints, Ints, int, bool],
    scratch: _Scratch,
    rows: Ints,
    distances: Floats,
) -> None:
    (queries, folds, marks), (columns, ends, current, removing) = asked, sets
    sums, n = scratch[0], len(marks)
    base, trial = sums[0], sums[1]
    for q in range(len(queries)):
        row, fold = queries[q], folds[q]
        for i in range(n):
            base[i] = np.inf if marks[i] == fold else 0.0
        if removing:
            # Sums of the blocks after and before each one: subtracting would lose small terms.
            last = sums[1 + current]
            for i in range(n):
                last[i] = 0.0
            for b in range(current - 1, 0, -1):
                _add(space, row, fold, columns[ends[b] : ends[b + 1]], sums[2 + b], sums[1 + b])
        else:
            _add(space, row, fold, columns[: ends[current]], base, base)
        for s in range(len(rows)):
            if removing:
                after = sums[2 + s]
                for i in range(n):
                    trial[i] = base[i] + after[i]
                _add(space, row, fold, columns[ends[s] : ends[s + 1]], base, base)
            else:
                block = columns[ends[current + s] : ends[current + s + 1]]
                _add(space, row, fold, block, base, trial)
            _smallest(trial, scratch, rows[s, q], distances[s, q])


@kernel
def _add(space: _Space, row: int, fold: int, block: Ints, start: Floats, out: Floats) -> None:
    """`out` is `start` plus the distances from `row` in a block of columns."""
    table, fills, factors, squared = space
    in_place = start.ctypes.data == out.ctypes.data
    for column in block:
        cells, fill, factor = table[column], fills[fold, column], factors[fold, column]
        own = cells[row] if cells[row] == cells[row] else fill
        # A loop whose input and output might be one array would not run on vector instructions.
        if in_place:
            for i in range(len(cells)):
                gap = ((cells[i] if cells[i] == cells[i] else fill) - own) * factor
                out[i] += gap * gap if squared else abs(gap)
        else:
            for i in range(len(cells)):
                gap = ((cells[i] if cells[i] == cells[i] else fill) - own) * factor
                out[i] = start[i] + (gap * gap if squared else abs(gap))
        in_place = True


@kernel
def _smallest(values: Floats, scratch: _Scratch, rows: Ints, found: Floats) -> None:
    _, minima, best, chosen, near = scratch
    lanes, k = len(minima), len(found)
    for lane in range(lanes):
        minima[lane] = np.inf
    for first in range(0, len(values), _DEPTH * lanes):
        part = values[first : first + _DEPTH * lanes]
        a, b, c, d = part, part[lanes:], part[2 * lanes :], part[3 * lanes :]
        for lane in range(lanes):
            least = _less(_less(a[lane], b[lane]), _less(c[lane], d[lane]))
            minima[lane] = _less(least, minima[lane])
    for at in range(k):
        best[at] = found[at] = np.inf
    # Branches on distances cannot be predicted, so these loops have as few as possible.
    for lane in range(lanes):
        value = minima[lane]
        for at in range(k):
            kept = best[at]
            best[at], value = _less(value, kept), kept if kept > value else value
    bound, count, size = best[k - 1], 0, 0
    for lane in range(lanes):
        chosen[count] = lane
        count += minima[lane] < bound
    for lane in range(lanes):
        chosen[count] = lane
        count += (minima[lane] == bound) & (count < k)
    for lane in chosen[:count]:
        for depth in range(len(values) // lanes):
            i = np.uintp(lane + depth * lanes)  # An unsigned index needs no check for wrapping.
            near[np.uintp(size)] = i
            size += values[i] <= bound
    for i in near[:size]:
        if values[i] < found[k - 1]:
            _insert(found, rows, values[i], i)


@kernel
def _less(a: float, b: float) -> float:
    """One instruction, where `min` takes three for the sake of NaN."""
    return a if a < b else b


@kernel
def _insert(values: Floats, places: Ints, value: float, place: int) -> None:
    at = len(values) - 1
    while at > 0 and values[at - 1] > value:
        values[at], places[at] = values[at - 1], places[at - 1]
        at -= 1
    values[at], places[at] = value, place
