"""Kernel and tree learners predict what scikit-learn's own estimators do."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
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


@pytest.mark.parametrize(("codes", "n_classes"), [([0, 1], 2), ([0, 1, 2], 3), ([0, 2], 3)])
def test_boosted_arrays_predict_as_the_booster_does(codes, n_classes):
    y = np.array(codes)[np.argsort(np.argsort(Y)) * len(codes) // len(Y)]
    few, _ = boosted.fit(training_of(y, n_classes), [{"rounds": 5}, {"rounds": 9}])
    peer = HistGradientBoostingClassifier(
        learning_rate=boosted.RATE,
        max_iter=5,
        max_leaf_nodes=boosted.LEAVES,
        min_samples_leaf=15,
        l2_regularization=1.0,
        max_bins=boosted.FEW_BINS,
    ).fit(X, y)
    np.testing.assert_allclose(outputs(few, NEW, n_classes)[:, codes], peer.predict_proba(NEW))


def test_a_tree_keeps_its_thresholds_in_the_users_units():
    (ours,) = trees.fit_tree(training_of(Y + 1e9), [{"leaves": 8}])
    peer = DecisionTreeRegressor(max_leaf_nodes=8, min_samples_leaf=6).fit(standardised(X), Y)
    np.testing.assert_allclose(
        ours.scores(NEW)[:, 0] - 1e9, peer.predict(standardised(NEW)), atol=1e-6
    )


def test_a_copy_that_predicts_otherwise_is_refused():
    with pytest.raises(RuntimeError, match="cannot copy"):
        trees.check_copy(np.array([[1.0]]), np.array([1.001]))
