"""The names, options, JSON keys and output columns that programs rely on.

`surface.json` may only grow. To pin something new, run these tests once with EOUT_PIN=1, and commit
what that adds.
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
from eout.measures.options import GUARANTEES
from eout.measures.registry import OFFERED
from tests.surface.reading import STORED, fill_sheet
from tests.surface.tables import generated, judged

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


def arguments(path, function):
    position = 0
    for one in inspect.signature(function).parameters.values():
        by_keyword = one.kind is one.KEYWORD_ONLY
        if one.name != "self" and not one.name.startswith("_"):
            place = "" if by_keyword else f"{position}: "
            default = "" if one.default is one.empty else f"={one.default!r}"
            yield f"{path}({place}{one.name}{default})"
        position += not by_keyword


def python_names():
    for module in (eout, eout.theory):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(value):
                yield from arguments(path, value)
            elif inspect.isclass(value) and not issubclass(value, Exception):
                yield from class_names(path, value)
    for name in ("certify_table", "label", "monitor"):
        returned = inspect.signature(getattr(eout, name)).return_annotation
        yield from class_names(f"eout.{name}()", returned)


def fitted_attributes():
    """What each estimator has learned, under scikit-learn's convention of a final underscore."""
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = (X[:, 0] > 0).astype(int)
    given = {
        "AutoClassifier": {"models": "lda"},
        "AutoRegressor": {"models": "ridge"},
        "MutualInfoSelector": {"estimator": eout.Ridge()},
        "SequentialSelector": {"estimator": eout.Ridge()},
    }
    for name in eout.__all__:
        if hasattr(kind := getattr(eout, name), "get_params"):
            learned = vars(kind(**given.get(name, {})).fit(X, y))
            yield from (f"eout.{name}.{x}" for x in learned if x[0] != "_" and x[-1] == "_")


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
                yield from (f"{path} {argument.name} {x}" for x in argument.get_choices() or ())
    yield from (f"eout fit --models {learner.name}" for learner in LEARNERS)
    yield from (f"eout fit --measure {measure.name}" for measure in OFFERED)
    yield from (f"eout fit --guarantee {name}" for name in GUARANTEES)


# The keys of these objects are the user's labels or columns, or the names of settings or libraries.
FREE_KEYS = ("costs", "settings[]", "versions", "positions", "reference.columns", "monotone")


def keys(path, value):
    if isinstance(value, list):
        for item in value:
            yield from keys(f"{path}[]", item)
    elif isinstance(value, dict) and not path.endswith(FREE_KEYS):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(f"{path}.{key}", item)


RUNS = [
    "fit two.csv --target y --models logistic --no-report --max-error 0.99",
    "fit numbers.csv --target y --models ridge --no-report --no-certify --out explored",
    "fit more.csv --target y --models logistic --no-report --out claimed --id case --by town "
    "--positive no --measure recall --measure auc --require auc=0.99 --guarantee recall=0.5 "
    "--monotone debt=up --penalty 0",
    "fit two.csv --target y --models logistic --no-report --out tested --test fresh.csv "
    "--threshold 0.4 --by town --measure precision",
    "fit more.csv --target y --models lda --no-report --out timed --time case --test-from 150 "
    "--guarantee error=0.3",
    "fit numbers.csv --target y --models ridge --no-report --out ranged --guarantee coverage=0.5",
    "fit three.csv --target y --models lda --no-report --out sets --guarantee coverage=0.5",
    "certify fresh.csv --model eout-out",
    "certify fresh.csv --model claimed --by town --require recall=0.5 --out certified",
    "certify scores.csv --target y --score a --score b --by town --require auc=0.5",
    "certify scores.csv --target y --score a --guarantee recall=0.5",
    "certify scores.csv --correct a --correct b",
    "label pool.csv --model eout-out --budget 20 --out sheet",
    "certify sheet",
    "label pool.csv --pred a --score score --judge judge --stop-early --budget 20 --out early",
    "certify early",
    "label pool.csv --pred a --pred b --budget 20 --out duel",
    "certify duel",
    "label pool.csv --model eout-out --for training --budget 20 --out lesson",
    "label pool.csv --pred a --budget 500 --out whole",
    "monitor eout-out worse.csv",
    "monitor eout-out worse.csv",  # A repeated batch is a finding.
    "certify pairs.csv --target y --pred a --pred b",
    "plan --max-error 0.05 --expected-error 0.03",
    "plan --max-error 0.05 --expected-error 0.03 --class-share 0.1",
    "inspect two.csv --target y",
    "inspect pool.csv",
    "theory bound --n 1000 --vc-dimension 3 --epsilon 0.1 --e-in 0.1",
    "theory growth intervals --n 4",
    "theory separable plane.csv",
    "theory pla plane.csv --test plane.csv --pocket",
    "theory pla plane.csv --test plane.csv --pocket --cost true=3 --runs 2",
    "theory growth intervals --points 0 --list",
    "theory explore --out explorer.html",
    "theory risk plane.csv --max-degree 2",
    "theory simulate coins --runs 10",
    "theory simulate gap rays --runs 10",
    "theory simulate bias-variance --runs 10",
    "theory simulate free-lunch --bits 2 --n 2 --runs 10",
    "theory simulate ghost --n 20 --runs 10",
    "theory simulate posterior --runs 10",
]


def write_tables():
    two, pool = generated("two"), judged(200, 2)
    tables = {
        "two": two,
        "three": generated("three"),
        "numbers": generated("numbers"),
        "more": generated("two", 200).with_row_index("case"),
        "fresh": generated("two", seed=1),
        "worse": generated("two", 200, 3).with_columns(y=pl.col("y").reverse(), town=pl.lit("Ayr")),
        "plane": two.select("debt", y=pl.col("debt") > 0),
        "pairs": two.select("y", a="y", b=pl.lit("no")),
        "scores": pool.select("y", "town", a="score", b=pl.col("score").reverse()),
        "pool": pool.drop("y").with_columns(note=pl.lit("=1+1")),  # A formula is a finding.
        "pool-labels": pool.select("y"),
    }
    for name, table in tables.items():
        table.write_csv(f"{name}.csv")


def outputs(cli):
    """The keys that the commands print, and the columns of the tables that they write."""
    write_tables()
    for run in RUNS:
        name = next(path for path, _ in commands() if f"eout {run}".startswith(path))
        done = cli(*run.split(), "--json")
        assert done.out, (run, done.err)
        yield from keys(f"{name} --json ", json.loads(done.out))
        if name == "eout label":
            fill_sheet(Path(run.split()[-1]))
    given = {"case", *pl.read_csv("pool.csv").columns}
    for folder in ("eout-out", "claimed", "timed", "ranged", "sets"):
        cli("predict", folder, "more.csv", "--reasons", 1, "--out", f"{folder}/predicted.csv")
    cli("export", STORED / "1.1.0/models/scorecard-two.json", "--to", "scorecard", "--out", "card")
    cli("fit", "two.csv", "--target", "y", "--models", "scorecard", "--no-report", "--out", "sc")
    cli("predict", "sc", "more.csv", "--out", "sc/predicted.csv")
    for name, pattern in {
        "fit": "*/holdout.csv",
        "predict": "*/predicted.csv",
        "label": "*/to_label.csv",
    }.items():
        columns = {column for file in Path().glob(pattern) for column in pl.read_csv(file).columns}
        yield from (f"eout {name} writes {column}" for column in columns - given)
    yield from (f"eout export --to scorecard writes {x}" for x in pl.read_csv("card").columns)


def test_the_public_surface_is_the_pinned_one(cli):
    file = HERE / "surface.json"
    found = {*python_names(), *fitted_attributes(), *options(), *outputs(cli)}
    pinned = set(json.loads(file.read_text())) if file.exists() else set()
    if PINNING:
        pinned |= found
        file.write_text(json.dumps(sorted(pinned), indent=0) + "\n")
    assert not pinned - found, "a released name is gone"
    assert not found - pinned, "something is public that was never pinned"


@pytest.mark.parametrize("words", ["eout", *(path for path, _ in commands())])
def test_every_help_has_an_example(cli, words):
    assert "Example" in cli(*words.split()[1:], "--help").out
