"""The coefficients of a saved linear model, and what their intervals mean for this run."""

import operator
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import polars as pl

from eout.arrays import Bools, Ints
from eout.diagnose.coefficients import Coefficients, Effect, Estimation
from eout.diagnose.covariance import Covariance
from eout.diagnose.information import Information
from eout.features.basis import Basis
from eout.features.inputs import LevelInput, encode
from eout.features.inputs.scored import ScoredInput
from eout.fitting.development import Development, Job
from eout.fitting.division import Side
from eout.fitting.target import Target
from eout.model.model import Model, Part
from eout.model.predictors import Linear
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.typed.types import ColumnType, convert
from eout.text import counted, listed, quoted

# The most weights that get a table, without and with --penalty.
MOST_WEIGHTS, MOST_IF_ASKED = 300, 2000
MOST_GROUP_CELLS = 2**25
BLOCK_CELLS = 2**19
FEW_GROUPS = 30
FEW_EVENTS = 10


def coefficients_of(
    job: Job, development: Development, model: Model, rows: Side, *, refitted: bool
) -> Coefficients | None:
    """For a `model` that was trained on `rows`, which are the development rows unless it was
    `refitted`. None unless it is linear in the user's columns."""
    (part, *others), learner = model.parts, development.choice.members[0].entry.learner
    linear, search, seen = part.predictor, job.options.search, development.profile
    if others or not learner.penalised or learner.splines or not isinstance(linear, Linear):
        return None
    asked = search.penalty is not None
    if not 0 < linear.weights.size <= (MOST_IF_ASKED if asked else MOST_WEIGHTS):
        return None
    lacking = _why_no_intervals(part, rows, sparse=learner.sparse)
    groups = None
    if rows.groups is not None and not lacking:
        groups = np.unique(rows.groups, return_inverse=True)[1]
    # The sample gives an interval's width closely enough, except with groups or with --penalty,
    # which asks for exact intervals.
    whole = refitted or (seen.sampled and (asked or groups is not None))
    information = _information(job, development, model, rows, groups, whole=whole)
    times = len(rows) / information.rows if seen.sampled and not whole else 1.0
    layout, alpha = Basis.of_inputs(seen.frame[:1], part.inputs).layout, part.setting["alpha"]
    held = _held(model, linear, ~layout.gaps)
    covariance = None if lacking else Covariance.of(information, layout.scaled, held, alpha, times)
    confidence = job.options.claims.confidence
    work = Estimation(model, linear, information, covariance, held, seen.spelled, confidence)
    chosen = len(development.choice.leaderboard) > 1 or search.select not in ("none", "auto")
    chosen |= search.max_features is not None or bool(search.monotone)
    chosen |= development.choice.trace is not None
    return Coefficients(
        round(information.rows * times),
        alpha,
        confidence,
        "none" if lacking else "credible" if alpha else "conditional" if chosen else "confidence",
        model.classes[work.base] if model.classes else None,
        tuple(work.effects(tested=not alpha and not chosen)),
        work.separating() if model.classes else (),
        (*([lacking] if lacking else _on_intervals(job, work, chosen, times)), *_on_terms(work)),
    )


def _why_no_intervals(part: Part, rows: Side, *, sparse: bool) -> str:
    if sparse:
        return (
            "The lasso chooses and shrinks its weights at once, and no simple interval is valid "
            "after that. For intervals, give --penalty 0 with logistic or ridge."
        )
    if scored := [quoted(one.column) for one in part.inputs if isinstance(one, ScoredInput)]:
        return (
            f"There are no intervals, because the model reads {listed(scored)} through scores that "
            "it learned from the target. Those have no effect in their own units and are not "
            "listed. Use --drop, or give --penalty 0, which gives up to 200 levels a weight each."
        )
    assert isinstance(part.predictor, Linear)
    if (rows.n_groups or 0) * part.predictor.weights.size > MOST_GROUP_CELLS:
        return "There are no intervals: so many groups and weights would not fit in memory."
    return ""


def _held(model: Model, linear: Linear, directed: Bools) -> Bools:
    inputs = model.parts[0].inputs
    named = np.repeat(
        [x.column in (model.monotone or ()) for x in inputs], [x.width for x in inputs]
    )
    return np.asarray(named & directed & ~linear.weights.any(axis=1))


def _information(
    job: Job,
    development: Development,
    model: Model,
    rows: Side,
    groups: Ints | None,
    *,
    whole: bool,
) -> Information:
    """From the profile's sample, or from a pass over the `whole` of the rows."""
    seen = development.profile
    of_frame = partial(_of_frame, model.parts[0], seen.target, groups is not None)
    if not whole:
        return of_frame(seen.frame, seen.sample if groups is None else groups[seen.sample])
    types = {name: seen.types[name] for name in (*model.features, model.target)}
    subset = (
        rows.subset(job.source) if groups is None else job.source.subset(rows.positions, groups)
    )
    return subset.map_merge(partial(_of_cells, of_frame, types), list(types))


def _of_cells(
    of_frame: "partial[Information]", types: dict[str, ColumnType], cells: Cells, tags: Ints
) -> Information:
    return of_frame(convert(cells, types).frame, tags)


def _of_frame(
    part: Part, target: Target, grouped: bool, frame: pl.DataFrame, tags: Ints
) -> Information:
    """The `tags` are the rows' groups if they are `grouped`, and are otherwise ignored."""
    linear = part.predictor
    assert isinstance(linear, Linear)

    def block(first: int) -> Information:
        rows = frame.slice(first, step)
        y, own = target.training_values(rows), tags[first : first + step]
        known = y >= 0 if target.keys else ~np.isnan(y)
        X, groups = encode(part.inputs, rows)[known], own[known] if grouped else None
        return Information.of(linear, len(target.keys), X, y[known], groups)

    step = max(BLOCK_CELLS // linear.weights.size, 2048)
    return reduce(operator.add, map(block, range(0, max(frame.height, 1), step)))


def _on_intervals(job: Job, work: Estimation, chosen: bool, times: float) -> Iterator[str]:
    model, seen = work.model, work.seen
    if not work.unpenalised:
        yield (
            "The penalty shrinks these effects towards 0. The intervals are Bayesian credible "
            "intervals under the prior that the penalty stands for, and not confidence intervals: "
            "they can miss a large effect more often than stated. For those, give --models "
            f"{model.learner} --penalty 0 --select none."
        )
    else:
        yield (
            "These are maximum-likelihood estimates with Wald intervals, each on its own. They "
            "assume that the log-odds are linear in these terms."
            if model.classes
            else "These are least-squares estimates with t intervals, each on its own. They assume "
            "that the mean is linear in these terms"
            + ("." if seen.by_group else ", with errors of one variance.")
        )
    if chosen:
        yield (
            "The same rows chose the learner, the columns or the weights that --monotone holds at "
            "0. The intervals take that choice as given, so an effect that was kept by luck looks "
            "too large and too sure. They are no test of whether a column matters."
        )
    if seen.by_group is not None:
        groups = len(seen.by_group.groups)
        few = " With so few groups they can be too narrow." if groups < FEW_GROUPS else ""
        yield f"Standard errors are cluster-robust, for {counted(groups, 'group')}.{few}"
    elif job.options.split.time is not None:
        yield "The intervals assume independent rows, which rows in time order often are not."
    weights = work.linear.weights.shape[0] - sum(x.indicators for x in work.inputs)
    if model.classes and work.unpenalised and (rarest := seen.counts.min()) < FEW_EVENTS * weights:
        yield (
            f"The rarest class has {counted(int(rarest), 'row')} for {counted(weights, 'weight')}. "
            f"With under {FEW_EVENTS} for each, odds ratios tend to be too far from 1."
        )
    if times != 1:
        yield f"Their widths were worked out from a sample of {seen.rows:,} rows."


def _on_terms(work: Estimation) -> Iterator[str]:
    if any(one.missing and not isinstance(one, LevelInput) for one in work.inputs):
        yield (
            "Rows with missing cells were kept: a missing number counts as its column's mean, with "
            "a term of its own. That suits prediction, but can bias the other effects, and differs "
            "from an analysis of complete rows."
        )
    if work.model.costs:
        yield "Costs move the model's decisions, and not these effects."


def separation_findings(coefficients: Coefficients | None) -> list[Finding]:
    """Findings on separation and collinearity in an unpenalised fit. Under a penalty the weights
    stay finite, so such terms are only marked in the table of coefficients."""
    if coefficients is None or coefficients.penalty:
        return []
    found = []
    for name in coefficients.separating:
        own = [x for x in coefficients.effects if x.column == name and x.problem == "separation"]
        levels = list(dict.fromkeys(quoted(x.term, 30) for x in own if x.kind != "number"))
        where = f" at {listed(levels, most=3)}" if levels else ""
        message = (
            f"{quoted(name)} separates the classes{where}, so maximum likelihood has no finite "
            "odds ratio for it, and the model is certain of those rows. Give a small --penalty, "
            "such as 1, join rare levels, or --drop the column."
        )
        if own:
            found.append(Finding("separation", name, message))
    for problem, message in _UNNAMED.items():
        terms = (x for x in coefficients.effects if x.problem == problem and x.column)
        columns = list(dict.fromkeys(_named(x, problem) for x in terms))
        if columns and not (problem == "separation" and found):
            found.append(Finding(problem, None, message.format(listed(columns))))
    return found


def _named(effect: Effect, problem: str) -> str:
    """A column's other terms can have odds ratios although its missing cells have none."""
    blank = effect.kind == "missing" and problem == "separation"
    return f"{'missing ' if blank else ''}{quoted(effect.column)}"


def few_groups_findings(coefficients: Coefficients | None, groups: int | None) -> list[Finding]:
    """A finding if a table for a paper has cluster-robust intervals that rest on few groups."""
    if coefficients is None or coefficients.intervals not in ("confidence", "conditional"):
        return []
    if groups is None or groups >= FEW_GROUPS:
        return []
    message = (
        "The coefficients' intervals are cluster-robust, but rest on only "
        f"{counted(groups, 'group')}. With under {FEW_GROUPS} they can be far too narrow. For a "
        "few centres, leave out --groups and keep the column in the model."
    )
    return [Finding("few_groups", None, message)]


_UNNAMED = {
    "separation": "A combination of {} separates the classes, so maximum likelihood has no finite "
    "odds ratios for them. Give a small --penalty, such as 1, or use fewer columns.",
    "collinear": "Some terms of {} are exact combinations of each other, so their effects cannot "
    "be told apart and are not given. Leave one out with --drop.",
}
