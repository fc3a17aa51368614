"""The files of one table, and what the folders around them add to it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.formats.parquet import PARQUET_MARK, reading_parquet, scan_parquet
from eout.table.lakes import live_files
from eout.table.layout import Expected
from eout.table.locations import find_files, read_bytes, unpack
from eout.table.names import distinct_names, match_names, name_key
from eout.text import counted, listed, quoted

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
EMPTY_TEXT_BYTES = 100
EMPTY_PARQUET_BYTES = 2048
"""A Parquet file with no columns is smaller. A larger one with no rows is read like any other."""


@dataclass(frozen=True)
class FolderContext:
    """The values that folders such as `year=2024` give a file's rows, and any findings."""

    partition: tuple[tuple[str, str | None], ...] = ()
    findings: tuple[Finding, ...] = ()

    def added_to(self, cells: Cells) -> Cells:
        """A file's cells with these columns first, so that `last` keeps its meaning."""
        if self.findings:
            cells = replace(cells, notes=(*self.findings, *cells.notes))
        keys = [key for key, _ in self.partition]
        if not keys:
            return cells
        if not cells.has_header:
            # Columns are matched by position then, which further columns would shift.
            message = (
                f"The folder names give {listed(list(map(quoted, keys)))}, which is not read, "
                "since the files have no header. To use it, write the files with a header."
            )
            return replace(cells, notes=(*cells.notes, Finding("unusable_column", None, message)))
        own = match_names(keys, cells.columns)
        added = [
            pl.repeat(value, cells.n_rows, dtype=pl.String, eager=True).alias(key)
            for key, value in self.partition
            if key not in own
        ]
        return replace(cells, frame=pl.DataFrame([*added, *cells.frame.get_columns()]))


def table_files(
    source: str | os.PathLike[str], expected: Expected | None
) -> dict[Path, FolderContext]:
    """The files that hold the rows of a file, folder or pattern, in order.

    Partitions are the folders below the one that is named, and those above it that a model needs.
    """
    paths, name = find_files(source), os.fspath(source)
    named = Path(os.path.expanduser(name))  # noqa: PTH111
    if not named.exists():
        named = Path(*takewhile(lambda part: not re.search(r"[*?\[]", part), named.parts))
    empty: list[Path] = []
    if paths != [named]:
        paths = live_files(paths, named)
        empty = [path for path in paths if _is_empty(path)]
    if len(empty) == len(paths):
        empty = empty[1:]  # Reading one of them says what is wrong.
    skipped = set(empty)
    needed = expected.names if expected else frozenset[str]()
    above = {k: v for k, v in _partition(named.absolute()).items() if name_key(k) in needed}
    values = {
        path: above | _partition(Path(*path.parts[len(named.parts) : -1]))
        for path in paths
        if path not in skipped
    }
    keys = dict.fromkeys(key for partition in values.values() for key in partition)
    files = {
        path: FolderContext(tuple((key, partition.get(key)) for key in keys))
        for path, partition in values.items()
    }
    if empty:
        shown = listed([quoted(path.name) for path in empty], 3)
        message = f"Skipped {counted(len(empty), 'empty file')} in {name}: {shown}."
        first = next(iter(files))
        files[first] = replace(files[first], findings=(Finding("skipped_files", None, message),))
    return files


def _partition(folder: Path) -> dict[str, str | None]:
    """The names and values in a path.

    >>> _partition(Path("sales/year=2024/town=St%20Ives"))
    {'year': '2024', 'town': 'St Ives'}
    """
    parts = folder.parts[:-1] if folder.is_absolute() and folder.is_file() else folder.parts
    pairs = (part.encode(errors="replace").decode().partition("=") for part in parts)
    return {
        distinct_names([unquote(key)])[0]: None if value in ("", NO_VALUE) else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def _is_empty(path: Path) -> bool:
    """Whether a file holds nothing at all, as when Spark writes a part that got no rows."""
    if not path.is_file() or path.stat().st_size > EMPTY_PARQUET_BYTES:
        return False
    data = read_bytes(path)
    # A damaged file is not empty, and reading it gives the error.
    with suppress(InputError):
        if data.startswith(PARQUET_MARK):
            with reading_parquet(str(path)):
                return not scan_parquet(data).select(pl.len()).collect().item()
        if len(data) <= EMPTY_TEXT_BYTES:
            content = unpack(data, str(path)).removeprefix(b"\xef\xbb\xbf")
            return content.strip() in (b"", b"[]")
    return False
