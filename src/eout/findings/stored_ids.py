"""Columns that a file's format marks as labels: a frame's stored index, and libsvm's query ids."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

FEWEST_LABELS = 10

# What an index is called once pandas, Dask or R have written it, or read it back without a name.
_INDEX_NAME = re.compile(
    r"Unnamed: 0(?:\.\d+)*|level_0|__index_level_\d+__|__null_dask_index__|\.\.\.1"
)


def stored_roles(frame: pl.DataFrame, marked: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The role, `index` or `query`, of each such column. `marked` is what the reader found.

    An index may have gaps or start again in each part, so its values need not look like an id.
    """
    for name in frame.columns:
        if marked.get(name) == "query":
            yield name, "query"
        elif (name in marked or _INDEX_NAME.fullmatch(name)) and _counts(frame.get_column(name)):
            yield name, "index"


def _counts(column: pl.Series) -> bool:
    if column.dtype != pl.Float64 or column.has_nulls() or column.n_unique() < FEWEST_LABELS:
        return False
    return bool(((column >= 0) & (column == column.floor())).all())
