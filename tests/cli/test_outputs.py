"""What the commands do to files and streams that are not theirs."""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.cli.app import main

QUICK = ("--target", "late", "--models", "logistic", "--no-report")
GATE = ["certify", "loans.csv", "--target", "late", "--pred", "guess", "--max-error", "0.01"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and file-size limits")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    debt, luck = np.random.default_rng(0).normal(size=(2, 200))
    late = np.where(2 * debt > luck, "Yes\x1b[2J", "No")
    pl.DataFrame({"debt": debt, "guess": "No", "late": late}).write_csv(folder / "loans.csv")
    eout.fit(folder / "loans.csv", "late", models="logistic", out=folder / "out")
    return folder


@pytest.fixture(autouse=True)
def _a_copy_of_the_run(fitted, _work_in_a_scratch_folder):
    shutil.copytree(fitted, ".", dirs_exist_ok=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def assert_refused(cli, monkeypatch, folder, words, table="loans.csv"):
    before = contents(folder)
    monkeypatch.setattr("eout.fitting.fit.opened", lambda *_: pytest.fail("work was started"))
    run = cli("fit", table, *QUICK, "--out", folder)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert words in run.err
    assert contents(folder) == before


@pytest.mark.parametrize("folder", [".", "out"])
@pytest.mark.parametrize("name", ["holdout.csv", "model.json", "result.json", "report.html"])
def test_fit_refuses_a_users_own_file_before_any_work(cli, monkeypatch, folder, name):
    Path(folder, name).write_text('{"version": 1}\n')
    assert_refused(cli, monkeypatch, folder, f"{name} was not written by eout fit")


@pytest.mark.parametrize("name", ["holdout.csv", "report.html"])
def test_a_file_that_was_copied_out_of_a_run_is_the_users(cli, monkeypatch, name):
    shutil.copy(Path("out", name), name)
    assert_refused(cli, monkeypatch, ".", name)


def test_a_holdout_with_a_column_of_notes_is_the_users(cli, monkeypatch):
    pl.read_csv("out/holdout.csv").with_columns(notes=pl.lit("ask")).write_csv("out/holdout.csv")
    assert_refused(cli, monkeypatch, "out", "holdout.csv")


def test_a_holdout_with_columns_that_the_run_asked_for_is_the_runs(cli):
    pl.read_csv("loans.csv").rename({"guess": "Bank's Guess"}).with_row_index("No.").write_csv(
        "by.csv"
    )
    for _ in range(2):
        assert cli("fit", "by.csv", *QUICK, "--by", "bank's guess", "--id", "no.").status == 0


def test_fit_never_replaces_its_own_input(cli, monkeypatch):
    assert_refused(cli, monkeypatch, "out", "is one of the inputs", table="./out/holdout.csv")


def test_save_checks_the_folder_too():
    result = eout.fit("loans.csv", "late", models="logistic", certify=False)
    Path("holdout.csv").write_text("mine\n")
    with pytest.raises(eout.InputError, match=r"holdout\.csv"):
        result.save(".", report=False)
    assert Path("holdout.csv").read_text() == "mine\n"


@pytest.mark.parametrize("result", ["whole", "cut short", "reformatted", "deleted"])
def test_an_earlier_run_is_replaced_and_other_files_stay(cli, result):
    path = Path("out/result.json")
    if result == "deleted":
        path.unlink()
    elif result == "reformatted":
        path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    elif result == "cut short":
        path.write_bytes(path.read_bytes()[:300])
    Path("out/notes.txt").write_text("mine")
    assert cli("fit", "loans.csv", *QUICK, "--out", "out", "--no-certify").status == 0
    assert sorted(contents("out")) == ["model.json", "notes.txt", "result.json"]


@posix
@pytest.mark.parametrize("name", ["pipe.csv", "pipe.parquet"])
def test_predict_writes_into_a_pipe(cli, name):
    os.mkfifo(name)
    reader = os.open(name, os.O_RDONLY | os.O_NONBLOCK)
    assert cli("predict", "out", "loans.csv", "--out", name).status == 0
    read = pl.read_csv if name.endswith("csv") else pl.read_parquet
    assert Path(name).is_fifo() and read(os.read(reader, 2**16)).height == 200
    os.close(reader)


@posix
def test_fit_writes_into_a_pipe_in_its_folder(cli):
    Path("piped").mkdir()
    os.mkfifo("piped/holdout.csv")
    reader = os.open("piped/holdout.csv", os.O_RDONLY | os.O_NONBLOCK)
    for _ in range(2):
        assert cli("fit", "loans.csv", *QUICK, "--out", "piped").status == 0
        assert os.read(reader, 2**16).startswith(b"row,")
    os.close(reader)


class Stream(io.RawIOBase):
    """A standard output that keeps what it is given, or fails."""

    def __init__(self, error=None, terminal=False):
        self.error, self.terminal, self.taken = error, terminal, b""

    def writable(self):
        return True

    def isatty(self):
        return self.terminal

    def write(self, content):
        if self.error:
            raise OSError(self.error, os.strerror(self.error))
        self.taken += bytes(content)
        return len(content)


def run_into(stream, monkeypatch, words):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(stream, "utf-8", write_through=True))
    return main(words)


@pytest.mark.parametrize(
    "words",
    [GATE, [*GATE, "--json"], ["predict", "out", "loans.csv"], ["export", "out"], ["--help"]],
    ids=" ".join,
)
def test_a_full_standard_output_is_one_line(capsys, monkeypatch, words):
    assert run_into(Stream(errno.ENOSPC), monkeypatch, words) == 2
    error = capsys.readouterr().err.splitlines()[-1]
    assert error.startswith("error: cannot write") and "No space left" in error


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (GATE, 3),
        ([*GATE, "--json"], 3),
        (["fit", "loans.csv", *QUICK, "--max-error", "0.001"], 3),
        (["predict", "out", "loans.csv"], 0),
    ],
)
def test_a_closed_pipe_changes_no_exit_status(monkeypatch, words, status):
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(Stream(errno.EPIPE), write_through=True))
    assert run_into(Stream(errno.EPIPE), monkeypatch, words) == status


@posix
def test_the_process_exits_3_when_nobody_reads():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "eout", *GATE], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == 3


@posix
@pytest.mark.parametrize(
    "more", [[], ["--out", "p.parquet"], ["--out", "p.parquet", "--memory", "100KB"]], ids=" ".join
)
def test_a_file_that_cannot_grow_is_one_line(more):
    pl.DataFrame({"debt": np.random.default_rng(1).normal(size=5000)}).write_parquet(
        "new.parquet", row_group_size=500
    )
    Path("p.parquet").write_text("earlier")
    script = (
        "import resource; from eout.cli.app import run;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)); run()"
    )
    with Path("printed").open("wb") as out:
        words = [sys.executable, "-Buc", script, "predict", "out", "new.parquet", *more]
        done = subprocess.run(words, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "File too large" in done.stderr
    assert Path("p.parquet").read_text() == "earlier" and not list(Path().glob(".*"))


@pytest.mark.parametrize("words", [["export", "out"], ["predict", "out", "loans.csv"]])
def test_only_a_terminal_gets_escape_codes_spelled_out(monkeypatch, words):
    terminal, file = Stream(terminal=True), Stream()
    assert run_into(terminal, monkeypatch, words) == run_into(file, monkeypatch, words) == 0
    assert b"\x1b" not in terminal.taken and rb"Yes\x1b[2J" in terminal.taken
    assert b"Yes\x1b[2J" in file.taken


def test_json_on_a_terminal_has_no_control_characters_and_the_same_meaning(monkeypatch):
    Path("t.csv").write_text("a\x9b\u202eé,b\n1,2\n3,5\n", encoding="utf-8")
    terminal, file = Stream(terminal=True), Stream()
    for stream in (terminal, file):
        run_into(stream, monkeypatch, ["inspect", "t.csv", "--json"])
    assert terminal.taken.decode().replace("\n", "").isprintable()
    assert json.loads(terminal.taken) == json.loads(file.taken)
