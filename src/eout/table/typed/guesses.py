"""Findings about how columns were read: what was guessed, converted or dropped from their cells."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.table.typed.column_type import ColumnType
from eout.table.typed.notices import about_columns, per_column
from eout.table.typed.units import unit_forms
from eout.text import counted, quoted

_DECIMALS = {
    ".": "In {}, no cell shows which mark is the decimal one; a comma was taken to mark thousands. "
    "If it marks decimals, give --decimal ,",
    ",": "In {}, a comma was taken to mark decimals, and a point thousands, though no cell shows "
    "it. If cells such as 2,5 list ticked boxes, give --categorical; if the point marks decimals, "
    "give --decimal .",
}
_NOTATIONS = {
    "time": "The times in {} are read as seconds: 13:05 is 13 hours and 5 minutes.",
    "duration": "The durations in {} are read as seconds.",
    "minutes": "The durations in {} are read as seconds: 3:45 is 3 minutes and 45 seconds.",
    "size": "The sizes in {} are read as numbers: k is a thousand, M a million and B a billion.",
    "bytes": "The sizes in {} are read as bytes: 1 kB is 1,000 and 1 KiB is 1,024.",
}


def guess_findings(types: Mapping[str, ColumnType]) -> list[Finding]:
    """Name the columns whose decimal mark or date order had to be guessed."""
    findings = []
    guessed = [type_ for type_ in types.values() if type_.guessed]
    for decimal, message in _DECIMALS.items():
        names = [t.name for t in guessed if t.kind == "number" and t.decimal == decimal]
        findings += about_columns("ambiguous_number", names, message)
    for order, other, word in (("dmy", "mdy", "day"), ("mdy", "dmy", "month")):
        findings += about_columns(
            "ambiguous_date",
            [t.name for t in guessed if t.kind == "date" and t.order == order],
            f"In {{}}, no cell shows whether the day or the month comes first; the {word} was "
            f"assumed to come first. If that is wrong, give --date-order {other}.",
        )
    return findings


def code_findings(cells: Cells, types: Mapping[str, ColumnType]) -> list[Finding]:
    """Name the columns that could have been read as numbers, but were taken for codes."""
    names = [t.name for t in types.values() if t.guessed and t.kind in ("category", "text")]
    boxes = {n for n in names if as_text(cells.frame.get_column(n)).str.contains(r"\d, ?\d").any()}
    return about_columns(
        "read_as_codes",
        [name for name in names if name not in boxes],
        "The numbers in {} look like codes, so they are read as categories with every digit kept. "
        "If they are amounts, give --numeric.",
    ) + about_columns(
        "read_as_codes",
        [name for name in names if name in boxes],
        "Cells such as 2,5 in {} look like lists of ticked boxes, so each list is read as a "
        "category. If they are decimals, give --numeric.",
    )


def reading_findings(cells: Cells, types: Mapping[str, ColumnType]) -> list[Finding]:
    """Name the columns whose units were converted or dropped, or where "NA" is a level."""
    findings = about_columns(
        "unit_in_cells",
        [t.name for t in types.values() if t.unit == "%"],
        "Percentages in {} are read as fractions: 5% is 0.05.",
    )
    for notation, message in _NOTATIONS.items():
        names = [t.name for t in types.values() if t.notation == notation]
        written = [name for name in names if name not in cells.durations]
        advice = " If they are categories, give --categorical."
        findings += about_columns("unit_in_cells", written, message + advice)
    mixed = {t.name: note for t in types.values() if (note := _other_currency(cells, t))}
    findings += per_column("unit_in_cells", mixed, "mix currencies, which are not converted.")
    united = [t for t in types.values() if t.unit not in ("", "%") and not t.notation]
    rare = {t.name: note for t in united if (note := _rare_unit(cells, t))}
    findings += per_column("unit_in_cells", rare, "have a unit in a few cells, which is ignored.")
    findings += about_columns(
        "unit_in_cells",
        [t.name for t in united if t.name not in rare],
        "The numbers in {} are read without the unit that follows them. "
        "If they are categories, give --categorical.",
    )
    categorical = cells.categorical
    return findings + about_columns(
        "level_like_missing",
        [t.name for t in types.values() if t.levels and t.name not in categorical],
        '"NA" is read as a level of {}, where it stands among other short codes. '
        "If it means a missing value, give --missing NA.",
    )


def _other_currency(cells: Cells, type_: ColumnType) -> str | None:
    """A message if a column of amounts has more than one currency sign."""
    if type_.kind != "number" or (text := cells.frame.get_column(type_.name)).dtype != pl.String:
        return None
    if not text.head(100).str.contains(r"\p{Sc}").any():
        return None
    usual = text.head(1000).str.extract(r"(\p{Sc})").drop_nulls().mode().sort()[0]
    others = text.str.contains(rf"[\p{{Sc}}--[{usual}]]").arg_true()
    if not len(rows := others.to_numpy().astype(np.int64)):
        return None
    return (
        f"{quoted(type_.name)} is in {usual}, except in {counted(len(rows), 'cell')} "
        f"({cells.places(rows)}: {quoted(text[int(rows[0])], 30)}). Currencies are not converted, "
        "so put the amounts on one scale."
    )


def _rare_unit(cells: Cells, type_: ColumnType) -> str | None:
    """A message if few cells have the column's unit, since the others may then have another."""
    text = as_text(cells.frame.get_column(type_.name))
    marked = text.str.to_lowercase().str.contains(unit_forms(type_.unit)[-1], literal=True)
    rows = marked.arg_true().to_numpy().astype(np.int64)
    if not 0 < len(rows) < text.count() / 10:
        return None
    return (
        f"{quoted(type_.name)} has a unit in only {counted(len(rows), 'cell')} "
        f"({cells.places(rows)}: {quoted(text[int(rows[0])], 30)}), read as a plain number. "
        "Check that the other cells are on the same scale."
    )
