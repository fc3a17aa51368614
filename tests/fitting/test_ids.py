"""`--id`: a split that follows the rows."""

import numpy as np
import polars as pl
import pytest

import eout


def table(n=400):
    a, luck = np.random.default_rng(0).normal(size=(2, n))
    i = np.arange(n)
    names = [f"L{k:04}" for k in i]
    return pl.DataFrame({"loan": names, "a": a, "firm": i // 4, "month": i % 12, "y": a > luck})


def fit(rows, **options):
    options = {"id": "loan", "models": "lda", "select": "none", "jobs": 1, "cv": 3} | options
    return eout.fit(rows, "y", **options)


def held(rows, **options):
    return rows["loan"].gather(fit(rows, **options).holdout_rows).to_list()


@pytest.mark.parametrize("options", [{}, {"groups": "firm"}, {"time": "month"}])
def test_sorting_moves_no_row(options):
    assert held(table(), **options) == held(table().sort("a"), **options)


def test_deleting_moves_rows_only_at_the_edge():
    kept = table().filter(pl.col("a") > -1)
    before = [name for name in held(table()) if name in kept["loan"]]
    after = held(kept)
    shorter = min(len(before), len(after))
    assert before[:shorter] == after[:shorter]
    assert abs(len(before) - len(after)) < 12


def test_the_id_is_written_out_and_never_learned_from():
    rows = table().with_columns(loan=pl.col("a").round(8))
    for _ in range(2):
        result = fit(rows, out="out", report=False)
    assert "loan" not in result.model.features
    assert "--id loan" in result.provenance.command
    written = pl.read_csv("out/holdout.csv")
    assert written["loan"].to_list() == rows["loan"].gather(written["row"]).to_list()


def test_an_id_named_like_a_column_of_the_holdout_file_is_called_id():
    fit(table().rename({"loan": "row"}), id="row", out="out", report=False)
    assert pl.read_csv("out/holdout.csv")["id"].str.starts_with("L").all()


def test_streaming_gives_the_same_split():
    table(4000).write_csv("t.csv")
    streamed = fit("t.csv", memory=300_000)
    assert streamed._workings.job.source.cells_at_once is not None
    assert streamed.holdout_rows.tolist() == fit("t.csv").holdout_rows.tolist()


def test_ids_that_differ_only_in_case_are_two_ids():
    rows = table().with_columns(loan=pl.Series([f"{'xX'[i % 2]}{i // 2}" for i in range(400)]))
    assert held(rows) == held(rows.reverse())


@pytest.mark.parametrize(
    ("cell", "message"),
    [("", "no id in 1 row, first at line 9"), ("L0002", '"L0002" stands at lines 4, 9.*--groups')],
)
def test_missing_and_repeated_ids_are_refused(cell, message):
    table().with_columns(table()["loan"].scatter(7, cell)).write_csv("t.csv")
    with pytest.raises(eout.InputError, match=message):
        fit("t.csv")


@pytest.mark.parametrize("options", [{"id": "y"}, {"keep": "loan"}])
def test_the_id_has_no_other_role(options):
    with pytest.raises(eout.InputError, match="one role"):
        fit(table(), **options)
