"""A table too large to hold, as parts that any process can read one at a time."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.csv.body import Body, read_body
from eout.table.csv.dialect import Dialect, line_offset, sniff
from eout.table.csv.reader import body_cells, form_of, may_parse_numbers
from eout.table.decoding import to_utf8
from eout.table.formats.columnar import PARQUET_MARK, reading_parquet, scan_parquet
from eout.table.formats.detection import file_cells, is_plain_text, text_format
from eout.table.formats.frames import frame_cells
from eout.table.layout import Expected
from eout.table.locations import find_files, is_packed, read_bytes
from eout.table.names import distinct_names, match_names
from eout.table.options import SPACES, ReadOptions, TableSource
from eout.table.reading import aligned, expected_of, renamed
from eout.table.size_checks import MAX_LINE_BYTES
from eout.table.trimming import blank, used_columns

HEAD_BYTES = 2**22
HEAD_ROWS = 1000
# A file that can only be read whole is taken to grow by this much; more if it is compressed.
GROWTH, PACKED_GROWTH = 3, 12


@dataclass(frozen=True)
class Part:
    """A whole file. `names` are the table's columns, and `path` holds from any folder.

    Its cells take about `memory` bytes. `first` names the file that the columns come from.
    """

    name: str
    path: Path
    options: ReadOptions
    expected: Expected | None
    names: tuple[str, ...]
    memory: int
    first: str

    def read(self, columns: Sequence[str] | None = None) -> Cells:
        """This part's rows: the given columns, or all, under the table's names."""
        return self._columns(self.names if columns is None else columns)

    def _columns(self, wanted: Sequence[str]) -> Cells:
        return aligned(self._cells(), self.names, self.first).select(wanted)

    def _cells(self) -> Cells:
        return file_cells(self.path, self.options, self.expected, self.name)


@dataclass(frozen=True)
class _Rows(Part):
    """Some rows of a Parquet file."""

    start: int
    count: int

    def _columns(self, wanted: Sequence[str]) -> Cells:
        """Only these are read. `Parts.parts` has checked that the file has all the others."""
        with reading_parquet(self.name):
            scan = scan_parquet(self.path)
            names = distinct_names(scan.collect_schema().names())
            found = match_names(wanted, names)
            if len(found) < len(set(wanted)):
                raise changed(self.name)
            needed = set(found.values()) or {names[0]}
            chosen = [pl.nth(i).alias(name) for i, name in enumerate(names) if name in needed]
            frame = scan.slice(self.start, self.count).select(chosen).collect()
        cells = frame_cells(frame, self.options, self.name)
        cells = renamed(cells, {name: found[name] for name in wanted})
        return replace(cells, lines=cells.lines + self.start, form={"format": "Parquet"})


@dataclass(frozen=True)
class _Stretch(Part):
    """The records between two byte offsets of delimited text."""

    dialect: Dialect
    encoding: str | None
    used: tuple[int, ...]
    native: bool
    findings: tuple[Finding, ...]
    start: int
    end: int
    first_line: int
    is_last: bool

    def _cells(self) -> Cells:
        data = read_bytes(self.path, self.end - self.start, self.start)
        text, encoding, guesses = to_utf8(data, self.name, self.encoding, self.first_line)
        body = read_body(
            text, self.dialect, self.name, skip=0, first_line=self.first_line, native=self.native
        )
        self._check_unused(body)
        form = form_of(self.dialect) | {"encoding": encoding}
        header, findings = self.dialect.header, (*guesses, *self.findings)
        return body_cells(
            body, header, self.used, self.name, self.options, form, findings, last=self.is_last
        )

    def _check_unused(self, body: Body) -> None:
        for position in set(range(self.dialect.width)).difference(self.used):
            filled = ~blank(body.frame.to_series(position))
            if filled.any():
                raise InputError(
                    f"{self.name}, line {body.lines[filled.argmax()]}: column {position + 1} has a "
                    "value, but no name and none in the first rows. Name it in a header."
                )


@dataclass(frozen=True)
class _File:
    """A file whose start has been looked at. `whole` is all of it, as one part."""

    whole: Part
    head: Cells | None


@dataclass(frozen=True, eq=False)
class Parts:
    """The files of one table. Only `parts` reads more than the start of each.

    `expected` is what a model that is to be applied to the table knows of its form.
    """

    name: str
    paths: tuple[Path, ...]
    options: ReadOptions
    chunk_bytes: int
    expected: Expected | None

    @cached_property
    def _first(self) -> _File:
        return _look_at(self.paths[0], self.options, self.expected)

    @cached_property
    def head(self) -> Cells:
        """The first rows, which show the table's columns and its form."""
        head = self._first.head or file_cells(self.paths[0], self.options, self.expected)
        for name in self.options.categorical:
            head.column(name)
        return replace(head, name=self.name)

    @cached_property
    def memory(self) -> int:
        """About how many bytes the cells of the whole table would take."""
        sizes = [path.stat().st_size for path in self.paths]
        # A first file that is all but empty says little about the others.
        index = 0 if 2 * sizes[0] >= max(sizes) else sizes.index(max(sizes))
        file = _look_at(self.paths[index], self.options, self._like) if index else self._first
        return round(file.whole.memory / max(1, sizes[index]) * sum(sizes))

    @cached_property
    def _like(self) -> Expected:
        return self.expected or expected_of(self.head)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """The parts in row order, each of about `chunk_bytes` in memory if it can be cut."""
        names, first = tuple(self.head.columns), self._first.whole
        # To see a Parquet file's first rows costs a whole row group, so one file stands for all.
        known = isinstance(first, _Rows) and first.count >= HEAD_ROWS
        row_bytes = _memory(self.head) / self.head.n_rows if known else None
        found: list[Part] = []
        for index, path in enumerate(self.paths):
            file = _look_at(path, self.options, self._like, row_bytes) if index else self._first
            if file.head is not None:
                aligned(file.head, names, first.name)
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
    paths = tuple(find_files(source))
    if not all(path.is_file() for path in paths):
        return None
    name = os.fspath(source) if len(paths) > 1 else str(paths[0])
    return Parts(name, paths, options, chunk_bytes, expected)


def changed(name: str) -> InputError:
    """The error for a file that is no longer what it was when the run began."""
    return InputError(f"{name} changed while eout was reading it. Run again once it is complete.")


def _look_at(
    path: Path, options: ReadOptions, expected: Expected | None, row_bytes: float | None = None
) -> _File:
    """With `row_bytes`, the head of a Parquet file has its columns and no rows."""
    whole = Part(str(path), path.absolute(), options, expected, (), 0, str(path))
    start = read_bytes(path, len(PARQUET_MARK[0]))
    size = path.stat().st_size
    if start.startswith(PARQUET_MARK):
        with reading_parquet(whole.name):
            scan = scan_parquet(path)
            rows = scan.select(pl.len()).collect().item()
            frame = scan.clear() if row_bytes else scan.head(HEAD_ROWS)
            head = frame_cells(frame.collect(), options, whole.name)
        memory = round(rows * (row_bytes or _memory(head) / max(1, head.n_rows)))
        whole = replace(whole, memory=max(memory, size))
        head = replace(head, form={"format": "Parquet"})
        return _File(_Rows(**vars(whole), start=0, count=rows), head)
    start = read_bytes(path, HEAD_BYTES)
    stretch = _first_stretch(whole, start, size) if is_plain_text(start) else None
    if stretch is None:
        growth = PACKED_GROWTH if is_packed(start) else GROWTH
        return _File(replace(whole, memory=size * growth), None)
    head = stretch._cells()
    memory = _memory(head) * size // max(1, stretch.end - stretch.start)
    return _File(replace(stretch, end=size, is_last=True, memory=max(memory, size)), head)


def _memory(cells: Cells) -> int:
    """Polars' own estimate leaves out the 16 bytes that it keeps for each text cell."""
    texts = cells.frame.dtypes.count(pl.String())
    return int(cells.frame.estimated_size()) + (16 * texts + 8) * cells.n_rows


def _first_stretch(whole: Part, start: bytes, size: int) -> _Stretch | None:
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
    # A part with no decimal comma in it must not take 1.234 for granted if others have one.
    commas = dialect.separator != "," and re.search(rb"\d,\d", text)
    return _Stretch(
        **vars(whole),
        dialect=dialect,
        encoding=known,
        used=tuple(used),
        native=may_parse_numbers(options, whole.expected) and not commas,
        findings=(*guesses, *dialect.findings),
        start=offset,
        end=end,
        first_line=first,
        is_last=end == size,
    )


def _cut(whole: Part, pieces: float) -> Iterator[Part]:
    if pieces > 1 and isinstance(whole, _Rows) and whole.count:
        start = 0
        for count in _runs(_row_groups(whole), max(1, int(whole.count / pieces))):
            yield replace(whole, start=start, count=count)
            start += count
    elif pieces > 1 and isinstance(whole, _Stretch):
        yield from _stretches(whole, max(1, int(whole.end / pieces)))
    else:
        yield whole


def _row_groups(whole: _Rows) -> list[int]:
    """The rows in each row group. Polars tells them only in private, and any cut is correct."""
    with suppress(Exception):
        describe = pl._plr._parquet_metadata_pruned_json
        groups = json.loads(describe(str(whole.path), [], []))["row_groups"]
        if sum(sizes := [int(group["num_rows"]) for group in groups]) == whole.count:
            return sizes
    return [whole.count]


def _runs(groups: Sequence[int], most: int) -> Iterator[int]:
    """Runs of at most so many rows. A run pays for every row group that it touches, so it is
    some whole groups, or an equal share of one.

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


def _stretches(whole: _Stretch, step: int) -> Iterator[Part]:
    """One pass over the file, which counts its lines and minds its quotes."""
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
