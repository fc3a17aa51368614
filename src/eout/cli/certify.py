"""`eout certify`: certify and compare anyone's predictions, or a saved model on fresh rows."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import CLAIMS, READING, RUNNING, Claims, Reading, Running
from eout.cli.help import OUTPUT, section
from eout.cli.output import GATE_NOT_MET, notify, notify_of, say, say_json
from eout.options import keywords

SUBJECT = section("What to certify", 1)


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: Annotated[str | None, SUBJECT] = None,
    pred: Annotated[list[str] | None, SUBJECT] = None,
    score: Annotated[list[str] | None, SUBJECT] = None,
    correct: Annotated[list[str] | None, SUBJECT] = None,
    model: Annotated[str | None, SUBJECT] = None,
    seed: Annotated[int, SUBJECT] = 0,
    out: Annotated[str | None, OUTPUT] = None,
    json: Annotated[bool, OUTPUT] = False,
    claims: Claims = CLAIMS,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Certify and compare anyone's predictions.

    The rows must have played no part in training or choosing the models.
    With several models, the gate is met if any one of them meets it. With
    --model, the model's own groups and costs apply unless you give others.

    Example: eout certify test.csv --target label --pred ours --pred theirs
    Example: eout certify test.csv --target ill --score risk --by sex
    Example: eout certify fresh.csv --model eout-out --max-error 0.1

    Parameters
    ----------
    table
        A table with the true values, and either predictions or the columns that --model needs. It
        may also be the output folder of eout label, once its sheet is filled in.
    target
        The column of true values. With --model, the default is the model's own target.
    pred
        A column of predictions. Repeat it to compare models; the limits allow for their number.
    score
        A column of scores or probabilities of the positive class. Repeatable.
    correct
        A column of pass or fail, or of marks from 0 to 1. It needs no target. Repeatable.
    model
        A saved model (an output folder or its model.json) to apply, in place of --pred.
    seed
        The random seed. The limit on AUC depends on a random order of the rows.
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
    notify_of(folded(result.findings))
    if json:
        say_json(result)
    else:
        inferred = bool(pred) and not score and claims.task is None
        page = None if out is None else str(Path(out, "report.html"))
        say(certify_summary(result, inferred=inferred, max_error=claims.max_error, report=page))
    for refusal in result.unmet:
        notify(refusal)
    return GATE_NOT_MET if result.unmet else 0
