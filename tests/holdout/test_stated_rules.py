"""A printed rule is the one that was certified, and what the test rows choose is paid for."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

import eout

_rng = np.random.default_rng(0)
_ill = _rng.random(1500) < 0.3
_raw = _rng.normal(size=1500) + 4 * _ill
TABLE = pl.DataFrame(
    {
        "ill": _ill,
        "raw": _raw,
        "crowded": 0.99991 + _raw * 1e-6,
        "strict": _raw > 3,
        "site": _rng.choice(["a", "b"], 1500),
    }
)


def certified(**options):
    return eout.certify_table(TABLE, "ill", **options)


@pytest.mark.parametrize("aim", [{"recall": 0.9}, {"specificity": 0.95}, {"flagged": 0.3}])
def test_a_printed_threshold_decides_crowded_scores_as_the_certified_one(aim):
    result = certified(score="crowded", guarantee=aim)
    certificate = result.certificates["crowded"]
    printed = re.search(r"threshold of ([\d.]+),", certificate.statement)[1]
    assert f" {printed} or more" in result.guarantee.statement
    assert ((TABLE["crowded"] >= float(printed)) != TABLE["ill"]).sum() == certificate.errors


def test_scores_that_tie_with_the_threshold_of_the_costs_are_flagged():
    table = pl.DataFrame({"y": [1, 0] * 20, "s": [0.3, 0.1] * 20})
    result = eout.certify_table(table, "y", score="s", cost={1: 7, 0: 3})
    assert (result.thresholds["s"], result.certificates["s"].observed) == (0.3, 0)


def test_abstention_counts_rows_whose_other_class_ties_with_the_threshold():
    # 1 - 0.07 is below 0.93 in floating point, and half of those rows are wrong.
    table = pl.DataFrame({"y": [1] * 600 + [0, 1] * 150, "s": [0.99] * 600 + [0.07] * 300})
    result = eout.certify_table(table, "y", score="s", guarantee={"error": 0.05})
    assert result.guarantee.threshold == 0.94


def test_label_sets_never_cover_a_label_that_a_saved_model_has_not_seen(tmp_path):
    eout.fit(TABLE[:300].select("raw", "site"), "site", models="logistic").save(tmp_path / "run")
    fresh = TABLE[300:].select("raw", site=pl.when("ill").then(pl.lit("c")).otherwise("site"))
    result = eout.certify_table(fresh, model=tmp_path / "run", guarantee={"coverage": 0.9})
    assert not result.guarantee.met


def test_label_sets_never_cover_a_row_without_a_score():
    table = pl.DataFrame({"y": [1, 0, 1, 0] * 50, "s": [0.9, 0.1, 0.8, None] * 50})
    assert not eout.certify_table(table, "y", score="s", guarantee={"coverage": 0.9}).guarantee.met


def test_rules_that_no_model_keeps_are_printed_and_rounded_outward():
    table = pl.DataFrame({"y": [1, 0] * 50, "s": [0.12349, 0.1] * 50, "p": [1.0617, 0.0617] * 50})
    aim = {"guarantee": {"coverage": 0.9}}
    sets = eout.certify_table(table, "y", score="s", **aim)
    assert "a probability of 0.1234 or more" in sets.guarantee.statement
    intervals = eout.certify_table(table, "y", pred="p", task="regression", **aim)
    assert intervals.guarantee.price == "each interval is 0.124 wide"


def test_scores_without_decisions_get_no_error_rate_in_subgroups():
    result = certified(score="raw", pred="strict", measure="recall", by="site")
    assert [one.observed for one in result.measures["raw"]] == [None]


def test_shares_of_delta_do_not_depend_on_whether_a_threshold_is_found():
    met, unmet = (
        certified(score="raw", pred="strict", guarantee={"recall": aim}) for aim in (0.9, 0.9999)
    )
    assert met.guarantee.met and not unmet.guarantee.met
    assert met.certificates["strict"] == unmet.certificates["strict"]
    assert met.measures["raw"][0] == unmet.measures["raw"][0]


def test_a_comparison_at_a_chosen_threshold_reports_the_p_value_that_it_is_judged_by():
    result = certified(score="raw", pred="strict", guarantee={"recall": 0.9})
    ours, theirs = (_raw >= result.thresholds["raw"]) == _ill, (_raw > 3) == _ill
    kept = _raw != result.thresholds["raw"]
    wins, losses = (int(np.sum(a & ~b & kept)) for a, b in ((ours, theirs), (theirs, ours)))
    plain = stats.binomtest(wins, wins + losses).pvalue
    assert result.comparisons[0].p_value == pytest.approx(2 * 1500 * plain, abs=0, rel=1e-6)


def test_a_spared_measure_shares_delta_with_the_guarantee_and_the_other_conditions():
    options = {"score": "raw", "guarantee": {"recall": 0.9}, "require": {"specificity": 0.5}}
    for others, delta in (({}, 0.025), ({"max_error": 0.5}, 0.0125)):
        result = certified(**options, **others)
        spared = int(np.sum(_raw[~_ill] < result.thresholds["raw"]))
        exact = stats.beta.ppf(delta, spared, np.sum(~_ill) - spared + 1)
        assert result.requirements["raw"][0].limit == pytest.approx(exact)


@pytest.mark.parametrize(
    ("options", "delta"),
    [
        ({}, 0.05),
        ({"require": {"auc": 0.5}}, 0.05),
        ({"require": {"specificity": 0.5}}, 0.025),
        ({"max_error": 0.5}, 0.025),
        ({"require": {"specificity": 0.5, "npv": 0.5}}, 0.0125),
        ({"max_error": 0.5, "pred": "strict"}, 0.0125),
    ],
)
def test_a_guarantee_shares_delta_with_a_gate_on_its_decisions(options, delta):
    result = certified(score="raw", guarantee={"recall": 0.8}, **options)
    missed = int(np.sum(stats.binom.cdf(np.arange(1500), _ill.sum(), 0.2) <= delta)) - 1
    assert result.guarantee.threshold == np.sort(_raw[_ill])[missed]


def test_a_guarantee_meets_a_condition_that_asks_for_no_more():
    same, more = (
        certified(score="raw", guarantee={"recall": 0.9}, require={"recall": value})
        for value in (0.9, 0.91)
    )
    assert same.requirements["raw"][0].limit == 0.9 and not same.unmet and more.unmet


def test_a_guarantee_on_the_answers_says_nothing_of_the_error_on_all_rows(cli):
    TABLE.select("ill", "raw").write_csv("t.csv")
    asked = "--guarantee error=0.025 --measure error --require error=0.025 --no-report"
    done = cli("fit", "t.csv", "--target", "ill", "--models", "lda", *asked.split())
    assert done.status == 3 and "Guaranteed" in done.out and "under the guarantee" not in done.out


def test_among_several_models_a_guarantee_names_its_column():
    for aim in (0.9, 0.9999):
        result = certified(score="raw", pred="strict", guarantee={"recall": aim})
        assert ' for "raw", ' in result.guarantee.statement


def test_a_threshold_for_a_guarantee_is_not_blamed_for_its_error_rate():
    rows = TABLE.select("ill", blurred=_raw + np.random.default_rng(1).normal(0, 5, 1500))
    said = " ".join(str(eout.fit(rows, "ill", models="lda", guarantee={"recall": 0.95})).split())
    assert "Its threshold serves the guarantee" in said and "beat a constant" not in said
