"""What the page shows of the hold-out can be recomputed from holdout.csv with scikit-learn."""

import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy.special import logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import eout
from eout.text import figure, percent

QUICK = {"models": "lda", "select": "none", "out": "out"}


def held_out(positive):
    table = pl.read_csv("out/holdout.csv")
    weights = np.ones(len(table))
    if "group" in table.columns:
        weights = 1 / table.select(pl.len().over("group")).to_series().to_numpy()
    scores = table[f"probability_{positive}"].to_numpy()
    return table, (table["truth"] == positive).to_numpy(), scores, weights


@pytest.mark.parametrize(("positive", "groups"), [("yes", None), ("no", None), ("yes", "branch")])
def test_the_figures_equal_scikit_learns(loans, saved, positive, groups):
    uneven = loans.with_columns(branch=(pl.int_range(pl.len()) ** 0.8).floor())
    table = uneven.select("debt", "age", "late", *filter(None, [groups]))
    eout.fit(table, "late", positive=positive, groups=groups, cv=3, **QUICK)
    page, (table, y, scores, weights) = saved("out"), held_out(positive)
    given, flagged = {"sample_weight": weights}, (table["prediction"] == positive).to_numpy()
    expected = {
        "zero_one": metrics.zero_one_loss(y, flagged, **given),
        "auc": metrics.roc_auc_score(y, scores, **given),
        "recall": metrics.recall_score(y, flagged, **given),
        "specificity": metrics.recall_score(~y, ~flagged, **given),
        "precision": metrics.precision_score(y, flagged, **given),
    }
    shown = dict(page.numbers("measures").select("measure", "observed").rows())
    assert shown == pytest.approx(expected, rel=1e-5)
    assert f'AUC {figure(expected["auc"])}: a random "{positive}" row' in page.text
    assert f"expected events is an estimated {weights @ y / (weights @ scores):.2f}" in page.text
    average = metrics.average_precision_score(y, scores, **given)
    assert f"average precision is {figure(average)}" in page.text
    false, true, _ = metrics.roc_curve(y, scores, drop_intermediate=False, **given)
    drawn = page.numbers("roc-curve").select("false positive rate", "recall").to_numpy()
    assert drawn == pytest.approx(np.c_[false, true], rel=1e-5)
    assert f"KS {figure((true - false).max())}" in page.text
    assert "highest probabilities" in page.text and "highest scores" not in page.text
    counts = table.group_by("truth", "prediction").len().rows()
    assert sorted(page.numbers("confusion-matrix").rows()) == sorted(counts)
    assert percent(1 - expected["recall"]) in page.text.split("Confusion matrix")[1][:300]
    for low, high, rows, stated, observed, *_ in page.numbers("calibration").rows():
        own = (scores > low) & (scores <= high)
        means = [np.average(values[own], weights=weights[own]) for values in (scores, y)]
        assert [rows, stated, observed] == pytest.approx([own.sum(), *means], rel=1e-5)


def test_calibration_bins_ignore_the_hold_out_and_share_delta(loans, saved):
    table = loans.select("debt", "age", "late")
    held = eout.fit(table, "late", cv=3, **QUICK).holdout_rows
    bins = saved("out").numbers("calibration")
    for rows, observed, lower, upper in bins.select("rows", "observed", "lower", "upper").rows():
        exact = binomtest(round(rows * observed), rows).proportion_ci(1 - 0.05 / len(bins))
        assert (lower, upper) == pytest.approx(exact, rel=1e-5)
    moved = table.with_columns(table["debt"].scatter(held[::2], 70.0))
    eout.fit(moved, "late", cv=3, **QUICK | {"out": "moved"})
    other = saved("moved").numbers("calibration")
    assert other["high"].to_list() == bins["high"].to_list()
    assert other["rows"].to_list() != bins["rows"].to_list()


def test_each_of_many_classes_is_ranked_against_the_rest(fit_loans, saved):
    fit_loans("grade", **QUICK)
    page = saved("out")
    for label in "ABC":
        _, y, scores, _ = held_out(label)
        assert f"{label} ({metrics.roc_auc_score(y, scores):.2f})" in page.text
        assert f"{label} ({metrics.average_precision_score(y, scores):.2f})" in page.text
    assert "the likeliest class" in page.text and "Net benefit" not in page.text


@pytest.mark.parametrize("options", [{"certify": False, "groups": "branch"}, {"time": "opened"}])
def test_without_a_certificate_nothing_is_called_a_limit(fit_loans, saved, options):
    fit_loans("late", **QUICK, **options)
    page = saved("out")
    shown = page.text[page.text.index("Performance") : page.text.index("Leaderboard")]
    assert not re.search(r"(?i)at (least|most)|limits", shown)
    assert ("optimistic" in shown) == ("each group counts once" in shown) == ("groups" in options)
    assert page.numbers("measures")["limit"].is_null().all()


def test_a_small_subgroup_is_marked_and_the_gaps_are_shown(loans, saved):
    site = pl.Series(["=big"] * 230 + ["tiny"] * 10)
    table = loans.select("debt", "late", site=site)
    result = eout.fit(table, "late", by="site", drop="site", measure="error", cv=3, **QUICK)
    page = saved("out")
    assert re.search(r"=big \d+ .*? tiny small: n = \d", page.text)
    assert f"Gap At most Error rate {result.assessment.gaps[0].highest}" in page.text
    numbers = page.numbers("by-site")
    assert numbers["subgroup"].to_list() == ["'=big", "tiny"]
    assert numbers["limit"].to_list() == pytest.approx([m.limit for m in result.measures[1:]], 1e-5)


@pytest.mark.parametrize("max_error", [0.01, 0.6])
def test_the_gate_counts_max_error_among_its_conditions(fit_loans, saved, max_error):
    result = fit_loans("late", require={"auc": 0.55}, max_error=max_error, **QUICK)
    text, met = saved("out").text, not result.unmet
    assert met == (max_error == 0.6) == ("Gate met" in " ".join(repr(result).split()))
    assert ("Warning. The gate is not met" in text) == (not met)
    assert re.search(r"AUC at least 0.55 at least 0.\d+ met", text)


def test_a_model_that_only_ranks_is_told_so_at_the_top(saved):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    table = pl.DataFrame({"x": x, "y": rng.random(1500) < 0.02 * np.exp(x)})
    result = eout.fit(table, "y", cv=3, **QUICK)
    text = saved("out").text
    top = text[: text.index("Findings")]
    assert "Signal found This model ranks rows" in top and result.certificate.statement in top
    assert f"AUC {figure(result.measures[0].observed)} certified at least" in top
    assert f"Without a model {percent(result.assessment.baseline.observed)}" in top
    assert "learned nothing" not in text


def test_a_capped_limit_says_so_at_the_top(fit_loans, saved):
    fit_loans("risk", models="ridge", measure="mae", out="out")
    assert "counts each error as at most" in saved("out").text.split("Findings")[0]


def kept_rule(name, table):
    """The aim and the price of the saved rule, from its answers on the hold-out."""
    truth, said = table["truth"], table["prediction"]
    if name == "error":
        return (truth != said).filter(~table["abstain"]).mean(), table["abstain"].mean()
    if "labels" in table.columns:
        sets = table["labels"].str.split("|")
        return np.mean([a in b for a, b in zip(truth, sets, strict=True)]), sets.list.len().mean()
    if name == "coverage":
        low, high = table["lower"], table["upper"]
        return ((low <= truth) & (truth <= high)).mean(), (high - low).mean()
    y, flagged = (truth == "yes").to_numpy(), (said == "yes").to_numpy()
    recall = metrics.recall_score(y, flagged)
    return {
        "recall": (recall, flagged.mean()),
        "specificity": (metrics.recall_score(~y, ~flagged), recall),
        "precision": (metrics.precision_score(y, flagged), recall),
        "flagged": (flagged.mean(), recall),
    }[name]


@pytest.mark.parametrize(
    ("target", "name", "value"),
    [
        ("late", "recall", 0.7),
        ("late", "specificity", 0.7),
        ("late", "precision", 0.6),
        ("late", "flagged", 0.3),
        ("late", "error", 0.3),
        ("grade", "coverage", 0.9),
        ("risk", "coverage", 0.8),
    ],
)
def test_the_marked_point_is_what_the_saved_rule_does(fit_loans, loans, saved, target, name, value):
    models = "ridge" if target == "risk" else "lda"
    result = fit_loans(target, guarantee={name: value}, **QUICK | {"models": models})
    page, found, held = saved("out"), result.guarantee, loans[result.holdout_rows]
    answers = result.model.predict_table(held).with_columns(truth=held[target])
    top = page.text.split("Findings")[0]
    assert found.met and found.statement in top and found.price in top
    ((_, price, aim, _),) = page.numbers("the-trade-off").filter("chosen").rows()
    assert (aim, price) == pytest.approx(kept_rule(name, answers), 1e-5)


@pytest.mark.parametrize(
    ("target", "name", "value"),
    [("late", "recall", 0.999), ("late", "error", 0.001), ("risk", "coverage", 0.999)],
)
def test_a_guarantee_that_is_not_met_has_a_curve_but_no_point(
    fit_loans, saved, target, name, value
):
    models = "ridge" if target == "risk" else "lda"
    fit_loans(target, guarantee={name: value}, **QUICK | {"models": models})
    page = saved("out")
    curve = page.numbers("the-trade-off")
    assert "Guarantee not met" in page.text and "Guaranteed" not in page.text
    assert len(curve) > 20 and not curve["chosen"].any()


def test_every_figure_can_be_saved_and_names_stay_text(loans, saved):
    late = pl.col("late").replace({"yes": "=cmd|'<a>'", "no": "@no&"})
    eout.fit(
        loans.select("age", late, pl.col("debt").alias("+1/../x")),
        "late",
        positive="=cmd|'<a>'",
        cv=3,
        **QUICK,
    )
    page = saved("out")
    assert page.html.count('.svg"') == page.html.count("<figure>") + 1
    for name, content in page.files.items():
        assert re.fullmatch(r"[\w-]+\.(svg|csv)", name)
        if name.endswith(".svg"):
            assert ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
            assert len(page.numbers(name[:-4])) > 0
        else:
            assert not re.search(rb'(?m)(^|,)"?[=@+]', content)
    legend = ElementTree.fromstring(page.files["kolmogorov-smirnov-distance.svg"]).itertext()
    assert "\"=cmd|'<a>'\" rows" in legend


def test_a_calibration_slope_that_a_few_certain_mistakes_spoil_says_so(saved):
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.05, 0.95, 400)
    ill = rng.random(400) < risk
    risk[:6], ill[:6] = 1e-9, True
    eout.certify_table(pl.DataFrame({"ill": ill, "risk": risk}), "ill", score="risk", out="out")
    text = saved("out").text
    assert "almost certain, and wrong, on 6 rows" in text
    slopes = [float(one) for one in re.findall(r"slope is (?:an estimated )?(\d\.\d\d)", text)]
    log_odds = logit(risk.clip(1e-6))[:, None]
    lines = [LogisticRegression(C=np.inf).fit(log_odds[skip:], ill[skip:]) for skip in (0, 6)]
    assert slopes == pytest.approx([line.coef_[0, 0] for line in lines], abs=0.006)
