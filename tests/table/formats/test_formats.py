import bz2
import gzip
import io
import json
import lzma
import os
import sys
import tracemalloc
import zipfile
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from eout import InputError
from eout.table import size_checks
from eout.table.reading import read_cells

TABLE = {
    "town": ["York", "St Ives", None, "York"],
    "size": [0.1234567890123, None, 3e-12, 4.0],
    "ok": [True, False, True, None],
    "day": [date(2024, 1, 2), date(2024, 3, 4), None, date(2023, 5, 6)],
}
FRAME = pl.DataFrame(TABLE)
CSV = FRAME.write_csv().encode()


def written(method):
    content = io.BytesIO()
    getattr(FRAME, method)(content)
    return content.getvalue()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(corner=(0, 0), **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(corner[0] + index, corner[1], row)
    return content.getvalue()


FORMS = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped(table=CSV),
    "parquet": written("write_parquet"),
    "excel": written("write_excel"),
    "json lines": written("write_ndjson"),
    "json lines with a comment": b"# exported\n" + written("write_ndjson"),
    "json array": written("write_json"),
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "pandas": pd.DataFrame(TABLE),
    "pandas with its own dtypes": pd.DataFrame(TABLE).astype(
        {"town": "category", "size": "Float64", "ok": "boolean", "day": "datetime64[s]"}
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_table(read, form):
    table = read(FORMS[form])
    assert (table, table.notes) == (TABLE, "")


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert read(Path("-")) == TABLE


def test_an_array_is_a_table_with_no_header(read):
    assert read(np.array([[0.1, 2], [np.nan, 4]], np.float32)) == {"x1": [0.1, None], "x2": [2, 4]}
    assert read(np.array([["a", 1], [None, 2.5]], object)) == {"x1": ["a", None], "x2": [1, 2.5]}
    with pytest.raises(InputError, match="2-D"):
        read(np.zeros(3))


def test_zoned_times_are_moved_to_utc(read):
    zoned = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 12:30+02:00"])})
    assert read(zoned)["t"] == [datetime(2024, 1, 1, 10, 30)]


def test_a_sheet_may_have_a_title_a_margin_and_numbers_as_text(read):
    rows = [["Sales"], [], ["n", "cost", "rate"], ["4.976", "1,5", 1.234], ["12", "2", 5.678]]
    table = read(workbook((2, 1), Data=rows))
    assert table == {"n": [4976, 12], "cost": [1.5, 2], "rate": [1.234, 5.678]}
    assert "Sales" in table.notes


def test_a_stray_cell_in_a_sheet_is_named_by_its_row(read):
    rows = [["a", "b"], *([i / 3, i] for i in range(20)), ["oops", 1]]
    table = read(workbook((3, 0), Data=rows))
    assert table["a"][1] == pytest.approx(1 / 3, rel=1e-15)
    assert 'row 25: "oops"' in table.notes


def test_a_cover_sheet_is_passed_over_and_the_option_picks_any(read):
    book = workbook(Cover=[["note"], ["hello"]], Data=[["a", "b"], *[[1, 2]] * 9])
    assert list(read(book)) == ["a", "b"]
    assert "--sheet" in read(book).notes
    assert read(book, sheet="cover") == read(book, sheet=1) == {"note": ["hello"]}
    with pytest.raises(InputError, match='Did you mean "Data"'):
        read(book, sheet="Dta")


def test_json_objects_may_nest_and_leave_keys_out(read):
    content = '{"a": {"b": 1}, "c": NaN}\n\n{"c": 2.5, "d": "x"}\n'
    assert read(content) == {"a.b": [1, None], "c": [None, 2.5], "d": [None, "x"]}


ARFF = """% A note
@RELATION demo
@attribute 'body mass' numeric
@attribute grade {1, 2}
@attribute town {York,'St Ives, UK'}
@data
1.5, 2, 'St Ives, UK'
% another note
?,1,York
{0 7, 2 'St Ives, UK'}
"""


def test_arff_dense_and_sparse(read):
    assert read(ARFF) == {
        "body mass": [1.5, None, 7],
        "grade": ["2", "1", "1"],
        "town": ["St Ives, UK", "York", "St Ives, UK"],
    }


def test_libsvm_fills_in_zeros(read):
    assert read("+1 1:0.5 3:2 # note\n-1\n-1 qid:4 2:1e1\n") == {
        "qid": [None, None, 4],
        "x1": [0.5, 0, 0],
        "x2": [0, 0, 10],
        "x3": [2, 0, 0],
        "label": [1, -1, -1],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["gzip"][:-20], "cut short"),
        (FORMS["parquet"][:-20], "cut-short Parquet"),
        (FORMS["excel"][:-200], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "spreadsheet"),
        (zipped(a=CSV, b=CSV), "archive of 2 files"),
        ('{"a": 1}\n{"a": 2}\n{"a":', "line 3: not valid JSON"),
        ('{"a": 1}\n[2]\n', "line 2: expected an object"),
        ('{"a":' * 100_000, "nested too deeply"),
        (ARFF + "1,2", "line 11: 2 cells"),
        (ARFF + "{9 1}", "line 11"),
        ("1 1:2 2:3\n" * 6 + "0 1:2 2:", "line 7"),
        ("1 1:2 999999999:3\n", "columns; the limit is 100,000"),
        (",".join("1" * 100_001) + "\n", "columns; the limit is 100,000"),
        ("a,b\n1,2\n3," + "x" * 1_000_001, "line 3: a cell is longer"),
        ("a,b\n" + "1,2\n" * 300 + "3," + "x" * 1_000_001, "line 302: a cell is longer"),
        (
            workbook(Far=[[None] * 16_000 + [1] * 200, *[[]] * 9_000, [1] * 200]),
            "limit is 100,000,000",
        ),
    ],
    ids=range(16),
)
def test_damaged_and_oversized_files_are_refused_with_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read_cells(save(content))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(table=data)])
@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "SMALL_BYTES"])
def test_unpacking_stops_at_the_limit(save, monkeypatch, pack, limit):
    monkeypatch.setattr(size_checks, "MAX_LINE_BYTES", 1000)
    packed = save(pack(b"1,2\n" * 50_000))
    assert read_cells(packed).n_rows == 50_000
    monkeypatch.setattr(size_checks, limit, 10_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_cells(packed)


@pytest.mark.parametrize("start", [b"", b"a" * 70_000], ids=["zeros", "letters"])
def test_a_huge_file_that_is_no_table_is_refused_in_bounded_memory(save, start):
    os.truncate(save(start), 2**32)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="line is longer" if start else "binary"):
            read_cells("table.csv")
        assert tracemalloc.get_traced_memory()[1] < 2 * size_checks.MAX_LINE_BYTES
    finally:
        tracemalloc.stop()


def test_a_json_number_is_not_recast_by_decimal_commas_beside_it(read):
    assert read('{"a": 1.234, "b": "0,5"}\n{"a": 2, "b": "7"}') == {"a": [1.234, 2], "b": [0.5, 7]}


def test_a_missing_file_suggests_a_near_one_and_brackets_are_no_pattern(save):
    assert read_cells(save(CSV, "loans [1].csv")).n_rows == 4
    save(FORMS["parquet"], "loans [2].parquet")
    assert read_cells("loans [2].parquet").n_rows == 4
    with pytest.raises(InputError, match=r'no file "loan \[1\].csv". Did you mean "loans'):
        read_cells("loan [1].csv")


def test_every_public_table_reads_with_no_option(data, read):
    for entry in json.loads((data / "tables/catalog.json").read_text()):
        table = pl.DataFrame(dict(read(data / "tables" / entry["file"])))
        assert table.shape == (entry["rows"], entry["columns"]), entry["file"]
        coded = "-200" in entry["missing_markers"]
        assert sum(table.null_count().row(0)) == (0 if coded else entry["missing_cells"])


def test_every_course_file_reads_as_numpy_reads_it(data, read):
    paths = sorted((data / "course").glob("*.d[at][ta]"))
    assert len(paths) == 11
    for path in paths:
        assert np.array_equal(np.array(list(read(path).values())).T, np.loadtxt(path)), path.name
