"""Spreadsheets: one sheet's cells, found below any titles as in delimited text."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.csv.body import Body
from eout.table.csv.reader import body_cells
from eout.table.labels import as_text
from eout.table.layout import SAMPLE_ROWS, Expected, Record, find_start
from eout.table.names import match_names
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_SHEET_CELLS, check_cells
from eout.table.trimming import blank, used_columns
from eout.text import did_you_mean, listed, printable, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

SHEET_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheet_cells(data: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of the chosen sheet, or else of the fullest visible one."""
    import fastexcel

    try:
        _check_extent(data, name)
        return _book_cells(fastexcel.read_excel(data), name, options, expected)
    except (
        fastexcel.FastExcelError,
        pl.exceptions.PolarsError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
    ) as error:
        raise _unreadable(name, error) from None
    except BaseException as error:
        # A panic in the Rust reader has a class of its own that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise _unreadable(name, error) from None
        raise


def _book_cells(
    book: "ExcelReader", name: str, options: ReadOptions, expected: Expected | None
) -> Cells:
    sheet, findings = _choose_sheet(book, name, options.sheet)
    grid = _grid(book, sheet)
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
    if frame.height:
        frame = _native(frame, book, sheet, layout.first_line - 1)
    body = Body(frame, layout.first_line + np.arange(frame.height))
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


def _check_extent(data: bytes, name: str) -> None:
    """A sheet is held in full, so one far-off cell could take all memory."""
    if not data.startswith(b"PK"):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            with archive.open(member) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                check_cells(int(corner[2]), columns, name, MAX_SHEET_CELLS)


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
    message = f"Read sheet {quoted(chosen)} of {name}. For {listed(others)}, give --sheet."
    return chosen, [Finding("sheet_chosen", None, message)] if others else []


def _grid(book: "ExcelReader", sheet: str) -> pl.DataFrame:
    """Every cell from the first row on, as text that loses no digit."""
    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(texts.get_columns(), numbers.get_columns(), strict=True):
        # The reader rounds a number that it writes as text.
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(as_text(number).zip_with(rounded, text) if rounded.any() else text)
    return pl.DataFrame(columns)


def _native(frame: pl.DataFrame, book: "ExcelReader", sheet: str, skip: int) -> pl.DataFrame:
    """Columns of true numbers as such, so that no decimal comma elsewhere can recast them."""
    body = book.load_sheet(sheet, header_row=None, skip_rows=skip, schema_sample_rows=None)
    numeric = {info.index for info in body.selected_columns if info.dtype in ("float", "int")}
    return pl.DataFrame(
        [
            text.cast(pl.Float64, strict=False) if index in numeric else text
            for index, text in enumerate(frame.get_columns())
        ]
    )
