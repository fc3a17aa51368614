"""`eout certify`: certify and compare anyone's predictions, or a saved model on fresh rows."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import CLAIMS, READING, RUNNING, Claims, Reading, Running
from eout.cli.output import GATE_NOT_MET, notify, say, say_json
from eout.options import keywords


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: str | None = None,
    pred: list[str] | None = None,
    score: list[str] | None = None,
    correct: list[str] | None = None,
    model: str | None = None,
    seed: int = 0,
    out: str | None = None,
    json: bool = False,
    claims: Claims = CLAIMS,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Certify and compare anyone's predictions.

    The rows must have played no part in training or choosing the models.
    With several models, the gate is met if any one of them meets it. With
    --model, its own groups and costs stand unless others are given.

    Example: eout certify test.csv --target label --pred ours --pred theirs
    Example: eout certify test.csv --target ill --score risk --by sex
    Example: eout certify fresh.csv --model eout-out --max-error 0.1

    Parameters
    ----------
    table
        A table with the true values, and either predictions or the columns that --model needs.
        Or a folder of eout label, once its sheet is filled.
    target
        The column of true values. With --model, the default is the model's own target.
    pred
        A column of predictions. Repeat it to compare models; the limits allow for their number.
    score
        A column of scores or probabilities of the class of interest. Repeatable.
    correct
        A column of pass or fail, or of marks from 0 to 1. It needs no target. Repeatable.
    model
        Score this saved model (an output folder or its model.json) instead of --pred.
    seed
        Decides the shuffle behind a limit on AUC.
    out
        Also write result.json and report.html into this folder.
    json
        Print one JSON document.
    """
    from eout.certifying.table import certify_table
    from eout.report.findings import folded
    from eout.report.terminal.certify import certify_summary

    result = certify_table(
        table,
        target,
        pred=pred or (),
        score=score or (),
        correct=correct or (),
        model=model,
        seed=seed,
        out=out,
        **keywords(claims, running, reading),
    )
    for finding in folded(result.findings):
        notify(finding.message)
    if json:
        say_json(result)
    else:
        inferred = bool(pred) and not score and claims.task is None
        page = None if out is None else str(Path(out, "report.html"))
        say(certify_summary(result, inferred=inferred, max_error=claims.max_error, report=page))
    for refusal in result.unmet:
        notify(refusal)
    return GATE_NOT_MET if result.unmet else 0
