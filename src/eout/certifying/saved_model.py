"""`certify --model`: the answers of a saved model on a table, which may be streamed."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from eout.applying.fresh import Trained, not_fresh, predict_fresh
from eout.certifying.answers import Answers, completed
from eout.errors import InputError
from eout.holdout.origin import outcomes_digest
from eout.measures.options import ClaimOptions
from eout.measures.positive import positive_class
from eout.measures.registry import loss_for
from eout.model.model import Model, rule_of
from eout.results import Finding
from eout.source.source import Source
from eout.table.cells import Cells
from eout.table.labels import codes_of
from eout.table.names import match_names
from eout.table.schema import Schema, locate_columns, read_with_schema
from eout.text import counted, listed, quoted

NAME = "model"


def answers_of_saved(
    trained: Trained,
    source: Source,
    target: str | None,
    options: ClaimOptions,
) -> Answers:
    """Apply the model to a table. Its own target, groups and loss are used unless overridden."""
    model = trained.model
    if options.task not in (None, model.task):
        raise InputError(f"{trained.name} is a {model.task} model. Leave --task out.")
    if not (options.cost or options.names_regression):
        costs = model.costs if set(options.guarantee or ()) <= {"coverage"} else None
        options = replace(options, cost=costs, tolerance=model.tolerance, range=model.range)
    head, groups = source.head, options.groups
    if target is None:
        target = locate_columns(head, model.schema, [*model.features, model.target])[0][
            model.target
        ]
    if groups is None and model.groups is not None:
        groups = match_names([model.groups], head.columns).get(model.groups)
        if groups is None:
            raise InputError(
                f"{head.name} has no column {quoted(model.groups)}, which tied the model's "
                "training rows together. Add it, or give --groups a column that does the same "
                "here: a row number will do if the rows are independent."
            )
    target, groups = head.column(target), groups and head.column(groups)
    columns = [target, groups or target, *map(head.column, options.by)]
    fresh = predict_fresh(trained, source, columns)
    cells, chances = fresh.cells, fresh.probabilities
    truth, notes = _read_target(cells, target, model)
    if model.task == "regression":
        answers = Answers(truth.to_numpy(), {}, {}, loss_for(model.task, options))
    else:
        answers = _classes(truth, model, options, cells.name)
    answers = replace(
        answers,
        predicted={NAME: fresh.values},
        digests={NAME: str(model.digest)},
        findings=(*fresh.findings, *notes, *answers.findings),
        stored=None if options.guarantee or options.threshold is not None else rule_of(model),
    )
    if chances is not None:
        # Labels that the model never saw have no probability.
        chances = np.pad(chances, ((0, 0), (0, len(answers.classes) - len(model.classes))))
        scores = {} if answers.positive is None else {NAME: chances[:, answers.positive]}
        answers = replace(answers, probabilities={NAME: chances}, scores=scores)
    answers = completed(answers, cells, target, replace(options, groups=groups))
    # Where the model's columns have few values, prints cannot tell old rows from new ones.
    held = None if trained.origin is None else trained.origin.held
    spent = held.outcomes if held is not None and held.shaped_model else None
    if spent and spent == outcomes_digest(answers.truth, answers.predicted[NAME]):
        raise not_fresh(source, "has the same outcomes as the hold-out that shaped this model")
    return answers


def _read_target(cells: Cells, name: str, model: Model) -> tuple[pl.Series, tuple[Finding, ...]]:
    """A column of another name, read as the model's target was."""
    schema = Schema((), msgspec.structs.replace(model.schema.target, name=name))
    typed = read_with_schema(replace(cells, notes=()), schema, with_target=True)
    return typed.frame[name], typed.findings


def _classes(keys: pl.Series, model: Model, options: ClaimOptions, table: str) -> Answers:
    known = list(model.class_keys)
    unseen = keys.filter(~keys.is_in(known)).drop_nulls()
    new = unseen.unique().sort().to_list()
    shown = listed([quoted(key, 30) for key in new], most=3)
    if 0 < len(unseen) == keys.count():
        raise InputError(
            f"{table}, column {quoted(keys.name)} ({shown}) shares no label with the model "
            f"({listed([quoted(label, 30) for label in model.classes], most=3)}). "
            "Name the right column with --target, or write it in the model's labels."
        )
    # The model's own costs may name a label that only its hold-out had.
    costed = sorted(set(model.costs or ()).difference(known, new))
    loss = loss_for(model.task, options, [*known, *new, *costed], model.schema.target.label_key)
    message = (
        f"{quoted(keys.name)} has a label that the model never saw ({shown}) in "
        f"{counted(len(unseen), 'row')}: counted as wrong."
    )
    findings = (Finding("unknown_label", keys.name, message),) if new else ()
    given = model.positive if options.positive is None else options.positive
    positive = positive_class(given, known, model.schema.target.label_key, loss.costs)
    truth = codes_of(keys, [*known, *new])
    return Answers(truth, {}, {}, loss, (*model.classes, *new), findings, positive=positive)
