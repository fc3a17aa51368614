"""Cross-validates contenders on the same folds in stages, and drops the weak after each stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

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

FIRST_STAGE_ROWS = 120
# More validation rows than this seldom change the winner.
ENOUGH_ROWS = 3000
MOST_AVERAGED = 3
POWERS = (1.0, 1.5, 0.7, 2.0, 0.4, 3.0, 0.2)


@dataclass(frozen=True)
class Run:
    """An entry at its best setting, with its outputs and losses on the rows of `folds` folds."""

    entry: Entry
    setting: Setting
    sharpness: float
    outputs: Floats
    losses: Floats
    folds: int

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
        last = max(int(np.searchsorted(rows, ENOUGH_ROWS)) + 1, 2)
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
        return Scorer(y, problem.n_classes, problem.costs, units, self.decisions)

    def run(self, entries: Sequence[Entry], doing: str) -> list[Run]:
        """A run for each entry. Those that were dropped have fewer folds."""
        settings = [list(e.learner.settings(self.problem.view(e.learner).folds)) for e in entries]
        seen: list[list[list[Floats]]] = [[[] for _ in path] for path in settings]
        runs: dict[int, Run] = {}
        alive, done = list(range(len(entries))), 0
        for stage in self.stages:
            self.progress(doing, done / len(self.folds))
            self._rank([entries[i] for i in alive], stage)
            # The slowest learners come last in the line-up, so start from its end.
            jobs = [(i, fold) for i in reversed(alive) for fold in stage]
            tasks = [(entries[i], f, self._features(entries[i], f), settings[i]) for i, f in jobs]
            results = self.runner.map(_predict, self.problem, tasks)
            for (i, _), result in zip(jobs, results, strict=True):
                for so_far, outputs in zip(seen[i], result, strict=True):
                    so_far.append(outputs)
            done += len(stage)
            scorer = self.scorer(done)
            for i in alive:
                tuned = partial(_tuned, entries[i], scorer, done)
                path = [tuned(*pair) for pair in zip(settings[i], seen[i], strict=True)]
                runs[i] = min(path, key=lambda run: run.loss)
                kept = _promising(path, scorer)
                settings[i], seen[i] = [settings[i][k] for k in kept], [seen[i][k] for k in kept]
            alive = _survivors(
                {i: runs[i] for i in alive}, scorer, late=stage is not self.stages[0]
            )
        return [runs[i] for i in range(len(entries))]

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


def _rank(problem: Problem, task: tuple[Ranker, int]) -> tuple[int, ...]:
    return rank(task[0], problem.plain.sample, task[1])


def _predict(
    problem: Problem, task: tuple[Entry, int, tuple[int, ...], list[Setting]]
) -> list[Floats]:
    entry, fold, features, settings = task
    return predict_fold(entry.learner, problem.view(entry.learner).sample, fold, features, settings)


def _tuned(entry: Entry, scorer: Scorer, folds: int, setting: Setting, parts: list[Floats]) -> Run:
    outputs = np.concatenate(parts)
    powers = POWERS if entry.learner.sharpening and scorer.name == "brier" else POWERS[:1]
    tried = ((power, sharpened(outputs, power)) for power in powers)
    runs = (Run(entry, setting, power, out, scorer.losses(out), folds) for power, out in tried)
    return min(runs, key=lambda run: run.loss)


def _promising(path: list[Run], scorer: Scorer) -> list[int]:
    """The settings to go on with. A readable learner's are cheap, and it keeps more of them."""
    order = sorted(range(len(path)), key=lambda k: path[k].loss)
    best, most = path[order[0]], 4 if path[0].entry.learner.readable else 2
    if best.entry.learner.merges:
        return list(range(len(path)))
    margin = 2 if best.entry.learner.readable else 1
    close = [k for k in order[1:most] if not scorer.behind(path[k].losses, best.losses, margin)]
    return sorted([order[0], *close])


def _survivors(runs: dict[int, Run], scorer: Scorer, *, late: bool) -> list[int]:
    """All but those clearly behind the leader. The best readable one always stays, to show what a
    readable model gives up. Other learners are slow, so `late` in the race each keeps only its best
    entry, and only if that could still join the final average."""
    order = sorted(runs, key=lambda i: runs[i].loss)
    leader = runs[order[0]]
    safe = [order[0], *[i for i in order if runs[i].entry.learner.readable][:1]]
    firsts = list({id(runs[i].entry.learner): i for i in reversed(order)}.values())
    firsts.sort(key=order.index)
    third = runs[firsts[:MOST_AVERAGED][-1]]

    def hopeless(i: int) -> bool:
        losses, slow = runs[i].losses, late and not runs[i].entry.learner.readable
        unplaced = slow and (i not in firsts or scorer.behind(losses, third.losses, 1))
        return unplaced or scorer.behind(losses, leader.losses, 2, 0.1)

    return [i for i in runs if i in safe or not hopeless(i)]
