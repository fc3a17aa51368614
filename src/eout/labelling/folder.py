"""The folder of `eout label`: a sheet for a person to fill, and the record of how it was drawn."""

import os
import re
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.errors import InputError
from eout.folders import OutputFolder, opening
from eout.labelling.labels import BLANK, UNKNOWN, coded
from eout.table.cells import Cells
from eout.table.csv.writer import Formulas, to_csv
from eout.table.labels import as_text
from eout.table.names import match_names, name_key
from eout.table.options import ReadOptions
from eout.table.reading import read_cells
from eout.table.typed.codes import CodeStyle, shared_style
from eout.text import did_you_mean, printable, quoted

SHEET, RECORD = "to_label.csv", "labelling.json"
FORMAT, VERSION = "eout-labelling", 1
_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


class _Header(msgspec.Struct):
    format: str
    version: int


class Drawing(_Header, kw_only=True):
    """How a sheet was drawn. `rows` are its rows of the pool, in the order in which they were
    drawn, and `answers` holds each model's answer to them as codes of `labels`. `style` says how
    labels that look like numbers are compared.

    To certify one model, `levels` gives each row's level, and `guesses` and `chances` the design.
    `passed` and `surplus` count the other rows that count, as `Selection` does. To compare two
    models, `disagreements` counts the rows of the pool on which they differ.
    """

    purpose: Literal["testing", "comparing", "training"]
    pool: int
    seed: int
    stop_early: bool
    labels: tuple[str, ...]
    style: CodeStyle = CodeStyle()
    digests: dict[str, str]
    rows: list[int]
    answers: dict[str, list[int]]
    levels: list[int] = []
    guesses: list[float] = []
    chances: list[float] = []
    passed: list[list[int]] = []
    surplus: list[int] = []
    disagreements: int = 0


def _is_record(path: Path) -> bool:
    return bool(re.match(rb'\s*{\s*"format":\s*"%b"' % FORMAT.encode(), opening(path)))


def is_labelling(path: object) -> bool:
    """Whether a table's name is a folder that `eout label` wrote."""
    return isinstance(path, str | os.PathLike) and _is_record(Path(path, RECORD))


def sheets_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The sheet, and any copies that a spreadsheet saved beside it in another format."""
    found = Path(folder).glob(f"{Path(SHEET).stem}*")
    return sorted(
        path for path in found if path.suffix.lower() in _SHEET_SUFFIXES and path.is_file()
    )


def check_not_sheet(table: object) -> None:
    """Refuse to take a sheet for a plain sample, since its rows were chosen unevenly."""
    path = Path(table) if isinstance(table, str | os.PathLike) else None
    if path is not None and is_labelling(path.parent) and path in sheets_in(path.parent):
        raise InputError(
            f"{path} is a sheet of eout label, whose rows are no plain sample. Give eout certify "
            f"its folder, {path.parent}, which records how they were chosen."
        )


_FOLDER = OutputFolder(
    "eout label", {RECORD: _is_record, SHEET: lambda path: _is_record(path.with_name(RECORD))}
)


def check_folder(folder: str | os.PathLike[str], reads: list[object]) -> None:
    """Refuse a folder in which writing would lose anyone's labels."""
    _FOLDER.check(folder, reads)
    for path in sheets_in(folder) if is_labelling(folder) else ():
        try:
            empty = not _filled(path).n_rows
        except InputError:
            empty = False
        if not empty:
            raise InputError(
                f"{path} holds labels or other edits, which a new sheet would lose. Give another "
                "--out."
            )


def write_folder(
    folder: str | os.PathLike[str], drawing: Drawing, rows: pl.DataFrame
) -> list[Formulas]:
    """A column of the pool that has the name of one of the sheet's own gets a prefix."""
    clashing = {name: f"pool_{name}" for name in rows.columns if name_key(name) in ("row", "label")}
    sheet = pl.DataFrame({"row": drawing.rows}, schema={"row": pl.Int64}).with_columns(
        *rows.rename(clashing), label=pl.lit(None, pl.String)
    )
    content, formulas = to_csv(sheet)
    check_folder(folder, [])
    _FOLDER.write(folder, {RECORD: msgspec.json.encode(drawing) + b"\n", SHEET: content})
    return formulas


def read_drawing(folder: str | os.PathLike[str]) -> Drawing:
    path = Path(folder, RECORD)
    try:
        content = path.read_bytes()
        if (version := msgspec.json.decode(content, type=_Header).version) > VERSION:
            raise InputError(
                f"{path} has format {version}, but this eout reads up to {VERSION}. Upgrade eout."
            )
        return msgspec.json.decode(content, type=Drawing)
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(
            f"{path} is damaged ({printable(str(error))}). Restore it from a copy, or run eout "
            "label again with the same pool and options in another folder."
        ) from error


def read_labels(folder: str | os.PathLike[str], drawing: Drawing) -> Ints:
    """The label of each of the drawing's rows as a code, or BLANK. Rows match by their `row`."""
    place = {str(row): at for at, row in enumerate(drawing.rows)}
    found = np.full(len(place), BLANK)
    if not (paths := sheets_in(folder)):
        raise InputError(f"{folder} has no {SHEET}. Put the filled sheet back, as CSV or .xlsx.")
    for path in paths:
        cells = _filled(path, as_written=bool(drawing.style.codes))
        numbers = as_text(cells.frame.get_column("row")).fill_null("")
        written = as_text(cells.frame.get_column("label"))
        # The sheet may be the first to show that the labels are codes.
        seen = shared_style(pl.Series(drawing.labels), [written], declared=False)
        style = seen if seen.codes == "exact" else drawing.style
        for i, code in enumerate(coded(written, drawing.labels, style)):
            # A spreadsheet may show a whole number with decimals or thousands marks.
            row = re.sub(r"[.,]0{1,2}$|[\s.,']", "", numbers[i].strip())
            where = f"{path}, {cells.places(np.array([i]))}"
            if row not in place:
                raise InputError(
                    f"{where}: row {quoted(numbers[i])} was not on the sheet that eout wrote. "
                    'Restore the column "row", or remove that line.'
                )
            if code == UNKNOWN:
                raise InputError(
                    f"{where}: row {row} has the label {quoted(written[i])}, which the model does "
                    f"not know. {did_you_mean(written[i], drawing.labels)} If it is a class that "
                    "the model never gives, clear the cell, which counts as wrong."
                )
            if found[place[row]] not in (BLANK, code):
                raise InputError(f"{where}: row {row} has two different labels. Keep one.")
            found[place[row]] = code
    return found


def _filled(path: Path, *, as_written: bool = False) -> Cells:
    """The `row` and `label` of a sheet's lines that have a label."""
    cells = read_cells(path, ReadOptions(header=True, categorical=("label",) if as_written else ()))
    names = match_names(["row", "label"], cells.columns)
    if len(names) < 2:
        raise InputError(f'{path} needs its columns "row" and "label". Restore their headings.')
    frame = pl.DataFrame({name: cells.frame.get_column(own) for name, own in names.items()})
    typed = as_text(frame.get_column("label")).fill_null("").str.strip_chars() != ""
    return Cells(cells.name, frame, cells.lines, line_word=cells.line_word).take(
        typed.arg_true().to_numpy()
    )
