import base64
import html
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout


@pytest.fixture(scope="session")
def loans():
    """Every kind of column, with gaps, and a target for each kind of task."""
    rng, n = np.random.default_rng(0), 240
    debt, age, town = rng.normal(50, 10, n), rng.uniform(20, 70, n), rng.choice(list("abc"), n)
    risk = (debt - 50) / 5 + np.abs(age - 45) / 8 - 1.5 + 2 * (town == "a") + rng.normal(size=n) / 2
    gap = rng.uniform(size=n) < 0.1
    return pl.DataFrame(
        {
            "debt": pl.Series(np.where(gap, np.nan, debt)).fill_nan(None),
            "age": age,
            "town": [None if i % 11 == 0 else name for i, name in enumerate(town.tolist())],
            "opened": [date(2020, 1, 1) + timedelta(int(d)) for d in rng.integers(0, 900, n)],
            "branch": np.arange(n) // 4,
            "late": np.where(risk > 0.5, "yes", "no"),
            "grade": np.array(["A", "B", "C"])[np.digitize(risk, [-0.5, 1.5])],
            "risk": risk,
        }
    )


@pytest.fixture(scope="session")
def fit_loans(loans):
    def fit(target, **options):
        used = {"debt", "age", "town", target, *map(options.get, ("groups", "time", "keep"))}
        table = loans.select(name for name in loans.columns if name in used)
        return eout.fit(table, target, **{"cv": 3, **options})

    return fit


@pytest.fixture
def words(saved):
    """The text of a saved report."""

    def read(result):
        result.save("out")
        return saved("out").text

    return read


class SavedPage:
    """A report's text, and the files that it offers to save; of one name, the first."""

    def __init__(self, folder):
        self.html = Path(folder, "report.html").read_text("utf-8")
        shown = re.sub(r"<(style|nav)\b.*?</\1>", "", self.html, flags=re.DOTALL)
        self.text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", shown)).split())
        links = re.findall(r'download="([^"]+)"[^>]*?base64,([^"]*)"', self.html)
        self.files = {name: base64.b64decode(content) for name, content in reversed(links)}

    def numbers(self, name):
        return pl.read_csv(self.files[f"{name}.csv"], infer_schema_length=None)


@pytest.fixture(scope="session")
def saved():
    return SavedPage
