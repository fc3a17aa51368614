"""A forecast of the test rows that would give a tighter limit, if the loss stays as observed."""

import math

from eout.holdout.certificate import fewest_draws
from eout.holdout.claims import certify
from eout.holdout.wording import draws_counted, rounded_up
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.results import Certificate
from eout.text import exact_percent

# A limit within this share of the observed loss is not worth tightening.
TIGHT = 0.05
# However few the rows, aim no further above the observed loss than this share of the worst loss.
USEFUL = 0.05


def advise(
    outcomes: Outcomes, loss: Loss, certificate: Certificate, max_error: float | None
) -> str | None:
    """One clause on how many test rows would meet `max_error`, or else give a tighter limit."""
    delta = certify(outcomes, [loss], certificate.confidence, one_of=certificate.models)[0].delta
    observed, upper, unit = certificate.observed, certificate.upper, certificate.unit
    if max_error is not None and upper is not None and upper <= max_error:
        max_error = None
    if max_error is None and not loss.is_mean:
        if certificate.n >= (least := fewest_draws(delta)):
            return None
        return f"{draws_counted(least, unit, 'test')} would give a finite limit"
    if observed is None:
        return None
    if max_error is not None:
        target = max_error
    elif upper is not None and upper > observed * (1 + TIGHT):
        target = _round_target(observed, min((upper - observed) / 3, USEFUL * loss.ceiling))
    else:
        return None
    evidence = loss.evidence(outcomes)
    needed = evidence.draws_needed(target, delta)
    goal = exact_percent(target) if loss.is_share else f"{target:,.15g}"
    if needed is None:
        if max_error is None:
            return None
        if evidence.limit(delta, "lower") < target:
            return f"these test {unit} cannot tell whether more of them could certify {goal}"
        return f"more test {unit} are unlikely to certify {goal}; that takes a better model"
    # A sample of this size can miss by bad luck, and the next one must still be larger.
    needed = rounded_up(max(needed, certificate.n + 1))
    return f"about {draws_counted(needed, unit, 'test')} could certify {goal}"


def _round_target(observed: float, margin: float) -> float:
    """A round number about `margin` above the observed loss.

    >>> _round_target(0.1377, 0.013), _round_target(0.0, 0.05)
    (0.15, 0.05)
    """
    return round(observed + margin, -math.floor(math.log10(margin)))
