"""Estimates: figures that are useful where no certificate is valid, and promise nothing."""

import numpy as np

from eout.arrays import Array, Floats
from eout.holdout import wording
from eout.holdout.draws import Draws
from eout.holdout.limits import finite, lower_limit, observed_loss, upper_limit
from eout.losses import Loss, check_confidence, check_range
from eout.results import Estimate

_SOURCES = {
    "time_holdout": ("the latest rows", "no limit covers the future"),
    "nested_cross_validation": ("nested cross-validation", "no rows were held out"),
    "cross_validation": ("the search's own cross-validation", "it is optimistic"),
}


def estimate(
    truth: Array,
    predicted: Array,
    loss: Loss,
    *,
    confidence: float,
    method: str,
    group_keys: Array | None = None,
) -> Estimate:
    """The loss of these predictions, with the interval that independent test rows would give."""
    delta = check_confidence(confidence)
    check_range(truth, loss)
    draws = Draws.of(len(truth), group_keys)
    losses = draws.losses(loss.per_row(truth, predicted), loss)
    value = observed_loss(losses, loss)
    lower = lower_limit(losses, loss, draws.unit, delta / 2)
    upper = finite(upper_limit(losses, loss, draws.unit, delta / 2))
    source, caveat = _SOURCES[method]
    statement = (
        f"From {source}, the {wording.measure(loss)}"
        f"{' of a new group' if draws.unit == 'groups' else ''} is about "
        f"{wording.amount(value, loss.kind)} ({wording.amount(lower, loss.kind)} to "
        f"{wording.amount(upper, loss.kind, up=True)}). "
        f"This is an estimate, not a certificate: {caveat}."
        if draws.n
        else f"There is nothing to estimate the {wording.measure(loss)} from."
    )
    return Estimate(loss.kind, value, lower, upper, draws.n, method, statement)


def root_mean_square(errors: Floats, draws: Draws) -> float:
    """The root of the mean square over draws, safe from overflow. NaN if any error is."""
    scale = float(np.max(np.abs(errors), initial=0.0))
    if not 0 < scale < np.inf:
        return scale
    return scale * float(np.sqrt(np.mean(draws.means(np.square(errors / scale)))))


def rmse_and_r2(
    truth: Floats, predicted: Floats, loss: Loss, draws: Draws
) -> tuple[float | None, float | None]:
    """RMSE and R2 over the rows that have both numbers. Each group counts once."""
    predicted = loss.clipped(predicted)
    known = np.isfinite(truth) & np.isfinite(predicted)
    if not known.any():
        return None, None
    if not known.all():
        truth, predicted = truth[known], predicted[known]
        draws = Draws.of(len(truth), None if draws.group is None else draws.group[known])
    rmse = root_mean_square(predicted - truth, draws)
    if truth.min() == truth.max():
        return finite(rmse), None
    ratio = rmse / root_mean_square(truth - np.mean(draws.means(truth)), draws)
    return finite(rmse), finite(1 - ratio * ratio)
