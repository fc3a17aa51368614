"""Telling a file's format by its content, and handing it to the right reader."""

import re
from dataclasses import replace
from pathlib import Path

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.csv.reader import delimited_cells
from eout.table.decoding import SAMPLE_BYTES, detect_encoding, to_utf8
from eout.table.formats.arff import arff_cells, is_arff
from eout.table.formats.json_text import is_json, json_cells
from eout.table.formats.libsvm import is_libsvm, libsvm_cells
from eout.table.formats.parquet import PARQUET_MARK, parquet_cells
from eout.table.formats.sheets import SHEET_MARKS, sheet_cells
from eout.table.layout import Expected
from eout.table.locations import check_line_breaks, is_packed, read_bytes, unpack
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_LINE_BYTES

_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"ARROW1\x00": "an Arrow file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"(?i)\s*<(?:!doctype|html|\?xml|table)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer",
}


def file_cells(
    path: Path, options: ReadOptions, expected: Expected | None, name: str | None = None
) -> Cells:
    """The cells of one file."""
    name = name or str(path)
    # A pipe can be read only once.
    start = read_bytes(path, SAMPLE_BYTES) if path.is_file() else b""
    if start.startswith(PARQUET_MARK):
        return parquet_cells(path, name, options, expected)
    if len(start) == SAMPLE_BYTES and is_plain_text(start):
        # Refuse a large file that is not a table before it fills the memory.
        if options.encoding is None:
            detect_encoding(start, name)
        if b"\n" not in start:
            check_line_breaks(read_bytes(path, MAX_LINE_BYTES), name)
    return bytes_cells(read_bytes(path), name, options, expected)


def is_plain_text(start: bytes) -> bool:
    """Whether a file that starts like this is to be read as text just as it is."""
    other = start.startswith((*PARQUET_MARK, *SHEET_MARKS)) or is_packed(start)
    return not other and not any(re.match(mark, start) for mark in _NOT_TABLES)


def bytes_cells(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of a file's content, in any format."""
    data = unpack(data, name)
    if data.startswith(PARQUET_MARK):
        return parquet_cells(data, name, options, expected)
    if data.startswith(SHEET_MARKS):
        return sheet_cells(data, name, options, expected)
    for mark, what in _NOT_TABLES.items():
        if re.match(mark, data[:1000]):
            raise InputError(
                f"{name} is {what}, which eout does not read. "
                "Save the table as CSV, Excel, Parquet or JSON Lines."
            )
    text, encoding, findings = to_utf8(data, name, options.encoding)
    match text_format(text, options):
        case "json":
            cells = json_cells(text, name, options, expected)
        case "arff":
            cells = arff_cells(text, name, options)
        case "libsvm":
            cells = libsvm_cells(text, name, options, expected)
        case _:
            cells = delimited_cells(text, name, options, expected)
    form = cells.form | {"encoding": encoding}
    return replace(cells, form=form, notes=(*findings, *cells.notes))


def text_format(text: bytes, options: ReadOptions) -> str:
    """Which of `json`, `arff`, `libsvm` and `delimited` some UTF-8 text starts like."""
    if options.separator is not None:
        return "delimited"
    if is_json(text):
        return "json"
    if is_arff(text):
        return "arff"
    return "libsvm" if is_libsvm(text) else "delimited"
