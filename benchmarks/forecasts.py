"""How far the learning curve's forecasts miss: large tables cut small, against the truth.

    python -m benchmarks.forecasts [--draws 4] [--rows 250] [--models readable]

Each draw gives `eout.fit` a few rows of a large table. The truth at 2, 4 and 10 times as many is
the error, on the table's other rows, of the model that `eout.fit` then chooses afresh.
"""

import argparse
import warnings

import numpy as np
import polars as pl

import eout
from benchmarks.reference import DATA

TABLES = {
    "adult.data": "x15",
    "Telco-Customer-Churn.csv": "Churn",
    "spambase.data": None,
    "bank.csv": "y",
    "abalone.csv": "x9",
}
TEST_ROWS = 5000


def tables():
    """(name, frame, target): two simulated tables, and the public ones if they are at hand."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(10_000, 10))
    # Friedman's first test function.
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    yield "friedman", pl.DataFrame(X).with_columns(y=y + rng.normal(size=len(y))), "y"
    X = rng.normal(size=(10_000, 25))
    odds = X @ (2 / np.arange(1, 26) ** 0.7)
    yield "logistic", pl.DataFrame(X).with_columns(y=odds > rng.logistic(size=len(X))), "y"
    for name, target in TABLES.items():
        if (DATA / "tables" / name).is_file():
            frame = eout.read_table(DATA / "tables" / name)
            yield name, frame, target or frame.columns[-1]


def error_of(model, test):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of levels that the few training rows lacked
        predicted = model.predict(test)
    truth = test[model.target]
    if not model.classes:
        return float(np.sqrt(np.mean(np.square(predicted - truth.to_numpy()))))
    return float(np.mean(lowered(predicted) != lowered(truth.to_numpy())))


def lowered(labels):
    return np.char.lower(labels.astype(str))


def misses(frame, target, rows, seed, models):
    """For each forecast: (factor, forecast, lower, upper, truth, the last point measured, and the
    share of the error that more rows cut, as forecast and in truth)."""
    frame = frame.sample(fraction=1, shuffle=True, seed=seed)
    test = frame.slice(10 * rows, TEST_ROWS)
    options = {"holdout": 0, "certify": False, "jobs": 1, "models": models, "seed": seed}
    first = eout.fit(frame.head(rows), target, **options)
    curve = first.diagnosis.learning_curve
    now, truth_now = curve.forecast(1), error_of(first.model, test)
    for one in curve.forecasts:
        model = eout.fit(frame.head(one.rows), target, task=first.task, **options).model
        truth = error_of(model, test)
        cuts = 1 - one.error / now.error, 1 - truth / truth_now
        yield one.factor, one.error, one.lower, one.upper, truth, curve.validation[-1], *cuts


def line(name, found):
    factor, forecast, lower, upper, truth, flat, *cuts = np.array(found).T
    cells = []
    for own in (factor == k for k in (2, 4, 10)):
        miss, plain = (np.median(np.abs(one[own] / truth[own] - 1)) for one in (forecast, flat))
        cells.append(f"{miss:.0%} ({plain:.0%})")
    cells.append(f"{np.median(forecast / truth - 1):+.0%}")
    cells.append(f"{np.sum((lower <= truth) & (truth <= upper))} of {len(truth)}")
    cells.append(" / ".join(f"{cut[factor == 10].mean():.0%}" for cut in cuts))
    return f"| {name} | {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=4)
    parser.add_argument("--rows", type=int, default=250)
    parser.add_argument("--models")
    asked = parser.parse_args()
    print("Median miss as a share of the true error (in brackets, that of assuming no change)")
    print("| Table | 2x | 4x | 10x | Signed | In range | Cut at 10x, forecast / true |")
    print("|---" * 7 + "|")
    every = []
    for name, frame, target in tables():
        found = [
            one
            for seed in range(asked.draws)
            for one in misses(frame, target, asked.rows, seed, asked.models)
        ]
        every += found
        print(line(name, found), flush=True)
    print(line("All", every))


if __name__ == "__main__":
    main()
