"""A saved model's answers on fresh labelled rows."""

from dataclasses import replace

import msgspec
import polars as pl

from eout.errors import InputError
from eout.model.model import Model
from eout.model.storage import load
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import canonical_series
from eout.table.options import ReadOptions
from eout.table.reading import read_cells
from eout.table.schema import Schema, read_with_schema
from eout.text import counted, listed, quoted
from eout.workflow.answers import Answers, LossOptions, codes_of, completed, label_key

NAME = "model"


def answers_of_model(
    path: str,
    table: str,
    reading: ReadOptions,
    target: str | None,
    groups: str | None,
    options: LossOptions,
) -> Answers:
    """Apply the model to a table. Its own target and loss stand unless others are named."""
    model = load(path)
    if options.task not in (None, model.task):
        raise InputError(f"{path} is a {model.task} model. Leave --task out.")
    if not options.cost and options.tolerance is None and options.range is None:
        options = LossOptions(model.task, model.costs, model.tolerance, model.range)
    cells = read_cells(table, reading)
    typed = read_with_schema(cells, model.schema, with_target=target is None)
    predictions = model.apply(typed.frame)
    findings = (*typed.findings, *predictions.findings)
    if target is None:
        truth = typed.frame[model.target]
    else:
        truth, more = _read_target(cells, cells.column(target), model)
        findings += more
    if model.task == "regression":
        answers = Answers(truth.to_numpy(), {}, {}, options.loss(model.task))
    else:
        answers = _classes(canonical_series(truth), model, options, cells.name)
    answers = replace(
        answers,
        predicted={NAME: predictions.values},
        digests={NAME: str(model.digest)},
        findings=(*findings, *answers.findings),
    )
    return completed(answers, cells, truth.name, groups)


def _read_target(cells: Cells, name: str, model: Model) -> tuple[pl.Series, tuple[Finding, ...]]:
    """A column of another name, read as the model's target was."""
    schema = Schema((), msgspec.structs.replace(model.schema.target, name=name))
    typed = read_with_schema(replace(cells, findings=()), schema, with_target=True)
    return typed.frame[name], typed.findings


def _classes(keys: pl.Series, model: Model, options: LossOptions, table: str) -> Answers:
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
    loss = options.loss(
        model.task, [*known, *new, *costed], lambda label: label_key(label, model.schema.target)
    )
    message = (
        f"{quoted(keys.name)} has a label that the model never saw ({shown}) in "
        f"{counted(len(unseen), 'row')}: counted as wrong."
    )
    findings = (Finding("unknown_label", keys.name, message),) if new else ()
    return Answers(codes_of(keys, [*known, *new]), {}, {}, loss, (*model.classes, *new), findings)
