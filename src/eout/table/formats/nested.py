"""Columns that are not one plain value a row: structs, lists, and the row labels of a frame."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from eout.results import Finding
from eout.table.layout import Expected
from eout.table.names import distinct_names, name_key
from eout.table.options import ReadOptions
from eout.table.typed.notices import per_column
from eout.text import quoted, suggested

_STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def asked_for(options: ReadOptions, expected: Expected | None) -> frozenset[str]:
    """The keys of the columns that a model or the user needs, whatever they hold."""
    return frozenset(map(name_key, options.categorical)).union(expected.names if expected else ())


def is_stored_index(name: str, needed: frozenset[str]) -> bool:
    """Whether pandas or Dask made this column from the row labels of a frame."""
    return bool(_STORED_INDEX.fullmatch(name)) and name_key(name) not in needed


def has_layers(dtypes: Iterable[pl.DataType]) -> bool:
    """Whether `flattened` has anything to do."""
    return any(isinstance(dtype, (pl.Struct, pl.BaseExtension)) for dtype in dtypes)


def flattened(frame: pl.LazyFrame, needed: frozenset[str]) -> pl.LazyFrame:
    """The frame with a column for each field of a struct, named as in `address.town`.

    An Arrow extension type, such as a pandas period, gives the values that it is stored as.
    """
    schema = frame.collect_schema()
    if not has_layers(schema.dtypes()):
        return frame
    leaves = [
        leaf
        for position, (name, dtype) in enumerate(schema.items())
        for leaf in _leaves(name, pl.nth(position), dtype, needed)
    ]
    names = distinct_names([name for name, _ in leaves])
    return frame.select(column.alias(name) for name, (_, column) in zip(names, leaves, strict=True))


def _leaves(
    name: str, column: pl.Expr, dtype: Any, needed: frozenset[str]
) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(dtype, pl.BaseExtension):
        yield from _leaves(name, column.ext.storage(), dtype.ext_storage(), needed)
    elif isinstance(dtype, pl.Struct) and name_key(name) not in needed:
        for position, field in enumerate(dtype.fields):
            yield from _leaves(f"{name}.{field.name}", column.struct[position], field.dtype, needed)
    else:
        yield name, column


def set_aside(names: Sequence[str], holding: str) -> list[Finding]:
    """The findings for columns that are not read. `holding` says what is in them, such as lists."""
    messages = {
        name: f"{quoted(name)} holds {holding}, which eout cannot use, and is set aside. "
        f"To read each cell as a category, give {suggested('--categorical', name)}."
        for name in names
    }
    return per_column("unusable_column", messages, f"hold {holding}, and are set aside.")
