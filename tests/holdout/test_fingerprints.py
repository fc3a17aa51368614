import numpy as np
import polars as pl
import pytest

import eout
from eout.holdout.fingerprints import Fingerprints, row_prints


def draw(rng, n, levels):
    return pl.DataFrame(rng.zipf(1.3, (n, 2)) % levels * 1.0, schema=["a", "b"])


def test_prints_are_those_that_stored_results_hold():
    frame = pl.DataFrame({"x": [0.07, 7 / 100, -0.0, 0.0, None], "k": ["é", "é", "b", "b", None]})
    assert row_prints(frame, ["x", "k"]).tolist() == [
        3349509941,
        3349509941,
        3376273921,
        257405582,
        1830983743,
    ]


@pytest.mark.parametrize("levels", [3, 30, 1000, 10**9])
def test_fresh_rows_are_not_taken_for_old_ones_however_often_rows_repeat(levels):
    rng = np.random.default_rng(levels)
    for _ in range(250):
        old, new = (draw(rng, rng.integers(10, 2000), levels) for _ in range(2))
        prints = Fingerprints.of(old, old.columns)
        assert not prints.too_many(prints.knows(row_prints(new, new.columns)).sum(), new.height)


def test_old_rows_are_found_in_a_streamed_table(cli):
    x, noise = np.random.default_rng(0).normal(size=(2, 400_000))
    table = pl.DataFrame({"x": x, "y": x + noise})
    eout.fit(table[:100_000], "y", models="ridge", out="model", report=False)
    table[:300_000].write_parquet("old.parquet")
    table[100_000:].write_parquet("new.parquet")
    options = ("--model", "model", "--memory", "20MB")
    assert "repeats rows" in cli("certify", "old.parquet", *options).err
    assert cli("certify", "new.parquet", *options).status == 0
