"""A hold-out of the user's choosing: `--test`, and `--test-from` with `--time`."""

import shlex
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import eout


def table(n=300, seed=0):
    a, b, luck = np.random.default_rng(seed).normal(size=(3, n))
    i = np.arange(n)
    days = [date(2021, 1, 1) + timedelta(int(k)) for k in i * 1095 // n]
    return pl.DataFrame(
        {"a": a, "b": b, "no": i + 10_000 * seed, "firm": i // 3 + 10_000 * seed, "day": days}
    ).with_columns(year=pl.col("day").dt.year(), y=np.where(2 * a > luck, "yes", "no"))


def fit(rows=None, **options):
    options = {"models": "lda", "select": "none", "jobs": 1, "cv": 3} | options
    drop = sorted({"no", "firm", "day", "year"} - set(map(options.get, ("id", "groups", "time"))))
    return eout.fit(table() if rows is None else rows, "y", drop=drop, **options)


def codes(result):
    return {one.code for one in result.findings}


def test_the_certificate_is_that_of_the_models_predictions_on_the_test_table():
    test = table(200, 1).with_columns(y=pl.when(pl.col("no") % 50 > 0).then("y"))
    test.select("y", "no", B="b", A="a").write_csv("b.csv", separator=";", decimal_comma=True)
    result = fit(test="b.csv", id="no", out="out", report=False)
    assert (result.rows.development, result.rows.holdout) == (300, 196)
    assert result.model.digest == fit(holdout=0, id="no").model.digest
    written = pl.read_csv("out/holdout.csv")
    rows = test[written["row"]]
    assert written["no"].to_list() == rows["no"].to_list()
    assert written["prediction"].to_list() == list(result.model.predict(rows))
    assert result.certificate.upper == eout.certify(rows["y"], written["prediction"]).upper
    assert "b.csv" in result.certificate.assumptions[0]
    assert "196 held out in the test table" in repr(result)


def test_streamed_tables_give_the_same_result_and_the_command_repeats_it(cli):
    table(2500).write_csv("a.csv")
    table(2500, 1).write_csv("b.csv")
    options = {"test": "b.csv", "groups": "firm", "by": ["b"]}
    loaded, streamed = fit("a.csv", **options), fit("a.csv", memory=300_000, **options)
    assert streamed._workings.visit.sides.holdout.source.cells_at_once is not None
    assert (streamed.certificate.upper, streamed.certificate.n) == (loaded.certificate.upper, 834)
    assert cli(*shlex.split(loaded.provenance.command)[1:], "--no-report").status == 0
    assert pl.read_csv("eout-out/holdout.csv")["row"].to_list() == loaded.holdout_rows.tolist()


def test_a_test_table_without_a_header_is_matched_by_position():
    table(100, 1).write_csv("b.csv", include_header=False)
    assert fit(test="b.csv").certificate.upper == fit(test=table(100, 1)).certificate.upper


@pytest.mark.parametrize(
    ("test", "options", "message"),
    [
        (pl.concat([table(100, 1), table()[:30]]), {}, "repeats rows of the first table"),
        (table(100, 1).with_columns(firm=pl.col("firm") - 9910), {"groups": "firm"}, "10 groups"),
        (table(100, 1).drop("y"), {}, 'no column "y"'),
        (table(100, 1).drop("a"), {}, 'no column "a", which the model needs'),
        (table(100, 1).with_columns(pl.col("y") + "!"), {}, "Write the labels alike"),
        (table(100, 1), {"holdout": 0.2}, "--test and --holdout both"),
        (table(100, 1), {"test_from": 2022, "time": "year"}, "--test and --test-from both"),
        (table(100, 1), {"unlabeled": "u.csv"}, "only one of the two"),
        (None, {"test_from": 2022}, "needs --time"),
        (None, {"test_from": 2030, "time": "year"}, 'no row to hold out: "year" runs from "2021"'),
        (None, {"test_from": "2020", "time": "day"}, "no row for development"),
        (None, {"test_from": "soon", "time": "day"}, "needs a date"),
        (None, {"test_from": "2022-05-01", "time": "year"}, "needs a number"),
        (None, {"test_from": "01/02/2023", "time": "day"}, "the day or the month first"),
    ],
)
def test_what_cannot_serve_is_refused(test, options, message):
    with pytest.raises(eout.InputError, match=message):
        fit(test=test, **options)


def test_a_few_shared_rows_and_ids_are_reported():
    result = fit(test=pl.concat([table(100, 1), table()[:2]]), id="no")
    assert codes(result) == {"duplicate_rows", "shared_ids"}


def test_the_folder_follows_the_test_rows():
    def repeated(rows=None, **options):
        return "repeated_look" in codes(fit(rows, out="out", report=False, **options))

    assert not repeated()
    assert not repeated(test=table(100, 1))
    assert not repeated(test=table(100, 1))
    assert not repeated(test=table(100, 2), models="stump")
    assert repeated(table(seed=3), test=table(100, 1))
    assert repeated(test=table(100, 2)[5:].sort("a"))
    assert repeated(table(seed=4), test=table()[:150])


@pytest.mark.parametrize(
    ("time", "start"),
    [
        ("year", 2023),
        *(("day", one) for one in ("2023", "2023-01", "2023Q1", "1 Jan 2023", date(2023, 1, 1))),
    ],
)
def test_the_rows_from_a_time_on_are_held_out(time, start):
    result = fit(time=time, test_from=start)
    assert sorted(result.holdout_rows) == np.flatnonzero(table()["year"] == 2023).tolist()
    assert (result.certificate, result.estimate.method) == (None, "time_holdout")


def test_three_vintages_are_enough():
    result = fit(time="year", out="out")
    assert set(table()["year"].gather(result.holdout_rows)) == {2023}


def test_a_guarantee_is_found_on_the_test_table_which_then_certifies_no_more():
    test = table(300, 1)
    result = fit(test=test, guarantee={"recall": 0.8}, out="out", report=False)
    assert result.guarantee.met
    flagged = result.model.predict_table(test.filter(y="yes"))["prediction"] == "yes"
    assert 0.8 < flagged.mean() < 0.9
    for model in ("out", result):
        with pytest.raises(eout.InputError, match="those rows shaped the saved model"):
            eout.certify_table(test, model=model)
    assert eout.certify_table(table(300, 2), model="out").certificates["model"].n == 300


@pytest.mark.parametrize("closed", [{"holdout": 0}, {"certify": False}])
def test_measures_without_a_holdout_are_not_dropped_in_silence(closed):
    assert "not_measured" in codes(fit(measure="auc", by="year", **closed))
    assert "not_measured" not in codes(fit(**closed))


def test_a_threshold_that_costs_errors_is_not_called_drift():
    assert "drift" not in str(fit(table(900), time="day", threshold=0.001))
