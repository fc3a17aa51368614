"""`--unlabeled` takes only fresh, independent rows from the source of the labelled ones."""

import numpy as np
import polars as pl
import pytest

import eout
from eout.holdout.freshness import repeats_itself, shared_rows, shift


def table(n, seed):
    rng = np.random.default_rng(seed)
    (a, b, luck), kind = rng.normal(size=(3, n)), rng.choice(["p", "q", "r"], n)
    return pl.DataFrame({"a": a, "b": b, "kind": kind, "y": 2 * a > luck})


def fit(fresh, **options):
    options |= {"models": "lda", "select": "none", "jobs": 1, "cv": 3}
    return eout.fit(table(500, 0), "y", unlabeled=fresh, **options)


SPOILED = {
    "repeats its own rows": lambda t: pl.concat([t[:1]] * 500),
    "3,000 distinct among 6,000": lambda t: pl.concat([t, t]),
    "repeats development rows": lambda t: pl.concat([t, table(500, 0)[:60]]),
    '"a": it is blank': lambda t: t.with_columns(a=None),
    'in "a"': lambda t: t.with_columns(pl.col("a") + 3),
    'in "b"': lambda t: t.with_columns(pl.col("b") * 100),
    'in "kind"': lambda t: t.with_columns(pl.col("kind") + "x"),
    'no column "a"': lambda t: t.drop("a"),
}


@pytest.mark.parametrize("cause", SPOILED)
def test_spoiled_rows_are_refused(cause):
    with pytest.raises(eout.InputError, match=cause):
        fit(SPOILED[cause](table(3000, 1)))


def test_a_small_shift_is_reported():
    result = fit(table(3000, 1).with_columns(pl.col("a") + 0.55))
    assert [one.column for one in result.findings if one.code == "different_source"] == ["a"]


def test_honest_rows_are_quiet_whether_loaded_or_streamed():
    table(4000, 1).select("kind", "b", "a").write_csv("fresh.csv")
    loaded, streamed = fit("fresh.csv"), fit("fresh.csv", memory=300_000)
    assert [one.code for one in loaded.findings] == ["refitted"]
    assert streamed.certificate == loaded.certificate


@pytest.mark.parametrize("patterns", [2, 30, 1000, 10**9])
def test_independent_samples_pass_every_check(patterns):
    rng = np.random.default_rng(0)
    for _ in range(100):
        sizes = rng.choice([10, 200, 3000], 2)
        a, b = ((patterns * rng.random(n) ** 3).astype(np.uint64) for n in sizes)
        assert not shared_rows(a, b)
        assert not repeats_itself(a, b)
        assert not shift(pl.Series(a), pl.Series(b), 1)
        assert not shift(pl.Series(a).cast(str), pl.Series(b).cast(str), 1)
