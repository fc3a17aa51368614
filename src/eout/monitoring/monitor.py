"""`eout.monitor`: add a batch of new rows to a model's record.

The chance of any false alarm is at most delta = 1 - confidence, by a union bound over tests that
`bounds/sequential.py` proves one by one. The error has one test, and each mark of each column and
of the score has one; `alarms.py` says how they divide delta. These are what the proofs need:

- The limit, the cuts and the guesses at their shares are fixed before the rows that they are
  tested on. Cuts come from development rows, or from rows of a batch that are then not counted.
- The hold-out is the first sample of the drift tests, and every batch joins it.
- With groups, a draw is a group: its mean loss, and one of its rows at random.
- No batch is counted twice, none holds rows of the model's own run, and a record's model, limit
  and confidence never change.
"""

import os
from typing import TYPE_CHECKING, Any

from eout.model.model import Model
from eout.monitoring.baseline import baseline_of
from eout.monitoring.batch import read_batch, reading_of
from eout.monitoring.losses import Scaled
from eout.monitoring.page import page_of
from eout.monitoring.record import FOLDER, locked, save
from eout.monitoring.starting import check_options, limitations, taken_up, with_cuts
from eout.monitoring.status import Monitoring, status_of
from eout.monitoring.updating import updated
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.table.options import ReadOptions, TableSource

if TYPE_CHECKING:
    from eout.fitting.result import Result


def monitor(
    model: "str | os.PathLike[str] | Result | Model",
    table: TableSource,
    *,
    out: str | os.PathLike[str] = "eout-monitor",
    target: str | None = None,
    max_error: float | None = None,
    confidence: float | None = None,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    **reading: Any,
) -> Monitoring:
    """Add a batch to the record in `out`, and say whether the error or the rows have changed.

    `model` is the output folder of `fit` or its result; a bare `Model` brings no certificate and no
    hold-out. The keywords are the options of `eout monitor`, and the result's `to_dict()` is that
    command's JSON. An alarm raises nothing, and is listed in the result's `alarms`.

    >>> import eout, numpy as np, polars as pl
    >>> debt, luck = np.random.default_rng(0).normal(size=(2, 1500))
    >>> rows = pl.DataFrame({"debt": debt, "late": 2 * debt > luck})
    >>> result = eout.fit(rows[:500], "late", models="logistic")
    >>> monitor(result, rows[500:1000]).alarms
    ()
    >>> worse = rows[1000:].with_columns(~pl.col("late"))
    >>> [alarm.kind for alarm in monitor(result, worse).alarms]
    ['error']
    """
    options, resources = ReadOptions(**reading), Resources(jobs, memory, scheduler)
    baseline = baseline_of(model)
    saved = baseline.model
    check_options(saved, confidence, max_error)
    FOLDER.check(out, reads=[table])
    with opened(table, options, resources, saved.schema) as (source, _), locked(out):
        record = taken_up(out, baseline, confidence, max_error)
        # The random numbers differ between models and between batches, and repeat in a rerun.
        seed = int(record.model_digest[:16], 16), record.batches
        record, spent = with_cuts(record, saved, source, (*seed, 0))
        scaled = None if record.error is None else Scaled.of(saved, record.error.upper)
        wanted = reading_of(source, baseline, [one.usual for one in record.drift], scaled, target)
        batch = read_batch(source, wanted, (*seed, 1), spent, record.counted)
        record, notes = updated(record, saved, batch, source.head.name, (*seed, 2))
        status = status_of(record, saved, [*notes, *limitations(record, baseline), *batch.findings])
        save(out, record, page_of(status, record, saved))
    return status
