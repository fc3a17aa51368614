"""python -m benchmarks.monitoring [--runs 200]

How many rows does `eout monitor` take to notice a change? Each public table stands for a source,
from which rows are drawn with replacement: 3,000 to fit a logistic model, and then batches of 100.
The reference for an error is `EXPECTED_ROWS`, scaled to the limit. For drift it is the alarm on the
pooled wealth of all marks, which has no proof and names no column.
"""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np
from scipy.special import rel_entr

import eout
from benchmarks.coverage.monitoring import evidence, share_evidence
from eout.bounds.sequential import loss_factors
from eout.model.reference import marks_of, scores
from eout.monitoring.baseline import baseline_of
from eout.monitoring.starting import taken_up
from eout.table.schema import read_with_schema

TABLES = ("spambase.data", "adult.data", "bank.csv")
TRAINING_ROWS, BATCH = 3000, 100
QUIET_ROWS, CHANGED_ROWS = 20_000, 10_000
# The median rows to an alarm for an error from 8% to 15%, a limit of 10% and a delta of 0.05.
EXPECTED_ROWS = 900
SIZES = np.full((QUIET_ROWS + CHANGED_ROWS) // BATCH, BATCH)
CHANGED = np.cumsum(SIZES) > QUIET_ROWS


def summary(alarmed):
    """The median rows from the change to an alarm, and the share of runs that alarm before it.
    `alarmed` has the shape (batches, runs)."""
    early, late = alarmed[~CHANGED].any(axis=0), alarmed[CHANGED]
    rows = np.where(late.any(axis=0), (late.argmax(axis=0) + 1) * BATCH, np.inf)
    return f"{np.median(rows[~early]):,.0f} | {early.mean():.1%}"


def rising_error(rng, runs, before, after, limit, delta):
    wrong = rng.binomial(BATCH, np.where(CHANGED, after, before)[:, None], (len(SIZES), runs))
    return summary(delta * evidence(loss_factors(wrong, BATCH, limit), SIZES) >= 1)


def drifting(rng, runs, marks, weights, record, reference):
    """Alarms as `eout monitor` raises them, and as the mean wealth of all marks would."""
    guess = np.concatenate([watch.usual.mark_shares for watch in record.drift])
    pairs = zip(record.drift, record.drift_deltas, strict=True)
    deltas = np.concatenate([[delta / len(one.marked)] * len(one.marked) for one, delta in pairs])
    ours, pooled, sizes = [], [], np.concatenate([[reference], SIZES])
    for _ in range(runs):
        quiet = rng.choice(len(marks), reference + QUIET_ROWS)
        rows = np.concatenate(
            [quiet, rng.choice(len(marks), CHANGED_ROWS, p=weights / weights.sum())]
        )
        counts = np.add.reduceat(marks[rows], np.cumsum(sizes) - sizes, dtype=np.int32)
        means = share_evidence(rng, counts, sizes, guess)
        ours.append((means * deltas).max(axis=1) >= 1)
        pooled.append(means.mean(axis=1) * (1 - record.confidence) >= 1)
    return summary(np.transpose(ours)), summary(np.transpose(pooled))


def divergence(share, limit):
    return rel_entr(share, limit) + rel_entr(1 - share, 1 - limit)


def on_table(path, runs, rng):
    table = eout.read_table(path)
    training = table[rng.choice(table.height, TRAINING_ROWS)]
    result = eout.fit(training, "last", models="logistic", select="none", cv=3)
    model, limit = result.model, result.certificate.upper
    # No folder has this name, so this is the record as a first batch would start it.
    record = taken_up(path / "none", baseline_of(result), None, None)
    frame = read_with_schema(table, model.schema, with_target=True).frame
    predictions = model.apply(frame)
    error = (
        np.array(model.class_keys)[predictions.values] != frame[model.target].to_numpy()
    ).mean()
    name = f"{path.stem}, {len(model.features)} columns"
    found = rising_error(rng, runs, error, 1.5 * limit, limit, record.error_delta)
    # The rows that a test needs go inversely with the divergence between the error and its limit.
    scaled = EXPECTED_ROWS * divergence(0.15, 0.1) / divergence(1.5 * limit, limit)
    change = f"error from {error:.1%} to {1.5 * limit:.1%}, limit {limit:.1%}"
    yield f"{name} | {change} | {found} | {scaled:,.0f}, scaled"
    score = scores(model, predictions)
    marks = np.vstack(marks_of([watch.usual for watch in record.drift], frame, score)).T.copy()
    high = (score > score.median()).to_numpy()
    for share in (0.55, 0.6, 0.7):
        weights = np.where(high, share, 1 - share)
        ours, pooled = drifting(rng, runs, marks, weights, record, result.rows.holdout)
        change = f"scores above the median from 50% to {share:.0%}"
        yield f"{name} | {change} | {ours} | {pooled.partition(' |')[0]}, pooled"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    warnings.simplefilter("ignore", UserWarning)
    print(
        f"| Source | Change at row {QUIET_ROWS:,} | Rows to an alarm | False alarms | Reference |"
    )
    print("|---|---|---|---|---|")
    for delta in (0.05, 0.025):
        found = rising_error(rng, 10 * runs, 0.08, 0.15, 0.1, delta)
        change = f"error from 8% to 15%, limit 10%, delta {delta}"
        print(f"| simulated | {change} | {found} | {EXPECTED_ROWS} |")
    for name in TABLES:
        for line in on_table(Path(os.environ["EOUT_TEST_DATA"], "tables", name), runs, rng):
            print(f"| {line} |", flush=True)


if __name__ == "__main__":
    main()
