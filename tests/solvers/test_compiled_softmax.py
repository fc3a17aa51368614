"""The compiled log loss, and the paths of many classes that use it, against plain NumPy."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.model_selection import KFold

from eout.solvers import quasi_newton
from eout.solvers.compiled_softmax import softmax_gradients, softmax_loss_and_gradient
from eout.solvers.logistic import derivatives, logistic_fold_paths, newton
from eout.solvers.softmax import loss_and_gradient, sampled_gram, weighted_gram


@pytest.mark.parametrize("size", [0.1, 3, 500])
@pytest.mark.parametrize("shared", [2, 3])
def test_the_gradients_of_small_models_are_numpys(size, shared):
    rng = np.random.default_rng(0)
    base, own = rng.normal(size=(2, shared, 300)), rng.normal(size=(2, 3, 1, 300))
    Y = np.eye(4)[rng.integers(4, size=(2, 300))].mT
    theta = size * rng.normal(size=(2, 3, shared + 1, 4))
    design = np.concatenate([np.repeat(base[:, None], 3, axis=1), own], axis=2)
    plain = design @ (softmax(theta.mT @ design, axis=2) - Y[:, None]).mT
    assert softmax_gradients(base, own, Y, theta) == pytest.approx(plain, abs=1e-10)


@pytest.mark.parametrize("size", [0, 0.1, 3, 500])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_the_loss_and_gradient_are_numpys(size, dtype, tolerance):
    rng = np.random.default_rng(1)
    A, codes = rng.normal(size=(301, 4)), rng.integers(7, size=301)
    theta, weights = size * rng.normal(size=(3, 7, 4)), rng.integers(3, size=(3, 301)) / 2
    found = softmax_loss_and_gradient(A.astype(dtype), codes, theta, weights.astype(dtype))
    for ours, plain in zip(found, loss_and_gradient(A, codes, theta, weights), strict=True):
        assert ours == pytest.approx(plain, abs=tolerance * abs(plain).max())


@pytest.mark.parametrize("lead", [10, 40, 200])
def test_a_tiny_loss_keeps_its_relative_accuracy(lead):
    codes = np.arange(30) % 3
    A, theta = np.eye(3)[codes], lead * np.eye(3)[None]
    loss, gradient = softmax_loss_and_gradient(A, codes, theta, np.ones((1, 30)))
    odds = np.exp(-lead)
    assert loss == pytest.approx(30 * np.log1p(2 * odds), rel=1e-12, abs=0)
    slopes = 10 * odds / (1 + 2 * odds) * (1 - 3 * np.eye(3))
    assert gradient[0] == pytest.approx(slopes, rel=1e-12, abs=0)


def test_a_sampled_gram_is_close_and_keeps_a_rare_level_whole():
    rng = np.random.default_rng(2)
    A, weights = rng.normal(size=(20_000, 4)), rng.uniform(0.5, 1, 20_000)
    A[:, 0] = np.arange(20_000) % 1000 == 7
    leverages = (A**2 / (A**2).sum(axis=0)).sum(axis=1)
    found, exact = sampled_gram(leverages, 2000, A, weights), weighted_gram(A, weights)
    sizes = np.sqrt(exact.diagonal())
    assert found[0] == pytest.approx(exact[0])
    assert (abs(found - exact) < 0.1 * np.outer(sizes, sizes)).all()


@pytest.mark.parametrize("kind", ["plain", "offset and ties", "rare level", "constant", "sorted"])
def test_fold_paths_with_sampled_hessians_are_plain_newton_fits(kind, monkeypatch):
    monkeypatch.setattr(quasi_newton, "_ROUGH_CELLS", 0)
    monkeypatch.setattr(quasi_newton, "_SAMPLED_ROWS", 30)
    rng = np.random.default_rng(3)
    X = rng.normal(size=(900, 5))
    y = (X @ rng.normal(size=(5, 4)) + rng.gumbel(size=(900, 4))).argmax(axis=1)
    if kind == "offset and ties":
        X[:, 0] = X[:, 0].round() + 1e4
    elif kind == "rare level":  # Two folds share it, and one class has all of its rows.
        X[:, 0], y[295:305] = (np.arange(900) >= 295) & (np.arange(900) < 305), 1
    elif kind == "constant":
        X[:, 0] = 7
    elif kind == "sorted":
        X, y = X[X[:, 1].argsort()], y[X[:, 1].argsort()]
    alphas, splits = np.array([100, 1, 0.1, 0.1, 0.011, 0.01]), list(KFold(3).split(X))
    coefs, _ = logistic_fold_paths(X, y, 4, alphas, splits)
    for (train, _), path in zip(splits, coefs, strict=True):
        rows = X[train] - X.mean(axis=0), y[train]
        for alpha, coef in zip(alphas, path, strict=True):
            start = np.zeros((4, 5)), np.zeros(4)
            expected, _ = newton(lambda *at, rows=rows: derivatives(*rows, *at), *start, alpha)
            # The solver stops at 1e-16 of the objective, and the curvature can be as low as alpha.
            assert coef == pytest.approx(expected, abs=np.sqrt(1e-16 * len(train) / alpha))
