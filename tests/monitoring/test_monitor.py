import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import eout
from eout.model.storage import dumps
from eout.monitoring import history, repeats
from eout.monitoring.record import load

TOWN = "<b>town</b>"


def rows(n, seed, shift=0.0, flipped=0.0):
    rng = np.random.default_rng(seed)
    debt, town = rng.normal(size=n), rng.choice(["north", "south", "east"], n)
    late = (3 * debt + (town == "east") > rng.normal(size=n)) ^ (rng.random(n) < flipped)
    age = (40 + 10 * rng.normal(shift, size=n)).round()
    return pl.DataFrame({"debt": debt, "age": age, TOWN: town, "late": np.where(late, "Yes", "No")})


def fit(table, target="late", **options):
    learner = "logistic" if target == "late" else "ridge"
    return eout.fit(table, target, models=learner, select="none", cv=2, **options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    fit(rows(1000, 0), out=folder, report=False)
    return folder


def kinds(status):
    return [(alarm.kind, alarm.column) for alarm in status.alarms]


def codes(status):
    return [finding.code for finding in status.findings]


def record_bytes(folder="eout-monitor"):
    return Path(folder, "record.json").read_bytes()


def test_quiet_batches_pass_and_an_error_alarm_stands(cli, run):
    def send(table):
        table.write_csv("batch.csv")
        done = cli("monitor", run, "batch.csv", "--json")
        return done.status, json.loads(done.out)

    for seed in (1, 2):
        status, printed = send(rows(500, seed))
        assert (status, printed["rows"], printed["alarms"]) == (0, 500 * seed, [])
    status, printed = send(pl.concat([rows(500, 3), rows(500, 4, flipped=0.4)]))
    (alarm,) = printed["alarms"]
    assert (status, alarm["kind"], alarm["column"]) == (3, "error", None)
    assert 1500 < alarm["row"] < 1900
    assert send(rows(500, 5))[1]["alarms"] == [alarm]
    text = cli("monitor", run, "batch.csv")
    assert text.status == 3 and text.out.startswith("Alarm: the error has passed its limit")


@pytest.mark.parametrize(
    ("change", "column", "words"),
    [
        (pl.col("age") + 8, "age", "below"),
        (pl.when(pl.int_range(pl.len()) % 6 > 0).then("age"), "age", "blank"),
        (pl.col(TOWN).replace("north", "west"), TOWN, '"north"'),
    ],
)
def test_drift_names_its_column_and_is_not_called_harm(run, change, column, words):
    status = eout.monitor(run, rows(600, 1).drop("late").with_columns(change))
    (alarm,) = status.alarms
    assert (alarm.kind, alarm.column) == ("drift", column) and 0 <= alarm.row < 600
    assert words in alarm.message and "not harm" in alarm.message
    assert max(status.drift, key=lambda one: one.psi).column == column
    page = Path("eout-monitor/report.html").read_text()
    assert "<svg" in page and "<b>town" not in page and "&lt;b&gt;town" in page


def test_a_shift_of_the_score_has_no_column(run):
    assert ("drift", None) in kinds(eout.monitor(run, rows(900, 1).filter(pl.col("debt") > -0.3)))


def test_the_record_holds_the_wealths_of_the_plain_formulas(run):
    model, result = eout.load(run), json.loads((run / "result.json").read_text())
    limit, usual, odds = result["certificate"]["upper"], model.usual[0], np.array([1.15, 1.4, 2, 4])
    known, of = result["reference"]["columns"][usual.column][0], result["reference"]["n"]
    error, drift, seen, share = 0, 0, 0, usual.shares[0]
    for i, n in enumerate([300, 7, 150]):
        batch = rows(n, i + 1)
        eout.monitor(run, batch)
        deposit = 1e4 / (1e4 + seen) - 1e4 / (1e4 + seen + n)
        wrong = (model.predict(batch) != batch["late"].to_numpy()).sum()
        error = (error + deposit) * odds**wrong / (1 + limit * (odds - 1)) ** n
        k = (batch[usual.column] < usual.cuts[0]).sum()
        law = stats.hypergeom(of + n, known + k, n)
        uniform = np.random.default_rng([int(model.digest[:16], 16), i, 2]).random()
        z = stats.norm.ppf(law.cdf(k - 1) + uniform * law.pmf(k))
        theta = np.log([*odds, *1 / odds]) * np.sqrt(share * (1 - share) * n * of / (n + of))
        drift = (drift + deposit) * np.exp(theta.clip(-6, 6) * z - theta.clip(-6, 6) ** 2 / 2)
        known, of, seen = known + k, of + n, seen + n
    record = load("eout-monitor")
    np.testing.assert_allclose(record.error.wealth, error, rtol=1e-8)
    np.testing.assert_allclose(record.drift[0].wealth[0], drift, rtol=1e-7)
    assert record.error_delta + sum(record.drift_deltas) == pytest.approx(0.05)


def test_the_psi_is_that_of_the_bins_between_the_cuts(run):
    batch, usual = rows(5000, 1, shift=0.5), eout.load(run).usual[1]
    now = np.histogram(batch["age"], [-np.inf, *usual.cuts, np.inf])[0] / 5000
    before = np.diff([0, *usual.shares, 1])
    found = {one.column: one.psi for one in eout.monitor(run, batch).drift}
    assert found["age"] == pytest.approx((now - before) @ np.log(now / before), rel=0.02)


def test_a_sorted_batch_is_no_change(run):
    assert not eout.monitor(run, rows(3000, 1).sort("late", "debt")).alarms


def test_a_batch_counts_once_in_any_form_and_its_labels_may_come_later(run):
    batch = rows(300, 1)
    assert eout.monitor(run, batch.drop("late")).error.n == 0
    drift = load("eout-monitor").drift
    status = eout.monitor(run, batch)
    assert (status.rows, status.error.n, load("eout-monitor").drift) == (300, 300, drift)
    before = record_bytes()
    batch.reverse().select(reversed(batch.columns)).write_csv("again.csv", separator=";")
    for again in ("again.csv", batch, batch.drop("late")):
        assert "repeated_batch" in codes(eout.monitor(run, again))
    assert record_bytes() == before


def test_fresh_batches_of_few_distinct_rows_are_not_taken_for_repeats():
    keys = set()
    for seed in range(30):
        key = repeats.BatchKey()
        key.add(np.random.default_rng(seed).integers(2, size=60).astype(np.uint64))
        keys.add(key.value)
    assert len(keys) == 30


def test_only_rows_with_a_label_count_towards_the_error(run):
    some = pl.when(pl.int_range(pl.len()) < 40).then(pl.col("late").str.to_lowercase())
    status = eout.monitor(run, rows(300, 1).with_columns(truth=some).drop("late"), target="truth")
    assert (status.rows, status.error.n) == (300, 40) and status.error.observed < 0.3


def test_a_streamed_batch_gives_the_record_of_a_loaded_one(run):
    pl.concat([rows(2500, 1), rows(2500, 2, 1, 0.3)]).write_parquet("b.parquet", row_group_size=333)
    loaded = eout.monitor(run, "b.parquet", out="loaded")
    eout.monitor(run, "b.parquet", out="streamed", memory="100KB")
    assert record_bytes("loaded") == record_bytes("streamed")
    assert len(loaded.alarms) == 2 and all(2500 < one.row < 4200 for one in loaded.alarms)


def test_the_record_stops_growing(run, monkeypatch):
    monkeypatch.setattr(history, "MOST_PERIODS", 3)
    monkeypatch.setattr(repeats, "REMEMBERED_BATCHES", 3)
    sizes = []
    for seed in range(1, 10):
        eout.monitor(run, rows(100 * seed, seed))
        sizes.append(len(record_bytes()))
    record = load("eout-monitor")
    assert sizes[-1] < 1.1 * sizes[2] and len(record.counted) == 3 * repeats.KEY_BYTES
    assert len(record.history) == 3 and sum(one.rows for one in record.history) == 4500


def test_runs_at_once_lose_no_batch(run):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda seed: eout.monitor(run, rows(100, seed)), [1, 2, 3, 3]))
    assert load("eout-monitor").rows == 300


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_run_that_is_killed_between_its_files_loses_nothing(run):
    eout.monitor(run, rows(100, 1))
    rows(100, 2).write_csv("batch.csv")
    script = (
        "import os, sys, pathlib, eout; rename = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda *paths: (rename(*paths), os.kill(os.getpid(), 9))\n"
        "eout.monitor(sys.argv[1], 'batch.csv')"
    )
    assert subprocess.run([sys.executable, "-c", script, run]).returncode == -9
    assert eout.monitor(run, "batch.csv").rows == 200
    assert "200 rows" in Path("eout-monitor/report.html").read_text()
    assert not list(Path("eout-monitor").glob(".*-*"))


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        ("another model", "model"),
        ("--confidence 0.95", ["--confidence", 0.9]),
        ("already watches", ["--max-error", 0.3]),
        ("For 5%", ["--max-error", 5]),
        ("shares no label", ["--target", TOWN]),
        ("Upgrade eout", (b'"version":1', b'"version":2')),
        ("damaged", (b'"history":[', b'"history":')),
        ("damaged", (b'"marked":[', b'"marked":[1,')),
        ("not written by eout monitor", (b"eout-monitor", b"mine")),
    ],
)
def test_what_would_void_or_destroy_a_record_is_refused(cli, run, words, fault):
    eout.monitor(run, rows(50, 1))
    rows(50, 2).write_csv("batch.csv")
    if fault == "model":
        Path("other.json").write_bytes((run / "model.json").read_bytes() + b"\n")
    if isinstance(fault, tuple):
        Path("eout-monitor/record.json").write_bytes(record_bytes().replace(*fault))
    before, more = record_bytes(), fault if isinstance(fault, list) else []
    done = cli("monitor", "other.json" if fault == "model" else run, "batch.csv", *more)
    assert (done.status, done.err.count("\n")) == (2, 1) and words in done.err
    assert record_bytes() == before


def test_the_report_of_a_fit_is_never_replaced():
    fit(rows(100, 0), out="out")
    with pytest.raises(eout.InputError, match=r"report\.html"):
        eout.monitor("out", rows(50, 1), out="out")


def test_an_empty_batch_adds_nothing(run):
    status = eout.monitor(run, rows(0, 1))
    assert (status.rows, status.batches, codes(status)) == (0, 0, ["empty_batch"])


def test_a_model_without_its_result_says_what_is_missing_and_takes_a_limit(run):
    shutil.copy(run / "model.json", ".")
    status = eout.monitor("model.json", rows(400, 1))
    assert codes(status) == ["no_limit", "no_reference"] and status.error is None
    status = eout.monitor("model.json", rows(400, 2, 1, 0.4), max_error=0.2)
    assert set(kinds(status)) == {("error", None), ("drift", "age")}


def test_a_model_of_release_1_takes_its_cuts_from_the_first_batch(run):
    old = dumps(replace(eout.load(run), usual=())).replace(b'"version": 2', b'"version": 1')
    Path("model.json").write_bytes(old)
    result = json.loads((run / "result.json").read_text())
    result["model"]["digest"] = eout.load(".").digest
    del result["reference"]
    Path("result.json").write_text(json.dumps(result))
    assert not eout.monitor(".", rows(10, 1)).drift
    status = eout.monitor(".", rows(600, 2))
    assert not status.alarms and "release 1" in status.findings[0].message
    assert load("eout-monitor").drift[0].n == 300
    assert set(kinds(eout.monitor(".", rows(600, 3, 1, 0.4)))) == {
        ("error", None),
        ("drift", "age"),
    }


def amounts(n, seed, noise=1.0):
    x, luck = np.random.default_rng(seed).uniform(-1, 1, (2, n))
    return pl.DataFrame({"x": x, "y": x + noise * luck})


@pytest.mark.parametrize("options", [{}, {"tolerance": 0.9}, {"range": (-4, 4)}], ids=str)
def test_each_regression_certificate_is_watched_in_its_own_units(options):
    result = fit(amounts(4000, 0), "y", **options)
    status, claim = eout.monitor(result, amounts(3000, 1)), result.certificate
    assert not status.alarms
    assert status.error.limit == (claim.upper if options else 0.1)
    assert status.error.observed == pytest.approx(claim.observed if options else 0.1, abs=0.03)
    assert kinds(eout.monitor(result, amounts(3000, 2, noise=2.5))) == [("error", None)]


def test_a_cost_is_watched_and_a_new_label_costs_one():
    result, batch = fit(rows(1000, 0), cost={"Yes": 5}), rows(500, 1)
    batch[0, "late"] = "Maybe"
    wrong = result.model.predict(batch) != batch["late"].to_numpy()
    status = eout.monitor(result, batch)
    assert status.error.observed == pytest.approx(
        (wrong * np.where(batch["late"] == "Yes", 5, 1)).mean()
    )
    assert not status.alarms and "unknown_label" in codes(status)
    assert kinds(eout.monitor(result, rows(500, 2, flipped=0.3))) == [("error", None)]


def visits(n, seed, copies, **change):
    return pl.concat([rows(n, seed, **change).with_columns(patient=pl.int_range(n))] * copies)


def test_a_group_is_one_draw_however_many_rows_it_has():
    result = fit(visits(600, 0, 2), groups="patient")
    for seed in (1, 2, 3):
        status = eout.monitor(result, visits(25, seed, 80))
    assert (status.rows, status.error.n, status.alarms) == (6000, 75, ())
    assert load("eout-monitor").drift[0].n == result.rows.holdout_groups + 75
    changed = eout.monitor(result, visits(400, 4, 2, shift=1, flipped=0.4))
    assert set(kinds(changed)) == {("error", None), ("drift", "age")}
    with pytest.raises(eout.InputError, match='no column "patient"'):
        eout.monitor(result, rows(10, 5))


def test_a_run_in_time_order_is_explained():
    result = fit(rows(300, 0).with_columns(t=pl.int_range(300)), time="t")
    assert codes(eout.monitor(result, rows(100, 1))) == ["no_limit", "time_order"]


def test_later_dates_are_no_drift():
    days = pl.Series(np.random.default_rng(0).integers(18_000, 18_400, 600)).cast(pl.Date)
    result = fit(rows(600, 0).with_columns(day=days), keep="day")
    status = eout.monitor(result, rows(500, 1).with_columns(day=date(2020, 6, 1)))
    assert ("drift", "day") not in kinds(status) and "day" in result.model.features


@pytest.mark.parametrize("memory", [None, "100KB"])
def test_a_growing_log_is_not_counted_twice(run, memory):
    eout.monitor(run, rows(1500, 1))
    before = record_bytes()
    pl.concat([rows(1500, 1), rows(300, 2)]).write_csv("log.csv")
    with pytest.raises(eout.InputError, match="begins with the 1,500 rows of an earlier batch"):
        eout.monitor(run, "log.csv", memory=memory)
    assert record_bytes() == before
