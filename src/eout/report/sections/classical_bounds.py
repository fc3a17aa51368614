"""The hold-out's limit beside what the classical bounds would have said."""

import math
from dataclasses import dataclass

from eout.holdout.wording import amount, draws_counted, method_name
from eout.report.blocks import Cell, Panel, Row, Table
from eout.results import Certificate
from eout.theory.bounds import vc_penalty


@dataclass(frozen=True)
class Capacity:
    """What a VC bound must pay for.

    Linear separators on all the `columns` offered have this `dimension`. The learners `beyond`
    were tried too, and can do more. The model has this `error` on `rows` training rows; if it is
    one of those, the error may be None, which counts as 0.
    """

    columns: int
    dimension: int
    beyond: tuple[str, ...]
    error: float | None
    rows: int


def bounds_panel(certificate: Certificate, ceiling: float, capacity: Capacity | None) -> Panel:
    """`ceiling` is the largest loss of a row. `capacity` is None where no VC bound applies."""
    observed, upper, kind = certificate.observed, certificate.upper, certificate.loss
    if observed is None or upper is None or not math.isfinite(ceiling):
        return Panel(
            sentence=(
                "Hoeffding's and the VC bound need a loss with a largest value, which an error in "
                "a number lacks. The certificate takes an order statistic of the held-out errors "
                "instead. With --tolerance or --range the loss has a largest value."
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
        f"{amount(hoeffding, kind, up=True)} where the hold-out's method gives "
        f"{amount(upper, kind, up=True)}."
    )
    note = "The VC bound is for two classes, the plain error rate and independent rows."
    if capacity is not None:
        limit = (capacity.error or 0) + vc_penalty(capacity.rows, capacity.dimension, delta)
        error = "left out" if capacity.error is None else amount(capacity.error, kind)
        basis = (
            f"{capacity.rows:,} training rows, their error {error}, VC dimension "
            f"{'at least ' * bool(capacity.beyond)}{capacity.dimension:,}"
        )
        lines.append(("VC bound", basis, limit, "≥ " * bool(capacity.beyond)))
        sentence += (
            f" With no hold-out, the VC bound would give {'at least ' * bool(capacity.beyond)}"
            f"{amount(limit, kind, up=True)}{', which says nothing' * (limit >= 1)}."
        )
        note = (
            "The VC bound pays for the whole search: linear models on all "
            f"{capacity.columns:,} columns, not only on those that were kept."
        )
        if capacity.beyond:
            note += (
                f" The search also tried {', '.join(capacity.beyond)}, which can only raise it, so "
                "the figure is a floor under the bound and no limit itself."
            )
    longest = min(max(line[2] for line in lines), ceiling) or 1.0
    rows = [
        Row(
            [
                Cell(name, how),
                Cell(sign + amount(limit, kind, up=True), bar=min(limit / longest, 1)),
            ],
            marked=name == "Hold-out",
        )
        for name, how, limit, sign in lines
    ]
    return Panel(sentence=sentence, tables=[Table(["Method", "Limit"], rows)], note=note)
