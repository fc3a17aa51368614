import polars as pl
import pytest

from eout.table.csv.writer import to_csv


def cells_of(content):
    return pl.read_csv(content, has_header=False, infer_schema=False).to_series().to_list()


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", "-x"])
def test_a_formula_is_neutralised_in_cells_and_in_the_header(cell):
    content, tallies = to_csv(pl.DataFrame({cell: [cell, "plain", None]}))
    assert cells_of(content) == ["'" + cell, "'" + cell, "plain", None]
    assert [(tally.count, tally.examples) for tally in tallies] == [(2, (cell,))]


def test_numbers_and_bare_signs_stay():
    labels = ["<=50K", ">50K", "-1", "+1", "-1.5e-3", "-.5", "+", "-", "a=b"]
    content, tallies = to_csv(pl.DataFrame({"y": labels, "p": [-0.5] * len(labels)}))
    assert (cells_of(content)[1:], tallies) == (labels, [])
