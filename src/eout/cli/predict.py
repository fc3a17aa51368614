"""`eout predict`: a saved model's answers for new rows."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.flags import READING, RUNNING, Reading, Running
from eout.cli.output import notify_of
from eout.errors import InputError

# A CSV file with one of these endings would be misread by other programs.
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".feather", ".gz", ".zip")


def command(
    model: str,
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: str | None = None,
    id: Annotated[list[str] | None, Parameter(metavar="COL")] = None,
    reasons: Annotated[int, Parameter(metavar="K", show_default=False)] = 0,
    running: Running = RUNNING,
    reading: Reading = READING,
) -> int:
    """Apply a saved model to new rows.

    Writes one row for each input row, in order: any --id columns, prediction,
    then probability_<label> for each class if the model has probabilities.
    Columns are matched by name, and any others are ignored. You are told if a
    column is blank, or far outside the range that the model was trained on.

    Example: eout predict eout-out applicants.csv --id applicant --out decisions.csv

    Parameters
    ----------
    model
        The output folder of eout fit, or its model.json.
    table
        A file, a folder or quoted pattern of files, or - for standard input.
    out
        A CSV or .parquet file to write. By default CSV goes to standard output.
    id
        A column to copy to the output unchanged, so that you can match its rows. Repeatable.
    reasons
        Name the K columns that push each row most towards the positive class, or that move its
        predicted amount most, and give the contribution of each.
    """
    from eout.applying.predictions import write_csv, write_parquet
    from eout.cli.destination import check_destination, text_destination
    from eout.files import replacing
    from eout.model.ids import keeping_text
    from eout.model.reasons.ranking import check_reasons
    from eout.model.storage import load
    from eout.source.opening import opened

    check_reasons(reasons)
    saved = load(model)
    suffix = Path(out or "").suffix.lower()
    if out is not None:
        check_destination(out, "predictions.csv", model, table)
    if suffix in OTHER_FORMATS:
        raise InputError(f"predict cannot write {suffix} files. End --out in .csv or .parquet.")
    ids = id or []
    with opened(table, keeping_text(reading, ids), running, saved.schema) as (source, _):
        if out is not None and suffix in (".parquet", ".pq"):
            with replacing(out) as draft:
                findings = write_parquet(saved, source, draft, ids, reasons)
        else:
            with text_destination(out) as write:
                findings = write_csv(saved, source, write, ids, reasons)
    notify_of(findings)
    return 0
