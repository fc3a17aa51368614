import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

import eout
from eout.measures.auc import dealt_shares
from eout.measures.evidence import BoundedMean

ALL = [
    "recall",
    "specificity",
    "precision",
    "npv",
    "f1",
    "balanced_accuracy",
    "auc",
    "brier",
    "flagged",
]


def patients(n=600, seed=0):
    rng = np.random.default_rng(seed)
    x, age = rng.normal(size=n), rng.integers(20, 90, n)
    ill = x + rng.logistic(size=n) / 2 > 0.8
    return pl.DataFrame(
        {
            "ill": np.where(ill, "Yes", "No"),
            "risk": (1 / (1 + np.exp(1.5 - 2 * x))).round(2),
            "x": x,
            "age": age,
            "sex": rng.choice(["F", "M", "X"], n, p=[0.5, 0.49, 0.01]),
            "ward": rng.integers(n // 3, size=n),
        }
    )


def reference(y, p, flagged, weight=None):
    options = {"sample_weight": weight}
    return {
        "recall": metrics.recall_score(y, flagged, **options),
        "specificity": metrics.recall_score(~y, ~flagged, **options),
        "precision": metrics.precision_score(y, flagged, **options),
        "npv": metrics.precision_score(~y, ~flagged, **options),
        "f1": metrics.f1_score(y, flagged, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, flagged, **options),
        "auc": metrics.roc_auc_score(y, p, **options),
        "brier": metrics.brier_score_loss(y, p, **options),
        "flagged": np.average(flagged, weights=weight),
    }


def by_name(measures, level=None):
    return {one.name: one for one in measures if (one.by and one.by.level) == level}


@pytest.mark.parametrize("groups", [None, "ward"])
def test_observed_values_are_scikit_learns_and_lie_inside_their_limits(groups):
    table = patients()
    found = eout.certify_table(table, "ill", score="risk", measure=ALL, groups=groups)
    y, p = (table["ill"] == "Yes").to_numpy(), table["risk"].to_numpy()
    weight = 1 / np.bincount(table["ward"])[table["ward"]] if groups else None
    measures = by_name(found.measures["risk"])
    assert {n: one.observed for n, one in measures.items()} == pytest.approx(
        reference(y, p, p >= 0.5, weight)
    )
    for one in measures.values():
        assert one.interval[0] <= one.observed <= one.interval[1]
        assert (one.limit < one.observed) == (one.side == "lower")


def counted(tp=69, fn=141, fp=60, tn=1538):
    counts = [tp, fn, fp, tn]
    return pl.DataFrame(
        {"t": np.repeat([1, 1, 0, 0], counts), "p": np.repeat([1, 0, 1, 0], counts)}
    )


@pytest.mark.parametrize(
    ("name", "limit"),
    [("recall", 0.27495070), ("f1", 0.35011844), ("balanced_accuracy", 0.61218689)],
)
def test_a_single_limit_matches_its_reference_value(name, limit):
    (found,) = eout.certify_table(counted(), "t", pred="p", measure=name).measures["p"]
    assert found.limit == pytest.approx(limit)


def test_the_dealt_shares_give_the_reference_limit_on_auc():
    negatives = [0.1, 0.3, 0.5, 0.2, 0.6, 0.35, 0.85, 0.45, 0.15, 0.25, 0.05, 0.55]
    shares = dealt_shares(np.array([0.9, 0.8, 0.4, 0.7, 0.6]), np.array(negatives))
    assert BoundedMean(shares, 1).limit(0.05 / 0.99, "lower") == pytest.approx(0.2885700934)


def test_limits_share_delta_among_measures_and_models_but_intervals_and_gates_do_not():
    table = counted().with_columns(q="p")
    found = eout.certify_table(table, "t", pred=["p", "q"], require={"recall": 0.26}).to_dict()
    auc, recall, *_ = found["measures"]["p"]
    assert (auc["observed"], auc["reason"]) == (None, "the model gives no scores")
    assert recall == {
        "name": "recall",
        "observed": 69 / 210,
        "limit": pytest.approx(stats.beta.ppf(0.05 / 6, 69, 142)),
        "side": "lower",
        "interval": pytest.approx(list(stats.binomtest(69, 210).proportion_ci())),
        "n": 210,
        "method": "clopper_pearson",
        "by": None,
    }
    assert found["requirements"]["p"][0]["limit"] == pytest.approx(stats.beta.ppf(0.025, 69, 142))
    assert recall["limit"] < 0.26 and found["unmet"] == []


def test_the_limit_on_auc_depends_on_the_seed_and_the_ranks_but_not_on_the_order_of_rows():
    def limit(table, **options):
        return (
            eout.certify_table(table, "ill", score="x", measure="auc", **options)
            .measures["x"][0]
            .limit
        )

    table = patients()
    assert limit(table) == limit(table.sort("x")) == limit(table.with_columns(pl.col("x") * 9))
    assert limit(table) != limit(table, seed=1)


def test_fit_measures_are_recomputed_from_the_hold_out_file(cli):
    patients(900).drop("risk", "ward").write_csv("t.csv")
    asked = [word for name in ALL for word in ("--measure", name)]
    done = cli(
        *[
            "fit",
            "t.csv",
            "--target",
            "ill",
            "--models",
            "logistic",
            "--by",
            "sex",
            "--by",
            "age",
            "--drop",
            "sex",
            "--no-report",
            "--json",
        ],
        *asked,
    )
    result, held = json.loads(done.out), pl.read_csv("eout-out/holdout.csv")
    assert (result["signal"], result["positive"]) == (True, "Yes")
    y, flagged = (held[name].to_numpy() == "Yes" for name in ("truth", "prediction"))
    whole = {one["name"]: one["observed"] for one in result["measures"] if one["by"] is None}
    assert whole == pytest.approx(reference(y, held["probability_Yes"].to_numpy(), flagged))
    again = eout.certify_table(
        "eout-out/holdout.csv", "truth", score="probability_Yes", measure=ALL, by=["sex", "age"]
    )
    order = lambda one: (one["name"], str(one["by"]))  # noqa: E731
    assert sorted(again.to_dict()["measures"]["probability_Yes"], key=order) == sorted(
        result["measures"], key=order
    )


@pytest.mark.parametrize(
    ("labels", "options", "positive"),
    [
        (("no", "yes"), {}, "yes"),
        (("good", "bad"), {}, "good"),
        (("good", "bad"), {"cost": {"bad": 3}}, "bad"),
        (("no", "yes"), {"positive": "NO"}, "no"),
        ((False, True), {"positive": False}, "false"),
    ],
)
def test_the_class_of_interest_is_named_or_costlier_or_yes_or_rarer(labels, options, positive):
    x = np.random.default_rng(0).normal(size=100)
    table = pl.DataFrame({"x": x + np.cos(np.arange(100)), "y": np.where(x < -0.7, *labels)})
    assert eout.fit(table, "y", models="lda", **options).model.positive == positive


def test_certify_asks_for_the_class_of_interest_only_where_it_needs_it():
    table = patients().with_columns(pl.col("ill").replace({"Yes": "a", "No": "b"}), p=pl.lit("b"))
    found = eout.certify_table(table, "ill", pred="p")
    assert all("--positive" in one.reason for one in found.measures["p"])
    for options in ({"pred": "p", "measure": "recall"}, {"score": "risk"}):
        with pytest.raises(eout.InputError, match="--positive"):
            eout.certify_table(table, "ill", **options)
    precision = by_name(eout.certify_table(table, "ill", pred="p", positive="a").measures["p"])[
        "precision"
    ]
    assert (precision.observed, precision.limit, precision.reason) == (
        None,
        None,
        "no test row is flagged",
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"measure": "auc"}, "gives no scores"),
        ({"measure": "mae"}, "target of numbers"),
        ({"measure": "recal"}, 'Did you mean "recall"'),
        ({"positive": 2}, "no such label"),
        ({"require": {"recall": 80}}, r"write 0\.8"),
        ({"require": {"cost": 1}}, "Give --cost"),
        ({"require": ["recall"]}, "must map"),
        ({"threshold": 0.3}, "needs scores"),
        ({"by": "nothing"}, "no column"),
    ],
)
def test_what_does_not_apply_is_refused_in_one_line(options, cause):
    with pytest.raises(eout.InputError, match=cause):
        eout.certify_table(counted(), "t", pred="p", **options)


def test_subgroups_keep_their_spelling_and_show_small_and_missing_ones(cli):
    table = patients().with_columns(pl.when(pl.col("age") > 22).then("sex"))
    table.write_csv("t.csv")
    found = eout.certify_table(table, "ill", score="risk", measure="flagged", by=["sex", "age"])
    levels = {(one.by.column, one.by.level): one for one in found.measures["risk"] if one.by}
    assert [level for column, level in levels if column == "sex"] == ["F", "M", "X", "(missing)"]
    assert sum(one.n for (column, _), one in levels.items() if column == "age") == 600
    women = table.filter(sex="F")["risk"] >= 0.5
    assert levels["sex", "F"].limit == pytest.approx(
        stats.beta.isf(0.01, women.sum() + 1, (~women).sum())
    )
    shares = [one.observed for (column, _), one in levels.items() if column == "sex"]
    assert found.gaps["risk"][0].observed == pytest.approx(np.ptp(shares))
    assert found.gaps["risk"][0].limit > np.ptp(shares)
    assert (
        'sex "X" (small'
        in cli(*["certify", "t.csv", "--target", "ill", "--score", "risk", "--by", "sex"]).out
    )


def test_streamed_tables_give_the_measures_of_loaded_ones():
    patients(12_000).drop("ward").write_csv("t.csv")
    asked = {"by": ["sex", "age"], "measure": ["auc", "recall"]}
    small = {"memory": "1MB", **asked}
    options = {"models": "lda", "select": "none", "drop": ["risk", "sex"]}
    loaded, streamed = (eout.fit("t.csv", "ill", **options, **own) for own in (asked, small))
    assert loaded.measures == streamed.measures
    loaded, streamed = (
        eout.certify_table("t.csv", "ill", score="risk", **own) for own in (asked, small)
    )
    assert (loaded.measures, loaded.gaps) == (streamed.measures, streamed.gaps)


def test_mae_is_certified_only_under_a_cap_that_the_test_rows_did_not_choose():
    table = patients().select("x", y=pl.col("x") + pl.col("age") / 30)
    (bare,) = eout.certify_table(table, "y", pred="x", measure="mae").measures["x"]
    assert bare.observed == pytest.approx(metrics.mean_absolute_error(table["y"], table["x"]))
    assert bare.limit is None and "--range" in bare.reason
    result = eout.fit(table, "y", models="ridge", measure="mae")
    mae, above = result.measures
    assert mae.limit > mae.observed and "at most" in mae.reason
    assert (above.name, above.method) == ("above_cap", "clopper_pearson")


def test_many_classes_have_no_default_measures_but_take_one_class_against_the_rest():
    table = patients().select("x", "age", y=(pl.col("x") + pl.col("age") / 40).round().clip(0, 2))
    assert eout.fit(table, "y", models="lda").measures == ()
    asked = ["recall", "auc", "balanced_accuracy"]
    eout.fit(table, "y", models="lda", positive=1, measure=asked, out="out", report=False)
    held, found = pl.read_csv("out/holdout.csv"), json.loads(Path("out/result.json").read_text())
    assert [one["observed"] for one in found["measures"]] == pytest.approx(
        [
            metrics.recall_score(held["truth"] == 1, held["prediction"] == 1),
            metrics.roc_auc_score(held["truth"] == 1, held["probability_1"]),
            metrics.balanced_accuracy_score(held["truth"], held["prediction"]),
        ]
    )


def test_a_rare_outcome_has_signal_without_being_learned_and_is_told_the_next_step():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    table = pl.DataFrame({"x": x, "y": rng.random(2000) < 1 / (1 + np.exp(3.9 - 1.3 * x))})
    result = eout.fit(table, "y", models="logistic")
    assert (result.signal, result.verdict) == (True, "no_evidence")
    assert result.to_dict()["diagnosis"]["recommendation"]["action"] == "threshold"
    said = " ".join(str(result).split())
    assert said.startswith("Signal found. This model ranks rows well (AUC 0.")
    assert "--guarantee" in said and "No evidence" not in said
    noise = eout.fit(table.with_columns(pl.col("y").shuffle(0)), "y", models="logistic")
    assert noise.signal is False and str(noise).startswith("No evidence")


def test_rows_in_time_order_get_estimates_that_pass_no_gate():
    table = patients().select("ill", "x").with_row_index("day")
    result = eout.fit(table, "ill", models="lda", time="day", require={"auc": 0.5})
    assert result.signal is None and str(result).startswith("From the latest rows")
    assert all(one.limit is None and one.interval for one in result.measures)
    assert "no certified limit" in result.unmet[0]


@pytest.mark.parametrize(
    ("required", "status"), [("recall=0.27", 0), ("recall=0.28", 3), ("error=0.1", 3)]
)
def test_a_gate_sets_the_exit_status(cli, required, status):
    counted().write_csv("t.csv")
    done = cli(
        *[
            "certify",
            "t.csv",
            "--target",
            "t",
            "--pred",
            "p",
            "--require",
            "specificity=0.9",
            "--require",
        ],
        required,
    )
    assert (done.status, "is not met" in done.err) == (status, bool(status))
    assert 'always answering "0"' in done.out


def test_a_constant_answer_that_passes_a_gate_is_named():
    found = eout.certify_table(counted(0, 100, 0, 900), "t", pred="p", positive=1, max_error=0.15)
    assert [one.code for one in found.findings] == ["constant_answer"]


def test_graded_answers_need_no_target():
    text = "a,b,m\n" + "Pass,1,0.5\n" * 70 + "FAIL,1,100%\n" * 29 + ",0,0\n"
    table = pl.read_csv(io.StringIO(text))
    found = eout.certify_table(table, correct=["a", "b"])
    assert (found.best, found.certificates["a"].errors) == ("b", 30)
    assert found.certificates["a"].upper == pytest.approx(stats.beta.isf(0.025, 31, 70))
    marks = eout.certify_table(
        table.with_columns(m=pl.Series([0.5] * 70 + [1.0] * 29 + [0])), correct="m"
    )
    assert marks.certificates["m"].observed == pytest.approx(0.36)
    assert (marks.task, marks.baseline, marks.details["m"].rmse) == ("classification", None, None)
    assert 0.36 < marks.certificates["m"].upper < 0.42
    with pytest.raises(eout.InputError, match=r'holds "7".*marks from 0 to 1'):
        eout.certify_table(table.with_columns(b=pl.lit(7)), correct="b")


def test_raw_scores_get_an_auc_and_become_decisions_only_with_a_threshold():
    table = patients()
    bare = eout.certify_table(table, "ill", score="x")
    assert bare.certificates == {} and bare.measures["x"][0].limit > 0.8
    found = eout.certify_table(table, "ill", score="x", threshold=-0.25)
    assert (
        found.certificates["x"].errors == ((table["x"] >= -0.25) != (table["ill"] == "Yes")).sum()
    )
    assert eout.certify_table(table, "ill", score="risk", cost={"Yes": 4}).thresholds == {
        "risk": pytest.approx(0.2)
    }


def test_fit_says_how_to_pass_a_table_in_place_of_x_and_y():
    with pytest.raises(eout.InputError, match="name of its target column"):
        eout.fit(np.zeros((20, 2)), np.zeros(20))


def test_a_perfect_ranking_in_groups_has_an_auc_of_one_and_no_gap():
    for seed in range(6):
        score, group, side = np.random.default_rng(seed).random((3, 90))
        rows = pl.DataFrame({"y": score > 0.5, "s": score, "g": group // 0.04, "side": side > 0.5})
        found = eout.certify_table(rows, "y", score="s", groups="g", by="side", measure="auc")
        assert all(one.observed <= one.interval[1] <= 1 for one in found.measures["s"])
        assert found.gaps["s"][0].observed == 0
