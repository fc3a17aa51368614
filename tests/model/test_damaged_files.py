"""A damaged model file is refused with InputError. One that loads also predicts and exports."""

import copy
import json
import os
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.export.sql.query import to_sql
from eout.model.storage import LARGEST_FILE, VERSION, loads

# The rows are odd on purpose, and `predict_table` warns of that.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = pl.DataFrame({"size": ["1.5", "?", "40"], "town": ["A", "new", None]})
INPUTS = [
    {"kind": "number", "column": "size", "knots": [0, 2]},
    {"kind": "category", "column": "town", "levels": ["a"], "rare": ["b"]},
]
PREDICTORS = {
    "linear": {
        "intercept": [0.5],
        "weights": [[1], [2], [3]],
        "squares": [[1], [0], [0]],
        "if_missing": [[1], [0], [0]],
    },
    "quadratic": {
        "offsets": [0.5],
        "means": [[0, 1, 0]],
        "whiteners": [[[1], [0], [2]]],
    },
    "kernel": {
        "intercept": [0.5],
        "scale": [1, 2, 1],
        "reach": 5,
        "gamma": 0.5,
        "landmarks": [[0, 1, 0]],
        "weights": [[1]],
    },
    "trees": {
        "intercept": [0.5],
        "roots": [0],
        "column": [0, -1, -1],
        "threshold": [0.5, 0, 0],
        "left": [1, 0, 0],
        "right": [2, 0, 0],
        "value": [[0], [1], [2]],
    },
}
ODD_VALUES = [None, True, -1, 0, 2, 0.5, 10**30, 1e308, "", "x", "\0", [], [[]], ["a", "a"], {}]
REMOVED = object()


def document(kind="linear", task="classification"):
    predictor = {"kind": kind, "link": "logit", "centre": [0.5, 0.5, 0.5]} | PREDICTORS[kind]
    own = {"classes": ["1", "2"], "class_keys": ["1", "2"], "label_type": "integer"}
    own["costs"] = {"2": 5}
    if task == "regression":
        own, predictor["link"] = {"range": [-9, 9], "tolerance": 1}, "identity"
    columns = [
        {"name": "size", "kind": "number", "unit": "kg", "missing": ["-9"]},
        {"name": "town", "kind": "category", "levels": ["na"], "truth": ["no", "yes"]},
    ]
    target = {"name": "y", "kind": "category" if "classes" in own else "number"}
    part = {"learner": "x", "setting": {}, "sharpness": 2, "inputs": INPUTS, "predictor": predictor}
    schema = {"columns": columns, "target": target, "width": 3, "positions": [0, 1, 2]}
    header = {"format": "eout-model", "version": 1, "task": task}
    return copy.deepcopy(header | own | {"schema": schema, "parts": [part]})


def encoded(file):
    return json.dumps(file).encode()


def fault(content):
    """What goes wrong with this file, other than an InputError."""
    try:
        model = loads(content, "model.json")
        frame = model.predict_table(ROWS)
        assert frame.height == ROWS.height
        to_sql(model, "duckdb")
    except eout.InputError:
        return None
    except Exception as error:
        return repr(error)
    return None


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


def changed(file, path, value):
    holder = file = copy.deepcopy(file)
    for key in path[:-1]:
        holder = holder[key]
    if value is REMOVED:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return encoded(file)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("kind", PREDICTORS)
def test_the_undamaged_files_predict(kind, task):
    model = loads(encoded(document(kind, task)), "model.json")
    frame = model.predict_table(ROWS)
    assert np.isfinite(frame.to_numpy()).all()


def test_a_file_cut_anywhere_is_refused():
    content = encoded(document())
    for length in range(len(content)):
        with pytest.raises(eout.InputError, match="damaged"):
            loads(content[:length], "model.json")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", PREDICTORS)
def test_garbled_bytes_never_crash(kind):
    rng, content = random.Random(0), encoded(document(kind))
    faults = {}
    for _ in range(400):
        at = rng.randrange(len(content))
        noise = rng.choice([b"", rng.randbytes(1), rng.randbytes(4), b"9", b"-", b"\\n", b"]"])
        faults[at, noise] = fault(content[:at] + noise + content[at + rng.randrange(3) :])
    assert {where: found for where, found in faults.items() if found} == {}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "task"), [*((kind, "classification") for kind in PREDICTORS), ("trees", "regression")]
)
def test_no_value_put_anywhere_crashes(kind, task):
    file = document(kind, task)
    # What the files share is tried once.
    own = {"range", "tolerance", "link"} if task == "regression" else {"predictor"}
    faults = {
        (path, repr(value)): fault(changed(file, path, value))
        for path in paths(file)
        if kind == "linear" or own.intersection(path)
        for value in [*ODD_VALUES, REMOVED]
    }
    assert {where: found for where, found in faults.items() if found} == {}


PREDICTOR = ("parts", 0, "predictor")


@pytest.mark.parametrize(
    ("kind", "task", "path", "value"),
    [
        ("trees", "regression", (*PREDICTOR, "left", 0), 0),
        ("trees", "regression", (*PREDICTOR, "right", 0), 3),
        ("trees", "regression", (*PREDICTOR, "roots", 0), -1),
        ("trees", "regression", (*PREDICTOR, "column", 0), 3),
        ("linear", "regression", (*PREDICTOR, "weights", 0), REMOVED),
        ("linear", "regression", (*PREDICTOR, "weights", 0, 0), None),
        ("linear", "regression", (*PREDICTOR, "code"), "print()"),
        ("linear", "regression", ("parts",), []),
        ("linear", "regression", ("parts", 0, "inputs", 0, "knots"), [2, 0]),
        ("linear", "regression", ("parts", 0, "inputs", 0, "column"), "town"),
        ("linear", "classification", ("class_keys",), ["1", "1"]),
        ("linear", "classification", ("costs", "2"), -1),
        ("linear", "classification", ("parts", 0, "sharpness"), 0),
        ("linear", "classification", ("task",), "regression"),
        ("trees", "regression", (*PREDICTOR, "column", 0), 0.5),
        ("trees", "regression", (*PREDICTOR, "column", 0), -2),
        ("kernel", "regression", (*PREDICTOR, "scale", 0), 0),
        ("kernel", "regression", (*PREDICTOR, "gamma"), -1),
        ("kernel", "regression", (*PREDICTOR, "reach"), -1),
        ("linear", "regression", ("range",), [9, -9]),
        ("linear", "regression", ("tolerance",), -1),
        ("linear", "regression", ("schema", "columns", 1, "truth"), ["no"]),
        ("linear", "classification", ("classes",), ["1", "1"]),
        ("linear", "classification", ("class_keys",), ["1", "nan"]),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_file_that_could_only_give_nonsense_is_refused_on_loading(kind, task, path, value):
    with pytest.raises(eout.InputError, match="damaged"):
        loads(changed(document(kind, task), path, value), "model.json")


def test_a_regression_with_one_class_is_refused():
    file = document(task="regression") | {"classes": ["a"], "class_keys": ["a"]}
    with pytest.raises(eout.InputError, match="damaged"):
        loads(encoded(file), "model.json")


def test_the_refusal_is_one_line():
    with pytest.raises(eout.InputError, match=r"\A.*\Z"):
        loads(encoded(document() | {"a\nb": 1}), "model.json")


@pytest.mark.parametrize(
    "content",
    [
        b"[]",
        b"null",
        b"\x80\x04\x95pickle",
        encoded({"format": "other", "version": 1}),
        encoded(document() | {"version": 0}),
        encoded(document()).replace(b"[0.5]", b"[NaN]"),
        encoded(document()).replace(b"[0.5]", b"[1e999]"),
        encoded(document()).replace(b"[0.5]", b"[" + b"9" * 5000 + b"]"),
        encoded(document()).replace(b"[0.5]", b"[" * 100_000 + b"]" * 100_000),
        encoded(document()) * 2,
    ],
    ids=range(10),
)
def test_what_is_no_model_is_refused(content):
    with pytest.raises(eout.InputError, match=r"damaged|not an eout model"):
        loads(content, "model.json")


@pytest.mark.parametrize("command", [["predict", ".", "rows.csv"], ["export", ".", "--to", "sql"]])
def test_a_newer_file_asks_for_an_upgrade_whatever_it_holds(cli, command):
    ROWS.write_csv("rows.csv")
    Path("model.json").write_bytes(encoded(document() | {"version": VERSION + 1, "parts": 7}))
    result = cli(*command)
    assert (result.status, result.out) == (2, "")
    assert "Upgrade eout" in result.err


def test_a_file_over_the_limit_is_refused():
    Path("model.json").touch()
    os.truncate("model.json", LARGEST_FILE + 1)
    with pytest.raises(eout.InputError, match="512 MB"):
        eout.load("model.json")
