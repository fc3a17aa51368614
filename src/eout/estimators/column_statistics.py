"""Each column's statistics over the training rows of every fold, leaving out missing cells.

Every statistic is (fold, column). It is that of the cells present, and 0 or NaN if there are none.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eout.arrays import Floats, Ints

# From columns (column, row) to one number for each.
OrderStatistic = Callable[[Floats], Floats]

_MASK_CELLS = 2**22
_CACHED_CELLS = 2**16
# A sum of squares that is a smaller share of the terms it came from has lost too many digits.
_LEAST_SHARE = 1e-3


def least(columns: Floats) -> Floats:
    return np.asarray(np.fmin.reduce(columns, axis=1))


def greatest(columns: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(columns, axis=1))


def median(columns: Floats) -> Floats:
    ordered, each = np.sort(columns, axis=1), np.arange(len(columns))
    count = (ordered == ordered).sum(axis=1)
    return np.asarray((ordered[each, (count - 1) // 2] + ordered[each, count // 2]) / 2)


def mode(columns: Floats) -> Floats:
    """The most frequent value; of equals, the smallest.

    >>> mode(np.array([[3, 1, 3, 1, np.nan, np.nan, np.nan]]))
    array([1.])
    """
    ordered, place = np.sort(columns, axis=1), np.arange(columns.shape[1])
    starts = np.zeros(columns.shape, int)
    starts[:, 1:] = np.where(ordered[:, 1:] != ordered[:, :-1], place[1:], 0)
    run = place - np.maximum.accumulate(starts, axis=1)
    return np.asarray(ordered[np.arange(len(columns)), run.argmax(axis=1)])


def middles(columns: Floats) -> Floats:
    """A value from about the middle of each column, and 0 for a column with none."""
    found = median(columns[:, :: max(columns.shape[1] // 64, 1)])
    if (unseen := np.isnan(found)).any():
        found[unseen] = np.nan_to_num(median(columns[unseen]))
    return found


@dataclass(frozen=True)
class ColumnStatistics:
    """`table` is (column, row). `trains` has each fold's rows; None leaves out each in turn."""

    table: Floats
    trains: Sequence[Ints] | None

    @cached_property
    def sizes(self) -> Floats:
        """(fold, 1): the number of training rows."""
        n = self.table.shape[1]
        sizes = np.full(n, n - 1) if self.trains is None else [len(rows) for rows in self.trains]
        return np.array(sizes, float)[:, None]

    @cached_property
    def moments(self) -> tuple[Floats, Floats, Floats]:
        """Count, mean and squares about the mean. A constant column's squares are exactly 0."""
        origin, (width, n) = middles(self.table), self.table.shape
        # A few columns at a time stay in the cache, which pays unless the masks must be remade.
        kept = self.trains is not None and len(self.trains) * n <= _MASK_CELLS
        step = max(_CACHED_CELLS // n, 8) if kept else width
        some = (slice(first, first + step) for first in range(0, width, step))
        parts = [self._powers(self.table[own] - origin[own, None]) for own in some]
        counts, sums, raw, source = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
        shift = sums / np.maximum(counts, 1)
        means, squares = origin + shift, raw - sums * shift
        for fold, column in np.argwhere(squares < _LEAST_SHARE * source):
            own = self.table[column, self._rows(fold)]
            own = own[~np.isnan(own)]
            squares[fold, column] = 0
            if len(own):
                means[fold, column] = own[0] + (own - own[0]).mean()
                squares[fold, column] = len(own) * (own - own[0]).var()
        return counts, means, squares

    def _powers(self, cells: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Counts, sums and sums of squares, and the size of the terms that the last came from."""
        missing, counts = np.isnan(cells), np.repeat(self.sizes, len(cells), axis=1)
        if (holed := missing.any(axis=1)).any():
            np.putmask(cells, missing, 0)
            counts[:, holed] -= self._sums(missing[holed].astype(np.float64))
        sums = self._sums(cells)
        raw = self._sums(np.square(cells, out=cells))
        return counts, sums, raw, cells.sum(axis=1) if self.trains is None else raw

    def order_statistic(self, statistic: OrderStatistic, columns: Ints | slice) -> Floats:
        """The least, greatest, median or most frequent value of these columns."""
        table = self.table[columns]
        if self.trains is not None:
            return np.array([statistic(table.take(rows, axis=1)) for rows in self.trains])
        # All that matters of the cell left out is on which side of the statistic it lies.
        whole = statistic(table)[:, None]
        found, each = np.repeat(whole, table.shape[1], axis=1), np.arange(len(table))
        for side in (table < whole, table == whole, table > whole):
            without = table.copy()
            without[each, side.argmax(axis=1)] = np.nan
            np.copyto(found, statistic(without)[:, None], where=side)
        return found.T

    def _rows(self, fold: int) -> Ints:
        if self.trains is None:
            return np.delete(np.arange(self.table.shape[1]), fold)
        return self.trains[fold]

    def _sums(self, cells: Floats) -> Floats:
        if self.trains is None:
            return np.asarray(cells.sum(axis=1) - cells.T)
        return np.concatenate([counts @ cells.T for counts in self._masks()])

    def _masks(self) -> Iterable[Floats]:
        """How often each row trains each fold, a few folds at a time."""
        assert self.trains is not None
        step = max(_MASK_CELLS // self.table.shape[1], 1)
        if len(self.trains) <= step:
            return [self._whole_mask]
        return (self._mask(slice(at, at + step)) for at in range(0, len(self.trains), step))

    @cached_property
    def _whole_mask(self) -> Floats:
        return self._mask(slice(None))

    def _mask(self, folds: slice) -> Floats:
        assert self.trains is not None
        n = self.table.shape[1]
        return np.array([np.bincount(rows, minlength=n) for rows in self.trains[folds]], float)
