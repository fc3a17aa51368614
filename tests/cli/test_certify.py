import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats


def write(name="test.csv", **columns):
    pl.DataFrame(columns).write_csv(name)


@pytest.fixture
def run(cli):
    return lambda options, table="test.csv": cli("certify", table, *options.split())


@pytest.fixture
def report(run):
    def parsed(options, table="test.csv"):
        done = run(f"{options} --json", table)
        assert done.status == 0, done.err
        return json.loads(done.out)

    return parsed


@pytest.fixture
def rivals():
    """200 rows. `good` and its `copy` miss 10, `fair` 14 others, and `poor` 60 that include all."""
    row, label = np.arange(200), np.arange(200) % 2
    wrong = {"fair": (row >= 10) & (row < 24), "good": row < 10, "copy": row < 10, "poor": row < 60}
    write(label=label, **{name: label ^ misses for name, misses in wrong.items()})


def test_one_model_leads_with_its_limit(run, rivals):
    done = run("--target label --pred good")
    assert (done.status, done.err) == (0, "")
    assert done.out.startswith(
        "With 95% confidence this model is wrong on at most 8.4% of new rows."
    )
    assert "10 wrong of 200 (5%)" in done.out
    assert 'for "1": recall 95% (interval 88.7% to 98.4%), at least 88.1%' in done.out
    assert "independent draws" in done.out


def test_limits_allow_for_the_number_of_models_and_pairs_get_holms_correction(report, rivals):
    found = report("--target label --pred fair --pred good --pred poor")
    assert found["best"] == "good"
    assert found["certificates"]["fair"]["upper"] == pytest.approx(
        stats.beta.isf(0.05 / 3, 15, 186)
    )
    assert [(pair["a"], pair["b"], pair["better"]) for pair in found["comparisons"]] == [
        ("fair", "good", None),
        ("fair", "poor", "fair"),
        ("good", "poor", "good"),
    ]
    expected = [stats.binomtest(10, 24).pvalue, 2 * 2 * 0.5**46, 3 * 2 * 0.5**50]
    assert [pair["p_value"] for pair in found["comparisons"]] == pytest.approx(expected, 1e-9, 0)


def test_identical_predictions_cannot_be_told_apart(run, report, rivals):
    options = "--target label --pred good --pred copy"
    assert '"good" and "copy" cannot be told apart on these rows (p = 1)' in run(options).out
    for loss in ("", "--cost 1=5", "--range 0 1", "--task regression", "--tolerance 0.5"):
        assert report(f"{options} {loss}")["comparisons"][0]["p_value"] == 1


@pytest.mark.parametrize(
    "loss", ["--cost 1=5", "--range 0 1", "--task regression", "--tolerance 0"]
)
def test_a_clear_winner_is_found_under_every_loss(report, rivals, loss):
    found = report(f"--target label --pred poor --pred good {loss}")
    assert found["best"] == found["comparisons"][0]["better"] == "good"


def test_costs_decide_which_model_is_best(report):
    label = np.repeat(["<=50K", ">50K"], [800, 200])
    write(
        label=label,
        bold=np.where(np.arange(1000) < 650, "<=50K", ">50K"),
        shy=np.where(np.arange(1000) < 900, "<=50K", ">50K"),
    )
    options = "--target label --pred bold --pred shy"
    assert report(options)["best"] == "shy"
    found = report(f"{options} --cost >50K=10 --cost <=50K=1")
    assert found["best"] == found["comparisons"][0]["better"] == "bold"
    assert found["certificates"]["shy"]["observed"] == 1


def test_comparisons_count_groups_not_rows(report):
    group, label = np.arange(200) // 20, np.arange(200) % 2
    write(group=group, label=label, a=label, b=label ^ (group < 2))
    options = "--target label --pred a --pred b"
    for loss in ("", "--cost 1=2"):
        assert report(f"{options} {loss}")["comparisons"][0]["better"] == "a"
        assert report(f"{options} {loss} --groups group")["comparisons"][0]["better"] is None


def test_twenty_models_and_many_classes_fit_on_a_screen(run):
    rng = np.random.default_rng(0)
    label = rng.integers(15, size=300)
    write(label=label, **{f"m{i}": label * (rng.random(300) < 0.8) for i in range(20)})
    shown = run("--target label " + " ".join(f"--pred m{i}" for i in range(20))).out
    assert "allowing for 20 models" in shown and "other 171 pairs" in shown
    assert len(shown.splitlines()) < 60


def test_gaps_are_counted_and_told_on_standard_error(run):
    Path("test.csv").write_text("y;p;g\nYes;yes;a\nno;;b\n;no;b\nno;NO ;\nyes;maybe;\n")
    done = run("--target y --pred p --groups g --json")
    certificate = json.loads(done.out)["certificates"]["p"]
    assert (certificate["n"], certificate["rows"], certificate["observed"]) == (3, 4, 0.5)
    for notice in ("no prediction for 1 row", '"maybe"', "Left out 1 row", "count as one group"):
        assert notice in done.err


def test_five_rows_get_a_wide_limit_and_advice(run):
    write(y=list("ababa"), p=list("ababa"))
    shown = run("--target y --pred p").out
    assert "at most 45.1%" in shown and "about 59 test rows could certify 5%" in shown


def test_regression_shows_estimates_beside_the_limit(run):
    truth = np.linspace(-5, 5, 100)
    write(y=truth, p=truth + 0.5)
    assert "RMSE 0.5, R2 0.971" in run("--target y --pred p").out
    assert "clipped to [-5, 5]" in run("--target y --pred p --range -5 5").out


def test_the_gate_sets_the_exit_status_and_still_prints_the_result(run, rivals):
    assert run("--target label --pred good --max-error 0.09").status == 0
    assert run("--target label --pred poor --pred good --max-error 0.1").status == 0
    done = run("--target label --pred good --max-error 0.08 --json")
    assert (done.status, json.loads(done.out)["best"]) == (3, "good")
    assert "8.4%, is above 8%" in done.err
    assert "test rows could certify 8%" in json.loads(done.out)["advice"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--target label", "--pred"),
        ("--pred good", "--target"),
        ("--target label --pred good --model out", "either"),
        ("--target label --pred god", 'Did you mean "good"'),
        ("--target label --pred label", "both"),
        ("--target label --pred good --groups ward", "ward"),
        ("--target label --pred good --confidence 1", "--confidence"),
        ("--target label --pred good --cost 1=-2", "0 or more"),
        ("--target label --pred good --cost -1=2", "no such label"),
        ("--target label --pred good --cost 5", "LABEL=COST"),
        ("--target label --pred good --cost 1=x", "LABEL=COST"),
        ("--target label --pred good --cost 1=2 --cost 1.0=3", "two different"),
        ("--target label --pred good --range 0 0.5", "outside --range"),
        ("--target label --pred good --max-error 10", "write 0.1"),
        ("--target label --pred good --max-error -1", "0 or more"),
        ("--model nowhere", "nowhere"),
    ],
)
def test_a_bad_value_gets_one_line(run, rivals, options, named):
    done = run(options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert named in done.err


def test_certifying_loads_no_heavy_library(rivals):
    script = """
import sys
from eout.cli.app import main
main("certify test.csv --target label --pred good --pred poor".split())
import eout.certifying.saved_model
print(sorted({"sklearn", "numba", "matplotlib", "scipy.stats"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "[]", done.stderr
