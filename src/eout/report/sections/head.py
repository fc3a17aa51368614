"""The top of the page: the verdict, the certificate and the few figures to remember."""

from eout.report import facts
from eout.report.blocks import Page
from eout.report.findings import loud_and_quiet
from eout.report.run import FitRun
from eout.report.sections.gate import gate_outcome
from eout.report.sections.guarantee import guarantee_callout
from eout.report.sections.tiles import Tile, certificate_tiles, constant_tiles, main_measure_tiles
from eout.report.units import cut
from eout.text import quoted

# The page gives these lines of the terminal's summary as figures or as sections.
ELSEWHERE = ("Target", "Hold-out", "Why", "Estimates", "Measures", "By class", "Subgroups", "Gate")


def head(run: FitRun) -> Page:
    certificate, held, signal = run.certificate, run.assessment, facts.signal_sentence(run)
    statement = (certificate or run.estimate).statement
    reason = "" if held is None else held.verdict_reason
    warnings, gate = loud_and_quiet(run.findings)[0], []
    if not all(one.met for one in run.gate):
        warnings.append(f"The gate is {gate_outcome(run.gate)}.")
    elif run.gate:
        gate = [("Gate", gate_outcome(run.gate))]
    return Page(
        title=f"Predicting {quoted(cut(run.model.target), 100)}",
        subtitle=f"eout report · {facts.describe_task(run)}",
        verdict="signal" if signal else run.verdict,
        verdict_words=facts.verdict_words(run),
        statement=f"{signal} {statement}" if signal else statement,
        reason=reason,
        warnings=warnings,
        figures=_figures(run),
        facts=[
            *gate,
            *(fact for fact in facts.facts(run) if fact[0] and fact[0] not in ELSEWHERE),
            *_costs(run),
        ],
        assumptions=() if certificate is None else certificate.assumptions,
        callout=guarantee_callout(None if held is None else held.guarantee),
    )


def _costs(run: FitRun) -> list[tuple[str, str]]:
    costs, classes = run.model.class_costs, run.model.classes
    named = zip(classes, costs.values if costs else (), strict=False)
    dear = [f"{cost:g} for getting {quoted(label, 30)} wrong" for label, cost in named if cost != 1]
    return [("Costs", f"{'; '.join(dear)}; any other mistake costs 1")] if dear else []


def _figures(run: FitRun) -> list[Tile]:
    certificate, held, loss = run.certificate, run.assessment, run.loss
    if certificate is None:
        guess = run.estimate
        span = f"{loss.amount(guess.lower)} to {loss.amount(guess.upper, up=True)}"
        figures = [("Estimate", loss.amount(guess.value), f"{loss.title}, about {span}")]
    else:
        before = ", before the refit" if run.refitted else ""
        figures = certificate_tiles(certificate, loss, "held-out", before)
    if held is not None:
        figures += constant_tiles(held.baseline, loss)
        figures += main_measure_tiles(held.measures, held, held.guarantee)
    return figures
