"""`eout certify`: certify and compare anyone's predictions, or a saved model on fresh rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from eout.cli.costs import parse_costs
from eout.cli.output import GATE_NOT_MET, notify, say, say_json
from eout.cli.reading import Reading
from eout.errors import InputError
from eout.holdout.gate import gate
from eout.holdout.wording import amount, draws_counted, method_name
from eout.losses import check_confidence
from eout.results import ClassRate
from eout.table.options import ReadOptions
from eout.text import figure, percent, quoted, wrapped

if TYPE_CHECKING:
    from eout.certifying.certification import Certification

MOST_CLASSES_SHOWN = 8
MOST_PAIRS_SHOWN = 6
DEFAULT_READING = ReadOptions()


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: str | None = None,
    pred: list[str] | None = None,
    model: str | None = None,
    task: Literal["classification", "regression"] | None = None,
    cost: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None,
    groups: str | None = None,
    tolerance: float | None = None,
    range: tuple[float, float] | None = None,
    confidence: float = 0.95,
    max_error: float | None = None,
    json: bool = False,
    jobs: int | None = None,
    memory: str | None = None,
    scheduler: str | None = None,
    reading: Reading = DEFAULT_READING,
) -> int:
    """Certify and compare anyone's predictions.

    The rows must have played no part in training or choosing the models.

    Example: eout certify test.csv --target label --pred ours --pred theirs
    Example: eout certify fresh.csv --model eout-out --max-error 0.1

    Parameters
    ----------
    table
        A table with the true values, and either predictions or the columns that --model needs.
    target
        The column of true values. With --model, the default is the model's own target.
    pred
        A column of predictions. Repeat it to compare models; the limits allow for their number.
    model
        Score this saved model (an output folder or its model.json) instead of --pred.
    task
        Whether the target is classes or an amount. Inferred by default.
    cost
        The cost of getting a row of that true class wrong; others cost 1. Repeatable.
    groups
        The column that ties rows together, such as a patient's id; with --model, the model's own.
    tolerance
        Regression: certify the share of errors above T.
    range
        Regression: certify the mean squared error of a target that lies from LO to HI.
    confidence
        The probability with which all the limits hold.
    max_error
        Exit with status 3 unless some model's certified limit is at most E.
    json
        Print one JSON document.
    jobs
        The cores to use; all by default.
    memory
        A budget such as 1GB. A table that would not fit is streamed.
    scheduler
        The address of a Dask scheduler, or local to start a cluster on this machine.
    """
    from eout.certifying.answers import LossOptions, answers_in_columns
    from eout.certifying.certification import certify_all
    from eout.certifying.saved_model import answers_of_saved
    from eout.source.opening import opened
    from eout.source.resources import Resources
    from eout.source.source import whole_columns

    check_confidence(confidence)
    options = LossOptions(task, parse_costs(cost), tolerance, range)
    if (model is None) == (not pred):
        raise InputError("give either --pred COL for predictions, or --model for a saved model.")
    if model is not None:
        from eout.model.storage import load

        saved = load(model)
        with opened(table, reading, Resources(jobs, memory, scheduler), saved.schema) as (
            source,
            _,
        ):
            answers = answers_of_saved(model, saved, source, target, groups, options)
    elif target is None:
        raise InputError("give --target COL, the column of true values.")
    else:
        with opened(table, reading, Resources(jobs, memory, scheduler)) as (source, _):
            cells = whole_columns(source, [target, *(pred or ()), groups or target])
        answers = answers_in_columns(cells, target, pred or (), groups, options)
        if groups is None and source.head.columns == ["row", "truth", "prediction", "group"]:
            raise InputError(f"{table} is the hold-out of a run with groups. Add --groups group.")
    result = certify_all(answers, confidence, max_error)
    for finding in result.findings:
        notify(finding.message)
    if json:
        say_json(result)
    else:
        say("\n".join(_lines(result, inferred=model is None and task is None)))
    refusals = [gate(certificate, max_error) for certificate in result.certificates.values()]
    if not all(refusals):
        return 0
    notify(str(gate(result.certificates[result.best], max_error)))
    return GATE_NOT_MET


def _lines(result: "Certification", *, inferred: bool) -> Iterator[str]:
    best, details = result.certificates[result.best], result.details[result.best]
    several = len(result.certificates) > 1
    yield wrapped(best.statement)
    yield ""
    if several:
        yield from _block("Models", _table(result))
        yield from _block("Compared", _comparisons(result))
    else:
        yield from _block("Observed", [details.summary])
    whose = [f"for {quoted(result.best)}:"] if several else []
    if details.class_rates:
        yield from _block("By class", whose + _rates(details.class_rates, best.unit))
    if details.rmse is not None:
        r2 = "" if details.r2 is None else f", R2 {figure(details.r2)}"
        yield from _block("Estimates", [" ".join([*whose, f"RMSE {figure(details.rmse)}{r2}"])])
    if result.advice:
        yield from _block("Next", [result.advice])
    yield ""
    note = " (inferred; --task overrules)" if inferred else ""
    yield from _block("Task", [result.task + note])
    yield from _block(
        "Method", [f"{method_name(best.method)} on {draws_counted(best.n, best.unit)}"]
    )
    yield from _block("Assumes", list(best.assumptions))
    yield from _block("Digest", [str(best.model_digest)])


def _block(title: str, lines: list[str]) -> Iterator[str]:
    for position, line in enumerate(lines):
        yield wrapped(line, f"  {title if position == 0 else '':<11}")


def _table(result: "Certification") -> list[str]:
    from eout.certifying.certification import ranked

    rows = []
    for name in ranked(result.certificates):
        certificate = result.certificates[name]
        limit = f"at most {amount(certificate.upper, certificate.loss, up=True)}"
        limit = "no finite limit" if certificate.upper is None else limit
        rows.append((quoted(name), limit, result.details[name].summary))
    names, limits = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"{name:<{names}}  {limit:<{limits}}  {summary}" for name, limit, summary in rows]


def _comparisons(result: "Certification") -> list[str]:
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
    return lines + (["counted on one row of each group"] if unit == "groups" else [])
