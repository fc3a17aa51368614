"""What the report's page shows of the development rows, besides the diagnosis."""

import numpy as np

from eout.diagnose.diagnosis import Diagnosis
from eout.fitting.development import Development
from eout.fitting.testing import out_of_fold
from eout.learners.registry import named, title
from eout.measures.outcomes import Outcomes
from eout.report.run import Background, Capacity, FitRun


def background(
    run: FitRun, development: Development, held: Outcomes | None, diagnosis: Diagnosis
) -> Background:
    model, seen = development.model, development.profile
    # The VC bound is for two classes, the plain error rate and independent rows.
    plain = len(model.classes) == 2 and run.loss.costs is None and not model.groups
    capacity = _capacity(run, development) if plain and held is not None else None
    score = development.choice.score
    return Background(
        model, held, out_of_fold(development), seen.frame, seen.spelled, score, diagnosis, capacity
    )


def _capacity(run: FitRun, development: Development) -> Capacity:
    model, view = development.model, development.problem.plain
    # The data decided which levels to pool and which columns to drop, so all of them count.
    inputs, offered = view.basis.inputs, model.schema.width - 1
    tried = dict.fromkeys(name for line in run.leaderboard for name in line.learner.split("+"))
    beyond = [title(name) for name in tried if not ((one := named(name)) and one.linear)]
    beyond += dict.fromkeys(entry.unbounded for entry in inputs if entry.unbounded)
    y, error = view.sample.rows.sample.y, None
    if development.choice.members[0].entry.learner.readable and len(model.parts) == 1:
        error = float(np.mean(model.apply(development.profile.frame).values != y))
    dimension = sum(entry.dimension for entry in inputs) + offered - len(inputs) + 1
    return Capacity(offered, dimension, tuple(beyond), error, len(y))
