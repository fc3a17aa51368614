"""Verdicts and comparisons where there is nothing to find."""

import numpy as np

from benchmarks.coverage.study import CONFIDENCE, ZERO_ONE, case, cost_loss, having
from eout.holdout.assessment import assess
from eout.holdout.comparison import compare
from eout.holdout.measuring import Measuring
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes


def verdict_on_noise(rng, loss, chances=None):
    """Fails on `signal` or `learned`. The chances make all constant answers equally good."""
    if chances:
        truth, predicted = rng.choice(len(chances), 300, p=chances), rng.choice(len(chances), 300)
        baseline = 0
    else:
        truth, predicted, baseline = rng.lognormal(size=60), rng.normal(1.65, 0.05, size=60), 3.0
    outcomes = Outcomes.of(truth, predicted, labels=tuple("abc"[: len(chances or ())]))
    found = assess(outcomes, Measuring(loss, ClaimOptions()), constant=baseline)
    return -1 if found.signal or found.verdict == "learned" else np.nan, 0


def told_apart(losses, loss, groups=None):
    """Fails if any of these equally good models is called better than another."""
    named = {str(i): having(one, loss, groups) for i, one in enumerate(losses)}
    pairs = compare(named, loss, CONFIDENCE)
    return -1 if any(pair.better for pair in pairs) else np.nan, 0


def equal_models(rng):
    return told_apart(rng.random((5, 300)) < 0.2, ZERO_ONE)


def equal_costs(rng):
    """One model makes many cheap mistakes, and the other a few dear ones."""
    cheap, dear = rng.random(300) < 0.2, 20 * (rng.random(300) < 0.01)
    return told_apart([cheap, dear], cost_loss(1.0, 20.0))


def equal_in_groups(rng, n=21):
    """One model errs only on the first row of a group, and the other only on the second."""
    wrong, rows = rng.random(2 * n) < 0.6, np.arange(2 * n)
    return told_apart([wrong & (rows % 2 == 0), wrong & (rows % 2 == 1)], ZERO_ONE, rows // 2)


CASES = [
    case("Noise: 2 classes", verdict_on_noise, quick=30, loss=ZERO_ONE, chances=[1 / 2, 1 / 2]),
    case(
        "Noise: costs 5 to 1",
        verdict_on_noise,
        quick=30,
        loss=cost_loss(1.0, 5.0),
        chances=[5 / 6, 1 / 6],
    ),
    case(
        "Noise: 3 classes, 3 costs",
        verdict_on_noise,
        quick=30,
        loss=cost_loss(1.0, 2.0, 4.0),
        chances=[4 / 7, 2 / 7, 1 / 7],
    ),
    case("Noise: skewed target", verdict_on_noise, quick=30, loss=ErrorQuantile()),
    case("Equal models: 5, on 300 rows", equal_models),
    case("Equal models: costs 20 to 1", equal_costs),
    case("Equal models: 21 groups, each better on one row", equal_in_groups),
]
