"""Forward selection of six whole columns of the census table, with scikit-learn and mlxtend.

Usage: TABLE HOLDOUT_CSV. It selects on the rows that eout did not hold out, and prints the columns.
"""

import sys

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

if __name__ == "__main__":
    names = [f"x{j}" for j in range(1, 16)]
    table = pd.read_csv(sys.argv[1], names=names, skipinitialspace=True)
    table = table.drop(index=pd.read_csv(sys.argv[2])["row"])
    y = table.pop("x15") == ">50K"
    numbers = table.select_dtypes("number").columns
    table[numbers] = scale(table[numbers])
    coded = pd.get_dummies(table, dtype=float)
    owners = np.array([name.split("_")[0] for name in coded.columns])
    search = SequentialFeatureSelector(
        LogisticRegression(max_iter=1000),
        k_features=6,
        scoring="neg_log_loss",
        cv=10,
        feature_groups=[np.flatnonzero(owners == name).tolist() for name in table.columns],
    )
    print(*sorted(set(owners[list(search.fit(coded.to_numpy(), y).k_feature_idx_)])))
