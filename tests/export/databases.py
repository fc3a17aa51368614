"""Running a query in each database, and comparing its answers with eout's own.

PostgreSQL is reached through psql, where EOUT_TEST_POSTGRES holds a connection string. The tests
make only temporary tables there.
"""

import csv
import io
import os
import sqlite3
import subprocess
import warnings
from contextlib import closing
from datetime import date, time

import duckdb
import numpy as np
import polars as pl
import pytest

from eout.export.sql.query import to_sql

SERVER = os.environ.get("EOUT_TEST_POSTGRES")
NO_SERVER = pytest.mark.skipif(not SERVER, reason="EOUT_TEST_POSTGRES names no server")
TYPES = {
    pl.Float64: "double precision",
    pl.Int64: "bigint",
    pl.Boolean: "boolean",
    pl.Date: "date",
    pl.Datetime: "timestamp",
    pl.Time: "time",
}


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def run(dialect, query, frame, table="data"):
    """The names and the rows of the query's result."""
    kinds = [f"{quote(x.name)} {TYPES.get(x.dtype.base_type(), 'text')}" for x in frame]
    create = f"CREATE TEMP TABLE {quote(table)} ({', '.join(kinds)})"
    if dialect == "sqlite":
        rows = [[str(x) if isinstance(x, date | time) else x for x in row] for row in frame.rows()]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(create)
            marks = ", ".join("?" * frame.width)
            database.executemany(f"INSERT INTO {quote(table)} VALUES ({marks})", rows)
            cursor = database.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()
    if dialect == "duckdb":
        frame.write_parquet("rows.parquet")
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute(f"{create}; INSERT INTO {quote(table)} FROM 'rows.parquet'")
            cursor = database.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()
    cells = frame.write_csv(include_header=False)
    unusual = "SET DateStyle = German; SET TimeZone = -7; SET standard_conforming_strings = off"
    script = f"{unusual};\n{create}; COPY {quote(table)} FROM STDIN CSV;\n{cells}\\.\n{query}"
    done = subprocess.run(
        ["psql", "-Xq", "--csv", "-v", "ON_ERROR_STOP=1", "-d", SERVER],
        input=script.encode(),
        capture_output=True,
        env=os.environ | {"PGCLIENTENCODING": "UTF8"},
    )
    assert done.returncode == 0, done.stderr.decode()
    names, *rows = csv.reader(io.StringIO(done.stdout.decode(), newline=""))
    return names, rows


def assert_agrees(model, frame, dialect, table="data"):
    with warnings.catch_warnings(action="ignore"):  # The rows are odd on purpose.
        expected = model.predict_table(frame)
    frame = frame.select(pl.int_range(pl.len()).alias("line"), pl.all())
    names, rows = run(dialect, to_sql(model, dialect, quote(table)).text, frame, table)
    if dialect == "postgres":  # which stores a short row wherever there is room
        rows.sort(key=lambda row: int(row[0]))
    assert names == frame.columns + expected.columns
    assert [int(row[0]) for row in rows] == list(range(frame.height))
    for wanted, got in zip(expected, list(zip(*rows, strict=True))[frame.width :], strict=True):
        if wanted.dtype == pl.String:
            assert list(got) == wanted.to_list()
        elif wanted.dtype == pl.Boolean:
            assert [value in (1, "t") for value in got] == wanted.to_list()
        else:
            np.testing.assert_allclose(np.array(got, float), wanted, rtol=1e-9, atol=1e-11)
    return expected


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=NO_SERVER)])
def dialect(request):
    return request.param
