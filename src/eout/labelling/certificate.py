"""`eout certify DIR`: the certificate, or the comparison, from a filled sheet."""

import math
import os
from dataclasses import replace

import numpy as np

from eout.arrays import Ints
from eout.bounds.anytime import greatest_log_wealth
from eout.bounds.paired import sign_p_value
from eout.checks import check_confidence
from eout.errors import InputError
from eout.holdout.gate import check_max_error, unmet
from eout.holdout.wording import assumptions, p_text
from eout.labelling.design import Design, tally
from eout.labelling.folder import RECORD, Drawing, read_drawing, read_labels
from eout.labelling.labels import BLANK
from eout.measures.error_rate import ErrorRate
from eout.measures.options import ClaimOptions
from eout.options import keywords
from eout.results import Certificate, Certification, Comparison, Details, Finding
from eout.text import counted, exact_percent, listed, percent, quoted


def certify_sheet(folder: str | os.PathLike[str], claims: ClaimOptions) -> Certification:
    drawing = read_drawing(folder)
    if drawing.purpose == "training":
        raise InputError(
            f"the rows in {folder} were chosen for training, so they are no sample of the source "
            "and can never certify. Run eout label again without --for training."
        )
    max_error = _gate(claims, folder)
    labels = read_labels(folder, drawing)
    if not (labels != BLANK).any():
        raise InputError(f'the sheet in {folder} has no labels yet. Fill its column "label".')
    # With --stop-early, rows after the last label do not count. Otherwise all rows do.
    upto = int(np.flatnonzero(labels != BLANK)[-1]) + 1 if drawing.stop_early else None
    blank = Certification(
        task="classification",
        certificates={},
        best=next(iter(drawing.answers)),
        comparisons=(),
        details={},
        advice=_advice(drawing, labels),
        findings=_unlabelled(drawing, labels[:upto]),
        baseline=None,
        positive=None,
        measures=dict.fromkeys(drawing.answers, ()),
        gaps=dict.fromkeys(drawing.answers, ()),
        thresholds={},
        guarantee=None,
        requirements=dict.fromkeys(drawing.answers, ()),
        unmet=(),
        seed=drawing.seed,
    )
    try:
        fill = _compared if drawing.purpose == "comparing" else _certified
        result = fill(blank, drawing, labels, upto, claims.confidence)
    except (ValueError, IndexError) as error:
        raise InputError(f"{RECORD} in {folder} is damaged. Restore it from a copy.") from error
    return replace(result, unmet=unmet(result.certificates.get(result.best), max_error, (), None))


def _gate(claims: ClaimOptions, folder: str | os.PathLike[str]) -> float | None:
    """Rows that were chosen unevenly certify only the error rate, so that is the only gate."""
    required = dict(claims.require or {})
    gates = [one for one in (claims.max_error, required.pop("error", None)) if one is not None]
    given = keywords(replace(claims, require=required, confidence=0.95, max_error=None, task=None))
    for name, default in keywords(ClaimOptions()).items():
        if given[name] != default:
            raise InputError(
                f"the labels in {folder} were chosen to certify the error rate alone. Leave out "
                f"--{name}, or label random rows for it."
            )
    check_max_error(min(gates, default=None), ErrorRate())
    return min(gates, default=None)


def _certified(
    blank: Certification, drawing: Drawing, labels: Ints, upto: int | None, confidence: float
) -> Certification:
    ((name, answers),) = drawing.answers.items()
    design = Design(np.array(drawing.guesses), np.array(drawing.chances), drawing.stop_early)
    wrong, given = (labels == BLANK) | (labels != answers), labels != BLANK
    passed, surplus = np.array(drawing.passed), np.array(drawing.surplus)
    counts = tally(np.array(drawing.levels), wrong, passed, surplus, upto=upto)
    upper, rows = design.upper(counts, check_confidence(confidence)), int(counts.sum())
    observed = float(np.clip(counts.sum(axis=0) @ design.values / rows, 0, 1))
    uniform = bool((design.chances == 1).all())
    method = "clopper_pearson" if uniform else "gaffke_weighted"
    promise = ErrorRate().promise("this model", upper, "rows")
    certificate = Certificate(
        loss=ErrorRate.name,
        confidence=float(confidence),
        n=rows,
        observed=observed,
        upper=upper,
        method="anytime_betting" if drawing.stop_early else method,
        statement=f"With {exact_percent(confidence)} confidence {promise}.",
        assumptions=(*assumptions("rows"), "The labels on the sheet are right."),
        model_digest=drawing.digests[name],
        unit="rows",
        rows=rows,
        errors=int(np.sum(wrong & given)),
    )
    summary = f"{certificate.errors:,} wrong of {counted(int(given.sum()), 'labelled row')}"
    if not uniform:
        summary += f", chosen among {rows:,}; weighted for that choice, the error rate is about"
    summary += f" ({percent(observed)})" if uniform else f" {percent(observed)}"
    details = {name: Details(summary, (), None, None)}
    return replace(blank, certificates={name: certificate}, details=details)


def _compared(
    blank: Certification, drawing: Drawing, labels: Ints, upto: int | None, confidence: float
) -> Certification:
    """The sign test on rows where the two disagree. A row without a label counts against each."""
    labels, unknown = labels[:upto], labels[:upto] == BLANK
    right = {name: (labels == own[:upto]) & ~unknown for name, own in drawing.answers.items()}
    (a, for_a), (b, for_b) = right.items()

    def p_value(wins: np.ndarray, losses: np.ndarray) -> float:
        if not drawing.stop_early:
            return sign_p_value(int(wins.sum()), int((losses | unknown).sum()))
        steps = np.column_stack([wins, losses | unknown]).astype(float)
        return math.exp(-greatest_log_wealth(0.5, np.array([0.0, 1.0]), steps, 1.0))

    sides = {a: p_value(for_a, for_b), b: p_value(for_b, for_a)}
    best, other = sorted(sides, key=lambda name: (sides[name], -right[name].sum()))
    p_both = min(2 * sides[best], 1.0)
    better = best if p_both <= check_confidence(confidence) else None
    statement = f"{quoted(a)} and {quoted(b)} cannot be told apart on these labels"
    if better is not None:
        statement = f"{quoted(best)} is better than {quoted(other)}"
    method = "anytime_betting" if drawing.stop_early else "sign_test"
    compared = Comparison(a, b, p_both, better, method, f"{statement} ({p_text(p_both)}).")
    share = percent(drawing.disagreements / drawing.pool)
    among = (
        f"{counted(int((~unknown).sum()), 'labelled row')}, from the {share} where they disagree"
    )
    details = {
        name: Details(f"right on {int(own.sum()):,} of {among}", (), None, None)
        for name, own in right.items()
    }
    return replace(blank, best=best, comparisons=(compared,), details=details)


def _first_blank(drawing: Drawing, labels: Ints) -> str:
    return listed([str(drawing.rows[at]) for at in np.flatnonzero(labels == BLANK)], most=5)


def _unlabelled(drawing: Drawing, labels: Ints) -> tuple[Finding, ...]:
    if not (count := int(np.sum(labels == BLANK))):
        return ()
    counts = "against whichever model leads" if drawing.purpose == "comparing" else "as wrong"
    message = (
        f"The sheet has no label for {counted(count, 'row')} ({_first_blank(drawing, labels)}). "
        f"Each counts {counts}, since leaving out the hard ones would flatter a model."
    )
    return (Finding("missing_label", "label", message),)


def _advice(drawing: Drawing, labels: Ints) -> str | None:
    if not (labels == BLANK).any():
        return None
    stop = "; you may stop whenever you like" if drawing.stop_early else ""
    return f"label rows {_first_blank(drawing, labels)}, in that order{stop}"
