"""`eout inspect`: how a file is read, and what looks wrong with it."""

import textwrap
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eout.cli.flags import READING, Reading
from eout.cli.output import say, say_json
from eout.table.options import SEPARATORS
from eout.text import counted, printable, quoted

if TYPE_CHECKING:
    import polars as pl

    from eout.findings.inspection import Inspection

MOST_LISTED = 60


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: str | None = None,
    json: bool = False,
    reading: Reading = READING,
) -> int:
    """Show how a file is read, and what looks wrong with it.

    Example: eout inspect loans.csv --target default

    Parameters
    ----------
    table
        A file, a folder or quoted pattern of files, or - for standard input.
    target
        The name of the column to predict, or the word last. This adds the findings about it.
    json
        Print one JSON document.
    """
    from eout.findings.inspection import inspect_cells
    from eout.table.reading import read_cells

    cells = read_cells(table, reading)
    inspection, frame = inspect_cells(cells, target)
    if json:
        say_json(inspection)
    else:
        say("\n\n".join([_headline(cells.name, inspection), *_details(inspection, frame)]))
    return 0


def _headline(name: str, inspection: "Inspection") -> str:
    form = inspection.read_as
    pieces = [str(form["format"])]
    if "separator" in form:
        words = {mark: word + "s" for word, mark in SEPARATORS.items()}
        pieces = [
            f"text separated by {words.get(str(form['separator']), quoted(form['separator']))}"
        ]
    if "sheet" in form:
        pieces.append(f"sheet {quoted(form['sheet'])}")
    if "encoding" in form:
        pieces.append(str(form["encoding"]))
    if "decimal" in form:
        pieces.append("decimal commas")
    if not form["header"]:
        pieces.append("no header")
    shape = f"{counted(inspection.rows, 'row')} and {counted(len(inspection.columns), 'column')}"
    lines = [f"{printable(name)} has {shape} ({', '.join(pieces)})."]
    if inspection.target is not None:
        lines.append(f"Predicting {quoted(inspection.target)} is a {inspection.task} task.")
    return "\n".join(lines)


def _details(inspection: "Inspection", frame: "pl.DataFrame") -> list[str]:
    from rich.cells import cell_len

    from eout.findings.inspection import describe_values

    columns = inspection.columns
    # The target is often the last column.
    shown = columns if len(columns) <= MOST_LISTED else (*columns[: MOST_LISTED - 20], columns[-1])
    rows = [("Column", "Kind", "Missing", "Use", "Values")]
    for column in shown:
        use = "target" if column.name == inspection.target else "" if column.usable else "left out"
        values = describe_values(frame.get_column(column.name))
        rows.append(
            (quoted(column.name, 40)[1:-1], column.kind, f"{column.missing:,}", use, values)
        )
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [cell + gap for cell, gap in zip(row, gaps, strict=True)]
        padded[2] = gaps[2] + row[2]
        lines.append(("  " + "  ".join(padded)).rstrip())
    if len(shown) < len(columns):
        lines.insert(-1, f"  ... {len(columns) - len(shown):,} more, which --json lists")
    findings = [
        textwrap.fill(
            f"{finding.code}: {printable(finding.message)}",
            100,
            initial_indent="  ",
            subsequent_indent="    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
        for finding in inspection.findings
    ]
    return ["\n".join(lines), "\n".join(["Findings", *findings]) if findings else "No findings."]
