"""From independent losses to a limit: the one place that picks the method for a loss."""

import math

import numpy as np

from eout.arrays import Floats
from eout.bounds.betting import mean_lower, mean_upper
from eout.bounds.binomial import binomial_lower, quantile_lower, quantile_upper, stepped_limit
from eout.losses import QUANTILE, Loss


def finite(value: float) -> float | None:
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


def _shares(losses: Floats, loss: Loss) -> Floats:
    return np.minimum(losses / loss.ceiling, 1.0)


def upper_limit(losses: Floats, loss: Loss, unit: str, delta: float, copies: float = 1.0) -> float:
    """A limit that the true loss exceeds with probability at most `delta`. May be infinite.

    For a mean, `copies` counts each loss that many times, to forecast a larger sample's limit.
    """
    method = method_for(loss, unit)
    if method == "order_statistic":
        return quantile_upper(losses, QUANTILE, delta)
    if method == "betting":
        return loss.ceiling * mean_upper(_shares(losses, loss), delta, copies)
    return stepped_limit(losses, loss.levels, delta, copies=copies)


def lower_limit(losses: Floats, loss: Loss, unit: str, delta: float) -> float:
    """A limit that the true loss is below with probability at most `delta`."""
    method = method_for(loss, unit)
    if method == "order_statistic":
        return max(finite(quantile_lower(losses, QUANTILE, delta)) or 0.0, 0.0)
    if method == "betting":
        return loss.ceiling * mean_lower(_shares(losses, loss), delta)
    return stepped_limit(losses, loss.levels, delta, binomial_lower)
