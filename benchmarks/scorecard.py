"""eout's scorecard beside optbinning's, on the same splits of public tables.

    python -m benchmarks.scorecard --peer PYTHON [--tables test] [--splits 10]

PYTHON has optbinning installed, and runs `peer_scorecard.py`. `EOUT_TEST_DATA` names the folder
of tables. Develop the method on the `development` tables, and never on the `test` ones.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit

import eout
from eout.model.card import card_of

MOST_ROWS = 5000
# Each table's target, and the columns that neither side is given.
TABLES = {
    "development": {
        "adult.data": ("x15", []),
        "bankloan_gbk.csv": ("违约", ["id"]),
        "breast-cancer-wisconsin.data": ("x11", ["x1"]),
        "heart_scale": ("label", []),
        "Telco-Customer-Churn.csv": ("Churn", ["customerID"]),
        "titanic.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
        "ionosphere.csv": ("x35", []),
    },
    "test": {"german.data": ("x21", []), "crx.data": ("x16", []), "bank.csv": ("y", [])},
}


def load(name, target, drop):
    """The typed table, with a 0/1 target called `event` that is 1 for the rarer class."""
    frame = eout.read_table(Path(os.environ["EOUT_TEST_DATA"], "tables", name)).drop_nulls(target)
    rarer = frame[target].value_counts(sort=True)[-1, 0]
    event = (frame[target] == rarer).cast(pl.Int8)
    frame = frame.drop(target, *drop, strict=False).with_columns(event=event)
    return frame.sample(min(MOST_ROWS, frame.height), seed=0) if len(frame) > MOST_ROWS else frame


def splits(frame, count):
    splitter = StratifiedShuffleSplit(count, test_size=0.3, random_state=0)
    return [(a.tolist(), b.tolist()) for a, b in splitter.split(frame["event"], frame["event"])]


def ours(frame, train, test):
    """The test AUC and the card's lines, of which the starting points are one."""
    model = eout.fit(frame[train], "event", models="scorecard", holdout=0, jobs=1).model
    auc = roc_auc_score(frame["event"][test], model.predict_proba(frame[test])[:, 1])
    return auc, 1 + sum(len(one.cases) for one in card_of(model).characteristics)


def theirs(python, frame, pairs):
    with tempfile.NamedTemporaryFile("w", suffix=".json") as job:
        json.dump({"columns": frame.to_dict(as_series=False), "splits": pairs}, job)
        job.flush()
        script = Path(__file__).with_name("peer_scorecard.py")
        done = subprocess.run([python, "-P", script, job.name], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--tables", choices=TABLES, default="test")
    parser.add_argument("--splits", type=int, default=10)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | eout AUC | optbinning AUC | Gap | eout lines | optbinning lines |")
    print("|---|---|---|---|---|---|")
    for name, (target, drop) in TABLES[given.tables].items():
        frame = load(name, target, drop)
        pairs = splits(frame, given.splits)
        own = np.array([ours(frame, *pair) for pair in pairs])
        peer = np.array(theirs(given.peer, frame, pairs))
        gaps = own[:, 0] - peer[:, 0]
        (auc, lines), (their_auc, their_lines) = own.mean(axis=0), peer.mean(axis=0)
        gap = f"{gaps.mean():+.4f} (ahead in {(gaps > 0).sum()} of {len(gaps)})"
        print(f"| {name} | {auc:.4f} | {their_auc:.4f} | {gap} | {lines:.0f} | {their_lines:.0f} |")


if __name__ == "__main__":
    main()
