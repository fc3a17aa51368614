"""The page of a record, with its history drawn."""

from collections.abc import Iterator, Sequence

import numpy as np

from eout.arrays import Floats
from eout.model.model import Model
from eout.monitoring.drift import mark_names, subject
from eout.monitoring.error import amount
from eout.monitoring.history import MOST_PERIODS
from eout.monitoring.losses import Scaled
from eout.monitoring.record import Record
from eout.monitoring.status import Monitoring, headline
from eout.palette import BLUE, GREEN, GREY, RED
from eout.report.blocks import Cell, Chart, Page, Panel, Row, Section, Table
from eout.report.page import document
from eout.report.svg.axes import Scale
from eout.report.svg.charts import chart, in_percent
from eout.report.svg.plot import Series, Style
from eout.report.units import cut
from eout.text import capitalised, counted, percent, quoted

MOST_ROWS_SHOWN = 15
# Evidence is drawn on a logarithmic scale, between these powers of ten.
LEAST_POWER, GREATEST_POWER = -6, 2


def page_of(status: Monitoring, record: Record, model: Model) -> str:
    word, sentence = headline(status)
    sections = [
        _alarms(status),
        Section("History", list(_history(record, model))) if record.history else None,
        _columns(status, record, model),
        _notices(status),
        _assumptions(model),
    ]
    return document(
        Page(
            title=f"Monitoring {quoted(cut(model.target))}",
            subtitle="eout monitor",
            verdict="warning" if status.alarms else "learned",
            verdict_words=word,
            statement=capitalised(sentence),
            reason=status.statement,
            warnings=(),
            figures=list(_figures(status, record, model)),
            facts=[
                ("Model", f"{model.learner} on {counted(len(model.features), 'column')}"),
                ("Error", status.error.statement if status.error else "not watched"),
                ("Digest", status.model_digest),
            ],
            sections=list(filter(None, sections)),
        )
    )


def _figures(status: Monitoring, record: Record, model: Model) -> Iterator[tuple[str, str, str]]:
    yield "Rows", f"{status.rows:,}", f"in {counted(status.batches, 'batch', 'batches')}"
    if (watch := record.error) is not None and watch.n:
        scaled = Scaled.of(model, watch.upper)
        limit = f"the limit is {amount(scaled, scaled.limit, up=True)}"
        yield capitalised(scaled.title), amount(scaled, watch.total / watch.n), limit
    if status.drift and status.drift[-1].psi is not None:
        yield "PSI of the score", f"{status.drift[-1].psi:.3f}", "latest batch; an estimate"
    yield "Alarms", str(len(status.alarms)), "each stands for good" if status.alarms else "so far"


def _alarms(status: Monitoring) -> Section | None:
    messages = [alarm.message for alarm in status.alarms]
    return Section("Alarms", [Panel(items=messages)]) if messages else None


def _history(record: Record, model: Model) -> Iterator[Panel]:
    periods = record.history
    rows = np.cumsum([period.rows for period in periods]).astype(float)
    across = Scale.linear("rows so far", [0, rows[-1]])
    style: Style = "marked" if len(periods) <= 30 else "line"

    def level(value: float, name: str) -> Series:
        return Series([across.low, across.high], [value, value], RED, "dashed", name)

    labelled = np.array([period.labelled for period in periods])
    known = labelled > 0
    if record.error is not None and known.any():
        scaled = Scaled.of(model, record.error.upper)
        means = np.array([period.loss for period in periods])[known] / labelled[known] * scaled.unit
        limit = scaled.limit * scaled.unit
        up = Scale.linear(scaled.title, [0, limit, *means], in_percent if scaled.is_share else None)
        series = [level(limit, "limit"), Series(rows[known], means, BLUE, style, "labelled rows")]
        yield Panel(
            "Error",
            "A batch can pass the limit by chance. An alarm takes more than chance explains.",
            [chart(series, across, up, f"The {scaled.title} of each batch, and its limit")],
            wide=False,
        )
    series = [level(0, "alarm")]
    if known.any():
        errors = _powers([period.error_evidence for period in periods])
        series.append(Series(rows[known], errors[known], BLUE, style, "error"))
    if record.drift:
        drifts = _powers([period.drift_evidence for period in periods])
        series.append(Series(rows, drifts, GREEN, style, "drift"))
    yield Panel(
        "Evidence of a change",
        "An alarm is raised when the evidence reaches 1. For drift, the strongest is drawn.",
        [_evidence_chart(series, across)],
        wide=False,
    )
    if record.drift:
        psi = [period.psi for period in periods]
        up = Scale.linear("PSI", [0, 0.12, *psi])
        custom = Series([across.low, across.high], [0.1, 0.1], GREY, "dashed", "customary 0.1")
        series = [custom, Series(rows, psi, GREEN, style, "score")]
        yield Panel(
            "Stability of the score",
            "The population stability index (PSI) is an estimate, and raises no alarm. Chance "
            "alone makes it large in a small batch.",
            [
                chart(
                    series, across, up, "The population stability index of the score in each batch"
                )
            ],
            note=f"Beyond {MOST_PERIODS} batches, neighbours are joined."
            if record.batches > MOST_PERIODS
            else "",
            wide=False,
        )


def _powers(evidence: Sequence[float]) -> Floats:
    return np.asarray(np.log10(np.clip(evidence, 10.0**LEAST_POWER, 10.0**GREATEST_POWER)))


def _evidence_chart(series: Sequence[Series], across: Scale) -> Chart:
    ticks = {-6.0: "≤ 1e-6", -4.0: "0.0001", -2.0: "0.01", 0.0: "1", 2.0: "≥ 100"}
    up = Scale("evidence", LEAST_POWER - 0.3, GREATEST_POWER + 0.3, ticks)
    return chart(series, across, up, "The evidence of a higher error and of drift after each batch")


def _columns(status: Monitoring, record: Record, model: Model) -> Section | None:
    raised = {alarm.column: alarm.row for alarm in status.alarms if alarm.kind == "drift"}
    watches = [watch for watch in record.drift if watch.latest_rows]
    watches.sort(key=lambda one: (one.usual.column not in raised, -(one.psi or 0)))
    rows = []
    for watch in watches:
        usual, psi = watch.usual, watch.psi or 0
        now = np.divide(watch.latest, watch.latest_rows)
        mark = int(np.abs(now - usual.mark_shares).argmax())
        change = (
            f"{mark_names(usual, model)[mark]}: {percent(usual.mark_shares[mark])} to "
            f"{percent(now[mark])}"
        )
        name = capitalised(subject(usual, model)) if usual.column is None else cut(usual.column)
        alarm = (
            f"row {raised[usual.column]:,}"
            if usual.column in raised
            else Cell("none", tone="faint")
        )
        cells = [Cell(name, change), Cell(f"{psi:.3f}", bar=min(psi / 0.5, 1)), alarm]
        rows.append(Row(cells, marked=usual.column in raised))
    if not rows:
        return None
    head, rest = ["Column, and its largest change", "PSI", "Alarm"], rows[MOST_ROWS_SHOWN:]
    tables = [Table(head, rows[:MOST_ROWS_SHOWN])]
    if rest:
        tables.append(Table(head, rest, folded=counted(len(rest), "more column")))
    against = "the development rows" if model.usual else "the first batch"
    lead = (
        f"The latest batch, of {counted(watches[0].latest_rows, 'row')}, against {against}. Drift "
        "alone is not harm: the model may do as well on the new rows as on the old."
    )
    note = "The PSI's bins end at the 10th, 50th and 90th percentiles, or are the common levels."
    return Section("Drift", [Panel(tables=tables, note=note)], lead)


def _notices(status: Monitoring) -> Section | None:
    messages = [finding.message for finding in status.findings]
    return Section("Notices", [Panel(items=messages)]) if messages else None


def _assumptions(model: Model) -> Section:
    draws = "Rows are independent of each other, and each is sent in only one batch."
    if model.groups is not None:
        draws = (
            f"The groups of {quoted(model.groups)} are independent of each other, and each is sent "
            "in only one batch."
        )
    items = [
        draws,
        "Which rows get labels does not depend on whether the model erred on them.",
        "Which rows go into which batch does not depend on their values. Their order within a "
        "batch does not matter.",
    ]
    return Section("What the guarantee assumes", [Panel(items=items)])
