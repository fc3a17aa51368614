"""Columns of truth and of anyone's predictions, matched up as class codes or as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Array
from eout.certifying.answers import Answers
from eout.certifying.task import InferredTask, infer_from_numbers
from eout.errors import InputError
from eout.measures.options import ClaimOptions
from eout.measures.positive import positive_class
from eout.measures.registry import loss_for
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import (
    FALSE_KEYS,
    TRUE_KEYS,
    codes_of,
    spellings,
    truth_pair,
)
from eout.table.typed.codes import shared_style
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import counted, listed, quoted

# The task is inferred from at most this many rows.
TASK_ROWS = 1_000_000


def answers_in_columns(
    cells: Cells, target: str, columns: Sequence[str], options: ClaimOptions
) -> Answers:
    """The predictions that stand in a table beside the truth."""
    target = cells.column(target)
    names = list(dict.fromkeys(map(cells.column, columns)))
    if target in names:
        raise InputError(f"{quoted(target)} is both --target and --pred. Name two columns.")
    if not cells.present(target).any():
        raise InputError(f"{cells.name}, column {quoted(target)} is empty: there is no truth.")
    inferred = _infer_task(cells, target, names, options)
    read = _read_classes if inferred.task == "classification" else _read_amounts
    answers = read(cells, target, names, options)
    answers = replace(answers, findings=(*cells.findings, *answers.findings))
    if inferred.close_call:
        message = (
            f"{quoted(target)} could hold classes or amounts. It is read for {inferred.task}, and "
            "the limits allow for both readings. Give --task to settle that and tighten them."
        )
        close_call = Finding("close_task", target, message)
        answers = replace(answers, readings=2, findings=(*answers.findings, close_call))
    return answers


def _distinct(keys: pl.Series) -> list[str]:
    return keys.drop_nulls().unique().sort().to_list()


def digest_of(cells: Cells, name: str) -> str:
    """The model itself is not at hand, so its certificate names its predictions."""
    return "predictions:" + cells.select([name]).digest()


def _infer_task(
    cells: Cells, target: str, names: Sequence[str], options: ClaimOptions
) -> InferredTask:
    if options.task is not None:
        return InferredTask(options.task)
    if options.cost or options.positive is not None:
        return InferredTask("classification")
    type_ = infer_types(cells.select([target]))[target]
    if type_.kind != "number" and not _padded_amounts(cells, type_, names, options):
        return InferredTask("classification")
    if options.names_regression:
        return InferredTask("regression")
    if cells.n_rows > TASK_ROWS:
        rows = np.flatnonzero(cells.present(target))
        rows = np.random.default_rng(0).choice(rows, min(len(rows), TASK_ROWS), replace=False)
        cells = cells.select([target, *names]).take(rows)
    truth, *columns = read_numbers(cells, [target, *names])[0]
    return infer_from_numbers(truth, columns)


def _padded_amounts(
    cells: Cells, type_: ColumnType, names: Sequence[str], options: ClaimOptions
) -> bool:
    """Whether the options or fractional predictions show that what look like codes are amounts."""
    if type_.codes == "exact" or not type_.looks_numeric:
        return False
    return options.names_regression or any((c % 1 > 0).any() for c in read_numbers(cells, names)[0])


def read_numbers(cells: Cells, names: Sequence[str]) -> tuple[list[Array], tuple[Finding, ...]]:
    part = cells.select(names)
    typed = convert(part, infer_types(part, dict.fromkeys(names, "number")))
    return [typed.frame[name].to_numpy() for name in names], typed.findings


def _missing_predictions(name: str, count: int) -> list[Finding]:
    message = f"{quoted(name)} has no prediction for {counted(count, 'row')}: counted as wrong."
    return [Finding("missing_prediction", name, message)] if count else []


def _read_amounts(
    cells: Cells, target: str, names: Sequence[str], options: ClaimOptions
) -> Answers:
    loss = loss_for("regression", options)
    (truth, *columns), findings = read_numbers(cells, [target, *names])
    predicted = dict(zip(names, columns, strict=True))
    for name, values in predicted.items():
        if np.isnan(values).all():
            raise InputError(
                f"{cells.name}, column {quoted(name)} holds no numbers. Name the column of "
                "predictions, or give --task classification."
            )
        findings += tuple(
            _missing_predictions(name, int(np.sum(np.isnan(values) & ~np.isnan(truth))))
        )
    digests = {name: digest_of(cells, name) for name in names}
    return Answers(truth, predicted, digests, loss, findings=findings)


def _read_classes(
    cells: Cells, target: str, names: Sequence[str], options: ClaimOptions
) -> Answers:
    type_ = infer_types(cells.select([target]), {target: "category"})[target]
    others = (cells.frame[name] for name in names)
    style = shared_style(cells.frame[target], others, declared=target in cells.categorical)
    type_ = msgspec.structs.replace(type_, codes=style.codes, digits=style.digits)
    plain = msgspec.structs.replace(type_, truth=())
    keys = convert(cells, dict.fromkeys([target, *names], plain)).frame
    written = _distinct(keys[target])
    pair = type_.truth or truth_pair(written)
    if len(written) == 1:
        pair = truth_pair([*written, "false", "true"])
    type_ = msgspec.structs.replace(type_, truth=pair or ())
    alike = [name for name in names if _means_the_same(written, _distinct(keys[name]))]
    if pair:
        keys = keys.with_columns(convert(cells, dict.fromkeys([target, *alike], type_)).frame)

    labels = _distinct(keys[target])
    # A cost may name a label that only a model uses: new rows may have it, though these do not.
    named = options.cost if isinstance(options.cost, Mapping) else ()
    costly = {type_.label_key(label) for label in named}.difference(labels)
    labels += sorted(key for key in costly if any((keys[name] == key).any() for name in names))
    loss = loss_for("classification", options, labels, type_.label_key)
    positive = positive_class(options.positive, labels, type_.label_key, loss.costs)
    shown = spellings(cells.frame[target], type_.keys)
    classes = tuple(shown.get(key, key) for key in labels)
    truth = codes_of(keys[target], labels)
    predicted = {name: codes_of(keys[name], labels) for name in names}
    findings = []
    for name, codes in predicted.items():
        guesses = keys[name].filter(truth >= 0)
        strays = guesses.filter(codes[truth >= 0] < 0).drop_nulls()
        _check_shared_labels(cells, name, target, classes, guesses.drop_nulls(), strays)
        findings += _missing_predictions(name, guesses.null_count())
        if len(strays):
            message = (
                f"{quoted(name)} answers {counted(len(strays), 'row')} with a label that "
                f"{quoted(target)} never has ({_some(_distinct(strays))}): counted as wrong."
            )
            findings.append(Finding("unknown_label", name, message))
    digests = {name: digest_of(cells, name) for name in names}
    return Answers(truth, predicted, digests, loss, classes, tuple(findings), positive=positive)


def _means_the_same(truth: Sequence[str], predicted: Sequence[str]) -> bool:
    """Whether two columns' words for no and yes match. 1 is true, but it need not be "yes"."""
    words = {*truth, *predicted} & (FALSE_KEYS | TRUE_KEYS)
    coded = words & {"0", "1"} and words - {"0", "1", "false", "true"}
    return not coded or not set(truth).isdisjoint(predicted)


def _some(labels: Sequence[str]) -> str:
    return listed([quoted(label, 30) for label in labels], most=3)


def _check_shared_labels(
    cells: Cells,
    name: str,
    target: str,
    classes: Sequence[str],
    guesses: pl.Series,
    strays: pl.Series,
) -> None:
    where = f"{cells.name}, column {quoted(name)}"
    if guesses.is_empty():
        raise InputError(f"{where} is empty. Name the column that holds the predictions.")
    numbers = strays.cast(pl.Float64, strict=False)
    if numbers.is_between(0, 1, closed="none").sum() > len(guesses) / 2:
        raise InputError(
            f"{where} looks like probabilities, not labels of {quoted(target)} ({_some(classes)}). "
            "Give it as --score in place of --pred."
        )
    if len(strays) == len(guesses):
        raise InputError(
            f"{where} ({_some(_distinct(strays))}) shares no label with {quoted(target)} "
            f"({_some(classes)}). Write both in the same labels, or give --task regression if "
            "they are amounts."
        )
