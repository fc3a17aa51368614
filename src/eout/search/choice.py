"""The choice of the model: a readable one, unless another is measurably better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.refit import fit
from eout.model.model import Part
from eout.parallel.runner import SERIAL, Runner
from eout.search.averaging import checked_losses, greedy_weights
from eout.search.entries import Entry, Top
from eout.search.options import Select
from eout.search.problem import Problem, Progress, silent
from eout.search.race import Race, Run
from eout.search.ranking import rank
from eout.search.scorer import Scorer
from eout.search.selection import WORTHWHILE, line_up, parsimonious, search, searchable, state_of
from eout.search.stepwise import Trace

# A readable model is kept if it is within this many paired standard errors of the best. Its own
# wild errors widen that margin, so it must also be within a share of the best score.
READABLE_MARGIN = 2.0
MOST_GIVEN_UP = 0.05
# Among readable models, a simpler one wins if it is within one standard error and this share.
SIMPLER_SHARE = 0.02
# A gap of this share of the score, or of this much log loss, is too small to matter.
NEGLIGIBLE_SHARE = 0.01
NEGLIGIBLE_LOG_LOSS = 0.002
MOST_AVERAGED = 4
# By default, forward search picks at most this many features, and only where that is quick.
SHORT_LIST = 25
MOST_SEARCHED_WEIGHTS = 1500
# Events, for each column, are the rows outside the commonest class.
ENOUGH_EVENTS = 12


@dataclass(frozen=True)
class Standing:
    """One line of the leaderboard: estimates from cross-validation on the development rows.

    `score` is what the choice went by, and `behind` how far it is above the best line's on the same
    rows, give or take `standard_error`. `error` is the error rate, the cost per row or the RMSE.
    A contender that was dropped early has fewer `folds`; so that all lines compare, its figures
    are the best line's plus its gap to that line on the folds that it ran.
    """

    learner: str
    features: int
    score: float
    behind: float
    standard_error: float
    error: float
    folds: int
    readable: bool
    chosen: bool


@dataclass(frozen=True)
class Choice:
    """The chosen runs, to be averaged, and the `parts` that they give on all development rows.

    `outputs` are their predictions, made out of fold, for the sample's `rows`. A `screened`
    search solved only each step's most promising candidates in full.
    """

    members: tuple[Run, ...]
    parts: tuple[Part, ...]
    leaderboard: tuple[Standing, ...]
    score: str
    trace: Trace | None
    screened: bool
    rows: Ints
    outputs: Floats


def choose(
    problem: Problem,
    learners: Sequence[Learner],
    select: Select = "auto",
    most: int | None = None,
    runner: Runner = SERIAL,
    progress: Progress = silent,
) -> Choice:
    """Choose features, settings and learner by cross-validation, then train on all the rows."""
    race = Race(problem, not all(one.probabilities for one in learners), runner, progress)
    start = line_up(race, learners, select, most)
    runs, scorer = race.run(start.entries, "Comparing models"), race.scorer()
    finished = [run for run in runs if run.folds == len(race.folds)]
    best, bar = _best_average(finished, scorer, most)
    readable = [run for run in finished if run.entry.learner.readable]
    if readable and not _beats_constant(bar, scorer):
        # Where even the best may be no better than a constant, its lead over the others is luck.
        bar = min(readable, key=lambda run: run.loss).losses
    members = _readable_rival(readable, scorer, bar) or best

    learner = members[0].entry.learner
    trace = start.traces.get(learner.name) if len(members) == 1 else None
    if select == "auto" and trace is None and len(members) == 1 and _can_shorten(problem, learner):
        trace = search(race, learner, True, SHORT_LIST)
        short = Entry(learner, parsimonious(trace, None))
        if short.count < members[0].entry.count:
            runs += race.run([short], "Checking the chosen columns")
            if _worth_shortening(runs[-1], members[0], scorer):
                members = (runs[-1],)

    progress("Training", 0)
    lines = [*((run,) for run in runs), *([best] if len(best) > 1 else [])]
    leaderboard = _leaderboard(race, lines, members)
    members = tuple(replace(run, setting=_final_setting(race, run)) for run in members)
    parts = train(problem, members, runner)
    # A lasso or a tree may leave out some of the columns that it was given.
    used = len({entry.column for part in parts for entry in part.inputs})
    leaderboard = tuple(replace(one, features=used) if one.chosen else one for one in leaderboard)
    outputs, screened = _outputs(members), trace is not None and learner.screens
    return Choice(members, parts, leaderboard, scorer.name, trace, screened, race.rows(), outputs)


def _outputs(members: Sequence[Run]) -> Floats:
    return np.asarray(
        np.average([run.outputs for run in members], 0, [run.weight for run in members])
    )


def _best_average(
    runs: Sequence[Run], scorer: Scorer, most: int | None
) -> tuple[tuple[Run, ...], Floats]:
    """The best weighted average of each learner's best run, heaviest first, and its losses. Where
    no average does better, that is the best run alone."""
    top: list[Run] = []
    for run in sorted(runs, key=lambda run: run.loss):
        fresh = all(run.entry.learner is not other.entry.learner for other in top)
        if not top or (fresh and np.isfinite(run.loss)):
            top.append(run)
    alone = (top[0],), top[0].losses
    if scorer.decisions or len(top) == 1 or all(run.entry.learner.readable for run in runs):
        return alone

    def allowed(members: Sequence[int]) -> bool:
        together = [top[i] for i in members]
        return len(together) <= MOST_AVERAGED and (most is None or _within(together, most))

    values, rows = np.array([scorer.essence(run.outputs) for run in top]), np.arange(len(scorer.y))
    weights = greedy_weights(values, scorer.losses_of, rows, allowed)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    if len(order) == 1:
        return alone
    units = rows if scorer.units is None else scorer.units
    checked = checked_losses(values, scorer.losses_of, units, allowed)
    members = tuple(replace(top[i], weight=float(weights[i])) for i in order)
    return members, checked if checked.mean() < top[0].loss else top[0].losses


def _within(members: Sequence[Run], most: int) -> bool:
    """Whether these runs are sure to need no more than `most` features between them."""
    rules = [run.entry.features for run in members]
    ranked = max((rule.count for rule in rules if isinstance(rule, Top)), default=0)
    return ranked + len({j for rule in rules if not isinstance(rule, Top) for j in rule}) <= most


def _readable_rival(runs: Sequence[Run], scorer: Scorer, best: Floats) -> tuple[Run, ...]:
    """The simplest of these runs that gives up little against the best, if there is one."""
    close = [run for run in runs if _gives_up_little(run.losses, best, scorer)]
    if not close:
        return ()
    top = min(close, key=lambda run: run.loss)

    def as_good(run: Run) -> bool:
        gap, error = scorer.gap(run.losses, top.losses)
        return gap <= max(min(error, SIMPLER_SHARE * top.loss), NEGLIGIBLE_SHARE * top.loss)

    simplest = next(filter(as_good, close), top).entry.learner
    return (min((run for run in close if run.entry.learner is simplest), key=lambda x: x.loss),)


def _gives_up_little(losses: Floats, best: Floats, scorer: Scorer) -> bool:
    gap, error = scorer.gap(losses, best)
    score = float(best.mean())
    slight = NEGLIGIBLE_LOG_LOSS if scorer.name == "log_loss" and scorer.costs is None else 0.0
    unsure = min(READABLE_MARGIN * error, max(MOST_GIVEN_UP * score, slight))
    return gap <= max(unsure, NEGLIGIBLE_SHARE * score)


def _beats_constant(losses: Floats, scorer: Scorer) -> bool:
    """A few huge amounts can hide a gain in squared error, so absolute error counts too."""
    constant = scorer.constant_losses()
    return scorer.behind(constant, losses, READABLE_MARGIN) or (
        not scorer.n_classes and scorer.behind(constant**0.5, losses**0.5, READABLE_MARGIN)
    )


def _worth_shortening(short: Run, whole: Run, scorer: Scorer) -> bool:
    """A list that was chosen on these folds looks better on them than it is, and with few events
    for each column its probabilities are too extreme. There it must gain what leaving out as many
    useless weights would: by Akaike's estimate, half a unit of the total log loss for each."""
    due = 0.0
    if scorer.name == "log_loss":
        events = len(scorer.y) - np.bincount(scorer.y).max()
        if events < ENOUGH_EVENTS * whole.entry.count:
            weights = (whole.entry.count - short.entry.count) * (scorer.n_classes - 1)
            due = weights / 2 / len(scorer.y) * scorer.mean_weight
    return short.loss <= whole.loss * (1 + WORTHWHILE) - due


def _can_shorten(problem: Problem, learner: Learner) -> bool:
    weights = problem.view(learner).folds.width * max(problem.n_classes - 1, 1) ** 2
    return (
        learner.start is not None
        and len(problem.keep) < min(problem.n_features, SHORT_LIST)
        and searchable(problem)
        and (learner.merges or weights <= MOST_SEARCHED_WEIGHTS)
    )


def _leaderboard(
    race: Race, lines: list[tuple[Run, ...]], chosen: tuple[Run, ...]
) -> tuple[Standing, ...]:
    def losses(line: tuple[Run, ...]) -> Floats:
        return race.scorer(line[0].folds).losses(_outputs(line))

    lines.sort(key=lambda line: (-line[0].folds, losses(line).mean()))
    leader, leading, standings = losses(lines[0]), _outputs(lines[0]), []
    least_error = race.scorer().error(leading)
    for line in lines:
        scorer, own = race.scorer(line[0].folds), losses(line)
        behind, standard_error = scorer.gap(own, leader[: len(own)])
        score = float(leader.mean() + behind)
        error = max(score, 0.0) ** 0.5
        if scorer.n_classes:
            more_errors = scorer.error(_outputs(line)) - scorer.error(leading[: len(own)])
            error = max(least_error + more_errors, 0.0)
        standings.append(
            Standing(
                learner="+".join(run.entry.learner.name for run in line),
                features=max(run.entry.count for run in line),
                score=score,
                behind=behind,
                standard_error=standard_error,
                error=error,
                folds=line[0].folds,
                readable=len(line) == 1 and line[0].entry.learner.readable,
                chosen=list(map(id, line)) == list(map(id, chosen)),
            )
        )
    return tuple(sorted(standings, key=lambda line: (-line.folds, line.behind)))


def _final_setting(race: Race, run: Run) -> Setting:
    """Where merged statistics allow, the setting that every fold of all rows favours."""
    learner, features = run.entry.learner, run.entry.features
    folds = race.problem.view(learner).folds
    # A state knows neither of a fixed penalty nor of directions.
    bound = len(learner.settings(folds)) == 1 or folds.layout.direction.any()
    if bound or not (learner.merges and folds.dense) or isinstance(features, Top):
        return run.setting
    errors = state_of(race, learner, features).errors()
    return learner.settings(folds)[int(np.argmin(np.nan_to_num(errors, nan=np.inf)))]


def train(problem: Problem, members: Sequence[Run], runner: Runner = SERIAL) -> tuple[Part, ...]:
    """Each run's learner, at its setting, trained on all of a problem's rows."""
    rules = [run.entry.features for run in members]
    rankers = {rule.ranker for rule in rules if isinstance(rule, Top)}
    rankings = {ranker: rank(ranker, problem.plain.sample, None) for ranker in rankers}
    tasks = [
        (run, rule.of(rankings[rule.ranker], problem.keep) if isinstance(rule, Top) else rule)
        for run, rule in zip(members, rules, strict=True)
    ]
    # A streamed fit starts passes of its own, so it must run in this process.
    runner = SERIAL if problem.plain.folds.streamed else runner
    return tuple(runner.map(_part, problem, tasks))


def _part(problem: Problem, task: tuple[Run, tuple[int, ...]]) -> Part:
    run, features = task
    learner = run.entry.learner
    view = problem.view(learner)
    folds = view.sample if view.folds.streamed and not learner.streams else view.folds
    training = Training(folds, None, features)
    (predictor,) = fit(learner, training, [run.setting])
    if features:
        # A model should not ask for columns that it ignores.
        used, layout = predictor.used(), training.layout
        own = [
            i for i, j in enumerate(features) if j in problem.keep or used[layout.blocks[i]].any()
        ]
        predictor, features = predictor.take(layout.columns(own)), tuple(features[i] for i in own)
    inputs = tuple(view.basis.inputs[j] for j in features)
    return Part(learner.name, dict(run.setting), inputs, predictor, run.sharpness, run.weight)
