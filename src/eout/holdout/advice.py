"""A forecast of the test rows that would give a tighter limit, if the loss stays as observed."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from eout.arrays import Floats
from eout.bounds.betting import mean_upper_in_any_order
from eout.bounds.binomial import least_integer, stepped_limit
from eout.bounds.sizes import MOST_ROWS, rows_to_certify
from eout.holdout import wording
from eout.holdout.limits import lower_limit, method_for, shares
from eout.losses import QUANTILE, Loss
from eout.results import Certificate

ASSURANCE = 0.8
# A limit within this share of the observed loss is not worth tightening.
TIGHT = 0.05
# However few the rows, aim no further above the observed loss than this share of the worst loss.
USEFUL = 0.05
SKETCH = 500


def advise(
    losses: Floats, loss: Loss, certificate: Certificate, max_error: float | None
) -> str | None:
    """One clause on how many test rows would meet `max_error`, or else give a tighter limit."""
    delta = (1 - certificate.confidence) / certificate.models
    observed, upper, unit = certificate.observed, certificate.upper, certificate.unit
    if max_error is not None and upper is not None and upper <= max_error:
        max_error = None
    if loss.kind == "absolute_error_quantile" and max_error is None:
        least = rows_to_certify(0, 1 - QUANTILE, delta, ASSURANCE) or 0
        if certificate.n >= least:
            return None
        return f"{wording.draws_counted(least, unit, 'test')} would give a finite limit"
    if observed is None:
        return None
    if max_error is not None:
        target = max_error
    elif upper is not None and upper > observed * (1 + TIGHT):
        target = _round_target(observed, min((upper - observed) / 3, USEFUL * loss.ceiling))
    else:
        return None
    needed = _draws_needed(losses, loss, unit, target, delta)
    goal = wording.exact_percent(target) if wording.is_share(loss.kind) else f"{target:,.15g}"
    if needed is None:
        if max_error is None:
            return None
        if lower_limit(losses, loss, unit, delta) < target:
            return f"these test {unit} cannot tell whether more of them could certify {goal}"
        return f"more test {unit} are unlikely to certify {goal}; that takes a better model"
    # A sample of this size can miss by bad luck, and the next one must still be larger.
    needed = max(needed, certificate.n + 1)
    step = 10 ** max(len(str(needed)) - 2, 0)
    about = wording.draws_counted(-(-needed // step) * step, unit, "test")
    return f"about {about} could certify {goal}"


def _round_target(observed: float, margin: float) -> float:
    """A round number about `margin` above the observed loss.

    >>> _round_target(0.1377, 0.013), _round_target(0.0, 0.05)
    (0.15, 0.05)
    """
    return round(observed + margin, -math.floor(math.log10(margin)))


def _draws_needed(losses: Floats, loss: Loss, unit: str, target: float, delta: float) -> int | None:
    if loss.kind == "absolute_error_quantile":
        return rows_to_certify(float(np.mean(losses > target)), 1 - QUANTILE, delta, ASSURANCE)
    mean = float(np.mean(losses))
    if wording.is_share(loss.kind) and unit == "rows":
        return rows_to_certify(mean, target, delta, ASSURANCE)
    if mean >= target:
        return None
    forecast = _forecaster(losses, loss, unit, delta)

    def size(step: int) -> int:
        return math.ceil(1.02**step)

    needed = size(least_integer(lambda s: size(s) > MOST_ROWS or forecast(size(s)) <= target))
    return needed if needed <= MOST_ROWS else None


def _forecaster(losses: Floats, loss: Loss, unit: str, delta: float) -> Callable[[int], float]:
    """The limit that n draws like these would usually reach: repeat them, and leave a margin."""
    scaled = shares(losses, loss)
    if method_for(loss, unit) != "betting":
        bad_luck = float(ndtri(ASSURANCE) * np.std(scaled)) * loss.ceiling
        return lambda n: (
            stepped_limit(losses, loss.levels, delta, copies=n / len(losses)) + bad_luck / n**0.5
        )
    if len(scaled) > SKETCH:
        sketch = np.array([part.mean() for part in np.array_split(np.sort(scaled), SKETCH)])
        scaled = np.minimum(sketch * (scaled.mean() / (sketch.mean() or 1.0)), 1.0)
    # The limit for any order is wider than a certificate's by about the margin needed.
    return lambda n: loss.ceiling * mean_upper_in_any_order(scaled, delta, n / len(scaled))
