"""`--monotone`: which way each number of the matrix may move the score, and what that costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.features.basis import Basis
from eout.features.inputs import LevelInput, encode, numbers
from eout.fitting.options import Options
from eout.fitting.profile import Profile
from eout.learners.learner import Learner
from eout.parallel.runner import Runner
from eout.results import Finding
from eout.search.choice import NEGLIGIBLE_SHARE, Choice, choose
from eout.search.problem import Problem, View, silent
from eout.search.race import Race
from eout.text import figure, listed, quoted, suggested

SIGNS = {"up": 1, "down": -1}
# A cost is measurable from this many paired standard errors.
MARGIN = 2.0
CHECKED_ROWS = 1000


def check_monotone(options: Options, seen: Profile) -> None:
    """Refuse a target or a column that has no order."""
    monotone = options.search.monotone or {}
    if monotone and len(seen.target.keys) > 2:
        raise InputError(
            f"--monotone needs two classes or an amount, but {quoted(options.target)} has "
            f"{len(seen.target.keys):,} classes, so there is no one probability to keep rising. "
            "Join them into two, or give --task regression if they are ordered numbers."
        )
    for name in monotone:
        type_ = seen.types.get(name)
        if type_ is None or type_.kind in ("number", "date") or type_.truth:
            continue
        cells = seen.frame.get_column(name).drop_nulls().unique(maintain_order=True).head(2)
        levels = listed([quoted(seen.spelled.get(name, {}).get(x, x), 20) for x in cells], most=2)
        if len(cells):
            raise InputError(
                f"--monotone needs numbers, dates or yes and no, but {quoted(name)} holds levels "
                f"with no order, such as {levels}. Write them as numbers in their order, or give "
                f"{suggested('--numeric', name)} if they are numbers."
            )


def oriented(
    problem: Problem, seen: Profile, monotone: Mapping[str, str], positive: int | None
) -> Problem:
    """The problem with its positive class, and with each column's direction for the score, which
    for classes is the log-odds of the second."""

    def view(old: View) -> View:
        direction = _directions(old.basis, seen, monotone) * (-1 if positive == 0 else 1)
        layout = replace(old.basis.layout, direction=direction)
        sample = replace(old.sample, layout=layout, positive=int(positive != 0))
        folds = sample if old.folds is old.sample else replace(sample, rows=old.folds.rows)
        return View(replace(old.basis, layout=layout), folds, sample)

    splines = None if problem.splines is None else view(problem.splines)
    return replace(problem, plain=view(problem.plain), splines=splines)


def _directions(basis: Basis, seen: Profile, monotone: Mapping[str, str]) -> Ints:
    direction = np.zeros(len(basis.layout.flag), int)
    for entry, block in zip(basis.inputs, basis.layout.blocks, strict=True):
        if entry.column not in monotone:
            continue
        sign = SIGNS[monotone[entry.column]]
        if isinstance(entry, LevelInput):
            # Yes may only raise the score, and no may only lower it.
            signs = dict(zip(seen.types[entry.column].truth, (-sign, sign), strict=True))
            direction[block[: len(entry.levels)]] = [signs.get(x, 0) for x in entry.levels]
        else:
            direction[block[: len(block) - entry.missing]] = sign
    return direction


def cost_of_monotone(
    problem: Problem,
    choice: Choice,
    learners: Sequence[Learner],
    options: Options,
    seen: Profile,
    runner: Runner,
) -> list[Finding]:
    """Repeats the choice without the constraints, on the same folds, and compares row by row."""
    search = options.search
    monotone = {x: way for x, way in (search.monotone or {}).items() if x in seen.usable}
    if not monotone:
        return []
    positive = problem.plain.sample.positive
    free = oriented(problem, seen, {}, positive)
    splines = None if free.splines is None else replace(free.splines, folds=free.splines.sample)
    free = replace(free, plain=replace(free.plain, folds=free.plain.sample), splines=splines)
    rival = choose(free, learners, search.select, search.max_features, runner)
    scorer = Race(free, False, runner, silent).scorer()
    bound, unbound = scorer.losses(choice.outputs), scorer.losses(rival.outputs)
    if not scorer.behind(bound, unbound, MARGIN, NEGLIGIBLE_SHARE):
        return []
    against = {
        name: _against(rival, seen, name, SIGNS[way], positive) for name, way in monotone.items()
    }
    name = max(against, key=lambda name: against[name])
    what, power = ("log loss", 1.0) if scorer.n_classes else ("RMSE", 0.5)
    now, before = (figure(float(one.mean() ** power)) for one in (bound, unbound))
    moved = f"probability of {quoted(seen.target.classes[positive])}" if scorer.n_classes else ""
    message = (
        f"--monotone costs accuracy: the cross-validated {what} is {now}, against {before} for the "
        f"same learners without it. The data go most against {quoted(name)}: somewhere the "
        f"{moved or 'prediction'} would {'fall' if monotone[name] == 'up' else 'rise'} as it "
        "rises. Check the direction, or keep it if policy requires it."
    )
    return [Finding("monotone_cost", name, message)]


def _against(rival: Choice, seen: Profile, name: str, sign: int, positive: int) -> float:
    """How far the rival moves the wrong way when each row takes its neighbour's cell."""
    frame, n_classes = seen.frame.head(CHECKED_ROWS), len(seen.target.keys)
    moved = frame.with_columns(pl.col(name).shift())

    def outputs(rows: pl.DataFrame) -> Floats:
        each = (x.weight * x.outputs(encode(x.inputs, rows), n_classes) for x in rival.parts)
        return np.asarray(np.sum(list(each), axis=0)[:, positive if n_classes else 0])

    def values(rows: pl.DataFrame) -> Floats:
        cells, truth = rows.get_column(name), seen.types[name].truth
        return numbers((cells == truth[1]).cast(pl.Float64) if truth else cells)

    way = sign * np.sign(values(moved) - values(frame))
    return float(np.nansum(np.maximum(-way * (outputs(moved) - outputs(frame)), 0)))
