"""A model's predictions as a table, written a chunk at a time."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from eout.applying.application import Application, Applied
from eout.model.model import Model
from eout.results import Finding
from eout.source.source import Loaded, Source
from eout.table.csv.writer import Formulas, to_csv
from eout.table.options import ReadOptions, TableSource
from eout.table.reading import read_cells
from eout.table.schema import expected_by
from eout.tallies import worded
from eout.text import printable


def predict_table(
    model: Model, table: TableSource, reading: ReadOptions, *, spelled: bool
) -> tuple[pl.DataFrame, list[Finding]]:
    """Predictions in memory. Labels are `spelled` as in training, or else have their own type."""
    application = Application(Loaded(read_cells(table, reading, expected_by(model.schema))), model)
    return pl.concat(application.chunks(partial(_frame, model, spelled))), application.findings()


def write_csv(model: Model, source: Source, out: BinaryIO) -> list[Finding]:
    """On a terminal, control characters in labels are spelled out."""
    application, formulas = Application(source, model), list[Formulas]()
    for i, (header, rows, more) in enumerate(application.chunks(partial(_csv, model))):
        text = rows if i else header + rows
        if out.isatty():
            text = "\n".join(map(printable, text.decode().split("\n"))).encode()
        out.write(text)
        formulas += more
    return [*application.findings(), *worded(formulas)]


def write_parquet(model: Model, source: Source, out: Path) -> list[Finding]:
    """Parquet cannot be appended to, so each chunk goes to a file and the files are then joined."""
    application, pieces = Application(source, model), list[Path]()
    with TemporaryDirectory(prefix=".eout-", dir=out.parent) as folder:
        for frame in application.chunks(partial(_frame, model, False)):
            pieces.append(Path(folder, f"{len(pieces)}.parquet"))
            frame.write_parquet(pieces[-1])
        if len(pieces) == 1:
            pieces[0].replace(out)
        else:
            pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(out)
    return application.findings()


def _frame(model: Model, spelled: bool, chunk: Applied) -> pl.DataFrame:
    predictions = chunk.predictions
    columns = {"prediction": pl.Series(predictions.values)}
    if model.classes:
        labels = pl.Series(model.classes if spelled else model.labels.tolist())
        columns["prediction"] = labels.gather(predictions.values)
    if predictions.probabilities is not None:
        for label, values in zip(model.classes, predictions.probabilities.T, strict=True):
            columns[f"probability_{label}"] = pl.Series(values)
    return pl.DataFrame(columns)


def _csv(model: Model, chunk: Applied) -> tuple[bytes, bytes, list[Formulas]]:
    frame = _frame(model, True, chunk)
    header, (content, formulas) = to_csv(frame.clear())[0], to_csv(frame)
    return header, content[len(header) :], formulas
