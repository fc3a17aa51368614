"""How often each column is chosen when the choice is made again on other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eout.arrays import Ints
from eout.diagnose import effort
from eout.diagnose.recipe import Member, Recipe, Searched, attempt, count_of
from eout.diagnose.resampling import Resampler
from eout.parallel.runner import Runner
from eout.search.entries import Top

FEWEST_ROUNDS = 8
MOST_ROUNDS = 30
# With more features than rows, the chosen columns are the main result, and deserve more rounds.
WIDE_ROUNDS = 20
STRONGEST = 10
STRONGEST_CELLS = 100_000

Procedure = Literal["forward", "backward", "importance", "information", "learner", "correlation"]


@dataclass(frozen=True)
class Stability:
    """The share of `rounds` resamples, of about `rows` rows each, in which the `procedure` that
    chose the model's features chose each column. Those that it never chose are left out.

    Where the model takes every column, "correlation" with the target picks a few instead.
    """

    procedure: Procedure
    shares: dict[str, float]
    rounds: int
    rows: int


def _selects(recipe: Recipe) -> Member | None:
    """The first member that has features, but not all of them."""
    for member in recipe.members:
        count = count_of(member.rule)
        if 0 < count < recipe.problem.n_features or (count > 1 and member.learner.sparse):
            return member
    return None


def stability(
    recipe: Recipe, resampler: Resampler, names: Sequence[str], runner: Runner
) -> Stability | None:
    """On halves of the rows. None if there is no choice to make, or it is too much work."""
    member = _selects(recipe)
    if member is None:
        return _of_the_strongest(recipe, resampler, names, runner)
    rule = member.rule

    def work(rows: float) -> float:
        fit = effort.member_work(recipe, member, rows) * member.learner.sparse
        return fit + effort.choice_work(recipe, rule, rows)

    share = effort.affordable_share(work, 0.5, resampler.rows, effort.STABILITY / FEWEST_ROUNDS)
    each, most = work(share * resampler.rows), effort.STABILITY * effort.OVERDRAFT
    if each * FEWEST_ROUNDS > most:
        return None
    wide = recipe.problem.n_features > resampler.rows
    least = effort.times(each, most, FEWEST_ROUNDS, WIDE_ROUNDS) if wide else FEWEST_ROUNDS
    rounds = effort.times(each, effort.STABILITY, least, MOST_ROUNDS) // 2 * 2
    samples = [draw.training for draw in resampler.draws(share, rounds, 2)]
    picks = [one for one in runner.map(_attempt, (recipe, member), samples) if one is not None]
    procedure: Procedure = rule.ranker if isinstance(rule, Top) else "learner"
    if isinstance(rule, Searched):
        procedure = "forward" if rule.forward else "backward"
    return _tallied(procedure, picks, samples, names) if picks else None


def _of_the_strongest(
    recipe: Recipe, resampler: Resampler, names: Sequence[str], runner: Runner
) -> Stability | None:
    if len(names) < 2:
        return None
    share = min(0.5, max(STRONGEST_CELLS / recipe.problem.plain.sample.width, 100) / resampler.rows)
    samples = [draw.training for draw in resampler.draws(share, MOST_ROUNDS, 2)]
    count = min(STRONGEST, max(len(names) // 3, 1))
    picks = [ranking[:count] for ranking in runner.map(Recipe.by_correlation, recipe, samples)]
    return _tallied("correlation", picks, samples, names)


def _tallied(
    procedure: Procedure, picks: Sequence[Sequence[int]], samples: list[Ints], names: Sequence[str]
) -> Stability:
    counts = np.bincount([j for pick in picks for j in pick], minlength=len(names))
    often = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shares = {names[j]: float(counts[j] / len(picks)) for j in often}
    return Stability(procedure, shares, len(picks), round(float(np.mean([*map(len, samples)]))))


def _attempt(shared: tuple[Recipe, Member], rows: Ints) -> Sequence[int] | None:
    return attempt(_chosen, *shared, rows)


def _chosen(recipe: Recipe, member: Member, rows: Ints) -> Sequence[int]:
    features = recipe.features(member.rule, rows, search=True)
    if not member.learner.sparse:
        return features
    (predictor,) = recipe.fit(member, features, rows, [member.setting])
    used, blocks = predictor.used(), recipe.problem.plain.sample.layout.take(features).blocks
    return [j for j, block in zip(features, blocks, strict=True) if used[block].any()]
