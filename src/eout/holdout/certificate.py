"""The certificate: the claim about a model's loss, as a record and in words."""

import numpy as np

from eout.bounds.sizes import rows_to_certify
from eout.holdout import wording
from eout.holdout.claims import certify
from eout.measures.error_quantile import QUANTILE
from eout.measures.evidence import finite
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Certificate
from eout.text import exact_percent, percent


def issue_certificate(
    outcomes: Outcomes,
    loss: Loss,
    confidence: float,
    *,
    model_digest: str | None = None,
    models: int = 1,
    subject: str = "this model",
) -> Certificate:
    """Certify one of `models` models that are tested on the same rows, and share delta evenly."""
    loss.check_targets(outcomes.truth)
    (claim,) = certify(outcomes, [loss], confidence, one_of=models)
    draws, upper = outcomes.draws, finite(claim.limit)
    sure = f"{exact_percent(confidence)} confidence"
    if models > 1:
        sure += f", allowing for {models:,} models,"
    if upper is not None:
        statement = f"With {sure} {loss.promise(subject, upper, draws.unit)}."
    else:
        least = fewest_draws(claim.delta)
        cause = (
            f"that takes {wording.draws_counted(least, draws.unit, 'test')}, not {draws.n:,}"
            if draws.n < least
            else "too many predictions are missing or infinite"
        )
        statement = (
            f"With {sure} no finite limit covers {percent(QUANTILE)} of the errors of "
            f"{subject}: {cause}."
        )
    mistakes = np.count_nonzero(loss.per_row(outcomes.truth, outcomes.predicted))
    trusted = wording.assumptions(draws.unit, chose_threshold=outcomes.chose_threshold)
    return Certificate(
        loss=loss.name,
        confidence=claim.confidence,
        n=draws.n,
        observed=claim.observed,
        upper=upper,
        method=claim.evidence.method,
        statement=statement,
        assumptions=(*trusted, *loss.assumptions),
        model_digest=model_digest,
        unit=draws.unit,
        rows=draws.rows,
        errors=int(mistakes) if loss.is_share else None,
        models=models,
        **loss.settings,
    )


def fewest_draws(delta: float) -> int:
    """The fewest draws for which the limit on the 90th percentile of errors is finite.

    >>> fewest_draws(0.05)
    29
    """
    return rows_to_certify(0, 1 - QUANTILE, delta, 0.5) or 0
