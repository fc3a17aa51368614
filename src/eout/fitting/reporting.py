"""A result as a report: the whole page, or its head for a notebook."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eout.features.inputs import Input, LevelInput
from eout.fitting import summary
from eout.fitting.profile import Profile
from eout.holdout import wording
from eout.model.links import decide
from eout.model.model import Model
from eout.report.blocks import Cell, Page, Panel, Row, Section, Table
from eout.report.page import document, fragment
from eout.report.units import cut
from eout.text import capitalised, counted, figure, quoted

if TYPE_CHECKING:
    from eout.fitting.result import Result, Workings

VERDICTS = {
    "learned": "Learned",
    "no_evidence": "No evidence that anything was learned",
    "untested": "Untested",
}
SCORES = {
    "brier": "the Brier score (squared error of the probabilities)",
    "squared_error": "mean squared error",
    "zero_one": "the error rate",
    "cost": "the cost per row",
}
LINEAR = ("logistic", "lasso", "lda", "pla", "pocket", "stump")
MOST_FINDINGS = 40


def card(result: "Result") -> str:
    """What is known already. It starts no diagnosis and draws no chart."""
    sections = [_findings(result)] if result.findings else []
    if len(result.leaderboard) > 1:
        sections.append(_leaderboard(result, ""))
    return fragment(replace(_head(result), sections=sections))


def report(result: "Result", work: "Workings") -> str:
    from eout.report.sections.diagnosis import diagnosis_section
    from eout.report.sections.explanation import explain

    development, model = work.development, result.model
    diagnosis = diagnosis_section(
        result.diagnosis, development.model.features, result.rows.development
    )
    explained = explain(*_as_spelled(model, development.profile), result.provenance.seed)
    sections = [
        _findings(result),
        Section("The model", [explained], _model_lead(result)),
        _leaderboard(result, development.choice.score),
        diagnosis,
        _errors(result, work),
        _bounds(result, work),
        _provenance(result),
    ]
    return document(replace(_head(result), sections=list(filter(None, sections))))


def _as_spelled(model: Model, seen: Profile) -> tuple[Model, pl.DataFrame]:
    """The model and its rows with each level in the user's spelling, in place of its key."""

    def respelled(entry: Input) -> Input:
        if not isinstance(entry, LevelInput):
            return entry
        spelled = seen.spelled.get(entry.column, {})
        levels, rare = (
            [spelled.get(key, key) for key in keys] for keys in (entry.levels, entry.rare)
        )
        return LevelInput(entry.column, tuple(levels), tuple(rare), entry.missing)

    parts = [replace(part, inputs=tuple(map(respelled, part.inputs))) for part in model.parts]
    names = [name for name in model.features if name in seen.spelled]
    columns = [seen.frame.get_column(name).replace(seen.spelled[name]) for name in names]
    return replace(model, parts=tuple(parts)), seen.frame.with_columns(columns)


def _head(result: "Result") -> Page:
    certificate, held = result.certificate, result.assessment
    repeated = ("Target", "By class", "")
    return Page(
        title=f"Predicting {quoted(cut(result.target), 100)}",
        subtitle=f"eout report · {summary.describe_task(result)}",
        verdict=result.verdict,
        verdict_words=VERDICTS[result.verdict],
        statement=(certificate or summary.known_estimate(result)).statement,
        reason="" if held is None else held.verdict_reason,
        warnings=[one.message for one in result.findings if one.code in summary.LOUD],
        figures=_figures(result),
        facts=[
            *(fact for fact in summary.facts(result) if fact[0] not in (*repeated, "Why")),
            *_costs(result),
        ],
        assumptions=() if certificate is None else certificate.assumptions,
    )


def _costs(result: "Result") -> list[tuple[str, str]]:
    costs, classes = result.model.class_costs, result.model.classes
    named = zip(classes, costs or (), strict=False)
    dear = [f"{cost:g} for getting {quoted(label, 30)} wrong" for label, cost in named if cost != 1]
    return [("Costs", f"{'; '.join(dear)}; any other mistake costs 1")] if dear else []


def _figures(result: "Result") -> list[tuple[str, str, str]]:
    certificate, held = result.certificate, result.assessment
    if certificate is None:
        guess = summary.known_estimate(result)
        kind, span = guess.loss, wording.amount(guess.upper, guess.loss, up=True)
        figures = [
            ("Estimate", wording.amount(guess.value, kind), "not a certificate"),
            ("Interval", f"{wording.amount(guess.lower, kind)} to {span}", "promises nothing"),
        ]
    else:
        kind, sure = certificate.loss, wording.exact_percent(certificate.confidence)
        tested = wording.draws_counted(certificate.n, certificate.unit, "held-out")
        if certificate.unlabeled is not None:
            tested += ", before the refit"
        figures = [
            (
                "Certified limit",
                wording.amount(certificate.upper, kind, up=True),
                f"at {sure} confidence",
            ),
            ("Observed", wording.amount(certificate.observed, kind), f"on {tested}"),
        ]
    if held is not None:
        constant = held.baseline
        answer = (
            figure(constant.value or 0) if constant.label is None else quoted(constant.label, 30)
        )
        figures.append(
            ("Without a model", wording.amount(constant.observed, kind), f"always {answer}")
        )
    return figures


def _findings(result: "Result") -> Section:
    messages = [one.message for one in result.findings if one.code not in summary.LOUD]
    if not messages:
        other = " else" * bool(result.findings)
        return Section(
            "Findings", [], f"eout's checks of the table found nothing{other} to report."
        )
    left_out = len(messages) - MOST_FINDINGS
    note = f"{left_out:,} more are in result.json." if left_out > 0 else ""
    return Section("Findings", [Panel(items=messages[:MOST_FINDINGS], note=note)])


def _model_lead(result: "Result") -> str:
    model = result.model
    if not model.features:
        return ""
    settings = ", ".join(
        f"{part.learner} " * (len(model.parts) > 1)
        + f"{name.replace('alpha', 'penalty')} {value:g}"
        for part in model.parts
        for name, value in part.setting.items()
    )
    name = summary.title(model.learner)
    lead = f"{capitalised(name)} on {counted(len(model.features), 'column')}"
    lead += f" ({settings})." if settings else "."
    if result.verdict == "no_evidence":
        lead += " It may have learned nothing, so what follows may be chance."
    return lead


def _leaderboard(result: "Result", score: str) -> Section:
    board, measure = result.leaderboard, summary.measure(result)
    rows = []
    for line in board:
        notes = ["chosen"] * line.chosen + ["readable"] * line.readable
        notes += [f"dropped after {counted(line.folds, 'fold')}"] * (line.folds < board[0].folds)
        behind = f"+{figure(line.behind, 2)}" if line.behind > 0 else figure(line.behind, 2)
        gap = "best" if line is board[0] else f"{behind} ± {figure(line.standard_error, 2)}"
        cells: list[Cell | str] = [
            Cell(summary.title(line.learner), ", ".join(notes)),
            f"{line.features:,}",
            summary.standing_error(result, line),
            Cell(figure(line.score), gap),
        ]
        rows.append(Row(cells, marked=line.chosen))
    chosen = next(line for line in board if line.chosen)
    sentence = "The chosen model had the best score."
    if cost := summary.readable_cost(result):
        sentence = f"{capitalised(cost)}."
    elif len(board) == 1:
        sentence = "Only one model was tried."
    elif chosen is not board[0]:
        sentence = "The chosen model is simpler than the best, and was not measurably worse."
    note = (
        "Estimates from the same folds of the development rows; the winner's are optimistic. The "
        f"choice went by the score, which is {SCORES.get(score, 'lower for a better model')}. "
        "Under it stands the gap to the best, with its standard error."
    )
    table = Table(["Learner", "Columns", capitalised(measure), "Score"], rows)
    return Section("Leaderboard", [Panel(sentence=sentence, tables=[table], note=note)])


def _errors(result: "Result", work: "Workings") -> Section:
    from eout.report.sections import performance

    held, model = work.examined, work.development.model
    truth, outputs, fair = result.diagnosis.out_of_fold()
    caveat = "The learner was" if fair else "The learner and its columns were"
    folded = performance.Outcomes(
        truth,
        decide(outputs, model.class_costs) if model.classes else outputs[:, 0],
        model.classes,
        f"On {len(truth):,} development rows, each predicted out of fold. {caveat} chosen on these "
        "rows, so this is optimistic.",
    )
    outcomes = folded
    if held is not None:
        before = ", by the model before its refit" * (result.model is not model)
        where = f"On the {len(held.truth):,} held-out rows{before}."
        outcomes = performance.Outcomes(held.truth, held.predicted, held.classes, where)
    panels: list[Panel | None]
    if not model.classes:
        panels = [*performance.residual_panels(outcomes, result.target)]
    else:
        rates = () if result.assessment is None else result.assessment.class_rates
        panels = [performance.confusion_panel(outcomes, rates)]
        if model.has_probabilities and model.features:
            panels.append(performance.roc_panel(folded, outputs))
            panels.append(performance.calibration_panel(folded, outputs))
    return Section("Where it errs", list(filter(None, panels)))


def _bounds(result: "Result", work: "Workings") -> Section | None:
    from eout.report.sections.classical_bounds import Capacity, bounds_panel

    certificate = None if result.assessment is None else result.assessment.certificate
    if certificate is None:
        return None
    development, capacity = work.development, None
    model, view = development.model, development.problem.plain
    if certificate.loss == "zero_one" and len(model.classes) == 2 and certificate.unit == "rows":
        # The data decided which levels to pool and which columns to drop, so all of them count.
        inputs, offered = view.basis.inputs, result.columns_offered
        pooled = sum(max(len(one.rare) - 1, 0) for one in inputs if isinstance(one, LevelInput))
        tried = dict.fromkeys(
            name for line in result.leaderboard for name in line.learner.split("+")
        )
        y = view.sample.rows.sample.y
        error = None
        if development.choice.members[0].entry.learner.readable and len(model.parts) == 1:
            error = float(np.mean(model.apply(development.profile.frame).values != y))
        capacity = Capacity(
            offered,
            view.sample.width + pooled + offered - len(inputs) + 1,
            tuple(summary.title(name) for name in tried if name not in LINEAR),
            error,
            len(y),
        )
    lead = "These are for the model before its refit." * (result.model is not model)
    panel = bounds_panel(certificate, work.loss.ceiling, capacity)
    return Section("The limit beside the classical bounds", [panel], lead)


def _provenance(result: "Result") -> Section:
    source = result.provenance
    facts = [
        ("Seed", str(source.seed)),
        ("Data digest", source.data_digest),
        ("Model digest", result.model.digest or "none"),
        ("Versions", ", ".join(f"{name} {number}" for name, number in source.versions.items())),
    ]
    notes = ["The table came from Python; TABLE stands for it."] * (" TABLE " in source.command)
    if result.certificate is not None:
        notes += ["holdout.csv lists every held-out row with its truth and prediction."]
    panel = Panel(code=source.command, facts=facts, note=" ".join(notes))
    return Section("To reproduce this run", [panel])
