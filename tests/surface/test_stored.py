"""Every file that a release stored opens whole, and one from a later release is refused.

`stored/<version>/` holds what that release wrote (see `store.py`), and `models/` holds the models
of 1.0.0. None of them is ever rewritten.
"""

import json
import re
import shutil
from pathlib import Path
from typing import get_args

import msgspec
import polars as pl
import pytest

import eout
from eout.features.inputs import Input
from eout.labelling.folder import read_drawing
from eout.learners.registry import LEARNERS
from eout.model.decisions import Decision
from eout.model.predictors import KINDS
from eout.model.storage import dumps
from eout.monitoring.record import load as load_record
from tests.surface.reading import READERS, STORED

FIRST_MODELS = sorted(
    path for path in STORED.with_name("models").glob("*.json") if "answers" not in path.name
)
MODELS = [*FIRST_MODELS, *sorted(STORED.glob("*/models/*.json"))]
ANSWERS = {
    (file.parent.name, path): answers
    for file in sorted(STORED.glob("*/answers.json"))
    for path, answers in json.loads(file.read_bytes()).items()
}
RELEASES = sorted(folder.name for folder in STORED.iterdir())
FIRST_ROWS = pl.DataFrame(
    {
        "debt": [-1.5, 0.1, 0.4, None, 30.0],
        "income": [0.3, None, -0.8, 0.5, -2.0],
        "town": ["Leeds", " HULL", "York", "Paris", None],
    }
)


def copy_of(release):
    shutil.copytree(STORED / release, ".", dirs_exist_ok=True)


def named(path):
    return path.relative_to(STORED.parent).as_posix()


def leaves(value, path=""):
    """Every plain value in a JSON document, under its path, and the length of every list."""
    if not isinstance(value, dict | list):
        return {path: value}
    found = {} if isinstance(value, dict) else {path: len(value)}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(item, f"{path}/{key}")
    return found


def assert_nothing_lost(file, written_again):
    stored, kept = leaves(json.loads(file.read_bytes())), leaves(json.loads(written_again))
    del stored["/version"]
    assert {path: kept.get(path) for path in stored} == stored


def test_this_version_has_stored_its_files():
    assert eout.__version__ in RELEASES, "run python tests/surface/store.py"


def test_the_stored_models_hold_every_learner_predictor_input_and_rule():
    models = [eout.load(file) for file in MODELS]
    parts = [part for model in models for part in model.parts]
    assert {part.learner for part in parts} >= {learner.name for learner in LEARNERS}
    assert {part.predictor.kind for part in parts} == set(KINDS)
    assert {type(entry) for part in parts for entry in part.inputs} == set(get_args(Input))
    rules = [model.decision for model in models if model.decision]
    assert {rule.kind for rule in rules} == set(get_args(Decision.__annotations__["kind"]))
    assert any(len(rule.scales) > 1 for rule in rules)
    assert any(part.weight != 1 for part in parts)


@pytest.mark.filterwarnings("ignore:.*(never saw|is blank in|outside its training range)")
@pytest.mark.parametrize("file", FIRST_MODELS, ids=named)
def test_a_model_of_the_first_release_predicts_what_it_did(file):
    model = eout.load(file)
    labels, numbers = json.loads(file.with_suffix(".answers.json").read_bytes())
    values = model.predict(FIRST_ROWS).tolist()
    chances = model.predict_proba(FIRST_ROWS).ravel().tolist() if model.has_probabilities else []
    assert (values if model.classes else []) == labels
    assert (chances if model.classes else values) == pytest.approx(numbers, rel=1e-9)


@pytest.mark.parametrize(("release", "path"), ANSWERS)
def test_a_stored_model_sheet_or_record_gives_the_answers_that_it_did(release, path):
    copy_of(release)
    stored = leaves(ANSWERS[release, path])
    found = leaves(READERS[Path(path).parent.name](Path(path)))
    near = {key: pytest.approx(x, rel=1e-9) for key, x in stored.items() if isinstance(x, float)}
    assert {key: found.get(key) for key in stored} == stored | near


@pytest.mark.parametrize("file", MODELS, ids=named)
def test_a_stored_model_opens_whole(file):
    assert_nothing_lost(file, dumps(eout.load(file)))


@pytest.mark.parametrize("file", sorted(STORED.glob("*/labelling/*/labelling.json")), ids=named)
def test_the_record_of_a_sheet_opens_whole(file):
    assert_nothing_lost(file, msgspec.json.encode(read_drawing(file.parent)))


@pytest.mark.parametrize("file", sorted(STORED.glob("*/monitoring/*/record.json")), ids=named)
def test_a_monitoring_record_opens_whole(file):
    assert_nothing_lost(file, msgspec.json.encode(load_record(file.parent)))


@pytest.mark.parametrize("release", RELEASES)
class TestAStoredResult:
    @pytest.fixture
    def stored(self, release):
        copy_of(release)
        return json.loads(Path("fit/result.json").read_bytes())

    def test_remembers_that_its_holdout_was_spent(self, stored):
        command = stored["provenance"]["command"]
        result = eout.fit(
            "training.csv", "y", models="lda", id="case" if "--id" in command else None
        )
        result.save("fit", report=False)
        assert "repeated_look" in [finding.code for finding in result.findings]
        digests = [look["model_digest"] for look in result.to_dict()["looks"]]
        assert digests == [stored["model"]["digest"], result.model.digest]

    def test_knows_its_training_rows_in_another_order(self, stored):
        with pytest.raises(eout.InputError, match=r"fresh rows|trained|fitted"):
            eout.certify_table(pl.read_csv("training.csv").reverse(), model="fit")

    def test_gives_monitoring_its_limit_and_its_holdout(self, stored):
        status = eout.monitor("fit", "next-batch.csv", out="watched")
        assert (status.error.limit, status.error.certified) == (
            stored["certificate"]["upper"],
            True,
        )
        if "reference" in stored:
            counted = {watch.n_reference for watch in load_record("watched").drift}
            assert counted == {stored["reference"]["n"]}


@pytest.mark.parametrize("file", sorted(STORED.glob("*/certify/result.json")), ids=named)
def test_a_stored_certification_is_known_as_such_and_replaced(file):
    shutil.copytree(file.parent, "certify")
    eout.certify_table(
        pl.DataFrame({"y": ["no", "yes"], "c": "no"}), "y", pred=["c"], out="certify"
    )
    assert json.loads(Path("certify/result.json").read_bytes())["best"] == "c"


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("fit/model.json", "predict fit new-rows.csv"),
        ("fit/result.json", "fit training.csv --target y --out fit"),
        ("fit/result.json", "certify next-batch.csv --model fit"),
        ("fit/result.json", "label next-batch.csv --model fit --budget 10 --out sheet"),
        ("fit/result.json", "monitor fit next-batch.csv"),
        ("certify/result.json", "certify next-batch.csv --model fit --out certify"),
        ("labelling/judged/labelling.json", "certify labelling/judged"),
        ("monitoring/quiet/record.json", "monitor fit next-batch.csv --out monitoring/quiet"),
    ],
)
def test_a_file_of_a_later_format_is_refused_and_left_as_it_is(cli, file, command):
    copy_of(eout.__version__)
    later = re.sub(
        rb'"version": ?\d+', b'"version": 99, "new": 1', Path(file).read_bytes(), count=1
    )
    Path(file).write_bytes(later)
    run = cli(*command.split())
    assert run.status == 2
    assert re.fullmatch(rf"error: {file} has .*format 99, but .* Upgrade eout\.\n", run.err)
    assert Path(file).read_bytes() == later
