"""The hold-out's limit beside what the classical bounds would have said."""

import math

from eout.holdout.wording import draws_counted, method_name
from eout.measures.loss import Loss
from eout.report.blocks import Cell, Panel, Row, Section, Table
from eout.report.run import Capacity, FitRun
from eout.results import Certificate
from eout.theory.bounds import vc_penalty


def bounds_section(run: FitRun, capacity: Capacity | None) -> Section | None:
    """`capacity` is None where no VC bound applies."""
    if run.assessment is None or run.assessment.certificate is None:
        return None
    if run.claims.seeks_threshold:
        # Hoeffding's bound is for a model that was fixed before the hold-out was opened.
        return None
    lead = "These are for the model before its refit." if run.refitted else ""
    panel = _panel(run.assessment.certificate, run.loss, capacity)
    return Section("The limit beside the classical bounds", [panel], lead)


def _panel(certificate: Certificate, loss: Loss, capacity: Capacity | None) -> Panel:
    observed, upper, ceiling = certificate.observed, certificate.upper, loss.ceiling
    if observed is None or upper is None or not math.isfinite(ceiling):
        return Panel(
            sentence=(
                "Hoeffding's bound and the VC bound need a bounded loss, and regression errors "
                "have no bound. The certificate takes an order statistic of the held-out errors "
                "instead. With --tolerance or --range the loss is bounded."
            )
        )
    delta, n = 1 - certificate.confidence, certificate.n
    hoeffding = observed + ceiling * math.sqrt(-math.log(delta) / (2 * n))
    held = draws_counted(n, certificate.unit, "held-out")
    lines = [
        ("Hold-out", f"{method_name(certificate.method)}, {held}", upper, ""),
        ("Hoeffding", f"one-sided, one model, the same {held}", hoeffding, ""),
    ]
    sentence = (
        f"On the same {certificate.unit}, Hoeffding's inequality gives "
        f"{loss.amount(hoeffding, up=True)} where the hold-out's method gives "
        f"{loss.amount(upper, up=True)}."
    )
    note = "The VC bound applies only to the error rate of two classes on independent rows."
    if capacity is not None:
        limit = (capacity.error or 0) + vc_penalty(capacity.rows, capacity.dimension, delta)
        error = "taken as 0" if capacity.error is None else loss.amount(capacity.error)
        least, sign = ("at least ", "≥ ") if capacity.beyond else ("", "")
        basis = (
            f"{capacity.rows:,} training rows, training error {error}, VC dimension "
            f"{least}{capacity.dimension:,}"
        )
        lines.append(("VC bound", basis, limit, sign))
        sentence += (
            f" With no hold-out, the VC bound would give {least}"
            f"{loss.amount(limit, up=True)}{', which says nothing' if limit >= 1 else ''}."
        )
        note = (
            "The VC bound must allow for the whole search: linear models on all "
            f"{capacity.columns:,} columns, not only on those that were kept."
        )
        if capacity.beyond:
            note += (
                f" The search also tried {', '.join(capacity.beyond)}, which can only raise it, so "
                "the true VC bound is at least this large."
            )
    longest = min(max(line[2] for line in lines), ceiling) or 1.0
    rows = [
        Row(
            [
                Cell(name, how),
                Cell(sign + loss.amount(limit, up=True), bar=min(limit / longest, 1)),
            ],
            marked=name == "Hold-out",
        )
        for name, how, limit, sign in lines
    ]
    return Panel(sentence=sentence, tables=[Table(["Method", "Limit"], rows)], note=note)
