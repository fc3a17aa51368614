"""Finding the rows and columns of a file or a sheet that are not data."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Bools, Ints
from eout.results import Finding
from eout.table.layout import is_value
from eout.tallies import Tally
from eout.text import counted, quoted

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|[合总總][计計]|итого):?", re.IGNORECASE)


@dataclass(frozen=True)
class SkippedRows(Tally[int]):
    """Rows of one file that were left out for one reason. The examples are line numbers."""

    code = "skipped_rows"
    file: str
    reason: str

    @property
    def subject(self) -> Hashable:
        return self.file, self.reason

    def message(self) -> str:
        where = f"line {self.examples[0]}" + (" is the first" if self.count > 1 else "")
        return f"Skipped {counted(self.count, 'row')} of {self.file} ({where}): {self.reason}."


@dataclass(frozen=True)
class Gaps(SkippedRows):
    """Lines between data rows that hold no row. They matter only to someone who matches
    predictions to the file by position, so they are no finding of their own."""

    @classmethod
    def between(cls, starts: Sequence[int], ends: Sequence[int], file: str) -> list[Self]:
        """From the first and the last line of each row."""
        sizes = np.subtract(starts[1:], ends[:-1]) - 1
        if not sizes.any():
            return []
        first = ends[int(np.flatnonzero(sizes)[0])] + 1
        return [cls(None, int(sizes.sum()), (first,), file, "the line is empty or a comment")]

    @classmethod
    def findings(cls, totals: Sequence[Self]) -> list[Finding]:
        return []


def blank(column: pl.Series) -> Bools:
    """Which cells hold nothing but spaces."""
    if column.dtype == pl.String:
        return np.asarray((column.str.strip_chars() == "").fill_null(True).to_numpy())
    return np.asarray(column.is_null().to_numpy())


def used_columns(frame: pl.DataFrame, header: Sequence[str] | None, least: int = 1) -> list[int]:
    """The columns that have a name or a value. With no header, only trailing ones are dropped."""
    if header is not None:
        return [i for i, name in enumerate(header) if name or not blank(frame.to_series(i)).all()]
    width = frame.width
    while width > least and blank(frame.to_series(width - 1)).all():
        width -= 1
    return list(range(width))


def data_rows(
    frame: pl.DataFrame, lines: Ints, header: Sequence[str] | None, name: str, *, last: bool = True
) -> tuple[Bools, list[SkippedRows]]:
    """Which rows are data: not empty, a comment, the header again, or (if `last`) a total."""
    keep = np.ones(frame.height, bool)
    skipped = []

    def skip(rows: Ints, reason: str) -> None:
        keep[rows] = False
        if len(rows):
            skipped.append(SkippedRows(None, len(rows), (int(lines[rows[0]]),), name, reason))

    if frame.is_empty():
        return keep, skipped
    empty = _rows_where(frame, [""] * frame.width)
    # In a table of one column, an empty row is a missing value.
    if frame.width > 1:
        keep[empty] = False
        if keep.any():
            skip(empty[empty < np.flatnonzero(keep)[-1]], "every cell is empty")
    if header is not None and frame.width > 1 and not any(map(is_value, header)):
        skip(_rows_where(frame, header), "the header is repeated")
    first = frame.to_series(0)
    if first.dtype == pl.String:
        comments = np.flatnonzero(
            first.str.contains(r"^(?:# \D|#$|```)").fill_null(False).to_numpy()
        )
        if len(comments) < frame.height / 4 and frame.width > 1:
            skip(comments, 'a comment, which starts with "#"')
    if last and keep.sum() > 2:
        row = np.flatnonzero(keep)[-1:]
        if label := _total_label(frame, int(row[0])):
            skip(row, f"{quoted(label)} is a total, not a row of data")
    return keep, skipped


def _rows_where(frame: pl.DataFrame, cells: Sequence[str]) -> Ints:
    """The rows that hold exactly these cells, spaces aside."""
    pairs = sorted(
        zip(frame.get_columns(), cells, strict=True), key=lambda p: p[0].dtype == pl.String
    )
    rows = np.arange(frame.height)
    for column, cell in pairs:
        if column.dtype != pl.String and (cell or not column.has_nulls()):
            return rows[:0]
        column = column if len(rows) == frame.height else column.gather(rows)
        same = (
            (column.str.strip_chars() == cell).fill_null(False).to_numpy()
            if cell
            else blank(column)
        )
        rows = rows[same]
        if not len(rows):
            break
    return rows


def _total_label(frame: pl.DataFrame, row: int) -> str | None:
    """The word, such as Total, that starts a row of nothing but numbers and no other row."""
    cells = [(i, str(cell).strip()) for i, cell in enumerate(frame.row(row)) if cell is not None]
    cells = [(i, cell) for i, cell in cells if cell]
    if len(cells) < 2 or not _TOTAL.fullmatch(cells[0][1]):
        return None
    position, label = cells[0]
    alone = (frame.to_series(position).str.strip_chars() == label).sum() == 1
    return label if alone and all(is_value(cell) for _, cell in cells[1:]) else None
