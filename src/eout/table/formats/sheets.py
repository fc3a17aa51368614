"""Spreadsheets: one sheet's cells, found below any titles as in delimited text."""

import logging
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.csv.body import Body
from eout.table.csv.reader import body_cells
from eout.table.formats.sheet_grid import Sheet
from eout.table.formats.workbook_repair import (
    with_plain_errors,
    with_times_as_text,
    without_far_cells,
)
from eout.table.layout import SAMPLE_ROWS, Expected, Record, find_start, is_value
from eout.table.names import match_names
from eout.table.options import ReadOptions
from eout.table.trimming import blank, used_columns
from eout.text import counted, did_you_mean, listed, printable, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

SHEET_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_NOTES = 20
STRAY_GAP = 10

# With no handler at all, Python would print the library's log lines to the terminal.
for _library in ("fastexcel", "calamine"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def sheet_cells(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of the chosen sheet, or else of the fullest visible one."""
    import fastexcel

    try:
        is_zip = data.startswith(b"PK")
        data, far = without_far_cells(with_times_as_text(data), name) if is_zip else (data, {})
        try:
            return _book_cells(fastexcel.read_excel(data), name, options, expected, far)
        except fastexcel.FastExcelError as error:
            if not is_zip or "#" not in str(error):
                raise
            book = fastexcel.read_excel(with_plain_errors(data))
            return _book_cells(book, name, options, expected, far)
    except (
        fastexcel.FastExcelError,
        pl.exceptions.PolarsError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        KeyError,
        ParseError,
    ) as error:
        raise _unreadable(name, error) from None
    except BaseException as error:
        # A panic in the Rust reader has a class of its own that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise _unreadable(name, error) from None
        raise


def _book_cells(
    book: "ExcelReader",
    name: str,
    options: ReadOptions,
    expected: Expected | None,
    far: Mapping[str, Finding],
) -> Cells:
    """`far` has the finding for each sheet from which far-off cells were removed."""
    sheet, findings = _choose_sheet(book, name, options.sheet)
    findings += [far[sheet]] if sheet in far else []
    grid = Sheet(book, sheet).texts()
    skip = options.skip_rows or 0
    rows = [
        Record(line, line, [(cell or "").strip() for cell in cells])
        for line, cells in enumerate(grid.slice(skip, SAMPLE_ROWS).iter_rows(), start=skip + 1)
    ]
    layout = find_start(
        [row for row in rows if row.filled],
        grid.width,
        name,
        header=options.header,
        pinned=options.skip_rows is not None,
        expected=expected,
    )
    frame = grid.slice(layout.first_line - 1)
    body, notes = _without_notes(Body(frame, layout.first_line + np.arange(frame.height)), name)
    if body.frame.height:
        body = replace(body, frame=Sheet(book, sheet).typed(body.frame, layout.first_line - 1))
    frame, findings = body.frame, [*findings, *notes]
    used = used_columns(frame, layout.header, expected.width if expected else 1)
    while layout.header is None and len(used) > 1 and blank(frame.to_series(used[0])).all():
        used = used[1:]
    form = {"format": "spreadsheet", "sheet": sheet}
    cells = body_cells(
        body, layout.header, used, name, options, form, [*findings, *layout.findings]
    )
    return replace(cells, line_word="row")


def _unreadable(name: str, error: BaseException) -> InputError:
    cause = printable(str(error).partition("\n")[0][:120])
    return InputError(
        f"{name} cannot be read as a spreadsheet ({cause}). "
        "Remove any password and save it again, or save it as CSV."
    )


def _without_notes(body: Body, name: str) -> tuple[Body, list[Finding]]:
    """The body without lone cells below empty rows: footnotes, and stray cells further down."""
    frame = body.frame
    if frame.width < 2 or frame.height < 3 or sum(map(_is_filled, frame.row(-1))) > 1:
        return body, []
    filled = sum((~blank(column) for column in frame.get_columns()), np.zeros(frame.height, int))
    full = np.flatnonzero(filled > 1)
    rows = np.flatnonzero(filled)
    if not len(full) or rows[-1] == full[-1]:
        return body, []
    rows = rows[rows >= full[-1]]
    for before, row in pairwise(rows[-MOST_NOTES - 1 :].tolist()):
        cell = next(str(cell) for cell in frame.row(row) if _is_filled(cell))
        # A lone number close to the table may be a row whose other cells are missing.
        if row - before > (STRAY_GAP if is_value(cell) else 1):
            message = (
                f"Skipped {counted(int((rows >= row).sum()), 'cell')} below the table in {name}, "
                f"starting with row {body.lines[row]}: {quoted(cell, 40)}."
            )
            end = before + 1
            kept = replace(body, frame=frame.head(end), lines=body.lines[:end])
            return kept, [Finding("skipped_rows", None, message)]
    return body, []


def _is_filled(cell: str | None) -> bool:
    return bool(cell and cell.strip())


def _choose_sheet(
    book: "ExcelReader", name: str, wanted: str | int | None
) -> tuple[str, list[Finding]]:
    names = book.sheet_names
    if wanted is not None:
        wanted = str(wanted)
        if found := match_names([wanted], names):
            return found[wanted], []
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1], []
        raise InputError(f"{name} has no sheet {quoted(wanted)}. {did_you_mean(wanted, names)}")
    if len(names) == 1:
        return names[0], []
    sizes = {}
    for title in names:
        sheet = book.load_sheet(title, header_row=None, dtypes="string")
        if sheet.visible == "visible" and sheet.width:
            sizes[title] = sheet.total_height * sheet.width
    if not sizes:
        raise InputError(f"{name} is empty: no visible sheet holds a cell.")
    # The first sheet is the table, unless it is only a cover or a few notes.
    chosen = next(title for title, size in sizes.items() if 5 * size >= max(sizes.values()))
    others = [quoted(title) for title in sizes if title != chosen]
    message = f"Read sheet {quoted(chosen)} of {name}. To read {listed(others)}, give --sheet."
    return chosen, [Finding("sheet_chosen", None, message)] if others else []
