"""JSON Lines, and tables that are one JSON document. Nested keys join with a point."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import msgspec
import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.formats.frames import frame_cells
from eout.table.formats.json_shapes import Rows, rows_of
from eout.table.formats.nested import asked_for, set_aside
from eout.table.labels import EXACT_BELOW
from eout.table.layout import Expected
from eout.table.names import name_key
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_CELL_LENGTH, cell_too_long, check_cells

BATCH_ROWS = 50_000

_COMMENTS = rb"(?:\s*+(?:#|//|```).*+)*+\s*"
_OBJECT = rb'(?:\[\s*)?\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\})'
_ARRAYS = rb'\[\s*\[\s*(?:["\d-]|null|true|false|NaN)'


def is_json(text: bytes) -> bool:
    """Whether text starts, after any comments, with an object or an array of objects or arrays."""
    return bool(re.match(_COMMENTS + b"(?:%b|%b)" % (_OBJECT, _ARRAYS), text[:10_000]))


def json_cells(text: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of JSON in any of its shapes. Columns that hold only arrays are set aside."""
    if _is_one_document(text):
        rows, word = rows_of(_document(text, name), name, options.header, expected), "row"
        objects: Iterator[tuple[int, Any]] = enumerate(rows.objects, start=1)
    else:
        rows, word = Rows([]), "line"
        objects = ((number, _decode(line, name, number)) for number, line in _lines(text))
    frames, lines = [], list[int]()
    kinds: dict[str, set[type]] = {}
    while batch := list(islice(objects, BATCH_ROWS)):
        flat = [_flat(item, f"{name}, {word} {line}") for line, item in batch]
        lines += [line for line, _ in batch]
        keys = dict.fromkeys(chain.from_iterable(flat))
        kinds |= {key: set() for key in keys if key not in kinds}
        check_cells(len(lines), len(kinds), name)
        columns = {}
        for key in keys:
            values = [row.get(key) for row in flat]
            seen = set(map(type, values)) - {type(None)}
            columns[key] = _as_cells(values, seen)
            kinds[key] |= seen
        frames.append(pl.DataFrame(columns, height=len(flat)))
    if not frames:
        raise InputError(f"{name} is empty: it holds no rows. Check how it was saved.")
    frame = pl.concat(frames, how="diagonal_relaxed", rechunk=True)
    needed = asked_for(options, expected)
    lists = [key for key, seen in kinds.items() if seen == {list} and name_key(key) not in needed]
    # An object that is null in some rows is no column beside those of its keys.
    parents = {key[: dot.start()] for key in kinds for dot in re.finditer(r"\.", key)}
    gone = {*lists, *(key for key in parents if kinds.get(key) == set())}
    if gone:
        frame = pl.DataFrame([column for column in frame if column.name not in gone])
    return replace(
        frame_cells(frame, options, name),
        lines=np.array(lines),
        has_header=rows.has_header,
        notes=(*rows.findings, *set_aside(lists, "lists")),
        line_word=word,
        form={"format": "JSON"},
    )


def _is_one_document(text: bytes) -> bool:
    """JSON Lines has a whole object on its first line, and then another."""
    first, *second = (line.strip() for _, line in islice(_lines(text), 2))
    if not second or not first.startswith(b"{"):
        return True
    # A document on several lines may start as in `{"rows": [`, or put each key on a line.
    return first.endswith((b"{", b"[", b",")) or not (first.endswith(b"}") or b"{" in second[0][:1])


def _document(text: bytes, name: str) -> Any:
    """The value in a text, between any lines of comments."""
    start = next(_lines(text))[0]
    body = text.split(b"\n", start - 1)[-1].rstrip()
    while (last := body.rpartition(b"\n"))[2].lstrip().startswith((b"#", b"//", b"```")):
        body = last[0].rstrip()
    return _decode(body, name, start)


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
        "Correct it, or check whether the file was cut short."
    )


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(io.BytesIO(text), start=1):
        if line.strip() and not line.lstrip().startswith((b"#", b"//", b"```")):
            yield number, line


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


def _as_cells(values: Sequence[Any], kinds: set[type]) -> pl.Series:
    if kinds <= {int, float} and all(abs(value) < EXACT_BELOW for value in values if value):
        return pl.Series(values, dtype=pl.Float64 if kinds else pl.Null, strict=False)
    texts = [
        None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
        for value in values
    ]
    tidy = [t if t is None or t.isascii() else t.encode(errors="replace").decode() for t in texts]
    return pl.Series(tidy, dtype=pl.String)
