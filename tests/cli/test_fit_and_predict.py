import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from eout import files
from eout.cli.app import main
from eout.fitting.folder import table_digest

QUICK = ("--target", "late", "--models", "logistic", "--no-report")


def write_loans():
    debt, age, luck = np.random.default_rng(0).normal(size=(3, 200))
    table = pl.DataFrame({"debt": debt, "age": age, "late": np.where(2 * debt > luck, "Yes", "No")})
    table.write_csv("loans.csv")
    return table


@pytest.fixture
def loans():
    return write_loans()


@pytest.fixture(scope="module")
def one_run(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("run")):
        write_loans()
        assert main(["fit", "loans.csv", *QUICK]) == 0
        return Path.cwd()


@pytest.fixture
def fitted(one_run):
    """The folder eout-out, as `eout fit loans.csv` with the QUICK options leaves it."""
    shutil.copytree(one_run / "eout-out", "eout-out")


def contents(folder="eout-out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_summary_leads_with_the_answer(cli, loans):
    run = cli("fit", "loans.csv", *QUICK)
    assert (run.status, run.err) == (0, "")
    assert run.out.startswith("Learned: with 95% confidence this model is wrong on at most")
    assert sorted(contents()) == ["holdout.csv", "model.json", "result.json"]


def test_json_is_the_saved_result(cli, loans):
    printed = json.loads(cli("fit", "loans.csv", *QUICK, "--json").out)
    assert printed == json.loads(contents()["result.json"])
    assert (printed["verdict"], printed["certificate"]["n"]) == ("learned", 80)


def test_the_recorded_command_repeats_the_run(cli, loans):
    options = ("--cost", "Yes=3", "--seed", 4, "--keep", "age", "--missing=-1", "--cv", 0.3)
    first = json.loads(cli("fit", "loans.csv", *QUICK, *options, "--json").out)
    words = first["provenance"]["command"].split()[1:]
    again = json.loads(cli(*words, "--no-report", "--json", "--out", "again").out)
    assert again["certificate"] == first["certificate"]


def test_the_demo_needs_nothing(cli):
    assert "Learned" in cli("demo").out
    assert sorted(contents()) == ["holdout.csv", "model.json", "report.html", "result.json"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (("--max-error", 0.4), 0),
        (("--max-error", 0.01), 3),
        (("--max-error", 0.4, "--no-certify"), 3),
    ],
)
def test_the_gate_needs_a_certified_limit(cli, loans, options, status):
    assert cli("fit", "loans.csv", *QUICK, "--cv", 3, *options).status == status


def test_a_model_of_groups_is_certified_by_groups(cli, loans):
    loans.with_columns(family=np.arange(200) // 4).write_csv("loans.csv")
    cli("fit", "loans.csv", *QUICK, "--groups", "family")
    loans.with_columns(pl.col("debt") + 0.001, family=np.arange(200) // 5).write_csv("fresh.csv")
    printed = json.loads(cli("certify", "fresh.csv", "--model", "eout-out", "--json").out)
    assert printed["certificates"]["model"]["n"] == 40
    loans.write_csv("fresh.csv")
    assert 'no column "family"' in cli("certify", "fresh.csv", "--model", "eout-out").err
    run = cli("certify", "eout-out/holdout.csv", "--target", "truth", "--pred", "prediction")
    assert "Add --groups group" in run.err


def test_a_leak_stands_above_the_verdict(cli, loans):
    loans.with_columns(copy=pl.col("late") == "Yes").write_csv("leaky.csv")
    out = cli("fit", "leaky.csv", *QUICK).out
    assert out.startswith("WARNING")
    assert out.index('"copy"') < out.index("Learned")


def test_columns_match_by_name_at_prediction(cli, loans, fitted):
    whole = cli("predict", "eout-out", "loans.csv").out
    assert whole.startswith("prediction,probability_No,probability_Yes\n")
    assert whole.count("\n") == 201
    loans.select("age", extra=1, DEBT="debt").write_csv("new.csv", separator=";")
    assert cli("predict", "eout-out/model.json", "new.csv").out == whole
    assert cli("predict", "eout-out", "new.csv", "--out", "p.parquet").status == 0
    assert pl.read_parquet("p.parquet").equals(pl.read_csv(whole.encode()))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("fit", "nowhere.csv", "--target", "late"), "nowhere.csv"),
        (("fit", "loans.csv", "--target", "lat"), 'Did you mean "late"?'),
        (("fit", "loans.csv"), "--target"),
        (("fit", "one.csv", "--target", "late"), "nothing to tell apart"),
        (("fit", "few.csv", "--target", "late"), "too few"),
        (("fit", "loans.csv", "--target", "late", "--out", "few.csv"), "is a file"),
        (("certify", "loans.csv", "--model", "eout-out"), "was fitted on"),
        (("export", "eout-out", "--to", "sql", "--out", "few.csv/x"), "cannot write"),
        (("predict", "nowhere", "loans.csv"), "there is no"),
        (("predict", "cut.json", "loans.csv"), "damaged"),
        (("predict", "newer.json", "loans.csv"), "Upgrade eout"),
        (("predict", "eout-out", "ages.csv"), 'no column "debt"'),
        (("predict", "eout-out", "loans.csv", "--out", "no/where.csv"), "cannot write"),
        (("predict", "eout-out", "loans.csv", "--out", "./loans.csv"), "the table being read"),
        (("predict", "eout-out", "lo*.csv", "--out", "loans.csv"), "the table being read"),
        (("predict", "eout-out", "loans.csv", "--out", "eout-out/model.json"), "the model itself"),
        (("predict", "eout-out", "loans.csv", "--out", "p.xlsx"), ".csv or .parquet"),
    ],
)
def test_bad_input_gets_one_line_and_overwrites_nothing(cli, loans, fitted, arguments, words):
    before = contents()
    loans.filter(late="No").write_csv("one.csv")
    loans.head(6).write_csv("few.csv")
    loans.drop("debt").write_csv("ages.csv")
    Path("cut.json").write_bytes(before["model.json"][:200])
    Path("newer.json").write_bytes(before["model.json"].replace(b'"version": 2', b'"version": 3'))
    run = cli(*arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert words in run.err
    assert contents() == before


@pytest.mark.parametrize(
    ("fault", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failure_while_writing_leaves_the_earlier_output(
    cli, loans, fitted, monkeypatch, fault, status
):
    before, synced = contents(), []

    def fail_at_the_last_file(descriptor):
        synced.append(descriptor)
        if len(synced) == 3:
            raise fault

    monkeypatch.setattr(os, "fsync", fail_at_the_last_file)
    assert cli("fit", "loans.csv", *QUICK, "--seed", 1).status == status
    assert contents() == before


def test_a_kill_while_writing_leaves_the_earlier_output():
    files.write_together("out", {"a": b"old", "b": b"old"})
    script = (
        "import os; from eout import files; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "files.write_together('out', {'a': b'new', 'b': b'new'})"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode != 0
    assert [Path("out", name).read_bytes() for name in "ab"] == [b"old", b"old"]


def test_ctrl_c_between_renames_waits_for_the_last(monkeypatch, request):
    # A shell starts background jobs with Ctrl-C ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    rename = Path.replace

    def interrupted(self, other):
        signal.raise_signal(signal.SIGINT)
        return rename(self, other)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.write_together("out", {"a": b"new", "b": b"new"})
    assert contents("out") == {"a": b"new", "b": b"new"}


def test_a_terminal_gets_a_progress_bar(cli, loans, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda self: True, raising=False)
    assert "━" in cli("fit", "loans.csv", *QUICK).err


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["fit", "loans.csv", "--target", "late", "--models", "readable", "--out", "reported"],
        ["predict", "eout-out", "loans.csv"],
        ["certify", "fresh.csv", "--model", "eout-out"],
        ["plan", "--max-error", "0.05", "--expected-error", "0.03"],
    ],
)
def test_light_commands_import_nothing_heavy(cli, loans, fitted, arguments):
    loans.head(50).with_columns(pl.col("debt") + 0.001).write_csv("fresh.csv")
    script = (
        "import sys; from eout.cli.app import main; status = main(sys.argv[1:]);"
        "sys.exit(status or any(m in sys.modules for m in ('sklearn', 'numba', 'matplotlib')))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("name", "target", "options", "below"),
    [("crx.data", "last", (), 0.2), ("german.data", "last", ("--cost", "2=5"), 0.7)],
)
def test_real_tables_with_every_default(cli, data, name, target, options, below):
    run = cli("fit", data / "tables" / name, "--target", target, *options, "--json", "--no-report")
    assert json.loads(run.out)["certificate"]["observed"] < below


@pytest.mark.parametrize("form", ["one row fewer", "among new rows", "decimal commas"])
def test_training_rows_in_another_table_certify_nothing(cli, loans, fitted, form):
    new = loans.with_columns(pl.col("debt", "age") + 0.001)
    new.write_csv("new.csv")
    if form == "decimal commas":
        loans.reverse().write_csv("old.csv", separator=";", decimal_comma=True)
    else:
        (loans[1:] if form == "one row fewer" else pl.concat([new, loans])).write_csv("old.csv")
    run = cli("certify", "old.csv", "--model", "eout-out", "--max-error", 0.9)
    assert run.status == 2
    assert "repeats rows that this model was fitted on" in run.err
    assert cli("certify", "new.csv", "--model", "eout-out").status == 0
    Path("copy.json").write_bytes(contents()["model.json"])
    assert cli("certify", "old.csv", "--model", "copy.json").status == 0


@pytest.mark.parametrize("same_predictions", [True, False])
def test_a_rerun_under_other_library_versions_is_no_second_look(cli, loans, same_predictions):
    digest = json.loads(cli("fit", "loans.csv", *QUICK, "--json").out)["model"]["digest"]
    result, holdout = Path("eout-out/result.json"), Path("eout-out/holdout.csv")
    result.write_text(result.read_text().replace(digest, "0" * 64))
    if not same_predictions:
        before = table_digest(holdout.read_bytes())
        holdout.write_text(holdout.read_text().replace("No,No", "No,Yes", 1))
        result.write_text(result.read_text().replace(before, table_digest(holdout.read_bytes())))
    run = cli("fit", "loans.csv", *QUICK)
    assert (run.status, "WARNING" not in run.out) == (0, same_predictions)


def test_a_plain_fit_fits_one_screen_and_keeps_the_grave_findings(cli, loans):
    noted = {
        "Id": np.arange(200),
        "patient": np.arange(200) // 2,
        "same": 1,
        "share": pl.format("{}%", pl.col("age").round(1)),
        "pay": pl.when(pl.col("age") > 1).then(-999).otherwise(pl.col("age").abs().round(3)),
        "took": pl.Series([f"{i % 20}:{10 + i % 50}:00" for i in range(200)]),
        "nothing": None,
    }
    loans.with_columns(**noted).write_csv("loans.csv")
    brief = cli("fit", "loans.csv", "--target", "late", "--cv", 3).out
    assert len(brief.splitlines()) <= 30
    assert '--groups "patient"' in brief
    assert "more are in the report" in brief
    named = cli(
        "fit", "loans.csv", "--target", "late", "--models", "logistic,lda", "--out", "b"
    ).out
    assert all(words in named for words in ("chosen", "Digest", '"nothing"'))
