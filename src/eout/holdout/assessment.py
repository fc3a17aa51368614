"""Everything that the hold-out says about one frozen model."""

from collections.abc import Sequence

import numpy as np

from eout.arrays import Array, Floats
from eout.bounds.binomial import binomial_upper
from eout.holdout import wording
from eout.holdout.advice import advise
from eout.holdout.certificate import count_errors, issue_certificate
from eout.holdout.draws import Draws
from eout.holdout.estimates import estimate, rmse_and_r2
from eout.holdout.limits import finite, observed_loss
from eout.holdout.verdict import judge_classes, judge_numbers
from eout.losses import Loss, check_confidence, check_range
from eout.results import Assessment, Baseline, ClassRate
from eout.text import counted, figure, quoted


def assess(
    truth: Array,
    predicted: Array,
    loss: Loss,
    *,
    confidence: float,
    seed: int,
    classes: Sequence[str] | None = None,
    baseline: float,
    group_keys: Array | None = None,
    timed: bool = False,
    model_digest: str | None = None,
    max_error: float | None = None,
) -> Assessment:
    """Certify and judge a model by its predictions for the hold-out.

    `baseline` is the best constant decision on the development rows: a class code, or the mean.
    A `timed` hold-out is no sample of the future, so it gives an estimate and no verdict.
    """
    delta = check_confidence(confidence)
    dtype = np.intp if loss.classifies else float
    truth, predicted = np.asarray(truth, dtype=dtype), np.asarray(predicted, dtype=dtype)
    check_range(truth, loss)
    draws = Draws.of(len(truth), group_keys)
    per_row = loss.per_row(truth, predicted)
    constant = _baseline(truth, baseline, loss, draws, classes or ())
    rates: tuple[ClassRate, ...] = ()
    rmse = r2 = None
    if loss.classifies:
        rates = class_rates(truth, predicted, classes or (), draws, None if timed else delta)
    else:
        rmse, r2 = rmse_and_r2(truth, predicted, loss, draws)
    summary = describe(per_row, loss, draws)
    if draws.n:
        summary += f"; {_describe_baseline(constant, loss)}"
    if timed:
        guess = estimate(
            truth,
            predicted,
            loss,
            confidence=confidence,
            method="time_holdout",
            group_keys=group_keys,
        )
        reason = "Rows in time order are not independent draws, so no test is valid."
        return Assessment(None, guess, "untested", reason, constant, rates, rmse, r2, summary, None)

    certificate = issue_certificate(
        per_row, loss, draws, confidence=confidence, model_digest=model_digest
    )
    if loss.classifies:
        learned, reason = judge_classes(truth, predicted, loss, draws, classes or (), delta)
    else:
        learned, reason = judge_numbers(
            truth, loss.clipped(predicted), float(baseline), draws, delta, seed
        )
    return Assessment(
        certificate=certificate,
        estimate=None,
        verdict="learned" if learned else "no_evidence",
        verdict_reason=reason,
        baseline=constant,
        class_rates=rates,
        rmse=rmse,
        r2=r2,
        summary=summary,
        advice=advise(draws.losses(per_row, loss), loss, certificate, max_error),
    )


def class_rates(
    truth: Array, predicted: Array, classes: Sequence[str], draws: Draws, delta: float | None
) -> tuple[ClassRate, ...]:
    """Each true class's error rate, with limits that share `delta` (none without a delta)."""
    truth, predicted = draws.one_each(truth), draws.one_each(predicted)
    sizes = np.bincount(truth, minlength=len(classes)).tolist()
    wrong = np.bincount(truth[truth != predicted], minlength=len(classes)).tolist()
    return tuple(
        ClassRate(
            label=str(label),
            n=n,
            errors=errors,
            observed=errors / n if n else None,
            upper=None if delta is None else binomial_upper(errors, n, delta / len(classes)),
        )
        for label, n, errors in zip(classes, sizes, wrong, strict=False)
    )


def describe(per_row: Floats, loss: Loss, draws: Draws) -> str:
    """The observed loss in a few words, such as `38 wrong of 276 (13.8%)`."""
    if draws.n == 0:
        return "no rows"
    observed = wording.amount(observed_loss(draws.losses(per_row, loss), loss), loss.kind)
    errors = count_errors(per_row, loss)
    if errors is not None and draws.unit == "rows":
        fault = "wrong" if loss.tolerance is None else f"off by more than {loss.tolerance:.15g}"
        return f"{errors:,} {fault} of {draws.n:,} ({observed})"
    sample = wording.draws_counted(draws.n, draws.unit)
    if draws.unit == "groups":
        sample += f" ({counted(draws.rows, 'row')})"
    return f"{wording.measure(loss)} {observed} on {sample}"


def _baseline(
    truth: Array, decision: float, loss: Loss, draws: Draws, classes: Sequence[str]
) -> Baseline:
    per_row = loss.per_row(truth, np.full(len(truth), decision))
    observed = observed_loss(draws.losses(per_row, loss), loss)
    if not loss.classifies:
        return Baseline(None, finite(decision), observed)
    code = int(decision)
    return Baseline(str(classes[code] if code < len(classes) else code), None, observed)


def _describe_baseline(baseline: Baseline, loss: Loss) -> str:
    observed = wording.amount(baseline.observed, loss.kind)
    if baseline.label is None:
        return f"always answering {figure(baseline.value or 0.0)} gets {observed}"
    outcome = f"costs {observed}" if loss.kind == "cost" else f"gets {observed} wrong"
    return f"always answering {quoted(baseline.label)} {outcome}"
