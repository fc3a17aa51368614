"""Reading a table from wherever it is, as cells or as a typed frame."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.folders import table_files
from eout.table.formats.detection import bytes_cells, file_cells
from eout.table.formats.frames import collected, frame_cells
from eout.table.formats.nested import asked_for, flattened, has_layers
from eout.table.labels import as_text, spellings
from eout.table.layout import Expected
from eout.table.locations import STANDARD_INPUT, read_standard_input
from eout.table.names import match_names, name_key
from eout.table.options import DateOrder, ReadOptions, TableSource, as_strings
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import counted, listed, quoted

DEFAULTS = ReadOptions()


def read_cells(
    source: TableSource, options: ReadOptions = DEFAULTS, expected: Expected | None = None
) -> Cells:
    """The cells of a file, a folder or pattern of files, standard input (`-`), or a frame.

    A table with no rows is refused, unless a model that `expected` it is to be applied to it.
    """
    if not isinstance(source, str | os.PathLike):
        frame = collected(source)
        if isinstance(frame, pl.DataFrame) and has_layers(frame.dtypes):
            frame = flattened(frame.lazy(), asked_for(options, expected))
        cells = frame_cells(frame, options)
    elif os.fspath(source) == "-":
        cells = bytes_cells(read_standard_input(), STANDARD_INPUT, options, expected)
    else:
        cells = _files_cells(source, options, expected)
    if cells.n_rows == 0 and expected is None:
        advice = " If its one line is data, give --no-header." if "separator" in cells.form else ""
        raise InputError(f"{cells.name} has column names but no rows.{advice}")
    if expected is None:
        categorical = tuple(cells.column(name) for name in options.categorical)
        numeric = tuple(cells.column(name) for name in options.numeric)
        cells = replace(cells, options=replace(options, categorical=categorical, numeric=numeric))
    return cells


def _files_cells(
    source: str | os.PathLike[str], options: ReadOptions, expected: Expected | None
) -> Cells:
    (first, context), *others = table_files(source, expected).items()
    own = file_cells(first, options, expected)
    cells = context.added_to(own)
    if not others:
        return cells
    like = expected or expected_of(own)
    read = (context.added_to(file_cells(path, options, like)) for path, context in others)
    parts = [cells, *(aligned(part, cells.columns, cells.name) for part in read)]
    return replace(Cells.concat(parts), name=os.fspath(source))


def expected_of(cells: Cells) -> Expected:
    """What the first of several files shows about the others."""
    names = frozenset(map(name_key, cells.columns))
    return Expected(names, cells.has_header, len(cells.columns), cells.form.get("separator") == ";")


def aligned(cells: Cells, names: Sequence[str], first: str) -> Cells:
    """One of several files, which must have just the columns of the `first`, in their order."""
    advice = "Give every file the same columns, or name those that belong together by a pattern."
    if not cells.has_header and len(cells.columns) != len(names):
        raise InputError(
            f"{cells.name} has {counted(len(cells.columns), 'column')} and no header, but {first} "
            f"has {len(names):,}. {advice}"
        )
    found = match_names(names, cells.columns)
    matched = set(found.values())
    for poorer, richer, lacking in [
        (cells.name, first, [name for name in names if name not in found]),
        (first, cells.name, [name for name in cells.columns if name not in matched]),
    ]:
        if lacking:
            shown = listed([quoted(name) for name in lacking])
            raise InputError(f"{poorer} lacks {shown}, which {richer} has. {advice}")
    return renamed(cells, {name: found[name] for name in names})


def renamed(cells: Cells, sources: Mapping[str, str]) -> Cells:
    """Only these columns, each under its key."""
    columns = [cells.frame.get_column(own).alias(name) for name, own in sources.items()]
    return replace(cells, frame=pl.DataFrame(columns))


def read_table(
    source: TableSource,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    categorical: Sequence[str] = (),
    date_order: DateOrder | None = None,
    numeric: Sequence[str] = (),
) -> pl.DataFrame:
    """Read a table as every eout command does, into a Polars frame.

    `source` is a file, a folder or pattern of files, `-` for standard input, or a frame. The
    keywords are the command line's options, and an ordinary file needs none. Numbers come back as
    Int64 or Float64, dates as Date or Datetime, true and false as Boolean, and each category in its
    commonest spelling. Times of day and durations come back as seconds. Whatever was guessed,
    skipped or unreadable is told as a `UserWarning`.

    >>> from pathlib import Path
    >>> _ = Path("fruit.csv").write_text("name;price\\nFig;1,50 €\\nfig ;n/a\\nFig;2 €\\n", "utf-8")
    >>> read_table("fruit.csv").rows()
    [('Fig', 1.5), ('Fig', None), ('Fig', 2.0)]
    """
    options = ReadOptions(
        encoding,
        separator,
        decimal,
        header,
        skip_rows,
        sheet,
        as_strings(missing),
        as_strings(categorical),
        date_order,
        as_strings(numeric),
    )
    cells = read_cells(source, options)
    types = infer_types(cells)
    typed = convert(cells, types)
    for finding in (*cells.findings, *typed.findings):
        warnings.warn(finding.message, stacklevel=2)
    return pl.DataFrame([_natural(c, types[c.name], cells) for c in typed.frame.get_columns()])


def _natural(column: pl.Series, type_: ColumnType, cells: Cells) -> pl.Series:
    """A typed column as its owner would expect to see it."""
    source = cells.frame.get_column(column.name)
    if type_.kind == "number":
        if not (_is_whole(column.head(20)) and _is_whole(column)):
            return column
        exact = source.cast(pl.Int64, strict=False)
        same = (exact.cast(pl.Float64) == column).fill_null(False)
        return exact.zip_with(same, column.cast(pl.Int64))
    if type_.kind == "date":
        days = column.cast(pl.Date)
        return days if days.cast(column.dtype).equals(column) else column
    if type_.kind == "text":
        return as_text(source).str.strip_chars().zip_with(column.is_not_null(), column)
    if type_.truth == ("false", "true") and column.drop_nulls().is_in(list(type_.truth)).all():
        return column == "true"
    return column.replace(spellings(source, type_.keys))


def _is_whole(column: pl.Series) -> bool:
    values = column.to_numpy()
    return not ((np.floor(values) < values) | (np.abs(values) >= 2.0**63)).any()
