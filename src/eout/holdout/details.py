"""What test rows show of a model besides its certificate: each class's errors, or RMSE and R2."""

from dataclasses import replace

import numpy as np

from eout.arrays import Floats
from eout.holdout.claims import certify
from eout.holdout.wording import draws_counted
from eout.measures.class_error import ClassError
from eout.measures.draws import Draws
from eout.measures.evidence import finite
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Baseline, ClassRate, Details, Finding
from eout.text import counted, figure, quoted


def details(outcomes: Outcomes, loss: Loss, confidence: float, *, models: int = 1) -> Details:
    """The details of one of `models` models. The limits of all their classes hold at once."""
    summary = _describe(outcomes, loss)
    if not loss.classifies:
        clipped = replace(outcomes, predicted=loss.clipped(outcomes.predicted))
        return Details(summary, (), *_rmse_and_r2(clipped))
    classes = [ClassError(code) for code in range(len(outcomes.labels))]
    claims = certify(outcomes, classes, confidence, one_of=models)
    sizes = np.bincount(outcomes.truth, minlength=len(classes)).tolist()
    missed = outcomes.truth[outcomes.truth != outcomes.predicted]
    wrong = np.bincount(missed, minlength=len(classes)).tolist()
    rates = (
        ClassRate(label, n, errors, claim.observed, claim.limit)
        for label, n, errors, claim in zip(outcomes.labels, sizes, wrong, claims, strict=False)
    )
    return Details(summary, tuple(rates), None, None)


def _describe(outcomes: Outcomes, loss: Loss) -> str:
    """The observed loss in a few words, such as `38 wrong of 276 (13.8%)`."""
    draws = outcomes.draws
    if draws.n == 0:
        return "no rows"
    observed = loss.amount(loss.evidence(outcomes).observed())
    if loss.is_share and draws.unit == "rows":
        mistakes = np.count_nonzero(loss.per_row(outcomes.truth, outcomes.predicted))
        return f"{mistakes:,} {loss.fault} of {draws.n:,} ({observed})"
    sample = draws_counted(draws.n, draws.unit)
    if draws.unit == "groups":
        sample += f" ({counted(draws.rows, 'row')})"
    return f"{loss.described} {observed} on {sample}"


def baseline_of(outcomes: Outcomes, loss: Loss, constant: float) -> Baseline:
    """How always giving one answer, a class code or a number, does on these rows."""
    observed = loss.evidence(outcomes.answering(constant)).observed()
    if loss.classifies:
        return Baseline(outcomes.labels[int(constant)], None, observed)
    return Baseline(None, finite(constant), observed)


def describe_baseline(baseline: Baseline, loss: Loss) -> str:
    answer = figure(baseline.value or 0) if baseline.label is None else quoted(baseline.label)
    return f"always answering {answer} {loss.scored(baseline.observed)}"


def one_answer(outcomes: Outcomes, subject: str) -> list[Finding]:
    """A finding if a model that passes a gate gives every row the same answer."""
    first = outcomes.predicted[0]
    # Graded answers have neither labels nor a truth that varies.
    if (outcomes.predicted != first).any() or not (outcomes.labels or np.ptp(outcomes.truth)):
        return []
    answer = quoted(outcomes.labels[first]) if outcomes.labels else figure(float(first))
    message = (
        f"{subject} passes the gate, but always answers {answer}. Gate on a measure that a "
        "constant answer cannot pass, such as --require balanced_accuracy=0.7 for classes."
    )
    return [Finding("constant_answer", None, message)]


def root_mean_square(errors: Floats, draws: Draws) -> float:
    """The root of the mean square over draws, safe from overflow. It is NaN if any error is."""
    scale = float(np.max(np.abs(errors), initial=0.0))
    if not 0 < scale < np.inf:
        return scale
    return scale * float(np.sqrt(np.mean(draws.means(np.square(errors / scale)))))


def _rmse_and_r2(outcomes: Outcomes) -> tuple[float | None, float | None]:
    """RMSE and R2 over the rows that have both numbers. Each group counts once."""
    known = np.isfinite(outcomes.truth) & np.isfinite(outcomes.predicted)
    if not known.any():
        return None, None
    outcomes = outcomes if known.all() else outcomes.where(known)
    truth, draws = outcomes.truth, outcomes.draws
    rmse = root_mean_square(outcomes.predicted - truth, draws)
    if truth.min() == truth.max():
        return finite(rmse), None
    ratio = rmse / root_mean_square(truth - np.mean(draws.means(truth)), draws)
    return finite(rmse), finite(1 - ratio * ratio)
