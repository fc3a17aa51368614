"""Selection and leave-one-out of pipelines and nearest neighbours, with only the import changed."""

from functools import partial

import numpy as np
from sklearn import model_selection
from sklearn.base import clone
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

STEPS = {"scaler": [StandardScaler()], "imputer, scaler": [SimpleImputer(), StandardScaler()]}
# Each learner's scorer, number of classes and target ratio in selection.
LEARNERS = {
    "ridge": (Ridge(), "neg_mean_squared_error", 0, 500),
    "LDA": (LinearDiscriminantAnalysis(), "accuracy", 2, 500),
    "naive Bayes": (GaussianNB(), "accuracy", 2, 500),
    "logistic": (LogisticRegression(), "neg_log_loss", 2, 40),
    "neighbours, classes": (KNeighborsClassifier(), "accuracy", 2, 10),
    "neighbours, numbers": (KNeighborsRegressor(), "neg_mean_squared_error", 0, 10),
}


class Selector(SequentialFeatureSelector):
    """scikit-learn's selector refuses missing cells before a pipeline, even one that fills them."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def problem(steps, learner, shape):
    """Before an imputer, a tenth of the cells of every other column are missing."""
    last, _, classes, _ = LEARNERS[learner]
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
        # The peer is timed at its default tolerance, which stops short of the minimum. So the
        # rows that differ most from it, and some others, are checked against converged refits.
        gaps, tight = np.abs(ours - theirs).max(axis=1), clone(estimator)
        tight[-1].set_params(solver="newton-cholesky", tol=1e-12)
        for row in [*np.argsort(gaps)[-10:], *range(10)]:
            tight.fit(np.delete(X, row, axis=0), np.delete(y, row))
            if not np.allclose(ours[row], tight.predict_proba(X[[row]])[0], rtol=0, atol=1e-8):
                return False
        return gaps.max() < 1e-2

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
LEFT_OUT = [*FORWARD[:8], ("scaler", "neighbours, classes")]
WORKLOADS = [
    *(
        Workload(
            f"Pipeline, forward 2,000 x 20 to 6: {title(*one)}",
            "SequentialFeatureSelector",
            LEARNERS[one[1]][3],
            partial(forward, *one),
        )
        for one in FORWARD
    ),
    *(
        Workload(
            f"Pipeline, leave-one-out 2,000 x 30: {title(*one)}",
            "cross_val_predict",
            50,
            partial(left_out, *one),
        )
        for one in LEFT_OUT
    ),
]
