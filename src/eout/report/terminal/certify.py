"""The summary that `eout certify` prints."""

from collections.abc import Iterator

from eout.holdout.comparison import ranked
from eout.holdout.gate import conditions
from eout.holdout.wording import assumptions, rmse_and_r2
from eout.measures.registry import MEASURES
from eout.report.measures import (
    covers_classes,
    gate_lines,
    guarantee_headline,
    measure_lines,
    ranking_statement,
    subgroup_lines,
)
from eout.report.terminal.lines import basis, block
from eout.results import Baseline, Certificate, Certification, ClassRate
from eout.text import figure, percent, quoted, wrapped

MOST_CLASSES_SHOWN = 6
MOST_MODELS_SHOWN = 3
MOST_PAIRS_SHOWN = 6


def certify_summary(
    result: Certification,
    *,
    inferred: bool,
    max_error: float | None = None,
    report: str | None = None,
) -> str:
    """`inferred` says that the user did not name the task. `report` is where the page is."""
    last = [] if report is None else ["", *block("Report", [report])]
    return "\n".join([*_lines(result, inferred, max_error), *last])


def _lines(result: Certification, inferred: bool, max_error: float | None) -> Iterator[str]:
    best = result.certificates.get(result.best)
    if result.guarantee is not None:
        yield from (wrapped(guarantee_headline(result.guarantee)), "")
    yield wrapped(_uncertified(result) if best is None else best.statement)
    yield ""
    if len(result.certificates) > 1:
        yield from block("Models", _table(result))
        yield from block("Compared", _comparisons(result))
    elif best is not None:
        yield from block("Observed", [result.details[result.best].summary])
    else:
        told = result.details.items()
        yield from block("Observed", [f"{quoted(name)} is {own.summary}" for name, own in told])
    if best is not None and result.baseline is not None:
        yield from block("Constant", [_constant(result.baseline, best)])
    yield from _measures(result, max_error)
    if best is not None:
        yield from _details(result, best)
    if result.advice:
        yield from block("Next", [result.advice])
    yield ""
    note = " (inferred; change it with --task)" if inferred else ""
    yield from block("Task", [result.task + note])
    yield from block("Assumes", assumptions("rows")) if best is None else basis(best)


def _uncertified(result: Certification) -> str:
    pairs = result.comparisons
    return pairs[0].statement if pairs else ranking_statement(result.best)


def _constant(baseline: Baseline, certificate: Certificate) -> str:
    answer = figure(baseline.value or 0) if baseline.label is None else quoted(baseline.label)
    loss = MEASURES[certificate.loss]
    return f"always answering {answer} has {loss.title} {loss.amount(baseline.observed)}"


def _measures(result: Certification, max_error: float | None) -> Iterator[str]:
    names = list(dict.fromkeys([*ranked(result.certificates), *result.measures]))
    for name in names[:MOST_MODELS_SHOWN]:
        measures = result.measures[name]
        whose = [f"of {quoted(name)}"] if len(result.measures) > 1 else []
        guarantee = result.guarantee if name in result.thresholds else None
        if lines := measure_lines(measures, result.positive, guarantee):
            yield from block("Measures", whose + lines)
        for lines in subgroup_lines(measures, result.gaps[name]):
            yield from block("Subgroups", whose + lines)
        own, required = result.certificates.get(name), result.requirements[name]
        gate = conditions("error" if own is None else own.loss, max_error, own, required)
        if lines := gate_lines(gate if required or whose else ()):
            yield from block("Gate", [f"for {quoted(name)}, {lines[0]}"] if whose else lines)
    if any(result.measures[name] for name in names[MOST_MODELS_SHOWN:]):
        yield from block("", ["--json has the measures of the other models."])


def _details(result: Certification, best: Certificate) -> Iterator[str]:
    details = result.details[result.best]
    whose = [f"for {quoted(result.best)}:"] if len(result.certificates) > 1 else []
    if details.class_rates and not covers_classes(result.measures[result.best], details):
        yield from block("By class", whose + _rates(details.class_rates, best.unit))
    if details.rmse is not None:
        yield from block("Estimates", [" ".join([*whose, rmse_and_r2(details)])])


def _table(result: Certification) -> list[str]:
    rows = []
    for name in ranked(result.certificates):
        certificate = result.certificates[name]
        limit = f"at most {MEASURES[certificate.loss].amount(certificate.upper, up=True)}"
        limit = "no finite limit" if certificate.upper is None else limit
        rows.append((quoted(name), limit, result.details[name].summary))
    names, limits = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"{name:<{names}}  {limit:<{limits}}  {summary}" for name, limit, summary in rows]


def _comparisons(result: Certification) -> list[str]:
    pairs = result.comparisons
    if len(pairs) <= MOST_PAIRS_SHOWN:
        return [pair.statement for pair in pairs]
    shown = [pair.statement for pair in pairs if result.best in (pair.a, pair.b)]
    return [*shown, f"--json has the other {len(pairs) - len(shown):,} pairs."]


def _rates(rates: tuple[ClassRate, ...], unit: str) -> list[str]:
    shown = list(rates)
    if len(rates) > MOST_CLASSES_SHOWN:
        shown = sorted(rates, key=lambda rate: -(rate.observed or 0))[:MOST_CLASSES_SHOWN]
    lines = [
        f"{quoted(rate.label)}: {rate.errors:,} wrong of {rate.n:,}, "
        f"at most {percent(rate.upper or 1.0, up=True)}"
        for rate in shown
    ]
    if len(shown) < len(rates):
        lines.append(f"these are the worst of {len(rates):,} classes; --json has them all")
    return lines + (["in these limits, each group counts once"] if unit == "groups" else [])
