"""optbinning's default scorecard on the splits that `scorecard.py` writes to a JSON file."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


def score(X, y, train, test):
    """The test AUC of the unrounded card, and its lines that hold any training row."""
    levels = [name for name in X if X[name].dtype == object]
    process = BinningProcess(list(X), categorical_variables=levels)
    card = Scorecard(process, LogisticRegression(max_iter=1000))
    card.fit(X.iloc[train], y.iloc[train], metric_missing="empirical")
    auc = roc_auc_score(y.iloc[test], card.predict_proba(X.iloc[test])[:, 1])
    return auc, int((card.table("detailed")["Count"] > 0).sum())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = json.loads(Path(sys.argv[1]).read_text())
    X = pd.DataFrame(job["columns"])
    y = X.pop("event")
    X = X.astype({name: object for name in X if not pd.api.types.is_numeric_dtype(X[name])})
    print(json.dumps([score(X, y, *pair) for pair in job["splits"]]))
