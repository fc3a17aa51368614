"""The top of the page: the verdict, the certificate and the few figures to remember."""

from eout.holdout.wording import draws_counted
from eout.report import facts
from eout.report.blocks import Page
from eout.report.run import FitRun
from eout.report.units import cut
from eout.text import exact_percent, figure, quoted


def head(run: FitRun) -> Page:
    certificate, held = run.certificate, run.assessment
    repeated = ("Target", "By class", "Measures", "Subgroups", "")
    return Page(
        title=f"Predicting {quoted(cut(run.model.target), 100)}",
        subtitle=f"eout report · {facts.describe_task(run)}",
        verdict=run.verdict,
        verdict_words=facts.verdict_words(run),
        statement=(certificate or run.estimate).statement,
        reason="" if held is None else held.verdict_reason,
        warnings=[one.message for one in run.findings if one.code in facts.LOUD],
        figures=_figures(run),
        facts=[
            *(fact for fact in facts.facts(run) if fact[0] not in (*repeated, "Why")),
            *_costs(run),
        ],
        assumptions=() if certificate is None else certificate.assumptions,
    )


def _costs(run: FitRun) -> list[tuple[str, str]]:
    costs, classes = run.model.class_costs, run.model.classes
    named = zip(classes, costs.values if costs else (), strict=False)
    dear = [f"{cost:g} for getting {quoted(label, 30)} wrong" for label, cost in named if cost != 1]
    return [("Costs", f"{'; '.join(dear)}; any other mistake costs 1")] if dear else []


def _figures(run: FitRun) -> list[tuple[str, str, str]]:
    certificate, held = run.certificate, run.assessment
    if certificate is None:
        guess = run.estimate
        span = run.loss.amount(guess.upper, up=True)
        figures = [
            ("Estimate", run.loss.amount(guess.value), "not a certificate"),
            ("Interval", f"{run.loss.amount(guess.lower)} to {span}", "promises nothing"),
        ]
    else:
        sure = exact_percent(certificate.confidence)
        tested = draws_counted(certificate.n, certificate.unit, "held-out")
        if run.refitted:
            tested += ", before the refit"
        figures = [
            (
                "Certified limit",
                run.loss.amount(certificate.upper, up=True),
                f"at {sure} confidence",
            ),
            ("Observed", run.loss.amount(certificate.observed), f"on {tested}"),
        ]
    if held is not None:
        constant = held.baseline
        answer = (
            figure(constant.value or 0) if constant.label is None else quoted(constant.label, 30)
        )
        figures.append(("Without a model", run.loss.amount(constant.observed), f"always {answer}"))
    return figures
