"""The certificate of one model, from its losses on rows that it never saw."""

import numpy as np

from eout.arrays import Floats
from eout.bounds.sizes import rows_to_certify
from eout.holdout import wording
from eout.holdout.draws import Draws
from eout.holdout.limits import finite, method_for, observed_loss, upper_limit
from eout.losses import QUANTILE, Loss, check_confidence
from eout.results import Certificate
from eout.text import percent


def count_errors(per_row: Floats, loss: Loss) -> int | None:
    """The number of rows that are wrong, for the losses that count them."""
    return int(np.count_nonzero(per_row)) if wording.is_share(loss.kind) else None


def issue_certificate(
    per_row: Floats,
    loss: Loss,
    draws: Draws,
    *,
    confidence: float,
    model_digest: str | None = None,
    models: int = 1,
    subject: str = "this model",
) -> Certificate:
    """Certify one of `models` models that share the test rows, and so the chance of failing."""
    delta = check_confidence(confidence) / models
    losses = draws.losses(per_row, loss)
    upper = finite(upper_limit(losses, loss, draws.unit, delta))
    sure = f"{wording.exact_percent(confidence)} confidence"
    if models > 1:
        sure += f", allowing for {models:,} models,"
    if upper is not None:
        statement = f"With {sure} {wording.claim(loss, draws.unit, upper, subject)}."
    else:
        least = rows_to_certify(0, 1 - QUANTILE, delta, 0.5) or 0
        cause = (
            f"that takes {wording.draws_counted(least, draws.unit, 'test')}, not {draws.n:,}"
            if draws.n < least
            else "too many predictions are missing or infinite"
        )
        statement = (
            f"With {sure} no finite limit covers {percent(QUANTILE)} of the errors of "
            f"{subject}: {cause}."
        )
    return Certificate(
        loss=loss.kind,
        confidence=float(confidence),
        n=draws.n,
        observed=observed_loss(losses, loss),
        upper=upper,
        method=method_for(loss, draws.unit),
        statement=statement,
        assumptions=wording.assumptions(loss, draws.unit),
        model_digest=model_digest,
        unit=draws.unit,
        rows=draws.rows,
        errors=count_errors(per_row, loss),
        models=models,
        costs=dict(loss.named_costs) if loss.named_costs else None,
        tolerance=loss.tolerance,
        range=loss.range,
        quantile=QUANTILE if loss.kind == "absolute_error_quantile" else None,
    )
