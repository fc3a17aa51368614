"""`eout fit`: from a raw table to a certified model."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Group, Parameter

from eout.cli.costs import parse_costs
from eout.cli.output import GATE_NOT_MET, notify, say, say_json
from eout.cli.progress import progress_bar
from eout.cli.reading import Reading
from eout.table.options import ReadOptions

if TYPE_CHECKING:
    from eout.fitting.result import Result

DEFAULT_READING = ReadOptions()
_MODEL = Parameter(group=Group("Choosing the model", sort_key=10))
_CLAIM = Parameter(group=Group("The certificate", sort_key=20))
_RUN = Parameter(group=Group("Running", sort_key=30))


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: Annotated[str, Parameter(metavar="COL")],
    out: str = "eout-out",
    json: bool = False,
    task: Annotated[Literal["classification", "regression"] | None, _MODEL] = None,
    models: Annotated[list[str] | None, _MODEL] = None,
    select: Annotated[Literal["auto", "forward", "backward", "filter", "none"], _MODEL] = "auto",
    max_features: Annotated[int | None, _MODEL] = None,
    keep: Annotated[list[str] | None, _MODEL] = None,
    drop: Annotated[list[str] | None, _MODEL] = None,
    cv: Annotated[str, _MODEL] = "10",
    holdout: Annotated[float | None, _CLAIM] = None,
    certify: Annotated[bool, _CLAIM, Parameter(negative="--no-certify")] = True,
    confidence: Annotated[float, _CLAIM] = 0.95,
    cost: Annotated[list[str] | None, _CLAIM, Parameter(allow_leading_hyphen=True)] = None,
    groups: Annotated[str | None, _CLAIM] = None,
    time: Annotated[str | None, _CLAIM] = None,
    tolerance: Annotated[float | None, _CLAIM] = None,
    range: Annotated[tuple[float, float] | None, _CLAIM] = None,
    unlabeled: Annotated[str | None, _CLAIM] = None,
    max_error: Annotated[float | None, _CLAIM] = None,
    seed: Annotated[int, _RUN] = 0,
    report: Annotated[bool, _RUN, Parameter(negative="--no-report")] = True,
    jobs: Annotated[int | None, _RUN] = None,
    memory: Annotated[str | None, _RUN] = None,
    scheduler: Annotated[str | None, _RUN] = None,
    reading: Reading = DEFAULT_READING,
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
    task
        Inferred from the target unless given.
    models
        The learners to compare; by default, a set that suits the table.
    select
        How to search for columns.
    max_features
        The most columns that the model may use.
    keep
        A column that must stay, even if it looks like an id or a leak. Repeatable.
    drop
        A column to leave out. Repeatable.
    cv
        A number of folds, loo for leave-one-out, or the share of one validation set.
    holdout
        The rows to seal: 0.4, or less of a large table. 0 trains on all, for an estimate only.
    certify
        Explore on the development rows and leave the hold-out sealed.
    confidence
        The probability with which the certificate holds.
    cost
        The cost of getting a row of that true class wrong; others cost 1. Repeatable.
    groups
        The column that ties rows together, such as a patient's id.
    time
        The column that orders rows in time. Gives an estimate, and no certificate.
    tolerance
        Regression: certify the share of errors above T.
    range
        Regression: certify the mean squared error of a target that lies from LO to HI.
    unlabeled
        Fresh rows, with which to certify a model trained on every labelled row.
    max_error
        Exit with status 3 unless the certified limit is at most E.
    seed
        Decides the split, the folds and all else that is random.
    report
        Skip report.html and the diagnostics that only it shows.
    jobs
        The cores to use; all by default. The model is the same for any number.
    memory
        A budget such as 1GB. A table that would not fit is streamed.
    scheduler
        The address of a Dask scheduler, or local to start a cluster on this machine.
    """
    from eout.fitting.fit import fit
    from eout.holdout.gate import gate

    with progress_bar() as progress:
        result = fit(
            table,
            target,
            out=out,
            progress=progress,
            task=task,
            models=models,
            select=select,
            max_features=max_features,
            keep=keep or (),
            drop=drop or (),
            cv=cv,
            holdout=holdout,
            certify=certify,
            confidence=confidence,
            cost=parse_costs(cost) or None,
            groups=groups,
            time=time,
            tolerance=tolerance,
            range=range,
            unlabeled=unlabeled,
            max_error=max_error,
            seed=seed,
            report=report,
            jobs=jobs,
            memory=memory,
            scheduler=scheduler,
            **asdict(reading),
        )
    show(result, out, json=json, report=report)
    if refusal := gate(result.certificate, max_error):
        notify(refusal)
        return GATE_NOT_MET
    return 0


def show(result: "Result", out: str, *, json: bool, report: bool) -> None:
    """Print a result that has been saved in `out`."""
    from eout.fitting.summary import summary

    if json:
        say_json(result.to_dict())
    else:
        where = ("Report", str(Path(out, "report.html"))) if report else ("Saved in", out)
        say(summary(result, where))
