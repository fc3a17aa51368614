import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import eout
from eout.holdout.guarantees.search import last_pass
from eout.model.storage import dumps, loads
from tests.export.databases import (
    assert_agrees,
    dialect,  # noqa: F401
)


@cache
def table(seed=0, n=1500):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, n))
    steps = rng.integers(6, size=n)
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "steps": steps,
            "two": np.where(2 * x + steps / 2 + noise > 2, "bad", "it's good"),
            "three": np.array(["low", "mid", "top"])[np.digitize(x + noise / 2, [-0.5, 0.7])],
            "price": (10 + 2 * x).clip(1) ** 2 * (1 + 0.1 * noise * (2.5 + x).clip(0.2)),
            "day": np.arange(n),
        }
    )


@cache
def fitted(target, name, value, models=None, columns=("x", "z", "steps")):
    models = models or ("ridge" if target == "price" else "logistic")
    return eout.fit(
        table().select(*columns, target), target, models=models, guarantee={name: value}
    )


def test_thresholds_and_radii_match_their_reference_values():
    scores = pl.DataFrame({"y": [1] * 100 + [0] * 50, "s": [*np.arange(1, 101) / 100, *[0.0] * 50]})
    assert (
        eout.certify_table(scores, "y", score="s", guarantee={"recall": 0.9}).guarantee.threshold
        == 0.05
    )
    errors = pl.DataFrame({"y": np.arange(1, 401) + 0.5, "p": 0.5})
    assert (
        eout.certify_table(errors, "y", pred="p", guarantee={"coverage": 0.9}).guarantee.threshold
        == 371
    )
    p_values = stats.binom.cdf([0, 1, 4, 12, 14], [20, 60, 100, 140, 400], 0.1)
    assert last_pass(p_values.__getitem__, np.eye(5)[1], 0.05) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [("recall", 0.95), ("specificity", 0.95), ("precision", 0.9), ("flagged", 0.2)],
)
def test_a_threshold_keeps_its_promise_on_new_rows_without_giving_up_much(name, value):
    result, fresh = fitted("two", name, value), table(1, 20_000)
    flagged, bad = result.model.predict(fresh) == "bad", (fresh["two"] == "bad").to_numpy()
    reached = {
        "recall": flagged[bad].mean() - value,
        "specificity": (~flagged[~bad]).mean() - value,
        "precision": bad[flagged].mean() - value,
        "flagged": value - flagged.mean(),
    }
    assert 0 < reached[name] < 0.07
    assert (
        flagged == (result.model.predict_proba(fresh)[:, 0] >= result.guarantee.threshold)
    ).all()
    assert (
        result.guarantee.met and result.unmet == () and "It flags" in " ".join(str(result).split())
    )


def test_the_rule_is_in_the_file_its_digest_and_the_hold_out():
    result, plain = fitted("two", "recall", 0.95), fitted("two", "coverage", 0.9)
    result.save("out", report=False)
    saved, held = eout.load("out"), pl.read_csv("out/holdout.csv")
    assert saved.digest == result.certificate.model_digest != plain.model.digest
    assert saved.predict(table()[held["row"]]).tolist() == held["prediction"].to_list()
    stored = json.loads(Path("out/result.json").read_text())["guarantee"]
    assert stored.keys() >= {"name", "value", "met", "threshold", "statement"}


def test_other_limits_pay_for_a_threshold_but_not_for_abstention_sets_or_intervals():
    def plain_limit(certificate):
        return stats.beta.isf(0.05, certificate.errors + 1, certificate.n - certificate.errors)

    chosen = fitted("two", "recall", 0.95)
    assert chosen.certificate.upper > plain_limit(chosen.certificate) + 0.02
    specificity = chosen.measures[2]
    right = round(specificity.observed * specificity.n)
    assert specificity.limit == pytest.approx(
        stats.beta.ppf(0.0125, right, specificity.n - right + 1)
    )
    for other in (fitted("two", "error", 0.05), fitted("two", "coverage", 0.9)):
        assert other.certificate.upper == pytest.approx(plain_limit(other.certificate))


@pytest.mark.parametrize("target", ["two", "three"])
def test_abstention_and_label_sets_keep_their_promises(target):
    fresh = table(1, 20_000)
    answers = (
        fitted(target, "error", 0.08).model.predict_table(fresh).with_columns(truth=fresh[target])
    )
    answered = answers.filter(~pl.col("abstain"))
    assert 0.03 < (answered["prediction"] != answered["truth"]).mean() < 0.08
    sets = (
        fitted(target, "coverage", 0.95)
        .model.predict_table(fresh)
        .with_columns(truth=fresh[target])
    )
    holds = sets.select(
        pl.col("labels").str.split("|").list.contains(pl.col(c)).alias(c)
        for c in ("truth", "prediction")
    )
    assert 0.95 < holds["truth"].mean() < 0.985 and holds["prediction"].all()


def test_intervals_widen_with_the_errors_and_cover_the_largest_predictions():
    fresh = table(1, 20_000)
    rows = fitted("price", "coverage", 0.9).model.predict_table(fresh).with_columns(fresh["price"])
    rows = rows.sort("prediction").with_columns(
        held=pl.col("price").is_between("lower", "upper"), width=pl.col("upper") - pl.col("lower")
    )
    assert 0.9 < rows["held"].mean() < 0.95 and rows["held"].tail(2000).mean() > 0.85
    assert rows["width"].tail(2000).mean() > 3 * rows["width"].head(2000).mean()


def test_negative_amounts_count_as_missed_by_intervals_that_stop_at_zero():
    def amounts(seed, refunds):
        x, noise = np.random.default_rng(seed).uniform(size=(2, 2000))
        return pl.DataFrame({"x": x, "y": np.where(x < refunds, -0.1, 2 * x**4 + noise)})

    result = eout.fit(
        amounts(0, 0), "y", test=amounts(1, 0.3), models="ridge", guarantee={"coverage": 0.9}
    )
    assert result.model.never_negative and not result.guarantee.met


RULES = [
    ("two", "recall", 0.9, "tree", ("steps",)),
    ("two", "specificity", 0.7, "logistic", ("steps",)),
    ("two", "precision", 0.9),
    ("two", "error", 0.33, "tree", ("steps",)),
    ("three", "coverage", 0.95),
    ("two", "coverage", 0.9, "logistic", ("z",)),
    ("price", "coverage", 0.9),
]


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_sql_applies_every_rule_as_predict_does_even_on_tied_rows(rule, dialect):  # noqa: F811
    result = fitted(*rule)
    assert result.guarantee.met
    assert_agrees(result.model, table().select("x", "z", "steps").head(400), dialect)


def test_streamed_prediction_applies_the_rule(cli):
    fitted("price", "coverage", 0.9).save("out", report=False)
    table(1, 20_000).write_csv("new.csv")
    whole, streamed = (
        cli("predict", "out", "new.csv", *more).out for more in ((), ("--memory", "1MB"))
    )
    held = pl.read_csv("out/holdout.csv")
    assert held.select(pl.col("truth").is_between("lower", "upper").mean()).item() > 0.9
    assert whole.startswith("prediction,lower,upper\n") and whole == streamed


def test_a_users_own_threshold_decides_and_costs_no_confidence():
    result = eout.fit(table().select("x", "two"), "two", models="logistic", threshold=0.1)
    flagged = result.model.predict(table()) == "bad"
    assert (flagged == (result.model.predict_proba(table())[:, 0] >= 0.1)).all()
    errors, n = result.certificate.errors, result.certificate.n
    assert result.certificate.upper == pytest.approx(stats.beta.isf(0.05, errors + 1, n - errors))


def test_a_guarantee_that_is_not_met_exits_3_and_saves_no_rule(cli):
    table().select("x", "two").head(200).write_csv("t.csv")
    done = cli(
        *[
            "fit",
            "t.csv",
            "--target",
            "two",
            "--models",
            "lda",
            "--guarantee",
            "recall=0.99",
            "--no-report",
        ]
    )
    said = " ".join(done.out.split())
    assert done.status == 3 and "only about recall=0.9" in said and "more test rows" in said
    assert "decision" not in json.loads(Path("eout-out/model.json").read_text())


def test_on_rows_in_time_order_a_guarantee_is_an_estimate():
    rows = table().select("x", "two", "day")
    found = eout.fit(rows, "two", models="lda", time="day", guarantee={"recall": 0.9}).guarantee
    assert (found.met, found.certified) == (True, False) and "an estimate" in found.statement


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("price", {"guarantee": {"recall": 0.9}}, "only coverage"),
        ("three", {"guarantee": {"recall": 0.9}}, "two classes"),
        ("three", {"threshold": 0.3}, "two classes"),
        ("two", {"threshold": 30}, "from 0 to 1"),
        ("two", {"guarantee": {"recall": 90}}, "between 0 and 1"),
        ("two", {"guarantee": {"recal": 0.9}}, 'Did you mean "recall"'),
        ("two", {"guarantee": {"recall": 0.9, "precision": 0.5}}, "one --guarantee"),
        ("two", {"guarantee": {"recall": 0.9}, "cost": {"bad": 2}}, "--cost"),
        ("two", {"guarantee": {"coverage": 0.9}, "threshold": 0.2}, "--threshold"),
        ("two", {"guarantee": {"recall": 0.9}, "holdout": 0}, "--holdout 0"),
        ("two", {"guarantee": {"recall": 0.9}, "unlabeled": "x.csv"}, "--unlabeled"),
        ("two", {"guarantee": {"recall": 0.9}, "models": "stump"}, "no scores"),
    ],
)
def test_a_guarantee_that_does_not_fit_is_refused(target, options, cause):
    with pytest.raises(eout.InputError, match=cause):
        eout.fit(table().select("x", target).head(100), target, **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"kind":"threshold"', b'"kind":"intervals"'), (b'"positive": "bad"', b'"positive": "who"')],
)
def test_a_file_whose_rule_does_not_fit_is_called_damaged(old, new):
    content = dumps(fitted("two", "recall", 0.95).model)
    assert old in content
    with pytest.raises(eout.InputError, match="damaged"):
        loads(content.replace(old, new), "model.json")
