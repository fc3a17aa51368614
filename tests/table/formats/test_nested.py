"""Parquet, JSON and frames: nested values, stored indexes, and the shapes of a JSON document."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import eout
from eout import InputError
from eout.source.cutting import find_parts
from eout.table.cells import Cells
from eout.table.layout import Expected
from eout.table.options import ReadOptions
from eout.table.reading import read_cells

NESTED = pl.DataFrame(
    {
        "p": [{"age": 3, "home": {"town": "York"}}, None, {"age": 5, "home": None}],
        "tags": [["a"], [], None],
        "y": [0, 1, 0],
    }
)
FLAT = {"p.age": [3, None, 5], "p.home.town": ["York", None, None], "y": [0, 1, 0]}


@pytest.mark.parametrize("form", ["parquet", "json", "ndjson"])
def test_structs_become_dotted_columns_and_lists_are_set_aside(read, form):
    getattr(NESTED, f"write_{form}")("t")
    table = read(Path("t"))
    assert table == FLAT and '"tags" holds lists' in table.notes
    assert read(Path("t"), categorical="tags")["tags"] == ["['a']", "[]", None]
    with pytest.raises(InputError, match='"tags" holds lists'):
        read_cells("t").column("tags")


def test_a_frame_with_structs_has_the_columns_of_its_file(read):
    assert read(NESTED.drop("tags")) == read(NESTED.drop("tags").lazy()) == FLAT


def test_nested_parquet_streams_as_it_loads():
    pl.concat([NESTED] * 50).with_row_index("__null_dask_index__").write_parquet("t")
    parts, whole = find_parts("t", ReadOptions(), 2000).parts, read_cells("t")
    joined = Cells.concat([part.read() for part in parts])
    assert len(parts) > 2 and whole.columns == list(FLAT)
    assert joined.frame.equals(whole.frame) and joined.findings == whole.findings


def test_what_a_stored_model_uses_is_still_read():
    NESTED.with_row_index("__index_level_1__").write_parquet("t")
    names = ["__index_level_1__", "p", "tags", "y"]
    assert read_cells("t", expected=Expected(frozenset(names), True, 4, False)).columns == names


def test_no_type_of_a_database_stops_the_file(read):
    duckdb.sql(
        "copy (select interval 3 day as wait, map {'a': 1} as m, '\\xAA\\x00'::blob as photo, "
        "'infinity'::date as till, 'infinity'::timestamp as end_at, uuid() as id, "
        "'York'::blob as town, '10:30'::time as start) to 't.parquet'"
    )
    table = read(Path("t.parquet"))
    assert (table["town"], table["till"]) == (["York"], [None])
    assert 'Set aside "wait"' in table.notes
    assert {"id", "start", "end_at"} <= set(table) and not {"m", "photo"} & set(table)
    assert '"m" holds lists or maps' in table.notes and '"photo" holds binary' in table.notes


@pytest.mark.skipif(not hasattr(pl, "Extension"), reason="this Polars has no extension types")
def test_an_extension_type_is_read_as_it_is_stored(read):
    months = pl.Series("month", [600, 601]).ext.to(pl.Extension("pandas.period", pl.Int64))
    months.to_frame().write_parquet("t")
    assert read(Path("t")) == read(months.to_frame()) == {"month": [600, 601]}


TABLE = {"town": ["York", "Bath", None], "rent": [1.5, None, 3.5]}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_every_shape_that_pandas_writes(read, orient, indent):
    table = read(pd.DataFrame(TABLE, index=[7, 3, 9]).to_json(orient=orient, indent=indent))
    assert table == TABLE


@pytest.mark.parametrize(
    "document",
    [
        TABLE,
        {"count": 3, "results": pl.DataFrame(TABLE).to_dicts()},
        [list(TABLE), *pl.DataFrame(TABLE).rows()],
    ],
    ids=["lists", "wrapped", "arrays"],
)
def test_other_shapes_of_a_document(read, document):
    assert read("// exported\n" + json.dumps(document, indent=1)) == TABLE


def test_arrays_of_values_have_no_header(read):
    assert read("[[1, 2.5], [3, null]]") == {"x1": [1, 3], "x2": [2.5, None]}


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_rows_labelled_by_words_are_a_guess_that_is_named(read, orient):
    table = read(pd.DataFrame(TABLE, index=["ann", "bo", "cy"]).to_json(orient=orient))
    assert table == TABLE and '"town", "rent" of table.csv were taken for its col' in table.notes


def test_one_nested_object_is_one_row_for_a_model(save):
    row = save('{"home": {"x": 1}, "work": {"x": 2}}')
    expected = Expected(frozenset(["home.x"]), True, 3, False)
    assert read_cells(row, expected=expected).frame.rows() == [(1, 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": [1, 2], "b": [1]}', '2 values under "a", but 1 under "b"'),
        ("[[1, 2], [3]]", "row 2: expected an array of 2 values"),
        ('# note\n{\n"a": {"0": 1},\n"b": {"0" 2}\n}', "line 4: not valid JSON"),
        ('{"a": []}', "holds no rows"),
    ],
)
def test_a_document_that_is_no_table_is_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        read_cells(save(content))


def test_a_lazy_frame_works_wherever_a_frame_does():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    frame = pl.DataFrame({"x": x, "y": np.where(x + noise > 0, "1", "0")})
    eager, lazy = (eout.fit(table, "y", models="logistic") for table in (frame, frame.lazy()))
    assert lazy.model.digest == eager.model.digest
    assert lazy.model.predict(frame.lazy()).tolist() == eager.model.predict(frame).tolist()
    truth = frame.lazy().select("y")
    assert eout.certify(truth, truth).observed == 0
    assert eout.mutual_information(frame.lazy().select("x"), frame["y"])[0] > 0
    with pytest.raises(InputError, match="lazy frame whose query fails"):
        eout.fit(frame.lazy().select("z"), "y")
