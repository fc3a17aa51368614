import numpy as np
import polars as pl
import pytest

import eout
from eout.findings.inspection import inspect_cells
from eout.table.reading import read_cells

X = np.random.default_rng(0).normal(size=(40, 2)).round(2)[np.arange(240) % 40]
REPEATS = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": X.sum(axis=1) + np.sin(9 * X[:, 0])})
DAYS = np.datetime64("2020-01-01") + np.arange(240)


def duplicates(findings):
    return [finding.message for finding in findings if finding.code == "duplicate_rows"]


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (DAYS, {}),
        (DAYS, {"time": "other"}),
        ([f"01/02/{1800 + i}" for i in range(240)], {}),
        ([f"called about order {i} today" for i in range(240)], {}),
    ],
    ids=["date", "time", "ambiguous date", "text"],
)
def test_rows_that_differ_in_a_date_or_a_text_are_no_duplicates(column, options):
    table = REPEATS.with_columns(other=pl.Series(column))
    assert not duplicates(eout.fit(table, "y", models="readable", **options).findings)
    assert not duplicates(inspect_cells(read_cells(table), "y")[0].findings)


def test_rows_that_differ_only_in_an_id_or_a_dropped_column_are_duplicates():
    table = REPEATS.with_columns(id=np.arange(240), day=DAYS)
    (message,) = duplicates(eout.fit(table, "y", models="ridge", drop="day").findings)
    assert 'apart from "day"' in message
