"""Rows that are used twice: passed off as unlabelled, or tested on again."""

import numpy as np
import polars as pl
import pytest

import eout
from eout.fitting import profile
from eout.fitting import unlabeled as refitting
from eout.holdout.looks import Look, repeated_look


def table(n, seed, decimals=9):
    a, b, luck = np.random.default_rng(seed).normal(size=(3, n))
    return pl.DataFrame({"a": a.round(decimals), "b": b.round(decimals), "y": 2 * a > luck})


def fit(rows, **options):
    return eout.fit(rows, "y", models="lda", select="none", jobs=1, **options)


def test_held_out_rows_are_not_fresh_since_the_refit_trains_on_them():
    rows = table(600, 0)
    with pytest.raises(eout.InputError, match="held-out rows"):
        fit(rows, unlabeled=rows[fit(rows).holdout_rows])


def test_a_few_labelled_rows_among_fresh_ones_are_noticed():
    rows = table(600, 0)
    with pytest.raises(eout.InputError, match="void the certificate"):
        fit(rows, unlabeled=pl.concat([table(1000, 1), rows[:140]]))


def test_labelled_rows_are_noticed_in_a_table_far_larger_than_its_sample(monkeypatch):
    for module in (profile, refitting):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 1000)
    rows = table(20_000, 0)
    with pytest.raises(eout.InputError, match="void the certificate"):
        fit(rows, unlabeled=rows[:2000])


@pytest.mark.parametrize("decimals", [0, 1, 2])
@pytest.mark.parametrize("n", [10, 3000])
def test_fresh_rows_that_repeat_by_chance_are_accepted(decimals, n):
    refit = fit(table(600, 0, decimals), unlabeled=table(n, 1, decimals))
    assert refit.certificate.unlabeled == n


@pytest.mark.parametrize(
    ("confidence", "advice"),
    [
        (0.95, "0.984 to keep 95%"),
        (0.7, "0.9 to keep 70%"),
        (0.9999999, "0.999999967 to keep 99.99999%"),
    ],
)
def test_the_confidence_for_picking_among_runs_rounds_up(confidence, advice):
    *earlier, look = (Look("table", model, "seed=0") for model in "abc")
    (finding,) = repeated_look(earlier, look, "out", confidence)
    assert advice in finding.message
