"""From independent losses to a limit: the one place that picks the method for a loss."""

import math
from typing import SupportsFloat

import numpy as np

from eout.arrays import Floats
from eout.bounds.betting import mean_upper, mean_upper_in_any_order
from eout.bounds.binomial import binomial_lower, quantile_lower, quantile_upper, stepped_limit
from eout.keys import row_keys
from eout.losses import QUANTILE, Loss


def finite(value: SupportsFloat) -> float | None:
    """A plain float for a result, which holds None where JSON could not hold the number."""
    return float(value) if math.isfinite(value) else None


def method_for(loss: Loss, unit: str) -> str:
    """The method, which follows from the options alone and never from the losses."""
    if loss.kind == "absolute_error_quantile":
        return "order_statistic"
    if unit == "groups" or loss.kind == "squared_error":
        return "betting"
    return "clopper_pearson_steps" if loss.kind == "cost" else "clopper_pearson"


def observed_loss(losses: Floats, loss: Loss) -> float | None:
    """The sample's own value of what the certificate limits."""
    if len(losses) == 0:
        return None
    if loss.kind == "absolute_error_quantile":
        return finite(np.quantile(losses, QUANTILE, method="inverted_cdf"))
    return finite(np.mean(losses))


def shares(losses: Floats, loss: Loss) -> Floats:
    """Bounded losses, scaled to [0, 1]."""
    scaled: Floats = np.minimum(losses / loss.ceiling, 1.0)
    return scaled


def _looks_sorted(values: Floats) -> bool:
    """Whether the values only rise, only fall, or resemble their neighbours far beyond chance."""
    steps = np.diff(values)
    if not steps.any():
        return False
    if steps.min() >= 0 or steps.max() <= 0:
        return True
    centred = values - values.mean()
    return bool(centred[1:] @ centred[:-1] * math.sqrt(len(values)) > 3 * (centred @ centred))


def _betting_upper(values: Floats, delta: float) -> float:
    """The betting limit for draws in whatever order a file has them.

    A fixed shuffle undoes most sorting, and needs no seed to repeat. But it would put equal losses
    of a sorted file in the same places every time, lucky or not. So such a file also gets the
    limit that is valid in any order. The larger of two limits holds whenever either does.
    """
    shuffle = np.argsort(row_keys(np.arange(len(values)), seed=1))
    upper = mean_upper(values[shuffle], delta)
    return max(upper, mean_upper_in_any_order(values, delta)) if _looks_sorted(values) else upper


def upper_limit(losses: Floats, loss: Loss, unit: str, delta: float) -> float:
    """A limit that the true loss exceeds with probability at most `delta`. May be infinite."""
    method = method_for(loss, unit)
    if method == "order_statistic":
        return quantile_upper(losses, QUANTILE, delta)
    if method == "betting":
        return loss.ceiling * _betting_upper(shares(losses, loss), delta)
    return stepped_limit(losses, loss.levels, delta)


def lower_limit(losses: Floats, loss: Loss, unit: str, delta: float) -> float:
    """A limit that the true loss is below with probability at most `delta`."""
    method = method_for(loss, unit)
    if method == "order_statistic":
        return max(finite(quantile_lower(losses, QUANTILE, delta)) or 0.0, 0.0)
    if method == "betting":
        return loss.ceiling * (1 - _betting_upper(1 - shares(losses, loss), delta))
    return stepped_limit(losses, loss.levels, delta, binomial_lower)
