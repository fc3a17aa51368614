"""What a guaranteed threshold keeps, beside MAPIE's at the same guarantee on the same scores.

python -m benchmarks.guarantees [--draws 100]

A boosted model is trained on half of each table. The other half is the source: test sets and
development rows are drawn from it, and each threshold is judged on all of it. MAPIE is credited
with the best of its procedures for each row. A draw without a threshold keeps nothing.
"""

import argparse
import warnings

import numpy as np
import polars as pl
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import HistGradientBoostingClassifier

import eout
from benchmarks.reference import DATA
from eout.holdout.guarantees.kinds import Request, find_rule
from eout.measures.outcomes import Outcomes
from eout.model.rules import LeastCost

# The table, the size of a test set, and the precision to guarantee.
TABLES = [("spambase.data", 400, 0.9), ("adult.data", 2000, 0.85), ("bank.csv", 1800, 0.4)]
PROCEDURES = ("bonferroni_holm", "fixed_sequence", "split_fixed_sequence")


def scored(name):
    table = eout.read_table(DATA / "tables" / name).sample(fraction=1, shuffle=True, seed=0)
    X = table[:, :-1].with_columns(pl.col(pl.String).rank("dense")).to_numpy().astype(float)
    labels = table[:, -1].cast(pl.String)
    y = (labels == labels.value_counts(sort=True)[-1, 0]).to_numpy().astype(int)
    half = len(y) // 2
    model = HistGradientBoostingClassifier(max_depth=4, random_state=0).fit(X[:half], y[:half])
    return y[half:], model.predict_proba(X[half:])


def ours(name, value, y, chances, rows, development):
    def outcomes(own):
        found = Outcomes.of(y[own], chances[own].argmax(axis=1), labels=("no", "yes"))
        return found.with_probabilities(chances[own], 1)

    known = None if development is None else outcomes(development)
    decision = find_rule(Request(name, value, 0.95, LeastCost(), known), outcomes(rows)).decision
    return decision and decision.threshold


def theirs(name, value, y, chances, rows, development, procedure):
    # Its default grid, less the thresholds that flag no row: with one of those it finds nothing.
    grid = np.linspace(0, 0.99, 100)
    controller = BinaryClassificationController(
        lambda own: chances[np.ravel(own)],
        name,
        value,
        0.95,
        list_predict_params=grid[grid < min(chances[rows, 1].max(), chances[development, 1].max())],
        fwer_method=procedure,
    )
    if procedure == "split_fixed_sequence":
        controller.learn_fixed_sequence_order(development[:, None], y[development])
    try:
        return controller.calibrate(rows[:, None], y[rows]).best_predict_param
    except ValueError:  # A fixed sequence refuses a risk that is not monotone.
        return None


def kept(name, threshold, y, chances):
    """The specificity under a guarantee of recall, or the recall under one of precision."""
    if threshold is None:
        return 0.0
    flagged = chances[:, 1] >= threshold
    return np.mean(~flagged[y == 0] if name == "recall" else flagged[y == 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100)
    draws = parser.parse_args().draws
    warnings.simplefilter("ignore")
    print(
        "| Table, test rows | Guarantee | Kept | `fit` | `certify` | MAPIE |\n" + "|---" * 6 + "|"
    )
    for table, n, precision in TABLES:
        y, chances = scored(table)
        for name, value, other in (
            ("recall", 0.9, "Specificity"),
            ("precision", precision, "Recall"),
        ):
            rng, found = np.random.default_rng(0), []
            for _ in range(draws):
                rows, known = rng.integers(len(y), size=n), rng.integers(len(y), size=3 * n // 2)
                given = name, value, y, chances, rows
                thresholds = [ours(*given, known), ours(*given, None)]
                thresholds += [theirs(*given, known, procedure) for procedure in PROCEDURES]
                found.append([kept(name, threshold, y, chances) for threshold in thresholds])
            in_fit, in_certify, *peers = np.mean(found, axis=0)
            figures = f"{in_fit:.3f} | {in_certify:.3f} | {max(peers):.3f}"
            print(f"| {table}, {n:,} | {name} {value} | {other} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
