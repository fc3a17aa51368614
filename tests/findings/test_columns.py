from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from eout import InputError
from eout.findings.columns import screen_columns
from eout.table.reading import read_cells
from eout.table.typed.types import convert, infer_types

N = 300
RNG = np.random.default_rng(0)
CLASSES = np.sort(RNG.integers(2, size=N))
AMOUNT = np.exp(RNG.normal(size=N))
NOISE = RNG.normal(size=N)


def screen(columns, y=CLASSES, **settings):
    """Screen a shuffled 60% of the rows, as `fit` does."""
    task = "regression" if y.dtype == float else "classification"
    rows = np.random.default_rng(1).permutation(len(y))[: int(0.6 * len(y))]
    cells = read_cells(pl.DataFrame({**columns, "y": y})).take(rows)
    types = infer_types(cells, {"y": "number" if task == "regression" else "category"})
    frame = convert(cells, types).frame
    return screen_columns(frame, types, "y", task=task, positions=rows, **settings)


def codes(screening):
    return [finding.code for finding in screening.findings]


def flipped(labels, count):
    return np.where(np.arange(N) % (N // count) == 1, 1 - labels, labels)


LEFT_OUT = {
    "row": (np.arange(N), "id_column"),
    "countdown": (1000 - np.arange(N), "id_column"),
    "gappy": (np.cumsum(RNG.integers(1, 4, N)), "id_column"),
    "shuffled": (RNG.permutation(N), "id_column"),
    "CustomerID": (RNG.integers(10**7, size=N), "id_column"),
    "ref": ([f"K-{i:x}9" for i in RNG.permutation(N)], "id_column"),
    "surname": ([f"q{chr(97 + i % 26) * (1 + i // 26)}" for i in range(N)], "id_column"),
    "same": (["a", "A "] * (N // 2), "constant_column"),
    "zero": (np.zeros(N), "constant_column"),
    "nothing": ([None] * N, "empty_column"),
    "recoded": (np.array(["stay", "go"])[CLASSES], "target_leak"),
    "gaps in one class": (np.where(np.arange(N) < 9, np.nan, CLASSES), "target_leak"),
    "inverted": (5 - 3 * CLASSES, "target_leak"),
    "nearly": (flipped(CLASSES, 1), "target_leak"),
    "jittered": (CLASSES + 0.01 * NOISE, "target_leak"),
    "refund": (np.where(CLASSES == 1, AMOUNT, np.nan), "target_leak"),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_column_is_left_out_with_a_finding_unless_kept(name):
    values, code = LEFT_OUT[name]
    screening = screen({"noise": NOISE, name: values})
    assert screening.usable == ("noise",)
    assert [(finding.code, finding.column) for finding in screening.findings] == [(code, name)]
    assert screen({"noise": NOISE, name: values}, keep=[name]).usable == ("noise", name)


def test_honest_columns_stay_without_a_word():
    rng = np.random.default_rng(2)
    columns = {
        "strong": CLASSES * 4 + NOISE,
        "test result": flipped(CLASSES, 10),
        "income": rng.integers(10_000, 10**6, N),
        "age": rng.integers(18, 100, N),
        "flag": [None, "x", None] * (N // 3),
        "acid": rng.integers(200, size=N),
        "type_id": rng.integers(4, size=N),
        "change": rng.integers(-1, 30, N),
    }
    screening = screen(columns)
    assert (screening.usable, screening.findings) == (tuple(columns), ())
    assert screen({"income": np.sort(columns["income"])}, AMOUNT).findings == ()


def test_a_rule_that_decides_the_target_stays_with_a_warning():
    rng = np.random.default_rng(2)
    town = rng.choice(["a", "b", "c"], N)
    by_town = screen({"town": town}, (town == "a").astype(int))
    by_sign = screen({"x": NOISE}, (NOISE > 0).astype(int))
    assert (by_town.usable, by_sign.usable) == (("town",), ("x",))
    assert codes(by_town) == codes(by_sign) == ["perfect_predictor"]


def test_a_numeric_target_in_another_form_is_a_leak():
    columns = {"cents": (100 * AMOUNT).round(), "log": -np.log(AMOUNT), "near": AMOUNT + NOISE / 5}
    screening = screen(columns, AMOUNT)
    assert (screening.usable, codes(screening)) == (("near",), ["target_leak"] * 2)


@pytest.mark.parametrize("rows", [8, 14, 20, 30, 40])
def test_chance_is_not_called_a_leak_on_wide_tables(rows):
    rng = np.random.default_rng(rows)
    columns = {f"b{j}": rng.integers(2, size=rows) for j in range(1000)}
    columns |= {f"n{j}": rng.normal(size=rows) for j in range(1000)}
    for y in (np.arange(rows) % 2, rng.normal(size=rows)):
        found = codes(screen(columns, y))
        assert not {"target_leak", "perfect_predictor"} & set(found)
        assert len(found) <= 7


def test_a_repeating_id_suggests_groups_until_they_are_given():
    columns = {"patient": np.arange(N) // 3, "visit": [f"V{i // 3}" for i in range(N)], "x": NOISE}
    screening = screen(columns)
    assert screening.usable == ("x",)
    assert codes(screening).count("repeated_id") == 2
    assert '--groups "patient"' in screening.findings[2].message
    grouped = screen(columns, groups="patient")
    assert grouped.usable == ("x",)
    assert "repeated_id" not in codes(grouped)


def test_an_id_with_many_rows_for_each_value_stays():
    rng = np.random.default_rng(2)
    screening = screen({"store_id": rng.integers(12, size=N)})
    assert (screening.usable, codes(screening)) == (("store_id",), ["repeated_id"])


def test_free_text_in_any_script_is_used_unless_the_model_must_have_sql():
    columns = {
        "remark": [f"the {i} th of many" for i in range(N)],
        "评论": [f"第{i}个包裹到得很晚" for i in range(N)],
    }
    screening = screen(columns)
    assert (screening.usable, screening.prose, codes(screening)) == ((*columns,), {*columns}, [])
    readable = screen(columns, words=False, keep=["remark"])
    assert (readable.usable, readable.prose, codes(readable)) == (("remark",), set(), ["free_text"])


def test_a_date_is_used_and_suggests_time():
    days = [date(2020, 1, 1) + timedelta(int(d)) for d in np.arange(N) * 7 % 90]
    screening = screen({"day": days})
    assert (screening.usable, codes(screening)) == (("day",), ["date_column"])
    assert '--time "day"' in screening.findings[0].message
    assert screen({"day": days}, time="day").usable == ("day",)
    assert screen({"day": [day.replace(day=1) for day in days]}, time="day").usable == ()


def test_an_ambiguous_date_is_left_out_and_cannot_be_asked_for():
    columns = {"day": [f"0{1 + i % 9}/02/2024" for i in range(N)]}
    screening = screen(columns)
    assert screening.usable == ()
    assert "--date-order" in screening.findings[0].message
    for use in ({"time": "day"}, {"keep": ["day"]}):
        with pytest.raises(InputError, match="--date-order"):
            screen(columns, **use)


def test_a_missing_code_is_reported_once_and_stays_a_number():
    coded = np.where(np.arange(N) % 9 == 0, -999, NOISE)
    screening = screen({"a": coded, "b": coded[::-1], "wide": 900 * NOISE.clip(-1.11)})
    (finding,) = screening.findings
    assert screening.usable == ("a", "b", "wide")
    assert '"a", "b", like' in finding.message
    assert "--missing -999" in finding.message


def test_numbers_mixed_with_many_words_are_not_retyped_in_silence():
    values = [str(i % 15) if i % 3 else "abcdef"[i % 5] + "x" for i in range(N)]
    assert codes(screen({"a": values})) == ["mixed_column"]


def test_strong_honest_predictors_of_public_tables_stay(data, cli):
    for file, target in (
        ("agaricus-lepiota.data", "edibility"),
        ("banknote_authentication.csv", "x5"),
    ):
        printed = cli("inspect", data / "tables" / file, "--target", target).out
        assert "target_leak" not in printed
        assert printed.count("  left out  ") == (target == "edibility")
