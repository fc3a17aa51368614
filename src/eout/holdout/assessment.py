"""Everything that the hold-out says about one frozen model."""

from dataclasses import replace

from eout.holdout.advice import advise
from eout.holdout.certificate import issue_certificate
from eout.holdout.details import details
from eout.holdout.estimates import estimate
from eout.holdout.verdict import judge
from eout.measures.evidence import finite
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.results import Assessment, Baseline
from eout.text import figure, quoted


def assess(
    outcomes: Outcomes,
    loss: Loss,
    options: ClaimOptions,
    *,
    constant: float,
    timed: bool = False,
    model_digest: str | None = None,
) -> Assessment:
    """Certify and judge a model by its outcomes on the hold-out.

    `constant` is the best constant answer on the development rows: a class code, or the mean.
    A `timed` hold-out is no sample of the future, so it gives an estimate and no verdict.
    """
    confidence = options.confidence
    shown, baseline = details(outcomes, loss, confidence), _baseline(outcomes, loss, constant)
    if outcomes.draws.n:
        answer = figure(baseline.value or 0) if baseline.label is None else quoted(baseline.label)
        versus = f"always answering {answer} {loss.scored(baseline.observed)}"
        shown = replace(shown, summary=f"{shown.summary}; {versus}")
    if timed:
        unbounded = tuple(replace(rate, upper=None) for rate in shown.class_rates)
        return Assessment(
            **vars(replace(shown, class_rates=unbounded)),
            certificate=None,
            estimate=estimate(outcomes, loss, confidence, "time_holdout"),
            verdict="untested",
            verdict_reason="Rows in time order are not independent draws, so no test is valid.",
            baseline=baseline,
            advice=None,
        )
    certificate = issue_certificate(outcomes, loss, confidence, model_digest=model_digest)
    judged = judge(outcomes, loss, constant, confidence)
    return Assessment(
        **vars(shown),
        certificate=certificate,
        estimate=None,
        verdict="learned" if judged.learned else "no_evidence",
        verdict_reason=judged.reason,
        baseline=baseline,
        advice=advise(outcomes, loss, certificate, options.max_error),
    )


def _baseline(outcomes: Outcomes, loss: Loss, constant: float) -> Baseline:
    observed = loss.evidence(outcomes.answering(constant)).observed()
    if loss.classifies:
        return Baseline(outcomes.labels[int(constant)], None, observed)
    return Baseline(None, finite(constant), observed)
