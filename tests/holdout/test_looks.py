"""An output folder recognises rows that earlier runs explored or tested, in an edited table."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import eout
from eout.fitting import result as saving
from eout.fitting.recording import LOCK_NAME
from eout.holdout.fingerprints import row_prints
from eout.holdout.looks import MOST_SKETCHES, Look, extended
from eout.holdout.overlap import Matches
from eout.holdout.sketches import Pile, Prints, Reuse, Sides, Sketch, reuse, sketch
from eout.source.source import Loaded
from eout.table.reading import read_cells
from eout.table.typed.types import convert, infer_types


def table(n=500, seed=0, decimals=6):
    rng = np.random.default_rng(seed)
    a, b, c, luck = rng.normal(size=(4, n))
    columns = {"a": a.round(decimals), "b": b.round(decimals), "c": c.round(decimals)}
    return pl.DataFrame(
        {"no": np.arange(n), **columns, "kind": rng.choice(["p", "q"], n), "y": 2 * a > luck}
    )


def fit(rows, **options):
    options = {"models": "lda", "select": "none", "jobs": 1, "cv": 3} | options
    return eout.fit(rows, "y", out="out", report=False, **options)


def warning(result):
    return " ".join(one.message for one in result.findings if one.code == "repeated_look")


def sides_of(rows, held=None):
    """The split of a frame whose `held` rows, by default a random 40%, are held out."""
    cells = read_cells(rows.drop("no"))
    types, order = infer_types(cells), np.random.default_rng(len(rows)).permutation(len(rows))
    held = order[: 2 * len(rows) // 5] if held is None else held
    rest = np.setdiff1d(order, held)
    sides = Sides(Pile(Loaded(cells), rest, types), Pile(Loaded(cells), held, types), True, 0)
    return sides, convert(cells.take(rest), types).frame


def signs(old, new, held=None):
    sides, frame = sides_of(old, held)
    return reuse(sides_of(new, held)[0], [sketch(sides, frame, frame.columns, ())])[0]


EDITS = {
    "a row deleted": lambda t: t[1:],
    "half deleted": lambda t: t.filter(pl.col("b") > 0),
    "rows put in front": lambda t: pl.concat([table(300, 1), t]),
    "sorted": lambda t: t.sort("a"),
    "columns reversed": lambda t: t[1:].select(t.columns[::-1]),
    "a column added": lambda t: t[1:].with_columns(d=pl.col("a") * pl.col("b")),
    "a column rescaled": lambda t: t[1:].with_columns(pl.col("a") * 100),
    "columns renamed": lambda t: t[1:].rename({"a": "A", "b": "beta", "c": "gamma"}),
    **{f"{name} dropped": lambda t, name=name: t[1:].drop(name) for name in ("a", "b", "c", "y")},
}


@pytest.mark.parametrize("edit", EDITS)
def test_explored_rows_are_found_in_the_holdout_of_an_edited_table(edit):
    assert signs(table(), EDITS[edit](table())).explored


@pytest.mark.parametrize(("n", "decimals"), [(20, 6), (2000, 1), (1000, 0), (5000, 0)])
def test_tiny_tables_and_tables_of_twins_are_recognised(n, decimals):
    old = table(n, decimals=decimals)
    assert signs(old, old.sort("b")[1:]) == Reuse(True, True)


def test_rows_with_many_twins_are_followed_by_prints_alone():
    """Release 1 stored no counts."""
    old = table(1000, decimals=0)
    sides, frame = sides_of(old)
    prints = np.unique(row_prints(frame.sample(500, seed=0), frame.columns)).tobytes()
    stored = Sketch((Prints(tuple(frame.columns), prints),), {})
    assert reuse(sides_of(old[1:])[0], [stored])[0].explored
    assert not reuse(sides, [stored])[0].explored


@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_rows_that_kept_their_sides_are_not_called_explored(decimals):
    old = table(1000, decimals=decimals)
    new = pl.concat([old, table(20, 1, decimals)])
    assert signs(old, new, np.arange(400)) == Reuse(False, True)


@pytest.mark.parametrize("decimals", [-1, 0, 1, 6])
def test_fresh_rows_raise_no_alarm_however_often_they_repeat(decimals):
    for seed, n in enumerate([15, 60, 300, 300, 3000]):
        old, new = (table(n, 2 * seed + i, decimals) for i in range(2))
        assert signs(old, new) == Reuse()


@pytest.mark.parametrize("counts", [(7, 50, 1, 90), (30, 31, 200, 400), (2, 2, 0, 9000)])
def test_the_test_of_matches_is_fishers(counts):
    found, rows, usual, trials = counts
    p = fisher_exact([[found, rows - found], [usual, trials - usual]], alternative="greater").pvalue
    matches, control = Matches(found, rows), Matches(usual, trials)
    assert matches.exceed(control, 1.001 * p)
    assert not matches.exceed(control, 0.999 * p)


def test_a_table_saved_in_another_form_is_known_and_the_warning_leads(cli):
    table().write_csv("t.csv")
    table().sort("c").write_excel("t.xlsx")
    options = "--target", "y", "--models", "lda", "--select", "none", "--cv", "3"
    assert "WARNING" not in cli("fit", "t.csv", *options, "--no-certify", "--no-report").out
    assert cli("fit", "t.xlsx", *options).out.startswith("WARNING: Some rows that are held out")
    page = Path("eout-out/report.html").read_text()
    assert page.index("Some rows that are held out") < page.index('class="statement"')


def test_a_streamed_table_is_known_from_a_loaded_one_and_the_reverse():
    for i, rows in enumerate([table(3000), table(3000)[1:], table(3000)[2:]]):
        rows.write_csv(f"{i}.csv")
    fit("0.csv", certify=False)
    streamed = fit("1.csv", memory=300_000)
    assert streamed._workings.job.source.cells_at_once is not None
    assert "another version" in warning(streamed)
    Path("out").rename("first")
    fit("1.csv", memory=300_000, certify=False)
    assert "another version" in warning(fit("2.csv"))


def test_with_ids_an_edit_is_no_look_but_a_second_certificate_is():
    fit(table(), id="no", certify=False)
    edited = table().filter(pl.col("b") > -1).sort("a")
    assert not warning(fit(edited, id="no"))
    assert not warning(fit(edited.reverse(), id="no"))
    assert "on these rows" in warning(fit(edited[5:], id="no", drop="c"))
    assert not warning(fit(table(seed=1), id="no"))


def test_the_record_of_release_1_is_read_and_its_rows_are_known():
    fit(table(), certify=False)
    stored = json.loads(Path("out/result.json").read_text())
    keys = "data_digest", "model_digest", "split"
    stored["looks"] = [{key: look[key] for key in keys} for look in stored["looks"]]
    Path("out/result.json").write_text(json.dumps(stored))
    later = fit(table()[1:])
    assert "another version" in warning(later)
    assert len(later.to_dict()["looks"]) == 2


def test_the_record_keeps_few_sketches():
    looks = []
    for i in range(60):
        looks = extended(looks, Look(str(i // 2), str(i), "", sketch=Sketch((), {})))
    kept = [look.model_digest for look in looks if look.sketch]
    assert (len(looks), len(kept), kept[0], kept[-1]) == (60, MOST_SKETCHES, "1", "59")
    assert len(json.dumps(fit(table(5000)).to_dict()["looks"])) < 12_000


def test_runs_that_save_at_once_keep_each_others_looks(monkeypatch):
    results = [eout.fit(table(100, seed), "y", models="lda", cv=3) for seed in range(3)]
    plain = saving.Result.to_dict
    monkeypatch.setattr(saving.Result, "to_dict", lambda self: time.sleep(0.1) or plain(self))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda result: result.save("out", report=False), results))
    assert len(json.loads(Path("out/result.json").read_text())["looks"]) == 3
    assert not list(Path("out").glob(".*"))


def test_the_lock_of_a_killed_run_is_taken_over():
    code = f"import filelock, os; (a := filelock.SoftFileLock('out/{LOCK_NAME}')).acquire()"
    subprocess.run([sys.executable, "-c", f"{code}; os._exit(1)"], check=False)
    assert Path("out", LOCK_NAME).exists()
    fit(table(100))
    assert not Path("out", LOCK_NAME).exists()
