"""What programs and stored files rely on.

`surface.json` may only grow, and a file in `models/` is never rewritten. To pin something new, run
these tests once with EOUT_PIN=1, and commit what that adds.
"""

import dataclasses
import inspect
import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.cli.app import COMMANDS, build
from eout.learners.registry import LEARNERS
from eout.model.storage import dumps

HERE = Path(__file__).parent
PINNING = os.environ.get("EOUT_PIN") == "1"
# A model's inner form is private; its file is the stable one.
INNER = {
    f"eout.Model.{name}"
    for name in (
        *("apply", "class_costs", "class_keys", "decision", "explained", "label_type"),
        *("never_negative", "parts", "positive", "schema", "spellings", "tabulate", "usual"),
    )
}


def generated(task):
    rng = np.random.default_rng(0)
    debt, income, luck = rng.normal(size=(3, 60)).round(2)
    town = rng.choice(["Leeds", "York", "Hull"], 60)
    risk = (2 * debt - income + (town == "Hull") + luck / 2).round(2)
    y = {
        "numbers": risk,
        "amounts": np.exp(risk / 2).round(2),
        "two": np.where(risk > 0, "yes", "no"),
        "three": np.searchsorted([-1, 1], risk),
    }[task]
    table = pl.DataFrame({"debt": debt, "income": income, "town": town, "y": y})
    return table.with_columns(pl.when(pl.col("income") < 1.2).then("income"))


def arguments(path, function):
    for position, one in enumerate(inspect.signature(function).parameters.values()):
        if one.name != "self" and not one.name.startswith("_"):
            place = "" if one.kind is one.KEYWORD_ONLY else f"{position}: "
            default = "" if one.default is one.empty else f"={one.default!r}"
            yield f"{path}({place}{one.name}{default})"


def python_names():
    for module in (eout, eout.theory):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(value):
                yield from arguments(path, value)
            elif inspect.isclass(value) and not issubclass(value, Exception):
                yield from class_names(path, value)


def class_names(path, kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    if not fields or issubclass(kind, eout.theory.HypothesisSet):
        yield from arguments(path, kind)
    own = [vars(base) for base in kind.__mro__ if base.__module__.startswith("eout")]
    for name in {*fields, *(name for members in own for name in members)}:
        routing = name.startswith("set_") and name.endswith("_request")
        if not (name.startswith("_") or routing or f"{path}.{name}" in INNER):
            yield f"{path}.{name}"
            if inspect.isfunction(method := getattr(kind, name, None)):
                yield from arguments(f"{path}.{name}", method)


def commands(app=None, path="eout"):
    """Every command that runs something, with its words."""
    if app is None:
        for name in COMMANDS:
            yield from commands(build(name)[name], f"eout {name}")
    elif app.default_command is not None:
        yield path, app
    else:
        for name in app:
            if not name.startswith("-"):
                yield from commands(app[name], f"{path} {name}")


def options():
    defaults = build().default_parameter
    for path, app in commands():
        for argument in app.assemble_argument_collection(default_parameter=defaults):
            if not argument.children:
                yield from (f"{path} {name}" for name in argument.names)


def keys(path, value):
    if isinstance(value, list):
        for item in value:
            yield from keys(f"{path}[]", item)
    elif isinstance(value, dict) and not path.endswith(("costs", "settings[]", "versions")):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(f"{path}.{key}", item)


RUNS = [
    "fit two.csv --target y --models logistic --no-report --max-error 0.99",
    "fit numbers.csv --target y --models ridge --no-report --no-certify --out explored",
    "certify fresh.csv --model eout-out",
    "certify pairs.csv --target y --pred a --pred b",
    "plan --max-error 0.05 --expected-error 0.03",
    "inspect two.csv --target y",
    "theory bound --n 1000 --vc-dimension 3 --epsilon 0.1 --e-in 0.1",
    "theory growth intervals --n 4",
    "theory separable plane.csv",
    "theory pla plane.csv --test plane.csv --pocket",
    "theory risk plane.csv --max-degree 2",
    "theory simulate coins --runs 10",
    "theory simulate gap rays --runs 10",
    "theory simulate bias-variance --runs 10",
]


def json_keys(cli):
    two = generated("two")
    two.write_csv("two.csv")
    two.head(30).write_csv("fresh.csv")
    two.select("debt", y=pl.col("debt") > 0).write_csv("plane.csv")
    two.select("y", a="y", b=pl.lit("no")).write_csv("pairs.csv")
    generated("numbers").write_csv("numbers.csv")
    for run in RUNS:
        name = next(path for path, _ in commands() if f"eout {run}".startswith(path))
        yield from keys(f"{name} --json ", json.loads(cli(*run.split(), "--json").out))


def test_the_public_surface_is_the_pinned_one(cli):
    file, found = HERE / "surface.json", {*python_names(), *options(), *json_keys(cli)}
    pinned = set(json.loads(file.read_text())) if file.exists() else set()
    if PINNING:
        pinned |= found
        file.write_text(json.dumps(sorted(pinned), indent=0) + "\n")
    assert not pinned - found, "a released name is gone"
    assert not found - pinned, "something is public that was never pinned"


@pytest.mark.parametrize("words", ["eout", *(path for path, _ in commands())])
def test_every_help_has_an_example(cli, words):
    assert "Example" in cli(*words.split()[1:], "--help").out


FITS = {
    f"{learner.name}-{task}": (task, {"models": learner.name, "select": "none"})
    for learner in LEARNERS
    for task, able in (
        ("two", learner.classifies),
        ("amounts" if learner.name.startswith("log_") else "numbers", learner.regresses),
    )
    if able
} | {
    "logistic-three-costs": ("three", {"models": "logistic", "cost": {2: 4}}),
    "boosted-three": ("three", {"models": "boosted"}),
    "ridge-range": ("numbers", {"models": "ridge", "range": (-9, 9)}),
    "average-two": ("two", {"models": "qda,kernel,boosted,forest"}),
}
NEW_ROWS = pl.DataFrame(
    {
        "debt": [-1.5, 0.1, 0.4, None, 30.0],
        "income": [0.3, None, -0.8, 0.5, -2.0],
        "town": ["Leeds", " HULL", "York", "Paris", None],
    }
)


@pytest.mark.filterwarnings("ignore:.*(never saw|is blank in|outside its training range)")
@pytest.mark.parametrize("name", FITS)
def test_a_stored_model_predicts_what_it_did(name):
    file, answers = HERE / f"models/{name}.json", HERE / f"models/{name}.answers.json"

    def predictions():
        model = eout.load(file)
        chances = model.predict_proba(NEW_ROWS).ravel().tolist() if model.has_probabilities else []
        values = model.predict(NEW_ROWS).tolist()
        return [values, chances] if model.classes else [[], values]

    if PINNING and not file.exists():
        task, settings = FITS[name]
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(dumps(eout.fit(generated(task), "y", **settings).model))
        answers.write_text(json.dumps(predictions()) + "\n")
    (labels, numbers), stored = predictions(), json.loads(answers.read_text())
    assert labels == stored[0]
    assert numbers == pytest.approx(stored[1], rel=1e-9)
