"""Findings about how cells were turned into values, kept few however wide the table is."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eout.arrays import Ints
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.text import counted, listed, quoted

if TYPE_CHECKING:
    from eout.table.typed.types import ColumnType

MOST_ALIKE = 5
"""So many columns get a finding each; the rest share one."""


def per_column(code: str, messages: Mapping[str, str], rest: str) -> list[Finding]:
    """A finding for each of the first few columns, then one that says `rest` of the others."""
    names = list(messages)
    own = names if len(names) <= MOST_ALIKE + 1 else names[:MOST_ALIKE]
    findings = [Finding(code, name, messages[name]) for name in own]
    if others := names[len(own) :]:
        shown = listed([quoted(name) for name in others])
        findings.append(Finding(code, None, f"{len(others):,} more columns ({shown}) {rest}"))
    return findings


def about_columns(code: str, names: Sequence[str], message: str) -> list[Finding]:
    """One finding about all of `names`, if any; they take the place of `{}` in `message`."""
    if not names:
        return []
    shown = listed([quoted(name) for name in names])
    return [Finding(code, names[0] if len(names) == 1 else None, message.replace("{}", shown, 1))]


def stray_findings(
    cells: Cells, types: Mapping[str, "ColumnType"], strays: Mapping[str, Ints]
) -> list[Finding]:
    """Name the cells that did not fit their column, with their lines."""
    messages = dict.fromkeys((name for name in types if name in strays), "")
    for name in list(messages)[: MOST_ALIKE + 1]:
        rows = strays[name]
        first = rows[cells.lines[rows].argsort(kind="stable")[:5]]
        texts = as_text(cells.frame.get_column(name).gather(first)).unique(maintain_order=True)
        messages[name] = (
            f"{quoted(name)} holds {types[name].kind}s, but for {counted(len(rows), 'cell')} "
            f"({cells.places(rows, 5)}: {', '.join(quoted(text, 30) for text in texts)}), "
            "read as missing. Correct the file, or name a word for no value with --missing."
        )
    return per_column("stray_cells", messages, "have cells that do not fit, read as missing.")


def type_findings(cells: Cells, types: Mapping[str, "ColumnType"]) -> list[Finding]:
    """Say where a column could have been read in another way."""
    findings = []
    guessed = [type_ for type_ in types.values() if type_.guessed]
    for decimal, other, word in ((".", ",", "comma"), (",", ".", "point")):
        findings += about_columns(
            "ambiguous_number",
            [t.name for t in guessed if t.kind == "number" and t.decimal == decimal],
            f"In {{}}, no cell shows which mark is the decimal one; a {word} was taken to mark "
            f"thousands. If it marks decimals, give --decimal {other}",
        )
    for order, other, word in (("dmy", "mdy", "day"), ("mdy", "dmy", "month")):
        findings += about_columns(
            "ambiguous_date",
            [t.name for t in guessed if t.kind == "date" and t.order == order],
            f"In {{}}, no cell shows whether the day or the month comes first; the {word} was "
            f"taken to. If that is wrong, give --date-order {other}.",
        )
    findings += about_columns(
        "unit_in_cells",
        [t.name for t in types.values() if t.unit == "%"],
        "Percentages in {} are read as fractions: 5% is 0.05.",
    )
    united = [t for t in types.values() if t.unit not in ("", "%")]
    rare = {t.name: message for t in united if (message := _rare_unit(cells, t))}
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
        "If it means no value, give --missing NA.",
    )


def _rare_unit(cells: Cells, type_: "ColumnType") -> str | None:
    """A message if few cells have the column's unit, since the others may then have another."""
    text = as_text(cells.frame.get_column(type_.name))
    marked = text.str.to_lowercase().str.contains(type_.unit, literal=True)
    rows = marked.arg_true().to_numpy().astype(np.int64)
    if not 0 < len(rows) < text.count() / 10:
        return None
    return (
        f"{quoted(type_.name)} has a unit in only {counted(len(rows), 'cell')} "
        f"({cells.places(rows)}: {quoted(text[int(rows[0])], 30)}), read as a plain number. "
        "Check that the other cells are on the same scale."
    )
