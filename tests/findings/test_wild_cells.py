import numpy as np
import polars as pl
import pytest

import eout
from eout.findings.inspection import inspect_cells
from eout.findings.wild_cells import fences
from eout.table.reading import read_cells


def line(n=600):
    x, z, noise = np.random.default_rng(0).normal(size=(3, n))
    return {"x": 50 + 10 * x, "z": z, "y": 50 + 10 * x + 3 * noise}


def wild(findings):
    return {f.column: f.message for f in findings if f.code == "wild_cell"}


def inspected(table):
    return wild(inspect_cells(read_cells(pl.DataFrame(table)), None)[0].findings)


@pytest.mark.parametrize("column", ["x", "y"])
def test_wild_cells_on_both_sides_of_the_split_are_named_with_their_lines(column):
    table = line()
    clean = eout.fit(pl.DataFrame(table), "y", models="ridge")
    held = set(map(int, clean.holdout_rows))
    rows = min(held), min(set(range(600)) - held)
    table[column][list(rows)] = 5012, -700
    pl.DataFrame(table).write_csv("t.csv")
    found = wild(eout.fit("t.csv", "y", models="ridge").findings)
    assert not wild(clean.findings) and list(found) == [column]
    assert f"5012 on line {rows[0] + 2}" in found[column]
    assert f"-700 on line {rows[1] + 2}" in found[column]


def test_a_streamed_folder_names_the_file_and_the_line():
    table = line(12_000)
    table["x"][9000] = 5012
    for part in (0, 1):
        pl.DataFrame(table)[6000 * part : 6000 * (part + 1)].write_csv(f"{part}.csv")
    loaded, streamed = (
        wild(eout.fit("*.csv", "y", models="ridge", memory=size).findings) for size in (None, "1MB")
    )
    assert "5012 on line 3002 of 1.csv" in loaded["x"] and "line 3002 of 1.csv" in streamed["x"]


def test_slips_of_many_kinds():
    random = np.random.default_rng(1)
    table = {
        "height": random.normal(1.75, 0.1, 300),
        "rating": random.integers(1, 6, 300).astype(float),
        "income": random.lognormal(10, 0.7, 300),
        "year": random.integers(1990, 2024, 300).astype(float),
    }
    for name, slip in zip(table, [17.5, 55, 2e8, 202], strict=True):
        table[name][[7, 9]] = slip, np.nan
    found = inspected(table)
    assert list(found) == list(table) and all("on row 8." in said for said in found.values())


def test_a_code_for_no_value_keeps_its_own_finding_and_hides_nothing():
    table = line()
    table["x"][:30] = table["z"][5] = -999
    table["x"][40] = 800
    found = inspected(table)
    assert list(found) == ["x"] and "1 number" in found["x"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda r, size: r.normal(size=size),
        lambda r, size: r.lognormal(0, 2, size),
        lambda r, size: r.pareto(1, size),
        lambda r, size: r.standard_t(2, size),
        lambda r, size: r.poisson(0.3, size).astype(float),
        lambda r, size: r.lognormal(5, 1, size) * (r.random(size) < 0.1),
    ],
    ids=["normal", "lognormal", "pareto", "t", "counts", "mostly zero"],
)
def test_honest_tails_are_seldom_wild(draw):
    values = draw(np.random.default_rng(0), (500, 1000))
    frame = pl.DataFrame(values[:350])
    crossed = sum(
        not fence.low <= column.min() <= column.max() <= fence.high
        for name, fence in fences(frame, frame.columns, 350).items()
        for column in [values[:, int(name.removeprefix("column_"))]]
    )
    assert crossed <= 10
