import gzip
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout import InputError
from eout.source.cutting import find_parts
from eout.table.cells import Cells
from eout.table.options import ReadOptions
from eout.table.reading import read_cells


def parquet(name, **columns):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_parquet(name)


def assert_streams_as_it_loads(source):
    whole, parts = read_cells(source), find_parts(source, ReadOptions(), 200)
    joined = Cells.concat([part.read() for part in parts.parts])
    assert parts.head.columns == whole.columns
    assert joined.frame.equals(whole.frame) and joined.findings == whole.findings
    for name in whole.columns:
        alone = Cells.concat([part.read([name]) for part in parts.parts])
        assert alone.frame.equals(whole.frame.select(name))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_partition_folders_become_the_first_columns(read, suffix):
    for folder in ["year=2023/_town=St%20Ives", "year=2024/_town=__HIVE_DEFAULT_PARTITION__"]:
        Path("run=1/sales", folder).mkdir(parents=True)
        frame = pl.DataFrame({"x": np.arange(40) + 0.5})
        getattr(frame, f"write_{suffix}")(f"run=1/sales/{folder}/0.{suffix}")
    for source in ["run=1/sales", f"run=1/sales/*/*/*.{suffix}"]:
        table = read(Path(source))
        assert list(table) == ["year", "_town", "x"] and table.notes == ""
        assert table["year"][::40] == [2023, 2024] and table["_town"][::40] == ["St Ives", None]
        assert_streams_as_it_loads(source)


def test_a_column_in_the_file_wins_over_its_folder(read):
    parquet("t/Year=1/0.parquet", x=[1], year=[2023])
    assert read(Path("t")) == {"x": [1], "year": [2023]}


def test_files_with_no_header_get_no_columns_from_their_folders(read, save):
    save("1,2\n3,4\n", "t/year=2023/0.csv")
    table = read(Path("t"))
    assert list(table) == ["x1", "x2"] and '"year"' in table.notes


def test_a_model_finds_its_column_in_the_name_of_one_partition():
    noise = np.random.default_rng(0).normal(size=(2, 2, 60))
    for shop, (x, error) in enumerate(noise):
        parquet(f"t/shop={'ab'[shop]}/0.parquet", x=x, y=3 * shop + error)
    model = eout.fit("t", "y", models="ridge").model
    assert "shop" in model.features
    for source in ["t/shop=b", "t/shop=b/0.parquet"]:
        assert np.array_equal(model.predict(source), model.predict("t")[60:])


@pytest.mark.parametrize("empty", [b"", b"\r\n", gzip.compress(b""), b"[]"], ids=range(4))
def test_empty_parts_are_skipped_and_named(read, save, empty):
    for name, content in enumerate([empty, "a,b\n" + "1,2.5\n" * 50, empty, "a,b\n3,4.5\n"]):
        save(content, f"t/part-{name}")
    table = read(Path("t"))
    assert table["a"] == [1] * 50 + [3] and '2 empty files in t: "part-0", "part-2"' in table.notes
    assert_streams_as_it_loads("t")


def test_parts_with_no_rows_leave_the_columns_as_they_are(read, save):
    parquet("t/0.parquet")
    parquet("t/1.parquet", a=[1.5])
    save("a\n", "t/2.csv")
    assert read_cells("t").frame.to_dict(as_series=False) == {"a": [1.5]}


def test_a_folder_of_empty_parts_is_refused(save):
    save("", "t/0.csv"), save("", "t/1.csv")
    with pytest.raises(InputError, match="empty"):
        read_cells("t")


def commit(version, *actions):
    Path("lake/_delta_log").mkdir(parents=True, exist_ok=True)
    Path(f"lake/_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


@pytest.fixture
def lake():
    for value, name in enumerate(["k=1/a", "k=1/b c", "k=2/d", "k=2/never committed"]):
        parquet(f"lake/{name}.parquet", x=[value])
    commit(0, {"metaData": {"partitionColumns": ["k"]}}, {"add": {"path": "k=1/a.parquet"}})
    commit(1, {"add": {"path": "k=1/b%20c.parquet"}}, {"remove": {"path": "k=1/a.parquet"}})
    commit(2, {"add": {"path": "k=2/d.parquet"}}, {"remove": {"path": "k=2/d.parquet"}})


def test_a_delta_table_has_only_its_live_files(lake, read):
    assert read(Path("lake")) == read(Path("lake/**/*.parquet")) == {"k": [1, 2], "x": [1, 2]}
    assert read(Path()) == read(Path("lake"))
    assert read(Path("lake/k=1")) == {"x": [1]}
    assert read(Path("lake/k=1/a.parquet")) == {"x": [0]}
    assert_streams_as_it_loads("lake")


def test_a_delta_checkpoint_stands_for_the_commits_before_it(lake, read):
    for version in (0, 1):
        Path(f"lake/_delta_log/{version:020}.json").unlink()
    with pytest.raises(InputError, match="Delta table, whose log lacks some versions"):
        read_cells("lake")
    added = [None, {"path": "k=1/b%20c.parquet", "deletionVector": None}]
    parquet(f"lake/_delta_log/{1:020}.checkpoint.parquet", add=added)
    assert read(Path("lake"))["x"] == read(Path("lake/**/*.parquet"))["x"] == [1, 2]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"add": {"path": "k=2/d.parquet", "deletionVector": {"storageType": "u"}}}, "deletion"),
        ({"metaData": {"schemaString": "delta.columnMapping.physicalName"}}, "column mapping"),
        ({"add": {"path": "s3://bucket/k=1/e.parquet"}}, "outside its folder"),
        ({"add": {"path": "k=3/e.parquet"}}, '"e.parquet" is missing'),
        ({"add": {"path": "3f/e.parquet"}}, "partitions are not named"),
        ([1], "log is damaged"),
    ],
)
def test_a_delta_table_that_its_files_do_not_show_is_refused(lake, action, cause):
    commit(3, action)
    with pytest.raises(InputError, match=f"is a Delta table, .*{cause}"):
        read_cells("lake")


@pytest.mark.parametrize(
    ("kind", "mark"),
    [
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Paimon", "snapshot/snapshot-1"),
    ],
)
@pytest.mark.parametrize("source", ["t", "t/data", "t/data/*.parquet"])
def test_other_lake_tables_are_refused_by_name(save, kind, mark, source):
    save("{}", f"t/{mark}")
    parquet("t/data/0.parquet", x=[1])
    with pytest.raises(InputError, match=f"{kind} table"):
        read_cells(source)
