"""The labels that `eout label` saves on real tables, for testing, comparing and training.

python -m benchmarks.labelling [testing] [comparing] [training] [--draws 300]

A logistic model and a boosted one are trained on half of each table. The other half is the source
of the pools, so a model's error on it is its true error.
"""

import argparse
import warnings
from functools import cache

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import eout
from benchmarks.reference import DATA
from eout.bounds.sizes import rows_to_certify, rows_to_compare
from eout.labelling import teaching
from eout.labelling.design import level_of, select, tally
from eout.labelling.pool import Pool
from eout.table.typed.codes import CodeStyle

TABLES = ("spambase.data", "adult.data", "bank.csv")
POOL, MARGIN, DELTA, POWER = 20_000, 0.03, 0.05, 0.8


@cache
def prepared(name):
    table = eout.read_table(DATA / "tables" / name).sample(fraction=1, shuffle=True, seed=0)
    columns, labels = table[:, :-1], table[:, -1].cast(pl.String)
    words = [column.name for column in columns if column.dtype == pl.String]
    X = scale((columns.to_dummies(words) if words else columns).to_numpy().astype(float))
    y = (labels == labels.value_counts(sort=True)[-1, 0]).to_numpy().astype(int)
    half = len(y) // 2
    return columns[:half], X[:half], y[:half], X[half:], y[half:]


@cache
def models(name):
    _, X, y, rows, truth = prepared(name)
    chances = LogisticRegression(max_iter=300).fit(X, y).predict_proba(rows)
    return truth, chances, HistGradientBoostingClassifier(random_state=0).fit(X, y).predict(rows)


def labels_to_pass(name, judge, draws):
    """The labels for an 80% chance to pass a gate 3 points above the true error. The limits at a
    first budget are scaled by the square-root law, and then measured again there."""
    truth, chances, boosted = models(name)
    answers, rng = chances.argmax(axis=1), np.random.default_rng(0)
    error, budget = np.mean(answers != truth), 600
    for _ in range(2):
        limits, used = [], []
        for _ in range(draws):
            rows = rng.integers(len(truth), size=POOL)
            judged = {
                None: None,
                "boosted": boosted[rows],
                "simulated": truth[rows] ^ (rng.random(POOL) < 0.1),
                "useless": rng.integers(2, size=POOL),
            }[judge]
            doubt = chances[rows].min(axis=1)
            pool = Pool(("0", "1"), CodeStyle(), {"m": answers[rows]}, {}, doubt, judged, ())
            levels = level_of(pool.guesses(0.1))
            found = select(levels, budget, DELTA, rng, stop_early=False)
            wrong = (answers != truth)[rows][found.chosen]
            counts = tally(levels[found.chosen], wrong, found.passed, found.surplus)
            used.append(len(found.chosen))
            limits.append(found.design.upper(counts, DELTA))
        factor = ((np.quantile(limits, POWER) - error) / MARGIN) ** 1.8
        budget = round(budget * factor)
    return round(np.mean(used) * factor)


def testing(draws):
    errors = [np.mean(chances.argmax(axis=1) != y) for y, chances, _ in map(models, TABLES)]
    yield "Random rows", [rows_to_certify(e, e + MARGIN, DELTA, POWER) for e in errors]
    for title, judge in {
        "The model's own probabilities": None,
        "With a boosted model as judge": "boosted",
        "With a simulated judge, wrong on 10% independently": "simulated",
        "With a useless judge, trusted": "useless",
    }.items():
        yield title, [labels_to_pass(name, judge, draws) for name in TABLES]


def comparing(_):
    """Exact sizes for an 80% chance to tell the logistic model from the boosted one."""
    sizes = []
    for truth, chances, boosted in map(models, TABLES):
        gains = 1.0 * (boosted == truth) - (chances.argmax(axis=1) == truth)
        gap, share = abs(gains.mean()), np.mean(gains != 0)
        sizes.append(
            [rows_to_compare(gap / part, share / part, DELTA, POWER) for part in (1, share)]
        )
    yield "Two models: random rows", [size[0] for size in sizes]
    yield "Two models: where they disagree", [size[1] for size in sizes]


def training(draws):
    """The labels, in rounds of 50 after 50 random ones, whose mean accuracy matches 600 random."""
    needed = []
    for name in TABLES:
        frame, X, y, rows, truth = prepared(name)
        random, chosen = [], []
        for seed in range(max(draws // 10, 1)):
            rng = np.random.default_rng(seed)
            order = rng.permutation(len(y))
            random.append(
                LogisticRegression().fit(X[order[:600]], y[order[:600]]).score(rows, truth)
            )
            labelled, path = order[:50], []
            while len(labelled) <= 600:
                model = LogisticRegression().fit(X[labelled], y[labelled])
                path.append(model.score(rows, truth))
                rest = np.setdiff1d(order, labelled)
                ranked = rest[teaching.candidates(model.predict_proba(X[rest]).min(axis=1), 50)]
                labelled = np.append(labelled, ranked[teaching.spread_out(frame[ranked], 50, rng)])
            chosen.append(path)
        reached = np.flatnonzero(np.mean(chosen, axis=0) >= np.mean(random))
        needed.append(50 * (reached[0] + 1) if len(reached) else None)
    yield "Training: labels that match 600 random ones", needed


def main():
    parts = {part.__name__: part for part in (testing, comparing, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="all by default")
    parser.add_argument("--draws", type=int, default=300)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"| Labels needed | {' | '.join(TABLES)} |\n|---|--:|--:|--:|")
    for name in options.parts or parts:
        for title, sizes in parts[name](options.draws):
            cells = ("more" if size is None else f"{size:,}" for size in sizes)
            print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
