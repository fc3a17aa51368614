"""The truth and the answers of each model, from which `certify` makes their outcomes."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.errors import InputError
from eout.holdout.split import group_keys, group_names, missing_group
from eout.measures.draws import Draws
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.subgroups import own_subgroups
from eout.model.decisions import Abstention, Intervals, LabelSets
from eout.model.rules import Clipped, LeastCost, Rule
from eout.results import Finding
from eout.table.cells import Cells
from eout.text import counted, quoted


@dataclass(frozen=True)
class Answers:
    """The truth and each model's predictions. What is missing is -1, or NaN in regression."""

    truth: Array
    predicted: dict[str, Array]
    digests: dict[str, str]
    loss: Loss
    classes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    groups: Array | None = None
    # 2 if chance may have decided between reading the truth as classes and as amounts.
    readings: int = 1
    positive: int | None = None
    scores: dict[str, Array] = field(default_factory=dict)
    probabilities: dict[str, Array] = field(default_factory=dict)
    # The cells of the --by columns.
    by: Cells | None = None
    target: str = ""
    # The model's own rule, if that is to be checked.
    stored: Rule | None = None

    def outcomes(self, seed: int = 0) -> dict[str, Outcomes]:
        """Each model's outcomes."""
        rows, ends = len(self.truth), self.loss.settings.get("range")
        draws = Draws.of(rows, self.groups, seed)
        columns, cut_on = (pl.DataFrame(), {}) if self.by is None else own_subgroups(self.by, draws)
        outcomes = {
            name: Outcomes(
                self.truth,
                self.predicted.get(name, np.full(rows, -1)),
                draws,
                self.classes,
                probabilities=self.probabilities.get(name),
                scores=self.scores.get(name),
                decides=name in self.predicted,
                columns=columns,
                cut_on=cut_on,
                positive=self.positive,
                error_cap=ends and ends[1] - ends[0],
                candidates=self.readings,
            )
            for name in self.digests
        }
        return {name: _under(self.stored, own) for name, own in outcomes.items()}

    @property
    def rule(self) -> Rule:
        """The rule by which a model with this loss decides."""
        return (
            LeastCost(self.loss.costs) if self.classes else Clipped(self.loss.settings.get("range"))
        )


def _under(rule: Rule | None, own: Outcomes) -> Outcomes:
    """The outcomes, with the rows that a stored rule answers or covers."""
    outputs = own.predicted[:, None] if own.probabilities is None else own.probabilities
    if isinstance(rule, Abstention):
        return replace(own, answered=~rule.columns(outputs)["abstain"])
    if isinstance(rule, Intervals):
        ends = rule.columns(outputs)
        return replace(own, covered=(ends["lower"] <= own.truth) & (own.truth <= ends["upper"]))
    if isinstance(rule, LabelSets):
        codes = np.arange(len(rule.classes))
        held = rule.members(outputs[:, codes]) & (own.truth[:, None] == codes)
        return replace(own, covered=held.any(axis=1))
    return own


def completed(answers: Answers, cells: Cells, target: str, options: ClaimOptions) -> Answers:
    """The answers with their groups and subgroups, less the rows that have no truth."""
    known = _is_given(answers.truth)
    if not known.any():
        raise InputError(f"{cells.name} has no row with a readable value of {quoted(target)}.")
    findings = [*answers.findings]
    if not known.all():
        message = (
            f"Left out {counted(int(np.sum(~known)), 'row')} with no value of {quoted(target)}. "
            "The certificate is about rows that have one."
        )
        findings.append(Finding("missing_target", target, message))
    keys = None
    if options.groups is not None:
        column = cells.column(options.groups)
        names = group_names(cells, column).filter(known)
        keys = group_keys(names, seed=0)
        if unnamed := int((names == "").sum()):
            findings.append(missing_group(unnamed, column))
    rows = slice(None) if known.all() else known
    predicted, scores, probabilities = (
        {name: values[rows] for name, values in outputs.items()}
        for outputs in (answers.predicted, answers.scores, answers.probabilities)
    )
    by = cells.select(list(map(cells.column, options.by)))
    return replace(
        answers,
        truth=answers.truth[rows],
        predicted=predicted,
        scores=scores,
        probabilities=probabilities,
        by=by.take(np.flatnonzero(known)) if options.by else None,
        findings=tuple(findings),
        groups=keys,
        target=target,
    )


def _is_given(values: Array) -> Array:
    given: Array = ~np.isnan(values) if values.dtype.kind == "f" else values >= 0
    return given
