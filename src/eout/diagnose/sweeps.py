"""Training and validation error against the penalty, and against the number of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from eout.arrays import Floats, Ints
from eout.diagnose import effort
from eout.diagnose.recipe import Member, Recipe, Searched, attempt, count_of
from eout.diagnose.resampling import Draw, Resampler
from eout.diagnose.trials import CHECKED_ROWS
from eout.diagnose.yardstick import Yardstick, shown
from eout.learners.learner import Setting
from eout.parallel.runner import Runner
from eout.search.entries import Top
from eout.search.selection import MANY_FEATURES

ROUND_SHARES = (1 / 8, 1 / 4, 1 / 2, 1, 2)
SHARE = 0.75
MOST_DRAWS = 8
MOST_FEATURES = 200

# The outputs, on some rows, of one model for each value of a sweep: (recipe, training, rows).
Models = Callable[[Recipe, Ints, Ints], list[Floats]]
Order = Literal["search", "importance", "information", "correlation", "reliance"]


@dataclass(frozen=True)
class Sweep:
    """Mean errors of one learner at each of `values` of a `parameter`, simplest model first.

    Each is of `rounds` models on about `rows` rows. `margins` are the standard errors of each
    validation error's gap to the one at `chosen`, which is a position. A `conditional` sweep takes
    as given a search that saw the validation rows.
    """

    learner: str
    parameter: str
    loss: str
    values: tuple[float, ...]
    training: tuple[float, ...]
    validation: tuple[float, ...]
    margins: tuple[float, ...]
    chosen: int
    rounds: int
    rows: int
    conditional: bool
    order: Order | None = None


@dataclass(frozen=True)
class Sweeper:
    """If `search` is set, each resample repeats the feature search."""

    recipe: Recipe
    yardstick: Yardstick
    resampler: Resampler
    search: bool
    runner: Runner

    def penalty(self) -> Sweep | None:
        """Along the last setting of the first member that has any; its others stay as chosen."""
        member = next((one for one in self.recipe.members if one.setting), None)
        if member is None or not count_of(member.rule):
            return None
        *others, name = member.setting
        every = member.learner.settings(self.recipe.problem.view(member.learner).folds)
        path = [one for one in every if all(one[key] == member.setting[key] for key in others)]
        # Each fit of a path starts from its neighbour's, and a growing learner's is one long fit.
        fits = len(path) / 2
        if member.learner.sprout is not None:
            rounds = {max(int(member.setting[name] * share), 1) for share in ROUND_SHARES}
            path, fits = [{name: count} for count in sorted(rounds)], 1

        def work(rows: float) -> float:
            count = count_of(member.rule)
            return fits * effort.fit_work(self.recipe, member.learner, path[-1], count, rows)

        models = partial(_along_path, member, self.search, path)
        values = [setting[name] for setting in path]
        return self._sweep(member, name, values, member.setting[name], models, work, None)

    def features(self) -> Sweep | None:
        """The first member on the best few features, the best few more, and so on."""
        recipe, member = self.recipe, self.recipe.members[0]
        problem, learner, chosen = recipe.problem, member.learner, count_of(member.rule)
        if problem.n_features < 2 or not chosen:
            return None
        fewest = max(len(problem.keep), 1)
        most = max(min(problem.n_features, 4 * max(chosen, 5), MOST_FEATURES), chosen)
        one = partial(effort.fit_work, recipe, learner, member.setting)
        rows = min(self.resampler.rows, effort.FEWEST_CUT_ROWS)
        points = effort.times(one(most, rows), effort.SWEEP, 3, 8)
        counts = sorted({chosen, *np.geomspace(fewest, most, points).round().astype(int).tolist()})
        # A forest ranks many features better, but importing it takes longer than ranking a few.
        order: Order = "reliance" if problem.n_features < MANY_FEATURES else "importance"
        order = "correlation" if learner.readable else order
        if not isinstance(member.rule, tuple):
            order = member.rule.ranker if isinstance(member.rule, Top) else "search"
        models = partial(_along_ranking, member, self.search, order, counts)

        def work(rows: float) -> float:
            return sum(one(count, rows) for count in counts)

        return self._sweep(member, "features", counts, chosen, models, work, order)

    def _sweep(
        self,
        member: Member,
        parameter: str,
        values: Sequence[float],
        value: float,
        models: Models,
        fitting: Callable[[float], float],
        order: Order | None,
    ) -> Sweep | None:
        recipe, resampler, name = self.recipe, self.resampler, self.yardstick.name
        conditional = isinstance(member.rule, Searched) and not self.search

        def work(rows: float) -> float:
            return fitting(rows) + effort.choice_work(recipe, member.rule, rows) * (not conditional)

        share = effort.affordable_share(work, SHARE, resampler.rows, effort.SWEEP)
        each = work(share * resampler.rows)
        # One draw of a small table validates too few rows for a smooth line. Four cover all.
        least = 4 if resampler.rows < 200 or (resampler.rows < 2000 and each <= effort.SWEEP) else 1
        count = effort.times(each, effort.SWEEP, least, MOST_DRAWS)
        draws = [draw for draw in resampler.draws(share, count, 1) if len(draw.places)]
        results = self.runner.map(_attempt, (recipe, self.yardstick, models), draws)
        done = [(draw, losses) for draw, losses in zip(draws, results, strict=True) if losses]
        if not done or len(values) < 2:
            return None
        places, chosen = [draw.places for draw, _ in done], list(values).index(value)
        units = np.array(
            [resampler.by_unit(places, [own[1][i] for _, own in done]) for i in range(len(values))]
        )
        units = units[:, ~np.isnan(units[0])]
        errors, scale = units.mean(axis=1), units.max() or 1.0
        margins = ((units - units[chosen]) / scale).std(axis=1) * scale / units.shape[1] ** 0.5
        return Sweep(
            member.learner.name,
            parameter,
            name,
            tuple(values),
            tuple(shown(error, name) for error in np.mean([own[0] for _, own in done], axis=0)),
            tuple(shown(error, name) for error in errors),
            tuple(
                shown(e + m, name) - shown(e, name) for e, m in zip(errors, margins, strict=True)
            ),
            chosen,
            len(done),
            round(float(np.mean([len(draw.training) for draw, _ in done]))),
            conditional,
            order,
        )


def _attempt(shared: tuple[Recipe, Yardstick, Models], draw: Draw) -> tuple[Floats, Floats] | None:
    return attempt(_losses, *shared, draw)


def _losses(
    recipe: Recipe, yardstick: Yardstick, models: Models, draw: Draw
) -> tuple[Floats, Floats]:
    """Each model's mean training loss, and its loss on each validation row."""
    checked = draw.checked(CHECKED_ROWS)
    rows = np.concatenate([checked, draw.validation])
    each = models(recipe, draw.training, rows)
    losses = np.array([yardstick.per_row(recipe.y[rows], recipe.decided(one)) for one in each])
    return losses[:, : len(checked)].mean(axis=1), losses[:, len(checked) :]


def _along_path(
    member: Member, search: bool, path: list[Setting], recipe: Recipe, training: Ints, rows: Ints
) -> list[Floats]:
    features = recipe.features(member.rule, training, search=search)
    return recipe.outputs(member, features, training, rows, path)


def _along_ranking(
    member: Member,
    search: bool,
    order: Order,
    counts: list[int],
    recipe: Recipe,
    training: Ints,
    rows: Ints,
) -> list[Floats]:
    rule, keep = member.rule, recipe.problem.keep
    if isinstance(rule, Searched):
        ranking = recipe.trace(rule, training).ranking if search else rule.ranking
    elif order in ("importance", "information"):
        ranking = recipe.ranking(Top(order, 0), training)
    elif order == "reliance":
        ranking = recipe.by_reliance(member, training)
    else:
        ranking = recipe.by_correlation(training)
    best = [*keep, *(j for j in ranking if j not in keep)]
    sets = (tuple(sorted(best[:count])) for count in counts)
    return [recipe.outputs(member, one, training, rows, [member.setting])[0] for one in sets]
