"""The parts of a streamed table. Any process can read one without the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from eout.errors import InputError
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.csv.body import Body, read_body
from eout.table.csv.dialect import CsvDialect
from eout.table.csv.reader import body_cells, form_of
from eout.table.decoding import to_utf8
from eout.table.folders import FolderContext
from eout.table.formats.detection import file_cells
from eout.table.formats.parquet import ParquetTable, reading_parquet
from eout.table.layout import Expected
from eout.table.locations import read_bytes
from eout.table.names import distinct_names, match_names
from eout.table.options import ReadOptions
from eout.table.reading import aligned, renamed
from eout.table.trimming import blank


@dataclass(frozen=True)
class FilePart:
    """A whole file. `names` are the table's columns, and `path` is absolute.

    Its cells take about `memory` bytes. `first` names the file that the columns come from.
    """

    name: str
    path: Path
    options: ReadOptions
    expected: Expected | None
    names: tuple[str, ...]
    memory: int
    first: str
    context: FolderContext

    def read(self, columns: Sequence[str] | None = None) -> Cells:
        """This part's rows: the given columns, or all, under the table's names."""
        return self._columns(self.names if columns is None else columns)

    def _columns(self, wanted: Sequence[str]) -> Cells:
        return aligned(self.context.added_to(self.cells()), self.names, self.first).select(wanted)

    def cells(self) -> Cells:
        return file_cells(self.path, self.options, self.expected, self.name)


@dataclass(frozen=True)
class ParquetRows(FilePart):
    """Some rows of a Parquet file."""

    start: int
    count: int

    def _columns(self, wanted: Sequence[str]) -> Cells:
        """Reads only the wanted columns. The file's other columns were checked when it was cut."""
        with reading_parquet(self.name):
            table = ParquetTable.of(self.path, self.name, self.options, self.expected)
            names = distinct_names(table.scan.collect_schema().names())
            needed = set(match_names(wanted, names).values()) or {names[0]}
            chosen = [pl.nth(i).alias(name) for i, name in enumerate(names) if name in needed]
            cells = table.cells(table.scan.slice(self.start, self.count).select(chosen))
        cells = self.context.added_to(cells)
        found = match_names(wanted, cells.columns)
        if len(found) < len(set(wanted)):
            raise changed(self.name)
        cells = renamed(cells, {name: found[name] for name in wanted})
        return replace(cells, lines=cells.lines + self.start)


@dataclass(frozen=True)
class TextStretch(FilePart):
    """The records between two byte offsets of delimited text."""

    dialect: CsvDialect
    encoding: str | None
    used: tuple[int, ...]
    native: bool
    findings: tuple[Finding, ...]
    start: int
    end: int
    first_line: int
    is_last: bool
    _detected: list[tuple[str, list[Finding]]] = field(
        default_factory=list, init=False, compare=False
    )
    """The encoding that the first pass found, which saves the later ones from looking again."""

    def cells(self) -> Cells:
        data = read_bytes(self.path, self.end - self.start, self.start)
        known, earlier = self._detected[0] if self._detected else (self.encoding, [])
        text, encoding, guesses = to_utf8(data, self.name, known, self.first_line)
        guesses = guesses or earlier
        self._detected[:] = [(encoding, guesses)]
        body = read_body(
            text, self.dialect, self.name, skip=0, first_line=self.first_line, native=self.native
        )
        self._check_unused(body)
        form = form_of(self.dialect) | {"encoding": encoding}
        header, findings = self.dialect.header, (*guesses, *self.findings)
        return body_cells(
            body, header, self.used, self.name, self.options, form, findings, last=self.is_last
        )

    def _check_unused(self, body: Body) -> None:
        for position in set(range(self.dialect.width)).difference(self.used):
            filled = ~blank(body.frame.to_series(position))
            if filled.any():
                raise InputError(
                    f"{self.name}, line {body.lines[filled.argmax()]}: column {position + 1} has a "
                    "value, but no name and none in the first rows. Name it in a header."
                )


def changed(name: str) -> InputError:
    """The error for a file that is no longer what it was when the run began."""
    return InputError(f"{name} changed while eout was reading it. Run again once it is complete.")
