"""A saved model gives the same answers and findings for a loaded and a streamed table."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from tests.source.patients import ROWS, table


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    frame = table().with_columns(pl.col("label").replace("yes", "=yes"))
    out, unused = tmp_path_factory.mktemp("model"), ["amount", "patient", "day"]
    eout.fit(frame, "label", drop=unused, models="logistic", select="none", out=out, report=False)
    return out


def fresh():
    """Rows with stray cells, unseen levels, and decimal commas that few cells prove to be such."""
    frame = table().with_columns(
        pl.col("label").replace("yes", "=yes"),
        pl.col("a", "b").round(3).cast(str, strict=False).str.replace(".", ",", literal=True),
        c=pl.Series(["1,250"] * (ROWS // 2) + ["1,25"] * (ROWS // 2)),
    )
    return frame.with_columns(
        frame["b"].scatter(np.arange(0, ROWS, 250), "oops"),
        frame["town"].scatter([5, 1500, 1501, 2999], ["Ely", "Hull", "Ely", "York"]),
    ).drop("amount")


@pytest.mark.parametrize("out", [None, "p.csv", "p.parquet"])
def test_streamed_predictions_and_their_notices_are_those_of_memory(cli, saved, out):
    fresh().write_csv("new.csv", separator=";")
    found = []
    for budget in ([], ["--memory", "1MB", "--jobs", "2"]):
        run = cli("predict", saved, "new.csv", *budget, *(["--out", out] if out else []))
        read = pl.read_parquet if out == "p.parquet" else pl.read_csv
        found.append((read(out or run.out.encode()), run.err))
    (loaded, said), (streamed, also_said) = found
    assert (streamed.schema, streamed.height) == (loaded.schema, ROWS)
    assert streamed["prediction"].equals(loaded["prediction"])
    np.testing.assert_allclose(streamed[:, 1:].to_numpy(), loaded[:, 1:].to_numpy(), atol=1e-12)
    assert also_said == said
    assert "12 cells" in said
    assert "in 4 rows" in said
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", *([out] if out else [])]


def test_streamed_rows_without_a_header_are_matched_by_position(cli, saved):
    table().write_csv("new.csv", include_header=False)
    loaded, streamed = (cli("predict", saved, "new.csv", *m) for m in ([], ["--memory", "1MB"]))
    assert (streamed.status, streamed.err) == (0, loaded.err)
    assert [row[:6] for row in streamed.out.split()] == [row[:6] for row in loaded.out.split()]


def test_a_fault_late_in_the_table_leaves_the_old_predictions(cli, saved):
    Path("new.csv").write_text(table().write_csv() + "1,2,3,4,5,6,7,8,9,10,11\n1,2,3,4,5,6,7,8\n")
    Path("p.csv").write_text("old")
    run = cli("predict", saved, "new.csv", "--out", "p.csv", "--memory", "1MB")
    assert (run.status, Path("p.csv").read_text()) == (2, "old")
    assert "line 3002" in run.err


@pytest.mark.parametrize("groups", [[], ["--groups", "patient"]])
def test_streamed_certificates_are_those_of_memory(cli, saved, groups):
    guess = pl.when(pl.col("day") < 30).then(pl.lit("no")).otherwise("label")
    fresh().with_columns(guess=guess).write_csv("new.csv", separator=";")
    for what in (["--model", saved], ["--target", "label", "--pred", "last"]):
        loaded, streamed = (
            json.loads(cli("certify", "new.csv", *what, *groups, "--json", *budget).out)
            for budget in ([], ["--memory", "1MB"])
        )
        assert streamed == loaded
