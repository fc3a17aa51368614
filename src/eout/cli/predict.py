"""`eout predict`: a saved model's answers for new rows."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import READING, RUNNING, Reading, Running
from eout.cli.output import notify
from eout.errors import InputError

# CSV under one of these names would be a file that nothing opens rightly.
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".feather", ".gz", ".zip")


def command(
    model: str,
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: str | None = None,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Apply a saved model to new rows.

    Writes one row for each input row, in order: prediction, then
    probability_<label> for each class if the model has probabilities. Columns
    match by name; others are ignored. A line of a file with every cell empty
    is no row, and is skipped with a notice.

    Example: eout predict eout-out applicants.csv --out decisions.csv

    Parameters
    ----------
    model
        The output folder of eout fit, or its model.json.
    table
        A file, a folder or quoted pattern of files, or - for standard input.
    out
        A CSV or .parquet file to write. By default CSV goes to standard output.
    """
    from eout.applying.predictions import write_csv, write_parquet
    from eout.cli.destination import check_destination
    from eout.files import replacing
    from eout.model.storage import load
    from eout.source.opening import opened

    saved = load(model)
    suffix = Path(out or "").suffix.lower()
    if out is not None:
        check_destination(out, "predictions.csv", model, table)
    if suffix in OTHER_FORMATS:
        raise InputError(f"predict cannot write {suffix} files. End --out in .csv or .parquet.")
    with opened(table, reading, running, saved.schema) as (source, _):
        if out is None:
            findings = write_csv(saved, source, sys.stdout.buffer)
        elif suffix in (".parquet", ".pq"):
            with replacing(out) as draft:
                findings = write_parquet(saved, source, draft)
        else:
            with replacing(out) as draft, draft.open("wb") as file:
                findings = write_csv(saved, source, file)
    for finding in findings:
        notify(finding.message)
    return 0
