"""`eout certify`: certify and compare anyone's predictions, or a saved model on fresh rows."""

from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import CLAIMS, READING, RUNNING, Claims, Reading, Running
from eout.cli.output import GATE_NOT_MET, notify, say, say_json


def command(
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: str | None = None,
    pred: list[str] | None = None,
    model: str | None = None,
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
    json
        Print one JSON document.
    """
    from eout.certifying.certification import certify_all, read_answers
    from eout.holdout.gate import gate
    from eout.report.terminal.certify import certify_summary

    answers = read_answers(table, target, pred or (), model, claims, running, reading)
    result = certify_all(answers, claims)
    for finding in result.findings:
        notify(finding.message)
    if json:
        say_json(result)
    else:
        say(certify_summary(result, inferred=model is None and claims.task is None))
    refusals = {name: gate(one, claims.max_error) for name, one in result.certificates.items()}
    if not all(refusals.values()):
        return 0
    notify(str(refusals[result.best]))
    return GATE_NOT_MET
