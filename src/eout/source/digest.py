"""A table's digest, from sums that merge, so that it is the same however the table is cut up.

It detects accidental differences between tables, but not deliberate forgery.
"""

import hashlib
import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from eout.keys import Keys, row_keys
from eout.table.labels import as_text
from eout.table.long_form import by_distinct, stacks
from eout.table.missing import MISSING

_NO_VALUE = np.float64("nan").view(np.uint64)


def column_sums(frame: pl.DataFrame, first_row: int) -> Keys:
    """For each column, its cells' bits times their rows' odd weights, summed modulo 2^64."""
    weights = row_keys(np.arange(first_row, first_row + frame.height), 0) | np.uint64(1)
    sums, mixed = np.zeros(frame.width, np.uint64), np.empty(frame.height, np.uint64)
    places = {name: j for j, name in enumerate(frame.columns)}
    for name, bits in column_bits(frame.get_columns()):
        # Round numbers differ only in their high bits, which a product would mostly lose.
        np.right_shift(bits, np.uint64(32), out=mixed)
        mixed ^= bits
        sums[places[name]] = np.einsum("i,i", mixed, weights)
    return sums


def digest_of(columns: Sequence[str], rows: int, sums: Keys) -> str:
    names = "\x1e".join([str(rows), *columns, ""])
    return hashlib.sha256(names.encode() + sums.astype("<u8").tobytes()).hexdigest()


def cell_bits(column: pl.Series) -> Keys:
    """64 bits for each cell, which no library's version can change."""
    return _number_bits(column) if column.dtype.is_numeric() else _text_bits(as_text(column))


def column_bits(columns: Sequence[pl.Series]) -> Iterator[tuple[str, Keys]]:
    """Each column's name and `cell_bits`, in any order. Text is stacked, which saves calls."""
    yield from ((one.name, _number_bits(one)) for one in columns if one.dtype.is_numeric())
    texts = [as_text(one).alias(one.name) for one in columns if not one.dtype.is_numeric()]
    for names, cells in stacks(texts):
        yield from zip(names, np.split(_text_bits(cells), len(names)), strict=True)


def _number_bits(column: pl.Series) -> Keys:
    values = column.to_numpy().astype(np.float64, copy=False)
    absent = np.isnan(values)
    bits = values.view(np.uint64)
    return np.where(absent, _NO_VALUE, bits) if absent.any() else bits


def _text_bits(column: pl.Series) -> Keys:
    """One chunk of a file may give a column as numbers and the next as text, so a number counts
    the same in both forms, and so does a word for no value."""
    numbers = column.cast(pl.Float64, strict=False)
    bits = _number_bits(numbers).copy()
    rows = np.flatnonzero((numbers.is_null() & column.is_not_null()).to_numpy())
    if len(rows):
        bits[rows] = by_distinct(column.gather(rows), _word_bits).to_numpy()
    return bits


def _word_bits(words: pl.Series) -> pl.Series:
    bits = np.fromiter(map(zlib.crc32, words.cast(pl.Binary).to_list()), np.uint64, len(words))
    bits[words.str.to_lowercase().is_in([*MISSING, ""]).to_numpy()] = _NO_VALUE
    return pl.Series(bits)
