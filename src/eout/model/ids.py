"""Columns that are copied beside the predictions, so that a user can match them to rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from eout.results import Finding
from eout.table.cells import Cells
from eout.table.options import ReadOptions
from eout.table.trimming import SkippedRows
from eout.tallies import worded


def keeping_text(reading: ReadOptions, ids: Sequence[str]) -> ReadOptions:
    """Options under which a file's `ids` stay as they are written: 007 does not become 7."""
    return replace(reading, categorical=(*reading.categorical, *ids))


def id_columns(cells: Cells, ids: Sequence[str]) -> list[str]:
    """The table's own name for each id, without repeats."""
    return list(dict.fromkeys(map(cells.column, ids)))


def with_shift_warning(
    findings: Iterable[Finding], cells: Cells, ids: Sequence[str]
) -> list[Finding]:
    """The findings of a prediction. Without ids, a skipped row breaks the match by position."""
    if ids:
        return list(findings)
    skipped = worded(
        SkippedRows(**vars(note))  # `Gaps` would stay silent
        for note in cells.notes
        if isinstance(note, SkippedRows) and "total" not in note.reason
    )
    warning = (
        " Later rows shift up in the output, so do not match it to the file by position. Give "
        "--id COL to copy a column that identifies each row."
    )
    warned = [replace(one, message=one.message + warning) for one in skipped]
    return [*warned, *(one for one in findings if one not in skipped)]
