"""How much work a diagnosis may do.

Work is estimated from rows, columns and fits, never from a clock, so that a diagnosis is the same
on every machine. The unit is that of `learners.work`.
"""

from collections.abc import Callable

from eout.diagnose.recipe import SEARCH_FOLDS, FeatureRule, Member, Recipe, Searched, count_of
from eout.learners.learner import Learner, Setting
from eout.learners.work import FitSize
from eout.search.entries import Top

CURVE = 200.0
SWEEP = 50.0
STABILITY = 200.0
# A step needed for an unbiased figure may overrun its budget this many times before it is skipped.
OVERDRAFT = 15
# Training sets are not cut below this many rows to save work.
FEWEST_CUT_ROWS = 500


def fit_work(
    recipe: Recipe, learner: Learner, setting: Setting, features: int, rows: float
) -> float:
    """One fit."""
    problem = recipe.problem
    width = problem.view(learner).sample.width * features / max(problem.n_features, 1)
    return learner.work(FitSize(rows, width, problem.n_classes, setting))


def choice_work(recipe: Recipe, rule: FeatureRule, rows: float) -> float:
    """Picking features by a rule, once."""
    problem = recipe.problem
    if isinstance(rule, Top):
        cells = rows * problem.plain.sample.width
        return 7 + rows / 50 + cells / 1e4 if rule.ranker == "importance" else 1 + cells / 2e4
    if not isinstance(rule, Searched):
        return 0.0
    learner, count = rule.learner, len(rule.features)
    steps = count - len(problem.keep) if rule.forward else problem.n_features - count
    size = count / 2 if rule.forward else (problem.n_features + count) / 2
    one_fit = fit_work(recipe, learner, {}, round(size), rows)
    if learner.start is None:
        return steps * problem.n_features * SEARCH_FOLDS * one_fit
    outputs = problem.n_classes if problem.n_classes > 2 else 1
    scan = rows * problem.view(learner).sample.width * outputs * (2e-5 if learner.merges else 6e-5)
    return (steps + 1) * (one_fit + scan)


def member_work(recipe: Recipe, member: Member, rows: float) -> float:
    return fit_work(recipe, member.learner, member.setting, count_of(member.rule), rows)


def trial_work(recipe: Recipe, search: bool, rows: float) -> float:
    """One whole model: its features and all its members."""
    rules = {m.rule for m in recipe.members if search or not isinstance(m.rule, Searched)}
    fits = sum(member_work(recipe, member, rows) for member in recipe.members)
    return fits + sum(sorted(choice_work(recipe, rule, rows) for rule in rules))


def affordable_share(work: Callable[[float], float], share: float, rows: int, most: float) -> float:
    """The largest share of the rows, up to this one, whose `work` is at most `most`."""
    while work(share * rows) > most and share * rows * 0.8 >= FEWEST_CUT_ROWS:
        share *= 0.8
    return share


def times(work: float, budget: float, least: int, most: int) -> int:
    """How often something fits in a budget.

    >>> times(30, 200, 1, 10), times(900, 200, 1, 10)
    (6, 1)
    """
    return min(max(int(budget / max(work, 1e-9)), least), most)
