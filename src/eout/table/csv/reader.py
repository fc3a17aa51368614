"""Delimited text as cells: the dialect, the body and the trimming, put together."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from eout.results import Finding
from eout.table.cells import Cells
from eout.table.csv.body import Body, read_body
from eout.table.csv.dialect import CsvDialect, sniff
from eout.table.layout import Expected
from eout.table.names import distinct_names, numbered_names
from eout.table.options import ReadOptions
from eout.table.trimming import data_rows, used_columns
from eout.table.typed.notices import about_columns
from eout.tallies import Note


def delimited_cells(
    text: bytes, name: str, options: ReadOptions, expected: Expected | None
) -> Cells:
    """The cells of a whole file of UTF-8 text."""
    dialect = sniff(text, name, options, expected)
    first = dialect.first_line
    native = may_parse_numbers(options, expected)
    body = read_body(text, dialect, name, skip=first - 1, first_line=first, native=native)
    used = used_columns(body.frame, dialect.header, expected.width if expected else 1)
    return body_cells(body, dialect.header, used, name, options, form_of(dialect), dialect.findings)


def may_parse_numbers(options: ReadOptions, expected: Expected | None) -> bool:
    """Whether Polars may parse the numbers: a point is surely the decimal mark, and a model's
    user has not asked for any column as it is written."""
    as_written = expected and (expected.decimal_comma or options.categorical)
    return options.decimal != "," and not as_written


def form_of(dialect: CsvDialect) -> dict[str, str]:
    """How a dialect is described to the user."""
    return {"format": "delimited text"} | (
        {"separator": dialect.separator} if dialect.width > 1 else {}
    )


def body_cells(
    body: Body,
    header: Sequence[str] | None,
    used: Sequence[int],
    name: str,
    options: ReadOptions,
    form: dict[str, str],
    findings: Sequence[Finding],
    *,
    last: bool = True,
) -> Cells:
    """Name the `used` columns of a body, and leave out its rows that are not data."""
    header = None if header is None else [header[position] for position in used]
    names = numbered_names(len(used)) if header is None else distinct_names(header)
    columns = body.frame.get_columns()
    frame = pl.DataFrame([columns[i].alias(n) for i, n in zip(used, names, strict=True)])
    keep, skipped = data_rows(frame, body.lines, header, name, last=last)
    lines = body.lines
    if not keep.all():
        frame, lines = frame.filter(pl.Series(keep)), lines[keep]
    seen: set[str] = set()
    repeats = []
    for given, final in zip(header or (), names, strict=False):
        if given and given in seen:
            repeats.append(final)
        seen.add(given)
    renamed = about_columns(
        "repeated_name", repeats, "The header repeats names; the copies are {}."
    )
    found: tuple[Note, ...] = (*findings, *body.skipped, *skipped, *renamed)
    cells = Cells(name, frame, lines, header is not None, found, options, form)
    # pandas, Dask and R write a frame's row labels first, under no name.
    return replace(cells, roles={names[0]: "index"}) if header and not header[0] else cells
