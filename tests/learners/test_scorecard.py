"""The exported card, added up as a person would, is the model."""

import csv
import io
import json
import re
import sqlite3
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.export.scorecard import to_scorecard
from eout.export.sql.query import to_sql
from eout.model.card import card_of
from eout.solvers.segments import segments

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def loans(n=1200, seed=0):
    rng = np.random.default_rng(seed)
    debt, late, days = rng.beta(2, 5, n).round(2), rng.poisson(1, n), rng.integers(900, size=n)
    home, gap = rng.choice(["Own", "Rent, private", "=1+1"], n), rng.random(n) < 0.15
    trade = rng.integers(30, size=n)
    risk = 6 * debt * ~gap + 3 * gap + late + (home == "=1+1") + days / 500 + trade % 3 - 6
    return pl.DataFrame(
        {
            "debt": pl.Series(np.where(gap, np.nan, debt), nan_to_null=True),
            "=late": late,
            "home": home,
            "opened": [date(2020, 1, 1) + timedelta(int(one)) for one in days],
            "trade": [f"T{k}" for k in trade],
            "y": np.where(risk > rng.logistic(size=n), "bad", "good"),
        }
    )


def applies(case, cell, cases):
    """Reads a line as a person would."""
    if cell is None:
        return case.endswith("missing")
    case = case.removesuffix(", or missing")
    if isinstance(cell, str):
        if not any(json.dumps(cell) in other for other in cases):
            return "any other level" in case
        return json.dumps(cell) in case
    low, high = re.fullmatch(r"(?:over (.+?))?(?: and )?(?:up to (.+))?|missing", case).groups()
    read = (lambda text: date.fromisoformat(text[:10])) if isinstance(cell, date) else float
    return case != "missing" and (not low or cell > read(low)) and (not high or cell <= read(high))


def by_hand(text, row):
    start, *lines = csv.DictReader(io.StringIO(text))
    total = int(start["points"])
    for name in dict.fromkeys(line["column"] for line in lines):
        own = {line["case"]: int(line["points"]) for line in lines if line["column"] == name}
        (case,) = (case for case in own if applies(case, row[name.removeprefix("'")], own))
        total += own[case]
    return total


@pytest.mark.parametrize(("positive", "cost"), [("bad", {"bad": 5}), ("good", None)])
def test_the_card_adds_up_to_the_model(positive, cost):
    model = eout.fit(loans(), "y", models="scorecard", positive=positive, cost=cost, cv=3).model
    card = card_of(model)
    assert {one.column for one in card.characteristics} == set(loans().columns) - {"y"}
    text, findings = to_scorecard(card)
    fresh = loans(300, seed=1).drop("y")
    odd = [fresh[:5].with_columns(pl.lit(None, fresh[x].dtype).alias(x)) for x in fresh.columns]
    odd += [fresh[:5].with_columns(home=pl.lit("Boat"), trade=pl.lit("new"), debt=pl.lit(1e9))]
    fresh = pl.concat([fresh, *odd])
    scores = np.array([by_hand(text.decode(), row) for row in fresh.iter_rows(named=True)])
    chances = model.predict_proba(fresh)[:, model.classes.index(positive)]
    np.testing.assert_allclose((1 - chances) / chances, 50 * 2 ** ((scores - 600) / 20), rtol=1e-8)
    assert model.predict_table(fresh)["points"].to_list() == scores.tolist()
    assert len(set(chances)) == len(set(scores))
    assert ((model.predict(fresh) == positive) == (scores <= card.cut_off)).all()
    cells = [cell for line in csv.reader(io.StringIO(text.decode())) for cell in line]
    assert not any(
        cell.startswith(("=", "+", "-", "@")) for cell in cells if not cell[1:].isdigit()
    )
    assert [one.code for one in findings] == ["formula_neutralised"]

    with sqlite3.connect(":memory:") as database:
        database.execute(f"CREATE TABLE data ({', '.join(map(json.dumps, fresh.columns))})")
        rows = fresh.with_columns(pl.col("opened").cast(str)).rows()
        database.executemany("INSERT INTO data VALUES (?, ?, ?, ?, ?)", rows)
        found = pl.read_database(to_sql(model).text, database, infer_schema_length=None)
    np.testing.assert_allclose(found[f"probability_{positive}"], chances, rtol=1e-12)
    assert found["points"].to_list() == scores.tolist()


def test_the_report_gives_the_evidence_of_each_line():
    table = loans()
    result = eout.fit(table, "y", models="scorecard", cv=3, out="out")
    table = table.filter(~np.isin(np.arange(len(table)), result.holdout_rows))
    bad, gap = (table["y"] == "bad").to_numpy(), table["debt"].is_null().to_numpy()
    evidence = np.log(gap[~bad].mean() / gap[bad].mean())
    words = " ".join(re.sub(r"<[^>]+>", " ", Path("out/report.html").read_text()).split())
    debt = next(one for one in card_of(result.model).characteristics if one.column == "debt")
    line = f"{debt.points[-1]} {gap.sum()} {100 * bad[gap].mean():.3g}% −{-evidence:.2f}"
    assert f"missing {line}".rstrip("0") in words
    assert "Information value" in words
    assert "Rent, private" in words


def test_noise_gets_a_short_card_that_says_little():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(400, 3))).with_columns(y=rng.random(400) < 0.3)
    card = card_of(eout.fit(table, "y", models="scorecard", holdout=0).model)
    assert card.highest - card.start < 40


def test_a_table_with_nothing_to_bin_gets_a_card_of_one_line():
    table = pl.DataFrame({"same": [1] * 90, "y": ["a", "b", "b"] * 30})
    card = card_of(eout.fit(table, "y", models="scorecard", holdout=0).model)
    assert (card.start, card.characteristics, card.cut_off) == (507, (), None)


def test_what_has_no_points_is_refused():
    with pytest.raises(eout.InputError, match="scorecard needs 2 classes"):
        eout.fit(loans(200), "home", models="scorecard")
    with pytest.raises(eout.InputError, match="--models scorecard"):
        card_of(eout.fit(loans(200), "y", models="lda").model)


@pytest.mark.parametrize("seed", range(5))
def test_segments_are_the_best_of_all_ways_to_cut(seed):
    rng = np.random.default_rng(seed)
    values, weights, rows = rng.normal(size=8), rng.random(8), rng.integers(1, 5, 8)

    def cost(starts):
        runs = np.split(np.arange(8), starts[1:])
        if min(rows[run].sum() for run in runs) < 4:
            return np.inf
        means = [np.average(values[run], weights=weights[run]) for run in runs]
        return sum(
            0.1 + weights[x] @ (values[x] - m) ** 2 for x, m in zip(runs, means, strict=True)
        )

    every = [(0, *cuts) for count in range(3) for cuts in combinations(range(1, 8), count)]
    assert tuple(segments(values, weights, rows, 4, 0.1, 3)) == min(every, key=cost)
