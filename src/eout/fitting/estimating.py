"""Estimates from development rows alone, for runs that have no certificate."""

import numpy as np

from eout.features.schemes import deal
from eout.fitting.development import Development, Job, develop
from eout.fitting.division import Side
from eout.fitting.examination import examine
from eout.fitting.profile import profile
from eout.fitting.target import NothingToLearn
from eout.holdout.estimates import estimate
from eout.losses import Loss
from eout.model.links import decide
from eout.results import Estimate
from eout.search.problem import Progress, silent

OUTER_FOLDS = 10


def search_estimate(job: Job, development: Development, rows: Side, loss: Loss) -> Estimate:
    """The winner's own cross-validation score. It is optimistic, since it is why the winner won."""
    choice, problem = development.choice, development.problem
    predicted = decide(choice.outputs, problem.costs) if problem.n_classes else choice.outputs[:, 0]
    sample = development.profile.sample[choice.rows]
    return estimate(
        problem.plain.sample.rows.sample.y[choice.rows],
        predicted,
        loss,
        confidence=job.options.confidence,
        method="cross_validation",
        group_keys=None if rows.groups is None else rows.groups[sample],
    )


def nested_estimate(
    job: Job, development: Development, rows: Side, loss: Loss, progress: Progress
) -> Estimate:
    """The loss of the whole procedure, from typing the columns to choosing the model, redone on
    each outer fold's training rows and tested on the rest."""
    scheme, marks = deal(rows.units, OUTER_FOLDS, forward=job.options.time is not None)
    target = development.profile.target
    code = {key: i for i, key in enumerate(target.keys)}
    tested = []
    for fold in range(len(scheme)):
        progress("Cross-validating the whole search", fold / len(scheme))
        training = rows.take(scheme.training(fold, marks))
        validation = rows.take(scheme.validation(fold, marks))
        try:
            seen = profile(job.source, training, job.options, task=target.task)
            inner = examine(job, develop(job, training, seen, loss, silent), validation)
        except NothingToLearn:
            # The training rows all have one target, so that is all any search could answer.
            constant = examine(job, development, training.take(np.arange(1))).truth[0]
            inner = examine(job, development, validation)
            tested.append((inner.rows, inner.truth, np.full(len(inner.truth), constant)))
            continue
        if target.keys:
            recode = np.array([code.setdefault(key, len(code)) for key in inner.keys])
            tested.append((inner.rows, recode[inner.truth], recode[inner.predicted]))
        else:
            tested.append((inner.rows, inner.truth, inner.predicted))
    sides, truth, predicted = zip(*tested, strict=True)
    return estimate(
        np.concatenate(truth),
        np.concatenate(predicted),
        loss,
        confidence=job.options.confidence,
        method="nested_cross_validation",
        group_keys=None if rows.groups is None else np.concatenate([s.groups for s in sides]),
    )
