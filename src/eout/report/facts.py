"""What the terminal and the page both say of a run of `fit`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eout.holdout.wording import rmse_and_r2
from eout.learners.registry import title
from eout.report.measures import covers_classes, gate_lines, measure_lines, subgroup_lines
from eout.report.run import FitRun
from eout.report.units import cut
from eout.results import Assessment
from eout.search.choice import Standing
from eout.text import counted, figure, listed, lowered, percent, quoted, suggested

if TYPE_CHECKING:
    from eout.diagnose.diagnosis import Diagnosis

MOST_CLASSES = 6
GOOD_AUC = 0.75


def verdict_words(run: FitRun) -> str:
    """The verdict in a few words."""
    held = run.assessment
    if held is None:
        return "Untested"
    if held.signal is None:
        return "Estimated on the latest rows"
    if held.verdict == "learned":
        return "Learned"
    return "Signal found" if held.signal else "No evidence that anything was learned"


def signal_sentence(run: FitRun) -> str | None:
    """What to say of a model that has signal but does not beat a constant answer."""
    held = run.assessment
    if held is None or not held.signal or held.verdict == "learned":
        return None
    if not run.model.classes:
        return "The predictions rise with the target, but are no closer to it than its mean is."
    skill = "tells the classes apart better than chance"
    if run.auc is not None:
        skill = f"ranks rows {'well' if run.auc >= GOOD_AUC else 'better than chance'}"
        skill += f" (AUC {figure(run.auc, 2)})"
    if run.model.decision is not None and run.model.decision.kind == "threshold":
        if held.guarantee is not None:
            return f"This model {skill}. Its threshold serves the guarantee, not the error rate."
        return f"This model {skill}, but this threshold does not clearly beat a constant answer."
    return f"This model {skill}, but its decisions do not clearly beat a constant answer."


def describe_model(run: FitRun) -> str:
    features, offered = run.model.features, run.model.schema.width - 1
    if not features:
        return "one constant answer, since no column helped"
    used = f"{len(features):,} of {counted(offered, 'column')}"
    if len(features) == offered > 1:
        return f"{title(run.model.learner)} on all {offered:,} columns"
    names = listed([cut(name, 60) for name in features], most=10)
    return f"{title(run.model.learner)} on {used}: {names}"


def readable_cost(run: FitRun) -> str | None:
    """What the best readable model gives up, if it was not the one chosen."""
    chosen = next(line for line in run.leaderboard if line.chosen)
    readable = next((line for line in run.leaderboard if line.readable), None)
    if chosen.readable or readable is None:
        return None
    figures = f"{standing_error(run, readable)} against {standing_error(run, chosen)}"
    if readable.error <= chosen.error and run.model.classes:
        figures += ", but worse probabilities"
    return (
        f"the best readable model, {title(readable.learner)}, has a cross-validated {measure(run)} "
        f"of {figures} (--models readable)"
    )


def describe_task(run: FitRun) -> str:
    labels = [quoted(label, 30) for label in run.model.classes]
    return f"{run.model.task} ({listed(labels, most=4)})" if labels else run.model.task


def facts(run: FitRun) -> Iterator[tuple[str, str]]:
    """Named lines. One without a name continues the line above."""
    rows = run.rows
    yield "Target", f"{quoted(run.model.target)}, {describe_task(run)}"
    sides = [(rows.development, rows.development_groups), (rows.holdout, rows.holdout_groups)]
    shown = [f"{n:,}" + (f" in {counted(g, 'group')}" if g else "") for n, g in sides]
    sealed = f"{shown[1]} held out{'' if run.assessment else ' and still sealed'}"
    sealed = sealed if rows.holdout else "none held out"
    if rows.development + rows.holdout > rows.read:
        sealed = sealed.replace("held out", "held out in the test table")
    yield "Rows", f"{rows.read:,} read: {shown[0]} for development, {sealed}"
    yield "Model", describe_model(run)
    if cost := readable_cost(run):
        yield "Readable", cost
    yield from _tested(run)
    yield from _next(run)


def _tested(run: FitRun) -> Iterator[tuple[str, str]]:
    held = run.assessment
    if held is None:
        own = run.search_estimate
        if run.estimate is not own and own.value != run.estimate.value:
            yield "Search", f"its own estimate, {run.loss.amount(own.value)}, is optimistic"
        return
    yield "Hold-out", ("before the refit: " if run.refitted else "") + held.summary
    if run.verdict != "learned" and not held.signal:
        yield "Why", lowered(held.verdict_reason)
    if held.rmse is not None:
        yield "Estimates", rmse_and_r2(held)
    yield from _named("Measures", measure_lines(held.measures, run.positive, held.guarantee))
    if not covers_classes(held.measures, held):
        yield from _by_class(run, held)
    for lines in subgroup_lines(held.measures, held.gaps):
        yield from _named("Subgroups", lines)
    yield from _named("Gate", gate_lines(run.gate if held.requirements else ()))


def _named(name: str, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    return (("" if i else name, line) for i, line in enumerate(lines))


def _by_class(run: FitRun, held: Assessment) -> Iterator[tuple[str, str]]:
    rates = [rate for rate in held.class_rates if rate.observed is not None]
    worst = sorted(rates, key=lambda rate: -(rate.observed or 0))[:MOST_CLASSES]
    for i, rate in enumerate(rate for rate in rates if rate in worst):
        limit = "" if rate.upper is None else f", at most {percent(rate.upper, up=True)}"
        wrong = f"{rate.errors:,} wrong of {rate.n:,} ({percent(rate.observed or 0)}{limit})"
        yield "" if i else "By class", f"{quoted(rate.label, 30)}: {wrong}"
    if len(rates) > len(worst):
        yield "", f"and {len(rates) - len(worst):,} more with lower error rates"
    if rates and run.rows.holdout_groups:
        yield "", "in these percentages, each group counts once"
    if rates and run.refitted:
        yield "", "these too are for the model before the refit"


def _next(run: FitRun) -> Iterator[tuple[str, str]]:
    held, diagnosis = run.assessment, run.diagnosis
    clauses, needed = [], None
    if signal_sentence(run) and run.model.classes:
        # The diagnosis judges decisions alone, so it would advise as if nothing had been found.
        decided = run.model.decision is not None or (held is not None and held.guarantee)
        clauses += [] if decided else [_threshold_advice(run)]
    elif diagnosis is not None:
        advice = diagnosis.recommendation.advice
        figures = _has_threshold(run) and "%" in advice
        clauses.append(f"{advice}, judged without the threshold" if figures else advice)
        needed = diagnosis.rows_needed
        if run.certificate is not None and diagnosis.recommendation.action.endswith("_model"):
            clauses.append("another model's certificate needs fresh rows")
    # A tighter limit on a model that is no better than a constant is worth nothing.
    worthwhile = not run.refitted and (run.verdict == "learned" or diagnosis is None)
    if held is not None and held.advice and worthwhile:
        clauses.append(held.advice)
    certificate = run.certificate
    if certificate is not None and 0 < (certificate.unlabeled or 0) < certificate.n:
        clauses.insert(0, "get more unlabelled rows, since having so few loosens the limit")
    if diagnosis is not None and clauses and _drifted(run, diagnosis):
        clauses.insert(0, "look into drift: the latest rows have over twice the validation error")
    if clauses:
        yield "Next", "; ".join(clauses)
    limit = None if certificate is None else certificate.upper
    if needed is not None and (limit is None or limit > needed.max_error):
        goal = lowered(needed.statement).removesuffix(".")
        enough = needed.upper is not None and needed.upper <= run.rows.development
        yield "Goal", f"{goal}, but this hold-out does not certify it" if enough and limit else goal


def _has_threshold(run: FitRun) -> bool:
    """The diagnosis is of the model without its threshold, so its error rates are not the same."""
    return run.model.decision is not None and run.model.decision.kind == "threshold"


def _threshold_advice(run: FitRun) -> str:
    cost = suggested("--cost", f"{run.positive or run.model.classes[-1]}=5")
    steps = "try other costs" if run.model.costs else f"say what a miss costs ({cost})"
    if len(run.model.classes) == 2 and run.model.has_probabilities:
        steps += ", or ask for a threshold (--guarantee recall=0.8)"
    return f"{steps}; certify that choice on fresh rows"


def _drifted(run: FitRun, diagnosis: "Diagnosis") -> bool:
    """Whether the latest rows have a far higher error than the learning curve ends at."""
    held, curve = run.assessment, diagnosis.learning_curve
    if held is None or held.estimate is None or not curve.validation:
        return False
    if _has_threshold(run):
        return False
    latest = held.estimate.lower if run.loss.is_mean else held.rmse
    return latest is not None and latest > 2 * curve.validation[-1]


def measure(run: FitRun) -> str:
    return "RMSE" if not run.model.classes else "cost" if run.model.costs else "error"


def standing_error(run: FitRun, line: Standing) -> str:
    return percent(line.error) if measure(run) == "error" else figure(line.error)
