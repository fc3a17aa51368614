"""The event rate in each bin of stated probability, with limits that all hold together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eout.holdout.claims import certify
from eout.measures.calibration import EventRate, EventRateFromBelow, forecasts
from eout.measures.outcomes import Outcomes


@dataclass(frozen=True)
class Bin:
    """The `rows` whose probability is over `low` and up to `high`; the first bin also holds 0.
    `stated` is their mean probability, and the true event rate is from `lower` to `upper`."""

    low: float
    high: float
    rows: int
    stated: float
    observed: float
    lower: float
    upper: float


def calibration_bins(
    outcomes: Outcomes, edges: Sequence[float], confidence: float, *, models: int = 1
) -> tuple[Bin, ...]:
    """The bins that have rows. The inner `edges` must have been fixed without these outcomes."""
    ends = list(pairwise([-np.inf, *edges, 1.0]))
    measures = [side(low, high) for low, high in ends for side in (EventRateFromBelow, EventRate)]
    claims = certify(outcomes, measures, confidence, one_of=models)
    stated, weights, bins = forecasts(outcomes)[0], outcomes.draws.weights, []
    for own, below, above in zip(measures[::2], claims[::2], claims[1::2], strict=True):
        if above.observed is not None:
            rows = own.holds(stated)
            mean = float(np.average(stated[rows], weights=weights[rows]))
            figures = mean, above.observed, below.limit, above.limit
            bins.append(Bin(max(own.low, 0.0), own.high, int(rows.sum()), *figures))
    return tuple(bins)
