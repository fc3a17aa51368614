"""A model's predictions as a table, written a chunk at a time."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from eout.applying.application import Application, Applied
from eout.model.ids import id_columns, with_shift_warning
from eout.model.model import Model
from eout.results import Finding
from eout.source.source import Source
from eout.table.csv.writer import Formulas, to_csv
from eout.table.labels import as_text
from eout.tallies import worded


def write_csv(
    model: Model,
    source: Source,
    write: Callable[[bytes], object],
    ids: Sequence[str] = (),
    reasons: int = 0,
) -> list[Finding]:
    application, formulas = Application(source, model), list[Formulas]()
    ids = id_columns(source.head, ids)
    chunks = application.chunks(partial(_csv, model, ids, reasons), ids)
    for i, (header, rows, more) in enumerate(chunks):
        write(rows if i else header + rows)
        formulas += more
    return [*with_shift_warning(application.findings(), source.head, ids), *worded(formulas)]


def write_parquet(
    model: Model, source: Source, out: Path, ids: Sequence[str] = (), reasons: int = 0
) -> list[Finding]:
    """Parquet cannot be appended to, so each chunk goes to a file and the files are then joined."""
    application, pieces = Application(source, model), list[Path]()
    ids = id_columns(source.head, ids)
    beside = out.parent if out.is_file() else None
    with TemporaryDirectory(prefix=".eout-", dir=beside) as folder, out.open("wb") as file:
        for frame in application.chunks(partial(_frame, model, ids, reasons, False), ids):
            # Python does the writing, because its errors say what went wrong with the disk.
            frame.write_parquet(content := io.BytesIO())
            if source.cells_at_once is None:
                file.write(content.getbuffer())
            else:
                pieces.append(Path(folder, f"{len(pieces)}.parquet"))
                pieces[-1].write_bytes(content.getbuffer())
        if pieces:
            scans = [pl.scan_parquet(one, glob=False, hive_partitioning=False) for one in pieces]
            try:
                # Files of several formats may hold an id as a number in one and as text in another.
                pl.concat(scans, how="vertical_relaxed", parallel=False).sink_parquet(file)
            except pl.exceptions.PolarsError as error:
                raise OSError(str(error).partition("\n")[0]) from error
    return with_shift_warning(application.findings(), source.head, ids)


def _frame(
    model: Model, ids: Sequence[str], reasons: int, spelled: bool, chunk: Applied
) -> pl.DataFrame:
    copied = chunk.cells.select(ids).frame
    if spelled and ids:
        copied = pl.DataFrame([as_text(column).alias(column.name) for column in copied])
    predictions = model.explained(chunk.predictions, chunk.rows, reasons)
    return model.tabulate(predictions, copied, spelled=spelled)


def _csv(
    model: Model, ids: Sequence[str], reasons: int, chunk: Applied
) -> tuple[bytes, bytes, list[Formulas]]:
    frame = _frame(model, ids, reasons, True, chunk)
    header, (content, formulas) = to_csv(frame.clear())[0], to_csv(frame)
    return header, content[len(header) :], formulas
