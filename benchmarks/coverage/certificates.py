"""The certificate of each loss, on independent rows."""

import warnings

import numpy as np
from scipy import stats

import eout
from benchmarks.coverage.study import CONFIDENCE, DELTA, ZERO_ONE, case, cost_loss, having, limit
from eout.holdout.details import details
from eout.holdout.disagreement import certify_refit
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.outcomes import Outcomes
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance


def errors(rng, n, rate):
    return limit(rng.random(n) < rate), rate


def best_of_twenty(rng, models=20):
    limits = [limit(rng.random(200) < 0.2, models=models) for _ in range(20)]
    return min(limits), 0.2


def each_class(rng):
    rates = np.array([0.05, 0.2, 0.5])
    truth = rng.choice(3, size=300, p=[0.8, 0.17, 0.03])
    predicted = (truth + (rng.random(300) < rates[truth])) % 3
    found = details(Outcomes.of(truth, predicted, labels=tuple("abc")), ZERO_ONE, CONFIDENCE)
    return [rate.upper for rate in found.class_rates], rates


def costs(rng, n, chances, normal=False):
    """`chances` maps each cost to the chance that a row incurs it."""
    losses = rng.choice([0, *chances], size=n, p=[1 - sum(chances.values()), *chances.values()])
    truth = sum(cost * chance for cost, chance in chances.items())
    if normal:
        return losses.mean() + stats.norm.isf(DELTA) * losses.std() / n**0.5, truth
    return limit(losses, cost_loss(*chances)), truth


def quantile(rng, n, group_size=1):
    """Cauchy errors, which have no mean. Rows of a group share most of theirs."""
    sizes = rng.integers(1, group_size + 1, size=n)
    groups = np.repeat(np.arange(n), sizes)
    error = 0.8 * rng.standard_cauchy(n)[groups] + 0.2 * rng.standard_cauchy(len(groups))
    loss = ErrorQuantile()
    return limit(np.abs(error), loss, groups if group_size > 1 else None), np.tan(0.45 * np.pi)


def tolerance(rng):
    loss = BeyondTolerance(3.0)
    return limit(rng.standard_t(2, 200), loss), 2 * stats.t.sf(3, 2)


def squared(rng, n, gross):
    """Errors uniform up to 1 in a range of 10, but for a share `gross` that miss by all of it."""
    loss = SquaredError(0.0, 10.0)
    predicted = np.where(rng.random(n) < gross, 1e6, rng.random(n))
    return limit(predicted, loss), (1 - gross) / 3 + 100 * gross


def refit(rng):
    """The worst refit: wherever it departs from the first model, it turns right into wrong."""
    wrong, departs = (rng.random(300) < 0.1).astype(int), rng.random(1000) < 0.03
    found = certify_refit(having(wrong, ZERO_ONE), having(departs, ZERO_ONE), ZERO_ONE, CONFIDENCE)
    return found.upper, 0.13


def inferred_task(rng, n=200):
    """Whole numbers that are exactly right a quarter of the time, where eout may read classes or
    amounts. Whichever certificate it gives must hold."""
    truth = rng.integers(1000, size=n)
    miss = np.where(rng.random(n) < 0.235, 0, rng.integers(1, 766, size=n))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = eout.certify(truth, truth + miss)
    return (found.upper, 0.765) if found.errors is not None else (found.upper / 1000, 0.665)


EXTREME = {1: 0.1, 1000: 0.002}
CASES = [
    case("Errors: 10% in 300 rows", errors, n=300, rate=0.1),
    case("Errors: 0.31% in 1,000 rows", errors, n=1000, rate=0.0031),
    case("Errors: 46% in 5 rows", errors, n=5, rate=0.46),
    case("Errors: best of 20 equal models, 200 rows", best_of_twenty),
    case("Errors: 3 classes at once, 300 rows", each_class),
    case("Costs: 5 to 1, 400 rows", costs, n=400, chances={1: 0.3, 5: 0.05}),
    case("Costs: 1000 to 1, 400 rows", costs, n=400, chances=EXTREME),
    case("Costs: 1000 to 1, 10,000 rows", costs, n=10_000, chances=EXTREME),
    case("Costs: 4 unequal, 8 rows", costs, n=8, chances={0.5: 0.1, 2: 0.1, 3: 0.1, 9: 0.4}),
    case(
        "Costs: a rare loss of 100 among 3 common ones",
        costs,
        n=600,
        chances={1: 0.2, 2: 0.1, 3: 0.1, 100: 0.005},
    ),
    case("Costs: 2 nearly equal, 100 rows", costs, n=100, chances={1: 0.2, 1.01: 0.2}),
    case("Quantile: Cauchy errors, 29 rows", quantile, n=29),
    case("Quantile: Cauchy errors, 500 rows", quantile, n=500),
    case("Quantile: Cauchy errors, 100 unequal groups", quantile, n=100, group_size=10, quick=60),
    case("Tolerance: Student errors, 200 rows", tolerance),
    case("Range: 1% gross errors, 300 rows", squared, n=300, gross=0.01, quick=30),
    case("Range: 30% gross errors, 20 rows", squared, n=20, gross=0.3),
    case("Refit: 300 rows, 1,000 unlabelled", refit),
    case("Range: 0.1% gross errors, 3,000 rows", squared, n=3000, gross=0.001, quick=10),
    case("Task: a close call between classes and amounts", inferred_task, quick=30),
    case("Invalid: best of 20, uncorrected", best_of_twenty, valid=False, models=1),
    case(
        "Invalid: normal interval, costs 1000 to 1",
        costs,
        valid=False,
        n=400,
        chances=EXTREME,
        normal=True,
    ),
]
