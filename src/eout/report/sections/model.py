"""The chosen model, explained in the user's own columns and spellings."""

from dataclasses import replace

import polars as pl

from eout.features.inputs import Input
from eout.learners.registry import title
from eout.model.model import Model
from eout.report.blocks import Section
from eout.report.run import Background, FitRun
from eout.report.sections.coefficients import coefficients_panel
from eout.report.sections.derived import derived_panels
from eout.report.sections.explanation import explain
from eout.text import capitalised, counted, listed, percent, quoted


def model_section(run: FitRun, background: Background) -> Section:
    model, frame = _as_spelled(run.model, background)
    panels = [explain(model, frame, run.provenance.seed), *derived_panels(model)]
    if (found := run.coefficients) is not None:
        table = coefficients_panel(found, model.target)
        if found.penalty:
            panels.insert(1, table)
        elif any(one.estimate is None for one in found.effects):
            # The weights of such a model are huge or arbitrary.
            panels[0] = table
        else:
            panels[:1] = table, replace(panels[0], title="Working out a prediction")
    return Section("The model", panels, _model_lead(run))


def _as_spelled(model: Model, seen: Background) -> tuple[Model, pl.DataFrame]:
    """The model and its rows with each level in the user's spelling, in place of its key."""

    def respelled(entry: Input) -> Input:
        return entry.respelled(seen.spelled.get(entry.column, {}))

    parts = [replace(part, inputs=tuple(map(respelled, part.inputs))) for part in model.parts]
    names = [name for name in model.features if name in seen.spelled]
    columns = [seen.sample.get_column(name).replace(seen.spelled[name]) for name in names]
    return replace(model, parts=tuple(parts)), seen.sample.with_columns(columns)


def _model_lead(run: FitRun) -> str:
    model = run.model
    if not model.features:
        return ""
    settings = ", ".join(
        (f"{part.learner} " if len(model.parts) > 1 else "")
        + f"{name.replace('alpha', 'penalty')} {value:g}"
        for part in model.parts
        for name, value in part.setting.items()
    )
    name, total = title(model.learner), sum(part.weight for part in model.parts)
    lead = f"{capitalised(name)} on {counted(len(model.features), 'column')}"
    lead += f" ({settings})." if settings else "."
    if len(model.parts) > 1:
        lead += (
            f" The members' weights are {listed([percent(p.weight / total) for p in model.parts])}."
        )
    for way, never in (("up", "falls"), ("down", "rises")):
        if names := [quoted(x) for x, own in (model.monotone or {}).items() if own == way]:
            what = f"probability of {quoted(run.positive)}" if model.classes else "prediction"
            lead += f" The {what} never {never} with a rise in {listed(names, most=20)}."
    if run.assessment is not None and run.assessment.signal is False:
        lead += " It may have learned nothing, so what follows may be chance."
    return lead
