"""The one way in which a model meets rows: `apply`, on one chunk at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from eout.arrays import Bools
from eout.model.model import Model, Predictions
from eout.parallel.runner import Output
from eout.results import Finding
from eout.source.source import Source
from eout.table.cells import Cells
from eout.table.reading import renamed
from eout.table.schema import locate_columns, restyled_types
from eout.table.typed.notices import StrayCells
from eout.table.typed.types import ColumnType, Parsed, guess_findings, parse_cells
from eout.tallies import Tally, worded_by_column


@dataclass(frozen=True)
class Binding:
    """How a model reads the table of this name.

    `types` has the model's features and any other columns to parse. `columns` gives the table's
    own name for each of them.
    """

    model: Model
    table: str
    columns: Mapping[str, str]
    types: Mapping[str, ColumnType]


@dataclass(frozen=True)
class Applied:
    """A chunk as read and as parsed, with its chosen `rows`, their predictions and stray cells."""

    cells: Cells
    parsed: Parsed
    rows: pl.DataFrame
    predictions: Predictions
    strays: Sequence[StrayCells]


def apply(binding: Binding, cells: Cells, chosen: Bools | None = None) -> Applied:
    """Parse a chunk, and predict its `chosen` rows (by default all)."""
    parsed = parse_cells(renamed(cells, binding.columns), binding.types)
    frame, features = parsed.frame, set(binding.model.features)
    if chosen is not None:
        used = [column.filter(chosen) for column in frame if column.name in features]
        frame = pl.DataFrame(used or None, height=int(chosen.sum()))
    strays = parsed.tallies(binding.table, features, chosen)
    return Applied(cells, parsed, frame, binding.model.apply(frame), strays)


class Application:
    """One pass of a model over every row of a new table, whose columns it finds by its schema."""

    def __init__(self, source: Source, model: Model) -> None:
        head, trained = source.head, model.schema.columns
        found, notes = locate_columns(head, model.schema, model.features)
        # How numbers and dates are written is judged once, so that all chunks are read alike.
        parsed = (found[one.name] for one in trained if one.kind in ("number", "date"))
        as_text = any(head.frame.get_column(name).dtype == pl.String for name in parsed)
        types, units = restyled_types(source.spread() if as_text else head, trained, found)
        self._source, self._binding = source, Binding(model, head.name, found, types)
        self._notes = [*notes, *units]
        self._strays, self._tallies = list[StrayCells](), list[Tally[Any]]()

    def chunks(
        self, finish: Callable[[Applied], Output], also: Sequence[str] = ()
    ) -> Iterator[Output]:
        """`finish` of each chunk, in order. The chunk's cells include the columns in `also`."""
        columns = list(dict.fromkeys([*self._binding.columns.values(), *also]))
        work = partial(_finished, self._binding, finish)
        for strays, tallies, output in self._source.chunks(work, columns):
            self._strays += strays
            self._tallies += tallies
            yield output

    def findings(self) -> list[Finding]:
        """All that the pass noticed. It is complete after the last chunk."""
        types = self._binding.types
        return [
            *self._source.head.findings,
            *self._notes,
            *worded_by_column(self._strays, types),
            *guess_findings(types),
            *worded_by_column(self._tallies, types),
        ]


def _finished(
    binding: Binding, finish: Callable[[Applied], Output], cells: Cells
) -> tuple[Sequence[StrayCells], Sequence[Tally[Any]], Output]:
    applied = apply(binding, cells)
    return applied.strays, applied.predictions.tallies, finish(applied)
