"""The limits on the event rate in every calibration bin, which must all hold together."""

import numpy as np

from benchmarks.coverage.study import CONFIDENCE, case
from eout.holdout.calibration import calibration_bins
from eout.measures.calibration import equal_count_edges
from eout.measures.outcomes import Outcomes


def source(values, rare):
    """Equally likely stated probabilities, and their true event rates, which are far from them."""
    stated = ((np.arange(values) + 0.5) / values) ** (6 if rare else 1)
    return stated, 0.02 + 0.9 * stated**0.7 * (1 + np.sin(9 * stated)) / 2


def limits(bins, stated, rates):
    """Both limits of each bin with their truths, padded so that every draw has as many."""
    pairs = np.zeros((20, 2))
    for i, one in enumerate(bins):
        truth = rates[(stated > one.low) & (stated <= one.high)].mean()
        pairs[2 * i : 2 * i + 2] = (one.upper, truth), (-one.lower, -truth)
    return pairs.T


def outcomes(stated, happened, groups=None):
    made = Outcomes.of(1 * happened, 1 * (stated > 0.5), groups, ("no", "yes"))
    return made.with_probabilities(np.c_[1 - stated, stated], 1)


def rows(rng, n, values=1000, rare=False, confidence=CONFIDENCE):
    stated, rates = source(values, rare)
    edges = equal_count_edges(rng.choice(stated, n), n)
    drawn = np.sort(rng.integers(values, size=n))
    found = outcomes(stated[drawn], rng.random(n) < rates[drawn])
    return limits(calibration_bins(found, edges, confidence), stated, rates)


def groups(rng, n, counted=True):
    """A group's rows share one draw of luck, so their events come in clumps."""
    stated, rates = source(1000, rare=False)
    group = np.repeat(np.arange(n), np.where(rng.random(n) < 0.15, 30, rng.integers(1, 4, n)))
    drawn = rng.integers(1000, size=len(group))
    found = outcomes(stated[drawn], rng.random(n)[group] < rates[drawn], group if counted else None)
    edges = equal_count_edges(rng.choice(stated, n), n)
    return limits(calibration_bins(found, edges, CONFIDENCE), stated, rates)


CASES = [
    case("Calibration: all bins, 100 sorted rows", rows, n=100, quick=200),
    case("Calibration: all bins, 5,000 sorted rows", rows, n=5000, quick=100),
    case("Calibration: all bins, 2,000 rows of a rare outcome", rows, n=2000, rare=True, quick=100),
    case("Calibration: all bins, 1,000 rows with 4 tied values", rows, n=1000, values=4, quick=200),
    case("Calibration: all bins, 80 unequal groups", groups, n=80, quick=10),
    case("Invalid: calibration, rows of groups counted", groups, n=80, counted=False, valid=False),
    case(
        "Invalid: calibration, each of 10 bins at the full confidence",
        rows,
        n=2000,
        confidence=0.5,
        valid=False,
        quick=100,
    ),
]
