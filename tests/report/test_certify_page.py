"""`certify --out`: its page, and the folders that it may write into."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import eout
from eout.errors import InputError
from eout.text import figure


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    risk, amount = rng.beta(1, 2, 300), rng.normal(size=300)
    said = np.where(risk > 0.5, "yes", "no").tolist()
    made = pl.DataFrame(
        {
            "ill": np.where(rng.random(300) < risk, "yes", "no"),
            "risk": risk,
            "points": [None, *np.round(100 * risk[1:])],
            "said": [None, "maybe", *said[2:]],
            "never": ["no"] * 300,
            "site": np.arange(300) % 3,
            "patient": np.arange(300) // 3,
            "amount": amount,
            "guess": [None, *(amount + rng.normal(size=300) / 3)[1:]],
        }
    )
    made.write_csv("test.csv")
    return made


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_folder_holds_the_commands_json_and_a_page_for_each_model(cli, table, saved):
    arguments = "certify test.csv --target ill --pred said --score risk --score points --by site"
    done = cli(*arguments.split(), "--out", "out", "--json")
    assert json.loads(done.out) == json.loads(Path("out/result.json").read_text())
    text = saved("out").text
    for part in ("Models compared", 'Probabilities of "risk"', 'Subgroups of "said"', "(no label)"):
        assert part in text
    assert 'Ranking of "points"' in text and 'Probabilities of "points"' not in text
    assert f"AUC {figure(roc_auc_score(table['ill'] == 'yes', table['risk']))}: a random" in text
    assert "report.html" in cli(*arguments.split(), "--out", "out").out


@pytest.mark.parametrize(
    ("target", "options", "shown"),
    [
        ("ill", {"score": "points"}, "only its ranking is measured"),
        ("ill", {"score": "points", "guarantee": {"recall": 0.7}}, "The ring marks"),
        ("ill", {"score": "points", "guarantee": {"precision": 0.99}}, "No rule was kept"),
        ("ill", {"score": "risk", "guarantee": {"coverage": 0.9}}, "mean labels in a set"),
        ("ill", {"score": "risk", "groups": "patient"}, "each group counts once"),
        ("ill", {"pred": "never", "max_error": 0.9}, 'passes the gate, but always answers "no"'),
        ("ill", {"pred": ["said", "never"], "max_error": 0.01}, "No model meets the gate"),
        ("ill", {"pred": "said", "cost": {"yes": 4}}, "Confusion matrix"),
        ("amount", {"pred": "guess", "guarantee": {"coverage": 0.8}}, "mean width"),
        ("amount", {"pred": "guess", "range": (-9, 9), "by": "site"}, "Residuals"),
        (None, {"correct": ["risk", "ill"], "by": "site"}, "Graded answers"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_kind_of_run_has_its_page(table, saved, target, options, shown):
    eout.certify_table(table, target, out="out", **options)
    text = saved("out").text
    assert shown in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_a_saved_model_has_its_page(fit_loans, loans, saved):
    fit_loans("grade", models="lda", select="none").save("model", report=False)
    fresh = loans.with_columns(pl.col("age") + 0.5, loans["grade"].scatter(0, "D"))
    eout.certify_table(fresh, model="model", out="out")
    assert 'Predictions of "grade"' in saved("out").text and "ROC curve" in saved("out").text


def test_fit_and_certify_never_share_a_folder(table, fit_loans):
    result = fit_loans("late", models="lda", select="none")
    result.save("fitted", report=False)
    eout.certify_table(table, "ill", pred="said", out="certified")
    before = contents("fitted"), contents("certified")
    with pytest.raises(InputError, match="holds a model"):
        eout.certify_table(table, "ill", pred="said", out="fitted")
    with pytest.raises(InputError, match="Give another --out"):
        result.save("certified")
    assert (contents("fitted"), contents("certified")) == before


@pytest.mark.parametrize("name", ["result.json", "report.html"])
def test_a_users_own_file_is_refused_before_the_table_is_read(name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    with pytest.raises(InputError, match="would replace it"):
        eout.certify_table("absent.csv", "ill", pred="said", out="out")
    assert contents("out") == {name: b"{}"}


def test_without_out_the_page_is_never_imported(table):
    script = (
        "import sys; from eout.cli.app import main; status = main(sys.argv[1:]);"
        "sys.exit(status or 'jinja2' in sys.modules or 'eout.report.blocks' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "certify", "test.csv", "--target=ill", "--score=risk"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_the_terminals_gate_is_not_met_if_only_max_error_fails(cli, table):
    options = "--target ill --score risk --require auc=0.5 --max-error 0.01"
    done = cli("certify", "test.csv", *options.split())
    assert done.status == 3 and re.search(r"Gate +not met: error rate at most", done.out)
    assert "(1% required)" in done.out


def test_a_ks_gap_among_missing_scores_quotes_no_infinite_score():
    rows = pl.DataFrame({"ill": [0, 0, 0, 1] * 10, "risk": [None, None, 0.5, 0.5] * 10})
    eout.certify_table(rows, "ill", score="risk", out="out")
    assert "rows without a finite score" in Path("out/report.html").read_text()
