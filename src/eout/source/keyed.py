"""Rows that are chosen by their keys, so that each worker can find its own without a list."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Self

import numpy as np

from eout.arrays import Bools, Ints
from eout.keys import BLOCK, row_keys

_KEYS = 2**64


@dataclass(frozen=True)
class KeyedRows:
    """The positions in `span` whose key is at least `least`, apart from the sorted `skipped`.

    A row's tag is its key modulo `folds`, or -1 without `folds`.

    >>> rows = KeyedRows(range(6), seed=0, skipped=np.array([2]))
    >>> listed = rows.first(2)
    >>> [*listed, *rows.after(listed).positions()] == list(rows.positions())
    True
    """

    span: range
    seed: int
    skipped: Ints
    least: int = 0
    folds: int | None = None

    def within(self, span: range) -> Self:
        start, stop = self.skipped.searchsorted([span.start, span.stop])
        return replace(self, span=span, skipped=self.skipped[start:stop])

    def after(self, positions: Ints) -> Self:
        """The rows that follow these, which are the first in key order."""
        if not len(positions):
            return self
        return replace(self, least=int(row_keys(positions[-1:], self.seed)[0]) + 1)

    def flags(self, below: int = _KEYS) -> Bools:
        """Whether each position of the span is one of the rows, with a key under `below`."""
        keys = row_keys(np.arange(self.span.start, self.span.stop), self.seed)
        chosen = keys <= np.uint64(below - 1)
        if self.least:
            chosen &= keys > np.uint64(self.least - 1)
        chosen[self.skipped - self.span.start] = False
        return chosen

    def tags(self, positions: Ints) -> Ints:
        if self.folds is None:
            return np.full(len(positions), -1, np.int8)
        return (row_keys(positions, self.seed) % np.uint64(self.folds)).astype(np.int32)

    def positions(self, below: int = _KEYS) -> Ints:
        """The rows with a key under `below`, in key order."""
        dtype = np.int32 if self.span.stop < 2**31 else np.int64
        blocks = (self.span[first : first + BLOCK] for first in range(0, len(self.span), BLOCK))
        found = [
            (np.flatnonzero(self.within(block).flags(below)) + block.start).astype(dtype)
            for block in blocks
        ]
        return in_key_order(np.concatenate(found), self.seed)

    def first(self, count: int) -> Ints:
        """The first rows in key order. Keys are uniform, so few more than `count` are sorted."""
        share = (count + 6 * sqrt(count) + 1) / (len(self.span) - len(self.skipped))
        found = self.positions(min(self.least + int(share * _KEYS), _KEYS))
        return (found if len(found) >= count else self.positions())[:count]


def in_key_order(positions: Ints, seed: int) -> Ints:
    """Rising positions in the order of their keys, in half the memory of an `argsort`.

    Each position takes the place of its key's low bits, so that one sort in place orders both.
    """
    if not len(positions):
        return positions
    low = np.uint64(2 ** int(positions[-1]).bit_length() - 1)
    packed = row_keys(positions, seed)
    packed &= ~low
    np.bitwise_or(packed, positions, out=packed, dtype=np.uint64, casting="unsafe")
    packed.sort()
    ordered = np.empty_like(positions)
    np.bitwise_and(packed, low, out=ordered, casting="unsafe")
    packed &= ~low
    ties = np.flatnonzero(packed[1:] == packed[:-1])
    tied = np.union1d(ties, ties + 1)
    ordered[tied] = ordered[tied][row_keys(ordered[tied], seed).argsort()]
    return ordered
