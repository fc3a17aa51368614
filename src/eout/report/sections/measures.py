"""The table of measures: what was observed, the limit, and the interval that a paper prints."""

from eout.holdout.claims import certify
from eout.holdout.wording import rmse_and_r2
from eout.measures.evidence import finite
from eout.measures.registry import MEASURES, measures_for
from eout.report.blocks import Cell, Panel, Row, Table
from eout.report.downloads import measured_columns, numbers_csv
from eout.report.evaluation import Evaluation
from eout.report.measures import interval_text
from eout.results import Measured
from eout.text import capitalised, exact_percent, listed

MEANINGS = {
    "auc": "how often a random {} row outranks a random other row",
    "recall": "the share of {} rows that are flagged",
    "specificity": "the share of the other rows that are not flagged",
    "precision": "the share of flagged rows that are {}",
    "npv": "the share of unflagged rows that are not {}",
    "f1": "the harmonic mean of precision and recall",
    "balanced_accuracy": "the mean of the classes' recalls",
    "brier": "the mean squared error of the probabilities",
    "flagged": "the share of all rows predicted {}",
}


def measures_panel(tested: Evaluation) -> Panel | None:
    whole = [one for one in tested.measures if one.by is None]
    whole = whole if tested.held_out else _observed_only(tested)
    loss = _loss(tested) if tested.outcomes.decides else []
    valued = [one for one in (*loss, *whole) if one.observed is not None]
    if not valued:
        return None
    limits, level = any(one.limit is not None for one in valued), tested.claims.confidence
    shown = [True, True, limits, tested.held_out, True]
    head = ["Measure", "Observed", "Limit", f"{exact_percent(level)} interval", "n"]
    rows = [
        Row(
            [cell for cell, kept in zip(_cells(tested, one, own), shown, strict=True) if kept],
            marked=own and one.limit is not None,
        )
        for one in valued
        for own in [any(one is other for other in loss)]
    ]
    head = [name for name, kept in zip(head, shown, strict=True) if kept]
    table = Table(head, rows, numbers=numbers_csv(measured_columns(valued)))
    sentence = ""
    if tested.details is not None and tested.details.rmse is not None:
        sentence = f"Estimates: {rmse_and_r2(tested.details)}."
    return Panel("Measures", sentence, tables=[table], note=_note(tested, whole, limits=limits))


def _loss(tested: Evaluation) -> list[Measured]:
    """The certificate's own loss, with its limit as the certificate states it."""
    loss, certificate = tested.loss, tested.certificate
    (claim,) = certify(tested.outcomes, [loss], tested.claims.confidence)
    interval = None
    if tested.held_out and claim.observed is not None:
        interval = max(claim.interval[0], 0.0), finite(claim.interval[1])
    limit = certificate.upper if certificate is not None and tested.certified else None
    n, method = claim.evidence.n, claim.evidence.method
    return [Measured(loss.name, claim.observed, limit, "upper", interval, n, method, None)]


def _observed_only(tested: Evaluation) -> list[Measured]:
    outcomes = tested.outcomes
    return [
        Measured(one.key, found.observed(), None, one.side(), None, found.n, None, None)
        for one in measures_for(tested.claims, tested.loss, outcomes)
        if one.lacks(outcomes) is None
        for found in [one.evidence(outcomes)]
    ]


def _cells(tested: Evaluation, one: Measured, is_loss: bool) -> list[Cell]:
    measure, guarantee = MEASURES[one.name], tested.guarantee
    label = "" if tested.outcomes.positive is None else tested.label()
    title = tested.loss.described if is_loss else measure.title
    meaning = MEANINGS.get(one.name, "").format(label)
    limit = Cell("none", tone="faint") if one.limit is None else Cell(measure.bound(one.limit))
    if is_loss and one.limit is not None:
        meaning = "the certificate"
    elif guarantee is not None and guarantee.covers(one.name):
        limit = Cell(measure.bound(guarantee.value), "by the guarantee")
    if tested.certified and one.reason:
        meaning = "; ".join(filter(None, [meaning, one.reason]))
    return [
        Cell(capitalised(title), meaning),
        Cell(measure.amount(one.observed)),
        limit,
        Cell(interval_text(one) if one.interval else ""),
        Cell(f"{one.n:,}"),
    ]


def _note(tested: Evaluation, whole: list[Measured], *, limits: bool) -> str:
    notes = ["These are estimates, and nothing in this table is certified."]
    if limits:
        notes = ["Each interval is two-sided, and holds on its own."]
        if any(one.limit is not None for one in whole):
            limited = "The limits"
            if tested.certificate is not None:
                own = "and the guarantee each hold on their" if tested.guarantee else "holds on its"
                limited = f"The certificate {own} own. The other limits"
            notes.insert(0, f"{limited} hold together with {tested.sure}.")
        if tested.guarantee and tested.guarantee.met and tested.claims.seeks_threshold:
            notes.append("The limits allow for the threshold having been chosen on these rows.")
    notes.append(f"The column n counts the {tested.outcomes.draws.unit} that a measure rests on.")
    absent = [one for one in whole if one.observed is None and one.reason]
    for reason in dict.fromkeys(one.reason for one in absent):
        titles = listed([MEASURES[one.name].title for one in absent if one.reason == reason])
        notes.append(f"Not measured: {titles}, since {reason}.")
    return " ".join(notes)
