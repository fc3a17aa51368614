"""Estimates from development rows alone, for runs that have no certificate."""

from dataclasses import replace

import numpy as np

from eout.features.schemes import deal
from eout.fitting.development import Development, Job, develop
from eout.fitting.division import Side
from eout.fitting.examination import examine
from eout.fitting.profile import profile
from eout.fitting.target import NothingToLearn
from eout.fitting.testing import out_of_fold
from eout.holdout.estimates import estimate
from eout.measures.loss import Loss
from eout.measures.outcomes import Outcomes
from eout.model.model import positive_code
from eout.results import Estimate
from eout.search.problem import Progress, silent

OUTER_FOLDS = 10


def search_estimate(job: Job, development: Development, rows: Side, loss: Loss) -> Estimate:
    """The winner's own cross-validation score. It is optimistic, since it is why the winner won."""
    known, sample = out_of_fold(development), development.profile.sample[development.choice.rows]
    groups = None if rows.groups is None else rows.groups[sample]
    outcomes = Outcomes.of(known.truth, known.predicted, groups)
    return estimate(outcomes, loss, job.options.claims.confidence, "cross_validation")


def nested_estimate(
    job: Job, development: Development, rows: Side, loss: Loss, progress: Progress
) -> Estimate:
    """The loss of the whole procedure, from typing the columns to choosing the model, redone on
    each outer fold's training rows and tested on the rest."""
    scheme, marks = deal(rows.units, OUTER_FOLDS, forward=job.options.split.time is not None)
    target = development.profile.target
    code = {key: i for i, key in enumerate(target.keys)}
    tested, positive = [], positive_code(development.model)
    if job.options.search.monotone and positive is not None:
        # Of two classes of about one size, a fold could find the other to be the rarer.
        claims = replace(job.options.claims, positive=target.classes[positive])
        job = replace(job, options=replace(job.options, claims=claims))
    for fold in range(len(scheme)):
        progress("Cross-validating the whole search", fold / len(scheme))
        training = rows.take(scheme.training(fold, marks))
        validation = rows.take(scheme.validation(fold, marks))
        try:
            seen = profile(job.source, training, job.options, task=target.task)
            inner = examine(job, develop(job, training, seen, loss, silent), validation)
            predicted = inner.outcomes.predicted
        except NothingToLearn:
            # The training rows all have one target, so that is all any search could answer.
            constant = examine(job, development, training.take(np.arange(1))).outcomes.truth[0]
            inner = examine(job, development, validation)
            predicted = inner.outcomes.answering(constant).predicted
        truth = inner.outcomes.truth
        if target.keys:
            recode = np.array([code.setdefault(key, len(code)) for key in inner.keys])
            truth, predicted = recode[truth], recode[predicted]
        tested.append((inner.rows.groups, truth, predicted))
    keys, truths, answers = zip(*tested, strict=True)
    groups = None if rows.groups is None else np.concatenate(keys)
    outcomes = Outcomes.of(np.concatenate(truths), np.concatenate(answers), groups)
    loss = loss.for_classes(list(code))
    return estimate(outcomes, loss, job.options.claims.confidence, "nested_cross_validation")
