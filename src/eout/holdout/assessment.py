"""Everything that the hold-out says about one frozen model."""

from dataclasses import replace

from eout.holdout.advice import advise
from eout.holdout.certificate import issue_certificate
from eout.holdout.details import baseline_of, describe_baseline, details
from eout.holdout.estimates import estimate
from eout.holdout.measuring import Measuring
from eout.holdout.verdict import judge
from eout.measures.outcomes import Outcomes
from eout.results import Assessment, Guarantee


def assess(
    outcomes: Outcomes,
    measuring: Measuring,
    *,
    constant: float,
    timed: bool = False,
    model_digest: str | None = None,
    guarantee: Guarantee | None = None,
) -> Assessment:
    """Certify and judge a model by its outcomes on the hold-out.

    `constant` is the best constant answer on the development rows: a class code, or the mean.
    A `timed` hold-out is no sample of the future, so it gives an estimate and no verdict.
    """
    loss, confidence = measuring.loss, measuring.options.confidence
    shown, baseline = details(outcomes, loss, confidence), baseline_of(outcomes, loss, constant)
    versus = f"; {describe_baseline(baseline, loss)}" if outcomes.draws.n else ""
    measures, gaps = measuring.measures(outcomes)
    untested = Assessment(
        summary=shown.summary + versus,
        class_rates=tuple(replace(rate, upper=None) for rate in shown.class_rates),
        rmse=shown.rmse,
        r2=shown.r2,
        baseline=baseline,
        measures=measures,
        gaps=gaps,
        requirements=measuring.requirements(outcomes, guarantee),
        guarantee=guarantee,
        verdict="untested",
        verdict_reason="Rows in time order are not independent draws, so no test is valid.",
    )
    if timed:
        return replace(untested, estimate=estimate(outcomes, loss, confidence, "time_holdout"))
    certificate = issue_certificate(outcomes, loss, confidence, model_digest=model_digest)
    judged = judge(outcomes, loss, constant, confidence)
    return replace(
        untested,
        class_rates=shown.class_rates,
        certificate=certificate,
        signal=judged.signal,
        verdict="learned" if judged.learned else "no_evidence",
        verdict_reason=judged.reason,
        advice=advise(outcomes, loss, certificate, measuring.options.max_error),
    )
