import io
from functools import partial

import numpy as np
import polars as pl
import pytest

import eout
from eout.applying.predictions import write_csv
from eout.cli.output import write
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.table.options import ReadOptions


def table(n, p=3):
    X = np.random.default_rng(0).normal(size=(n, p + 1))
    return pl.DataFrame(X[:, 1:], schema=[f"x{j}" for j in range(p)]).with_columns(noise=X[:, 0])


def said(result):
    result.to_dict()
    return " ".join(repr(result).split())


@pytest.mark.parametrize("shift", [0, 10])
def test_drift_is_named_if_the_latest_rows_belie_the_curve(shift):
    rows = table(300).with_columns(day=np.arange(300))
    y = pl.col("x0") + pl.col("noise") + shift * (pl.col("day") > 200)
    result = eout.fit(rows.with_columns(y=y).drop("noise"), "y", time="day", models="ridge")
    assert ("look into drift" in said(result)) == bool(shift)


def test_a_few_unlabelled_rows_are_blamed_for_a_loose_limit():
    rows = table(204).with_columns(y=pl.col("x0") > pl.col("noise")).drop("noise")
    result = eout.fit(rows[:200], "y", models="logistic", unlabeled=rows[200:].drop("y"))
    assert "Next get more unlabelled rows" in said(result)


def test_the_leaderboard_agrees_with_itself_and_the_model():
    rows = table(400, 8).with_columns(y=3 * (pl.col("x0") > 0) + pl.col("noise")).drop("noise")
    result = eout.fit(rows, "y", models=["tree", "kernel", "ridge"])
    assert len({line.folds for line in result.leaderboard}) > 1
    assert all(line.error**2 == pytest.approx(line.score) for line in result.leaderboard)
    (chosen,) = [line for line in result.leaderboard if line.chosen]
    assert chosen.features == len(result.model.features) < 8


def test_a_wide_table_gives_up_its_two_columns():
    rows = table(200, 500).with_columns(y=pl.col("x5") + pl.col("x9") > 0)
    assert sorted(eout.fit(rows, "y").model.features) == ["x5", "x9"]


@pytest.mark.filterwarnings("error")
def test_many_rare_classes_get_a_finding_and_no_warning():
    rows = table(80).with_columns(y=pl.Series([f"c{i % 35}" for i in range(80)]))
    result = eout.fit(rows, "y", models="forest")
    assert "rare_class" in [finding.code for finding in result.findings]


def test_a_frame_without_names_takes_its_target_by_number():
    X = table(60).to_numpy()
    assert eout.fit(X, 3, models="ridge").target == eout.read_table(X).columns[3]


def test_a_terminal_is_sent_no_control_characters():
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    rows = table(60).with_columns(y=pl.Series(["a\x1b[31m", "b"] * 30))
    model, screen, file = eout.fit(rows, "y", models="logistic").model, Terminal(), io.BytesIO()
    with opened(rows, ReadOptions(), Resources(1), model.schema) as (source, _):
        for stream in (screen, file):
            write_csv(model, source, partial(write, stream))
    assert b"\x1b" in file.getvalue()
    assert screen.getvalue() == file.getvalue().replace(b"\x1b", rb"\x1b")
