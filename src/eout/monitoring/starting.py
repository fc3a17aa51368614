"""Starting a record, or taking one up, and saying what the model's files do not allow."""

import os
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from eout.arrays import Ints
from eout.checks import check_confidence
from eout.errors import InputError
from eout.holdout.gate import check_max_error
from eout.model.model import Model
from eout.model.reference import usual_of
from eout.monitoring.baseline import Baseline
from eout.monitoring.drift import watches_for
from eout.monitoring.error import ErrorWatch
from eout.monitoring.losses import Scaled, loss_of
from eout.monitoring.record import FORMAT, VERSION, Record, load
from eout.results import Finding
from eout.source.source import Source, gather
from eout.table.cells import Cells
from eout.table.schema import read_with_schema

DEFAULT_CONFIDENCE = 0.95
# A model without cuts takes them from half of a batch of at least this many rows.
FEWEST_ROWS_TO_CUT, MOST_CUTTING_ROWS = 40, 1000


def check_options(model: Model, confidence: float | None, max_error: float | None) -> None:
    if confidence is not None:
        check_confidence(confidence)
    check_max_error(max_error, loss_of(model))
    if max_error is not None and Scaled.of(model, max_error).limit >= 1:
        raise InputError(
            f"--max-error {max_error:g} could never be passed, since no row's loss is larger. "
            "Give a lower limit."
        )


def taken_up(
    folder: str | os.PathLike[str],
    baseline: Baseline,
    confidence: float | None,
    max_error: float | None,
) -> Record:
    """The folder's record, or a new one. Its model, confidence and limit never change: a test that
    is chosen after a look at the data has no guarantee."""
    model = baseline.model
    record = load(folder) or Record(
        FORMAT,
        VERSION,
        model_digest=str(model.digest),
        confidence=float(confidence or DEFAULT_CONFIDENCE),
        drift=watches_for(model, model.usual, baseline.reference),
    )
    again = "Give another --out to start a new record."
    if record.model_digest != model.digest:
        raise InputError(
            f"{folder} is the record of another model (digest {record.model_digest[:12]}, not "
            f"{str(model.digest)[:12]}). {again}"
        )
    if record.drift and [one.usual.column for one in record.drift] != [*model.features, None]:
        raise InputError(f"the record in {folder} is damaged: it has other columns. {again}")
    if confidence not in (None, record.confidence):
        raise InputError(f"{folder} was started with --confidence {record.confidence}. {again}")
    if record.error is None:
        return msgspec.structs.replace(record, error=_error_watch(baseline, max_error))
    if max_error not in (None, record.error.upper):
        raise InputError(f"{folder} already watches the limit {record.error.upper:.6g}. {again}")
    return record


def _error_watch(baseline: Baseline, max_error: float | None) -> ErrorWatch | None:
    if max_error is not None:
        return ErrorWatch(float(max_error), None)
    claim = baseline.certificate
    if claim is None or claim.upper is None:
        return None
    scaled = Scaled.of(baseline.model, claim.upper)
    usable = scaled.loss.name == claim.loss and claim.upper >= 0 and scaled.limit < 1
    return ErrorWatch(claim.upper, claim.confidence) if usable else None


def with_cuts(
    record: Record, model: Model, source: Source, seed: Sequence[int]
) -> tuple[Record, Ints]:
    """The record with cuts for a model that stores none, and the rows that chose them."""
    rows = 0 if record.drift else source.scan(_row_count, [])
    if rows < FEWEST_ROWS_TO_CUT:
        return record, np.empty(0, int)
    spent = np.random.default_rng(seed).choice(rows, min(rows // 2, MOST_CUTTING_ROWS), False)
    usuals = usual_of(model, read_with_schema(gather(source, spent), model.schema).frame)
    return msgspec.structs.replace(record, drift=watches_for(model, usuals, None)), spent


def _row_count(cells: Cells) -> int:
    return cells.n_rows


def limitations(record: Record, baseline: Baseline) -> Iterator[Finding]:
    """One line for each thing that is not watched, or is watched from a weaker start."""
    model = baseline.model
    if record.error is None:
        cause = (
            "The result of this model's run is not at hand"
            if baseline.command is None
            else "This model has no certificate"
            if baseline.certificate is None
            else "This model's certified limit is too high ever to be passed"
        )
        message = f"{cause}, so its error is not watched. Give a limit with --max-error."
        yield Finding("no_limit", None, message)
    if not record.drift:
        message = (
            "This model is from release 1 and stores no percentiles, so drift is not watched yet. "
            f"Send a batch of at least {FEWEST_ROWS_TO_CUT} rows to take them from."
        )
        yield Finding("no_reference", None, message)
    elif not model.usual:
        message = (
            "This model is from release 1 and stores no percentiles, so drift is measured from the "
            "first batch, not from the training table. Fit it again to compare with that table."
        )
        yield Finding("no_reference", None, message)
    elif not record.drift[-1].n_reference:
        what = "the score's drift" if record.drift[0].n_reference else "drift"
        message = (
            f"No held-out rows of this model are at hand, so {what} is measured from the first "
            "batch, not from the training table."
        )
        yield Finding("no_reference", None, message)
    if baseline.timed:
        message = (
            "This model was fitted in time order. Such rows are seldom independent, so a trend or "
            "a season can raise an alarm, and the stated chance of a false one may not hold."
        )
        yield Finding("time_order", None, message)
    if model.decision is not None and model.decision.guarantee:
        message = "The model's guarantee is not watched. Check it with eout certify --model."
        yield Finding("guarantee_not_watched", None, message)
