"""Bands that `certify` cuts on test rows, and how subgroups and capped errors are printed."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import eout
from eout.measures.draws import Draws
from eout.measures.subgroups import own_subgroups
from eout.table.cells import Cells


def cells_of(values):
    return Cells("t", pl.DataFrame({"x": values}), np.arange(len(values)))


def test_limits_within_bands_leave_out_the_rows_that_cut_them():
    x, luck = np.random.default_rng(0).random((2, 1000))
    table = pl.DataFrame({"x": x, "right": luck > x / 2})
    columns, cut_on = own_subgroups(cells_of(x), Draws.of(1000, None))
    found = eout.certify_table(table, correct="right", by="x").measures["right"]
    assert cut_on["x"].sum() == 100 and sum(one.n for one in found) == 1000
    first_cut = float(found[0].by.level.split()[-1])
    assert first_cut == pytest.approx(np.sort(x[cut_on["x"]])[25], abs=0.005)
    for one in found:
        wrong = (luck <= x / 2)[(columns["x"] == one.by.level).to_numpy() & ~cut_on["x"]]
        assert one.limit == pytest.approx(stats.beta.isf(0.01, wrong.sum() + 1, (~wrong).sum()))


def test_whole_groups_cut_the_bands_and_they_alone_show_that_there_are_bands():
    x = np.where(np.arange(900) % 30 == 0, np.arange(900.0), 0.0)
    x[1::7], groups = np.nan, np.arange(900) // 3
    _, cut_on = own_subgroups(cells_of(x), Draws.of(900, groups))
    assert set(np.bincount(groups, cut_on["x"])) == {0, 3}
    assert len(np.unique(x[cut_on["x"] & ~np.isnan(x)])) == 13


def test_a_column_of_few_values_sets_no_row_aside():
    assert own_subgroups(cells_of(np.arange(600) % 12), Draws.of(600, None))[1] == {}


def test_many_subgroups_take_one_line_each(cli):
    risk, luck = np.random.default_rng(0).random((2, 1200))
    region = [f"region number {i % 12}" for i in range(1200)]
    pl.DataFrame({"ill": luck < risk, "risk": risk, "region": region}).write_csv("t.csv")
    lines = cli("certify", "t.csv", "--target", "ill", "--score", "risk", "--by", "region").out
    own = [line for line in lines.splitlines() if "region number" in line]
    assert len(own) == 12 and all(line.count("(>=") == 4 for line in own)


def test_a_gate_on_the_mae_says_that_errors_are_capped(cli):
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    pl.DataFrame({"x": x, "y": x + noise}).write_csv("t.csv")
    done = cli("fit", "t.csv", "--target", "y", "--models", "ridge", "--require", "mae=2")
    assert "with errors capped (2 required)" in " ".join(done.out.split())


def test_one_rare_value_never_sets_more_than_half_of_the_rows_aside():
    x, kinds = np.append(np.arange(999) % 12, 12), set()
    for seed in range(12):
        columns, cut_on = own_subgroups(cells_of(x), Draws.of(1000, None, seed))
        assert cut_on["x"].sum() <= 501 if cut_on else columns["x"].n_unique() == 13
        kinds.add(bool(cut_on))
    assert kinds == {False, True}
