"""`eout monitor`: watch a saved model in production."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import READING, RUNNING, Reading, Running
from eout.cli.help import OUTPUT
from eout.cli.output import GATE_NOT_MET, notify_of, say, say_json
from eout.options import keywords


def command(
    model: str,
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: Annotated[str, OUTPUT] = "eout-monitor",
    target: Annotated[str | None, Parameter(metavar="COL")] = None,
    max_error: float | None = None,
    confidence: float | None = None,
    json: Annotated[bool, OUTPUT] = False,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Watch a model for rising error and data drift, batch by batch.

    Adds a batch to the record. Rows with a label test whether the error has
    passed its certified limit, and all rows test whether the score or a column
    has drifted. Once an alarm has been raised, the exit status is 3.

    Example: eout monitor eout-out march.csv --out eout-monitor

    Parameters
    ----------
    model
        The output folder of eout fit, or its model.json.
    table
        The new rows: a file, a folder or quoted pattern of files, or - for standard input.
    out
        The folder for record.json and report.html.
    target
        The column of true values, if its name differs from the model's target.
    max_error
        The limit to watch, in place of the certified one and in its units. For amounts, that is by
        default the size that 90% of errors stay within. Later batches keep it.
    confidence
        The probability of never raising a false alarm; 0.95 by default. Later batches keep it.
    json
        Print one JSON document.
    """
    from eout.monitoring.monitor import monitor
    from eout.monitoring.record import PAGE_NAME
    from eout.report.terminal.lines import line

    status = monitor(
        model,
        table,
        out=out,
        target=target,
        max_error=max_error,
        confidence=confidence,
        **keywords(running, reading),
    )
    notify_of(status.findings)
    if json:
        say_json(status)
    else:
        say(f"{status}\n\n{line('Report', str(Path(out, PAGE_NAME)))}")
    return GATE_NOT_MET if status.alarms else 0
