"""A reader written from docs/model-file.md, in plain Python, predicts as eout does."""

import hashlib
import json
import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.features.inputs import LevelInput
from eout.model.predictors import KINDS
from eout.model.storage import dumps
from eout.table.labels import FALSE_KEYS, TRUE_KEYS
from eout.table.missing import MISSING
from eout.table.typed.types import ColumnType
from tests.export.handmade import by_hand
from tests.export.loans import FITS, fitted, loans, new_rows
from tests.features import orders

PAGE = (Path(__file__).parents[2] / "docs/model-file.md").read_text(encoding="utf-8")
USUAL_MISSING, TRUTH = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL))
EVERY_FIT = [*FITS, ("qda", "three"), ("kernel", "two"), ("kernel", "amount"), ("forest", "three")]
EPOCH = datetime(1970, 1, 1)
UNSPACED = [[int(end, 16) for end in ends] for ends in re.findall(r"U\+(\w+) to U\+(\w+)", PAGE)]


def key_of(cell):
    text = unicodedata.normalize("NFKC", str(cell)).lower()
    text = re.sub(r"[\s\0\u200b\ufeff]+", " ", text).strip(" ")
    pointed = text.replace(",", ".") if re.fullmatch(r"[-+]?\d+,(?!\d{3}$)\d+", text) else text
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", pointed) and abs(float(pointed)) < 1e15:
        value = float(pointed)
        return str(int(value)) if value.is_integer() else repr(value)
    return text


def read(cell, column):
    if cell is None or key_of(cell) in column.get("missing", []):
        return None
    if column["kind"] == "date":
        return (datetime.fromisoformat(str(cell)) - EPOCH) / timedelta(1)
    if column["kind"] == "number":
        return cell if math.isfinite(cell) else None
    key = key_of(cell)
    if key in USUAL_MISSING and key not in column.get("levels", []):
        return None
    pairs = zip(column.get("truth", []), TRUTH, strict=False)
    return next((own for own, spellings in pairs if key in spellings), key)


def held(value, low, high):
    return min(max(value, low), high)


def reading(name, days):
    if days is None or name == "days":
        return days
    day = EPOCH + timedelta(math.floor(days))
    hour = math.floor((days - math.floor(days)) * 24 + 1e-7)
    return {"day_of_year": day.timetuple().tm_yday, "weekday": day.isoweekday(), "hour": hour}[name]


def tf_idf(entry, key):
    tokens, in_word = [], False
    for char in key[:5000]:
        spaced = not any(low <= ord(char) <= high for low, high in UNSPACED)
        joins = spaced and unicodedata.category(char)[0] in "LMN"
        if joins and in_word:
            tokens[-1] += char
        elif char != " ":
            tokens.append(char)
        in_word = joins
    counts = Counter([*tokens, *map(" ".join, pairwise(tokens))])
    known = zip(entry["vocabulary"], entry["idf"], strict=True)
    vector = [(1 + math.log(counts[term])) * idf if counts[term] else 0 for term, idf in known]
    length = math.hypot(*vector) or 1
    return [value / length for value in vector]


def block(entry, value):
    flag = [value is None] if entry.get("missing") else []
    if entry["kind"] == "date":
        pieces = zip(entry["readings"], entry["knots"], strict=True)
        ramps = [block({"kind": "number", "knots": k}, reading(x, value)) for x, k in pieces]
        return [v for piece in ramps for v in piece] + flag
    if entry["kind"] == "effect":
        effects = [dict(zip(entry["levels"], own, strict=True)) for own in entry["weights"]]
        return [None if value is None else own.get(value, 0) for own in effects] + flag
    if entry["kind"] == "text":
        if value is None:
            return [None] * (len(entry["outputs"]) + 1) + flag
        vector = tf_idf(entry, value)
        scores = [sum(v * w for v, w in zip(vector, own, strict=True)) for own in entry["weights"]]
        return [*scores, math.log(1 + len(value)), *flag]
    if entry["kind"] == "category":
        rare = [value in entry["rare"]] if entry.get("rare") else []
        places = [value == level for level in entry["levels"]] + rare + flag
        return places if any(places) else [None] * len(places)
    spans = list(pairwise(entry.get("knots", [])))
    if value is None:
        return [None] * max(len(spans), 1) + flag
    return ([held((value - low) / (high - low), 0, 1) for low, high in spans] or [value]) + flag


def weighted(values, rows, k):
    return sum(value * row[k] for value, row in zip(values, rows, strict=True))


def linear(p, x, d):
    terms = {"weights": d, "squares": [v * v for v in d], "if_missing": [v is None for v in x]}
    return [
        start + sum(weighted(values, p[name], k) for name, values in terms.items() if name in p)
        for k, start in enumerate(p["intercept"])
    ]


def quadratic(p, x, d):
    scores = []
    for offset, means, whitener in zip(p["offsets"], p["means"], p["whiteners"], strict=True):
        gaps = [v - mean for v, mean in zip(d, means, strict=True)]
        u = [weighted(gaps, whitener, r) for r in range(len(whitener[0]))]
        scores.append(offset - sum(v * v for v in u) / 2)
    return scores


def kernel(p, x, d):
    z = [held(v / scale, -p["reach"], p["reach"]) for v, scale in zip(d, p["scale"], strict=True)]
    near = [math.exp(-p["gamma"] * math.dist(z, landmark) ** 2) for landmark in p["landmarks"]]
    return [start + weighted(near, p["weights"], k) for k, start in enumerate(p["intercept"])]


def trees(p, x, d):
    scores = list(p["intercept"])
    for t, n in enumerate(p["roots"]):
        while (j := p["column"][n]) != -1:
            cell = p["centre"][j] if x[j] is None else x[j]
            n = p["left"][n] if cell <= p["threshold"][n] else p["right"][n]
        for k, value in enumerate(p["value"][n]):
            scores[t % len(scores) if len(p["value"][n]) == 1 else k] += value
    return scores


SCORERS = {scorer.__name__: scorer for scorer in (linear, quadratic, kernel, trees)}
SCORERS["additive"] = trees


def outputs(part, cells, n_classes):
    p = part["predictor"]
    x = [v for entry in part["inputs"] for v in block(entry, cells[entry["column"]])]
    d = [0 if v is None else v - centre for v, centre in zip(x, p["centre"], strict=True)]
    scores = SCORERS[p["kind"]](p, x, d)
    if not n_classes:
        return [math.exp(held(scores[0], -300, 300))] if p["link"] == "log" else scores
    scores = [0] * (n_classes - len(scores)) + scores
    weights = {
        "logit": [math.exp(score - max(scores)) for score in scores],
        "identity": [max(score, 0.0001) for score in scores],
        "sign": [k == scores.index(max(scores)) for k in range(n_classes)],
    }[p["link"]]
    raised = [(weight / sum(weights)) ** part.get("sharpness", 1) for weight in weights]
    return [weight / sum(raised) for weight in raised]


def predict(file, row):
    """The prediction and the probabilities."""
    cells = {c["name"]: read(row[c["name"]], c) for c in file["schema"]["columns"]}
    keys = file.get("class_keys", [])
    each = [outputs(part, cells, len(keys)) for part in file["parts"]]
    weights = [part.get("weight", 1) for part in file["parts"]]
    mean = [
        sum(w * x for w, x in zip(weights, values, strict=True)) / sum(weights)
        for values in zip(*each, strict=True)
    ]
    if file["task"] == "regression":
        amount = max(mean[0], 0) if file.get("never_negative") else mean[0]
        return held(amount, *(file.get("range") or (-math.inf, math.inf))), None
    costs = [max((file.get("costs") or {}).get(key, 1), 1e-300) for key in keys]
    k = max(range(len(keys)), key=lambda k: mean[k] * costs[k])
    typed = {"integer": int, "number": float, "boolean": "true".__eq__}.get(file.get("label_type"))
    return typed(keys[k]) if typed else file["classes"][k], mean


def assert_reader_agrees(model, frame):
    file = json.loads(dumps(model))
    predictions, shares = zip(*(predict(file, row) for row in frame.to_dicts()), strict=True)
    expected = model.predict(frame).tolist()
    assert list(predictions) == (expected if model.classes else pytest.approx(expected, rel=1e-9))
    if model.has_probabilities:
        np.testing.assert_allclose(shares, model.predict_proba(frame), atol=1e-10)


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("learner", "target"), EVERY_FIT)
def test_the_page_is_enough_to_predict(learner, target):
    assert_reader_agrees(fitted(learner, target), new_rows()[:40])


@pytest.mark.parametrize("fit", [("ridge", "amount"), ("spline", "three")])
def test_the_page_covers_dates_effects_and_text(fit):
    model = orders.fitted(*fit).model
    assert len(model.features) == 3
    assert_reader_agrees(model, orders.new_orders())


def test_those_fits_cover_every_kind_of_predictor():
    met = {type(fitted(*fit).parts[0].predictor) for fit in EVERY_FIT}
    assert met == set(KINDS.values())
    assert SCORERS.keys() == KINDS.keys()


def test_the_page_covers_averages_sharpness_costs_ranges_and_constants():
    parts = [fitted(name, "three").parts[0] for name in ("qda", "tree", "naive_bayes")]
    sharp = tuple(
        replace(part, sharpness=0.5 + i, weight=1 / (1 + i)) for i, part in enumerate(parts)
    )
    for model in (
        replace(fitted("qda", "three"), parts=sharp, costs={"0": 0, "1": 4}),
        replace(fitted("ridge", "amount"), range=(4, 7)),
        fitted("log_additive", "amount"),
        by_hand([], classes=("a", "b")),
    ):
        assert_reader_agrees(model, new_rows()[:40])


@pytest.mark.parametrize(
    "rules", [{}, {"truth": ("no", "yes"), "levels": ("na",), "missing": ("n",)}]
)
def test_the_page_gives_the_key_of_every_spelling(rules):
    levels = ("1", "2.5", "1e-05", "1,000", "new york", "é(", "na", "yes", "no", "1000000000000000")
    cells = ["+01", "1,0", "2,50", ".00001", "1,000", " New\u200b\tYORK ", "É（", "NA", "?", "Vrai"]
    cells += ["N", "F", "1000000000000000", "1e15", "Seldom", "other", None]
    model = by_hand(
        ColumnType("x", "category", **rules), LevelInput("x", levels, ("seldom",), True)
    )
    assert_reader_agrees(model, pl.DataFrame({"x": cells}))


def test_the_lists_of_words_on_the_page_are_those_of_eout():
    assert [set(USUAL_MISSING), *map(set, TRUTH)] == [MISSING, FALSE_KEYS, TRUE_KEYS]


def test_the_page_names_every_key_that_eout_writes():
    def keys(value):
        if isinstance(value, dict):
            yield from value
            value = [item for key, item in value.items() if key not in ("setting", "costs")]
        for item in value if isinstance(value, list) else ():
            yield from keys(item)

    written = {key for fit in EVERY_FIT for key in keys(json.loads(dumps(fitted(*fit))))}
    assert written <= set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGE))))


def test_the_digest_is_that_of_the_file_and_landmarks_are_training_rows():
    model = fitted("kernel", "amount")
    Path("model.json").write_bytes(dumps(model))
    digest = hashlib.sha256(Path("model.json").read_bytes()).hexdigest()
    assert model.digest == eout.load(".").digest == digest
    part = model.parts[0]
    place = [term for entry in part.inputs for term in entry.terms()].index("income")
    rows = part.predictor.centre + part.predictor.scale * part.predictor.landmarks
    assert np.isin(loans()["income"].drop_nulls(), rows[:, place].round(6)).mean() > 0.9
