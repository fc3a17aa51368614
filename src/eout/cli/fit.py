"""`eout fit`: from a raw table to a certified model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eout.cli import flags
from eout.cli.output import GATE_NOT_MET, notify, say, say_json
from eout.cli.progress import progress_bar
from eout.options import keywords

if TYPE_CHECKING:
    from eout.fitting.result import Result


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: Annotated[str, Parameter(metavar="COL")],
    out: str = "eout-out",
    json: bool = False,
    report: Annotated[bool, Parameter(negative="--no-report")] = True,
    search: flags.Search = flags.SEARCH,
    split: flags.Split = flags.SPLIT,
    claims: flags.Claims = flags.CLAIMS,
    running: flags.Running = flags.RUNNING,
    reading: flags.Reading = flags.READING,
) -> int:
    """Choose columns and a model, train, certify and report.

    Example: eout fit loans.csv --target default --cost yes=5 --max-features 8

    Learners: logistic, ridge, lasso, spline, lda, qda, naive_bayes, tree, stump,
    pla, pocket, kernel, boosted, forest. The word readable stands for logistic,
    ridge and spline.

    Parameters
    ----------
    table
        A file, a folder or quoted pattern of files, or - for standard input.
    target
        The column to predict: its header, or last.
    out
        The folder for model.json, result.json, holdout.csv and report.html.
    json
        Print one JSON document, that of result.json.
    report
        Skip report.html and the diagnostics that only it shows.
    """
    from eout.fitting.fit import fit

    options = keywords(search, split, claims, running, reading)
    with progress_bar() as progress:
        result = fit(table, target, out=out, report=report, progress=progress, **options)
    show(result, out, json=json, report=report)
    for refusal in result.unmet:
        notify(refusal)
    return GATE_NOT_MET if result.unmet else 0


def show(result: "Result", out: str, *, json: bool, report: bool) -> None:
    """Print a result that has been saved in `out`."""
    from eout.report.terminal.fit import fit_summary

    if json:
        say_json(result.to_dict())
    else:
        where = ("Report", str(Path(out, "report.html"))) if report else ("Saved in", out)
        say(fit_summary(result._run(), where))
