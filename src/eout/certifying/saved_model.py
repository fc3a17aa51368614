"""What `eout certify` needs of a table that may be streamed: a few values for each row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import polars as pl

from eout.applying.application import Application, Applied
from eout.arrays import Array
from eout.certifying.answers import Answers, completed
from eout.errors import InputError
from eout.holdout.fingerprints import Fingerprints
from eout.holdout.looks import Origin, origin_of
from eout.measures.options import ClaimOptions
from eout.measures.positive import positive_class
from eout.measures.registry import loss_for
from eout.model.model import Model
from eout.results import Finding
from eout.source.source import Source, kept
from eout.table.cells import Cells
from eout.table.labels import codes_of
from eout.table.names import match_names
from eout.table.schema import Schema, locate_columns, read_with_schema
from eout.text import counted, listed, quoted

NAME = "model"


def answers_of_saved(
    path: str,
    model: Model,
    source: Source,
    target: str | None,
    options: ClaimOptions,
) -> Answers:
    """Apply the model to a table. Its own target, groups and loss stand unless others are named."""
    if options.task not in (None, model.task):
        raise InputError(f"{path} is a {model.task} model. Leave --task out.")
    if not (options.cost or options.names_regression):
        costs = None if options.guarantee else model.costs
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
    origin = origin_of(path, model.digest)
    prints = origin.fingerprints if origin else None
    columns = [target, groups or target, *map(head.column, options.by)]
    values, chances, cells, matches, findings = _predicted(model, source, columns, prints)
    if origin:
        _check_fresh(origin, source, len(values), matches)
    truth, notes = _read_target(cells, target, model)
    if model.task == "regression":
        answers = Answers(truth.to_numpy(), {}, {}, loss_for(model.task, options))
    else:
        answers = _classes(truth, model, options, cells.name)
    answers = replace(
        answers,
        predicted={NAME: values},
        digests={NAME: str(model.digest)},
        findings=(*findings, *notes, *answers.findings),
    )
    if chances is not None:
        # Labels that the model never saw have no probability.
        chances = np.pad(chances, ((0, 0), (0, len(answers.classes) - len(model.classes))))
        scores = {} if answers.positive is None else {NAME: chances[:, answers.positive]}
        answers = replace(answers, probabilities={NAME: chances}, scores=scores)
    return completed(answers, cells, target, replace(options, groups=groups))


def _check_fresh(origin: Origin, source: Source, rows: int, matches: int) -> None:
    name = source.head.name
    if rows == origin.rows and source.digest() == origin.data_digest:
        raise InputError(
            f"{name} is the table that this model was fitted on, so it cannot certify it. "
            "Give fresh rows, or use the certificate of eout fit."
        )
    if origin.fingerprints.too_many(matches, rows):
        raise InputError(
            f"{name} repeats rows that this model was fitted on (at least {matches:,}), far more "
            "than chance explains, which would void the certificate. Leave the old rows out. If "
            "they are fresh and merely alike, give --model a copy of model.json in another folder."
        )


def _predicted(
    model: Model, source: Source, columns: Sequence[str], prints: Fingerprints | None
) -> tuple[Array, Array | None, Cells, int, list[Finding]]:
    """Every row's prediction, probabilities and cells in `columns`, the number of rows that match
    `prints`, and the findings."""
    application, finish = (
        Application(source, model),
        partial(_kept, columns, prints, model.features),
    )
    outputs, chunks, counts = zip(*application.chunks(finish, columns), strict=True)
    values, chances = zip(*outputs, strict=True)
    probabilities = np.concatenate(chances) if model.has_probabilities else None
    return (
        np.concatenate(values),
        probabilities,
        source.joined(chunks),
        sum(counts),
        application.findings(),
    )


def _kept(
    columns: Sequence[str], prints: Fingerprints | None, features: Sequence[str], chunk: Applied
) -> tuple[tuple[Array, Array | None], Cells, int]:
    matches = prints.matches(chunk.parsed.frame, features) if prints else 0
    outputs = chunk.predictions.values, chunk.predictions.probabilities
    return outputs, kept(chunk.cells.select(columns)), matches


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
