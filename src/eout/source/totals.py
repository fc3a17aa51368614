"""Findings about a whole table, from what each of its chunks showed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from eout.arrays import Bools, Ints
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import canonical_series
from eout.table.typed.notices import stray_findings
from eout.table.typed.types import ColumnType, Typed
from eout.text import counted

SHOWN_STRAYS = 5
_COUNT = re.compile(r"(Skipped |)([\d,]+) (row|line|cell)s? (.*)", re.DOTALL)
_EXAMPLE = re.compile(r' \(line \d+( is the first)?\)|, starting with line .*|, such as ".*')


def summed(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once. Those that differ only in their count and their example add up.

    >>> said = "Skipped {} of a.csv (line {}): every cell is empty.".format
    >>> notes = [Finding("skipped_rows", None, said("1 row", line)) for line in (5, 9)]
    >>> summed(notes)[0].message
    'Skipped 2 rows of a.csv (line 5 is the first): every cell is empty.'
    """
    alike: dict[object, list[Finding]] = {}
    for finding in findings:
        found = _COUNT.fullmatch(finding.message)
        if found is None or not _EXAMPLE.search(found[4]):
            alike[finding] = [finding]
        else:
            alike.setdefault((finding.code, _EXAMPLE.sub("", found[4])), []).append(finding)
    return tuple(map(_sum, alike.values()))


def _sum(findings: Sequence[Finding]) -> Finding:
    if len(findings) == 1:
        return findings[0]
    counts = [found for one in findings if (found := _COUNT.fullmatch(one.message))]
    total = sum(int(found[2].replace(",", "")) for found in counts)
    start, _, noun, rest = counts[0].groups()
    rest = re.sub(r"(\(line \d+)\)", r"\1 is the first)", rest, count=1)
    return replace(findings[0], message=f"{start}{counted(total, noun)} {rest}")


def detached(cells: Cells) -> Cells:
    """A few rows of a chunk, whose text no longer keeps the whole chunk's text in memory."""
    texts = [column + "" for column in cells.frame.get_columns() if column.dtype == pl.String]
    return replace(cells, frame=cells.frame.with_columns(texts)) if texts else cells


@dataclass(frozen=True)
class Strays:
    """A chunk's cells that did not fit: each column's count, and its first few among `shown`."""

    counts: dict[str, int]
    shown: Cells
    rows: dict[str, Ints]

    @classmethod
    def of(
        cls, cells: Cells, types: Mapping[str, ColumnType], typed: Typed, among: Bools | None = None
    ) -> list["Strays"]:
        """Those that `typed` lost of `cells`, in the rows marked by `among`. Empty if none."""
        if not any(finding.code == "stray_cells" for finding in typed.findings):
            return []
        found = {}
        for name, type_ in types.items():
            values = typed.frame.get_column(name)
            if type_.kind in ("number", "date") and values.has_nulls():
                lost = values.is_null().to_numpy()
                rows = np.flatnonzero(lost if among is None else lost & among)
                keys = canonical_series(cells.frame.get_column(name).gather(rows))
                rows = rows[~keys.is_in(list(type_.missing_keys)).fill_null(True).to_numpy()]
                if len(rows):
                    found[name] = rows[cells.lines[rows].argsort(kind="stable")]
        if not found:
            return []
        kept = np.unique(np.concatenate([rows[:SHOWN_STRAYS] for rows in found.values()]))
        first = {name: kept.searchsorted(rows[:SHOWN_STRAYS]) for name, rows in found.items()}
        counts = {name: len(rows) for name, rows in found.items()}
        return [cls(counts, detached(cells.select(list(types)).take(kept)), first)]


def stray_totals(
    chunks: Sequence[Strays], types: Mapping[str, ColumnType], table: Cells
) -> list[Finding]:
    """What `convert` would say of all these chunks at once, which are of this `table`."""
    if not chunks:
        return []
    cells = Cells.concat([chunk.shown for chunk in chunks])
    if cells.name != table.name and cells.origins is None:
        cells = replace(cells, files=(cells.name,), origins=np.zeros(cells.n_rows, np.int32))
    starts = np.cumsum([0, *(chunk.shown.n_rows for chunk in chunks)])
    strays = {}
    for name in types:
        if total := sum(chunk.counts.get(name, 0) for chunk in chunks):
            own = [
                c.rows[name] + at for c, at in zip(chunks, starts, strict=False) if name in c.rows
            ]
            rows = np.concatenate(own)
            rows = rows[cells.lines[rows].argsort(kind="stable")]
            # The message counts its rows and shows the first few, so the last stands for the rest.
            strays[name] = np.pad(rows.astype(np.int32), (0, total - len(rows)), "edge")
    return stray_findings(cells, types, strays)
