"""The summary that `eout certify` prints."""

from collections.abc import Iterator

from eout.holdout.comparison import ranked
from eout.holdout.wording import rmse_and_r2
from eout.measures.registry import MEASURES
from eout.report.terminal.lines import basis, block
from eout.results import Certification, ClassRate
from eout.text import percent, quoted, wrapped

MOST_CLASSES_SHOWN = 8
MOST_PAIRS_SHOWN = 6


def certify_summary(result: Certification, *, inferred: bool) -> str:
    """`inferred` says that the user did not name the task."""
    return "\n".join(_lines(result, inferred))


def _lines(result: Certification, inferred: bool) -> Iterator[str]:
    best, details = result.certificates[result.best], result.details[result.best]
    several = len(result.certificates) > 1
    yield wrapped(best.statement)
    yield ""
    if several:
        yield from block("Models", _table(result))
        yield from block("Compared", _comparisons(result))
    else:
        yield from block("Observed", [details.summary])
    whose = [f"for {quoted(result.best)}:"] if several else []
    if details.class_rates:
        yield from block("By class", whose + _rates(details.class_rates, best.unit))
    if details.rmse is not None:
        yield from block("Estimates", [" ".join([*whose, rmse_and_r2(details)])])
    if result.advice:
        yield from block("Next", [result.advice])
    yield ""
    note = " (inferred; --task overrules)" if inferred else ""
    yield from block("Task", [result.task + note])
    yield from basis(best)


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
    return lines + (["in the limits each group counts once"] if unit == "groups" else [])
