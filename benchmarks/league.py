"""Test error of the default `eout.fit` on 14 public tables, beside a careful scikit-learn user's.

For seeds 0, 1 and 2, a seeded permutation gives 70% of the rows to training and 30% to testing.
"""

import argparse
import sys
import time
import warnings

import numpy as np

import eout
from benchmarks.reference import DATA, league_tables

READABLE = ("logistic", "ridge", "spline")


def trial(frame, target, measure, seed, **options):
    """The test error or RMSE, and the model."""
    order = np.random.default_rng(seed).permutation(frame.height)
    cut = int(0.7 * frame.height)
    train, test = frame[order[:cut]], frame[order[cut:]]
    model = eout.fit(train, target, holdout=0, **options).model
    predicted, truth = model.predict(test), test[target].to_numpy()
    if measure == "rmse":
        return float(np.sqrt(np.mean((predicted - truth) ** 2))), model
    return float(np.mean(predicted != truth)), model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int)
    jobs = parser.parse_args().jobs
    warnings.simplefilter("ignore")
    gaps, large_gaps, ratios, learners = [], [], [], []
    print("| Table | Rows | eout | Peer | Models chosen | CPU seconds a fit |")
    print("|---|--:|--:|--:|---|--:|")
    for table in league_tables():
        frame = eout.read_table(DATA / "tables" / table["file"]).drop(table["drop"])
        start, peer = time.process_time(), table["peer"]
        runs = [trial(frame, table["target"], table["measure"], s, jobs=jobs) for s in range(3)]
        seconds, ours = (time.process_time() - start) / 3, np.mean([error for error, _ in runs])
        learners += [model.learner for _, model in runs]
        if table["measure"] == "rmse":
            ratios.append(ours / peer)
            shown = f"RMSE {ours:.3f} | {peer:.3f}"
        else:
            gaps.append(100 * (ours - peer))
            large_gaps += gaps[-1:] * (frame.height >= 1000)
            shown = f"{ours:.1%} | {peer:.1%}"
        chosen = ", ".join(dict.fromkeys(learners[-3:]))
        print(
            f"| {table['file']} | {frame.height:,} | {shown} | {chosen} | {seconds:.1f} |",
            flush=True,
        )
    readable = np.mean([learner in READABLE for learner in learners])
    checks = [
        (f"Mean error against the peer's: {np.mean(gaps):+.2f} points", np.mean(gaps) <= -0.5),
        (f"Worst table of 1,000 rows or more: {max(large_gaps):+.2f} points", max(large_gaps) <= 2),
        (f"Mean RMSE over the peer's: {np.mean(ratios):.3f}", np.mean(ratios) <= 0.99),
        (f"Linear or spline models: {readable:.0%}", readable >= 0.25),
    ]
    for text, met in checks:
        print(f"{text} ({'met' if met else 'MISSED'})")
    return 0 if all(met for _, met in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
