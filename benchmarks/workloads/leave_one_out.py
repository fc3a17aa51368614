"""Exact leave-one-out predictions of a scikit-learn estimator, with only the import changed."""

from functools import partial

import numpy as np
from sklearn import model_selection
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

import eout
from benchmarks.workloads import Race, Workload, correlated


def same_as_converged(logistic, X, y, ours, theirs):
    """The peer is timed at its default tolerance, which stops short of the minimum. So the rows
    that differ most from it, and some others, are checked against converged refits."""
    gaps, tight = np.abs(ours - theirs).max(axis=1), clone(logistic)
    last = tight[-1] if isinstance(tight, Pipeline) else tight
    last.set_params(solver="newton-cholesky", tol=1e-12)
    for row in [*np.argsort(gaps)[-10:], *range(10)]:
        tight.fit(np.delete(X, row, axis=0), np.delete(y, row))
        if not np.allclose(ours[row], tight.predict_proba(X[[row]])[0], rtol=0, atol=1e-8):
            return False
    return gaps.max() < 1e-2


def prepare(estimator, classes, tiny):
    X, y = correlated(*((60, 4) if tiny else (2000, 30)), classes)
    method = "predict_proba" if classes else "predict"
    cv = model_selection.LeaveOneOut()

    def agree(ours, theirs):
        if not isinstance(estimator, LogisticRegression):
            return np.allclose(ours, theirs, rtol=0, atol=1e-9)
        return same_as_converged(estimator, X, y, ours, theirs)

    return Race(
        lambda: eout.cross_val_predict(estimator, X, y, cv=cv, method=method),
        lambda: model_selection.cross_val_predict(estimator, X, y, cv=cv, method=method),
        agree,
    )


GROUP = "Leave-one-out"
WORKLOADS = [
    Workload(
        f"Leave-one-out 2,000 x 30: {name}",
        "cross_val_predict",
        partial(prepare, estimator, classes),
    )
    for name, estimator, classes in [
        ("ridge", Ridge(), 0),
        ("LDA", LinearDiscriminantAnalysis(), 2),
        ("naive Bayes", GaussianNB(), 2),
        ("logistic", LogisticRegression(), 2),
        ("LDA, five classes", LinearDiscriminantAnalysis(), 5),
        ("naive Bayes, five classes", GaussianNB(), 5),
        ("logistic, five classes", LogisticRegression(), 5),
    ]
]
