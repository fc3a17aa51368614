"""The result of `eout.fit`, and how it is saved."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.diagnose.coefficients import Coefficients
from eout.fitting.development import Development, Job
from eout.fitting.examination import Examined
from eout.fitting.folder import RUN_FOLDER, table_digest
from eout.fitting.recording import Visit
from eout.holdout.fingerprints import Fingerprints
from eout.holdout.gate import unmet
from eout.holdout.looks import Look
from eout.holdout.origin import Origin
from eout.learners.trees import few_rows_a_class_allowed
from eout.measures.auc import Auc
from eout.measures.loss import Loss
from eout.model.model import Model, positive_code, rule_of
from eout.model.reference import Reference
from eout.model.storage import FILE_NAME, dumps, storable
from eout.parallel.blas import one_blas_thread
from eout.report.run import FitRun
from eout.results import (
    RESULT_VERSION,
    Assessment,
    Certificate,
    Estimate,
    Finding,
    Guarantee,
    Measured,
    Provenance,
    Requirement,
    RowCounts,
    Task,
    Verdict,
)
from eout.search.choice import Standing
from eout.search.problem import Progress, silent
from eout.table.csv.writer import to_csv
from eout.tallies import worded

if TYPE_CHECKING:
    from eout.diagnose.diagnosis import Diagnosis

_CURVE = ("loss", "rows", "sizes", "training", "validation", "forecasts")


@dataclass(frozen=True)
class Workings:
    """What a result is worked out from, kept for the parts of it that are computed on demand."""

    job: Job
    development: Development
    loss: Loss
    holdout: Ints
    examined: Examined | None
    estimator: Callable[[Progress], Estimate | None]
    visit: Visit
    ids: list[pl.Series]


@dataclass(frozen=True, eq=False)
class Result:
    """A model with its certificate, or with an estimate where no certificate is valid.

    `assessment` is all else that the hold-out showed, and None if it was not opened.
    `search_estimate` is the optimistic score that the search itself saw. A linear or logistic
    model has `coefficients`.
    """

    model: Model
    rows: RowCounts
    certificate: Certificate | None
    assessment: Assessment | None
    search_estimate: Estimate
    leaderboard: tuple[Standing, ...]
    provenance: Provenance
    _findings: list[Finding] = field(repr=False)
    _workings: Workings = field(repr=False)
    _progress: Progress = field(default=silent, repr=False)
    _looks: list[Look] = field(default_factory=list, repr=False)
    coefficients: Coefficients | None = field(default=None, kw_only=True)

    @property
    def task(self) -> Task:
        return self.model.task

    @property
    def target(self) -> str:
        return self.model.target

    @property
    def columns_offered(self) -> int:
        """How many columns the table has besides the target."""
        return self.model.schema.width - 1

    @property
    def verdict(self) -> Verdict:
        return "untested" if self.assessment is None else self.assessment.verdict

    @property
    def signal(self) -> bool | None:
        """Whether the hold-out shows the model's outputs to be related to the truth at all. A
        model can have signal and still not beat a constant answer. None if it was not tested."""
        return None if self.assessment is None else self.assessment.signal

    @property
    def measures(self) -> tuple[Measured, ...]:
        """AUC, recall and the like on the hold-out, and then within any subgroups."""
        return () if self.assessment is None else self.assessment.measures

    @property
    def guarantee(self) -> Guarantee | None:
        return None if self.assessment is None else self.assessment.guarantee

    @property
    def unmet(self) -> tuple[str, ...]:
        """A sentence for each gate or guarantee that is not met. The command then exits with 3."""
        claims = self._workings.job.options.claims
        return unmet(self.certificate, claims.max_error, self._requirements(), self.guarantee)

    def _requirements(self) -> tuple[Requirement, ...]:
        if self.assessment is not None:
            return self.assessment.requirements
        required = self._workings.job.options.claims.require or {}
        return tuple(Requirement(name, value, None, False) for name, value in required.items())

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the table's owner should know. `save` adds a `repeated_look` if it sees one."""
        return tuple(self._findings)

    @property
    def holdout_rows(self) -> Ints:
        """The held-out rows, counted from 0 among the data rows, in the order of `holdout.csv`."""
        return self._workings.holdout.astype(np.int64)

    @cached_property
    def estimate(self) -> Estimate | None:
        """An estimate of the error, for a run that has no certificate. With `holdout=0` the first
        request runs the whole search ten more times."""
        with one_blas_thread(), few_rows_a_class_allowed():
            return self._workings.estimator(self._progress)

    @cached_property
    def diagnosis(self) -> "Diagnosis":
        """What would improve the model, from resamples of the development rows. Nothing is worked
        out until one of its parts is asked for."""
        from eout.fitting.diagnosing import diagnose

        work, rows = self._workings, self.rows
        tests = rows.holdout_groups or rows.holdout
        return diagnose(work.job, work.development, work.loss, rows.development, tests)

    def to_dict(self) -> dict[str, Any]:
        """The content of `result.json`."""
        diagnosis, curve = self.diagnosis, self.diagnosis.learning_curve
        model, assessment, choice = self.model, self.assessment, self._workings.development.choice
        shown = ("verdict_reason", "baseline", "class_rates", "rmse", "r2", "summary", "advice")
        seen, positive = self._workings.development.profile, positive_code(model)
        table, _ = self._holdout_file
        steps = () if choice.trace is None else choice.trace.steps
        document = {
            "version": RESULT_VERSION,
            "task": self.task,
            "target": self.target,
            "rows": self.rows,
            "model": {
                "learner": model.learner,
                "features": model.features,
                "classes": model.classes,
                "settings": [part.setting for part in model.parts],
                "digest": model.digest,
                "monotone": model.monotone or {},
            },
            "coefficients": self.coefficients,
            "certificate": self.certificate,
            "estimate": self.estimate,
            "verdict": self.verdict,
            "signal": self.signal,
            "positive": None if positive is None else model.classes[positive],
            "measures": self.measures,
            "gaps": () if assessment is None else assessment.gaps,
            "guarantee": self.guarantee,
            "requirements": self._requirements(),
            "unmet": self.unmet,
            "holdout": assessment and {name: getattr(assessment, name) for name in shown},
            "findings": self.findings,
            "search": {
                "score": choice.score,
                "estimate": self.search_estimate,
                "leaderboard": self.leaderboard,
                "steps": [
                    {"features": [seen.usable[j] for j in step.features], "error": step.error}
                    for step in steps
                ],
                "screened": choice.screened,
            },
            "diagnosis": {
                "recommendation": diagnosis.recommendation,
                "learning_curve": {name: getattr(curve, name) for name in _CURVE},
                "rows_needed": diagnosis.rows_needed,
                "bias_variance": diagnosis.bias_variance,
                "conditional": diagnosis.conditional,
            },
            "provenance": self.provenance,
            "reference": self._reference(),
            "looks": self._looks,
            "fingerprints": self._origin().fingerprints,
            "holdout_marks": self._workings.visit.held,
            "holdout_digest": None if table is None else table_digest(table),
        }
        return dict(msgspec.json.decode(msgspec.json.encode(document)))

    def save(self, out: str | os.PathLike[str], *, report: bool = True) -> None:
        """Write `model.json`, `result.json`, `holdout.csv` and `report.html`: all, or none.

        Without a `report`, the diagnostics that only the page shows are never run. A file of
        one of these names that no earlier run left is refused, and nothing is written. No file
        can hold your own estimator, so its folder has no `model.json`.
        """
        RUN_FOLDER.check(out)
        model = dumps(self.model) if storable(self.model) else None
        table, notes = self._holdout_file
        with self._workings.visit.recorded(out, self.provenance.command, table) as (looks, found):
            self._note(*found, *notes)
            self._looks[:] = looks
            self._progress("Diagnosing", 0)
            if report:
                self.diagnosis._refitted()
            result = msgspec.json.encode(self.to_dict())
            files = {
                FILE_NAME: model,
                "holdout.csv": table,
                "report.html": self._report() if report else None,
                "result.json": msgspec.json.format(result) + b"\n",
            }
            RUN_FOLDER.write(out, files)

    @cached_property
    def _holdout_file(self) -> tuple[bytes | None, list[Finding]]:
        """The content of `holdout.csv`, and what was noticed in writing it."""
        if (examined := self._workings.examined) is None:
            return None, []
        rows = examined.table(rule_of(self.model)).with_columns(self._workings.ids)
        table, formulas = to_csv(rows)
        return table, worded(formulas)

    def _origin(self) -> Origin:
        prints = Fingerprints.of(self._workings.development.profile.frame, self.model.features)
        return Origin(
            self.rows.read, self.provenance.data_digest, prints, self._workings.visit.held
        )

    def _reference(self) -> Reference | None:
        examined = self._workings.examined
        if examined is None:
            return None
        refitted = self.certificate is not None and self.certificate.unlabeled is not None
        return replace(examined.reference, score=None) if refitted else examined.reference

    def _report(self) -> bytes:
        from eout.fitting.background import background
        from eout.report.fit_page import report

        self._progress("Writing the report", 0)
        work, diagnosis, run = self._workings, self.diagnosis, self._run()
        held = None if work.examined is None else work.examined.outcomes
        page = report(run, background(run, work.development, held, diagnosis))
        return page.encode(errors="replace")

    def _run(self) -> FitRun:
        """What is known so far. Nothing that is computed on demand is started here."""
        waiting = self.assessment is None and "estimate" not in vars(self)
        diagnosis, examined = vars(self).get("diagnosis"), self._workings.examined
        held = None if examined is None else examined.outcomes
        return FitRun(
            self.model,
            self.rows,
            self._workings.loss,
            self.verdict,
            self.certificate,
            self.assessment,
            (None if waiting else self.estimate) or self.search_estimate,
            self.search_estimate,
            self.leaderboard,
            self.findings,
            self.provenance,
            diagnosis if diagnosis is not None and "recommendation" in vars(diagnosis) else None,
            None if held is None or held.scores is None else Auc().evidence(held).observed(),
            self._workings.job.options.claims,
            self._requirements(),
            coefficients=self.coefficients,
        )

    def _note(self, *findings: Finding) -> None:
        self._findings.extend(finding for finding in findings if finding not in self._findings)

    def __repr__(self) -> str:
        from eout.report.terminal.fit import fit_summary

        return fit_summary(self._run())

    def _repr_html_(self) -> str:
        from eout.report.fit_page import card

        return card(self._run())
