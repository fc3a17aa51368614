"""The default `eout.fit` beside AutoGluon and a careful scikit-learn user, on public tables.

    pip install --group accuracy
    python -m venv ag && ag/bin/pip install 'autogluon.tabular[lightgbm,catboost]' xgboost-cpu
    python -m benchmarks.accuracy test large --records runs --run autogluon --python ag/bin/python
    python -m benchmarks.accuracy test large --records runs --run sklearn eout
    python -m benchmarks.accuracy test large --records runs

Each run is stored in the records folder. Without `--run`, the stored runs are compared.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.public_tables import LISTS

LEAST_PROBABILITY = 1e-15


def run_eout(table, training, test, python):
    import lightgbm  # noqa: F401  (imported here so that imports are not timed)
    import sklearn.tree  # noqa: F401

    import eout

    fit, task = eout.fit, "classification" if table.classes else "regression"
    start = time.process_time()
    result = fit(training, table.target, task=task, holdout=0, jobs=1)
    model, seconds = result.model, time.process_time() - start
    readable = next(line.readable for line in result.leaderboard if line.chosen)
    facts = {"cpu": seconds, "model": model.learner, "readable": readable}
    if table.classes:
        return pd.DataFrame(model.predict_proba(test), columns=model.classes), facts
    return pd.DataFrame(model.predict(test)), facts


def run_autogluon(table, training, test, python):
    script, out = Path(__file__).with_name("peer_autogluon.py"), test.with_name("predictions.csv")
    task = "classes" if table.classes else "numbers"
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    printed = subprocess.check_output(
        [python, script, training, test, table.target, task, out], env=os.environ | one_thread
    )
    return pd.read_csv(out), {"cpu": float(printed.split()[-1])}


def run_sklearn(table, training, test, python):
    from benchmarks.peer_league import best_model

    rows, new = _read(table, training), _read(table, test).drop(columns=table.target)
    start, measure = time.process_time(), "error" if table.classes else "rmse"
    model = best_model(rows.drop(columns=table.target), rows[table.target], measure)
    facts = {"cpu": time.process_time() - start}
    if table.classes:
        return pd.DataFrame(model.predict_proba(new), columns=model.classes_), facts
    return pd.DataFrame(model.predict(new)), facts


RUNS = {"eout": run_eout, "autogluon": run_autogluon, "sklearn": run_sklearn}


def _read(table, path):
    return pd.read_csv(path, dtype={table.target: str} if table.classes else None)


def measured(table, name, python):
    """The log loss and error rate, or the RMSE, with the CPU seconds of the fit."""
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        training, test = Path(folder, "training.csv"), Path(folder, "test.csv")
        for rows, path in zip(table.split(), (training, test), strict=True):
            rows.to_csv(path, index=False)
        predicted, facts = RUNS[name](table, training, test, python)
        truth = _read(table, test)[table.target].to_numpy()
    values = predicted.to_numpy()
    if not table.classes:
        return {"loss": float(np.sqrt(np.mean((values[:, 0] - truth) ** 2))), **facts}
    right = truth[:, None] == predicted.columns.to_numpy()
    loss = -np.log(np.maximum((values * right).sum(axis=1), LEAST_PROBABILITY)).mean()
    error = 1 - right[np.arange(len(truth)), values.argmax(axis=1)].mean()
    return {"loss": float(loss), "error": float(error), **facts}


def compare(tables, records):
    def stored(name, table):
        return json.loads((records / f"{name}-{table.name}.json").read_text())

    pairs = [(stored("eout", table), stored("autogluon", table)) for table in tables]
    print("| Table | Holds | eout | AutoGluon | Ratio | CPU seconds | Model chosen |")
    print("|---|---|--:|--:|--:|--:|---|")
    for table, (ours, peer) in zip(tables, pairs, strict=True):
        print(
            f"| {table.name} | {table.hard} | {ours['loss']:,.5g} | {peer['loss']:,.5g} "
            f"| {ours['loss'] / peer['loss']:.2f} | {ours['cpu']:.1f} / {peer['cpu']:.1f} "
            f"| {ours['model']} |"
        )
    ratios = [ours["loss"] / peer["loss"] for ours, peer in pairs]
    seconds = np.sum([(ours["cpu"], peer["cpu"]) for ours, peer in pairs], axis=0)
    print(f"\nLoss over AutoGluon's: {_geometric(ratios):.3f}, and {max(ratios):.2f} at worst")
    print(f"CPU time over AutoGluon's, in total: {seconds[0] / seconds[1]:.2f}")
    print(f"Readable models: {sum(ours['readable'] for ours, _ in pairs)} of {len(pairs)}")
    plain = [(stored("eout", one), stored("sklearn", one)) for one in tables if not one.hard]
    if gaps := [100 * (ours["error"] - peer["error"]) for ours, peer in plain if "error" in ours]:
        print(f"Plain tables, error less the scikit-learn user's: {np.mean(gaps):+.2f} points")
    if ratios := [ours["loss"] / peer["loss"] for ours, peer in plain if "error" not in ours]:
        print(f"Plain tables, RMSE over the scikit-learn user's: {_geometric(ratios):.3f}")


def _geometric(ratios):
    return float(np.exp(np.mean(np.log(ratios))))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lists", nargs="+", choices=LISTS)
    parser.add_argument("--records", type=Path, required=True)
    parser.add_argument("--run", nargs="+", choices=RUNS, default=[])
    parser.add_argument("--python", default=sys.executable, help="the Python that has AutoGluon")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    given.records.mkdir(parents=True, exist_ok=True)
    for tables in map(LISTS.get, given.lists):
        if not given.run:
            compare(tables, given.records)
        for name in given.run:
            # The scikit-learn user's script takes only plain tables.
            for table in (one for one in tables if name != "sklearn" or not one.hard):
                record = json.dumps(measured(table, name, given.python))
                (given.records / f"{name}-{table.name}.json").write_text(record)
                print(f"{name}: {table.name} is done", flush=True)


if __name__ == "__main__":
    main()
