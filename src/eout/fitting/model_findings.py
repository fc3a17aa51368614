"""Findings about the model itself: what was pooled, sampled or screened on the way to it."""

from collections.abc import Iterator

from eout.features.inputs import LevelInput
from eout.model.model import Model
from eout.model.predictors import Kernel
from eout.model.storage import storable
from eout.results import Finding
from eout.search.choice import Choice
from eout.search.entries import Top
from eout.search.problem import Problem
from eout.text import counted, listed, quoted


def model_findings(
    model: Model, problem: Problem, choice: Choice, rows: int, *, sampled: bool
) -> Iterator[Finding]:
    inputs = {entry.column: entry for part in model.parts for entry in part.inputs}
    for name, entry in inputs.items():
        if isinstance(entry, LevelInput) and entry.rare:
            levels = listed([quoted(level, 30) for level in entry.rare], most=3)
            message = (
                f"{quoted(name)} has {counted(len(entry.rare), 'level')} with too few rows to "
                f"learn from ({levels}). The model treats them as one; more rows would part them."
            )
            yield Finding("rare_level", name, message)
    for part in model.parts:
        if isinstance(part.predictor, Kernel):
            message = (
                f"The kernel model's file holds {counted(len(part.predictor.landmarks), 'row')} of "
                "your table, and weights that can give away their targets. Guard it as you do the "
                "data, or fit with --models readable,boosted."
            )
            yield Finding("rows_in_model", None, message)
    if not storable(model):
        message = (
            f"eout's model file cannot hold {model.learner}, since it stores plain numbers and "
            "never code. The model predicts in this process, but the result cannot be saved."
        )
        yield Finding("foreign_model", None, message)
    if sampled:
        yield _sampled(problem, choice, rows)


def _sampled(problem: Problem, choice: Choice, rows: int) -> Finding:
    size = len(problem.plain.sample.rows.sample.y)
    runs = choice.members
    views = [problem.view(run.entry.learner) for run in runs]
    steps = ["column types, levels, findings about columns and the comparison of models"]
    partly = [
        run.entry.learner.name
        for run, view in zip(runs, views, strict=True)
        if view.folds is view.sample or (view.folds.streamed and not run.entry.learner.streams)
    ]
    merged = [run.entry.learner.merges and run.entry.learner.name not in partly for run in runs]
    ranked = [isinstance(run.entry.features, Top) for run in runs]
    if choice.trace is not None and not merged[0]:
        steps.append("the feature search")
    if any(ranked):
        counted_too = problem.plain.sample.class_totals is not None
        steps.append("the ranking of " + ("numeric columns" if counted_too else "columns"))
    tuned = zip(runs, merged, ranked, strict=True)
    if any(run.setting and (top or not merges) for run, merges, top in tuned):
        steps.append("the choice of settings")
    steps += [f"the training of {name}" for name in partly]
    message = (
        f"A seeded sample of {size:,} of the {rows:,} development rows served for: "
        f"{'; '.join(steps)}. "
        + ("" if len(partly) == len(runs) else "The rest of the training used every row. ")
        + "The hold-out is always used whole."
    )
    return Finding("sampled", None, message)
