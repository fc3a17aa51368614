import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.text import percent
from eout.theory import vc_penalty

SECTIONS = [
    "What the certificate assumes",
    "Findings",
    "Measures",
    "Confusion matrix",
    "ROC curve",
    "Precision-recall curve",
    "Cumulative gains",
    "Kolmogorov-Smirnov",
    "Calibration",
    "Net benefit",
    "The model",
    "Leaderboard",
    "Learning curve",
    "Bias and variance",
    "Error against the penalty",
    "Error against the number of columns",
    "How often each column is chosen",
    "The limit beside the classical bounds",
    "To reproduce this run",
]
MARKUP = "<img src=x onerror=alert(1)></svg></style>{{ 7*7 }} $\\frac$ &amp;"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def test_the_page_has_its_parts_in_order(fit_loans, words):
    result = fit_loans("late", models="logistic")
    text, at = words(result), 0
    for part in [result.certificate.statement, *SECTIONS, result.provenance.data_digest]:
        assert part in text[at:]
        at = text.index(part, at)
    assert result.provenance.command in text


@pytest.mark.parametrize("learner", ["ridge", "tree"])
def test_levels_are_spelled_as_in_the_table(words, learner):
    rng = np.random.default_rng(0)
    town = rng.choice(["New York", "LEEDS"], 200)
    table = pl.DataFrame({"town": town, "y": (town == "LEEDS") + rng.normal(size=200) / 5})
    page = words(eout.fit(table, "y", models=learner))
    assert "New York" in page or "LEEDS" in page
    assert "new york" not in page and "leeds" not in page


def test_a_stability_from_small_resamples_is_not_held_against_the_model(words):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 40))
    y = X[:, :8] @ np.geomspace(1, 0.05, 8) > rng.logistic(size=len(X))
    result = eout.fit(pl.DataFrame(X).with_columns(y=y), "y", models="logistic", max_features=8)
    page, rows = words(result), result.diagnosis.stability.rows
    assert f"each resample had only {rows:,} of the 20,000 rows" in page
    assert "do not read much" not in page


def test_the_same_run_gives_the_same_bytes(fit_loans):
    for jobs in (1, 2):
        fit_loans("risk", models="spline", jobs=jobs, out=f"out{jobs}")
    assert Path("out1/report.html").read_bytes() == Path("out2/report.html").read_bytes()


@pytest.mark.parametrize(
    ("target", "options", "shown"),
    [
        ("late", {"models": "naive_bayes", "select": "none"}, "is a parabola"),
        ("late", {"models": "pocket"}, "if the total is above 0"),
        ("late", {"models": "lda", "cost": {"yes": 4}}, "a probability of 20%, set by the costs"),
        ("late", {"models": "lda", "threshold": 0.2}, 'is "yes" if that is at least -1.386'),
        (
            "late",
            {"models": "lda", "threshold": 0.2, "positive": "no"},
            'is "no" if that is at most 1.386',
        ),
        ("late", {"models": "lda", "groups": "branch"}, "each group kept whole"),
        ("late", {"models": "lda", "time": "opened"}, "validated on the latest"),
        ("late", {"models": "lda", "holdout": 0, "select": "none"}, "nested cross-validation"),
        ("grade", {"models": "qda,kernel"}, 'relies most on "debt"'),
        ("grade", {"models": "tree"}, "rules fits any row"),
        ("risk", {"models": "spline", "keep": "opened"}, "at 2020-"),
        ("risk", {"models": "ridge", "keep": "opened", "cv": "loo"}, "per day after 2021-"),
        ("risk", {"models": "boosted", "cv": 0.3, "select": "none"}, "boosting rounds"),
        ("risk", {"models": "ridge", "tolerance": 1}, "Hoeffding's inequality gives"),
        ("risk", {"models": "ridge", "range": (-20, 20)}, "Hoeffding's inequality gives"),
    ],
)
def test_every_kind_of_run_has_its_page(fit_loans, words, target, options, shown):
    text = words(fit_loans(target, **options))
    assert shown in text
    assert not re.search(r"\b(nan|inf|None(?! of))\b", text)


def test_a_sealed_hold_out_stays_sealed(fit_loans, loans):
    held = fit_loans("late", models="lda", certify=False, out="first").holdout_rows
    flipped = loans.with_columns(loans["late"].scatter(held, "yes"))
    eout.fit(
        flipped.select("debt", "age", "town", "late"),
        "late",
        models="lda",
        cv=3,
        certify=False,
        out="second",
    )
    first, second = (
        re.sub(r"[0-9a-f]{64}", "", Path(name, "report.html").read_text("utf-8"))
        for name in ("first", "second")
    )
    assert first == second
    assert "held-out rows" not in first


def test_a_refit_says_which_model_the_hold_out_saw(fit_loans, loans, words):
    fresh = loans.with_columns(pl.col("age") + 0.5)
    assert "before its refit" in words(fit_loans("late", models="lda", unlabeled=fresh))


def test_the_vc_bound_pays_for_every_column_offered(words):
    X = np.random.default_rng(0).normal(size=(500, 12))
    table = pl.DataFrame(X).with_columns(y=X[:, 0] + X[:, 1] / 3 > 0)
    result = eout.fit(table, "y", models="lda", max_features=1)
    seen = table.filter(~np.isin(np.arange(500), result.holdout_rows))
    error = np.mean(result.model.predict(seen) != seen["y"].to_numpy())
    limit = percent(error + vc_penalty(300, 13, 0.05), up=True)
    assert f"the VC bound would give {limit}" in words(result)
    assert "would give at least" in words(eout.fit(table, "y", models="lda,qda", cv=3))


@pytest.mark.parametrize(
    "target", [["a", "b"] * 6, [1.5, 2.5, 4.5, 0.1] * 3, ["a"] * 9 + ["b"] * 3]
)
@pytest.mark.parametrize("column", [[1] * 12, [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]])
def test_tiny_tables_and_constant_models_have_a_page(words, target, column):
    result = eout.fit(pl.DataFrame({"x": column, "y": target}), "y", models="readable", cv=2)
    text = words(result)
    assert "No evidence" in text
    assert ("for every row" in text) == (not result.model.features)


def test_a_class_that_only_the_hold_out_has_is_in_the_matrix(loans, words):
    table = loans.select("debt", "late")
    row = eout.fit(table, "late", models="lda", cv=2).holdout_rows[0]
    table = table.with_columns(table["late"].scatter(int(row), "fraud"))
    assert re.search(r"fraud [01] [01] 0 100%", words(eout.fit(table, "late", models="lda", cv=2)))


def test_a_notebook_gets_the_verdict_with_names_escaped(loans):
    table = loans.select(pl.col("debt").alias(MARKUP), "age", "town", "late")
    card = eout.fit(table, "late", models="lda", cv=3)._repr_html_()
    assert "Learned" in card
    assert "&lt;img" in card
    assert "<img" not in card


def awkward_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 4))
    names = [MARKUP, "负债率（百分比）" * 4, "W" * 300, "a\u202eb"]
    labels = np.array([f"<b>类别{k}</b>{'w' * 40}" for k in range(14)])
    classes = labels[(X.sum(axis=1).argsort().argsort() * 14) // 150]
    return pl.DataFrame(X, schema=names).with_columns(y=classes, amount=np.abs(X).sum(axis=1))


def wide_table():
    X = np.random.default_rng(0).normal(size=(40, 2000))
    return pl.DataFrame(X).with_columns(y=X[:, :50].sum(axis=1))


def test_chromium_loads_it_without_an_error_a_request_or_an_overflow():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    table, common = awkward_table(), {"select": "none", "cv": 2}
    eout.fit(table.drop("amount"), "y", models="naive_bayes", out="classes", **common)
    renamed = table.drop("y").rename({"amount": f"{MARKUP} y"})
    eout.fit(renamed, f"{MARKUP} y", models="spline", out="amounts", **common)
    eout.fit(wide_table(), "y", models="ridge", out="wide", **common)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        page, events = browser.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        for name in ("classes", "amounts", "wide"):
            file = Path(name, "report.html").absolute()
            events.clear()
            page.goto(file.as_uri())
            for width in (1200, 360):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert events == [file.as_uri()]
            assert page.locator("img, script").count() == 0
            assert page.locator("svg").count() >= 4
            assert (MARKUP in page.text_content("body")) == (name != "wide")
            assert file.stat().st_size < 400_000
        for ending, start in (("svg", b"<svg"), ("csv", b"predicted,actual")):
            with page.expect_download() as download:
                page.click(f'a[download="predicted-and-actual.{ending}"]')
            assert Path(download.value.path()).read_bytes().startswith(start)
        browser.close()
