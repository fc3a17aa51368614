"""Dates, effects and text, each against a plain reference."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

import eout
from eout.features.crossfit import Scoring, Targets
from eout.features.inputs import DateInput, EffectInput, TextInput, encode, numbers, text
from eout.features.inputs.date import cycles, read
from eout.model.storage import dumps, loads
from tests.features.orders import fitted, orders


def learned(kind, cells, y):
    return Scoring.of(kind, cells, Targets.of(y, "y", (), 1), np.zeros(len(y), int)).entry


def test_the_readings_of_a_date_are_the_calendars():
    rng = np.random.default_rng(0)
    steps = zip(rng.integers(24 * 365 * 9000, size=3000), [0, 1, 3599] * 1000, strict=True)
    moments = [datetime(100, 1, 1) + timedelta(hours=int(h), seconds=s) for h, s in steps]
    days = numbers(pl.Series(moments))
    assert read("day_of_year", days).tolist() == [one.timetuple().tm_yday for one in moments]
    assert read("weekday", days).tolist() == [one.isoweekday() for one in moments]
    assert read("hour", days).tolist() == [one.hour for one in moments]


@pytest.mark.parametrize(
    ("moments", "expected"),
    [
        ([datetime(2020, 1, 1) + timedelta(i) for i in range(800)], ["day_of_year", "weekday"]),
        ([datetime(2020, 1, 1) + timedelta(i) for i in range(300)], ["weekday"]),
        ([datetime(2020, 1, 1) + timedelta(hours=i) for i in range(99)], ["hour"]),
        ([datetime(2020, 1, 1) + timedelta(weeks=i) for i in range(99)], ["day_of_year"]),
        ([datetime(2000 + i // 12, 1 + i % 12, 1) for i in range(99)], ["day_of_year"]),
        ([datetime(1900 + i, 7, 1) for i in range(99)], []),
        ([datetime(2020, 1, 1) + timedelta(30 * i) for i in range(20)], []),
    ],
)
def test_only_cycles_that_the_dates_go_round_are_used(moments, expected):
    cells = pl.Series("day", moments)
    assert cycles(cells) == expected
    for splines in (False, True):
        block = encode([DateInput.of(cells, splines=splines)], cells.to_frame())
        assert np.ptp(block, axis=0).all()


def test_an_effect_is_a_mean_shrunk_by_the_ratio_of_variances():
    rng = np.random.default_rng(0)
    level = rng.integers(200, size=2000)
    y = rng.normal(size=200)[level] + 2 * rng.normal(size=2000)
    entry = learned(EffectInput, pl.Series("x", level.astype(str)), y)
    groups = [y[level == int(key)] - y.mean() for key in entry.levels]
    within = sum(len(g) * g.var() for g in groups) / (len(y) - len(groups))
    among = sum(len(g) * g.mean() ** 2 for g in groups) / (len(groups) - 1)
    size = (len(y) - sum(len(g) ** 2 for g in groups) / len(y)) / (len(groups) - 1)
    smoothing = within * size / (among - within)
    assert smoothing == pytest.approx(4, rel=0.3)
    assert entry.weights[0] == pytest.approx([g.sum() / (len(g) + smoothing) for g in groups])
    block = encode([entry], pl.DataFrame({"x": [entry.levels[3], "new", None]}))
    np.testing.assert_array_equal(block[:, 0], [entry.weights[0][3], 0, np.nan])
    np.testing.assert_allclose(block[:, 1], [np.log1p(len(groups[3])), 0, np.nan])


def test_a_strong_number_does_not_drown_the_effects():
    rng = np.random.default_rng(0)
    level, x = rng.integers(100, size=2500), rng.normal(size=2500)
    effects = rng.normal(size=100)
    columns = {"town": [f"t {i}" for i in level], "x": x, "y": 10 * x + effects[level]}
    model = eout.fit(pl.DataFrame(columns), "y", models="ridge", select="none").model
    entry = model.parts[0].inputs[0]
    true = [effects[int(key[2:])] for key in entry.levels]
    assert np.corrcoef(entry.weights[0], true)[0, 1] > 0.99


def test_one_wild_target_hardly_moves_the_effects():
    rng = np.random.default_rng(0)
    level = rng.integers(30, size=900)
    cells, y = pl.Series("x", level.astype(str)), level / 10 + rng.normal(size=900)
    wild = learned(EffectInput, cells, np.append(1e9, y[1:]))
    assert wild.table == pytest.approx(learned(EffectInput, cells, y).table, abs=0.5)


def test_a_text_score_is_scikit_learns_ridge_on_tf_idf(monkeypatch):
    monkeypatch.setattr(text, "BYTES_AT_ONCE", 2000)
    monkeypatch.setattr(text, "TOLERANCE", 1e-10)
    frame = orders().drop_nulls("note")
    cells, y = frame["note"].str.to_lowercase(), frame["amount"].to_numpy()
    entry = learned(TextInput, cells, y)
    tfidf = TfidfVectorizer(
        token_pattern=r"[a-z0-9]+|\S", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    ridge = Ridge(text.PENALTY, fit_intercept=False)
    ridge.fit(tfidf.fit_transform(cells).toarray(), y - y.mean())
    assert set(entry.vocabulary) == set(tfidf.vocabulary_)
    new = [*cells[:50], "great great great 太慢", "unheard"]
    block = encode([entry], pl.DataFrame({"note": new}))
    assert block[:, 0] == pytest.approx(ridge.predict(tfidf.transform(new)), abs=1e-6)
    assert block[:, 1] == pytest.approx(np.log1p([len(cell) for cell in new]))


@pytest.mark.parametrize(
    ("letters", "space"),
    [("абвгдежзик", " "), ("快递包装质量服务价格", ""), ("กขคงจฉชซญด", ""), ("कखगघचछजझटठ", " ")],
)
def test_text_in_any_script_is_learned(letters, space):
    rng = np.random.default_rng(0)
    words = [a + b for a in letters for b in letters]
    label = rng.integers(3, size=400)
    cells = [space.join([*rng.choice(words[40:], 5), words[11 * k]]) for k in label]
    result = eout.fit(pl.DataFrame({"x": cells, "y": label}), "y", models="lda")
    assert result.certificate.observed < 0.05


def test_with_many_classes_the_width_stays_bounded_and_the_classes_are_told_apart(monkeypatch):
    monkeypatch.setattr(TextInput, "most_outputs", 32)
    rng = np.random.default_rng(0)
    label = rng.integers(60, size=1500)
    cells = [f"about topic{k} and w{rng.integers(30)} w{rng.integers(30)}" for k in label]
    frame = pl.DataFrame({"x": cells, "y": [f"c{k}" for k in label]})
    result = eout.fit(frame, "y", models="lda", cv=2)
    assert result.model.parts[0].inputs[0].width == 33
    assert result.certificate.observed < 0.05


def test_a_linear_model_learns_weekends_and_keeps_them_going_forward_in_time():
    days = [date(2020, 1, 1) + timedelta(i) for i in range(400)]
    y = 5.0 * np.array([day.weekday() > 4 for day in days]) + np.random.default_rng(0).random(400)
    frame = pl.DataFrame({"day": days, "y": y})
    mixed, timed = (eout.fit(frame, "y", models="ridge", time=x) for x in (None, "day"))
    assert min(mixed.assessment.r2, timed.assessment.r2) > 0.95
    assert "days" not in timed.model.parts[0].inputs[0].readings
    (warning,) = [one.message for one in mixed.findings if one.code == "later_dates"]
    assert "do not cover later dates" in warning and '--time "day"' in warning
    assert not {"date_column", "later_dates"} & {one.code for one in timed.findings}


def remarks(label, word=lambda k: ""):
    rng = np.random.default_rng(0)
    cells = [" ".join(f"w{i}" for i in rng.integers(10, 99, size=6)) + word(k) for k in label]
    return pl.DataFrame({"remark": cells, "x": label + rng.normal(size=len(label)), "y": label})


def test_text_that_says_nothing_is_left_out_unless_kept():
    label = np.random.default_rng(1).integers(2, size=500)
    result = eout.fit(remarks(label), "y", models="qda")
    assert result.model.features == ["x"]
    assert [(one.code, one.column) for one in result.findings] == [("free_text", "remark")]
    assert "remark" in eout.fit(remarks(label), "y", models="qda", keep="remark").model.features
    endings = pl.Series([f" u{row}" + "x" * 9 * k for row, k in enumerate(label)])
    longer = remarks(label).with_columns(pl.col("remark") + endings)
    assert "remark" in eout.fit(longer, "y", models="qda").model.features


def test_a_word_or_a_level_that_decides_the_class_is_reported():
    rng = np.random.default_rng(1)
    code = rng.integers(90, size=1500)
    frame = remarks(code % 2, lambda k: " refunded" * k).with_columns(
        code=pl.Series([f"c {i}" for i in code])
    )
    found = eout.fit(frame, "y", models="lda").findings
    warned = {one.column: one.message for one in found if one.code == "perfect_predictor"}
    assert warned.keys() == {"remark", "code"}
    assert '"refunded"' in warned["remark"]


def test_words_and_levels_of_few_rows_in_the_file_are_reported():
    found = {(one.code, one.column) for one in fitted("ridge", "amount").findings}
    assert {("stored_words", "note"), ("stored_levels", "town")} <= found


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("date", lambda entry: entry["knots"][0].reverse()),
        ("date", lambda entry: entry["knots"].pop()),
        ("date", lambda entry: entry["readings"].__setitem__(0, "moon")),
        ("date", lambda entry: entry.update(column="town")),
        ("effect", lambda entry: entry["weights"][0].pop()),
        ("effect", lambda entry: entry["rows"].pop()),
        ("effect", lambda entry: entry.update(rare=entry["levels"][:1])),
        ("effect", lambda entry: entry.update(weights=[])),
        ("text", lambda entry: entry["idf"].pop()),
        ("text", lambda entry: entry["idf"].__setitem__(0, 0)),
        ("text", lambda entry: entry["vocabulary"].__setitem__(0, entry["vocabulary"][1])),
        ("text", lambda entry: entry.update(column="when")),
    ],
)
def test_a_damaged_input_is_refused(kind, damage):
    file = json.loads(dumps(fitted("ridge", "amount").model))
    damage(next(entry for entry in file["parts"][0]["inputs"] if entry["kind"] == kind))
    with pytest.raises(eout.InputError, match="damaged"):
        loads(json.dumps(file).encode(), "model.json")
