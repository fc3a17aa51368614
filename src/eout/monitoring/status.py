"""What `eout monitor` returns and prints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from eout.model.model import Model
from eout.monitoring.alarms import Alarm
from eout.monitoring.error import amount
from eout.monitoring.losses import Scaled
from eout.monitoring.record import Record
from eout.report.terminal.lines import block, line
from eout.results import Finding
from eout.text import counted, exact_percent, listed, quoted, wrapped

VERSION = 1
MOST_ALARMS_PRINTED = 5


@dataclass(frozen=True)
class ErrorStatus:
    """The `observed` mean of a quantity on `n` labelled rows or groups, beside its `limit`."""

    quantity: str
    n: int
    observed: float | None
    limit: float
    certified: bool
    evidence: float
    statement: str


@dataclass(frozen=True)
class DriftStatus:
    """`column` is None for the score. `psi` is an estimate for the latest batch."""

    column: str | None
    psi: float | None
    evidence: float


@dataclass(frozen=True, repr=False)
class Monitoring:
    """A record after its latest batch. An alarm is raised when an `evidence` reaches 1, and stands
    for good. `statement` gives the chance of a false one."""

    version: int
    rows: int
    batches: int
    alarms: tuple[Alarm, ...]
    error: ErrorStatus | None
    drift: tuple[DriftStatus, ...]
    confidence: float
    statement: str
    model_digest: str
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `eout monitor --json`."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))

    def __repr__(self) -> str:
        return "\n".join(_summary(self))


def status_of(record: Record, model: Model, findings: Sequence[Finding]) -> Monitoring:
    drift = tuple(
        DriftStatus(watch.usual.column, watch.psi, watch.evidence(delta))
        for watch, delta in zip(record.drift, record.drift_deltas, strict=True)
    )
    return Monitoring(
        VERSION,
        record.rows,
        record.batches,
        tuple(record.alarms),
        _error_status(record, model),
        drift,
        record.confidence,
        _guarantee(record),
        record.model_digest,
        tuple(findings),
    )


def _error_status(record: Record, model: Model) -> ErrorStatus | None:
    watch = record.error
    if watch is None:
        return None
    scaled = Scaled.of(model, watch.upper)
    limit = f"{watch.whose} limit is {amount(scaled, scaled.limit, up=True)}"
    words = f"no labels yet for the {scaled.title}; {limit}"
    if watch.n:
        draws = counted(watch.n, "labelled group" if model.groups else "labelled row")
        words = f"the {scaled.title} is {amount(scaled, watch.total / watch.n)} on {draws}; {limit}"
        if watch.total > watch.n * scaled.limit and all(
            one.kind != "error" for one in record.alarms
        ):
            words += ", but the excess is too small for an alarm so far"
    return ErrorStatus(
        scaled.title,
        watch.n,
        watch.total / watch.n * scaled.unit if watch.n else None,
        watch.upper if scaled.loss.is_mean else scaled.limit,
        watch.certified is not None,
        watch.evidence(record.error_delta),
        words,
    )


def _guarantee(record: Record) -> str:
    def rest(confidence: float) -> str:
        return exact_percent(round(1 - confidence, 14))

    risk = rest(record.confidence)
    words = f"The chance of any false alarm, however long this runs, is at most {risk}."
    if record.error is not None and record.error.certified is not None:
        words += (
            " An error alarm can also mean that the certificate was wrong from the start, which "
            f"has a chance of at most {rest(record.error.certified)}."
        )
    return words


def headline(status: Monitoring) -> tuple[str, str]:
    """A word for the state of the record, and the sentence that follows it."""
    seen = f"{counted(status.rows, 'row')} in {counted(status.batches, 'batch', 'batches')}"
    if not status.alarms:
        return "No alarm", f"there is no clear change after {seen}."
    drifted = [_name(one.column) for one in status.alarms if one.kind == "drift"]
    parts = ["the error has passed its limit"] if len(drifted) < len(status.alarms) else []
    if drifted:
        names = " and ".join(drifted) if len(drifted) == 2 else listed(drifted, most=3)
        parts.append(f"there is drift in {names}")
    return "Alarm", f"{', and '.join(parts)}, after {seen}."


def _name(column: str | None) -> str:
    return "the score" if column is None else quoted(column, 40)


def _summary(status: Monitoring) -> Iterator[str]:
    yield wrapped(": ".join(headline(status)))
    yield ""
    alarms = sorted(status.alarms, key=lambda alarm: alarm.kind != "error")
    messages = [alarm.message for alarm in alarms[:MOST_ALARMS_PRINTED]]
    if more := len(alarms) - len(messages):
        messages.append(f"The report has {counted(more, 'more alarm')}.")
    yield from block("Alarms", messages)
    yield line("Error", status.error.statement if status.error else "not watched")
    measured = sorted(
        (one for one in status.drift if one.psi is not None), key=lambda one: -(one.psi or 0)
    )
    if measured:
        largest = ", ".join(f"{one.psi:.3f} for {_name(one.column)}" for one in measured[:3])
        yield line(
            "PSI",
            f"{largest} (the largest population stability indices of the latest batch; estimates)",
        )
    yield line("Assurance", status.statement)
