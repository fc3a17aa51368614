"""Models of every kind of predictor, input and rule, made of random numbers without a fit."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from eout.features.inputs import DateInput, EffectInput, LevelInput, NumberInput, TextInput, encode
from eout.learners.trees import joined
from eout.model.decisions import Decision
from eout.model.model import Model, Part
from eout.model.predictors import KINDS, Additive, Kernel, Linear, Quadratic, Trees
from eout.model.usual import Usual
from eout.table.schema import Schema, read_with_schema
from eout.table.typed.types import ColumnType

TYPES = {
    "income": "number",
    "age": "number",
    "town": "category",
    "shop": "category",
    "seen": "date",
    "remark": "text",
}
PLAIN = ("income", "age", "town", "shop", "seen")
LABELS = ("Bad", "good", "so-so")


def schema_of(names):
    return Schema(tuple(ColumnType(x, TYPES[x]) for x in names), ColumnType("y", "category"))


@cache
def rows(seed=0, n=120):
    rng, start = np.random.default_rng(seed), datetime(1999, 6, 1)
    towns = ["Leeds", "New York", "O'Hare", "Hull", "Rye"]
    columns = {
        "income": rng.normal(50, 15, n).round(1),
        "age": rng.integers(18, 90, n).astype(float),
        "town": rng.choice(towns, n, p=[0.4, 0.3, 0.28, 0.01, 0.01]),
        "shop": [f"Shop {i}" for i in rng.integers(25, size=n)],
        "seen": [start + timedelta(hours=int(h)) for h in rng.integers(24 * 900, size=n)],
        "remark": rng.choice(["came late", "paid in full", "paid late"], n),
    }
    return pl.DataFrame(
        pl.Series(name, values).scatter(np.flatnonzero(rng.random(n) < 0.1), None)
        for name, values in columns.items()
    )


def new_rows():
    """Rows whose values lie on the trees' thresholds, and others that training never saw."""
    fresh = rows(1, 30).clone()
    fresh[0, "town"], fresh[1, "town"], fresh[2, "shop"] = "Atlantis", " new  YORK", "SHOP 99"
    fresh[3, "income"], fresh[4, "town"] = 1e4, "?"
    return pl.concat([rows(), fresh, fresh.clear(1)])


def typed(frame):
    return read_with_schema(frame, schema_of(TYPES)).frame


@cache
def typed_rows():
    return typed(rows())


@cache
def inputs():
    frame, rng = typed_rows(), np.random.default_rng(0)
    shop, remark = EffectInput.of(frame["shop"], ("y",)), TextInput.of(frame["remark"], ("y",))
    return {
        "income": NumberInput.of(frame["income"], splines=False),
        "age": NumberInput.of(frame["age"], splines=True),
        "town": LevelInput.of(frame["town"]),
        "shop": shop.with_weights(rng.normal(size=(len(shop.levels), 2))),
        "seen": DateInput.of(frame["seen"], splines=False),
        "remark": remark.with_weights(rng.normal(size=(len(remark.vocabulary), 1))),
    }


def tree(X, among, depth, width, rng):
    """A full tree on these columns, each of whose thresholds is some row's own value."""
    nodes, inner = np.arange(2 ** (depth + 1) - 1), 2**depth - 1
    column = np.where(nodes < inner, rng.choice(among, len(nodes)), -1)
    threshold = np.array([rng.choice(np.unique(X[:, j][~np.isnan(X[:, j])])[:-1]) for j in column])
    return column, threshold, 2 * nodes + 1, 2 * nodes + 2, rng.random((len(nodes), width))


def predictor(kind, entries, link, m, seed=0):
    X, rng = encode(entries, typed_rows()), np.random.default_rng(seed)
    centre, scale, p = np.nanmean(X, axis=0), np.nanstd(X, axis=0) + 0.1, X.shape[1]
    intercept, varying = rng.random(m), np.flatnonzero(np.nanstd(X, axis=0))

    def weights(power):
        return rng.normal(size=(p, m)) / scale[:, None] ** power / p

    if issubclass(kind, Additive):
        terms = [rng.choice(varying, 1 + (t > 3)) for t in range(6)]
        return kind(link, intercept, centre, **joined([tree(X, own, 2, m, rng) for own in terms]))
    if issubclass(kind, Trees):
        depths = [3, 0, 4, 1, 3, 2]
        width = m if link == "identity" else 1
        grown = [tree(X, varying, depth, width, rng) for depth in depths]
        arrays = joined(grown)
        if width > 1:  # as in a forest, the probabilities add up to 1
            arrays["value"] /= np.maximum(arrays["value"].sum(axis=1), 1e-9)[:, None] * len(grown)
            intercept = np.zeros(m)
        return kind(link, intercept, centre, **arrays)
    if kind is Linear:
        return Linear(link, intercept, centre, weights(1), weights(2), weights(0))
    if kind is Quadratic:
        whiteners = rng.normal(size=(m, p, 3)) / scale[:, None] / p**0.5
        return Quadratic(link, centre, rng.normal(size=(m, p)) * scale, whiteners, intercept)
    assert kind is Kernel, "make a predictor of the new kind here"
    landmarks, dual = rng.normal(size=(7, p)), rng.normal(size=(7, m))
    return Kernel(link, intercept, centre, scale, 2.0, 0.5 / p, landmarks, dual)


def part(kind, n_classes, link=None, columns=PLAIN, **fields):
    link = link or ("logit" if n_classes else "identity")
    m = n_classes if n_classes > 2 or (n_classes and link == "identity") else 1
    entries = tuple(inputs()[name] for name in columns)
    return Part(kind, {}, entries, predictor(KINDS[kind], entries, link, m), **fields)


def model(parts, n_classes, **fields):
    names = dict.fromkeys(entry.column for one in parts for entry in one.inputs)
    labels, task = LABELS[:n_classes], "classification" if n_classes else "regression"
    keys = tuple(label.lower() for label in labels)
    usual = *(Usual.of(name, typed_rows()[name]) for name in names), Usual(None, 1)
    return Model(task, schema_of(names), tuple(parts), labels, keys, usual=usual, **fields)


def with_each_rule(plain):
    """The model under each rule that suits it, with thresholds that some rows lie on."""
    given = plain.apply(typed_rows())
    yield plain
    if not plain.classes:
        low, middle, high = np.quantile(given.values, [0.1, 0.5, 0.9]).tolist()
        yield replace(plain, never_negative=True, decision=Decision("intervals", 0.5))
        widths = Decision("intervals", 0.3, (low, middle, high + 1), (1.0, 3.0, 2.0))
        yield replace(plain, range=(low, high + 0.1), decision=widths)
    elif plain.has_probabilities:
        first = given.probabilities[0]
        yield replace(plain, costs={"bad": 1.5, "good": 1.0, "so-so": 1.0})
        yield replace(plain, decision=Decision("abstention", float(first.max())))
        yield replace(plain, decision=Decision("label_sets", float(first.min())))
        if len(plain.classes) == 2:
            yield replace(plain, positive="bad", decision=Decision("threshold", float(first[0])))
