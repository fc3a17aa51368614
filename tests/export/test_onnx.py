"""The ONNX graph gives eout's own predictions in onnxruntime."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

import eout
from eout.export.onnx.file import to_onnx
from eout.features.inputs import DateInput, LevelInput, NumberInput, numbers
from eout.learners.registry import DEFAULT, DEFAULT_IF_SKEWED, named
from eout.model.model import Model, Part
from eout.model.predictors import Linear, Trees
from eout.model.storage import dumps
from eout.table.labels import as_text
from eout.table.schema import Schema
from eout.table.typed.types import ColumnType
from tests.export.loans import fitted, new_rows
from tests.model import made

# The rows are odd on purpose, and `predict_table` warns of that.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def session_of(content):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options)


def run(model, frame):
    content = to_onnx(model).content
    onnx.checker.check_model(content, full_check=True)
    session, feed = session_of(content), {}
    for column in model.schema.columns:
        cells = frame[column.name]
        if column.kind in ("category", "text"):
            feed[column.name] = np.array(as_text(cells).fill_null("").to_list(), object)
        else:
            feed[column.name] = numbers(cells if column.kind == "date" else cells.cast(float))
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def assert_agrees(model, frame):
    expected = model.predict_table(frame)
    found = run(model, frame)
    if model.has_probabilities:
        names = (f"probability_{label}" for label in model.classes)
        found |= zip(names, found.pop("probabilities").T, strict=True)
    assert set(found) == set(expected.columns)
    for wanted in expected:
        if wanted.dtype == pl.Float64:
            np.testing.assert_allclose(found[wanted.name], wanted, rtol=1e-10, atol=1e-12)
        else:
            assert found[wanted.name].tolist() == wanted.to_list()
    return expected


@pytest.mark.parametrize(
    ("learner", "target"),
    [
        *(
            (name, "three")
            for name in (*DEFAULT, "forest", "naive_bayes")
            if named(name).classifies
        ),
        *((name, "two") for name in ("boosted", "scorecard", "stump", "tree")),
        *((name, "amount") for name in ("kernel", *DEFAULT_IF_SKEWED)),
    ],
)
def test_a_fitted_model_agrees_on_missing_cells_and_unseen_levels(learner, target):
    assert_agrees(fitted(learner, target), new_rows())


def numbering(column, entry):
    """A model whose answer tells every block of the input apart."""
    weights = np.sqrt(np.arange(2.0, entry.width + 2))[:, None]
    part = Part("x", {}, (entry,), Linear("identity", np.zeros(1), np.zeros(entry.width), weights))
    return Model("regression", Schema((column,), ColumnType("y", "number")), (part,))


def assert_reads_alike(column, keys, cells):
    model = numbering(column, LevelInput("x", tuple(keys), missing=True))
    return assert_agrees(model, pl.DataFrame({"x": cells}))["prediction"]


WORDS = ["McDonald's", "New York", "São Paulo", "ΟΔΟΣ", "οδοσ", "İzmir", "Straße", "ⅢA", "5 m²"]
WORDS += ["北京（朝阳）", "한국", "ガス", "a.b|c*[d]\\", "38℃", "½", "ﬁne", "😀", "2024-01-31"]


def test_every_spelling_of_a_word_is_its_level():
    column, words = ColumnType("x", "category"), pl.Series(WORDS)
    keys = column.keys(words)
    forms = [words, keys, words.str.to_uppercase(), words.str.normalize("NFD")]
    forms.append("\ufeff " + words.str.replace(" ", "\u00a0\t") + "\u3000\n")
    others = [
        "ＮＥＷ York",
        "ｶﾞｽ",
        "NewYork",
        "new york x",
        "aXb|c*[d]\\",
        "N/A",
        " ",
        "#ref!",
        None,
    ]
    found = assert_reads_alike(column, keys, pl.concat([*forms, pl.Series(others)]))
    assert found[: len(WORDS)].n_unique() == len(WORDS)


NUMBERS = [
    f"{sign}{zeros}{number}"
    for sign in ("", "+", "-")
    for zeros in ("", "0", "00")
    for number in (
        *("0", "0.0", ".0", "7", "7.", "7.0", "7,0", "7,00", "7,000", "7,0000", "70", "７"),
        *("2.5", "2,5", "2,50", "2,500", "2.500", ".125", "0,125", "0,1250", ",125", "0.00001"),
    )
]


@pytest.mark.parametrize(
    ("style", "keys"),
    [
        ({}, ["0", "7", "-7", "2.5", "0.125", "1e-05", "7,000"]),
        ({"codes": "padded"}, ["0", "7", "07", "007", "2.5", "02.5", "-7"]),
        ({"codes": "padded", "digits": 3}, ["000", "007", "070", "2.5"]),
        ({"codes": "exact"}, ["7", "7.0", "2.5", "2.500"]),
        ({"missing": ("7", "-"), "levels": ("na",)}, ["70", "na"]),
        ({"truth": ("n", "yes")}, ["n", "yes"]),
    ],
)
def test_numbers_codes_and_answers_are_the_levels_that_eout_reads(style, keys):
    cells = [*NUMBERS, "1e-05", "NA", "-", ".", "TRUE", "No", "1.0", "Wahr"]
    assert_reads_alike(ColumnType("x", "category", **style), keys, cells)


def test_a_thousand_levels_are_told_apart_and_the_limit_on_spellings_is_stated():
    keys, column = [f"district {i} east" for i in range(1000)], ColumnType("x", "category")
    cells = [*(key.title() for key in keys), "district 1000 east", "ＤISTRICT  ５ east"]
    assert assert_reads_alike(column, keys, cells).n_unique() == 1001
    (finding,) = to_onnx(numbering(column, LevelInput("x", tuple(keys)))).findings
    assert finding.code == "onnx_spellings"


def test_the_calendar_holds_across_centuries_and_on_the_hour():
    hours = np.arange("1599-12-25", "2401-01-05", 211, "datetime64[h]").astype("datetime64[us]")
    ends = np.array([f"{year}-12-31" for year in (1600, 1900, 2000, 2024)], "datetime64[us]")
    entry = DateInput("x", ("day_of_year", "weekday", "hour"), ((), (), ()), missing=True)
    frame = pl.DataFrame({"x": np.append(hours, ends)})
    assert_agrees(numbering(ColumnType("x", "date"), entry), pl.concat([frame, frame.clear(1)]))


def test_a_threshold_is_exact_and_codes_and_infinities_are_missing():
    arrays = [0, -1, -1], [0.1, 0, 0], [1, -1, -1], [2, -1, -1], [[0], [1 / 3], [2 / 3]]
    stump = Trees("identity", np.zeros(1), np.ones(1), np.zeros(1, int), *map(np.array, arrays))
    model = numbering(ColumnType("x", "number", missing=("-999",)), NumberInput("x"))
    model = replace(model, parts=(replace(model.parts[0], predictor=stump),))
    frame = pl.DataFrame({"x": [0.1, np.nextafter(0.1, 1), -998, -999, -np.inf, None]})
    assert (3 * assert_agrees(model, frame)["prediction"]).to_list() == [1, 2, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("label_type", "keys"),
    [("integer", ("0", "5")), ("number", ("0.5", "2")), ("boolean", ("false", "true"))],
)
def test_labels_have_the_type_that_predict_gives(label_type, keys):
    model = made.model([made.part("linear", 2)], 2, label_type=label_type)
    model = replace(model, classes=keys, class_keys=keys)
    assert_agrees(model, made.rows())
    assert run(model, made.rows())["prediction"].dtype == model.labels.dtype


@pytest.mark.parametrize("n", [0, 1])
def test_an_average_with_a_constant_part_takes_one_row_or_none(n):
    constant = Linear("logit", np.array([0.0, 1, 2]), np.empty(0), np.empty((0, 3)))
    parts = [Part("x", {}, (), constant), *(made.part(x, 3) for x in ("kernel", "trees"))]
    assert_agrees(made.model(parts, 3), made.rows()[:n])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_that_overflow_are_decided_as_eout_decides_them(n_classes):
    frame = made.rows()[:3].with_columns(income=pl.Series([1e308, -1e308, 50.0]))
    assert_agrees(made.model([made.part("linear", n_classes)], n_classes), frame)


@pytest.mark.parametrize("name", ["_0", "prediction"])
def test_a_column_may_have_any_name_but_an_outputs(name):
    model = numbering(ColumnType(name, "number"), NumberInput(name))
    if name == "prediction":
        with pytest.raises(eout.InputError, match="Rename it"):
            to_onnx(model)
    else:
        assert_agrees(model, pl.DataFrame({name: [1.0, 2.0]}))


def test_a_model_of_no_column_is_refused():
    constant = Linear("identity", np.ones(1), np.empty(0), np.empty((0, 1)))
    with pytest.raises(eout.InputError, match="--keep"):
        to_onnx(made.model([Part("x", {}, (), constant)], 0))


def test_the_command_writes_a_file_that_names_its_model_and_classes(cli, monkeypatch):
    Path("model.json").write_bytes(dumps(made.model([made.part("linear", 2)], 2)))
    words = ["export", ".", "--to", "onnx", "--out"]
    assert 'Give "seen" as days since 1970' in cli(*words, "m.onnx").err
    facts = session_of("m.onnx").get_modelmeta().custom_metadata_map
    assert facts["model_digest"] == eout.load(".").digest
    assert json.loads(facts["classes"]) == ["Bad", "good"]
    assert "--out model.onnx" in cli(*words[:-1]).err
    assert "the model itself" in cli(*words, "model.json").err
    assert "--to onnx" in cli("export", ".", "--out", "m.onnx").err
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install onnx" in cli(*words, "m.onnx").err
