import warnings

import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eout

X, Y = load_wine(return_X_y=True)
CALLS = [
    lambda model: eout.cross_val_score(model, X, Y, cv=2),
    lambda model: eout.cross_val_predict(model, X[::3], Y[::3], cv="loo"),
    lambda model: eout.SequentialSelector(model, 12, "backward", cv=2).fit(X, Y),
    lambda model: eout.MutualInfoSelector(model, 10, cv=2).fit(X, Y),
]


@pytest.mark.parametrize("call", CALLS)
def test_a_solver_that_would_stop_unconverged_is_reported(call):
    with pytest.warns(ConvergenceWarning, match="eout scored the converged model"):
        call(LogisticRegression())


@pytest.mark.parametrize("call", CALLS)
def test_a_solver_that_converges_is_not(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(make_pipeline(StandardScaler(), LogisticRegression()))
    assert not caught
