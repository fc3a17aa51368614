"""The models behind the learning curve and the bias and variance."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eout.diagnose import effort
from eout.diagnose.curve import FEWEST_ROWS
from eout.diagnose.recipe import Recipe, attempt
from eout.diagnose.resampling import Draw, Replicate, Resampler
from eout.diagnose.yardstick import Yardstick
from eout.parallel.runner import Runner
from eout.search.selection import searchable

TOP_SHARE = 0.8
TOP_FOLDS = 5
CHECKED_ROWS = 500
MOST_REPEATS = 6
# On fewer rows than this, the winner's cross-validation error is too optimistic to end a curve.
FEW_ROWS = 200
FEW_ROWS_OVERDRAFT = 5


@dataclass(frozen=True)
class CurvePlan:
    """Models on `half` of the rows (or a smaller share, to save work), on half and a quarter of
    that, and perhaps on a `top` share. If `search` is set, each repeats the feature search.
    A `lean` plan does without the smallest size."""

    half: float
    repeats: int
    top: float | None
    search: bool
    lean: bool = False

    def levels(self) -> list[tuple[float, int]]:
        """(share, models), smallest first."""
        pairs = 2 * self.repeats
        levels = [
            (self.half / 4, 0 if self.lean else pairs),
            (self.half / 2, pairs),
            (self.half, pairs + 2),
        ]
        return levels if self.top is None else [*levels, (self.top, TOP_FOLDS)]


def plan_for(recipe: Recipe, rows: int) -> CurvePlan:
    """The fullest plan within the budget, for this many rows that can train."""

    def work(plan: CurvePlan, rows: float = rows) -> float:
        one = partial(effort.trial_work, recipe, plan.search)
        return sum(one(share * rows) * (1 if share == 1 else n) for share, n in plan.levels())

    top = 1.0 if recipe.timed else TOP_SHARE
    # Among many features and few rows, a search finds much that is there by chance, and a curve
    # that took its result as given would be far too low.
    allowed = effort.CURVE * (1.5 if searchable(recipe.problem) else effort.OVERDRAFT)
    search = recipe.searched and work(CurvePlan(0.5, 1, top, True)) <= allowed
    cheap = work(CurvePlan(0.5, 1, top, False)) <= effort.CURVE / 2
    own_top = top if search or cheap or recipe.timed or rows < FEW_ROWS else None
    half = 0.5
    if not search:
        least = CurvePlan(1.0, 1, None, False)
        half = effort.affordable_share(partial(work, least), half, rows, effort.CURVE)
    own_point = own_top or len(recipe.problem.plain.sample.training_rows(0)) > 1.2 * half * rows
    if own_point and rows >= FEW_ROWS and work(CurvePlan(half, 1, None, search)) > 2 * effort.CURVE:
        return CurvePlan(half, 1, own_top, search, lean=True)
    plans = [CurvePlan(half, repeats, own_top, search) for repeats in range(1, MOST_REPEATS + 1)]
    # Small tables get more repeats: their models are noisy, and their curve matters most.
    most = effort.CURVE * (FEW_ROWS_OVERDRAFT if rows < FEW_ROWS / 2 else 1)
    return [plans[0], *(plan for plan in plans if work(plan) <= most)][-1]


def run_trials(
    recipe: Recipe, yardstick: Yardstick, resampler: Resampler, plan: CurvePlan, runner: Runner
) -> list[list[Replicate]]:
    """The trials of each of the plan's levels."""
    levels = [
        resampler.draws(share, count) if share * resampler.rows >= FEWEST_ROWS / 2 else []
        for share, count in plan.levels()
    ]
    # The largest come first, so that no core is left alone with one at the end.
    draws = [draw for level in levels for draw in level][::-1]
    done = runner.map(_attempt, (recipe, yardstick, plan.search), draws)
    return [list(filter(None, [done.pop() for _ in level])) for level in levels]


def _attempt(shared: tuple[Recipe, Yardstick, bool], draw: Draw) -> Replicate | None:
    return attempt(_trial, *shared, draw)


def _trial(recipe: Recipe, yardstick: Yardstick, search: bool, draw: Draw) -> Replicate:
    cheap = all(member.learner.readable for member in recipe.members)
    checked = draw.checked(max(CHECKED_ROWS, len(draw.validation) * cheap))
    rows = np.concatenate([checked, draw.validation])
    own, outputs = np.split(recipe.predict(draw.training, rows, search=search), [len(checked)])
    training = float(yardstick.per_row(recipe.y[checked], recipe.decided(own)).mean())
    return Replicate(len(draw.training), training, draw.places, recipe.decided(outputs), outputs)
