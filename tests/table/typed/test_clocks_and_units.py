from datetime import time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import eout
from eout.table.reading import read_cells
from eout.table.typed.types import infer_types


def column(*cells):
    return pl.DataFrame({"a": cells})


def type_of(table):
    return infer_types(read_cells(table))["a"]


@pytest.mark.parametrize(
    ("cells", "seconds", "notation"),
    [
        (["13:05", "0:30", "09:15:30", "NA"], [47100, 1800, 33330, None], "time"),
        (["1:05 PM", "12:00 am", "12:30:15 p.m.", "9am"], [47100, 0, 45015, 32400], "time"),
        (["9 am", "5 pm"], [32400, 61200], "time"),
        (["27:10:05", "-0:30:00", "0", "0:00:01.5"], [97805, -1800, 0, 1.5], "duration"),
        (["2 days 03:00:00", "1 day, 0:00:01", "3 days"], [183600, 86401, 259200], "duration"),
        (["-1 days +23:00:00", "0 days 00:00:00.25"], [-3600, 0.25], "duration"),
        (["PT1H30M", "P2DT3S", "-PT0.5S", "P1W"], [5400, 172803, -0.5, 604800], "duration"),
        (["1h 30m", "45m", "2 hours, 5 min"], [5400, 2700, 7500], "duration"),
        (["58:10", "1:02:33"], [3490, 3753], "minutes"),
        (["1:02.5", "58.3", "1:10.0"], [62.5, 58.3, 70], "minutes"),
    ],
)
def test_times_and_durations_are_seconds(read, cells, seconds, notation):
    table = read(column(*cells))
    assert table["a"] == seconds
    assert "read as seconds" in table.notes
    type_ = type_of(column(*cells))
    assert (type_.notation, type_.unit) == (notation, "seconds")


@pytest.mark.parametrize(
    "cells",
    [
        ["2D", "3D"],
        ["1:10", "1:40", "1:80", "1:160"],
        ["16:9", "4:3"],
        ["P1", "P2"],
        ["P1M", "P2Y"],
    ],
)
def test_what_only_looks_like_time_stays_a_category(cells):
    assert type_of(column(*cells * 9)).kind == "category"


def test_a_plain_number_or_an_impossible_time_among_times_is_named(read):
    table = read(column(*[f"{h}:{m}" for h in range(9, 18) for m in (15, 45)], "1305", "9:75"))
    assert table["a"][-2:] == [None, None]
    assert '"1305", "9:75"' in table.notes


def test_typed_times_and_durations_are_seconds(read):
    spans, clocks = (
        [timedelta(hours=27), timedelta(seconds=-1.5)],
        [time(13, 5), time(0, 0, 1, 5000)],
    )
    for table in (
        column(*spans),
        pd.DataFrame({"a": spans}),
        pd.DataFrame({"a": spans}, dtype=object),
    ):
        assert read(table)["a"] == [97200, -1.5]
        assert (type_of(table).notation, type_of(table).unit) == ("duration", "seconds")
    for table in (column(*clocks), pd.DataFrame({"a": clocks})):
        assert read(table)["a"] == [47100, 1.005]
        assert type_of(table).notation == "time"


def test_a_model_reads_durations_in_any_form():
    seconds = np.random.default_rng(0).integers(60, 200_000, 200)
    spans = pd.to_timedelta(seconds, "s")
    model = eout.fit(
        pd.DataFrame({"a": spans, "y": np.sqrt(seconds)}), "y", models="ridge", keep="a"
    ).model
    expected = model.predict(pd.DataFrame({"a": spans}))
    assert np.ptp(expected) > 100
    for texts in (map(str, spans), (span.isoformat() for span in spans)):
        assert model.predict(column(*texts)) == pytest.approx(expected)
    with pytest.warns(UserWarning, match="read as seconds"):
        assert model.predict(column(*map(str, seconds))) == pytest.approx(expected)


def test_a_file_of_times_without_a_header_has_none(save):
    assert read_cells(save("1:05 PM,PT5M\n2:10 PM,PT1H\n9:00 AM,PT7S\n")).n_rows == 3


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["19M", "200k", "8.2M", "950", "1.5B"], [19e6, 2e5, 8.2e6, 950, 1.5e9]),
        (["$1.2m", "$300K", "$2bn"], [1.2e6, 3e5, 2e9]),
        (["1,5M", "20k"], [1.5e6, 2e4]),
        (["19M", "7M"], [19e6, 7e6]),
        (["19 MB", "200kB", "1.5 GB", "512B", "2 KiB"], [19e6, 2e5, 1.5e9, 512, 2048]),
        (["4.0K", "12M", "1.2G"], [4e3, 12e6, 1.2e9]),
    ],
)
def test_sizes_are_multiplied_out(read, cells, values):
    table = read(column(*cells))
    assert table["a"] == values
    assert "The sizes in" in table.notes


@pytest.mark.parametrize("cells", [["12A", "12B", "14K"], ["25M", "30F"], ["1.8m", "1.7m"]])
def test_letters_that_are_no_sizes_multiply_nothing(cells):
    assert type_of(column(*cells * 9)).kind == "category"


def test_one_unit_of_bytes_is_dropped_like_any_other(read):
    assert read(column("19 MB", "7 MB"))["a"] == [19, 7]


@pytest.mark.parametrize("distinct", [4, 60])
@pytest.mark.parametrize(("unit", "other"), [("kg", "500 g"), ("kg", "5%"), ("min", "2 h")])
def test_a_few_cells_in_another_unit_are_named(read, distinct, unit, other):
    cells = [f"{1 + i % distinct} {unit}" for i in range(60)]
    cells[3:7] = [other] * 4
    table = read("a,b\n" + "".join(f"{cell},x\n" for cell in cells))
    assert table["a"][:8] == [1, 2, 3, None, None, None, None, 1 + 7 % distinct]
    assert f'lines 5, 6, 7, 8: "{other}"' in table.notes


def test_a_unit_may_be_singular(read):
    assert read(column("1 year", "2 years", "3 years"))["a"] == [1, 2, 3]


def test_another_currency_is_named(read):
    assert '(row 3: "€7")' in read(column("$5", "$6", "€7")).notes
