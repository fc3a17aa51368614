"""From the hold-out's outcomes to all that is claimed, with the rule that a guarantee asks for."""

from dataclasses import dataclass, replace

import numpy as np

from eout.errors import InputError
from eout.fitting.development import Development, Job
from eout.fitting.division import Side
from eout.fitting.options import Options
from eout.fitting.profile import Profile
from eout.fitting.target import positive_of
from eout.holdout.assessment import assess
from eout.holdout.details import one_answer
from eout.holdout.gate import unmet
from eout.holdout.guarantees.kinds import Request, find_rule, unfit
from eout.holdout.guarantees.words import guarantee_of
from eout.holdout.measuring import Measuring
from eout.measures.loss import Loss, absolute_errors
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.registry import check_measures, gated_measures
from eout.measures.subgroups import subgroups
from eout.model.model import Model, positive_code, rule_of
from eout.model.storage import as_saved
from eout.results import Assessment, Finding, Guarantee
from eout.source.source import gather
from eout.table.cells import Cells

# A limit on the MAE caps errors at this quantile of the development rows' errors.
CAP_QUANTILE = 0.99
REFERENCE_ROWS = 20_000


@dataclass(frozen=True)
class Tested:
    """The model with any rule that was found for it, and its outcomes under that rule."""

    model: Model
    outcomes: Outcomes
    assessment: Assessment
    findings: tuple[Finding, ...]


def check_claims(claims: ClaimOptions, seen: Profile, loss: Loss, *, probabilities: bool) -> None:
    """Refuse what cannot be claimed of a model for this target, before the hold-out is opened."""
    labels = seen.target.classes
    blank = Outcomes.of(np.empty(0), np.empty(0), labels=labels).with_probabilities(
        np.empty((0, len(labels))) if probabilities and labels else None,
        positive_of(seen.target, claims, loss),
    )
    check_measures(claims, loss, [blank])
    remedy = "" if probabilities else " Leave out --models, or name one such as logistic."
    for name in claims.guarantee or ():
        if reason := unfit(name, blank):
            raise InputError(f"--guarantee {name} does not apply: {reason}.{remedy}")
    if claims.threshold is not None:
        claims.check_probability_threshold()
        if len(labels) != 2 or not probabilities:
            raise InputError(
                "--threshold needs probabilities for a target of two classes."
                + (remedy or " Leave it out.")
            )


def unmeasured(options: Options) -> list[Finding]:
    """A finding if measures or subgroups are asked of a run that tests no hold-out."""
    asked = [f"--{name}" for name in ("measure", "by") if getattr(options.claims, name)]
    if not asked or (closed := options.split.closed_by) is None:
        return []
    message = (
        f"Nothing was measured for {' and '.join(asked)}. Measures come from the hold-out, which "
        f"{closed} leaves unused."
    )
    return [Finding("not_measured", None, message)]


def subgroup_reference(job: Job, rows: Side) -> Cells | None:
    """Development rows of the --by columns, which fix their types and bands."""
    if not (by := job.options.claims.by):
        return None
    cells = gather(job.source, rows.positions[:: -(-len(rows) // REFERENCE_ROWS)], by)
    subgroups(cells, cells)  # This refuses a column of too many levels before any training.
    return cells


def out_of_fold(development: Development) -> Outcomes:
    """The search's own outcomes on development rows, under the model's rule. Groups are left out
    of them."""
    choice, model = development.choice, development.model
    truth = development.profile.target.values(development.profile.frame)[choice.rows]
    outcomes = Outcomes.of(truth, rule_of(model).decide(choice.outputs), labels=model.classes)
    probabilities = choice.outputs if model.has_probabilities else None
    return outcomes.with_probabilities(probabilities, positive_code(model))


def tested_model(job: Job, development: Development, held: Outcomes, loss: Loss) -> Tested:
    claims, split = job.options.claims, job.options.split
    model, known, timed = development.model, out_of_fold(development), split.time is not None
    if not model.classes:
        held = replace(held, error_cap=_error_cap(known, model))
    guarantee: Guarantee | None = None
    gate = gated_measures(claims, loss)
    for name, value in (claims.guarantee or {}).items():
        request = Request(name, value, claims.confidence, rule_of(model), known, gate)
        search = find_rule(request, held)
        held, guarantee = search.outcomes, guarantee_of(request, search, timed=timed)
        if search.decision is not None:
            decision = search.decision.stating(guarantee.statement)
            model = as_saved(replace(model, decision=decision))
    uncertified = None
    if timed:
        uncertified = "an estimate from the latest rows"
    elif split.unlabeled is not None:
        uncertified = "an estimate, from the model before its refit"
    assessment = assess(
        held,
        Measuring(loss, claims, uncertified=uncertified),
        constant=development.baseline,
        timed=timed,
        model_digest=model.digest,
        guarantee=guarantee,
    )
    refused = unmet(assessment.certificate, claims.max_error, assessment.requirements, None)
    findings = one_answer(held, "The model") if gate and not refused else []
    return Tested(model, held, assessment, tuple(findings))


def _error_cap(known: Outcomes, model: Model) -> float | None:
    if model.range is not None:
        return model.range[1] - model.range[0]
    errors = absolute_errors(known.truth, known.predicted)
    cap = float(f"{np.quantile(errors, CAP_QUANTILE, method='higher'):.3g}")
    return cap if 0 < cap < np.inf else None
