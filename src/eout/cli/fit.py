"""`eout fit`: from a raw table to a certified model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from eout.cli import flags
from eout.cli.help import OUTPUT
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
    out: Annotated[str, OUTPUT] = "eout-out",
    json: Annotated[bool, OUTPUT] = False,
    report: Annotated[bool, OUTPUT, Parameter(negative="--no-report")] = True,
    search: flags.Search = flags.SEARCH,
    split: flags.Split = flags.SPLIT,
    claims: flags.Claims = flags.CLAIMS,
    running: flags.Running = flags.RUNNING,
    reading: flags.Reading = flags.READING,
) -> int:
    """Choose columns and a model, train, certify and report.

    Example: eout fit loans.csv --target default --cost yes=5 --max-features 8

    The learners for --models are logistic, ridge, lasso, spline, additive,
    scorecard, tree, lda, qda, naive_bayes, kernel, boosted, forest, stump, pla
    and pocket. For a skewed positive target there are also log_spline,
    log_additive and log_boosted. The word readable stands for the default
    learners whose models a person can read.

    Parameters
    ----------
    table
        A file, a folder or quoted pattern of files, or - for standard input.
    target
        The name of the column to predict, or the word last.
    out
        The folder for model.json, result.json, holdout.csv and report.html.
    json
        Print the contents of result.json in place of the summary.
    report
        Do not write report.html, nor compute the diagnostics that only it shows.
    """
    from eout.fitting.fit import fit

    options = keywords(search, split, claims, running, reading)
    with progress_bar() as progress:
        result = fit(table, target, out=out, report=report, progress=progress, **options)
    show(result, out, json=json, report=report, compared=search.models is not None)
    for refusal in result.unmet:
        notify(refusal)
    return GATE_NOT_MET if result.unmet else 0


def show(result: "Result", out: str, *, json: bool, report: bool, compared: bool = False) -> None:
    """Print a result that has been saved in `out`.

    The summary is brief, unless there is no report or the user named the learners to be `compared`.
    """
    from eout.report.terminal.fit import fit_summary

    if json:
        say_json(result.to_dict())
    else:
        where = ("Report", str(Path(out, "report.html"))) if report else ("Saved in", out)
        say(fit_summary(result._run(), where, brief=report and not compared))
