"""`eout.certify`: the certificate of one model, from arrays of truth and predictions."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import polars as pl

from eout.certifying.answers import completed
from eout.certifying.columns import answers_in_columns
from eout.errors import InputError
from eout.holdout.certificate import issue_certificate
from eout.measures.options import ClaimOptions
from eout.results import Certificate
from eout.table.cells import Cells
from eout.table.formats.frames import collected, frame_cells
from eout.table.options import ReadOptions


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
    grouped = None if groups is None else "groups"
    options = ClaimOptions(task, confidence, cost, grouped, tolerance, range)
    given = {"truth": truth, "predicted": predicted} | (
        {} if groups is None else {"groups": groups}
    )
    cells = _side_by_side(given)
    answers = answers_in_columns(cells, "truth", ["predicted"], options)
    answers = completed(answers, cells, "truth", options)
    for finding in answers.findings:
        warnings.warn(finding.message, stacklevel=2)
    outcomes, digest = answers.outcomes()["predicted"], answers.digests["predicted"]
    return issue_certificate(outcomes, answers.loss, confidence, model_digest=digest)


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
    values = collected(values, name)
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
