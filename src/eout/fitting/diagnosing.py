"""From a finished search to its diagnosis, which is given the development rows alone."""

import numpy as np

from eout.diagnose.diagnosis import Case, Diagnosis
from eout.diagnose.recipe import FeatureRule, Member, Recipe, Searched
from eout.diagnose.yardstick import Yardstick
from eout.fitting.development import Development, Job
from eout.learners.learner import Learner
from eout.learners.registry import learners_for
from eout.measures.loss import Loss
from eout.search.entries import Entry, Top

CHECKED_ROWS = 1000


def diagnose(job: Job, development: Development, loss: Loss, rows: int, tests: int) -> Diagnosis:
    """For a model of `rows` development rows, whose hold-out has `tests` rows or groups."""
    options, choice, problem = job.options, development.choice, development.problem
    learners = learners_for(options.search.models, classes=bool(problem.n_classes))
    members = tuple(
        Member(
            run.entry.learner,
            _rule(job, development, run.entry, learners),
            run.setting,
            run.sharpness,
            run.weight,
        )
        for run in choice.members
    )
    recipe, yardstick = Recipe(problem, members, options.split.time is not None), Yardstick.of(loss)
    checked = np.arange(0, len(recipe.y), -(-len(recipe.y) // CHECKED_ROWS))
    predicted = development.model.apply(development.profile.frame[checked]).values
    simpler = None
    if not any(learner.readable for learner in learners):
        simpler = "--models readable"
    elif options.search.select == "none" and problem.n_features > 1:
        simpler = "leave out --select none"
    only_plain = not any(one.flexible for one in learners)
    case = Case(
        recipe,
        yardstick,
        development.profile.usable,
        choice.rows,
        choice.outputs,
        rows,
        development.baseline,
        float(yardstick.per_row(recipe.y[checked], predicted).mean()),
        0 if recipe.timed else tests,
        options.claims.confidence,
        options.claims.max_error,
        simpler,
        "leave out --models" if only_plain and problem.n_features else None,
    )
    return Diagnosis(case, job.runner)


def _rule(job: Job, development: Development, entry: Entry, learners: list[Learner]) -> FeatureRule:
    """How an entry's features were chosen."""
    features, n = entry.features, development.problem.n_features
    if isinstance(features, Top) or len(features) == n:
        return features
    searcher = entry.learner
    if searcher.start is None:
        searcher = next((one for one in learners if one.start is not None), searcher)
    trace = development.choice.trace
    order = (*features, *range(n)) if trace is None else trace.ranking
    ranking = tuple(sorted(dict.fromkeys(order), key=lambda j: j not in features))
    return Searched(searcher, job.options.search.select != "backward", features, ranking)
