"""What this eout makes of a release's stored files, from within a copy of that release's folder.

A release records these answers in its `answers.json`, and every later one must give them too. They
leave out sentences, and limits that a better method may tighten.
"""

import warnings
from pathlib import Path

import polars as pl

import eout

STORED = Path(__file__).parent / "stored"


def predicted(model):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(never saw|is blank in|outside its training range)")
        return eout.load(model).predict_table("new-rows.csv").to_dict(as_series=False)


def fill_sheet(folder, rows=None):
    """Write the true labels into the first rows of a folder's sheet, or into all."""
    sheet = pl.read_csv(folder / "to_label.csv", infer_schema=False)
    labels = pl.read_csv("pool-labels.csv")["y"].gather(sheet["row"].cast(pl.Int64))
    wanted = pl.int_range(pl.len()) < (len(sheet) if rows is None else rows)
    sheet.with_columns(label=pl.when(wanted).then(labels)).write_csv(folder / "to_label.csv")


def certified(folder):
    """The counts behind a sheet's certificate or comparison: as it stands, and once finished."""

    def counts():
        try:
            found = eout.certify_table(folder)
        except eout.InputError as error:
            if "chosen for training" not in str(error):
                raise
            return "never certifies"
        return {
            "certificates": {
                name: [one.n, one.errors, one.observed, one.model_digest]
                for name, one in found.certificates.items()
            },
            "comparisons": [[one.a, one.b, one.better] for one in found.comparisons],
            "findings": [one.code for one in found.findings],
        }

    before = counts()
    fill_sheet(folder)
    return {"as stored": before, "finished": counts()}


def monitored(folder):
    """A record's counts and alarms after a batch that it has counted, and then after a new one."""

    def counts(batch):
        status = eout.monitor("fit", batch, out=folder)
        error = status.error
        return {
            "rows": status.rows,
            "batches": status.batches,
            "error": [error.n, error.observed, error.limit, error.certified],
            "watched": [one.column for one in status.drift],
            "alarms": [[one.kind, one.column] for one in status.alarms],
        }

    return {"repeated": counts("counted-batch.csv"), "continued": counts("next-batch.csv")}


READERS = {"models": predicted, "labelling": certified, "monitoring": monitored}


def answers_of():
    paths = [path for kind in READERS for path in sorted(Path(kind).iterdir())]
    return {path.as_posix(): READERS[path.parent.name](path) for path in paths}
