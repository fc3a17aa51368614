"""`eout predict`: a saved model's answers for new rows."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from eout.cli.output import notify
from eout.cli.reading import Reading
from eout.table.options import ReadOptions

DEFAULT_READING = ReadOptions()


def command(
    model: str,
    table: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    out: str | None = None,
    reading: Reading = DEFAULT_READING,
) -> int:
    """Apply a saved model to new rows.

    Writes one row for each input row, in order: prediction, then probability_<label> for each
    class if the model has probabilities. Columns match by name; others are ignored.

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
    from eout.files import replacing
    from eout.model.storage import load
    from eout.table.writing import to_csv
    from eout.workflow.predicting import predict_table

    parquet = out is not None and Path(out).suffix.lower() in (".parquet", ".pq")
    frame, findings = predict_table(load(model), table, reading, spelled=not parquet)
    content = b""
    if not parquet:
        content, notes = to_csv(frame)
        findings += notes
    for finding in findings:
        notify(finding.message)
    if out is None:
        sys.stdout.buffer.write(content)
        return 0
    with replacing(out) as draft:
        if parquet:
            frame.write_parquet(draft)
        else:
            draft.write_bytes(content)
    return 0
