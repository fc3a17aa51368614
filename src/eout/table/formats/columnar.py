"""Formats that name their columns and type their cells: Parquet and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.formats.frames import frame_cells
from eout.table.labels import EXACT_BELOW
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_CELL_LENGTH, cell_too_long, check_cells
from eout.text import printable

PARQUET_MARK = (b"PAR1\x15", b"PAR1\x00", b"PAR1\x19")
BATCH_ROWS = 50_000


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    """Turn whatever Polars makes of a damaged file into an error for the user."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = printable(str(error).partition("\n")[0][:120])
        raise InputError(
            f"{name} is a damaged or cut-short Parquet file ({cause}). Write or fetch it again."
        ) from None


def scan_parquet(source: Path | bytes) -> pl.LazyFrame:
    """One Parquet file, without the row labels that pandas adds to it."""
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    return scan.drop("__index_level_0__", strict=False)


def parquet_cells(source: Path | bytes, name: str, options: ReadOptions) -> Cells:
    """The cells of a whole Parquet file."""
    with reading_parquet(name):
        scan = scan_parquet(source)
        check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), name)
        return replace(frame_cells(scan.collect(), options, name), form={"format": "Parquet"})


def is_json(text: bytes) -> bool:
    """Whether text starts, after any comments, with an object or an array of objects."""
    start = rb'(?:\s*+(?:#|//|```).*+)*+\s*(?:\[\s*)?\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\})'
    return bool(re.match(start, text[:10_000]))


def json_cells(text: bytes, name: str, options: ReadOptions) -> Cells:
    """The cells of JSON Lines, or of one JSON array of objects. Nested keys join with a point."""
    is_array = text[:10_000].lstrip().startswith(b"[")
    objects = _array_items(text, name) if is_array else _lines(text, name)
    word = "row" if is_array else "line"
    frames, lines = [], list[int]()
    keys: dict[str, None] = {}
    while batch := list(islice(objects, BATCH_ROWS)):
        rows = [_flat(item, f"{name}, {word} {line}") for line, item in batch]
        lines += [line for line, _ in batch]
        for row in rows:
            keys.update(dict.fromkeys(row))
        check_cells(len(lines), len(keys), name)
        columns = {key: _as_cells([row.get(key) for row in rows]) for key in keys}
        frames.append(pl.DataFrame(columns, height=len(rows)))
    cells = frame_cells(pl.concat(frames, how="diagonal_relaxed", rechunk=True), options, name)
    return replace(cells, lines=np.array(lines), line_word=word, form={"format": "JSON"})


def _decode(text: bytes, name: str, line: int) -> Any:
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            # Python writes NaN and Infinity, which strict JSON lacks.
            return json.loads(text)
    except json.JSONDecodeError as error:
        line += min(error.lineno - 1, text.rstrip().count(b"\n"))
        cause = error.msg.removesuffix(" at")
    except (RecursionError, ValueError):
        cause = "nested too deeply, or a number too long"
    raise InputError(
        f"{name}, line {line}: not valid JSON ({cause}). "
        "Put one whole object on each line, and check whether the file was cut short."
    )


def _lines(text: bytes, name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(text), start=1):
        if line.strip() and not line.lstrip().startswith((b"#", b"//", b"```")):
            yield number, _decode(line, name, number)


def _array_items(text: bytes, name: str) -> Iterator[tuple[int, Any]]:
    return enumerate(_decode(text, name, 1), start=1)


def _flat(item: Any, place: str, depth: int = 0) -> dict[str, Any]:
    if not isinstance(item, dict):
        raise InputError(f'{place}: expected an object such as {{"age": 41}}, one for each row.')
    flat: dict[str, Any] = {}
    for key, value in item.items():
        key = key if key.isascii() else key.encode(errors="replace").decode()
        if isinstance(value, dict) and depth < 8:
            flat |= {f"{key}.{k}": v for k, v in _flat(value, place, depth + 1).items()}
        elif isinstance(value, str) and len(value) > MAX_CELL_LENGTH:
            raise cell_too_long(place)
        else:
            flat[key] = value
    return flat


def _as_cells(values: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float} and all(abs(value) < EXACT_BELOW for value in values if value):
        return pl.Series(values, dtype=pl.Float64 if kinds else pl.Null, strict=False)
    texts = [
        None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        for value in values
    ]
    tidy = [t if t is None or t.isascii() else t.encode(errors="replace").decode() for t in texts]
    return pl.Series(tidy, dtype=pl.String)
