"""`eout.fit`: from a raw table to a certified model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from eout.errors import InputError
from eout.files import check_writable
from eout.findings.duplicates import duplicate_rows
from eout.fitting.development import Development, Job, develop
from eout.fitting.division import divide
from eout.fitting.estimating import nested_estimate, search_estimate
from eout.fitting.examination import Examined, examine
from eout.fitting.options import Options, parse_cv, parse_models
from eout.fitting.profile import profile
from eout.fitting.provenance import provenance
from eout.fitting.result import Result, RowCounts, Workings
from eout.fitting.target import loss_of
from eout.fitting.unlabeled import read_unlabeled, refit_and_certify
from eout.holdout.assessment import assess
from eout.holdout.gate import check_max_error
from eout.holdout.wording import is_share
from eout.learners.trees import few_rows_a_class_allowed
from eout.losses import Loss
from eout.model.model import Task
from eout.parallel.blas import one_blas_thread
from eout.results import Assessment, Estimate, Finding
from eout.search.problem import Progress, silent
from eout.search.selection import Select
from eout.source.opening import opened
from eout.source.resources import Resources
from eout.table.cells import Cells
from eout.table.options import DateOrder, ReadOptions, TableSource, as_strings
from eout.text import quoted


def fit(
    table: TableSource,
    target: str,
    *,
    out: str | os.PathLike[str] | None = None,
    task: Task | None = None,
    models: str | Sequence[Any] | None = None,
    select: Select = "auto",
    max_features: int | None = None,
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    cv: int | float | str = 10,
    holdout: float | None = None,
    certify: bool = True,
    confidence: float = 0.95,
    seed: int = 0,
    cost: Mapping[Any, float] | None = None,
    groups: str | None = None,
    time: str | None = None,
    tolerance: float | None = None,
    range: Sequence[float] | None = None,
    unlabeled: TableSource | None = None,
    max_error: float | None = None,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: Any = None,
    report: bool = True,
    progress: Progress | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    missing: Sequence[str] = (),
    categorical: Sequence[str] = (),
    date_order: DateOrder | None = None,
) -> Result:
    """Choose columns and a model for `target`, train it, and certify its error on new rows.

    `table` is a path, a folder or pattern of files, or a pandas or Polars frame. The keywords are
    the options of `eout fit`. `models` may also hold scikit-learn estimators, and `scheduler` may
    be a Dask client. `progress(doing, share_done)` is called along the way. Nothing is written
    unless `out` names a folder. Bad input raises `InputError`.

    >>> import numpy as np, polars as pl
    >>> debt, height, luck = np.random.default_rng(0).normal(size=(3, 500))
    >>> table = pl.DataFrame({"debt": debt, "height": height, "late": 2 * debt > luck})
    >>> result = fit(table, "late", models="logistic")
    >>> result.verdict, result.certificate.n, result.certificate.upper < 0.3
    ('learned', 200, True)
    """
    reading = ReadOptions(
        encoding,
        separator,
        decimal,
        header,
        skip_rows,
        sheet,
        as_strings(missing),
        as_strings(categorical),
        date_order,
    )
    options = Options(
        target=target,
        task=task,
        models=parse_models(models),
        select=select,
        max_features=max_features,
        keep=as_strings(keep),
        drop=as_strings(drop),
        cv=parse_cv(cv),
        holdout=holdout,
        certify=certify,
        confidence=confidence,
        seed=seed,
        cost=dict(cost) if isinstance(cost, Mapping) else cost,
        groups=groups,
        time=time,
        tolerance=tolerance,
        range=range,
        unlabeled=unlabeled,
        max_error=max_error,
        jobs=jobs,
        memory=Resources(memory=memory).memory_bytes,
        scheduler=scheduler,
        reading=reading,
    )
    if out is not None:
        check_writable(out)
    progress = progress or silent
    progress("Reading", 0)
    with (
        one_blas_thread(),
        few_rows_a_class_allowed(),
        opened(table, reading, Resources(jobs, memory, scheduler)) as (source, runner),
    ):
        options = _resolved(options, source.head)
        job = Job(source, options, runner, _holds_words(table, source.head, options.target))
        result = _run(job, table, progress)
        if out is not None:
            result.save(out, report=report)
    return result


def _run(job: Job, table: TableSource, progress: Progress) -> Result:
    source, options = job.source, job.options
    division = divide(source, options)
    rows, sealed = division.development, division.holdout
    seen = profile(source, rows, options)
    loss = loss_of(seen.target, options, source, rows, sealed)
    check_max_error(options.max_error, loss.kind)
    fresh = read_unlabeled(job, seen.target.task)
    development = develop(job, rows, seen, loss, progress)

    model, assessment, certificate, examined = development.model, None, None, None
    findings = [*source.head.findings, *division.findings, *development.findings]
    if options.certify and len(sealed):
        progress("Testing on the hold-out", 0)
        examined = examine(job, development, sealed, rows.positions)
        loss = _recoded(loss, model.costs, examined.keys)
        assessment = _assess(options, development, examined, loss)
        certificate, sealed = assessment.certificate, examined.rows
        if seen.sampled:
            # That pass counted in every development row what the profile did only in its sample.
            kept = [finding for finding in findings if finding.code != "stray_cells"]
            findings = [*kept, *examined.other_strays]
        findings += [*examined.findings, *_twins(examined, loss)]
        if fresh is not None:
            model, certificate, notes = refit_and_certify(
                job, development, division, examined, fresh, loss
            )
            findings += notes
    own_score = search_estimate(job, development, rows, loss)

    def estimator(progress: Progress) -> Estimate | None:
        if assessment is not None:
            return assessment.estimate
        if not options.certify:
            return own_score
        return nested_estimate(job, development, rows, loss, progress)

    return Result(
        model,
        RowCounts(division.read, len(rows), len(sealed), rows.n_groups, sealed.n_groups),
        certificate,
        assessment,
        own_score,
        development.choice.leaderboard,
        provenance(table, options, source.digest()),
        list(dict.fromkeys(findings)),
        Workings(job, development, loss, sealed.positions, examined, estimator),
        progress,
    )


def _recoded(loss: Loss, costs: Mapping[str, float] | None, keys: Sequence[str]) -> Loss:
    """Labels that the development rows lack get their codes only once the hold-out is open."""
    if costs is None:
        return loss
    absent = [cost for key, cost in costs.items() if key not in keys]
    return replace(loss, costs=(*(costs.get(key, 1.0) for key in keys), *absent))


def _assess(options: Options, development: Development, held: Examined, loss: Loss) -> Assessment:
    return assess(
        held.truth,
        held.predicted,
        loss,
        confidence=options.confidence,
        seed=options.seed,
        classes=development.model.classes or None,
        baseline=development.baseline,
        group_keys=held.rows.groups,
        timed=options.time is not None,
        model_digest=development.model.digest,
        max_error=options.max_error,
    )


def _twins(held: Examined, loss: Loss) -> list[Finding]:
    measures = {"cost": "cost per row", "squared_error": "mean squared error"}
    measure = "error" if is_share(loss.kind) else measures.get(loss.kind, "mean absolute error")
    return duplicate_rows(held.twins, loss.per_row(held.truth, held.predicted), measure)


def _resolved(options: Options, head: Cells) -> Options:
    """The options with every column under its name in the table, each in one role only."""
    options = replace(
        options,
        target=head.column(options.target),
        keep=tuple(dict.fromkeys(map(head.column, options.keep))),
        drop=tuple(dict.fromkeys(map(head.column, options.drop))),
        groups=None if options.groups is None else head.column(options.groups),
        time=None if options.time is None else head.column(options.time),
    )
    roles = {"--target": [options.target], "--keep": options.keep}
    others = {"--keep": options.keep, "--drop": options.drop}
    others |= {"--groups": (options.groups or "",), "--time": (options.time or "",)}
    for role, columns in roles.items():
        for other, named in others.items():
            if other != role and (both := set(columns) & set(named)):
                raise InputError(
                    f"{quoted(both.pop())} is named by both {role} and {other}. Give it one role."
                )
    return options


def _holds_words(table: Any, head: Cells, target: str) -> bool:
    """Whether a frame's target is text, in which case "1" should not come back as 1."""
    dtypes = getattr(table, "dtypes", None)
    if dtypes is None or len(dtypes) != len(head.columns):
        return False
    position = head.columns.index(target)
    column = table.iloc[:, position].dropna() if hasattr(table, "iloc") else table[:, position]
    return isinstance(next((cell for cell in column if cell is not None), None), str)
