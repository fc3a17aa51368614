"""Choosing an L2 penalty by cross-validation, and fitting with it."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold

import eout
from benchmarks.workloads import Race, Workload, correlated


def ridge(tiny):
    X, y = correlated(*((200, 12) if tiny else (100_000, 200)))
    alphas = np.logspace(-3, 5, 100)

    def agree(ours, theirs):
        return (
            ours.alpha_ == theirs.alpha_
            and np.isclose(-ours.cv_errors_.min(), theirs.best_score_, rtol=1e-10, atol=0)
            and np.allclose(ours.coef_, theirs.coef_, rtol=0, atol=1e-9)
        )

    return Race(
        lambda: eout.Ridge(alphas).fit(X, y),
        lambda: RidgeCV(alphas, gcv_mode="svd").fit(X, y),
        agree,
    )


def logistic(classes, tiny):
    X, y = correlated(*((300, 6) if tiny else (50_000, 100)), classes)
    alphas, cv = np.logspace(4, -4, 20), KFold(10)
    # scikit-learn 1.10 replaces C by alpha.
    renamed = "alpha" in LogisticRegression().get_params()
    grid = {"alphas": alphas} if renamed else {"Cs": 1 / alphas, "use_legacy_attributes": False}
    peer = LogisticRegressionCV(**grid, l1_ratios=(0,), cv=cv, scoring="neg_log_loss")

    def agree(ours, theirs):
        # The peer is timed at its default tolerance, which stops short of each minimum, so its
        # scores are blurred. Its choice must tie with ours within that blur, and our model must
        # equal a converged fit.
        their_scores = theirs.scores_.mean(axis=0).ravel()
        blur = np.abs(ours.cv_errors_ + their_scores).max()
        regret = ours.cv_errors_[their_scores.argmax()] - ours.cv_errors_.min()
        penalty = {"alpha": ours.alpha_} if renamed else {"C": 1 / ours.alpha_}
        tight = LogisticRegression(**penalty, solver="newton-cholesky", tol=1e-12).fit(X, y)
        same_model = np.allclose(ours.coef_, tight.coef_, rtol=0, atol=1e-7)
        return blur < 1e-3 and regret < 1e-5 and same_model

    return Race(lambda: eout.Logistic(alphas, cv=cv).fit(X, y), lambda: peer.fit(X, y), agree)


GROUP = "Penalty paths"
WORKLOADS = [
    Workload(
        "Ridge, 100 penalties by leave-one-out, 100,000 x 200", 'RidgeCV(gcv_mode="svd")', ridge
    ),
    Workload(
        "Logistic L2, 20 penalties, 50,000 x 100", "LogisticRegressionCV", partial(logistic, 2)
    ),
    Workload(
        "Logistic L2, 20 penalties, 50,000 x 100, five classes",
        "LogisticRegressionCV",
        partial(logistic, 5),
    ),
]
