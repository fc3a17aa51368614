"""Rows that made a model, or chose its rule, are not taken for new ones by any later command."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout


def table(seed, n=500):
    x, z, luck = np.random.default_rng(seed).normal(size=(3, n))
    return pl.DataFrame({"x": x, "z": z, "step": np.round(x).clip(-2, 2), "y": 2 * x + z > luck})


def fit(columns=("x", "z"), **options):
    rows = table(0).select(*columns, "y")
    return eout.fit(rows, "y", models="lda", select="none", cv=3, report=False, **options)


RECALL = {"guarantee": {"recall": 0.8}}


@pytest.mark.parametrize("columns", [("x", "z"), ("step",)])
def test_a_reordered_copy_of_the_table_that_chose_a_rule_is_refused(columns):
    result = fit(columns, test=table(1), out="out", **RECALL)
    for model in (result, "out"):
        with pytest.raises(eout.InputError, match="shaped"):
            eout.certify_table(table(1).sort("z"), model=model)
        assert eout.certify_table(table(2), model=model).certificates


@pytest.mark.parametrize("options", [RECALL, {"unlabeled": table(3).drop("y")}])
def test_held_out_rows_that_shaped_the_model_are_refused_among_new_ones(options):
    result = fit(**options)
    mixed = pl.concat([table(2), table(0)[result.holdout_rows[:100]]])
    with pytest.raises(eout.InputError, match="shaped the saved model"):
        eout.certify_table(mixed, model=result)
    with pytest.raises(eout.InputError, match="shaped the saved model"):
        eout.label(mixed.drop("y"), 50, "sheet", model=result)


def test_a_hold_out_that_only_tested_the_model_gives_its_certificate_again():
    result = fit(test=table(1))
    again = eout.certify_table(table(1).reverse(), model=result)
    assert again.certificates["model"].upper == result.certificate.upper


def test_monitor_refuses_the_rows_of_the_models_own_run_but_reports_rows_that_are_all_alike():
    result = fit(test=table(1), out="out")
    for model in (result, "out"):
        for old, cause in ((table(0).reverse(), "fitted on"), (table(1).reverse(), "tested on")):
            with pytest.raises(eout.InputError, match=cause):
                eout.monitor(model, old)
    status = eout.monitor("out", table(0)[[7] * 400].drop("y"))
    assert status.rows == 400 and status.alarms


def test_the_hold_out_file_gives_no_plain_limit_at_the_threshold_that_it_chose():
    result = fit(out="out", **RECALL)
    with pytest.raises(eout.InputError, match="chose the threshold"):
        eout.certify_table("out/holdout.csv", "truth", pred="prediction")
    again = eout.certify_table("out/holdout.csv", "truth", score="probability_true", **RECALL)
    assert again.certificates["probability_true"].upper == result.certificate.upper


def test_an_edited_hold_out_file_is_never_replaced():
    result, path = fit(out="out"), Path("out/holdout.csv")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    result.save("out", report=False)
    edited = path.read_text().replace("true", "false", 2)
    path.write_text(edited)
    with pytest.raises(eout.InputError, match=r"holdout\.csv .* has been changed"):
        fit(out="out")
    assert path.read_text() == edited


def test_the_hold_out_file_gives_no_plain_limit_when_its_threshold_is_typed_in():
    chosen = fit(out="out", **RECALL).assessment.guarantee.threshold
    given = {"table": "out/holdout.csv", "target": "truth", "score": "probability_true"}
    with pytest.raises(eout.InputError, match="chose that --threshold"):
        eout.certify_table(**given, threshold=float(f"{chosen:.4g}"))
    assert eout.certify_table(**given, threshold=0.25).certificates


def test_a_hold_out_file_whose_columns_were_moved_still_asks_for_its_groups():
    rows = table(0).with_columns(family=pl.int_range(pl.len()) // 5)
    eout.fit(rows, "y", groups="family", models="lda", cv=3, report=False, out="out")
    pl.read_csv("out/holdout.csv").with_row_index().write_csv("out/holdout.csv")
    with pytest.raises(eout.InputError, match="Add --groups group"):
        eout.certify_table("out/holdout.csv", "truth", pred="prediction")


def test_the_assumptions_own_up_to_a_threshold_that_the_test_rows_chose():
    for options, chosen in ((RECALL, True), ({"guarantee": {"coverage": 0.8}}, False), ({}, False)):
        assert ("apart from the threshold" in fit(**options).certificate.assumptions[1]) == chosen
