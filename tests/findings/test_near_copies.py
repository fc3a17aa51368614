"""Groups that the user did not name, and named groups that leave a useless split."""

import json
import shlex
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import eout
from eout.findings.inspection import inspect_cells
from eout.findings.near_copies import near_copies
from eout.table.reading import read_cells


def copies(cases=60, size=4, noise=0.05, seed=0, amounts=False):
    rng, case = np.random.default_rng(seed), np.repeat(np.arange(cases), size)
    x = rng.normal(size=(cases, 5))[case] + noise * rng.normal(size=(len(case), 5))
    y = rng.normal(size=cases)[case]
    y = y + 0.1 * rng.normal(size=len(case)) if amounts else np.where(y > 0, "won", "lost")
    return pl.DataFrame({**dict(zip("abcde", x.T, strict=True)), "k": case * 1.0, "y": y})


def named(frame, rows=None):
    features = [name for name in frame.columns if name != "y"]
    return [one.column for one in near_copies(frame, "y", features, rows or frame.height)]


@pytest.mark.parametrize(
    "form",
    [lambda k: k * 1.37, lambda k: f"name {k}", lambda k: datetime(2020, 1, 1) + timedelta(k)],
)
@pytest.mark.parametrize("amounts", [False, True])
def test_the_column_may_be_of_any_type(form, amounts):
    frame = copies(amounts=amounts)
    assert named(frame.with_columns(k=pl.Series(list(map(form, frame["k"]))))) == ["k"]


@pytest.mark.parametrize(
    "options", [{"size": 2, "cases": 150}, {"size": 80, "cases": 20}, {"noise": 0.3}, {"noise": 0}]
)
def test_cases_of_any_size_and_closeness_are_found(options):
    assert named(copies(**options)) == ["k"]


def test_few_rows_with_one_target_are_a_case_even_if_their_columns_differ():
    assert named(copies(noise=5)) == ["k"]


def test_cases_are_found_in_a_sample_of_a_long_table():
    assert named(copies(50_000).sample(10_000, seed=0), 200_000) == ["k"]


@pytest.mark.parametrize("levels", [3, 12, 30, 100])
@pytest.mark.parametrize("effect", [0, 1, 2])
def test_an_honest_category_or_count_is_quiet(levels, effect):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        level, (a, b, luck) = rng.integers(levels, size=600), rng.normal(size=(3, 600))
        lift = effect * rng.normal(size=levels)[level]
        y = np.where(lift + b + luck > 0, "p", "q")
        assert not named(pl.DataFrame({"k": level.astype(str), "a": a + lift, "b": b, "y": y}))
        steps = pl.DataFrame({"k": level * 1.0, "twice": level * 2.0, "b": b})
        assert not named(steps.with_columns(y=effect * level + 0.1 * luck))


def test_a_target_that_is_a_smooth_function_of_a_count_is_quiet():
    rng = np.random.default_rng(0)
    count = rng.integers(300, size=1500) * 1.0
    assert not named(pl.DataFrame({"k": count, "a": rng.normal(size=1500), "y": count**2}))


def test_public_tables_are_quiet(data):
    for entry in json.loads((data / "tables/catalog.json").read_text()):
        if entry["file"] in ("crx.data", "auto-mpg.data", "titanic.csv", "penguins_raw.csv"):
            seen, frame = inspect_cells(
                read_cells(data / "tables" / entry["file"]), entry["target"]
            )
            usable = [column.name for column in seen.columns if column.usable]
            assert not near_copies(frame, seen.target, usable, frame.height), entry["file"]


@pytest.mark.parametrize("drop", [(), ("--drop", "the $ case")])
def test_the_suggestion_leads_the_output_and_works_when_pasted(cli, drop):
    copies(80, 6).rename({"k": "the $ case"}).write_csv("t.csv")
    command = "fit", "t.csv", "--target", "y", "--models", "lda", "--cv", "3", "--no-report", *drop
    warning = cli(*command).out.split("\n\n")[0]
    assert warning.startswith("WARNING: Rows with the same")
    pasted = shlex.split(warning[warning.index("--groups") :].removesuffix("."))
    again = json.loads(cli(*command, *pasted, "--json", "--out", "again").out)
    assert again["certificate"]["unit"] == "groups"
    assert not {"near_copies", "lopsided_split"} & {one["code"] for one in again["findings"]}


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_one_huge_group_leaves_a_useless_split_on_whichever_side_it_falls(seed):
    rows = copies(602, 1).with_columns(pl.col("k").clip(0, 30))
    result = eout.fit(rows, "y", groups="k", models="lda", select="none", cv=3, seed=seed)
    (message,) = (one.message for one in result.findings if one.code == "lopsided_split")
    assert f"only {min(result.rows.development, result.rows.holdout)} of 602 rows" in message
