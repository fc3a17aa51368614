"""The separator and the layout of delimited text, worked out from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eout.errors import InputError
from eout.results import Finding
from eout.table.layout import SAMPLE_ROWS, Expected, Record, find_start, is_value
from eout.table.names import distinct_names, name_key, numbered_names
from eout.table.options import SPACES, ReadOptions
from eout.table.size_checks import (
    MAX_CELL_LENGTH,
    MAX_LINE_BYTES,
    cell_too_long,
    check_columns,
    line_too_long,
)

SAMPLE_BYTES = 2**19
NO_SEPARATOR = "\x1f"
# Where two fit equally well the earlier wins, since cells often hold commas and seldom tabs.
_MARKS = ("\t", ";", "|", ",")
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_SEVERAL_NUMBERS = re.compile(r"(?!\d{1,3}(?: \d{3})+(?:[.,]\d+)?$)[-+\d.eE?]+(?: +[-+\d.eE?]+)+")


@dataclass(frozen=True)
class CsvDialect:
    """All that is needed to read any stretch of a file's data."""

    separator: str
    width: int
    header: list[str] | None
    first_line: int
    findings: tuple[Finding, ...]
    verbatim: frozenset[int] = frozenset()
    """The columns that may hold codes, and so must not be parsed as numbers."""


@contextmanager
def long_cells() -> Iterator[None]:
    """Let the csv module read cells up to the limit."""
    before = csv.field_size_limit(MAX_CELL_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def records(lines: Iterable[str], separator: str, first_line: int, name: str) -> Iterator[Record]:
    """Every record, read as leniently as a spreadsheet would. Use it under `long_cells`."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            end = first_line + reader.line_num - 1
            yield Record(line, end, cells)
            line = end + 1
    except csv.Error:
        raise cell_too_long(f"{name}, line {line}") from None


def spaces_to_tabs(data: bytes) -> bytes:
    """One tab for each run of spaces and tabs between cells; quoted text stays as it is.

    >>> spaces_to_tabs(b' 1   2 "a b" \\r\\n3 4 c')
    b'1\\t2\\t"a b"\\n3\\t4\\tc'
    """
    codes = np.frombuffer(data, np.uint8).copy()
    gap = (codes == ord(" ")) | (codes == ord("\t")) | (codes == ord("\r"))
    if b'"' in data and data.count(b'"') % 2 == 0:
        gap &= ~np.logical_xor.accumulate(codes == ord('"'))
    codes[gap] = ord("\t")
    keep = ~(gap & np.append(gap[1:] | (codes[1:] == ord("\n")), True))
    codes, gap = codes[keep], gap[keep]
    return bytes(codes[~(gap & np.append(True, codes[:-1] == ord("\n")))].data)


def line_offset(data: bytes, line: int) -> int:
    """Where a line, counted from 1, starts."""
    offset = 0
    for _ in range(line - 1):
        offset = data.find(b"\n", offset) + 1
        if offset == 0:
            return len(data)
    return offset


def sniff(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> CsvDialect:
    """The dialect of UTF-8 text, of which only the start is looked at."""
    first_line = (options.skip_rows or 0) + 1
    lines = _first_lines(data, first_line, name)
    if not lines and options.skip_rows:
        raise InputError(f"{name} has no rows after the first {options.skip_rows}. Skip fewer.")
    separator = options.separator
    if lines and (declared := _SEP_LINE.fullmatch(lines[0])) and declared[1].isascii():
        separator = separator or declared[1].replace('"', ",")
        lines, first_line = lines[1:], first_line + 1
    with long_cells():
        tried = {
            mark: _split(lines, mark, first_line, name)
            for mark in ([separator] if separator else _present(lines))
        }
        separator = separator or _choose(tried)
        rows = tried.get(separator) or _split(lines, separator, first_line, name)
    width = _usual_width(rows)
    check_columns(width, name)
    pinned = options.skip_rows is not None
    rows = [_without_comment_mark(row, width) for row in rows] if separator == SPACES else rows
    layout = find_start(rows, width, name, header=options.header, pinned=pinned, expected=expected)
    header = layout.header
    if header is not None:
        header = _fit_header(header, [row for row in rows if row.line >= layout.first_line], width)
        width = len(header)
        check_columns(width, name)
    verbatim = _named_as_codes(header, width, options, expected)
    return CsvDialect(separator, width, header, layout.first_line, layout.findings, verbatim)


def _named_as_codes(
    header: list[str] | None, width: int, options: ReadOptions, expected: Expected | None
) -> frozenset[int]:
    """The columns that the user calls categories, or that a model knows to hold codes."""
    wanted = {*map(name_key, options.categorical), *(expected.codes if expected else ())}
    if not wanted:
        return frozenset()
    names = list(map(name_key, numbered_names(width) if header is None else distinct_names(header)))
    if expected and expected.codes and not (header and expected.has_header):
        return frozenset(range(width))  # they are yet to be matched by position
    last = [width - 1] if "last" in wanted else []
    return frozenset([*(i for i, name in enumerate(names) if name in wanted), *last])


def _first_lines(data: bytes, first_line: int, name: str) -> list[str]:
    stream = io.BytesIO(data)
    stream.seek(line_offset(data, first_line))
    lines: list[str] = []
    size = useful = 0
    while useful < SAMPLE_ROWS and (size < SAMPLE_BYTES or useful < 6) and len(lines) < 10_000:
        line = stream.readline(MAX_LINE_BYTES + 1)
        if not line:
            break
        if len(line) > MAX_LINE_BYTES:
            raise line_too_long(f"{name}, line {first_line + len(lines)}")
        if len(line) > MAX_CELL_LENGTH:
            check_columns(max(line.count(mark.encode()) for mark in _MARKS) + 1, name)
        lines.append(line.decode())
        size += len(line)
        useful += bool(line.strip()) and not line.startswith((b"#", b"%"))
    return lines


def _present(lines: Sequence[str]) -> list[str]:
    marks = [mark for mark in _MARKS if any(mark in line for line in lines)]
    return [*marks, SPACES] if any(" " in line or "\t" in line for line in lines) else marks


def _split(lines: Sequence[str], separator: str, first_line: int, name: str) -> list[Record]:
    if separator == SPACES:
        # One line at a time, so that a stray quote in a title spoils nothing else.
        lines = [spaces_to_tabs(line.encode()).decode() for line in lines]
    found = records(lines, "\t" if separator == SPACES else separator, first_line, name)
    rows = []
    try:
        for row in islice(found, 10_000):
            cells = [cell.strip() for cell in row.cells]
            if any(cells):
                rows.append(Record(row.line, row.end, cells))
    except InputError:
        # Under a wrong separator a long line is one long cell.
        if max(map(len, lines)) <= MAX_CELL_LENGTH or separator == NO_SEPARATOR:
            raise
    return rows


def _data_rows(rows: Sequence[Record]) -> Sequence[Record]:
    plain = [row for row in rows if not row.is_comment]
    return plain if len(plain) > 1 else rows


def _usual_width(rows: Sequence[Record]) -> int:
    """The commonest number of cells; in a tie, the greater."""
    counts = Counter(len(row.cells) for row in _data_rows(rows))
    return max(counts, key=lambda width: (counts[width], width), default=1)


def _misfit(rows: Sequence[Record]) -> float:
    """The share of rows of another width than usual. A title counts for less than a fault."""
    width = _usual_width(rows)
    fits = [len(row.cells) == width for row in _data_rows(rows)]
    if width == 1:
        return 1.0
    titles = fits.index(True)
    return (fits.count(False) - titles / 2) / len(fits)


def _choose(tried: dict[str, list[Record]]) -> str:
    misfits = {mark: _misfit(rows) for mark, rows in tried.items()}
    spaces = misfits.pop(SPACES, 1.0)
    best = min(misfits, key=lambda mark: misfits[mark], default=",")
    misfit = misfits.get(best, 1.0)
    if misfit == 1:
        numeric = _value_share(tried.get(SPACES, [])) > 0.25
        if spaces <= (0.4 if numeric else 0.1) and not _is_one_column(tried[SPACES]):
            return SPACES
        firsts = {mark: _data_rows(tried[mark])[0] for mark in misfits if tried[mark]}
        ragged = [mark for mark, row in firsts.items() if len(row.cells) > 1]
        commas = [row.cells for row in tried.get(",", []) if len(row.cells) > 1]
        decimals = commas and all(is_value(",".join(cells)) for cells in commas)
        return ragged[0] if ragged else NO_SEPARATOR if decimals else ","
    if best == "," and _is_one_column(tried[best]):
        return NO_SEPARATOR
    if spaces <= misfit and _spaces_are_meant(best, tried, fit_better=spaces < misfit):
        return SPACES
    return SPACES if spaces < misfit / 4 and misfit > 0.25 else best


def _is_one_column(rows: Sequence[Record]) -> bool:
    """Whether one name heads cells that were split at a decimal comma or between two words."""
    if len(rows) < 2 or len(rows[0].cells) > 1 or rows[1].line > rows[0].end + 1:
        return False
    if rows[0].is_comment or " " in rows[0].cells[0] or _usual_width(rows) > 2:
        return False
    numbers = all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(row.cells)) for row in rows[1:])
    return numbers or not any(is_value(cell) for row in rows for cell in row.cells)


def _spaces_are_meant(mark: str, tried: dict[str, list[Record]], *, fit_better: bool) -> bool:
    """Whether the tabs only stand among spaces, or another mark only within cells."""
    if mark == "\t":
        rows = tried[mark]
        packed = sum(any(map(_SEVERAL_NUMBERS.fullmatch, row.cells)) for row in rows)
        return 2 * packed >= len(rows)
    if len(tried[mark]) == 1 and _value_share(tried[SPACES]) < 0.25:
        return False  # a header alone, with a few numbers among its words
    gain = _value_share(tried[SPACES]) - _value_share(tried[mark])
    return gain > 0 or (gain == 0 and fit_better)


def _value_share(rows: Sequence[Record]) -> float:
    cells = [cell for row in rows for cell in row.cells[:50] if cell]
    return sum(map(is_value, cells)) / max(1, len(cells))


def _without_comment_mark(row: Record, width: int) -> Record:
    """`# a b c`, as NumPy writes a header, has its mark in the first name and not in a cell."""
    if row.cells[0] == "#" and len(row.cells) == width + 1:
        return Record(row.line, row.end, ["# " + row.cells[1], *row.cells[2:]])
    if row.cells[0] == "#" and row.line > 1:
        return Record(row.line, row.end, ["# " + " ".join(row.cells[1:])])
    return row


def _fit_header(header: list[str], body: Sequence[Record], width: int) -> list[str]:
    """Adjust for a separator at the end of the lines, and for R's unnamed row names."""
    reach = max((row.reach for row in body if len(row.cells) == width), default=0)
    while len(header) > width and not header[-1]:
        header = header[:-1]
    if len(header) < width and reach <= len(header):
        return header + [""] * (width - len(header))
    if len(header) == width - 1 and len(body) > 1:
        firsts = [row.cells[0] for row in body]
        whole = all(cell.isdigit() or not is_value(cell) for cell in firsts)
        numbered = firsts == [str(number) for number in range(1, len(firsts) + 1)]
        if numbered or (whole and len(set(firsts)) == len(firsts) >= 10):
            return ["", *header]
    return header
