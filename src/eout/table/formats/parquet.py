"""Parquet files, whole or a part at a time."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.formats.frames import frame_cells
from eout.table.formats.nested import asked_for, flattened, is_stored_index, set_aside
from eout.table.layout import Expected
from eout.table.names import name_key
from eout.table.options import ReadOptions
from eout.table.size_checks import check_cells
from eout.table.typed.notices import about_columns
from eout.text import printable

PARQUET_MARK = (b"PAR1\x15", b"PAR1\x00", b"PAR1\x19")
UUID_BYTES = 16
_UNREADABLE = (
    "Set aside {}: eout cannot read SQL intervals, or decimals of over 38 digits. To use such a "
    "column, write it as plain numbers."
)

# Without these switches, Polars panics at a file with SQL intervals, or a zone such as +05:30.
os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
if hasattr(pl.Config, "reload_env_vars"):  # Polars 1.38 lacks it, and reads them each time.
    pl.Config.reload_env_vars()


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    """Turn whatever Polars makes of a damaged file into an error for the user."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = printable(str(error).partition("\n")[0][:120])
        raise InputError(
            f"{name} is a damaged or cut-short Parquet file ({cause}). Write or fetch it again."
        ) from None


def scan_parquet(source: Path | bytes) -> pl.LazyFrame:
    """One Parquet file, just as it is stored."""
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


@dataclass(frozen=True, eq=False)
class ParquetTable:
    """The usable columns of a Parquet file, not yet read, and findings about the others."""

    name: str
    options: ReadOptions
    scan: pl.LazyFrame
    findings: tuple[Finding, ...]

    @classmethod
    def of(
        cls, source: Path | bytes, name: str, options: ReadOptions, expected: Expected | None
    ) -> "ParquetTable":
        needed = asked_for(options, expected)
        scan = scan_parquet(source)
        unreadable = [
            name for name, dtype in scan.collect_schema().items() if _is_unreadable(dtype)
        ]
        scan = flattened(_without(scan, unreadable), needed)
        schema = scan.collect_schema()
        odd = [
            (position, column, dtype)
            for position, (column, dtype) in enumerate(schema.items())
            if (dtype.is_nested() or dtype == pl.Binary) and name_key(column) not in needed
        ]
        lists = [column for _, column, dtype in odd if dtype != pl.Binary]
        blobs = [column for i, column, dtype in odd if dtype == pl.Binary and _is_blob(scan, i)]
        gone = {*lists, *blobs, *(column for column in schema if is_stored_index(column, needed))}
        if (gone or unreadable) and len(gone) == len(schema):
            raise InputError(
                f"{name} has no column of plain values, only lists, binary data or row labels. "
                "Write it again with one number, date or word in each cell."
            )
        findings = (
            *set_aside(lists, "lists or maps"),
            *set_aside(blobs, "binary data"),
            *about_columns("unusable_column", unreadable, _UNREADABLE),
        )
        return cls(name, options, _without(scan, gone), findings)

    def count(self) -> int:
        return int(self.scan.select(pl.len()).collect().item())

    def cells(self, part: pl.LazyFrame) -> Cells:
        """The cells of `scan`, or of some of its rows and columns."""
        cells = frame_cells(part.collect(), self.options, self.name)
        return replace(cells, form={"format": "Parquet"}, notes=self.findings)


def _without(scan: pl.LazyFrame, names: Collection[str]) -> pl.LazyFrame:
    if not names:
        return scan
    return scan.select(pl.nth(i) for i, n in enumerate(scan.collect_schema()) if n not in names)


def _is_unreadable(dtype: pl.DataType) -> bool:
    """Whether Polars knows the type, but fails at its values."""
    if isinstance(dtype, pl.Struct):
        return [field.name for field in dtype.fields] == ["months", "days", "nanoseconds"]
    return isinstance(dtype, pl.Decimal) and (dtype.precision or 0) > 38


def _is_blob(scan: pl.LazyFrame, position: int) -> bool:
    """Older writers store text as binary, and a UUID can name a row or a group."""
    first = scan.select(pl.nth(position)).head(100).collect().to_series().drop_nulls().to_list()
    if all(len(cell) == UUID_BYTES for cell in first):
        return False
    text = b"".join(cell[:1000] for cell in first).decode(errors="replace")
    return text.count("\ufffd") + text.count("\0") > len(text) / 5


def parquet_cells(
    source: Path | bytes, name: str, options: ReadOptions, expected: Expected | None
) -> Cells:
    """The cells of a whole Parquet file."""
    with reading_parquet(name):
        table = ParquetTable.of(source, name, options, expected)
        check_cells(table.count(), len(table.scan.collect_schema()), name)
        return table.cells(table.scan)
