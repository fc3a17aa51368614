"""PLA beside scikit-learn's perceptron, and pocket beside the loop that anyone would write."""

from functools import partial

import numpy as np
from sklearn.linear_model import Perceptron

import eout
from benchmarks.workloads import Race, Workload


def noisy_half_space(rows, columns, dtype=np.float64):
    """Independent Gaussian columns, a random half-space, and 5% of the labels flipped."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    y = (X @ rng.normal(size=columns) > 0) != (rng.random(rows) < 0.05)
    return X.astype(dtype, copy=False), y.astype(int)


def weights(model):
    return np.append(model.intercept_, model.coef_)


def same_weights(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def pla(dtype, tiny):
    X, y = noisy_half_space(*((500, 10) if tiny else (200_000, 100)), dtype)
    return Race(
        lambda: weights(eout.PLA(max_epochs=100).fit(X, y)),
        lambda: weights(Perceptron(shuffle=False, tol=None, max_iter=100).fit(X, y)),
        same_weights,
    )


def plain_pocket(X, y, updates):
    """One product for each update gives both the training error and the next mistake."""
    signs = 2.0 * y - 1
    positive = y == 1
    w, b, after = np.zeros(X.shape[1]), 0.0, 0
    best, least = None, np.inf
    for _ in range(updates + 1):
        scores = X @ w + b
        errors = np.count_nonzero((scores > 0) != positive)
        if errors < least:
            best, least = np.append(b, w), errors
        mistakes = signs * scores <= 0
        if not mistakes.any():
            break
        row = after + mistakes[after:].argmax() if mistakes[after:].any() else mistakes.argmax()
        w, b, after = w + signs[row] * X[row], b + signs[row], row + 1
    return best


def pocket(tiny):
    X, y = noisy_half_space(*((500, 10) if tiny else (100_000, 50)))
    return Race(
        lambda: weights(eout.Pocket(order="cyclic", max_updates=2000).fit(X, y)),
        lambda: plain_pocket(X, y, 2000),
        same_weights,
    )


GROUP = "Perceptrons"
WORKLOADS = [
    Workload("PLA, 100 epochs, 200,000 x 100, float64", "Perceptron", partial(pla, np.float64)),
    Workload("PLA, 100 epochs, 200,000 x 100, float32", "Perceptron", partial(pla, np.float32)),
    Workload("Pocket, 2,000 cyclic updates, 100,000 x 50", "NumPy loop", pocket),
]
