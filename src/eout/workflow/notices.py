"""Findings about the model itself: what was pooled, sampled or screened on the way to it."""

from collections.abc import Iterator

from eout.features.inputs import LevelInput
from eout.model.model import Model
from eout.model.predictors import Kernel
from eout.model.storage import storable
from eout.results import Finding
from eout.search.choice import Choice
from eout.search.problem import Problem
from eout.text import counted, listed, quoted


def model_findings(model: Model, problem: Problem, choice: Choice, rows: int) -> Iterator[Finding]:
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
                "your table, without their targets. Guard it as you do the data, or fit with "
                "--models readable,boosted."
            )
            yield Finding("rows_in_model", None, message)
    if not storable(model):
        message = (
            f"eout's model file cannot hold {model.learner}, since it stores plain numbers and "
            "never code. The model predicts in this process, but the result cannot be saved."
        )
        yield Finding("foreign_model", None, message)
    if problem.plain.sample is not problem.plain.folds:
        yield from _sampled(problem, choice, rows)


def _sampled(problem: Problem, choice: Choice, rows: int) -> Iterator[Finding]:
    size = len(problem.plain.sample.rows.sample.y)
    if size < rows * 0.999:
        learners = [run.entry.learner for run in choice.members]
        steps = ["column types, levels and the comparison of models"]
        if choice.trace is not None and not learners[0].merges:
            steps.append("the feature search")
        partly = [one.name for one in learners if problem.plain.folds.streamed and not one.streams]
        steps += [f"the training of {name}" for name in partly]
        message = (
            f"A seeded sample of {size:,} of the {rows:,} development rows served for: "
            f"{'; '.join(steps)}. "
            + ("" if len(partly) == len(learners) else "The rest of the training used every row. ")
            + "The hold-out is always used whole."
        )
        yield Finding("sampled", None, message)
