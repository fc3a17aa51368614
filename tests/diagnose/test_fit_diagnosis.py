import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eout
from eout.diagnose import diagnosis as module
from eout.diagnose.recipe import Recipe


def linear(n, p, useful, noise=1.0, seed=0, classes=False):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    y = X[:, :useful].sum(axis=1) + noise * rng.normal(size=n)
    frame = pl.DataFrame(X, schema=[f"x{j}" for j in range(p)])
    return frame.with_columns(y=np.where(y > 0, "yes", "no") if classes else y)


def everything(diagnosis):
    curve = diagnosis.learning_curve
    return (
        curve.validation,
        curve.forecasts,
        diagnosis.bias_variance,
        diagnosis.against_penalty,
        diagnosis.against_features,
        diagnosis.stability,
        diagnosis.recommendation,
    )


def test_a_resample_is_fitted_as_a_plain_pipeline_would_be():
    table = linear(100, 4, 2)
    result = eout.fit(table, "y", models="ridge", select="none")
    recipe, frame = result.diagnosis._case.recipe, result._workings.development.profile.frame
    X, y = frame.drop("y").to_numpy(), frame["y"].to_numpy()
    plain = make_pipeline(StandardScaler(), Ridge(recipe.members[0].setting["alpha"]))
    ours = recipe.predict(np.arange(25), np.arange(25, 60), search=False)
    assert ours[:, 0] == pytest.approx(plain.fit(X[:25], y[:25]).predict(X[25:]))


def test_the_recipe_on_all_rows_gives_the_saved_model():
    table = linear(150, 4, 2, classes=True).with_columns(
        x0=pl.when(pl.col("x3") < 1).then("x0"), town=pl.Series(["a", "b", None] * 50)
    )
    for models in ("naive_bayes", "spline", "kernel"):
        result = eout.fit(table, "y", models=models, select="none", cost={"yes": 3}, cv=3)
        rows, frame = np.arange(90), result._workings.development.profile.frame
        recipe = result.diagnosis._case.recipe
        ours = recipe.decided(recipe.predict(rows, rows, search=False))
        assert (ours == result.model.apply(frame).values).all()


def test_held_out_labels_change_nothing():
    table = linear(200, 6, 2, classes=True)
    first = eout.fit(table, "y", models="logistic")
    labels = table["y"].to_numpy().copy()
    labels[first.holdout_rows] = "yes"
    second = eout.fit(table.with_columns(y=pl.Series(labels.tolist())), "y", models="logistic")
    assert first.certificate.upper != second.certificate.upper
    assert everything(first.diagnosis) == everything(second.diagnosis)


def test_cores_and_workers_change_nothing():
    class Elsewhere:
        def map(self, work, shared, items):
            work, shared, items = pickle.loads(pickle.dumps((work, shared, items)))
            return [work(shared, item) for item in items]

    one, two = (eout.fit(linear(150, 6, 2), "y", models="ridge", jobs=j).diagnosis for j in (1, 2))
    assert everything(one) == everything(two) == everything(replace(one, _runner=Elsewhere()))


def test_nothing_runs_until_it_is_asked_for(monkeypatch):
    def refuse(*arguments, **keywords):
        raise AssertionError("a diagnostic ran")

    with monkeypatch.context() as patch:
        patch.setattr(Recipe, "fit", refuse)
        result = eout.fit(linear(150, 6, 2), "y", models="ridge")
        assert result.diagnosis is not None
        assert "Learned" in repr(result)
        assert "Learned" in result._repr_html_()
    monkeypatch.setattr(module, "Sweeper", refuse)
    monkeypatch.setattr(module, "stability", refuse)
    result.save("out", report=False)
    assert not Path("out/report.html").exists()
    saved = json.loads(Path("out/result.json").read_text())["diagnosis"]
    assert [one["rows"] for one in saved["learning_curve"]["forecasts"]] == [180, 360, 900]
    assert saved["recommendation"]["advice"] in " ".join(repr(result).split())


@pytest.mark.parametrize("options", [{"select": "forward"}, {"select": "filter"}, {}])
def test_wide_noise_is_not_flattered_by_its_own_selection(options):
    table = linear(50, 300, 0, classes=True)
    found = eout.fit(table, "y", models="lda", max_features=4, holdout=0, cv=3, **options).diagnosis
    assert not found.conditional
    assert not found.signal
    assert found.learning_curve.validation[-1] > 0.3
    truth, outputs, fair = found.out_of_fold()
    assert fair
    assert np.mean(outputs.argmax(axis=1) != truth) > 0.3
    assert np.mean(sorted(found.stability.shares.values())[-4:]) < 0.6


@pytest.mark.parametrize("select", ["forward", "backward", "filter"])
def test_useful_columns_are_chosen_again_and_others_seldom(select):
    found = eout.fit(linear(300, 8, 2, 0.5), "y", models="ridge", select=select, max_features=2)
    stability = found.diagnosis.stability
    assert stability.procedure == select.replace("filter", "information")
    assert min(stability.shares["x0"], stability.shares["x1"]) >= 0.9
    assert sum(stability.shares.values()) == pytest.approx(2)


def test_a_learner_that_drops_columns_by_itself_has_a_stability():
    found = eout.fit(linear(200, 8, 1, 0.1, classes=True), "y", models="stump").diagnosis
    assert (found.stability.procedure, found.stability.shares) == ("learner", {"x0": 1.0})


def test_where_nothing_chose_a_ranking_stands_in():
    found = eout.fit(linear(200, 6, 2, 0.1), "y", models="ridge", select="none").diagnosis
    assert found.stability.procedure == "correlation"
    assert found.stability.shares == {"x0": 1.0, "x1": 1.0}


def test_a_search_too_dear_to_repeat_is_declared():
    found = eout.fit(linear(1500, 20, 12, classes=True), "y", models="logistic").diagnosis
    assert found.conditional
    assert "Conditional on columns" in found.method


def test_a_scikit_learn_estimator_is_diagnosed_at_the_sizes_it_accepts():
    found = eout.fit(linear(120, 2, 2), "y", models=[KNeighborsRegressor(12)], cv=3).diagnosis
    assert found.learning_curve.sizes == (18, 36, 58)
    assert len(found.forecasts) == 3


def test_groups_cannot_be_memorised():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(80), 4)
    table = pl.DataFrame(rng.normal(size=(80, 3))[people] + rng.normal(size=(320, 3)) / 100)
    table = table.with_columns(y=rng.choice(["a", "b"], 80)[people], person=people)
    curves = [
        eout.fit(table, "y", models="forest", cv=2, **how).diagnosis.learning_curve
        for how in ({"groups": "person"}, {"drop": "person"})
    ]
    assert curves[0].validation[-1] > 0.3 > curves[1].validation[-1]


def test_in_time_order_a_change_in_the_latest_rows_shows():
    table = linear(400, 2, 1, 0.1).with_row_index("day")
    table = table.with_columns(y=pl.when(pl.col("day") < 300).then("y").otherwise(-pl.col("y")))
    found = eout.fit(table, "y", models="ridge", select="none", time="day", holdout=0).diagnosis
    assert found.learning_curve.training[-1] < 1 < found.learning_curve.validation[-1]


def test_the_sweeps_show_underfitting_and_overfitting():
    found = eout.fit(linear(80, 40, 3), "y", models="ridge", select="none", holdout=0).diagnosis
    for sweep in (found.against_penalty, found.against_features):
        assert sweep.training[0] > sweep.training[-1]
        assert min(sweep.validation) < 0.9 * min(sweep.validation[0], sweep.validation[-1])


@pytest.mark.parametrize(
    ("action", "table", "options"),
    [
        ("more_rows", linear(150, 40, 40), {"models": "ridge"}),
        ("more_test_rows", linear(1000, 2, 2, classes=True), {"models": "lda", "holdout": 0.03}),
        ("better_columns", linear(600, 2, 2), {"models": "ridge,kernel", "holdout": 0, "cv": 3}),
        ("better_columns", linear(400, 3, 0, classes=True), {"models": "lda,kernel", "cv": 3}),
        ("richer_model", linear(2000, 2, 2), {"models": "ridge"}),
        ("simpler_model", linear(150, 25, 25, 0.1, classes=True), {"models": "qda", "holdout": 0}),
    ],
)
def test_the_recommendation_fits_the_table(action, table, options):
    assert eout.fit(table, "y", **options).diagnosis.recommendation.action == action


def test_rows_needed_is_in_the_units_of_the_gate():
    # Noise of 1 puts 90% of errors within 1.64, whatever the rows.
    def needed(max_error):
        result = eout.fit(linear(300, 30, 30), "y", models="ridge", max_error=max_error)
        return result.diagnosis.rows_needed

    assert needed(0.5).upper is None
    assert "cannot tell" in needed(0.5).statement
    assert "already" in needed(3).statement


def test_colon_gets_a_shortlist_and_a_number_of_patients(data):
    options = {"models": "logistic", "max_features": 10, "holdout": 0}
    found = eout.fit(data / "tables/colon.csv", "y", **options).diagnosis
    assert found.stability.rounds >= 20
    assert len(found.stability.shares) > 20
    assert [one.rows for one in found.forecasts] == [124, 248, 620]
    assert found.recommendation.action == "more_rows"


def test_a_flexible_model_s_columns_are_ranked_by_how_much_it_relies_on_them():
    table = linear(500, 6, 0, 0.1).with_columns(y=pl.col("y") + pl.col("x2") * pl.col("x4"))
    found = eout.fit(table, "y", models="kernel", select="none", cv=3).diagnosis
    recipe = found._case.recipe
    # Neither column is correlated with the target on its own.
    assert set(recipe.by_reliance(recipe.members[0], np.arange(250))[:2]) == {2, 4}
    assert found.against_features.order == "reliance"


def test_parts_that_are_worked_out_together_equal_those_of_one_core():
    table = linear(200, 4, 2, classes=True)
    one, two = (eout.fit(table, "y", models="additive", cv=3, jobs=n).diagnosis for n in (1, 2))
    two._refitted()
    assert everything(two) == everything(one)
