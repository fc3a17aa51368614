import json
import warnings
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.model.storage import dumps, loads
from eout.model.usual import Usual


def rows(n, seed):
    rng = np.random.default_rng(seed)
    height, gaps, tail = 170 + 10 * rng.normal(size=n), rng.normal(size=n), rng.lognormal(size=n)
    return pl.DataFrame(
        {
            "height": height,
            "gaps": pl.Series(np.where(rng.random(n) < 0.3, np.nan, gaps)).fill_nan(None),
            "tail": tail,
            "town": rng.choice(["a", "b", "c"], n),
            "day": [date(2020, 1, 1) + timedelta(int(days)) for days in rng.integers(365, size=n)],
            "y": height + gaps + tail + rng.normal(size=n),
        }
    )


@pytest.fixture(scope="module")
def result():
    return eout.fit(rows(1000, 0), "y", models="ridge", select="none", keep="day")


def notices(model, table):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.predict(table)
    return [str(one.message) for one in caught]


@pytest.mark.parametrize("n", [1, 3, 30, 3000])
def test_ordinary_rows_raise_no_notice(result, n):
    assert not [notice for seed in range(1, 16) for notice in notices(result.model, rows(n, seed))]


HEIGHT, FIRST = pl.col("height"), pl.int_range(pl.len())
FAULTS = {
    "blank": ("height", pl.lit(None, pl.Float64), "is blank in every row"),
    "partly blank": ("height", pl.when(FIRST >= 900).then(HEIGHT), "in 900 of 3,000 rows"),
    "newly blank": ("height", pl.when(FIRST >= 90).then(HEIGHT), "in 90 of 3,000 rows"),
    "blank category": ("town", pl.lit(""), "is blank"),
    "blanker than usual": ("gaps", pl.when(FIRST < 600).then("gaps"), "% of the training rows"),
    "smaller unit": ("height", HEIGHT * 10, "far outside"),
    "larger unit": ("height", HEIGHT / 1.5, "outside its training range"),
    "one code": ("height", pl.when(FIRST == 2500).then(-9999).otherwise(HEIGHT), "reaches -9,999"),
    "epoch": ("day", pl.lit(date(1970, 1, 1)), "reaches 1970-01-01"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_column_is_named_by_every_road(cli, result, fault):
    name, cells, words = FAULTS[fault]
    table = rows(3000, 1).with_columns(cells.alias(name))
    (notice,) = notices(result.model, table)
    assert f'"{name}"' in notice and words in notice
    Path("model.json").write_bytes(dumps(result.model))
    table.write_parquet("new.parquet", row_group_size=500)
    assert cli("predict", ".", "new.parquet", "--memory", "100KB").err == f"note: {notice}\n"
    assert notice in cli("certify", "new.parquet", "--model", ".").err


def test_a_single_row_is_judged_too(result):
    row = rows(1, 1)
    assert notices(result.model, row.with_columns(height=1700))
    assert notices(result.model, row.with_columns(height=None))
    assert not notices(result.model, row.with_columns(gaps=None))


def test_dates_may_follow_those_of_training(result):
    assert not notices(result.model, rows(300, 1).with_columns(day=date(2021, 3, 1)))


def test_a_model_of_format_1_notices_blanks_only(result):
    old, table = replace(result.model, usual=()), rows(100, 1)
    assert not notices(old, table.with_columns(HEIGHT * 10))
    for name in ("height", "gaps"):
        (notice,) = notices(old, table.with_columns(pl.lit(None).alias(name)))
        assert f'"{name}"' in notice


@pytest.mark.parametrize("values", [[0, 0, 0, 1], [1] * 99 + [0], [1e8, 1e8 + 0.5], [1e-9, 3e-9]])
def test_a_cut_lies_well_between_two_values(values):
    (cut,) = Usual.of("x", pl.Series(values, dtype=pl.Float64)).cuts
    assert 0.3 < (cut - min(values)) / (max(values) - min(values)) < 0.7


def test_the_model_describes_development_rows_and_the_result_counts_held_out_ones(result):
    table, held = rows(1000, 0), result.holdout_rows
    usual = {one.column: one for one in result.model.usual}
    development = np.delete(table["height"].to_numpy(), held)
    assert (usual["height"].low, usual["height"].high) == (development.min(), development.max())
    assert usual["height"].shares == pytest.approx([0.1, 0.5, 0.9], abs=0.002)
    reference, table = result.to_dict()["reference"], table[held]
    assert reference["n"] == len(held)
    below = [int((table["gaps"] < cut).sum()) for cut in usual["gaps"].cuts]
    assert reference["columns"]["gaps"] == [*below, table["gaps"].null_count()]
    at = [int((table["town"] == level).sum()) for level in usual["town"].levels]
    assert reference["columns"]["town"] == [*at, 0]
    scores = result.model.predict(table)
    assert reference["score"] == [*(int((scores < cut).sum()) for cut in usual[None].cuts), 0]


def test_the_reference_counts_one_row_of_each_group():
    table = rows(300, 0).with_columns(patient=FIRST // 3)
    result = eout.fit(table, "y", models="ridge", groups="patient")
    assert result._reference().n == result.rows.holdout_groups


@pytest.mark.parametrize("damage", [{"column": "other"}, {"shares": [0.5]}, {"rows": 0}])
def test_usual_values_that_do_not_fit_are_damage(result, damage):
    document = json.loads(dumps(result.model))
    document["usual"][0] |= damage
    with pytest.raises(eout.InputError, match="damaged"):
        loads(json.dumps(document).encode(), "m")
