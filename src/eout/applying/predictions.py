"""A model's predictions as a table, written a chunk at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from eout.applying.application import Application, Applied
from eout.model.model import Model, Predictions
from eout.parallel.runner import Output
from eout.results import Finding
from eout.source.source import Loaded
from eout.source.streamed import Streamed
from eout.source.totals import summed
from eout.table.cells import Cells
from eout.table.csv.writer import to_csv
from eout.table.options import ReadOptions, TableSource
from eout.table.schema import read_with_schema
from eout.text import printable


def predict_table(
    model: Model, table: TableSource | Cells, reading: ReadOptions, *, spelled: bool
) -> tuple[pl.DataFrame, list[Finding]]:
    """Labels are `spelled` as in the training table, or else have their own type."""
    typed = read_with_schema(table, model.schema, reading)
    predictions = model.apply(typed.frame)
    return _frame(model, spelled, predictions), [*typed.findings, *predictions.findings]


def write_csv(model: Model, source: Loaded | Streamed, out: BinaryIO) -> list[Finding]:
    """On a terminal, control characters in labels are spelled out."""
    findings, notes = list[Finding](), list[Finding]()
    for i, (header, rows, more) in enumerate(_chunks(model, source, _csv, findings, spelled=True)):
        text = rows if i else header + rows
        if out.isatty():
            text = "\n".join(map(printable, text.decode().split("\n"))).encode()
        out.write(text)
        notes += more
    return [*findings, *summed(notes)]


def write_parquet(model: Model, source: Loaded | Streamed, out: Path) -> list[Finding]:
    """Parquet cannot be appended to, so the chunks wait on the disk and are then streamed in."""
    findings, pieces = list[Finding](), list[Path]()
    with TemporaryDirectory(prefix=".eout-", dir=out.parent) as folder:
        for frame in _chunks(model, source, pl.DataFrame.clone, findings, spelled=False):
            pieces.append(Path(folder, f"{len(pieces)}.parquet"))
            frame.write_parquet(pieces[-1])
        if len(pieces) == 1:
            pieces[0].replace(out)
        else:
            pl.scan_parquet(pieces, glob=False, hive_partitioning=False).sink_parquet(out)
    return findings


def _chunks(
    model: Model,
    source: Loaded | Streamed,
    finish: Callable[[pl.DataFrame], Output],
    findings: list[Finding],
    *,
    spelled: bool,
) -> Iterator[Output]:
    """`finish` of each chunk's predictions. After the last, `findings` has what was noticed."""
    if isinstance(source, Loaded):
        frame, found = predict_table(model, source.head, source.head.options, spelled=spelled)
        yield finish(frame)
    else:
        application = Application(source, model)
        yield from application.chunks(partial(_finished, model, spelled, finish))
        found = application.findings()
    findings += found


def _finished(
    model: Model,
    spelled: bool,
    finish: Callable[[pl.DataFrame], Output],
    chunk: Applied,
) -> Output:
    return finish(_frame(model, spelled, chunk.predictions))


def _frame(model: Model, spelled: bool, predictions: Predictions) -> pl.DataFrame:
    columns = {"prediction": pl.Series(predictions.values)}
    if model.classes:
        labels = pl.Series(model.classes if spelled else model.labels.tolist())
        columns["prediction"] = labels.gather(predictions.values)
    if predictions.probabilities is not None:
        for label, values in zip(model.classes, predictions.probabilities.T, strict=True):
            columns[f"probability_{label}"] = pl.Series(values)
    return pl.DataFrame(columns)


def _csv(frame: pl.DataFrame) -> tuple[bytes, bytes, list[Finding]]:
    header, (content, findings) = to_csv(frame.clear())[0], to_csv(frame)
    return header, content[len(header) :], findings
