"""Stepwise feature selection, against scikit-learn's and mlxtend's."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

import eout
from benchmarks.workloads import Race, Workload, correlated

PEER = "SequentialFeatureSelector"
SHAPES = {"forward": (5000, 40, 10), "backward": (5000, 25, 15)}
LEARNERS = {
    "ridge": (Ridge(), "neg_mean_squared_error", 0),
    "LDA": (LinearDiscriminantAnalysis(), "accuracy", 2),
    "naive Bayes": (GaussianNB(), "accuracy", 2),
    "logistic": (LogisticRegression(), "neg_log_loss", 2),
}


def columns_of(selector):
    return selector.get_support(indices=True).tolist()


def stepwise(estimator, scoring, classes, direction, shape, tiny):
    rows, columns, size = (200, 5, 3) if tiny else shape
    X, y = correlated(rows, columns, classes)
    options = {"n_features_to_select": size, "direction": direction, "scoring": scoring}
    options["cv"] = KFold(3 if tiny else 10)
    return Race(
        lambda: columns_of(eout.SequentialSelector(estimator, **options).fit(X, y)),
        lambda: columns_of(SequentialFeatureSelector(estimator, **options).fit(X, y)),
        list.__eq__,
    )


def floating(tiny):
    from mlxtend.feature_selection import SequentialFeatureSelector as Floating

    rows, columns, size = (200, 5, 3) if tiny else SHAPES["forward"]
    X, y = correlated(rows, columns)
    options = {"floating": True, "scoring": "neg_mean_squared_error", "cv": KFold(10)}
    return Race(
        lambda: columns_of(eout.SequentialSelector(Ridge(), size, **options).fit(X, y)),
        lambda: sorted(Floating(Ridge(), size, **options).fit(X, y).k_feature_idx_),
        list.__eq__,
    )


def fit_columns(frame, y, learner, size):
    """The columns that `eout.fit` chooses; the time includes typing, screening and training."""
    result = eout.fit(
        frame.assign(y=y),
        "y",
        models=learner,
        select="forward",
        max_features=size,
        holdout=0,
        jobs=1,
    )
    return sorted(result.model.features)


def screened(tiny):
    rows, columns, size = (300, 5, 3) if tiny else SHAPES["forward"]
    X, y = correlated(rows, columns, 2)
    frame = pd.DataFrame(X).add_prefix("x")
    peer = SequentialFeatureSelector(
        LogisticRegression(), n_features_to_select=size, scoring="neg_log_loss", cv=KFold(10)
    )
    return Race(
        lambda: fit_columns(frame, y, "logistic", size),
        lambda: sorted(peer.fit(frame, y).get_feature_names_out()),
        # eout stops adding columns that do not help; the peer goes on to the size asked for.
        lambda ours, theirs: set(ours) <= set(theirs) and len(ours) >= 0.7 * len(theirs),
    )


def mixed(whole_fit, tiny):
    """Half the columns are categories of five levels; the others lack a tenth of their cells."""
    from mlxtend.feature_selection import SequentialFeatureSelector as Grouped
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows, columns, size = (300, 4, 2) if tiny else (5000, 20, 5)
    X, y = correlated(rows, columns)
    frame, rng = pd.DataFrame(X).add_prefix("x"), np.random.default_rng(1)
    for name in frame.columns[::2]:
        frame[name] = pd.qcut(frame[name], 5, labels=list("abcde")).astype(str)
    for name in frame.columns[1::2]:
        frame.loc[rng.random(rows) < 0.1, name] = np.nan
    model = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), Ridge())

    def ours():
        if whole_fit:
            return fit_columns(frame, y, "ridge", size)
        search = eout.SequentialSelector(model, size, scoring="neg_mean_squared_error", cv=10)
        return sorted(search.fit(frame, y).get_feature_names_out())

    def theirs():
        coded = pd.get_dummies(frame, dtype=float)
        owners = np.array([name.split("_")[0] for name in coded.columns])
        groups = [np.flatnonzero(owners == name).tolist() for name in frame.columns]
        search = Grouped(
            model, size, scoring="neg_mean_squared_error", cv=10, feature_groups=groups
        )
        return sorted(set(owners[list(search.fit(coded.to_numpy(), y).k_feature_idx_)]))

    return Race(ours, theirs, list.__eq__)


GROUP = "Feature selection"
WORKLOADS = [
    *(
        Workload(
            f"{direction.title()} {shape[0]:,} x {shape[1]} to {shape[2]}: {name}",
            PEER,
            partial(stepwise, estimator, scoring, classes, direction, shape),
        )
        for name, (estimator, scoring, classes) in LEARNERS.items()
        for direction, shape in SHAPES.items()
    ),
    Workload("Forward 5,000 x 40 to 10: logistic, screened, all of eout.fit", PEER, screened),
    Workload(
        "Forward 200,000 x 20 to 5: ridge",
        PEER,
        partial(stepwise, *LEARNERS["ridge"], "forward", (200_000, 20, 5)),
    ),
    *(
        Workload(
            f"Forward 5,000 x 20 to 5: {name}, five classes",
            PEER,
            partial(stepwise, *LEARNERS[name][:2], 5, "forward", (5000, 20, 5)),
        )
        for name in ("LDA", "naive Bayes", "logistic")
    ),
    Workload("Floating forward 5,000 x 40 to 10: ridge", "mlxtend", floating),
    Workload(
        "Forward 5,000 x 20 to 5: ridge, categories and gaps, all of eout.fit",
        "mlxtend",
        partial(mixed, True),
    ),
    Workload(
        "Forward 5,000 x 20 to 5: ridge, categories and gaps, SequentialSelector",
        "mlxtend",
        partial(mixed, False),
    ),
]
