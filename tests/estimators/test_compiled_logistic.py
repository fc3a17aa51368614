"""A large logistic search compiles its gradient and follows the first fold, and equals refits."""

import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from eout.estimators import updates
from eout.estimators.candidates import Candidates
from eout.estimators.evaluation import Evaluation
from eout.estimators.metadata import Metadata
from eout.features import folds
from eout.learners import logistic_updates


@pytest.mark.parametrize("hostile", [False, True])
@pytest.mark.parametrize("rows_at_once", [100, 8192])
def test_every_candidates_score_is_that_of_refits(monkeypatch, hostile, rows_at_once):
    monkeypatch.setattr(updates, "WORTH_COMPILING", 0)
    monkeypatch.setattr(folds, "ROWS_AT_ONCE", rows_at_once)
    rng = np.random.default_rng(1)
    X = rng.normal(size=(400, 6))
    y = (X[:, :3] @ rng.normal(size=(3, 4)) + rng.gumbel(size=(400, 4))).argmax(axis=1)
    X[:, 4] = X[:, 4].round() + 20
    if hostile:
        X[399, 2], X[:, 3], X[:, 5] = 300, 1, X[:, 0]
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    evaluation = Evaluation.of(model, Candidates(X, y), Metadata(), 4, "neg_log_loss", None)
    state = evaluation.updates.state((0,)).toggle(1)
    assert state.fits.compiled
    sets = [(1,), (0,), *((0, 1, j) for j in range(2, 6))]
    assert state.peek(range(6)) == pytest.approx(evaluation.refits.errors(sets), rel=1e-5)


KINDS = ["offset and ties", "constant", "outlier", "separable fold", "empty fold", "growing"]


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n_classes", "scaled"), [(2, False), (2, True), (3, True)])
def test_folds_that_follow_the_first_score_as_refits(monkeypatch, kind, n_classes, scaled):
    monkeypatch.setattr(folds, "ROWS_AT_ONCE", 100)
    monkeypatch.setattr(logistic_updates, "CACHED_CELLS", 1)
    rng = np.random.default_rng(KINDS.index(kind))
    X, cv = rng.normal(size=(240, 7)), TimeSeriesSplit(3) if kind == "growing" else KFold(3)
    y = (X[:, :3] @ rng.normal(size=(3, n_classes)) + rng.gumbel(size=(240, n_classes))).argmax(1)
    if kind == "offset and ties":
        X[:, 2], X[:, 6] = X[:, 2].round() + 100, X[:, 0]
    elif kind == "constant":
        X[:, 2], X[80:, 6] = 0.1, 3
    elif kind == "outlier":
        X[0, 2], X[239, 6] = 200, -200
    elif kind == "separable fold":  # Only rows that the last fold leaves out are on the wrong side.
        X[:, 2] += 10 * np.where(np.arange(240) < 235, y, 1 - y)
    elif kind == "empty fold":
        X[:160, 2] = X[rng.random(240) < 0.2, 0] = np.nan
    last = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    model = make_pipeline(SimpleImputer(), *[StandardScaler()] * scaled, last)
    evaluation = Evaluation.of(model, Candidates(X, y), Metadata(), cv, "neg_log_loss", None)
    found = evaluation.updates.state((0,)).toggle(1).peek(range(2, 7))
    expected = evaluation.refits.errors([(0, 1, j) for j in range(2, 7)])
    assert found == pytest.approx(expected, rel=1e-5)
