"""Columns as matrices of numbers and of ranks, so that thousands can be screened at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.table.long_form import stacks


@dataclass(frozen=True)
class Block:
    """Some columns, one in each row of the matrices. Categories are numbered in key order."""

    names: list[str]
    values: Floats
    """NaN where missing."""
    ranks: Ints
    """1 for a column's least value, 2 for the next, and so on; 0 where missing."""
    distinct: Ints
    filled: Ints


def blocks(columns: Sequence[pl.Series]) -> Iterator[Block]:
    """Columns of one dtype and of at least one row, a batch at a time."""
    for names, cells in stacks(columns):
        numbers = cells.rank("dense") if cells.dtype == pl.String else cells.to_physical()
        values = numbers.cast(pl.Float64).to_numpy().reshape(len(names), -1)
        ranks = dense_ranks(values)
        yield Block(names, values, ranks, ranks.max(axis=1), np.count_nonzero(ranks, axis=1))


def dense_ranks(values: Floats) -> Ints:
    """The rank of each value within its row.

    >>> dense_ranks(np.array([[5.0, np.nan, 2.0, 5.0]])).tolist()
    [[2, 0, 1, 2]]
    """
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    steps = np.ones(values.shape, np.int32)
    steps[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    ranks = np.empty(values.shape, np.int32)
    np.put_along_axis(ranks, order, steps.cumsum(axis=1) * ~np.isnan(ordered), axis=1)
    return ranks
