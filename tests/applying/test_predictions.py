import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.model.rules import LeastCost
from eout.model.storage import dumps


@pytest.fixture(scope="module")
def fitted():
    x, luck = np.random.default_rng(0).normal(size=(2, 200))
    return eout.fit(pl.DataFrame({"x": x, "y": (2 * x > luck) * 1}), "y", models="logistic").model


@pytest.fixture
def model(fitted):
    Path("model.json").write_bytes(dumps(fitted))
    return fitted


def as_text(csv):
    return pl.read_csv(io.StringIO(csv), infer_schema=False)


@pytest.mark.parametrize("memory", ["1GB", "100KB"])
def test_ids_are_copied_as_written(cli, model, memory):
    ids = [*map(str, range(1, 3000)), "007", "1.10", "1e3", "NA", "12345678901234567890"]
    x = [f"{value:.3f}" for value in np.linspace(-1, 1, len(ids))]
    table = pl.DataFrame({"x": x, "Case No": ids})
    table.write_csv("new.csv")
    words = ["predict", ".", "new.csv", "--id", "case no", "--id", "x", "--memory", memory]
    printed = as_text(cli(*words).out)
    assert printed.columns == ["Case No", "x", "prediction", "probability_0", "probability_1"]
    assert printed.select("x", "Case No").equals(table)
    assert cli(*words, "--out", "p.parquet").status == 0
    written, returned = (
        pl.read_parquet("p.parquet"),
        model.predict_table("new.csv", id=words[4:7:2]),
    )
    assert written.select("x", "Case No").equals(table)
    assert written.schema == returned.schema
    assert written["prediction"].equals(returned["prediction"])
    np.testing.assert_allclose(written["probability_1"], returned["probability_1"])


def test_predict_table_agrees_with_predict_and_keeps_the_type_of_an_id(model):
    rows = pl.DataFrame({"x": [-1.0, 2.0], "id": [2**60 + 1, 7]})
    table = model.predict_table(rows, id="id")
    assert table["id"].equals(rows["id"])
    assert table["prediction"].to_list() == model.predict(rows).tolist()
    np.testing.assert_array_equal(table[:, 2:], model.predict_proba(rows))
    assert model.predict_table(rows.clear(), id="id").schema == table.schema


@pytest.mark.parametrize(("id", "words"), [("nam", 'mean "name"'), ("prediction", "Rename it")])
def test_an_id_that_cannot_be_copied_is_refused(cli, model, id, words):
    Path("new.csv").write_text("x,name,prediction\n1,a,b\n")
    run = cli("predict", ".", "new.csv", "--id", id)
    assert (run.status, run.out) == (2, "") and words in run.err


@pytest.mark.parametrize("gap", [",", ""])
def test_a_skipped_line_warns_that_later_rows_shift(cli, model, gap):
    Path("new.csv").write_text(f"name,x\na,1\n{gap}\nb,0.5\n\n")
    warning = cli("predict", ".", "new.csv").err
    assert "line 3" in warning and "shift" in warning and "--id" in warning
    assert "--id" not in cli("predict", ".", "new.csv", "--id", "name").err
    with pytest.warns(UserWarning, match="shift"):
        model.predict("new.csv")


def test_the_columns_of_a_rule_follow_the_prediction(cli, model, monkeypatch):
    def columns(self, outputs):
        unsure = outputs.max(axis=1) < 0.9
        return {"abstain": unsure, "labels": np.where(unsure, "0|1", "=1").astype(object)}

    monkeypatch.setattr(LeastCost, "columns", columns)
    Path("new.csv").write_text("x\n0\n2.5\n")
    table = model.predict_table("new.csv")
    assert table.columns[:3] == ["prediction", "abstain", "labels"]
    assert table[:, 1:3].rows() == [(True, "0|1"), (False, "=1")]
    cli("predict", ".", "new.csv", "--out", "p.parquet")
    assert pl.read_parquet("p.parquet").equals(table)
    printed = as_text(cli("predict", ".", "new.csv").out)
    assert printed[:, 1:3].rows() == [("true", "0|1"), ("false", "'=1")]
