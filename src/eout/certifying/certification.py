"""Certificates, measures and comparisons for the answers of one or more models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from eout.certifying.answers import Answers
from eout.errors import InputError
from eout.holdout.advice import advise
from eout.holdout.certificate import issue_certificate
from eout.holdout.comparison import compare, ranked
from eout.holdout.details import baseline_of, details, one_answer
from eout.holdout.gate import check_max_error, unmet
from eout.holdout.guarantees.kinds import Request, find_rule, unfit
from eout.holdout.guarantees.words import guarantee_of, threshold_text
from eout.holdout.measuring import Measuring
from eout.measures.auc import Auc
from eout.measures.loss import Loss
from eout.measures.options import ClaimOptions
from eout.measures.outcomes import Outcomes
from eout.measures.registry import check_measures, gated_measures
from eout.results import Baseline, Certification, Finding, Guarantee
from eout.text import quoted


@dataclass(frozen=True)
class Certified:
    """A certification, with the loss and the outcomes that a report of it draws on.
    `guaranteed` names the model that a guarantee was sought for."""

    result: Certification
    loss: Loss
    outcomes: dict[str, Outcomes]
    guaranteed: str | None


def certify_all(answers: Answers, claims: ClaimOptions, seed: int = 0) -> Certified:
    """Certify every model, allowing for their number, and compare each pair."""
    loss, confidence, outcomes = answers.loss, claims.confidence, answers.outcomes(seed)
    check_max_error(claims.max_error, loss)
    thresholds = _thresholds(outcomes, loss, claims)
    outcomes |= {name: outcomes[name].flagging(cut) for name, cut in thresholds.items()}
    guarantee = guaranteed = None
    if claims.guarantee:
        name, guarantee, chosen = _guaranteed(outcomes, answers, claims)
        outcomes[name], guaranteed = chosen, name
        if claims.seeks_threshold and guarantee.threshold is not None:
            thresholds[name] = guarantee.threshold
    check_measures(claims, loss, outcomes.values())
    deciding = {name: own for name, own in outcomes.items() if own.decides}
    # Whether scores become decisions can depend on the test rows, so a model without decisions
    # keeps its share of delta.
    models = len(outcomes)
    certificates = {
        name: issue_certificate(
            own,
            loss,
            confidence,
            model_digest=answers.digests[name],
            models=models,
            subject=_subject(name, own, models, thresholds.get(name), guarantee),
        )
        for name, own in deciding.items()
    }
    best = (
        ranked(certificates)[0] if certificates else max(outcomes, key=lambda n: _auc(outcomes[n]))
    )
    measuring = Measuring(loss, claims, models)
    measured = {name: measuring.measures(own) for name, own in outcomes.items()}
    requirements = {
        name: measuring.requirements(own, guarantee if name == guaranteed else None)
        for name, own in outcomes.items()
    }
    refusals = {
        name: unmet(certificates.get(name), claims.max_error, requirements[name], guarantee)
        for name in outcomes
    }
    gated = bool(gated_measures(claims, loss))
    passing = {name: deciding[name] for name in deciding if gated and not refusals[name]}
    first = outcomes[best]
    nearest = min(
        [best, *outcomes], key=lambda n: sum(one.limit is None for one in requirements[n])
    )
    result = Certification(
        task="classification" if loss.classifies else "regression",
        certificates=certificates,
        best=best,
        comparisons=compare(deciding, loss, confidence) if deciding else (),
        details={n: details(own, loss, confidence, models=models) for n, own in deciding.items()},
        advice=advise(first, loss, certificates[best], claims.max_error) if deciding else None,
        findings=(*answers.findings, *_single_answers(passing, models)),
        baseline=_best_constant(first, loss),
        positive=None if first.positive is None else first.labels[first.positive],
        measures={name: own[0] for name, own in measured.items()},
        gaps={name: own[1] for name, own in measured.items()},
        thresholds=thresholds,
        guarantee=guarantee,
        requirements=requirements,
        unmet=refusals[nearest] if all(refusals.values()) else (),
        seed=seed,
    )
    return Certified(result, loss, outcomes, guaranteed)


def _thresholds(
    outcomes: Mapping[str, Outcomes], loss: Loss, claims: ClaimOptions
) -> dict[str, float]:
    """The user's threshold, for every model with scores. Otherwise a column of probabilities gets
    the one at which both answers have the same expected cost."""
    scored = {
        n: own for n, own in outcomes.items() if own.scores is not None and len(own.labels) == 2
    }
    if claims.threshold is not None:
        if not scored:
            raise InputError(
                "--threshold needs scores for a target of two classes. Give --score COL, or a "
                "--model that has probabilities."
            )
        if all(own.probabilities is not None for own in scored.values()):
            claims.check_probability_threshold()
        return dict.fromkeys(scored, claims.threshold)
    undecided = {
        n: own for n, own in scored.items() if not own.decides and own.probabilities is not None
    }
    costs = (1.0, 1.0) if loss.costs is None else loss.costs.values
    return {n: costs[1 - (own.positive or 0)] / sum(costs[:2]) for n, own in undecided.items()}


def _guaranteed(
    outcomes: Mapping[str, Outcomes], answers: Answers, claims: ClaimOptions
) -> tuple[str, Guarantee, Outcomes]:
    """The one model that the guarantee is for, what was found, and that model's new outcomes."""
    ((kind, value),) = (claims.guarantee or {}).items()
    able = [name for name, own in outcomes.items() if unfit(kind, own) is None]
    if len(able) > 1:
        raise InputError("--guarantee finds a rule for one model. Name one column, not several.")
    if not able and answers.classes and not answers.scores and not answers.probabilities:
        raise InputError(
            f"--guarantee {kind} needs scores or probabilities. Give --score COL, or a --model "
            "that has probabilities."
        )
    name = (able or list(outcomes))[-1]
    gate, models = gated_measures(claims, answers.loss), len(outcomes)
    request = Request(kind, value, claims.confidence, answers.rule, gate=gate, models=models)
    search = find_rule(request, outcomes[name])
    return name, guarantee_of(request, search, column=name if models > 1 else None), search.outcomes


def _subject(
    name: str, own: Outcomes, models: int, threshold: float | None, guarantee: Guarantee | None
) -> str:
    subject = "this model" if models == 1 else quoted(name)
    if threshold is None:
        return subject
    sought = guarantee.name if guarantee is not None and guarantee.threshold == threshold else None
    return f"{subject}, at a threshold of {threshold_text(sought, threshold, own)},"


def _auc(outcomes: Outcomes) -> float:
    return Auc().evidence(outcomes).observed() or 0.0


def _best_constant(outcomes: Outcomes, loss: Loss) -> Baseline | None:
    """The constant answer that does best on these very rows. Graded answers have none."""
    truth, weights = outcomes.truth, outcomes.draws.weights
    if not loss.classifies:
        return baseline_of(outcomes, loss, float(weights / weights.sum() @ truth))
    if not outcomes.labels:
        return None
    at_stake = weights * loss.per_row(truth, np.full(len(truth), -1))
    return baseline_of(outcomes, loss, int(np.bincount(truth, at_stake).argmax()))


def _single_answers(passing: Mapping[str, Outcomes], models: int) -> Iterator[Finding]:
    for name, own in passing.items():
        yield from one_answer(own, "The model" if models == 1 else quoted(name))
