"""How often do certificates fail? Draw many test sets from sources whose true loss is known.

python -m benchmarks.coverage [WORD ...] [--draws 2000] [--fits 200]
"""

import argparse
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl
from scipy import stats

import eout
from eout.holdout.assessment import assess
from eout.holdout.certificate import issue_certificate
from eout.holdout.comparison import compare
from eout.holdout.details import details
from eout.holdout.disagreement import certify_refit
from eout.measures.cost import Cost
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.error_rate import ErrorRate
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance

CONFIDENCE = 0.95
DELTA = 0.05
# A valid method is called invalid this rarely, so a study of 40 cases seldom cries wolf.
SIGNIFICANCE = 0.001
ZERO_ONE = ErrorRate()


@dataclass(frozen=True)
class Case:
    """`draw(rng)` gives a limit and the truth, or arrays of them that must all hold at once."""

    name: str
    draw: Callable
    valid: bool = True
    fits: bool = False


@dataclass(frozen=True)
class Coverage:
    draws: int
    failures: int
    truth: float
    slack: float

    @property
    def holds(self):
        return stats.binom.sf(self.failures - 1, self.draws, DELTA) > SIGNIFICANCE


def measure(case, draws, seed=0):
    rng = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    limits, truths = np.array([case.draw(rng) for _ in range(draws)], dtype=float).swapaxes(0, 1)
    failures = (limits < truths).reshape(draws, -1).any(axis=1).sum()
    return Coverage(draws, int(failures), truths.mean(), (limits - truths).mean())


def cost_loss(*costs):
    """The loss under which the classes, in the order of their codes, have these costs."""
    keys = [str(code) for code in range(len(costs))]
    return Cost.of(dict(zip(keys, costs, strict=True)), keys)


def having(losses, loss, groups=None):
    """Outcomes whose rows have these losses or, in regression, these errors."""
    losses = np.asarray(losses, dtype=float)
    if not loss.classifies:
        return Outcomes.of(np.zeros(len(losses)), losses, groups)
    truth = (losses[:, None] == (loss.costs.values if loss.costs else [1])).argmax(axis=1)
    return Outcomes.of(truth, np.where(losses > 0, -1, truth), groups)


def limit(losses, loss=ZERO_ONE, groups=None, models=1):
    return issue_certificate(having(losses, loss, groups), loss, CONFIDENCE, models=models).upper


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


def unequal_groups(rng, n):
    """One group in ten has 50 rows and errs little; the others have 1 to 3 and err in clumps."""
    large = rng.random(n) < 0.1
    sizes = np.where(large, 50, rng.integers(1, 4, size=n))
    rates = np.where(large, rng.beta(0.2, 1.8, n), rng.beta(0.3, 0.7, n))
    groups = np.repeat(np.arange(n), sizes)
    return rng.random(len(groups)) < rates[groups], groups, 0.1 * 0.1 + 0.9 * 0.3


def grouped(rng, n, cost=1.0):
    wrong, groups, truth = unequal_groups(rng, n)
    loss = ZERO_ONE if cost == 1 else cost_loss(1.0, cost)
    price = np.where(rng.random(len(wrong)) < 0.05, cost, 1.0)
    return limit(wrong * price, loss, groups), truth * (0.95 + 0.05 * cost)


def grouped_as_rows(rng):
    return limit(np.repeat(rng.random(40) < 0.3, 5)), 0.3


def sorted_groups(rng):
    return limit(np.sort(rng.random(60) < 0.3), groups=np.arange(60)), 0.3


def quantile(rng, n, group_size=1):
    """Cauchy errors, which have no mean. Rows of a group share most of theirs."""
    sizes = rng.integers(1, group_size + 1, size=n)
    groups = np.repeat(np.arange(n), sizes)
    error = 0.8 * rng.standard_cauchy(n)[groups] + 0.2 * rng.standard_cauchy(len(groups))
    loss = ErrorQuantile()
    return limit(np.abs(error), loss, groups if group_size > 1 else None), np.tan(0.45 * np.pi)


def second_visits(rng, n=179):
    """Only the second row of a group errs, so a pick of rows that favours first ones is fooled."""
    error = np.c_[np.zeros(n), rng.random(n)].ravel()
    return limit(error, ErrorQuantile(), np.arange(2 * n) // 2), 0.8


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


def verdict_on_noise(rng, loss, chances=None):
    """Fails on `learned`. Classes are as likely as makes every constant answer equally good."""
    if chances:
        truth, predicted = rng.choice(len(chances), 300, p=chances), rng.choice(len(chances), 300)
        baseline = 0
    else:
        truth, predicted, baseline = rng.lognormal(size=60), rng.normal(1.65, 0.05, size=60), 3.0
    outcomes = Outcomes.of(truth, predicted, labels=tuple("abc"[: len(chances or ())]))
    found = assess(outcomes, loss, ClaimOptions(), constant=baseline)
    return -1 if found.verdict == "learned" else np.nan, 0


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


@cache
def population():
    """Tables are drawn from these rows, so a model's loss on them all is its true loss."""
    rng = np.random.default_rng(0)
    sizes = rng.choice([1, 2, 8], size=4000, p=[0.5, 0.35, 0.15])
    group = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=(len(sizes), 5))[group] + 0.3 * rng.normal(size=(len(group), 5))
    score = 1.5 * x[:, 0] - x[:, 1] + 0.5 * x[:, 2] * x[:, 0]
    noise = rng.logistic(size=len(sizes))[group]
    return pl.DataFrame(x, schema=list("abcde")).with_columns(
        group=group,
        label=np.where(score + noise > 0.5, "yes", "no"),
        heavy=score + rng.standard_t(2, size=len(group)),
        bounded=10 / (1 + np.exp(-score - noise)),
    )


def true_loss(model, target, options):
    rows = population()
    truth, predicted = rows[target].to_numpy(), np.asarray(model.predict(rows.select(*"abcde")))
    if target == "label":
        losses = (truth != predicted) * np.where(truth == "yes", 5 if "cost" in options else 1, 1)
    elif "range" in options:
        losses = np.square(np.clip(predicted, *options["range"]) - truth)
    elif "tolerance" in options:
        losses = np.abs(predicted - truth) > options["tolerance"]
    else:
        return np.quantile(np.abs(predicted - truth), 0.9, method="inverted_cdf")
    if "groups" in options:
        return np.mean(np.bincount(rows["group"], losses) / np.bincount(rows["group"]))
    return np.mean(losses)


def whole_fit(rng, target, fresh=0, **options):
    rows = population()
    if "groups" in options:
        drawn = pl.DataFrame({"group": rng.integers(rows["group"].n_unique(), size=100)})
        table = drawn.with_row_index("drawn").join(rows, on="group", maintain_order="left_right")
        table = table.select(*"abcde", target, group=pl.format("g{}", "drawn"))
    else:
        table = rows[rng.integers(len(rows), size=200)].select(*"abcde", target)
    if fresh:
        options["unlabeled"] = rows[rng.integers(len(rows), size=fresh)].select(*"abcde")
    result = eout.fit(table, target=target, seed=int(rng.integers(1000)), **options)
    return result.certificate.upper, true_loss(result.model, target, options)


def case(name, draw, *, valid=True, **settings):
    return Case(name, partial(draw, **settings), valid, fits=draw is whole_fit)


EXTREME = {1: 0.1, 1000: 0.002}
LOGISTIC = {"target": "label", "models": ["logistic"]}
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
    case("Groups: 8 unequal", grouped, n=8),
    case("Groups: 200 unequal", grouped, n=200),
    case("Groups: 200 unequal, costs 20 to 1", grouped, n=200, cost=20.0),
    case("Groups: 60, sorted by loss", sorted_groups),
    case("Quantile: Cauchy errors, 29 rows", quantile, n=29),
    case("Quantile: Cauchy errors, 500 rows", quantile, n=500),
    case("Quantile: Cauchy errors, 100 unequal groups", quantile, n=100, group_size=10),
    case("Quantile: 179 groups, second rows worse", second_visits),
    case("Tolerance: Student errors, 200 rows", tolerance),
    case("Range: 1% gross errors, 300 rows", squared, n=300, gross=0.01),
    case("Range: 30% gross errors, 20 rows", squared, n=20, gross=0.3),
    case("Refit: 300 rows, 1,000 unlabelled", refit),
    case("Noise: 2 classes", verdict_on_noise, loss=ZERO_ONE, chances=[1 / 2, 1 / 2]),
    case(
        "Noise: costs 5 to 1",
        verdict_on_noise,
        loss=cost_loss(1.0, 5.0),
        chances=[5 / 6, 1 / 6],
    ),
    case(
        "Noise: 3 classes, 3 costs",
        verdict_on_noise,
        loss=cost_loss(1.0, 2.0, 4.0),
        chances=[4 / 7, 2 / 7, 1 / 7],
    ),
    case("Noise: skewed target", verdict_on_noise, loss=ErrorQuantile()),
    case("Equal models: 5, on 300 rows", equal_models),
    case("Equal models: costs 20 to 1", equal_costs),
    case("Equal models: 21 groups, each better on one row", equal_in_groups),
    case("Fit: all defaults", whole_fit, target="label"),
    case("Fit: logistic", whole_fit, **LOGISTIC),
    case("Fit: costs 5 to 1", whole_fit, cost={"yes": 5}, **LOGISTIC),
    case("Fit: unequal groups", whole_fit, groups="group", **LOGISTIC),
    case("Fit: refit", whole_fit, fresh=1000, **LOGISTIC),
    case("Fit: quantile", whole_fit, target="heavy", models=["ridge"]),
    case("Fit: tolerance", whole_fit, target="heavy", models=["ridge"], tolerance=2),
    case("Fit: range", whole_fit, target="bounded", models=["ridge"], range=(0, 10)),
    case("Invalid: best of 20, uncorrected", best_of_twenty, valid=False, models=1),
    case("Invalid: rows of 40 groups counted", grouped_as_rows, valid=False),
    case(
        "Invalid: normal interval, costs 1000 to 1",
        costs,
        valid=False,
        n=400,
        chances=EXTREME,
        normal=True,
    ),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose name has all of these")
    parser.add_argument("--draws", type=int, default=2000, help="test sets for each case")
    parser.add_argument("--fits", type=int, default=200, help="tables for each case of eout.fit")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Case | Draws | Failed | True loss | Mean slack |\n|---|---|---|---|---|")
    surprises = []
    for each in CASES:
        draws = arguments.fits if each.fits else arguments.draws
        if not draws or not all(word.lower() in each.name.lower() for word in arguments.words):
            continue
        found = measure(each, draws, arguments.seed)
        sizes = " | " if np.isnan(found.slack) else f"{found.truth:.3g} | {found.slack:.3g}"
        print(f"| {each.name} | {draws:,} | {found.failures / draws:.1%} | {sizes} |", flush=True)
        if found.holds != each.valid:
            surprises.append(each.name)
    return f"Not as claimed: {'; '.join(surprises)}" if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
