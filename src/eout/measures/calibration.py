"""Calibration: whether events happen as often as the model's probabilities say."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from eout.arrays import Bools, Floats
from eout.measures.evidence import Evidence, rate
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes

# The bins where there are no development rows to fix bins of equal counts on.
FIXED_EDGES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95)
# Probabilities are held this far from 0 and 1, so that their log-odds are finite.
MARGIN = 1e-6


def forecasts(outcomes: Outcomes) -> tuple[Floats, Bools]:
    """Each row's stated probability, and whether its event happened. The event is the positive
    class, or else that the likeliest class is the true one."""
    probabilities, positive = outcomes.probabilities, outcomes.positive
    assert probabilities is not None
    if positive is not None:
        return probabilities[:, positive], outcomes.is_positive
    return outcomes.sureness, outcomes.truth == probabilities.argmax(axis=1)


def equal_count_edges(stated: Floats, test_draws: int) -> tuple[float, ...]:
    """Inner edges that cut these probabilities into 3 to 10 bins of equal counts, with more bins
    for more test draws. They are rounded so that they can be printed in full.

    >>> equal_count_edges(np.arange(1, 100) / 100, 150)
    (0.255, 0.5, 0.745)
    """
    count = int(np.clip(test_draws**0.5 / 3, 3, 10))
    edges = np.quantile(stated, np.arange(1, count) / count).clip(MARGIN, 1 - MARGIN)
    rounded = (float(f"{x:.3g}") if x < 0.5 else 1 - float(f"{1 - x:.3g}") for x in edges)
    return tuple(sorted({round(edge, 10) for edge in rounded}))


@dataclass(frozen=True)
class EventRate(Measure):
    """How often the event happens where its stated probability is over `low` and up to `high`.
    Its limit is the upper one."""

    low: float
    high: float

    name = "event_rate"
    title = "event rate"
    needs = "probabilities"
    is_share = True

    def holds(self, stated: Floats) -> Bools:
        return (stated > self.low) & (stated <= self.high)

    def evidence(self, outcomes: Outcomes) -> Evidence:
        stated, happened = forecasts(outcomes)
        return rate(happened, outcomes.draws, among=self.holds(stated))


class EventRateFromBelow(EventRate):
    """The same rate, with its lower limit."""

    higher_is_better = True


def calibration_slope(stated: Floats, happened: Bools, weights: Floats) -> float | None:
    """The slope of a logistic regression of the events on their stated log-odds, which is 1 for
    calibrated probabilities. None if it has no finite value, as when they separate the events."""
    x = logit(stated.clip(MARGIN, 1 - MARGIN))
    yes, no = x[happened], x[~happened]
    if not (len(yes) and len(no)) or yes.min() >= no.max() or no.min() >= yes.max():
        return None
    design, signs = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()]), 2.0 * happened - 1

    def loss(line: Floats) -> float:
        return float(weights @ np.logaddexp(0, -signs * (design @ line)))

    line = np.zeros(2)
    for _ in range(100):
        chance, before = expit(design @ line), loss(line)
        hessian = (design.T * (weights * chance * (1 - chance))) @ design
        step = np.linalg.lstsq(hessian, design.T @ (weights * (happened - chance)))[0]
        while loss(line + step) > before:
            step /= 2
        line = line + step
        if np.abs(step).max() < 1e-7:
            return float(line[1] / x.std())
    return None
