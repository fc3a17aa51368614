"""Selection and leave-one-out of pipelines and nearest neighbours, with only the import changed."""

from functools import partial

import numpy as np
from sklearn import model_selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eout
from benchmarks.workloads import Race, Workload, correlated
from benchmarks.workloads.leave_one_out import same_as_converged

STEPS = {
    "scaler": [StandardScaler()],
    "imputer": [SimpleImputer()],
    "imputer, scaler": [SimpleImputer(), StandardScaler()],
}
# Each learner's scorer and number of classes.
LEARNERS = {
    "ridge": (Ridge(), "neg_mean_squared_error", 0),
    "LDA": (LinearDiscriminantAnalysis(), "accuracy", 2),
    "naive Bayes": (GaussianNB(), "accuracy", 2),
    "logistic": (LogisticRegression(), "neg_log_loss", 2),
    "neighbours, classes": (KNeighborsClassifier(), "accuracy", 2),
    "neighbours, numbers": (KNeighborsRegressor(), "neg_mean_squared_error", 0),
}


class Selector(SequentialFeatureSelector):
    """scikit-learn's selector refuses missing cells before a pipeline, even one that fills them."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def problem(steps, learner, shape):
    """Before an imputer, a tenth of the cells of every other column are missing."""
    last, _, classes = LEARNERS[learner]
    X, y = correlated(*shape, classes)
    if "imputer" in steps:
        X[:, ::2][np.random.default_rng(1).random(X[:, ::2].shape) < 0.1] = np.nan
    return make_pipeline(*STEPS[steps], last) if steps else last, X, y


def forward(steps, learner, tiny):
    estimator, X, y = problem(steps, learner, (120, 4) if tiny else (2000, 20))
    options = {"n_features_to_select": 2 if tiny else 6, "scoring": LEARNERS[learner][1]}
    options["cv"] = model_selection.KFold(2 if tiny else 10)
    return Race(
        lambda: eout.SequentialSelector(estimator, **options).fit(X, y).support_,
        lambda: Selector(estimator, **options).fit(X, y).support_,
        np.array_equal,
    )


def left_out(steps, learner, tiny):
    estimator, X, y = problem(steps, learner, (40, 3) if tiny else (2000, 30))
    method = "predict_proba" if LEARNERS[learner][2] else "predict"
    options = {"cv": model_selection.LeaveOneOut(), "method": method}

    def agree(ours, theirs):
        if learner != "logistic":
            return np.allclose(ours, theirs, rtol=0, atol=1e-9)
        return same_as_converged(estimator, X, y, ours, theirs)

    return Race(
        lambda: eout.cross_val_predict(estimator, X, y, **options),
        lambda: model_selection.cross_val_predict(estimator, X, y, **options),
        agree,
    )


def title(steps, learner):
    return f"{steps} and {learner}" if steps else f"{learner}, unscaled"


FORWARD = [
    *((steps, learner) for learner in list(LEARNERS)[:4] for steps in STEPS),
    *((steps, learner) for learner in list(LEARNERS)[4:] for steps in ("", "scaler")),
]
LEFT_OUT = [
    *(one for one in FORWARD[:12] if one[0] != "imputer"),
    ("scaler", "neighbours, classes"),
]
GROUP = "Pipelines and nearest neighbours"
WORKLOADS = [
    *(
        Workload(
            f"Pipeline, forward 2,000 x 20 to 6: {title(*one)}",
            "SequentialFeatureSelector",
            partial(forward, *one),
        )
        for one in FORWARD
    ),
    *(
        Workload(
            f"Pipeline, leave-one-out 2,000 x 30: {title(*one)}",
            "cross_val_predict",
            partial(left_out, *one),
        )
        for one in LEFT_OUT
    ),
]
