"""The certificate of a model refitted on every labelled row, from fresh unlabelled rows."""

from dataclasses import replace

import numpy as np

from eout.arrays import Array, Bools
from eout.errors import InputError
from eout.holdout import wording
from eout.holdout.certificate import issue_certificate
from eout.holdout.draws import Draws
from eout.holdout.limits import observed_loss, upper_limit
from eout.losses import Loss, check_confidence
from eout.results import Certificate


def certify_refit(
    truth: Array,
    predicted: Array,
    disagreements: Bools,
    loss: Loss,
    *,
    confidence: float,
    group_keys: Array | None = None,
    fresh_group_keys: Array | None = None,
    model_digest: str | None = None,
) -> Certificate:
    """Certify the refit, given the first model's hold-out and where the two disagree.

    On any row the refit loses no more than the first model, plus the largest cost if they disagree.
    Each of the two terms gets a limit at delta / 2. `observed` is the first model's.
    """
    delta = check_confidence(confidence)
    if not loss.classifies:
        raise InputError("--unlabeled certifies classifiers only. Leave it out for regression.")
    if (group_keys is None) != (fresh_group_keys is None):
        raise InputError("with --groups, the --unlabeled table needs the group column too.")
    draws, fresh = Draws.of(len(truth), group_keys), Draws.of(len(disagreements), fresh_group_keys)
    per_row = loss.per_row(truth, predicted)
    first = issue_certificate(
        per_row, loss, draws, confidence=confidence, model_digest=model_digest
    )
    differing, rate = fresh.means(np.asarray(disagreements, dtype=float)), Loss("zero_one")
    upper = min(
        upper_limit(draws.losses(per_row, loss), loss, draws.unit, delta / 2)
        + loss.ceiling * upper_limit(differing, rate, fresh.unit, delta / 2),
        loss.ceiling,
    )
    claim = wording.claim(loss, draws.unit, upper, "this model, refitted on every labelled row,")
    return replace(
        first,
        upper=upper,
        method=f"{first.method}_plus_disagreement",
        statement=f"With {wording.exact_percent(confidence)} confidence {claim}.",
        assumptions=(
            first.assumptions[0],
            f"The test {draws.unit} played no part in the first model, which the refit is compared "
            "with, or in choosing this certificate among others.",
            f"The unlabelled {draws.unit} are further independent draws from that source, and "
            "played no part in either model.",
        ),
        unlabeled=fresh.n,
        disagreement=observed_loss(differing, rate),
    )
