"""Adding a batch to a record."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from eout.model.model import Model
from eout.monitoring.alarms import Alarm
from eout.monitoring.batch import Batch
from eout.monitoring.history import Period, extended, short
from eout.monitoring.losses import Scaled
from eout.monitoring.record import Record
from eout.monitoring.repeats import has_key, with_key
from eout.results import Finding


def updated(
    record: Record, model: Model, batch: Batch, table: str, seed: Sequence[int]
) -> tuple[Record, list[Finding]]:
    """The record with the batch's rows and its labels, unless either was counted before."""
    if not batch.rows:
        return record, [Finding("empty_batch", None, f"{table} has no rows, so nothing was added.")]
    new_rows = not has_key(record.counted, batch.key)
    new_labels = bool(batch.labelled[-1]) and not has_key(record.labelled, batch.key)
    if not (new_rows or new_labels):
        labels = ""
        if batch.labelled[-1]:
            labels = " A batch's labels are taken only once, so any later ones are not counted."
        message = (
            f"The rows of {table} were counted before, so nothing was added.{labels} If they are "
            "new rows that merely look the same, give each an id in a column of its own."
        )
        return record, [Finding("repeated_batch", None, message)]
    first_row, findings = record.rows, []
    if new_rows:
        record = _with_rows(record, model, batch, seed)
    else:
        message = f"The rows of {table} were counted before, so only their labels were added."
        findings.append(Finding("repeated_batch", None, message))
        # The record does not know where those rows stood, so an alarm is raised at its last row.
        first_row = record.rows - 1
        batch = dataclasses.replace(batch, ends=np.ones_like(batch.ends))
    if new_labels:
        record = _with_labels(record, model, batch, first_row)
    drift = (
        watch.evidence(delta)
        for watch, delta in zip(record.drift, record.drift_deltas, strict=True)
    )
    period = Period(
        batch.rows if new_rows else 0,
        int(batch.labelled[-1]) if new_labels else 0,
        float(batch.loss[-1]) if new_labels else 0.0,
        short(record.error.evidence(record.error_delta)) if record.error else 0.0,
        short(max(drift, default=0.0)),
        short(record.drift[-1].psi or 0.0) if record.drift else 0.0,
    )
    return replace(record, history=extended(record.history, period)), findings


def _with_rows(record: Record, model: Model, batch: Batch, seed: Sequence[int]) -> Record:
    uniforms = np.random.default_rng(seed).random(len(batch.all_marked))
    standing = {alarm.column for alarm in record.alarms if alarm.kind == "drift"}
    watches, alarms, first = [], list[Alarm | None](), 0
    for before, delta in zip(record.drift, record.drift_deltas, strict=True):
        own = slice(first, first := first + len(before.marked))
        counts = batch.draws, batch.marked[:, own], uniforms[own]
        watch = before.after(*counts)
        if watch.evidence(delta) >= 1 and watch.usual.column not in standing:
            alarms.append(before.alarm(model, record.rows + batch.ends - 1, *counts, delta))
        latest = batch.all_marked[own].astype(int).tolist()
        watches.append(replace(watch, latest=latest, latest_rows=batch.rows))
    return replace(
        record,
        rows=record.rows + batch.rows,
        batches=record.batches + 1,
        alarms=_in_order(record, alarms),
        drift=watches,
        counted=with_key(record.counted, batch.key),
    )


def _with_labels(record: Record, model: Model, batch: Batch, first_row: int) -> Record:
    assert record.error is not None
    scaled = Scaled.of(model, record.error.upper)
    watch, alarm = record.error.after(batch, scaled, record.error_delta, first_row)
    stands = any(one.kind == "error" for one in record.alarms)
    alarms = _in_order(record, [] if stands else [alarm])
    return replace(
        record, error=watch, alarms=alarms, labelled=with_key(record.labelled, batch.key)
    )


def _in_order(record: Record, new: Sequence[Alarm | None]) -> list[Alarm]:
    return sorted([*record.alarms, *filter(None, new)], key=lambda alarm: alarm.row)
