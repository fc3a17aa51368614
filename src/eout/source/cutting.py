"""Estimating the size of a table from the start of its files, and cutting it into parts."""

import json
import os
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from eout.errors import InputError
from eout.source.parts import FilePart, ParquetRows, TextStretch
from eout.table.cells import Cells
from eout.table.csv.body import read_body, with_code_columns
from eout.table.csv.dialect import line_offset, sniff
from eout.table.csv.reader import may_parse_numbers
from eout.table.decoding import to_utf8
from eout.table.folders import FolderContext, table_files
from eout.table.formats.detection import file_cells, is_plain_text, text_format
from eout.table.formats.parquet import PARQUET_MARK, ParquetTable, reading_parquet
from eout.table.layout import Expected
from eout.table.locations import is_packed, read_bytes
from eout.table.options import SPACES, ReadOptions, TableSource
from eout.table.reading import aligned, expected_of
from eout.table.size_checks import MAX_LINE_BYTES
from eout.table.trimming import used_columns

HEAD_BYTES = 2**22
HEAD_ROWS = 1000
# A file that can only be read whole is taken to grow by this much; more if it is compressed.
GROWTH, PACKED_GROWTH = 3, 12


@dataclass(frozen=True)
class _Preview:
    """A file as one `whole` part, and its first rows if they can be read without the rest."""

    whole: FilePart
    head: Cells | None


@dataclass(frozen=True, eq=False)
class Parts:
    """The files of one table. Only `parts` reads more than the start of each.

    `expected` is what a model that is to be applied to the table knows of its form.
    """

    name: str
    files: dict[Path, FolderContext]
    options: ReadOptions
    chunk_bytes: int
    expected: Expected | None

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self.files)

    @cached_property
    def _first(self) -> _Preview:
        return _look_at(self._whole(self.paths[0], self.expected))

    def _whole(self, path: Path, expected: Expected | None) -> FilePart:
        name = str(path)
        return FilePart(
            name, path.absolute(), self.options, expected, (), 0, name, self.files[path]
        )

    @cached_property
    def _own_head(self) -> Cells:
        """The first rows of the first file, without the columns that its folders add."""
        return self._first.head or file_cells(self.paths[0], self.options, self.expected)

    @cached_property
    def head(self) -> Cells:
        """The first rows, which show the table's columns and its form."""
        head = self._first.whole.context.added_to(self._own_head)
        for name in (*self.options.categorical, *self.options.numeric):
            head.column(name)
        return replace(head, name=self.name)

    @cached_property
    def memory(self) -> int:
        """About how many bytes the cells of the whole table would take."""
        sizes = [path.stat().st_size for path in self.paths]
        # A first file that is nearly empty says little about the others.
        index = 0 if 2 * sizes[0] >= max(sizes) else sizes.index(max(sizes))
        file = _look_at(self._whole(self.paths[index], self._like)) if index else self._first
        return round(file.whole.memory / max(1, sizes[index]) * sum(sizes))

    @cached_property
    def _like(self) -> Expected:
        return self.expected or expected_of(self._own_head)

    @cached_property
    def parts(self) -> tuple[FilePart, ...]:
        """The parts in row order, each of about `chunk_bytes` in memory if it can be cut."""
        names, first = tuple(self.head.columns), self._first.whole
        # Reading a Parquet file's first rows costs a row group, so one file's row size serves all.
        known = isinstance(first, ParquetRows) and first.count >= HEAD_ROWS
        row_bytes = _memory(self.head) / self.head.n_rows if known else None
        found, checked = list[FilePart](), set[Hashable]()
        for index, path in enumerate(self.paths):
            whole = self._whole(path, self._like)
            file = _look_at(whole, row_bytes, checked) if index else self._first
            if file.head is not None:
                aligned(file.whole.context.added_to(file.head), names, first.name)
            pieces = max(1.0, file.whole.memory / self.chunk_bytes)
            cut = list(_cut(replace(file.whole, names=names, first=first.name), pieces))
            found += [replace(part, memory=part.memory // len(cut)) for part in cut]
        return tuple(found)


def find_parts(
    source: TableSource, options: ReadOptions, chunk_bytes: int, expected: Expected | None = None
) -> Parts | None:
    """The parts of a file, folder or pattern; None for what can be read only once or whole."""
    if not isinstance(source, str | os.PathLike) or os.fspath(source) == "-":
        return None
    files = table_files(source, expected)
    if not all(path.is_file() for path in files):
        return None
    name = os.fspath(source) if len(files) > 1 else str(next(iter(files)))
    return Parts(name, files, options, chunk_bytes, expected)


def _look_at(
    whole: FilePart, row_bytes: float | None = None, checked: set[Hashable] | None = None
) -> _Preview:
    """With `row_bytes`, no row of a Parquet file is read. Its head then has only its columns, and
    is left out if `checked` shows that an earlier file had the same ones."""
    path = Path(whole.name)
    start = read_bytes(path, len(PARQUET_MARK[0]))
    size = path.stat().st_size
    if start.startswith(PARQUET_MARK):
        first: Cells | None
        with reading_parquet(whole.name):
            table = ParquetTable.of(path, whole.name, whole.options, whole.expected)
            rows = table.count()
            if row_bytes is None or checked is None:
                first = table.cells(table.scan.head(HEAD_ROWS))
                row_bytes = _memory(first) / max(1, first.n_rows)
            else:
                keys = tuple(key for key, _ in whole.context.partition)
                columns = (keys, *table.scan.collect_schema().items())
                first = None if columns in checked else table.cells(table.scan.clear())
                checked.add(columns)
        whole = replace(whole, memory=max(round(rows * row_bytes), size))
        return _Preview(ParquetRows(**vars(whole), start=0, count=rows), first)
    start = read_bytes(path, HEAD_BYTES)
    stretch = _first_stretch(whole, start, size) if is_plain_text(start) else None
    if stretch is None:
        growth = PACKED_GROWTH if is_packed(start) else GROWTH
        return _Preview(replace(whole, memory=size * growth), None)
    head = stretch.cells()
    memory = _memory(head) * size // max(1, stretch.end - stretch.start)
    return _Preview(replace(stretch, end=size, is_last=True, memory=max(memory, size)), head)


def _memory(cells: Cells) -> int:
    """Polars' own estimate leaves out the 16 bytes that it keeps for each text cell."""
    texts = cells.frame.dtypes.count(pl.String())
    return int(cells.frame.estimated_size()) + (16 * texts + 8) * cells.n_rows


def _first_stretch(whole: FilePart, start: bytes, size: int) -> TextStretch | None:
    """The records at the start of a file, if it is delimited text that can be cut at line feeds."""
    lines = start if len(start) == size else start[: start.rfind(b"\n") + 1]
    # Zeros are the mark of UTF-16, in which a line feed is more than one byte.
    if lines.count(b"\n") < 3 or b"\0" in lines:
        return None
    options = whole.options
    text, encoding, guesses = to_utf8(lines, whole.name, options.encoding)
    if text.count(b"\n") != lines.count(b"\n") or text_format(text, options) != "delimited":
        return None
    dialect = sniff(text, whole.name, options, whole.expected)
    first = dialect.first_line
    offset = line_offset(lines, first)
    end = size if len(start) == size else offset + _records_end(lines[offset:], dialect.separator)
    if end <= offset:
        return None
    known = encoding if guesses else options.encoding
    text = to_utf8(start[offset:end], whole.name, known)[0]
    body = read_body(text, dialect, whole.name, skip=0, first_line=first, native=False)
    used = used_columns(body.frame, dialect.header, whole.expected.width if whole.expected else 1)
    # If the file has decimal commas, 1.234 is ambiguous even in a part that has none.
    commas = dialect.separator != "," and re.search(rb"\d,\d", text)
    return TextStretch(
        **vars(whole),
        dialect=with_code_columns(dialect, body),
        encoding=known,
        used=tuple(used),
        native=may_parse_numbers(options, whole.expected) and not commas,
        findings=(*guesses, *dialect.findings),
        start=offset,
        end=end,
        first_line=first,
        is_last=end == size,
    )


def _cut(whole: FilePart, pieces: float) -> Iterator[FilePart]:
    if pieces > 1 and isinstance(whole, ParquetRows) and whole.count:
        start = 0
        for count in _runs(_row_groups(whole), max(1, int(whole.count / pieces))):
            yield replace(whole, start=start, count=count)
            start += count
    elif pieces > 1 and isinstance(whole, TextStretch):
        yield from _stretches(whole, max(1, int(whole.end / pieces)))
    else:
        yield whole


def _row_groups(whole: ParquetRows) -> list[int]:
    """The size of each row group, from a private Polars API. Without it, cuts are only slower."""
    with suppress(Exception):
        describe = pl._plr._parquet_metadata_pruned_json
        groups = json.loads(describe(str(whole.path), [], []))["row_groups"]
        if sum(sizes := [int(group["num_rows"]) for group in groups]) == whole.count:
            return sizes
    return [whole.count]


def _runs(groups: Sequence[int], most: int) -> Iterator[int]:
    """Part sizes of at most `most` rows. A part must decode every row group that it touches, so
    it is either some whole groups or an equal share of one.

    >>> list(_runs([4, 4, 4, 25, 3], 10))
    [8, 4, 8, 8, 9, 3]
    """
    run = 0
    for size in groups:
        if run and run + size > most:
            yield run
            run = 0
        if size <= most:
            run += size
        else:
            shares = -(-size // most)
            yield from ((size + i) // shares for i in range(shares))
    if run:
        yield run


def _stretches(whole: TextStretch, step: int) -> Iterator[FilePart]:
    """Cut a file about every `step` bytes, never inside quotes, and count its lines."""
    start, line, size = whole.start, whole.first_line, step
    # The last part is never tiny, so that a total or a footnote is seen below some rows.
    while start + 1.5 * size < whole.end:
        block = read_bytes(whole.path, size, start)
        length = _records_end(block, whole.dialect.separator)
        if length == 0 and size > 2 * MAX_LINE_BYTES:
            raise InputError(
                f"{whole.name}, line {line}: this row never ends. Is a quote left open?"
            )
        if length == 0:
            size *= 2
            continue
        yield replace(whole, start=start, end=start + length, first_line=line, is_last=False)
        start, line, size = start + length, line + block.count(b"\n", 0, length), step
    yield replace(whole, start=start, first_line=line)


def _records_end(block: bytes, separator: str) -> int:
    """Where the last whole record that is not blank ends, in a block that starts with a record.

    >>> _records_end(b'1,5" nail\\n\\n2,"two\\nlines', ",")
    10
    """
    end = block.rfind(b"\n") + 1
    if b'"' in block:
        mark = rb" \t" if separator == SPACES else re.escape(separator.encode())
        cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^%b\n]*+' % mark
        found = re.match(rb'(?:[^"\n]*+\n|%b(?:[%b]%b)*+\n)*+' % (cell, mark, cell), block)
        end = found.end() if found else 0
    while end and block[end - 1] in b"\r\n":
        end -= 1
    return block.find(b"\n", end) + 1 if end else 0
