import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor

import eout


def table(n=200, p=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X.sum(axis=1) + rng.normal(size=n)


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(3),
        LinearRegression(),
        LogisticRegression(tol=1e-10, solver="newton-cholesky"),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
    ],
)
def test_recognised_estimators_give_the_refits_answer_without_refits(estimator, monkeypatch):
    X, y = table(300, 3)
    if hasattr(estimator, "predict_proba"):
        y = np.array(["low", "middle", "high"])[np.digitize(y, [-1, 1])]
    slow = eout.learning_curve(make_pipeline(FunctionTransformer(), estimator), X, y, rounds=3)
    monkeypatch.setattr(type(estimator), "fit", None)
    fast = eout.learning_curve(estimator, X, y, rounds=3)
    assert fast.validation == pytest.approx(slow.validation)
    assert fast.training == pytest.approx(slow.training)


def test_the_variance_of_least_squares_is_that_of_theory():
    found = [
        eout.bias_variance(LinearRegression(), *table(400, 10, s), rounds=10) for s in range(20)
    ]
    # Halves of one table differ about as much as whole tables would: by p / n of the noise.
    assert np.mean([one.variance for one in found]) == pytest.approx(11 / 400, rel=0.2)
    assert np.mean([one.bias for one in found]) == pytest.approx(1, rel=0.08)
    assert all(one.error == pytest.approx(one.bias + one.variance) for one in found)


def test_deep_trees_trade_bias_for_variance():
    X, y = table()
    stump, deep = (
        eout.bias_variance(DecisionTreeClassifier(max_depth=d), X, y > 0) for d in (1, None)
    )
    assert deep.bias < stump.bias
    assert deep.error == pytest.approx(deep.bias + deep.harmful - deep.helpful)
    assert deep.variance == pytest.approx(deep.harmful + deep.helpful)


def test_forecast_ranges_usually_hold_the_true_error():
    # The expected squared error of least squares on normal rows is known exactly.
    def truth(n):
        return (1 + 1 / n) * (n - 2) / (n - 7)

    curves = [eout.learning_curve(Ridge(1e-9), *table(seed=s), rounds=5) for s in range(40)]
    inside = [f.lower <= truth(f.rows) <= f.upper for one in curves for f in one.forecasts]
    assert np.mean(inside) >= 0.75


def test_rows_needed_is_a_range_or_cannot_tell():
    X, y = table(400, 30)
    curve = eout.learning_curve(GaussianNB(), X, y > 0)
    needed = curve.rows_needed(curve.forecast(1.2).upper)
    assert needed.lower < 480
    assert needed.upper == pytest.approx(480, rel=0.05)
    assert (curve.rows_needed(0).upper, curve.rows_needed(0.6).upper) == (None, 400)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_columns_and_types(frame):
    X = frame({"town": ["a", "b", "c"] * 30, "age": np.arange(90.0)})
    steps = (OneHotEncoder(handle_unknown="ignore"), ["town"]), (StandardScaler(), ["age"])
    pipeline = make_pipeline(make_column_transformer(*steps), LogisticRegression())
    assert eout.bias_variance(pipeline, X, X["town"] == "a", rounds=4).error == 0
    assert eout.learning_curve(eout.NaiveBayes(), X, X["town"] == "a").validation[-1] == 0


def test_sparse_rows_and_lists_give_the_same():
    X, y = table(60)
    found = [
        eout.bias_variance(eout.Ridge(), rows, list(y)).error
        for rows in (X, X.tolist(), sparse.coo_array(X))
    ]
    assert found == pytest.approx(found[:1] * 3)


def test_groups_stay_whole():
    X, y = table(40)
    groups, nearest = np.repeat(np.arange(40), 8), KNeighborsClassifier(1)
    X, y = X[groups], groups % 2
    assert eout.bias_variance(nearest, X, y, rounds=6).error < 0.05
    assert eout.bias_variance(nearest, X, y, rounds=6, groups=groups).error > 0.3


def test_a_call_can_be_repeated():
    first, second = (eout.bias_variance(ExtraTreeRegressor(), *table(), rounds=4) for _ in "12")
    assert first == second


def test_sizes_that_an_estimator_refuses_are_left_out():
    X, y = table(100)
    assert eout.learning_curve(KNeighborsClassifier(25), X, y > 0, rounds=2).sizes == (35, 50, 80)
    with pytest.raises(ValueError, match="n_neighbors"):
        eout.learning_curve(KNeighborsClassifier(90), X, y > 0, rounds=2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": Ridge}, "not an instance"),
        ({"estimator": StandardScaler()}, "not an instance"),
        ({"y": np.ones(7)}, "one value for each"),
        ({"y": np.full(20, np.nan)}, "finite numbers"),
        ({"estimator": GaussianNB(), "y": ["a", None] * 10}, "missing values"),
        ({"groups": np.ones(20)}, "2 groups"),
        ({"rounds": 0}, "rounds must be"),
        ({"rounds": 2}, "Raise rounds"),
    ],
)
def test_bad_input_is_refused(change, message):
    X, y = table(20)
    with pytest.raises(eout.InputError, match=message):
        eout.bias_variance(**({"estimator": Ridge(), "X": X, "y": y} | change))
