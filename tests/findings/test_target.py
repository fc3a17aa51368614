import numpy as np
import polars as pl
import pytest

from eout import InputError
from eout.findings.duplicates import duplicate_rows, row_hashes
from eout.findings.target import check_classes, judge_task, label_variants, rare_classes
from eout.table.reading import read_cells
from eout.table.typed.types import ColumnType


def cells_of(values):
    return read_cells(pl.DataFrame({"y": values}))


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([2, 4] * 20, "classification"),
        (list(range(10)) * 5, "classification"),
        (["1.0e+00", "-1.0e+00", "?"] * 9, "classification"),
        ([0.5, 1.5] * 9, "classification"),
        (["a", "b", "c"], "classification"),
        (pl.Series(list(map(str, range(20))) * 3, dtype=pl.Categorical), "classification"),
        (list(range(1, 29)) * 5, "regression"),
        ([0.5, 1.5, 2.5] * 9, "regression"),
        ([3, 8, 20, 41, 77], "regression"),
        (["1,234", "2,345", "3,456"], "regression"),
        (["$1.50", "$2", "n/a", "$7"], "regression"),
    ],
)
def test_the_task_follows_from_the_values(values, task):
    assert judge_task(cells_of(values), "y")[0] == task


def test_spellings_of_one_label_are_reported():
    (finding,) = label_variants(
        cells_of(["Yes", "Yes", "yes ", "YES", "No", "", "?"]), ColumnType("y", "category")
    )
    assert (finding.code, finding.column) == ("label_variants", "y")
    assert ': "Yes" = "YES" = "yes ".' in finding.message
    assert label_variants(cells_of(["Yes", "No", "", " "]), ColumnType("y", "category")) == []


def test_a_class_of_one_row_is_rare():
    (finding,) = rare_classes(pl.Series(["a"] * 15 + ["b"] * 14 + ["c"]), "y")
    assert finding.code == "rare_class"
    assert '"c" (1 row).' in finding.message


def test_too_many_classes_are_refused():
    check_classes(pl.Series(np.arange(3000) % 1000), "y")
    with pytest.raises(InputError, match="1,001 classes; the limit is 1,000"):
        check_classes(pl.Series(np.arange(3003) % 1001), "y")
    with pytest.raises(InputError, match="nearly one for each"):
        check_classes(pl.Series(np.arange(50)), "y")


def test_rows_hash_alike_only_where_their_cells_are_alike():
    frame = pl.DataFrame({"a": [0.0, -0.0, None, 0.0], "b": ["x", "x", "x", "y"], "id": range(4)})
    hashes = row_hashes(frame, ["a", "b"])
    assert hashes[0] == hashes[1]
    assert len(set(hashes)) == 3


def test_twins_are_reported_with_the_error_of_the_other_rows():
    twins = np.array([True] * 6 + [False] * 4)
    (finding,) = duplicate_rows(twins, np.array([0] * 8 + [1] * 2))
    assert "6 of 10 held-out rows" in finding.message
    assert "other 4 rows the error is 50%, against 20%" in finding.message
    assert duplicate_rows(np.zeros(5, bool), None) == []
    assert "No other row is left" in duplicate_rows(np.ones(5, bool), np.zeros(5))[0].message


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        ([1, 2, 3, 4, 5] * 9, "--task regression"),
        ([f"{code:05d}" for code in range(110, 125)] * 9, "--task regression"),
        ([f"{code:05d}" for code in range(110, 325)], "--task classification"),
        (list(range(1, 29)) * 5, "--task classification"),
        ([0.5, 1.5, 2.5] * 9, "--task classification"),
        ([0, 1] * 9, None),
        (["a", "b", "c"] * 9, None),
        ([value / 7 for value in range(99)], None),
        ([f"1:{minute}:00" for minute in range(10, 60)], None),
    ],
)
def test_a_close_call_names_the_other_task(values, advice):
    findings = judge_task(cells_of(values), "y")[1]
    assert [advice in finding.message for finding in findings] == ([True] if advice else [])
