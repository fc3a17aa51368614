"""Findings about the model itself: what was pooled, sampled or screened on the way to it."""

from collections.abc import Iterator, Sequence

from eout.model.model import Model
from eout.model.storage import storable
from eout.results import Finding
from eout.search.choice import Choice
from eout.search.entries import Top
from eout.search.problem import Problem
from eout.text import listed, quoted, suggested


def model_findings(
    model: Model, problem: Problem, choice: Choice, rows: int, *, sampled: bool
) -> Iterator[Finding]:
    inputs = {entry.column: entry for part in model.parts for entry in part.inputs}
    for piece in (*inputs.values(), *(part.predictor for part in model.parts)):
        yield from piece.findings()
    if not storable(model):
        message = (
            f"eout's model file cannot hold {model.learner}, since it stores plain numbers and "
            "never code. The certificate and the report can be saved, but the model predicts only "
            "from Python, as result.model. Pickle that to keep it."
        )
        yield Finding("foreign_model", None, message)
    if sampled:
        yield _sampled(problem, choice, rows)


def with_date_warning(findings: Sequence[Finding], model: Model) -> list[Finding]:
    """For a random split: the findings, with a warning about the dates that the model uses in
    place of the mere notice that those columns hold dates."""
    dates = [column.name for column in model.schema.columns if column.kind == "date"]
    if not dates:
        return list(findings)
    message = (
        f"The model uses the dates in {listed([*map(quoted, dates)], most=3)}, and the rows were "
        "split at random. So the certificate and the estimates are for rows of the same period, "
        "and do not cover later dates. If the model is to predict later rows, give "
        f"{suggested('--time', dates[0])}."
    )
    kept = [one for one in findings if one.code != "date_column" or one.column not in dates]
    return [*kept, Finding("later_dates", None if dates[1:] else dates[0], message)]


def _sampled(problem: Problem, choice: Choice, rows: int) -> Finding:
    size = len(problem.plain.sample.rows.sample.y)
    runs = choice.members
    views = [problem.view(run.entry.learner) for run in runs]
    steps = ["column types, levels, findings about columns and the comparison of models"]
    if problem.plain.basis.crossed:
        steps.append("the effects of levels and the scores of words")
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
