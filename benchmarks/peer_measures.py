"""AUC, recall, specificity and precision as a user of scikit-learn gets them, without limits."""

import sys

import polars as pl
from sklearn.metrics import precision_score, recall_score, roc_auc_score

table = pl.read_csv(sys.argv[1])
y, score = table["y"].to_numpy(), table["score"].to_numpy()
flagged = (score >= 0.5).astype(int)
values = [
    roc_auc_score(y, score),
    recall_score(y, flagged),
    recall_score(y, flagged, pos_label=0),
    precision_score(y, flagged),
]
print([float(value) for value in values])
