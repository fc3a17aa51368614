"""Tables that are in memory already: Polars and pandas frames, and NumPy arrays."""

from typing import Any

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.table.names import distinct_names, numbered_names
from eout.table.options import ReadOptions
from eout.table.size_checks import check_columns
from eout.table.typed.dates import DATETIME
from eout.text import printable

# The years 1 to 9999, in microseconds. Databases store infinity as a time far beyond them.
_CALENDAR = -62_135_596_800 * 10**6, 253_402_300_800 * 10**6 - 1


def frame_cells(source: Any, options: ReadOptions, name: str = "the table") -> Cells:
    """The cells of a frame or an array. No row or column is left out."""
    labels: list[Any]
    source = collected(source, name)
    if isinstance(source, pl.DataFrame):
        check_columns(source.width, name)
        columns, labels = source.get_columns(), source.columns
    elif hasattr(source, "iloc") and source.ndim == 2:
        check_columns(source.shape[1], name)
        columns = [_from_pandas(column) for _, column in source.items()]
        labels = list(source.columns)
    elif isinstance(source, np.ndarray) and source.ndim == 2:
        check_columns(source.shape[1], name)
        columns = [_from_numpy(column) for column in np.asarray(source).T]
        labels = list(range(source.shape[1]))
    else:
        shape = f" of shape {source.shape}" if hasattr(source, "shape") else ""
        raise InputError(
            f"cannot read a table from a {type(source).__name__}{shape}. "
            "Give a path, a pandas or Polars frame, or a 2-D NumPy array."
        )
    if not columns:
        raise InputError(f"{name} has no columns.")
    has_header = labels != list(range(len(labels)))
    names = distinct_names(list(map(str, labels))) if has_header else numbered_names(len(labels))
    named = list(zip(names, columns, strict=True))
    return Cells(
        name,
        pl.DataFrame([plain_dtype(column).alias(label) for label, column in named]),
        np.arange(1, len(columns[0]) + 1),
        has_header,
        options=options,
        form={"format": "frame"},
        declared=frozenset(label for label, c in named if c.dtype in (pl.Categorical, pl.Enum)),
        line_word="row",
        durations=frozenset(label for label, c in named if c.dtype == pl.Duration),
    )


def collected(source: Any, name: str = "the table") -> Any:
    """The result of a lazy frame. Anything else is left as it is."""
    try:
        return source.collect() if isinstance(source, pl.LazyFrame) else source
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = printable(str(error).partition("\n")[0][:200])
        raise InputError(f"{name} is a lazy frame whose query fails: {cause}") from error


def plain_dtype(column: pl.Series) -> pl.Series:
    """A column as String, Float64, Int64 or Datetime."""
    dtype = column.dtype
    if dtype in (pl.Float64, pl.String, pl.Int64):
        return column
    if dtype.is_integer():
        narrow = column.cast(pl.Int64, strict=False)
        return narrow if narrow.null_count() == column.null_count() else column.cast(pl.String)
    if dtype.is_numeric():
        # By way of text, a single-precision 0.1 is the 0.1 that a CSV of it would hold.
        return column.cast(pl.String).cast(pl.Float64)
    if dtype == pl.Datetime:
        return _in_calendar(column.dt.cast_time_unit("us").to_physical())
    if dtype == pl.Date:
        days = column.to_physical().cast(pl.Int64).clip(-(10**7), 10**7)
        return _in_calendar(days * (86_400 * 10**6))
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if dtype == pl.Binary:
        texts = [cell and cell.decode(errors="replace") for cell in column.to_list()]
        return pl.Series(column.name, [text or None for text in texts], dtype=pl.String)
    return as_text(column)


def _in_calendar(microseconds: pl.Series) -> pl.Series:
    return microseconds.set(~microseconds.is_between(*_CALENDAR), None).cast(DATETIME)


def _from_pandas(column: Any) -> pl.Series:
    """By way of NumPy, so that neither pandas nor pyarrow need be imported."""
    dtype = column.dtype
    if getattr(dtype, "tz", None) is not None:
        return _from_numpy(column.dt.tz_convert(None).to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(column.to_numpy())
    values = _from_objects(column.to_numpy(dtype=object), column.isna().to_numpy())
    return as_text(values).cast(pl.Categorical) if dtype.name == "category" else values


def _from_numpy(values: Any) -> pl.Series:
    kind = values.dtype.kind
    if kind in "Mm":
        return pl.Series(values.astype(f"{kind}8[us]"))
    if kind in "iub" or (kind == "f" and values.itemsize <= 8):
        return pl.Series(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    if kind == "S":
        values = np.char.decode(values, errors="replace")
    return _from_objects(values, np.array([value is None for value in values], bool))


def _from_objects(values: Any, absent: Any) -> pl.Series:
    items = np.where(absent, np.array(None), values).tolist()
    kinds = set(map(type, items)) - {type(None)}
    if kinds == {float}:
        return pl.Series(items, dtype=pl.Float64)
    texts = items if kinds == {str} else [None if item is None else str(item) for item in items]
    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError):
        return pl.Series(
            [t and t.encode(errors="replace").decode() for t in texts], dtype=pl.String
        )
