"""Kernel and tree learners predict what scikit-learn's and LightGBM's own estimators do."""

import lightgbm
import numpy as np
import polars as pl
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from eout.features.basis import Basis
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import deal
from eout.features.training import Training
from eout.learners import boosted, kernel, trees
from eout.model.links import outputs

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 300, 3)) * [1, 100, 0.01] + [0, 1e8, 0]
Y = np.sin(2 * X[:, 0]) + 100 * X[:, 2] + 0.1 * RNG.normal(size=300)


def training_of(y, n_classes=0):
    frame = pl.DataFrame(X)
    basis, (scheme, marks) = Basis.of(frame, frame.columns), deal(np.arange(len(y)), 3)
    folds = Folds(Batch(basis.matrix(frame), y, marks), basis.layout, scheme, n_classes)
    return Training(folds, None, (0, 1, 2))


def standardised(rows):
    return (rows - X.mean(axis=0)) / X.std(axis=0)


def test_the_exact_kernel_is_kernel_ridge():
    (ours,) = kernel.fit(training_of(Y), [{"width": 1.0, "alpha": 0.3}])
    peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=1 / 3).fit(standardised(X), Y - Y.mean())
    expected = peer.predict(standardised(NEW)) + Y.mean()
    np.testing.assert_allclose(ours.scores(NEW)[:, 0], expected, atol=1e-7)


def test_landmarks_give_ridge_on_nystroem_features(monkeypatch):
    for name, value in {"EXACT_ROWS": 50, "LANDMARKS": 20, "ROWS_AT_ONCE": 64}.items():
        monkeypatch.setattr(kernel, name, value)
    (ours,) = kernel.fit(training_of(Y), [{"width": 0.3, "alpha": 0.3}])
    features = Nystroem(gamma=ours.gamma, n_components=20).fit(ours.landmarks).transform
    peer = Ridge(0.3, fit_intercept=False).fit(features(standardised(X)), Y - Y.mean())
    expected = peer.predict(features(standardised(NEW))) + Y.mean()
    np.testing.assert_allclose(ours.scores(NEW)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boosted_arrays_predict_as_lightgbm_does(n_classes):
    y = np.argsort(np.argsort(Y)) * n_classes // len(Y) if n_classes else (Y - Y.mean()) / Y.std()
    training = training_of(y, n_classes)
    few, _ = boosted.BOOSTED.fit(training, [{"rounds": 5}, {"rounds": 9}])
    given = boosted.parameters(training) | (boosted.RANDOM_CUTS if n_classes else {})
    peer = lightgbm.train(given, lightgbm.Dataset(X, y), 5)
    ours = outputs(few, NEW, n_classes)[:, 1 if n_classes == 2 else 0 :]
    np.testing.assert_allclose(ours, peer.predict(NEW).reshape(ours.shape), atol=1e-6)


def test_a_tree_keeps_its_thresholds_in_the_users_units():
    (ours,) = trees.fit_tree(training_of(Y + 1e9), [{"leaves": 8}])
    peer = DecisionTreeRegressor(max_leaf_nodes=8, min_samples_leaf=6).fit(standardised(X), Y)
    np.testing.assert_allclose(
        ours.scores(NEW)[:, 0] - 1e9, peer.predict(standardised(NEW)), atol=1e-6
    )


def test_a_copy_that_predicts_otherwise_is_refused():
    with pytest.raises(RuntimeError, match="cannot copy"):
        trees.check_copy(np.array([[1.0]]), np.array([1.001]))
