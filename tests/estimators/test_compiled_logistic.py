"""A large search over many classes uses a compiled gradient, and still equals plain refits."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from eout.estimators import updates
from eout.estimators.candidates import Candidates
from eout.estimators.evaluation import Evaluation
from eout.estimators.metadata import Metadata
from eout.features import folds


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
