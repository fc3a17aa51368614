"""The certificate of a model refitted on every labelled row, from fresh unlabelled rows."""

from dataclasses import replace

from eout.holdout.certificate import issue_certificate
from eout.holdout.claims import certify
from eout.measures.error_rate import ErrorRate
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Certificate
from eout.text import exact_percent


def certify_refit(
    held: Outcomes, fresh: Outcomes, loss: Loss, confidence: float, model_digest: str | None = None
) -> Certificate:
    """Certify the refit of a classifier, given the first model's outcomes on the hold-out.

    In the `fresh` outcomes the first model's answers stand as the truth for the refit's, so their
    error rate is how often the two disagree. On any row the refit loses no more than the first
    model, plus the largest cost if they disagree, so the two limits add up. The certificate's
    `observed` is the first model's.
    """
    first = issue_certificate(held, loss, confidence, model_digest=model_digest)
    (own,) = certify(held, [loss], confidence, one_of=2)
    (disagreement,) = certify(fresh, [ErrorRate()], confidence, one_of=2)
    upper = min(own.limit + loss.ceiling * disagreement.limit, loss.ceiling)
    promise = loss.promise("this model, refitted on every labelled row,", upper, first.unit)
    return replace(
        first,
        upper=upper,
        method=f"{first.method}_plus_disagreement",
        statement=f"With {exact_percent(confidence)} confidence {promise}.",
        assumptions=(
            first.assumptions[0],
            f"The test {first.unit} played no part in the first model, which the refit is compared "
            "with, or in choosing this certificate among others.",
            f"The unlabelled {first.unit} are further independent draws from that source, and "
            "played no part in either model.",
        ),
        unlabeled=fresh.draws.n,
        disagreement=disagreement.observed,
    )
