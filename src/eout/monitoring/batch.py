"""One pass over a batch, which reduces it to the counts that the tests need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from eout.applying.application import Application, Applied
from eout.arrays import Array, Bools, Floats, Ints
from eout.errors import InputError
from eout.holdout.origin import Origin
from eout.holdout.split import group_keys, group_names
from eout.keys import Keys
from eout.model.model import Model
from eout.model.reference import marks_of, one_of_each, scores
from eout.model.usual import Usual
from eout.monitoring.baseline import Baseline
from eout.monitoring.losses import Scaled, UnknownLabels
from eout.monitoring.repeats import BatchKey, row_hashes
from eout.monitoring.steps import Steps
from eout.results import Finding
from eout.source.source import Source
from eout.table.names import match_names
from eout.table.reading import renamed
from eout.table.schema import locate_columns, restyled_types
from eout.table.typed.types import ColumnType, parse_cells
from eout.tallies import Tally, worded
from eout.text import listed, quoted


@dataclass(frozen=True)
class Batch:
    """Running totals, of which entry i covers the first `ends[i]` rows and the last covers all.

    Of `draws` independent rows, `marked` have each mark. `labelled` independent draws have the
    total scaled `loss`. `all_marked` counts the marks in every row. `key` identifies the rows.
    """

    ends: Ints
    draws: Floats
    marked: Floats
    labelled: Floats
    loss: Floats
    all_marked: Floats
    key: bytes
    findings: Sequence[Finding]

    @property
    def rows(self) -> int:
        return int(self.ends.max(initial=0))


@dataclass(frozen=True)
class Reading:
    """What is read from each chunk. `target` and `groups` are the batch's own column names."""

    model: Model
    origin: Origin | None
    usuals: Sequence[Usual]
    scaled: Scaled | None
    table: str
    target: str | None
    target_type: ColumnType
    groups: str | None

    @property
    def n_marks(self) -> int:
        return sum(len(usual.mark_shares) for usual in self.usuals)


@dataclass(frozen=True)
class _Chunk:
    marks: Array  # packed, in the shape (marks / 8, rows)
    drawn: Bools
    losses: Floats  # NaN where there is none
    groups: Keys | None
    hashes: Keys
    known: Array  # the distinct prints that match rows of the model's own run
    labels: int
    tallies: Sequence[Tally[Any]]


def reading_of(
    source: Source,
    baseline: Baseline,
    usuals: Sequence[Usual],
    scaled: Scaled | None,
    target: str | None,
) -> Reading:
    head, model, groups = source.head, baseline.model, None
    type_ = model.schema.target
    if target is not None:
        target = head.column(target)
    else:
        with suppress(InputError):
            target = locate_columns(head, model.schema, [*model.features, type_.name])[0][
                type_.name
            ]
    if target is not None and scaled is not None:
        written = not model.classes and not head.frame.schema[target].is_numeric()
        cells = source.spread() if written else head
        type_ = restyled_types(cells, [type_], {type_.name: target})[0][type_.name]
    if model.groups is not None:
        groups = match_names([model.groups], head.columns).get(model.groups)
        if groups is None:
            raise InputError(
                f"{head.name} has no column {quoted(model.groups)}, which tied the model's "
                "training rows together. Add it; a row number will do if the rows are independent."
            )
    return Reading(model, baseline.origin, usuals, scaled, head.name, target, type_, groups)


def read_batch(
    source: Source, reading: Reading, seed: Sequence[int], spent: Ints, earlier: bytes
) -> Batch:
    """`spent` are the positions of rows that chose the cuts, which the drift tests leave out.
    `earlier` holds the keys of earlier batches."""
    application = Application(source, reading.model)
    chunks = application.chunks(partial(_chunk, reading), source.head.columns)
    if reading.groups is not None:
        chunks = _by_group(list(chunks), seed, spent=len(spent) > 0)
    steps, losses = Steps(1 + reading.n_marks), Steps(2)
    key = BatchKey(earlier)
    all_marked, labels, tallies = np.zeros(reading.n_marks), 0, list[Tally[Any]]()
    known = np.empty(0, np.uint32)
    for chunk in chunks:
        marks = np.unpackbits(chunk.marks, axis=0, count=reading.n_marks).view(bool)
        drawn = chunk.drawn & ~np.isin(steps.rows + np.arange(len(chunk.drawn)), spent)
        steps.add(np.vstack([drawn, marks & drawn]))
        losses.add(np.vstack([~np.isnan(chunk.losses), np.nan_to_num(chunk.losses)]))
        all_marked += marks.sum(axis=1)
        key.add(chunk.hashes)
        known = np.union1d(known, chunk.known)
        labels += chunk.labels
        tallies += chunk.tallies
    _check_labels(reading, tallies, labels)
    if 0 < key.old_rows < steps.rows:
        raise InputError(
            f"{reading.table} begins with the {key.old_rows:,} rows of an earlier batch. Counting "
            "them twice could raise a false alarm, so nothing was added. Send only the rows after "
            "them, and send late labels for old rows as a batch of their own."
        )
    if reading.origin is not None:
        _check_new(reading.origin, source, steps.rows, known)
    counts, (labelled, loss) = steps.totals, losses.totals.T
    findings = [*application.findings(), *worded(tallies)]
    return Batch(
        steps.ends, counts[:, 0], counts[:, 1:], labelled, loss, all_marked, key.value, findings
    )


def _chunk(reading: Reading, chunk: Applied) -> _Chunk:
    model, cells, rows = reading.model, chunk.cells, chunk.cells.n_rows
    marks = marks_of(reading.usuals, chunk.rows, scores(model, chunk.predictions))
    losses, tallies = np.full(rows, np.nan), list[Tally[Any]]()
    if reading.target is not None and reading.scaled is not None:
        name = reading.target
        parsed = parse_cells(renamed(cells, {name: name}), {name: reading.target_type})
        truth = parsed.frame.get_column(name)
        losses, unknown = reading.scaled.per_row(truth, chunk.predictions.values, model.class_keys)
        tallies = [*parsed.tallies(reading.table), *unknown]
    known = np.empty(0, np.uint32)
    if reading.origin is not None:
        known = np.unique(reading.origin.known_prints(chunk.rows, tuple(model.features)))
    return _Chunk(
        np.packbits(np.vstack([np.empty((0, rows), bool), *marks]), axis=0),
        np.ones(rows, bool),
        losses,
        None if reading.groups is None else group_keys(group_names(cells, reading.groups), 0),
        row_hashes(cells, reading.target),
        known,
        int(np.count_nonzero(~np.isnan(losses))),
        tallies,
    )


def _by_group(chunks: list[_Chunk], seed: Sequence[int], *, spent: bool) -> Iterator[_Chunk]:
    """The chunks with one drawn row in each group, which carries the group's mean loss."""
    keys = np.concatenate([chunk.groups for chunk in chunks if chunk.groups is not None])
    losses = np.concatenate([chunk.losses for chunk in chunks])
    group, drawn = np.unique(keys, return_inverse=True)[1], one_of_each(keys, seed)
    with np.errstate(invalid="ignore"):
        means = np.bincount(group, np.nan_to_num(losses)) / np.bincount(group, ~np.isnan(losses))
    losses, first = np.where(drawn, means[group], np.nan), 0
    for chunk in chunks:
        own = slice(first, first := first + len(chunk.drawn))
        # Rows that chose the cuts may share a group with any other row.
        yield replace(chunk, drawn=drawn[own] & (not spent), losses=losses[own])


def _check_new(origin: Origin, source: Source, rows: int, known: Array) -> None:
    """Each `known` print counts once. A fault that makes all rows alike, and like one training row,
    is then drift to be reported, and no reason to refuse the batch."""
    if cause := origin.trained_on(source, rows, known) or origin.tested_on(source, rows, known):
        raise InputError(
            f"{source.head.name} {cause}. Old rows would distort the record, so nothing was added. "
            "Send only new rows. If these are new and merely alike, monitor a copy of model.json "
            "in another folder, with --max-error."
        )


def _check_labels(reading: Reading, tallies: Sequence[Tally[Any]], labels: int) -> None:
    unknown = [one for one in tallies if isinstance(one, UnknownLabels)]
    if not unknown:
        return
    total = sum(unknown[1:], unknown[0])
    if total.count == labels:
        known = listed([quoted(label, 30) for label in reading.model.classes], most=3)
        raise InputError(
            f"{reading.table}, column {quoted(reading.target)} ({total.shown}) shares no label "
            f"with the model ({known}). Name the right column with --target, or write it in the "
            "model's labels."
        )
