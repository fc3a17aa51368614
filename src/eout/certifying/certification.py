"""Certifying predictions that were made elsewhere."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from eout.certifying.answers import Answers, LossOptions, answers_in_columns
from eout.errors import InputError
from eout.holdout.advice import advise
from eout.holdout.assessment import class_rates, describe
from eout.holdout.certificate import issue_certificate
from eout.holdout.comparison import compare
from eout.holdout.draws import Draws
from eout.holdout.estimates import rmse_and_r2
from eout.holdout.gate import check_max_error
from eout.losses import check_confidence, check_range
from eout.results import Certificate, ClassRate, Comparison, Finding
from eout.table.cells import Cells
from eout.table.formats.frames import frame_cells
from eout.table.options import ReadOptions
from eout.text import quoted


@dataclass(frozen=True)
class Details:
    """What else the test rows say about one model. `rmse` and `r2` are estimates."""

    summary: str
    class_rates: tuple[ClassRate, ...]
    rmse: float | None
    r2: float | None


@dataclass(frozen=True)
class Certification:
    """Certificates that all hold at once. `best` has the least observed loss, maybe by luck."""

    task: str
    certificates: dict[str, Certificate]
    best: str
    comparisons: tuple[Comparison, ...]
    details: dict[str, Details]
    advice: str | None
    findings: tuple[Finding, ...]


def certify(
    truth: Any,
    predicted: Any,
    confidence: float = 0.95,
    *,
    cost: Mapping[Any, float] | None = None,
    groups: Any = None,
    tolerance: float | None = None,
    range: Sequence[float] | None = None,
    task: Literal["classification", "regression"] | None = None,
) -> Certificate:
    """Certify a model from its predictions for rows that played no part in making it.

    `truth`, `predicted` and `groups` are lists, arrays or series, matched by position. Labels that
    differ only in spelling match. A missing prediction counts as wrong and a row with no truth is
    left out, each with a `UserWarning`.

    `cost` maps a true label to the cost of getting it wrong; others cost 1. For numbers, the limit
    is on 90% of the absolute errors, or on the share above `tolerance`, or on the mean squared
    error of a target within `range`. `task` is inferred unless given.

    >>> certify(["yes"] * 25 + ["no"] * 25, ["Yes"] * 25 + ["No"] * 25).statement
    'With 95% confidence this model is wrong on at most 5.9% of new rows.'
    """
    check_confidence(confidence)
    given = {"truth": truth, "predicted": predicted} | (
        {} if groups is None else {"groups": groups}
    )
    options = LossOptions(task, cost, tolerance, range)
    answers = answers_in_columns(
        _side_by_side(given), "truth", ["predicted"], None if groups is None else "groups", options
    )
    check_range(answers.truth, answers.loss)
    for finding in answers.findings:
        warnings.warn(finding.message, stacklevel=2)
    return issue_certificate(
        answers.loss.per_row(answers.truth, answers.predicted["predicted"]),
        answers.loss,
        Draws.of(len(answers.truth), answers.groups),
        confidence=confidence,
        model_digest=answers.digests["predicted"],
    )


def _side_by_side(given: Mapping[str, Any]) -> Cells:
    parts = {name: _one_column(name, values) for name, values in given.items()}
    if len({part.n_rows for part in parts.values()}) > 1:
        sizes = ", ".join(f"{name} has {part.n_rows:,}" for name, part in parts.items())
        raise InputError(f"the lengths differ: {sizes}. Give each one value for every row.")
    return replace(
        parts["truth"],
        name="the input",
        frame=pl.DataFrame({name: part.frame.to_series() for name, part in parts.items()}),
        has_header=True,
        declared=frozenset(name for name, part in parts.items() if part.declared),
    )


def _one_column(name: str, values: Any) -> Cells:
    if hasattr(values, "to_frame"):
        table = values.to_frame()
    elif hasattr(values, "columns"):
        table = values
    else:
        table = np.asarray(values, dtype=None if hasattr(values, "shape") else object)
        table = table[:, None] if table.ndim == 1 else table
    if len(table.shape) != 2 or table.shape[1] != 1:
        raise InputError(
            f"{name} must be a list, array or series with one value for every row, not a "
            f"{type(values).__name__} of shape {table.shape}."
        )
    return frame_cells(table, ReadOptions(), name)


def certify_all(answers: Answers, confidence: float, max_error: float | None) -> Certification:
    """Certify every model, allowing for their number, and compare each pair."""
    delta, loss, truth = check_confidence(confidence), answers.loss, answers.truth
    check_max_error(max_error, loss.kind)
    check_range(truth, loss)
    draws, models = Draws.of(len(truth), answers.groups), len(answers.predicted)
    losses, certificates, details = {}, {}, {}
    for name, predicted in answers.predicted.items():
        losses[name] = loss.per_row(truth, predicted)
        certificates[name] = issue_certificate(
            losses[name],
            loss,
            draws,
            confidence=confidence,
            model_digest=answers.digests[name],
            models=models,
            subject="this model" if models == 1 else quoted(name),
        )
        summary = describe(losses[name], loss, draws)
        if loss.classifies:
            rates = class_rates(truth, predicted, answers.classes, draws, delta / models)
            details[name] = Details(summary, rates, None, None)
        else:
            details[name] = Details(summary, (), *rmse_and_r2(truth, predicted, loss, draws))
    best = ranked(certificates)[0]
    return Certification(
        task="classification" if loss.classifies else "regression",
        certificates=certificates,
        best=best,
        comparisons=compare(losses, loss, draws, delta),
        details=details,
        advice=advise(draws.losses(losses[best], loss), loss, certificates[best], max_error),
        findings=answers.findings,
    )


def ranked(certificates: Mapping[str, Certificate]) -> list[str]:
    """The models by their observed loss, then by their limit, then as they were given."""

    def standing(name: str) -> list[float]:
        figures = certificates[name].observed, certificates[name].upper
        return [np.inf if figure is None else figure for figure in figures]

    return sorted(certificates, key=standing)
