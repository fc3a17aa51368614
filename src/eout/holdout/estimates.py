"""Estimates: figures that are useful where no certificate is valid, and promise nothing."""

from eout.holdout.claims import certify
from eout.measures.evidence import finite
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Estimate

# For each method, where its rows come from and why they give no certificate.
_SOURCES = {
    "time_holdout": ("the latest rows", "no limit covers the future"),
    "nested_cross_validation": ("nested cross-validation", "no rows were held out"),
    "cross_validation": ("the search's own cross-validation", "it is optimistic"),
}


def estimate(outcomes: Outcomes, loss: Loss, confidence: float, method: str) -> Estimate:
    """The loss of these predictions, with the interval that independent test rows would give."""
    loss.check_targets(outcomes.truth)
    (claim,) = certify(outcomes, [loss], confidence)
    draws, (source, caveat) = outcomes.draws, _SOURCES[method]
    lower, upper = max(finite(claim.interval[0]) or 0.0, 0.0), finite(claim.interval[1])
    statement = (
        f"From {source}, the {loss.described}"
        f"{' of a new group' if draws.unit == 'groups' else ''} is about "
        f"{loss.amount(claim.observed)} ({loss.amount(lower, down=True)} to "
        f"{loss.amount(upper, up=True)}). "
        f"This is an estimate, not a certificate: {caveat}."
        if draws.n
        else f"There is nothing to estimate the {loss.described} from."
    )
    return Estimate(loss.name, claim.observed, lower, upper, draws.n, method, statement)
