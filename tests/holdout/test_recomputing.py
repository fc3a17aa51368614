"""`eout certify` on what `eout fit` leaves behind: its hold-out and its model."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout

QUICK = "--no-report --select none --cv 2 --seed 7"
LOSSES = [
    ("label", ""),
    ("label", "--cost Yes=5 --cost no=2"),
    ("amount", ""),
    ("amount", "--tolerance 1.5"),
    ("amount", "--range -20 20"),
]


def table(seed, n=300):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    return pl.DataFrame(
        {
            "a": x[:, 0],
            "b": x[:, 1],
            "ward": [f"w{number}" for number in rng.integers(120, size=n)],
            "label": np.where(2 * x[:, 0] + rng.logistic(size=n) > 0, "Yes", "No"),
            "amount": 2 * x[:, 0] + rng.normal(size=n),
        }
    )


@pytest.fixture
def run(cli):
    def parsed(command):
        done = cli(*command.split(), "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    return parsed


@pytest.fixture
def fit(run):
    def fitted(target, options="", grouped=False):
        table(0).select("a", "b", target, *["ward"] * grouped).write_csv("train.csv")
        options += " --models " + ("logistic" if target == "label" else "ridge")
        options += " --groups ward" * grouped
        return run(f"fit train.csv --target {target} {QUICK} {options}")["certificate"]

    return fitted


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("target", "options"), LOSSES)
def test_the_hold_out_file_gives_back_the_certificate(run, fit, target, options, grouped):
    issued = fit(target, options, grouped)
    options += " --groups group" * grouped
    again = run(f"certify eout-out/holdout.csv --target truth --pred prediction {options}")
    assert again["certificates"]["prediction"] | {"model_digest": issued["model_digest"]} == issued


@pytest.mark.parametrize(("target", "options"), LOSSES)
def test_a_saved_model_is_scored_on_fresh_rows_by_its_own_target_and_loss(
    run, fit, target, options
):
    issued, fresh = fit(target, options), table(1)
    fresh.with_columns(guess=eout.load("eout-out").predict(fresh)).write_csv("fresh.csv")
    scored = run("certify fresh.csv --model eout-out --groups ward")["certificates"]["model"]
    plain = run(f"certify fresh.csv --target {target} --pred guess --groups ward {options}")
    assert (scored["loss"], scored["model_digest"]) == (issued["loss"], issued["model_digest"])
    assert scored["upper"] == pytest.approx(plain["certificates"]["guess"]["upper"])


def test_fresh_rows_may_rename_the_target_and_bring_new_labels_and_costs(run, fit):
    fit("label")
    Path("fresh.csv").write_text("outcome,b,a\nYES,0,9\nno,0,-9\nlate,0,9\n,0,9\n")
    found = run("certify fresh.csv --model eout-out --target outcome --cost late=6")
    assert (found["certificates"]["model"]["n"], found["certificates"]["model"]["observed"]) == (
        3,
        2,
    )
    codes = {finding["code"] for finding in found["findings"]}
    assert codes == {"unknown_label", "missing_target", "out_of_range"}


@pytest.mark.parametrize(
    ("rows", "options", "named"),
    [
        ("a,b\n1,2\n", "", "label"),
        ("b,label\n1,Yes\n", "", '"a"'),
        ("a,b,label\n1,2,cat\n", "", "shares no label"),
        ("a,b,label\n1,2,\n", "", "no row with"),
        ("a,b,label\n1,2,Yes\n", "--task regression", "classification model"),
        ("a,b,label\n1,2,Yes\n", "--tolerance 1", "for regression"),
    ],
)
def test_fresh_rows_that_do_not_suit_the_model_get_one_line(cli, fit, rows, options, named):
    fit("label")
    Path("fresh.csv").write_text(rows)
    done = cli("certify", "fresh.csv", "--model", "eout-out", *options.split())
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert named in done.err
