"""From development rows to a model. Nothing here is given the position of a held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eout.errors import InputError
from eout.features.training import Training
from eout.fitting.contenders import contenders
from eout.fitting.division import Side
from eout.fitting.encoding import Encoding
from eout.fitting.matrices import affordable, problem_of
from eout.fitting.model_findings import model_findings, with_date_warning
from eout.fitting.monotone import check_monotone, cost_of_monotone, oriented
from eout.fitting.options import Options
from eout.fitting.profile import Profile, moved
from eout.fitting.target import positive_of
from eout.learners.learner import Learner
from eout.measures.loss import Loss
from eout.model.decisions import Decision
from eout.model.model import Model, Part, is_card
from eout.model.reference import usual_of
from eout.model.storage import as_saved
from eout.parallel.runner import Runner
from eout.results import Finding
from eout.search.choice import Choice, choose, train
from eout.search.options import SearchOptions
from eout.search.problem import Problem, Progress
from eout.source.source import Source
from eout.table.schema import make_schema
from eout.text import counted, quoted


@dataclass(frozen=True)
class Job:
    """What stays the same for every model that one call of `fit` trains.

    `words` says that the user's frame holds the target as text.
    """

    source: Source
    options: Options
    runner: Runner
    words: bool


@dataclass(frozen=True)
class Development:
    """A model, how it was chosen, and the best constant decision (a class code, or the mean)."""

    model: Model
    profile: Profile
    problem: Problem
    choice: Choice
    baseline: float
    findings: tuple[Finding, ...]
    learners: tuple[Learner, ...]


def develop(job: Job, rows: Side, seen: Profile, loss: Loss, progress: Progress) -> Development:
    options, target = job.options, seen.target
    for name in options.search.keep:
        if name not in seen.usable:
            raise InputError(f"--keep cannot keep {quoted(name)}: it has nothing to learn from.")
    check_monotone(options, seen)
    encoding = Encoding.of(seen, rows, options).screened(options.search)
    seen = encoding.profile
    if options.search.max_features is not None:
        _check_cap(options.search, len(seen.usable))
    learners, faults = contenders(options, seen)
    learners, untried = affordable(learners, options, seen, job.source)
    problem = _problem(job, rows, encoding, loss, learners)
    choice = choose(
        problem, learners, options.search.select, options.search.max_features, job.runner, progress
    )
    model = _model(job, seen, loss, choice.parts)
    if target.keys:
        baseline = float(
            np.argmax(np.multiply(target.counts, problem.costs.values if problem.costs else 1))
        )
    else:
        baseline = float(Training(problem.plain.folds, None, ()).moments().mean[-1])
    notices = model_findings(model, problem, choice, len(rows), sampled=seen.sampled)
    at_random = options.split.time is None and options.split.test is None
    noticed = with_date_warning(seen.findings, model) if at_random else seen.findings
    findings = (*noticed, *target.findings(), *faults, *untried, *notices)
    return Development(model, seen, problem, choice, baseline, findings, tuple(learners))


def constraint_findings(job: Job, development: Development, progress: Progress) -> list[Finding]:
    """What became of `--monotone` and `--penalty`."""
    search, model = job.options.search, development.model
    if search.monotone:
        progress("Comparing with no --monotone", 0)
    problem, choice, seen = development.problem, development.choice, development.profile
    found = cost_of_monotone(problem, choice, development.learners, job.options, seen, job.runner)
    if search.penalty is not None and not choice.members[0].entry.learner.penalised:
        message = (
            f"--penalty binds only the linear learners, and {model.learner} was chosen. For "
            f"coefficients, give --models {'logistic' if model.classes else 'ridge'}."
        )
        found.append(Finding("penalty_unused", None, message))
    return found


def retrain(job: Job, first: Development, rows: Side, loss: Loss) -> Model:
    """The chosen model's recipe, with the same types and classes, trained on other rows."""
    seen = first.profile
    fresh = moved(seen, job.source, rows, job.options)
    learners = [run.entry.learner for run in first.choice.members]
    problem = _problem(job, rows, Encoding.of(fresh, rows, job.options), loss, learners)
    return _model(job, seen, loss, train(problem, first.choice.members, job.runner))


def _check_cap(search: SearchOptions, usable: int) -> None:
    most = search.max_features or usable
    if len(search.keep) > most:
        raise InputError(
            f"--keep names {counted(len(search.keep), 'column')}, but --max-features allows "
            f"{most}. Keep fewer, or allow more."
        )
    if search.select == "none" and usable > most:
        raise InputError(
            f"--select none uses all {usable:,} usable columns, but --max-features allows {most}. "
            "Give only one of the two."
        )


def _problem(
    job: Job, rows: Side, encoding: Encoding, loss: Loss, learners: Sequence[Learner]
) -> Problem:
    costs = None if loss.costs is None else loss.costs.for_classes(encoding.profile.target.keys)
    if costs is not None and not any(costs.values):
        raise InputError("--cost makes every mistake free. Give some label a cost above 0.")
    splines = any(learner.splines for learner in learners)
    problem = problem_of(job.source, rows, encoding, job.options, costs, splines=splines)
    seen, options = encoding.profile, job.options
    positive = positive_of(seen.target, options.claims, loss)
    return oriented(problem, seen, options.search.monotone or {}, positive)


def _model(job: Job, seen: Profile, loss: Loss, parts: tuple[Part, ...]) -> Model:
    target = seen.target
    features = list(dict.fromkeys(entry.column for part in parts for entry in part.inputs))
    model = Model(
        target.task,
        make_schema(job.source.head, seen.types, features, target.type.name),
        parts,
        target.classes,
        target.keys,
        target.label_type(words=job.words),
        None if loss.costs is None else loss.costs.by_key,
        loss.settings.get("tolerance"),
        loss.settings.get("range"),
        job.options.claims.groups,
        never_negative=not target.keys and bool(target.training_values(seen.frame).min() >= 0),
    )
    model = replace(model, monotone=job.options.search.monotone)
    if is_card(model):
        spelled = {name: seen.spelled[name] for name in features if name in seen.spelled}
        model = replace(model, spellings=spelled or None)
    positive, threshold = (
        positive_of(target, job.options.claims, loss),
        job.options.claims.threshold,
    )
    if positive is not None:
        model = replace(model, positive=target.keys[positive])
    if threshold is not None and model.has_probabilities:
        model = replace(model, decision=Decision("threshold", float(threshold)))
    return as_saved(replace(model, usual=usual_of(model, seen.frame)))
