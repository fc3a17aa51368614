"""`AutoClassifier` and `AutoRegressor` are `eout.fit` under scikit-learn's conventions."""

import pickle
from inspect import signature

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import eout
from eout import AutoClassifier, AutoRegressor, InputError

QUICK = {"select": "none", "cv": 3, "jobs": 1}


def loans(n=200):
    rng = np.random.default_rng(0)
    debt, plan = rng.normal(size=n), rng.choice(["Basic", "Gold", "Trial"], n)
    X = pd.DataFrame(
        {
            "debt": np.where(rng.random(n) < 0.1, np.nan, debt),
            "plan": plan,
            "branch": pd.Categorical(rng.choice([10, 20, 30], n)),
            "owner": rng.random(n) < 0.5,
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9, n), "D"),
        },
        index=rng.permutation(n),
    )
    risk = 2 * debt + 2 * (plan == "Trial") + rng.normal(size=n)
    return X, pd.Series(np.where(risk > 1, "late", "Paid"), X.index, name="outcome"), risk


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator", [AutoClassifier(models="lda", **QUICK), AutoRegressor(models="ridge", **QUICK)]
)
def test_passes_the_estimator_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert (failed, len(results) > 45) == ({}, True)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_gives_the_model_of_fit_on_every_row_of_a_mixed_frame():
    X, y, risk = loans()
    model = AutoClassifier(models="logistic", **QUICK).fit(X, y)
    plain = eout.fit(X.assign(outcome=y), "outcome", models="logistic", holdout=0, **QUICK)
    assert (model.result_.model.digest, model.result_.rows.development) == (plain.model.digest, 200)
    assert model.predict(X).tolist() == plain.model.predict(X).tolist()
    # scikit-learn puts capitals first, and eout does not.
    assert model.classes_.tolist() == ["Paid", "late"]
    assert model.predict_proba(X) == pytest.approx(plain.model.predict_proba(X)[:, ::-1])
    amounts = AutoRegressor(models="ridge", **QUICK).fit(X, risk)
    assert amounts.score(X, risk) > 0.65


def test_takes_polars_frames_and_arrays_of_objects():
    X, y, _ = loans()
    X = X[["debt", "plan"]]
    model = AutoClassifier(models="lda", **QUICK)
    expected = clone(model).fit(X, y).predict_proba(X)
    for table in (pl.DataFrame(X.to_dict("list")), pl.LazyFrame(X.to_dict("list")), X.to_numpy()):
        assert model.fit(table, pl.Series(y.tolist())).predict_proba(table) == pytest.approx(
            expected
        )
    assert model.result_.model.features == ["x0", "x1"]


@pytest.mark.parametrize("labels", [[False, True], [10, 2], [-1.0, 1.0], ["10", "2"], ["b", "C"]])
def test_labels_come_back_as_they_were_given(labels):
    X, y, _ = loans()
    y = np.array(labels)[(y == "late").to_numpy().astype(int)]
    model = AutoClassifier(models="lda", **QUICK).fit(X, y)
    assert (model.predict(X).dtype, model.score(X, y) > 0.8) == (y.dtype, True)
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()


@pytest.mark.parametrize(("odd", "cause"), [("LATE", "reads as one"), ("?", "reads as missing")])
def test_labels_that_eout_would_merge_or_skip_are_refused(odd, cause):
    X, y, _ = loans()
    with pytest.raises(InputError, match=cause):
        AutoClassifier(models="lda", **QUICK).fit(X, y.mask(X["owner"], odd))


def test_a_column_named_like_the_target_is_kept():
    X, y, _ = loans()
    X = X.rename(columns={"debt": "Outcome"})
    assert "Outcome" in AutoClassifier(models="lda", **QUICK).fit(X, y).result_.model.features


def test_works_in_pipelines_and_searches():
    X, y, _ = loans()
    scaled = make_column_transformer((StandardScaler(), ["debt"]), remainder="passthrough")
    steps = scaled.set_output(transform="pandas"), AutoClassifier(models="lda", **QUICK)
    assert cross_val_score(make_pipeline(*steps), X, y, cv=2, scoring="roc_auc").min() > 0.8
    search = GridSearchCV(steps[1], {"drop": [("debt",), ()]}, cv=2).fit(X, y)
    assert search.best_params_ == {"drop": ()}


def test_a_model_without_probabilities_has_no_predict_proba():
    X, y, _ = loans()
    assert not hasattr(AutoClassifier(models="stump", **QUICK).fit(X, y), "predict_proba")


def test_starts_neither_the_nested_estimate_nor_the_diagnosis():
    X, y, _ = loans()
    model = AutoClassifier(models="lda", **QUICK).fit(X, y)
    assert "AutoClassifier" in repr(model) + model._repr_html_()
    loaded = pickle.loads(pickle.dumps(model))
    assert not {"estimate", "diagnosis"} & set(vars(model.result_))
    with pytest.raises(InputError, match="before pickling"):
        _ = loaded.result_.estimate


@pytest.mark.parametrize("models", ["logistic", [KNeighborsClassifier()]])
def test_a_pickle_keeps_the_model_and_its_certificate(models):
    X, y, _ = loans()
    model = AutoClassifier(models=models, holdout=0.4, **QUICK).fit(X, y)
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()
    assert loaded.result_.certificate.n == 80
    for name in ("certificate", "verdict", "findings", "unmet", "measures", "estimate"):
        assert getattr(loaded.result_, name) == getattr(model.result_, name)
    assert repr(loaded.result_) == repr(model.result_)
    assert loaded.result_.model.digest == model.result_.model.digest
    with pytest.raises(InputError, match="before pickling"):
        loaded.result_.save("out")


def test_a_table_of_test_rows_needs_no_holdout_and_gives_a_certificate():
    X, y, _ = loans()
    model = AutoClassifier(models="lda", test=X.assign(outcome=y)[150:], **QUICK)
    assert model.fit(X[:150], y[:150]).result_.certificate.n == 50


def test_a_pickle_holds_no_training_rows():
    X, _, risk = loans(5000)
    assert len(pickle.dumps(AutoRegressor(models="ridge", **QUICK).fit(X, risk))) < 20_000


def test_the_parameters_are_the_keywords_of_fit():
    parameters = AutoRegressor().get_params()
    assert (
        {"models", "cost", "groups", "seed"} < set(parameters) < {*signature(eout.fit).parameters}
    )
    with pytest.raises(TypeError, match="modles"):
        AutoClassifier(modles="lda")
