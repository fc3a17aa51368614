"""A saved model applied to a streamed table, with the answers that it would give in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from eout.model.model import Model, Predictions
from eout.model.unseen import Unseen, unseen_findings
from eout.parallel.runner import Output
from eout.results import Finding
from eout.source.streamed import Streamed
from eout.source.totals import Strays, detached, stray_totals
from eout.table.cells import Cells
from eout.table.reading import renamed
from eout.table.schema import Schema, locate_columns, read_with_schema, restyled_types
from eout.table.typed.types import ColumnType, convert

# How numbers and dates are written is judged once, on so many rows from each of so many parts.
WITNESS_ROWS, WITNESS_PARTS = 2500, 8


@dataclass(frozen=True)
class _Reading:
    """The table's column for each of the model's, and how to read it."""

    model: Model
    found: dict[str, str]
    types: dict[str, ColumnType]


@dataclass(frozen=True)
class Applied:
    """A chunk as it was read, the model's columns of it as typed, and the answers."""

    cells: Cells
    typed: pl.DataFrame
    predictions: Predictions


class Application:
    """`findings` are complete once `chunks` has been gone through."""

    def __init__(self, source: Streamed, model: Model) -> None:
        schema, self._source = model.schema, source
        found = columns_of(source.head, schema, model.features)
        cells = _witness(source, schema, found)
        self._reading = _Reading(model, found, restyled_types(cells, schema.columns, found))
        said = read_with_schema(replace(cells, findings=()), schema).findings
        self._notes = [finding for finding in said if finding.code != "stray_cells"]
        self._strays: list[Strays] = []
        self._unseen: list[Unseen] = []

    def chunks(
        self, finish: Callable[[Applied], Output], also: Sequence[str] = ()
    ) -> Iterator[Output]:
        """`finish` of each chunk, in order. Its cells have the columns `also`."""
        columns = list(dict.fromkeys([*self._reading.found.values(), *also]))
        work = partial(_apply, self._reading, finish)
        for strays, unseen, outcome in self._source.chunks(work, columns):
            self._strays += strays
            self._unseen.append(unseen)
            yield outcome

    def findings(self) -> list[Finding]:
        head, reading = self._source.head, self._reading
        return [
            *head.findings,
            *self._notes,
            *stray_totals(self._strays, reading.types, head),
            *unseen_findings(reading.model.features, self._unseen),
        ]


def columns_of(head: Cells, schema: Schema, names: Sequence[str]) -> dict[str, str]:
    """The table's column for each of these names from a model's training table."""
    return locate_columns(head, schema, names)[0]


def _witness(source: Streamed, schema: Schema, found: dict[str, str]) -> Cells:
    """Rows from all over the table if any numbers or dates come as text, and else its head."""
    head = source.head
    written = (found[one.name] for one in schema.columns if one.kind in ("number", "date"))
    if all(head.frame.schema[name] != pl.String for name in written):
        return head
    chunks = source.chunks(_spread, head.columns, every=-(-source.n_parts // WITNESS_PARTS))
    return replace(Cells.concat(list(chunks)), name=head.name)


def _spread(cells: Cells) -> Cells:
    size = min(cells.n_rows, WITNESS_ROWS)
    return detached(cells.take(np.sort(np.random.default_rng(0).choice(cells.n_rows, size, False))))


def _apply(
    reading: _Reading, finish: Callable[[Applied], Output], cells: Cells
) -> tuple[list[Strays], Unseen, Output]:
    named = renamed(cells, reading.found)
    typed = convert(named, reading.types)
    predictions = reading.model.apply(typed.frame)
    outcome = finish(Applied(cells, typed.frame, predictions))
    return Strays.of(named, reading.types, typed), predictions.unseen, outcome
