import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import eout
from eout.labelling.design import LEVELS, level_of, select, tally


@cache
def source(n=6000, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    chance = 1 / (1 + np.exp(-5 * x))
    truth = np.where(rng.random(n) < chance, "Spam", "Ham")
    return pl.DataFrame(
        {
            "x": x.round(4),
            "note": np.where(z > 1.5, "=1+1", "plain"),
            "ours": np.where(x > 0, "Spam", "Ham"),
            "theirs": np.where(x + z / 2 > 0, "spam", "ham"),
            "p": chance,
            "judge": np.where((truth == "Spam") ^ (rng.random(n) < 0.1), "SPAM", "HAM"),
            "truth": truth,
        }
    )


def pool(*columns):
    return source().select("x", "note", *columns)


def filled(folder="out", upto=None):
    sheet = pl.read_csv(f"{folder}/to_label.csv")
    labels = source()["truth"].gather(sheet["row"])
    return sheet.with_columns(label=labels).with_columns(
        pl.when(pl.int_range(pl.len()) < (upto or len(sheet))).then("label")
    )


def certificate(folder="out", **options):
    return next(iter(eout.certify_table(folder, **options).certificates.values()))


def test_doubt_and_a_judge_tighten_the_limit_as_forecast():
    found = {}
    for name, options in {
        "plain": {},
        "doubt": {"score": "p"},
        "judge": {"score": "p", "judge": "judge"},
    }.items():
        sheet = eout.label(pool("ours", *options.values()), 400, name, pred="ours", **options)
        assert 340 < sheet.rows <= 400
        filled(name).write_csv(sheet.path)
        found[name] = certificate(name)
        assert found[name].upper == pytest.approx(sheet.forecast, abs=0.035)
        assert (sheet.forecast < sheet.uniform_forecast) == bool(options)
    slack = {name: one.upper - one.observed for name, one in found.items()}
    assert slack["judge"] < slack["doubt"] < slack["plain"]
    errors = found["plain"].errors
    assert found["plain"].upper == pytest.approx(stats.beta.isf(0.05, errors + 1, 400 - errors))


def test_the_counts_are_those_of_the_plain_formula_and_estimate_the_error_without_bias():
    rng, means = np.random.default_rng(0), []
    levels = level_of(rng.beta(0.5, 4, 1500))
    wrong = rng.random(1500) < 0.2  # The guesses are useless.
    for _ in range(40):
        found = select(levels, 300, 0.05, rng, stop_early=True)
        own, chances = levels[found.chosen], found.design.chances
        counts = tally(own, wrong[found.chosen], found.passed, found.surplus, upto=200)
        plain = LEVELS[own] + (wrong[found.chosen] - LEVELS[own]) / chances[own]
        assert counts @ found.design.values == pytest.approx(
            (plain + found.passed[:-1] @ LEVELS)[:200]
        )
        means.append(counts.sum(axis=0) @ found.design.values / counts.sum())
    assert np.mean(means) == pytest.approx(wrong.mean(), abs=0.02)


def test_the_sheet_hides_the_answers_and_runs_no_formula(cli):
    pool("ours", "p", "judge").with_columns(label=pl.lit("old")).write_csv("pool.csv")
    done = cli(
        *[
            "label",
            "pool.csv",
            "--pred",
            "ours",
            "--score",
            "p",
            "--judge",
            "judge",
            "--budget",
            "200",
            "--out",
            "out",
        ]
    )
    assert "same budget on random rows would give" in " ".join(done.out.split())
    sheet = pl.read_csv("out/to_label.csv")
    assert sheet.columns == ["row", "x", "note", "pool_label", "label"]
    assert sheet["x"].equals(source()["x"].gather(sheet["row"]))
    assert set(sheet["note"]) == {"plain", "'=1+1"} and sheet["label"].is_null().all()


@pytest.mark.parametrize("form", ["sorted", "semicolons", "xlsx", "lower case", "two files"])
def test_a_sheet_comes_back_from_a_spreadsheet_in_any_form(form):
    eout.label(pool("ours", "p"), 150, "out", pred="ours", score="p")
    sheet, blank = filled(), Path("out/to_label.csv").read_bytes()
    sheet.write_csv("out/to_label.csv")
    expected = certificate()
    Path("out/to_label.csv").write_bytes(blank)
    if form == "sorted":
        sheet.sort("label", "x").select(reversed(sheet.columns)).write_csv("out/to_label.csv")
    elif form == "semicolons":
        sheet.write_csv("out/to_label.csv", separator=";", decimal_comma=True, include_bom=True)
    elif form == "xlsx":
        sheet.write_excel("out/to_label.xlsx")
    elif form == "lower case":
        sheet.with_columns(" " + pl.col("label").str.to_lowercase().alias("label")).drop(
            "label"
        ).rename({"literal": "Label"}).write_csv("out/to_label.csv")
    else:
        sheet[:70].write_csv("out/to_label.csv"), sheet[60:].write_csv("out/to_label (Ann).csv")
    assert certificate() == expected
    with pytest.raises(eout.InputError, match="holds labels"):
        eout.label(pool("ours"), 10, "out", pred="ours")


def test_rows_left_blank_count_as_wrong_and_are_named():
    eout.label(pool("ours"), 100, "out", pred="ours")
    with pytest.raises(eout.InputError, match="no labels yet"):
        certificate()
    sheet = filled(upto=90)
    sheet.write_csv("out/to_label.csv")
    found = eout.certify_table("out")
    assert found.certificates["ours"].observed == pytest.approx(
        (found.certificates["ours"].errors + 10) / 100
    )
    assert f"10 rows ({sheet['row'][90]}, " in found.findings[0].message


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("label", "Sapm", r'line 5: row \d+ has the label "Sapm".*Did you mean "Spam"'),
        ("row", 99999, "not on the sheet"),
    ],
)
def test_a_mistyped_cell_is_named_with_its_row(column, value, cause):
    eout.label(pool("ours"), 20, "out", pred="ours")
    sheet = filled()
    sheet[3, column] = value
    sheet.write_csv("out/to_label.csv")
    with pytest.raises(eout.InputError, match=cause):
        certificate()


def test_with_stop_early_the_limit_only_falls_as_labels_come(cli):
    eout.label(pool("ours", "p"), 400, "out", pred="ours", score="p", stop_early=True)
    sheets, limits = [filled(upto=n) for n in (20, 100, 380)], []
    for sheet in sheets:
        sheet.write_csv("out/to_label.csv")
        limits.append(certificate().upper)
        assert eout.certify_table("out").findings == ()
    assert limits == sorted(limits, reverse=True) and 0.1 < limits[-1] < 0.17
    assert [cli("certify", "out", "--max-error", gate).status for gate in (0.2, 0.1)] == [0, 3]


@pytest.mark.parametrize("stop_early", [False, True])
def test_two_models_are_told_apart_on_the_rows_where_they_disagree(cli, stop_early):
    eout.label(pool("ours", "theirs"), 120, "out", pred=["ours", "theirs"], stop_early=stop_early)
    sheet = filled()
    asked = source()[sheet["row"]]
    assert (asked["ours"].str.to_lowercase() != asked["theirs"]).all()
    sheet.write_csv("out/to_label.csv")
    (found,) = json.loads(cli("certify", "out", "--json").out)["comparisons"]
    exact = stats.binomtest((asked["ours"] == asked["truth"]).sum(), 120).pvalue
    assert found["better"] == "ours"
    assert found["p_value"] > exact if stop_early else found["p_value"] == pytest.approx(exact)
    assert cli("certify", "out").out.startswith('"ours" is better than "theirs"')


def test_a_saved_model_labels_fresh_rows_loaded_or_streamed_but_not_its_own():
    old = source(400, 1).select("x", "truth")
    result = eout.fit(old, "truth", models="logistic", out="model", report=False)
    pool().write_csv("pool.csv")
    eout.label("pool.csv", 200, "out", model="model")
    eout.label("pool.csv", 200, "streamed", model="model", memory="200kB")
    assert Path("out/labelling.json").read_bytes() == Path("streamed/labelling.json").read_bytes()
    filled().write_csv("out/to_label.csv")
    assert certificate().model_digest == result.model.digest and certificate().upper < 0.2
    with pytest.raises(eout.InputError, match="no plain sample"):
        eout.certify_table("out/to_label.csv", "label", model="model")
    with pytest.raises(eout.InputError, match="repeats rows that this model was fitted on"):
        eout.label(old.drop("truth"), 50, "again", model="model")


def test_rows_for_training_are_doubtful_and_distinct_and_never_certify():
    rng, case = np.random.default_rng(0), np.repeat(np.arange(300), 10)
    points = rng.normal(size=(300, 4))[case] + 0.01 * rng.normal(size=(3000, 4))
    table = pl.DataFrame(points).with_columns(p=1 / (1 + np.exp(-3 * points[:, 0])))
    eout.label(table, 30, "out", score="p", for_="training")
    rows = pl.read_csv("out/to_label.csv")["row"].to_numpy()
    assert len(set(case[rows])) == 30 and np.abs(points[rows, 0]).max() < 0.25
    with pytest.raises(eout.InputError, match="never certify"):
        certificate()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give --model"),
        ({"pred": ["ours", "theirs", "judge"]}, "Give --pred less often"),
        ({"pred": ["ours", "theirs"], "judge": "judge"}, "Leave out"),
        ({"pred": "ours", "judge": "note"}, "shares no label"),
        ({"pred": "ours", "score": "x"}, "no probabilities"),
        ({"pred": "x"}, "no class labels"),
        ({"pred": "ours", "judge_error": 0.5}, "between 0 and 0.5"),
        ({"pred": "ours", "for": "training"}, "least sure"),
        ({"pred": "ours", "budget": 0}, "--budget"),
    ],
)
def test_what_cannot_be_done_is_refused_and_writes_nothing(options, cause):
    with pytest.raises(eout.InputError, match=cause):
        eout.label(source(), **{"budget": 10, "out": "out"} | options)
    assert not Path("out").exists()


def test_a_budget_beyond_the_pool_takes_every_row_and_other_measures_are_refused():
    assert eout.label(pool("ours", "p")[:30], 100, "out", pred="ours", score="p").rows == 30
    with pytest.raises(eout.InputError, match="error rate alone"):
        certificate(measure="recall")
