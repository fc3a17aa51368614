"""Cross-validates contenders on the same folds in stages, and drops the weak after each stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.schemes import Dealt
from eout.learners.learner import Setting
from eout.model.links import sharpened
from eout.parallel.runner import Runner
from eout.search.entries import Entry, Top, predict_fold
from eout.search.problem import Problem, Progress
from eout.search.ranking import Ranker, rank
from eout.search.scorer import Scorer
from eout.search.stopping import Stopped, grow_in_step

FIRST_STAGE_ROWS = 120
# More validation rows than this seldom change the winner.
ENOUGH_ROWS = 3000
# Rounds are found on the first folds that validate this many rows, or on the most that fit memory.
STOPPING_ROWS = 600
MOST_IN_STEP = 50
# Late in the race, a slow learner goes on only if it is about as good as the one in this place.
LAST_PLACE = 3
# A usual setting is kept within this many standard errors, and this share, of the best one.
USUAL_MARGIN = 2.5
USUAL_SHARE = 0.03
POWERS = (1.0, 1.5, 0.7, 2.0, 0.4, 3.0, 0.2)


@dataclass(frozen=True)
class Run:
    """An entry at its best setting, with its outputs and losses on the rows of `folds` folds.
    A member of an average has its `weight` there."""

    entry: Entry
    setting: Setting
    sharpness: float
    outputs: Floats
    losses: Floats
    folds: int
    weight: float = 1.0

    @property
    def loss(self) -> float:
        mean = float(self.losses.mean())
        return mean if np.isfinite(mean) else np.inf


@dataclass
class Race:
    """Scores any number of line-ups on the same validation rows, so that all can be compared."""

    problem: Problem
    decisions: bool
    runner: Runner
    progress: Progress
    stages: list[list[int]] = field(init=False)
    _rankings: dict[tuple[Ranker, int], tuple[int, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        folds = self.problem.plain.sample
        order = [fold for fold in range(len(folds)) if folds.sizes[fold]]
        if isinstance(folds.scheme, Dealt) and folds.scheme.forward:
            order.reverse()
        rows = np.cumsum(folds.sizes[order])
        enough = ENOUGH_ROWS // 4 if self.problem.vast else ENOUGH_ROWS
        last = max(int(np.searchsorted(rows, enough)) + 1, 2)
        first = int(np.searchsorted(rows, FIRST_STAGE_ROWS)) + 1
        ends = sorted({0, *(min(end, last, len(order)) for end in (first, 2 * first + 1, last))})
        self.stages = [order[start:end] for start, end in pairwise(ends)]

    @property
    def folds(self) -> list[int]:
        """The folds that are scored, in order."""
        return [fold for stage in self.stages for fold in stage]

    def rows(self, folds: int | None = None) -> Ints:
        """The sample's rows that the first few folds validate."""
        sample = self.problem.plain.sample
        return np.concatenate([sample.validation_rows(fold) for fold in self.folds[:folds]])

    def scorer(self, folds: int | None = None) -> Scorer:
        problem, rows = self.problem, self.rows(folds)
        y = problem.plain.sample.rows.sample.y[rows]
        units = None if problem.units is None else problem.units[rows]
        floor = 0.0 if problem.never_negative else -np.inf
        return Scorer(y, problem.n_classes, problem.costs, units, self.decisions, floor)

    def run(self, entries: Sequence[Entry], doing: str) -> list[Run]:
        """A run for each entry. Those that were dropped have fewer folds."""
        settings = [list(e.learner.settings(self.problem.view(e.learner).folds)) for e in entries]
        self.progress(doing, 0)
        stopped, known = self._begin(entries, settings)
        for i, found in stopped.items():
            settings[i] = [{"rounds": found.rounds}]
        known |= {(i, f): [x] for i, found in stopped.items() for f, x in found.outputs.items()}
        seen: list[list[list[Floats]]] = [[[] for _ in path] for path in settings]
        runs: dict[int, Run] = {}
        alive, done = list(range(len(entries))), 0
        for stage in self.stages:
            self.progress(doing, done / len(self.folds))
            self._rank([entries[i] for i in alive], stage)
            # The slowest learners come last in the line-up, so start from its end.
            jobs = [(i, fold) for i in reversed(alive) for fold in stage]
            new = [job for job in jobs if job not in known]
            tasks = [(entries[i], f, self._features(entries[i], f), settings[i]) for i, f in new]
            known.update(zip(new, self.runner.map(_predict, self.problem, tasks), strict=True))
            for i, fold in jobs:
                for so_far, outputs in zip(seen[i], known.pop((i, fold)), strict=True):
                    so_far.append(outputs)
            done += len(stage)
            scorer = self.scorer(done)
            for i in alive:
                tuned = partial(_tuned, entries[i], scorer, done)
                path = [tuned(*pair) for pair in zip(settings[i], seen[i], strict=True)]
                runs[i] = _preferred(path, scorer)
                kept = _promising(path, scorer)
                settings[i], seen[i] = [settings[i][k] for k in kept], [seen[i][k] for k in kept]
            late = stage is not self.stages[0]
            fit_ones = _survivors({i: runs[i] for i in alive}, scorer, late=late)
            # An entry whose next fold is already known goes on for free.
            free = {i for i, _ in known}
            alive = [i for i in alive if i in fit_ones or i in free]
        return [runs[i] for i in range(len(entries))]

    def _begin(
        self, entries: Sequence[Entry], settings: list[list[Setting]]
    ) -> tuple[dict[int, Stopped], dict[tuple[int, int], list[Floats]]]:
        """The rounds of each entry whose learner grows, and the others' outputs in the first stage.
        Both are a few long tasks, so they start together to keep the cores busy."""
        growing = [i for i, e in enumerate(entries) if e.learner.sprout and e.count][::-1]
        rows = np.cumsum(self.problem.plain.sample.sizes[self.folds])
        folds = self.folds[: min(int(np.searchsorted(rows, STOPPING_ROWS)) + 1, MOST_IN_STEP)]
        self._rank([entries[i] for i in growing], folds)
        scorer = replace(self.scorer(len(folds)), decisions=False)
        self._rank(entries, self.stages[0])
        tasks: dict[tuple[int, int], partial[Any]] = {}
        for i, entry in reversed(list(enumerate(entries))):
            if i in growing:
                features = {fold: self._features(entry, fold) for fold in folds}
                tasks[i, -1] = partial(_grow, task=(entry, features, scorer))
                continue
            for fold in self.stages[0]:
                task = entry, fold, self._features(entry, fold), settings[i]
                tasks[i, fold] = partial(_predict, task=task)
        done = dict(zip(tasks, self.runner.map(_call, self.problem, tasks.values()), strict=True))
        return {i: done.pop((i, -1)) for i in growing}, done

    def _rank(self, entries: Sequence[Entry], folds: Sequence[int]) -> None:
        rankers = {e.features.ranker for e in entries if isinstance(e.features, Top)}
        wanted = [(ranker, fold) for ranker in sorted(rankers) for fold in folds]
        new = [key for key in wanted if key not in self._rankings]
        self._rankings.update(zip(new, self.runner.map(_rank, self.problem, new), strict=True))

    def _features(self, entry: Entry, fold: int) -> tuple[int, ...]:
        rule = entry.features
        if isinstance(rule, Top):
            return rule.of(self._rankings[rule.ranker, fold], self.problem.keep)
        return rule


def _call(problem: Problem, task: "partial[Any]") -> Any:
    return task(problem)


def _rank(problem: Problem, task: tuple[Ranker, int]) -> tuple[int, ...]:
    return rank(task[0], problem.plain.sample, task[1])


def _grow(problem: Problem, task: tuple[Entry, dict[int, tuple[int, ...]], Scorer]) -> Stopped:
    entry, features, scorer = task
    assert entry.learner.sprout is not None
    return grow_in_step(entry.learner.sprout, problem.view(entry.learner).sample, features, scorer)


def _predict(
    problem: Problem, task: tuple[Entry, int, tuple[int, ...], list[Setting]]
) -> list[Floats]:
    entry, fold, features, settings = task
    return predict_fold(entry.learner, problem.view(entry.learner).sample, fold, features, settings)


def _tuned(entry: Entry, scorer: Scorer, folds: int, setting: Setting, parts: list[Floats]) -> Run:
    outputs = np.concatenate(parts)
    powers = POWERS if entry.learner.sharpening and scorer.name == "log_loss" else POWERS[:1]
    tried = ((power, sharpened(outputs, power)) for power in powers)
    runs = (Run(entry, setting, power, out, scorer.losses(out), folds) for power, out in tried)
    return min(runs, key=lambda run: run.loss)


def _preferred(path: list[Run], scorer: Scorer) -> Run:
    """The best setting, or one of the learner's usual ones if that is about as good."""
    best = min(path, key=lambda run: run.loss)
    usual = [run for run in path if run.setting in run.entry.learner.usual]
    close = [run for run in usual if not scorer.behind(run.losses, best.losses, USUAL_MARGIN)]
    close = [run for run in close if run.loss <= best.loss * (1 + USUAL_SHARE)]
    return min(close, key=lambda run: run.loss, default=best)


def _promising(path: list[Run], scorer: Scorer) -> list[int]:
    """The settings to go on with. A readable learner's are cheap, and it keeps more of them."""
    order = sorted(range(len(path)), key=lambda k: path[k].loss)
    best, most = path[order[0]], 4 if path[0].entry.learner.readable else 2
    if best.entry.learner.merges:
        return list(range(len(path)))
    margin = 2 if best.entry.learner.readable else 1
    close = [k for k in order[1:most] if not scorer.behind(path[k].losses, best.losses, margin)]
    usual = [k for k in order if path[k].setting in best.entry.learner.usual]
    return sorted({order[0], *close, *usual})


def _survivors(runs: dict[int, Run], scorer: Scorer, *, late: bool) -> list[int]:
    """All but those clearly behind the leader. The best readable one always stays, to show what a
    readable model gives up. Other learners are slow, so `late` in the race each keeps only its best
    entry, and only if that could still join the final average."""
    order = sorted(runs, key=lambda i: runs[i].loss)
    leader = runs[order[0]]
    safe = [order[0], *[i for i in order if runs[i].entry.learner.readable][:1]]
    firsts = list({id(runs[i].entry.learner): i for i in reversed(order)}.values())
    firsts.sort(key=order.index)
    third = runs[firsts[:LAST_PLACE][-1]]

    def hopeless(i: int) -> bool:
        losses, slow = runs[i].losses, late and not runs[i].entry.learner.readable
        unplaced = slow and (i not in firsts or scorer.behind(losses, third.losses, 1))
        return unplaced or scorer.behind(losses, leader.losses, 2, 0.1)

    return [i for i in runs if i in safe or not hopeless(i)]
