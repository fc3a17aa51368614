"""`eout.fit`: from a raw table to a certified model."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from inspect import signature
from typing import Any

import polars as pl

from eout.findings.duplicates import duplicate_rows
from eout.fitting.coefficients import coefficients_of, few_groups_findings, separation_findings
from eout.fitting.development import Job, constraint_findings, develop
from eout.fitting.division import divide
from eout.fitting.estimating import nested_estimate, search_estimate
from eout.fitting.examination import examine
from eout.fitting.external import opened_test
from eout.fitting.folder import RUN_FOLDER
from eout.fitting.grouping import with_unnamed_groups
from eout.fitting.ids import held_out_ids
from eout.fitting.options import Options
from eout.fitting.profile import profile
from eout.fitting.provenance import provenance
from eout.fitting.recording import visit
from eout.fitting.result import Result, Workings
from eout.fitting.target import loss_of
from eout.fitting.testing import check_claims, subgroup_reference, tested_model, unmeasured
from eout.fitting.unlabeled import opened_unlabeled, refit_and_certify
from eout.holdout.gate import check_max_error
from eout.learners.trees import few_rows_a_class_allowed
from eout.parallel.blas import one_blas_thread
from eout.results import Estimate, RowCounts, Task
from eout.search.options import Select
from eout.search.problem import Progress, silent
from eout.source.opening import opened
from eout.table.cells import Cells
from eout.table.names import match_names
from eout.table.options import DateOrder, TableSource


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
    monotone: Mapping[str, str] | None = None,
    penalty: float | None = None,
    holdout: float | None = None,
    certify: bool = True,
    confidence: float = 0.95,
    seed: int = 0,
    cost: Mapping[Any, float] | None = None,
    groups: str | None = None,
    time: str | None = None,
    test_from: object = None,
    test: TableSource | None = None,
    id: str | None = None,
    tolerance: float | None = None,
    range: Sequence[float] | None = None,
    unlabeled: TableSource | None = None,
    max_error: float | None = None,
    positive: Any = None,
    measure: str | Sequence[str] = (),
    require: Mapping[str, float] | None = None,
    by: str | Sequence[str] = (),
    guarantee: Mapping[str, float] | None = None,
    threshold: float | None = None,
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
    numeric: Sequence[str] = (),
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
    options = Options.of(locals())
    if out is not None:
        RUN_FOLDER.check(out, reads=(table, unlabeled, test))
    progress = progress or silent
    progress("Reading", 0)
    with (
        one_blas_thread(),
        few_rows_a_class_allowed(),
        opened(table, options.reading, options.resources) as (source, runner),
        ExitStack() as tables,
    ):
        options = options.resolved(source.head)
        job = Job(source, options, runner, _holds_words(table, source.head, options.target))
        result = _run(job, table, progress, tables)
        if out is not None:
            result.save(out, report=report)
    return result


def _run(job: Job, table: TableSource, progress: Progress, tables: ExitStack) -> Result:
    """Any second table stays open as long as `tables` does."""
    source, options = job.source, job.options
    division = divide(source, options)
    rows, holdout = division.development, division.holdout
    seen = profile(source, rows, options)
    loss = loss_of(seen.target, options, source, rows, holdout)
    check_max_error(options.claims.max_error, loss)
    check_claims(options.claims, seen, loss, probabilities=True)
    by = subgroup_reference(job, rows)
    fresh = tables.enter_context(opened_unlabeled(job, seen, division))
    test = tables.enter_context(opened_test(job, seen, division))
    holdout = holdout if test is None else test.rows
    development = develop(job, rows, seen, loss, progress)
    check_claims(options.claims, seen, loss, probabilities=development.model.has_probabilities)

    model, assessment, certificate, examined = development.model, None, None, None
    findings = [*source.head.findings, *division.findings, *development.findings]
    findings += constraint_findings(job, development, progress)
    findings = [*with_unnamed_groups(findings, job, rows, seen), *unmeasured(options)]
    if options.split.certify and len(holdout):
        progress("Testing on the hold-out", 0)
        if test is None:
            examined = examine(job, development, holdout, rows.members, by)
        else:
            examined = test.examine(job, development, rows, by)
        # Labels that the development rows lack get their codes only once the hold-out is open.
        loss = loss.for_classes(examined.keys)
        tested = tested_model(job, development, examined.outcomes, loss)
        model, held, assessment = tested.model, tested.outcomes, tested.assessment
        assessment = assessment if test is None else test.assuming(assessment)
        examined = replace(examined, outcomes=held)
        certificate, holdout = assessment.certificate, examined.rows
        if seen.sampled and test is None:
            # The hold-out pass counted stray cells in all rows, the profile only in the sample.
            kept = [finding for finding in findings if finding.code != "stray_cells"]
            findings = [*kept, *examined.other_strays]
        findings = [*(f for f in findings if f.code != "wild_cell"), *examined.wild]
        losses = loss.per_row(held.truth, held.predicted)
        findings += [*examined.findings, *tested.findings]
        findings += duplicate_rows(examined.twins, losses, loss.mean_title, options.search.drop)
        if fresh is not None:
            model, certificate, notes = refit_and_certify(
                job, development, division, examined, fresh, loss
            )
            findings += notes
    refitted = certificate is not None and certificate.unlabeled is not None
    trained = rows + division.holdout if refitted else rows
    coefficients = coefficients_of(job, development, model, trained, refitted=refitted)
    findings += separation_findings(coefficients)
    findings += few_groups_findings(coefficients, trained.n_groups)
    own_score = search_estimate(job, development, rows, loss)

    def estimator(progress: Progress) -> Estimate | None:
        if assessment is not None:
            return assessment.estimate
        if not options.split.certify:
            return own_score
        return nested_estimate(job, development, rows, loss, progress)

    seen_as = visit(job, development, division, model, examined, test, refitted=refitted)
    held_in = source if test is None else test.table.source
    ids = [] if examined is None else held_out_ids(held_in, options.split.id, holdout.positions)
    return Result(
        model,
        RowCounts(division.read, len(rows), len(holdout), rows.n_groups, holdout.n_groups),
        certificate,
        assessment,
        own_score,
        development.choice.leaderboard,
        provenance(table, options, source.digest(), list(signature(fit).parameters)),
        list(dict.fromkeys(findings)),
        Workings(job, development, loss, holdout.positions, examined, estimator, seen_as, ids),
        progress,
        coefficients=coefficients,
    )


def _holds_words(table: Any, head: Cells, target: str) -> bool:
    """Whether a frame's target is text, in which case "1" should not come back as 1."""
    if isinstance(table, pl.LazyFrame | pl.DataFrame):
        schema = table.collect_schema()
        found = match_names([target], schema.names())
        return bool(found) and schema[found[target]] in (pl.String, pl.Categorical, pl.Enum)
    dtypes = getattr(table, "dtypes", None)
    if dtypes is None or len(dtypes) != len(head.columns):
        return False
    return isinstance(next(iter(table.iloc[:, head.columns.index(target)].dropna()), None), str)
