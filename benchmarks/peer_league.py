"""The script that a careful scikit-learn user writes: three models, five folds, keep the best.

It selects no columns, certifies nothing and reports nothing. Usage: TABLE TARGET MEASURE
"""

import sys

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def best_model(X, y, measure):
    prepare = make_column_transformer(
        (
            make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    if measure == "rmse":
        scoring = "neg_mean_squared_error"
        learners = [
            RidgeCV(np.logspace(-3, 4, 15)),
            ensemble.HistGradientBoostingRegressor(random_state=0),
            ensemble.RandomForestRegressor(random_state=0),
        ]
    else:
        scoring = "accuracy"
        learners = [
            LogisticRegressionCV(Cs=np.logspace(-3, 2, 6), cv=3, max_iter=300, scoring=scoring),
            ensemble.HistGradientBoostingClassifier(random_state=0),
            ensemble.RandomForestClassifier(random_state=0),
        ]
    folds = KFold(5, shuffle=True, random_state=0)
    models = [make_pipeline(prepare, learner) for learner in learners]
    best = max(models, key=lambda m: cross_val_score(m, X, y, cv=folds, scoring=scoring).mean())
    return best.fit(X, y)


if __name__ == "__main__":
    path, target, measure = sys.argv[1:]
    table = pd.read_csv(path)
    best_model(table.drop(columns=target), table[target], measure)
