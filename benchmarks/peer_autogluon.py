"""AutoGluon's `medium_quality` preset with only its tree models, on one thread.

It needs another pandas than eout's tests do, so `benchmarks.accuracy` runs this file with the
Python of another environment. Usage: TRAINING TEST TARGET classes|numbers PREDICTIONS
It prints the CPU seconds of the fit.
"""

import sys
import tempfile
import time

import catboost  # noqa: F401  (imported here so that imports are not timed)
import lightgbm  # noqa: F401
import pandas as pd
import xgboost  # noqa: F401
from autogluon.tabular import TabularPredictor


def main(training, test, target, task, out):
    classes = task == "classes"
    rows = pd.read_csv(training, dtype={target: str} if classes else None)
    problem = "regression"
    if classes:
        problem = "binary" if rows[target].nunique() == 2 else "multiclass"
    forests = [
        {"n_estimators": 100, "criterion": criterion, "ag_args": {"name_suffix": criterion}}
        for criterion in (("gini", "entropy") if classes else ("squared_error",))
    ]
    trees = {
        "GBM": [
            {"num_boost_round": 1500, "extra_trees": True, "ag_args": {"name_suffix": "XT"}},
            {"num_boost_round": 1500},
        ],
        "CAT": {"iterations": 1000},
        "XGB": {"n_estimators": 1000},
        "RF": forests,
        "XT": forests,
    }
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        metric = "log_loss" if classes else "root_mean_squared_error"
        predictor = TabularPredictor(target, problem, metric, path=folder, verbosity=0)
        predictor.fit(rows, presets="medium_quality", hyperparameters=trees, num_cpus=1)
        seconds = time.process_time() - start
        if len(predictor.model_failures()):
            sys.exit(str(predictor.model_failures()))
        new = pd.read_csv(test).drop(columns=target)
        predicted = predictor.predict_proba(new) if classes else predictor.predict(new)
    predicted.to_csv(out, index=False)
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
