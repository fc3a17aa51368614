import numpy as np
import polars as pl
import pytest

import eout

FRAME = pl.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), ["a", "b", "c"])
Y = (FRAME["a"] > 0).to_numpy().astype(int)


@pytest.mark.parametrize(
    "call",
    [
        lambda X: eout.Ridge().fit(X, Y).predict(X),
        lambda X: eout.Logistic().fit(X, Y).predict_proba(X),
        lambda X: eout.NaiveBayes().fit(X, Y).predict(X),
        lambda X: eout.GDA().fit(X, Y).score(X, Y),
        lambda X: eout.SequentialSelector(eout.Ridge(), 1).fit_transform(X, Y),
        lambda X: eout.cross_val_score(eout.Ridge(), X, Y),
        lambda X: eout.cross_val_predict(eout.Ridge(), X, Y),
    ],
    ids=range(7),
)
def test_a_lazy_frame_gives_what_its_frame_gives(call):
    assert np.array_equal(call(FRAME.lazy()), call(FRAME))
