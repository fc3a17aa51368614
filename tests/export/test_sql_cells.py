"""The SQL reads levels, numbers, durations and dates as eout reads them."""

from datetime import date, datetime, time

import polars as pl
import pytest

from eout.export.sql.query import to_sql
from eout.features.inputs import LevelInput, NumberInput
from eout.table.typed.types import ColumnType
from tests.export.databases import NO_SERVER, assert_agrees, run
from tests.export.handmade import by_hand


@pytest.mark.parametrize("dialect", ["duckdb", pytest.param("postgres", marks=NO_SERVER)])
def test_an_interval_is_its_seconds(dialect):
    model = by_hand(ColumnType("x", "number", notation="duration"), NumberInput("x", missing=True))
    spans = pl.DataFrame({"x": ["2 days 03:00:00", "27:10:05", "1 day", "-01:30:00", "00:00:01.5"]})
    query = to_sql(model, dialect, "spans").text
    typed = (
        f"WITH spans AS (SELECT CAST(x AS interval) AS x FROM data) SELECT * FROM ({query}) AS q"
    )
    predicted = [float(row[-1]) for row in run(dialect, typed, spans)[1]]
    assert sorted(predicted) == pytest.approx(sorted(model.predict(spans)))


@pytest.mark.parametrize(
    ("rules", "levels", "cells"),
    [
        (
            {},
            ("a", "b c"),
            [" A", "a\t", "\xa0a", "B   C", "b\nc", "b\u3000c", "bc", "", " ", "N/A"],
        ),
        ({}, ("a", "b"), ["\ufeffa ", "b\r\n", "\\N", "NULL", "none", "RARE", "MISSING", "Seldom"]),
        ({"missing": ("unknown", "-1")}, ("a", "1"), ["Unknown", "-1", "-1.0", "1", "?", "A"]),
        ({"levels": ("na",)}, ("na", "eu"), ["NA", "EU", "n/a"]),
        ({"truth": ("no", "yes")}, ("yes", "no"), ["Y", "TRUE", "f", "0", "1.0", "Vrai", "maybe"]),
        ({"truth": ("no", "yes")}, ("yes", "no"), [True, False]),
        ({"truth": ("0", "1")}, ("1", "0"), [True, False]),
        (
            {},
            ("1", "2.5", "-3", "3+"),
            ["01", "+1", "1.0", "1e0", "2.50", "2,5", "-3.0", "3+", "4"],
        ),
        ({}, ("1", "2.5", "1e-05", "0"), [1.0, 2.5, 1e-5, -0.0, 9.0]),
        ({}, ("1", "12345678901234567"), [1, 12345678901234567, 12345678901234568]),
        ({"codes": "exact"}, ("250.1", "250.10", "38"), ["250.1", "250.10", "38.0", "038", "38"]),
        ({"codes": "padded"}, ("007", "7", "1"), ["007", "07", "7", "7.0", "01", "+1"]),
        ({"codes": "padded", "missing": ("0",)}, ("007", "1"), ["007", "7", "000", "0.0", "1"]),
        ({"codes": "padded", "digits": 3}, ("007", "120"), ["007", "7", "7.0", "07", "120.0"]),
        ({"codes": "padded", "digits": 3}, ("007", "120"), [7, 120, 8]),
        ({}, ("2024-03-01", "x"), [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        ({}, ("île", "müller", "санкт-петербург"), ["Île", "MÜLLER", "САНКТ-Петербург", "ile"]),
        ({}, ("本科(全日制)", "大专"), ["本科（全日制）", "本科(全日制)", " 大专\u3000", "博士"]),
    ],
)
def test_levels_are_matched_as_eout_matches_them(rules, levels, cells, dialect):
    entry = LevelInput("x", levels, ("seldom",), missing=True)
    model = by_hand(ColumnType("x", "category", **rules), entry)
    frame = pl.DataFrame({"x": [*cells, None]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() > 2


@pytest.mark.parametrize(
    ("rules", "cells"),
    [
        ({}, ["1", " 2.5 ", "+3", "-.5", "7.", "1E3", "007", "?", "", "NA", "-", "12abc", "1.2.3"]),
        ({}, ["1", "2", "inf", "-Infinity", "NaN", "1e999", "0x10", "1_000", "1e", "e1", "."]),
        ({}, [1, 2, -7, 2**53 + 1, -(2**63)]),
        ({}, [0.1 + 0.2, 1e-320, 1e-200, 1e90, float("inf"), float("nan")]),
        ({}, [True, False]),
        ({"missing": ("-999", "refused")}, ["-999", "-999.0", "refused", "5"]),
        ({"missing": ("-999", "0")}, [-999, 0, 5]),
        ({"decimal": ","}, ["1,5", "1.234,56", "-3", "?"]),
        ({"decimal": ","}, [1.5, 1234.56]),
        ({"unit": "kg"}, ["12 kg", "3.5KG", "4 kg", "5"]),
        ({"unit": "years"}, ["1 year", "2 years", "3"]),
        ({"notation": "size"}, ["19M", "8.2 m", "200k", "1.5bn", "7", "k", "varies"]),
        ({"notation": "size", "decimal": ","}, ["1,5M", "20k"]),
        ({"notation": "size"}, [1.5, 2e6]),
        ({"notation": "bytes", "unit": "bytes"}, ["19 MB", "2KiB", "512B", "4.0K", "7"]),
        ({"notation": "time"}, ["13:05", "1:05 PM", "12:00 am", "12:30:15 p.m.", "9am", "", "NaT"]),
        ({"notation": "time", "missing": ("00:00",)}, ["0:00", "7:30", "unknown", "-", "none"]),
        ({"notation": "duration"}, ["27:10:05", "-0:30:00", "0", "0:00:01.5", "2 days 03:00:00"]),
        ({"notation": "duration"}, ["-1 days +23:00:00", "1 day, 0:00:01", "3 days", "1h 30m"]),
        ({"notation": "duration"}, ["PT1H30M", "P2DT3S", "-PT0.5S", "P1W", "P1M", "2 hrs, 5 mins"]),
        ({"notation": "duration"}, [90.5, -3.0]),
        ({"notation": "time"}, [time(13, 5), time(0, 0, 1, 250_000)]),
        ({"notation": "minutes"}, ["58:10", "1:02:33", "1:02.5", "58.3"]),
        ({"unit": "%", "decimal": ","}, ["12,5%", "3 %", "0,25"]),
    ],
)
def test_numbers_are_read_as_eout_reads_them(rules, cells, dialect):
    model = by_hand(ColumnType("x", "number", **rules), NumberInput("x", missing=True))
    frame = pl.DataFrame({"x": [*cells, None]})
    assert assert_agrees(model, frame, dialect)["prediction"].n_unique() > 1


@pytest.mark.parametrize(
    "cells",
    [
        [
            "2024-03-01",
            " 1969-07-20 20:17 ",
            "2024-03-01T10:30:15.25",
            "?",
            "",
            "0000-00-00",
            "now",
        ],
        ["2024-03-01T10:30:00Z", "2024-03-01 10:30:00+05:30", "1900-01-01", "2024-13-01"],
        [date(2024, 2, 29), date(1900, 1, 1)],
        [datetime(2024, 2, 29, 23, 59, 59), datetime(1900, 1, 1)],
    ],
)
def test_dates_count_days_since_1970(cells, dialect):
    model = by_hand(ColumnType("x", "date", missing=("1900-01-01",)), NumberInput("x", True))
    assert_agrees(model, pl.DataFrame({"x": [*cells, None]}), dialect)
