"""The lasso beside `LassoCV`, and L1 logistic regression beside skglm."""

from functools import partial

import numpy as np
from sklearn.linear_model import LassoCV
from sklearn.model_selection import KFold

import eout
from benchmarks.workloads import Race, Workload, correlated


def lasso(shape, tiny_shape, tiny):
    X, y = correlated(*(tiny_shape if tiny else shape))
    top = abs((y - y.mean()) @ X).max() / len(y)
    alphas = top * np.geomspace(1, 1e-3, 100)  # The grid that the peer would choose.

    def objective(model):
        return np.mean((y - model.predict(X)) ** 2) / 2 + model.alpha_ * abs(model.coef_).sum()

    def agree(ours, theirs):
        # The peer stops at its default tolerance, so its objective can only be the higher.
        return (
            ours.alpha_ == theirs.alpha_
            and np.allclose(ours.coef_, theirs.coef_, atol=2e-3)
            and objective(ours) <= objective(theirs) + 1e-12
        )

    return Race(
        lambda: eout.Lasso(alpha=alphas, cv=KFold(10)).fit(X, y),
        lambda: LassoCV(alphas=alphas, cv=KFold(10)).fit(X, y),
        agree,
    )


def skglm_choice(X, y, alphas, cv):
    """The alpha of least log loss and its weights, with each fold's path warm-started."""
    from skglm import SparseLogisticRegression

    losses = np.zeros(len(alphas))
    for train, test in cv.split(X):
        model = SparseLogisticRegression(warm_start=True)
        rows, held = np.asfortranarray(X[train]), X[test]
        for at, alpha in enumerate(alphas):
            model.set_params(alpha=alpha / len(train)).fit(rows, y[train])
            scores = held @ model.coef_.ravel() + model.intercept_
            losses[at] += np.mean(np.logaddexp(0, scores) - y[test] * scores)
    alpha = alphas[losses.argmin()]
    return alpha, model.set_params(alpha=alpha / len(y)).fit(X, y).coef_


def sparse_logistic(tiny):
    X, y = correlated(*((300, 12) if tiny else (10_000, 100)), classes=2)
    alphas = abs((y - y.mean()) @ X).max() * np.geomspace(1, 1e-3, 20)

    def ours():
        model = eout.Logistic(alpha=alphas, l1_ratio=1, cv=KFold(10)).fit(X, y)
        return model.alpha_, model.coef_

    return Race(
        ours,
        lambda: skglm_choice(X, y, alphas, KFold(10)),
        lambda ours, theirs: ours[0] == theirs[0] and np.allclose(ours[1], theirs[1], atol=5e-3),
    )


GROUP = "Penalty paths"
WORKLOADS = [
    Workload(
        "Lasso, 100 penalties, 100,000 x 200", "LassoCV", partial(lasso, (100_000, 200), (500, 20))
    ),
    Workload(
        "Lasso, 100 penalties, 500 x 2,000", "LassoCV", partial(lasso, (500, 2000), (100, 120))
    ),
    Workload("Logistic L1, 20 penalties, 10,000 x 100", "skglm, warm-started", sparse_logistic),
]
