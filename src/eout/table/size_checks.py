"""The sizes past which a table is refused, so that a bad file cannot exhaust the machine."""

from eout.errors import InputError

MAX_COLUMNS = 100_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_PACKING_RATIO = 200
"""Beyond `SMALL_BYTES`, a file may unpack to this many times its size."""
SMALL_BYTES = 2**27
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 100_000_000
MAX_CLASSES = 1_000


def check_columns(count: int, name: str) -> None:
    """Refuse a table that is too wide."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"{name} has {count:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, with one case in each row."
        )


def check_cells(rows: int, columns: int, name: str, limit: int = MAX_CELLS) -> None:
    """Refuse a sparse or packed table that would be too large with every cell written out."""
    check_columns(columns, name)
    if rows * columns > limit:
        raise InputError(
            f"{name} unpacks to {rows:,} rows of {columns:,} columns; the limit is {limit:,} "
            "cells. Split it into several files, or keep fewer columns."
        )


def cell_too_long(place: str) -> InputError:
    """The error for an overlong cell."""
    return InputError(
        f"{place}: a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters. "
        "Shorten it, or look for a quote that is never closed."
    )


def line_too_long(place: str) -> InputError:
    """The error for an overlong line."""
    return InputError(
        f"{place}: a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MB. "
        "Is this a table, with one row on each line?"
    )


def check_unpacked(size: int, packed: int, name: str) -> None:
    """Refuse a compressed file of `packed` bytes that holds `size` or more."""
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 2**30} GB"
    elif size > max(SMALL_BYTES, MAX_PACKING_RATIO * packed):
        limit = f"{MAX_PACKING_RATIO} times its size"
    else:
        return
    raise InputError(
        f"{name} unpacks to more than the limit of {limit}. "
        "If it is a real table, unpack it first, or save it as CSV or Parquet."
    )
