"""Which features each learner is entered with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eout.learners.criterion import default_criterion
from eout.learners.learner import Learner
from eout.learners.refit import refit
from eout.learners.state import State, begin
from eout.parallel.runner import Threads
from eout.search.entries import Entry, Top
from eout.search.options import Select
from eout.search.problem import Problem
from eout.search.race import Race
from eout.search.stepwise import Step, Trace, out_of_patience, sizes_to_try, stepwise

# From this many features up, each learner is also entered with the few most important ones.
MANY_FEATURES = 50
FEW_FEATURES = 20
# A learner that grows, on a table too wide for it, gets this many.
GROWN_FEATURES = 50
# On a vast table, a learner that would take all features among its rivals gets this many.
VAST_FEATURES = 400
# With too few rows for a stepwise search, the first learner also tries these numbers of features.
FEWER_FEATURES = (2, 4, 8)
PATIENCE = 3
# A larger set of features must cut the cross-validation error by this share to be preferred.
WORTHWHILE = 0.001


@dataclass(frozen=True)
class LineUp:
    """The entries, and the search that gave a learner its features, where one did."""

    entries: list[Entry]
    traces: dict[str, Trace]


def line_up(race: Race, learners: Sequence[Learner], select: Select, most: int | None) -> LineUp:
    """Entries for every learner, none with more than `most` features."""
    problem = race.problem
    if most is not None and most >= problem.n_features:
        most = None
    if not problem.n_features:
        return LineUp([Entry(learners[0], ())], {})
    if select == "auto":
        return _automatic(race, learners, most)
    if select == "none":
        return LineUp([_with_all(problem, learner) for learner in learners], {})
    # A learner with no update would be refitted for every candidate. It borrows the features of
    # the first learner that has one, if any was asked for.
    searchers = [one for one in learners if one.start is not None] or learners
    traces: dict[str, Trace] = {}
    chosen: dict[int, tuple[int, ...] | Top] = {}
    for learner in searchers:
        if select == "filter":
            chosen[id(learner)] = _filtered(race, learner, most)
        else:
            trace = traces[learner.name] = search(race, learner, select == "forward", most)
            chosen[id(learner)] = parsimonious(trace, most)
    first = chosen[id(searchers[0])]
    entries = [Entry(one, chosen.get(id(one), first)) for one in learners]
    return LineUp([_within_reach(problem, entry) for entry in entries], traces)


def searchable(problem: Problem) -> bool:
    """Whether there are rows enough for a stepwise search. With too few it picks the features that
    suit these rows by chance, and its own score hides that."""
    rows = len(problem.plain.sample.rows.sample.y)
    return problem.n_features < MANY_FEATURES or rows >= 10 * problem.n_features


def state_of(race: Race, learner: Learner, features: tuple[int, ...]) -> State:
    """A learner's cross-validation state, on all rows if its statistics merge."""
    view = race.problem.view(learner)
    folds = view.folds if learner.merges else view.sample
    if learner.start is not None and not learner.merges and isinstance(race.runner, Threads):
        folds = replace(folds, jobs=race.runner.jobs)
    criterion = default_criterion(folds, probabilities=learner.probabilities)
    if learner.start is None:
        return refit(learner, folds, criterion, features, runner=race.runner)
    return begin(learner.start, folds, criterion, features)


def search(race: Race, learner: Learner, forward: bool, most: int | None) -> Trace:
    """Go forward until more features stop helping, or backward all the way."""
    problem = race.problem
    n, keep = problem.n_features, problem.keep
    size = min(most or n, n) if forward else len(keep)
    doing = f"Choosing columns for {learner.name}"

    def stop(steps: Sequence[Step]) -> bool:
        race.progress(doing, len(steps) / (max(size, n * (not forward)) + 1))
        return forward and out_of_patience(steps, PATIENCE, WORTHWHILE)

    race.progress(doing, 0)
    state = state_of(race, learner, keep if forward else tuple(range(n)))
    return stepwise(state, n, forward=forward, size=size, keep=keep, stop=stop)


def parsimonious(trace: Trace, most: int | None) -> tuple[int, ...]:
    """The smallest set that is practically as good as the best."""
    good = trace.best(most).error * (1 + WORTHWHILE)
    return next(step.features for step in trace.steps if step.error <= good)


def _with_all(problem: Problem, learner: Learner) -> Entry:
    """All features, or as many of the most important as the learner can take."""
    n, width = problem.n_features, problem.view(learner).folds.width
    if learner.most_columns is None or width <= learner.most_columns:
        return Entry(learner, tuple(range(n)))
    count = max(learner.most_columns * n // width, len(problem.keep), 1)
    return Entry(learner, Top("importance", count))


def _within_reach(problem: Problem, entry: Entry) -> Entry:
    """An entry whose borrowed features are too many for its learner takes fewer."""
    largest = _with_all(problem, entry.learner)
    return entry if entry.count <= largest.count else largest


def _automatic(race: Race, learners: Sequence[Learner], most: int | None) -> LineUp:
    problem = race.problem
    entries, traces = [], {}
    for learner in learners:
        whole = _with_all(problem, learner)
        if most is None and learner.sprout is not None:
            # It picks its own columns as it grows, and one entry of it is slow enough.
            count = max(min(whole.count, GROWN_FEATURES), len(problem.keep))
            ranked = isinstance(whole.features, Top)
            entries.append(Entry(learner, Top("importance", count)) if ranked else whole)
        elif most is None:
            few = max(FEW_FEATURES, len(problem.keep))
            many = problem.n_features >= MANY_FEATURES and whole.count > few
            if many:
                entries.append(Entry(learner, Top("importance", few)))
            if many and learner is learners[0] and not searchable(problem):
                counts = [count for count in FEWER_FEATURES if count >= len(problem.keep)]
                entries += [Entry(learner, Top("importance", count)) for count in counts]
            if not (many and isinstance(whole.features, Top) and len(learners) > 1):
                costly = problem.vast and len(learners) > 1 and whole.count > VAST_FEATURES
                top = Top("importance", max(VAST_FEATURES, len(problem.keep)))
                entries.append(Entry(learner, top) if costly else whole)
        elif learner.start is not None and searchable(problem):
            trace = traces[learner.name] = search(race, learner, True, most)
            entries.append(Entry(learner, parsimonious(trace, most)))
        else:
            entries.append(Entry(learner, Top("importance", min(most, whole.count))))
    return LineUp(entries, traces)


def _filtered(race: Race, learner: Learner, most: int | None) -> Top:
    """The best number of features to take by mutual information."""
    largest = min(most or race.problem.n_features, _with_all(race.problem, learner).count)
    counts = sizes_to_try(max(len(race.problem.keep), 1), largest, every_up_to=6)
    rules = [Top("information", count) for count in counts]
    runs = race.run([Entry(learner, rule) for rule in rules], f"Filtering for {learner.name}")
    return rules[min(range(len(runs)), key=lambda i: (-runs[i].folds, runs[i].loss))]
