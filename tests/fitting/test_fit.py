"""`eout.fit` on generated tables: what it promises, whatever it chooses."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import eout
from eout.bounds.binomial import binomial_upper
from eout.model.storage import dumps

CLASSIFIERS = (
    "pla pocket stump logistic lasso lda qda naive_bayes spline tree kernel boosted forest"
)
REGRESSORS = "ridge lasso spline tree kernel boosted forest"
SAVED = {"models": "lda", "select": "none", "cv": 2, "out": "out", "report": False}


def loans(n=300, seed=0, classes=2):
    rng = np.random.default_rng(seed)
    debt, income, shoe, luck = rng.normal(size=(4, n))
    town = rng.choice(["Leeds", "York", "Hull"], n)
    risk = 2 * debt - income + 1.5 * (town == "Hull") + luck
    target = risk
    if classes:
        cuts = np.quantile(risk, np.arange(1, classes) / classes)
        target = np.array(["no", "yes", "maybe"])[np.searchsorted(cuts, risk)]
    columns = {"debt": debt, "income": np.where(shoe > 1.3, np.nan, income), "town": town}
    return pl.DataFrame({**columns, "noise": rng.normal(size=n), "y": target}).fill_nan(None)


def fit(table, **options):
    return eout.fit(table, "y", **{"models": "logistic", "jobs": 1, **options})


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("learner", "classes"),
    [(name, k) for name in CLASSIFIERS.split() for k in (2, 3)]
    + [(name, 0) for name in REGRESSORS.split()],
)
def test_every_learner_learns_and_loads_unchanged(learner, classes):
    result = fit(loans(classes=classes), models=learner, cv=3)
    assert (result.model.learner, result.verdict) == (learner, "learned")
    result.save("out", report=False)
    loaded, fresh = eout.load("out"), loans(50, 1, classes).drop("y")
    np.testing.assert_array_equal(loaded.predict(fresh), result.model.predict(fresh))
    if result.model.has_probabilities:
        probabilities = loaded.predict_proba(fresh)
        np.testing.assert_array_equal(probabilities, result.model.predict_proba(fresh))
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert loaded.digest == result.certificate.model_digest


def test_the_certificate_follows_from_the_saved_holdout():
    table = loans()
    result = fit(table, out="out", report=False)
    held = pl.read_csv("out/holdout.csv")
    assert held["row"].to_list() == result.holdout_rows.tolist()
    assert held["truth"].to_list() == table["y"].gather(held["row"]).to_list()
    assert held["prediction"].to_list() == result.model.predict(table[held["row"]]).tolist()
    wrong = int((held["truth"] != held["prediction"]).sum())
    with open("out/result.json") as file:  # noqa: PTH123
        saved = json.load(file)
    assert saved["certificate"]["upper"] == pytest.approx(binomial_upper(wrong, 120, 0.05))
    assert (saved["rows"]["development"], saved["rows"]["holdout"]) == (180, 120)


@pytest.mark.parametrize("classes", [0, 2])
def test_scrambling_the_holdout_changes_nothing_in_the_model(classes):
    table = loans(classes=classes)
    table.write_csv("a.csv")
    first = fit("a.csv", models=None, cv=3)
    held = pl.int_range(pl.len()).is_in(first.holdout_rows.tolist())
    rubbish = {"debt": "lots", "income": "1e9", "town": "Paris", "noise": ""}
    rubbish["y"] = "never" if classes else "77"
    table.cast(pl.String).with_columns(
        pl.when(held).then(pl.lit(text)).otherwise(name).alias(name)
        for name, text in rubbish.items()
    ).write_csv("b.csv", quote_style="never")
    second = fit("b.csv", models=None, cv=3)
    assert dumps(second.model) == dumps(first.model)
    assert second.verdict == "no_evidence"


def test_the_seed_decides_the_model_and_the_cores_do_not():
    digests = [
        fit(loans(), models="kernel,boosted,forest", cv=3, seed=seed, jobs=jobs).model.digest
        for seed, jobs in [(1, 1), (1, 3), (2, 1)]
    ]
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize("learner", ["logistic", "lda", "qda", "naive_bayes", "spline", "kernel"])
def test_a_columns_unit_changes_no_prediction(learner):
    table = loans()
    other = table.with_columns(pl.col("debt") * 1e-9, pl.col("income") * 1000 + 1e8)
    one, two = (fit(t, models=learner, cv=3).model.predict_proba(t) for t in (table, other))
    np.testing.assert_allclose(one, two, atol=1e-6)


def test_noise_gives_no_evidence_and_an_error_near_a_half():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(40, 2000))).with_columns(y=np.arange(40) % 2)
    assert fit(table, select="filter", max_features=10).verdict == "no_evidence"
    estimate = fit(table, select="filter", max_features=10, holdout=0, cv=2).estimate
    assert estimate.lower < 0.5 < estimate.upper


@pytest.mark.parametrize("select", ["auto", "forward", "backward", "filter"])
@pytest.mark.parametrize("models", ["logistic", "lda,boosted", "tree"])
def test_searches_find_the_best_column_and_obey_keep_and_the_cap(select, models):
    model = fit(loans(), select=select, models=models, max_features=2, keep="noise", cv=3).model
    assert sorted(model.features) == ["debt", "noise"]


@pytest.mark.parametrize("cv", ["loo", 0.3, 4])
def test_each_validation_scheme_finds_the_true_columns(cv):
    features = fit(loans(200, classes=0), models="ridge", cv=cv).model.features
    assert {"debt", "income", "town"} <= set(features)


def test_a_readable_model_is_kept_unless_it_is_measurably_worse():
    assert fit(loans(600), models=None, cv=3).model.learner == "logistic"
    x = np.random.default_rng(0).normal(size=(600, 2))
    crossed = fit(pl.DataFrame(x).with_columns(y=x[:, 0] * x[:, 1] > 0), models=None, cv=3)
    assert crossed.certificate.upper < 0.15
    chosen = next(line for line in crossed.leaderboard if line.chosen)
    readable = next(line for line in crossed.leaderboard if line.readable)
    assert not chosen.readable
    assert readable.behind > 2 * readable.standard_error
    assert next(x for x in crossed.leaderboard if x.learner == "logistic").error > 0.35


def test_costs_move_the_threshold_and_the_limit():
    table, fresh = loans(1000), loans(4000, 1)
    plain, costly = fit(table), fit(table, cost={"YES": 10})
    assert costly.certificate.loss == "cost"
    chance = costly.model.predict_proba(fresh)[:, 1]
    np.testing.assert_array_equal(costly.model.predict(fresh) == "yes", chance > 1 / 11)
    truth = fresh["y"].to_numpy()
    cost = [
        np.mean((r.model.predict(fresh) != truth) * np.where(truth == "yes", 10, 1))
        for r in (plain, costly)
    ]
    assert cost[1] < min(0.5 * cost[0], costly.certificate.upper)


def test_costs_drive_the_choice_of_columns():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.5
    # One column clears most "no" rows for certain; the other is right more often, but never sure.
    columns = {"clears": ~y & (rng.random(3000) < 0.4), "hints": y ^ (rng.random(3000) < 0.15)}
    table = pl.DataFrame({**columns, "y": y})
    assert fit(table, max_features=1).model.features == ["hints"]
    assert fit(table, max_features=1, cost={True: 100}).model.features == ["clears"]


def test_patients_are_counted_and_never_straddle_the_split():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 3)
    x = rng.normal(size=(60, 5))[patient] + 0.01 * rng.normal(size=(180, 5))
    table = pl.DataFrame(x).with_columns(patient=patient, y=rng.integers(2, size=60)[patient])
    result = fit(table, models="forest", groups="patient", cv=3)
    assert (result.certificate.n, result.certificate.unit) == (24, "groups")
    assert set(np.bincount(patient[result.holdout_rows])) == {0, 3}
    assert result.verdict == "no_evidence"
    assert result.certificate.observed > 0.3
    assert result.search_estimate.value > 0.3
    assert fit(table, models="forest", drop="patient", cv=3).certificate.observed < 0.25


def test_time_holds_out_the_latest_rows_and_certifies_nothing():
    day = np.random.default_rng(0).permutation(300) // 3
    result = fit(loans().with_columns(day=day), time="day")
    assert day[result.holdout_rows].min() > np.delete(day, result.holdout_rows).max()
    assert (result.certificate, result.verdict) == (None, "untested")
    assert result.estimate.lower < result.estimate.value < result.estimate.upper < 0.3


@pytest.mark.parametrize("long_lived", [True, False])
def test_groups_that_span_the_split_in_time_get_a_finding(long_lived):
    day = np.arange(300)
    table = loans().with_columns(day=day, car=day % 50 if long_lived else day // 6)
    result = fit(table, time="day", groups="car")
    assert ("overlap_in_time" in {one.code for one in result.findings}) == long_lived


def test_nested_cross_validation_undoes_the_searchs_optimism():
    rng = np.random.default_rng(1)
    table = pl.DataFrame(rng.normal(size=(60, 200))).with_columns(y=np.arange(60) % 2)
    result = fit(table, models="lda", select="forward", max_features=6, holdout=0)
    assert "estimate" not in vars(result)
    assert (result.certificate, result.rows.development) == (None, 60)
    assert result.estimate.method == "nested_cross_validation"
    assert result.search_estimate.value < 0.25 < 0.35 < result.estimate.value


def test_exploring_leaves_the_holdout_sealed_and_a_second_look_is_reported(tmp_path):
    explored = fit(loans(), certify=False, **SAVED)
    assert (explored.certificate, explored.assessment) == (None, None)
    assert not (tmp_path / "out/holdout.csv").exists()
    assert "repeated_look" not in codes(fit(loans(), **SAVED))
    assert "repeated_look" not in codes(fit(loans(), **SAVED))
    fit(loans(), certify=False, **SAVED | {"models": "qda"})
    assert "repeated_look" in codes(fit(loans(), seed=1, **SAVED))
    assert "repeated_look" not in codes(fit(loans(seed=5), **SAVED))


@pytest.mark.parametrize("exploring", [{"certify": False, "seed": 3}, {"holdout": 0}])
def test_exploring_one_split_and_certifying_another_is_reported(exploring):
    assert "repeated_look" not in codes(fit(loans(), **SAVED, **exploring))
    assert "repeated_look" in codes(fit(loans(), **SAVED))


def test_a_learner_never_borrows_more_columns_than_it_can_take():
    x = np.random.default_rng(0).normal(size=(4000, 210))
    table = pl.DataFrame(x).with_columns(y=x.sum(axis=1) > 0)
    board = fit(table, models="lda,qda", select="filter", cv=0.3).leaderboard
    assert {line.learner: line.features for line in board} == {"lda": 210, "qda": 200}


def test_noise_gets_the_simplest_model():
    rng = np.random.default_rng(0)
    for _ in range(3):
        table = pl.DataFrame(rng.normal(size=(150, 4))).with_columns(y=rng.integers(2, size=150))
        assert fit(table, models="logistic,qda,kernel").model.learner == "logistic"


def test_unlabelled_rows_certify_a_model_of_all_rows():
    table, fresh = loans(), loans(2000, 1).drop("y")
    first, refit = fit(table), fit(table, unlabeled=fresh)
    assert first.model.digest != refit.model.digest == refit.certificate.model_digest
    disagreement = np.mean(first.model.predict(fresh) != refit.model.predict(fresh))
    assert refit.certificate.disagreement == pytest.approx(disagreement)
    assert refit.certificate.upper > first.certificate.upper + disagreement
    with pytest.raises(eout.InputError, match="development rows"):
        fit(table, unlabeled=table)


@pytest.mark.parametrize("seed", range(4))
def test_a_class_of_one_row_is_a_finding_and_no_failure(seed):
    x = np.random.default_rng(0).normal(size=(30, 3))
    table = pl.DataFrame(x).with_columns(y=np.repeat(["a", "b", "c"], [15, 14, 1]))
    result = fit(table, models=None, seed=seed, cv=3)
    assert "rare_class" in codes(result)
    assert result.model.predict_proba(table).shape == (30, len(result.model.classes))


def test_rows_without_a_target_are_left_out_and_counted():
    table = loans().with_columns(y=pl.when(pl.int_range(300) >= 50).then("y"))
    result = fit(table)
    assert (result.rows.read, result.rows.development + result.rows.holdout) == (300, 250)
    assert "missing_target" in codes(result)


def test_rows_that_are_all_there_twice_are_reported():
    finding = next(f for f in fit(pl.concat([loans()] * 2)).findings if f.code == "duplicate_rows")
    assert "rows the error is" in finding.message


def test_an_unseen_level_is_no_evidence():
    model = fit(loans(), select="none").model
    rows = pl.DataFrame({"town": ["Paris", "Leeds", "Hull"], "debt": 0, "income": 0, "noise": 0})
    with pytest.warns(UserWarning, match='"town" holds "paris"') as told:
        paris, leeds, hull = model.predict_proba(rows)[:, 1]
    assert len(told) == 1
    assert leeds < paris < hull


@pytest.mark.parametrize("labels", [(False, True), (2, 4), (0.5, 1.5), ("1", "2"), ("No", "Yes")])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_predictions_come_back_as_the_labels_went_in(frame, labels):
    table = loans()
    y = [labels[label == "yes"] for label in table["y"]]
    data = frame({"debt": table["debt"].to_numpy(), "y": y})
    predicted = fit(data).model.predict(data).tolist()
    assert {(type(x), x) for x in predicted} == {(type(x), x) for x in labels}


def test_a_table_with_no_usable_column_gives_a_constant_model():
    result = fit(loans().select("y", same=1), models=None, out="out", report=False)
    assert (result.model.features, result.verdict) == ([], "no_evidence")
    assert len(set(eout.load("out").predict(loans(7)))) == 1


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), LinearSVC()])
def test_any_estimator_is_certified_and_saved_without_its_model(estimator, tmp_path):
    result = fit(loans(), models=[estimator])
    assert (result.verdict, result.model.learner) == ("learned", type(estimator).__name__)
    assert "foreign_model" in codes(result)
    fit(loans(), out="out", report=False)
    result.save("out", report=result.model.has_probabilities)
    saved = json.loads((tmp_path / "out/result.json").read_text())
    assert (saved["certificate"]["upper"], saved["model"]["digest"]) == (
        result.certificate.upper,
        None,
    )
    assert (tmp_path / "out/report.html").exists() == result.model.has_probabilities
    with pytest.raises(
        eout.InputError, match=f"no out.model.json, because .*{result.model.learner}"
    ):
        eout.load("out")


def test_an_estimator_of_ones_own_spends_the_holdout_too():
    first = fit(loans(), models=[KNeighborsClassifier()], out="out", report=False)
    first.save("out", report=False)
    other = fit(loans(), models=[KNeighborsClassifier(1)], out="out", report=False)
    assert ["repeated_look" in codes(one) for one in (first, other)] == [False, True]


def test_a_model_can_be_pickled_for_a_users_own_workers():
    model = fit(loans()).model
    assert (
        pickle.loads(pickle.dumps(model)).predict(loans()).tolist()
        == model.predict(loans()).tolist()
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": "logistc"}, 'Did you mean "logistic"'),
        ({"models": "ridge"}, "does not do classification"),
        ({"models": [LinearSVC]}, "instance"),
        ({"select": "best"}, "--select"),
        ({"cv": 1}, "--cv"),
        ({"holdout": 40}, "--holdout"),
        ({"holdout": 0.995}, "too few"),
        ({"confidence": 95}, "--confidence"),
        ({"seed": -1}, "--seed"),
        ({"max_features": 0}, "--max-features"),
        ({"max_features": 1, "keep": ["debt", "town"]}, "allows 1"),
        ({"max_features": 1, "select": "none"}, "allows 1"),
        ({"keep": "debt", "drop": "Debt"}, "one role"),
        ({"groups": "y"}, "one role"),
        ({"drop": "dept"}, 'Did you mean "debt"'),
        ({"cost": {"yess": 2}}, "no such label"),
        ({"cost": {"yes": -1}}, "0 or more"),
        ({"tolerance": 1}, "regression"),
        ({"task": "regression"}, "no numbers"),
        ({"time": "town"}, "dates or numbers"),
        ({"memory": "lots"}, "--memory"),
        ({"unlabeled": "x.csv", "holdout": 0}, "only one"),
    ],
)
def test_bad_options_get_a_cause_and_a_remedy(options, words):
    with pytest.raises(eout.InputError, match=words):
        fit(loans(), **options)


def test_one_number_will_do_for_missing_as_it_does_in_read_table():
    result = eout.fit(loans(), "y", models="logistic", missing=-999)
    assert "--missing=-999" in result.provenance.command
