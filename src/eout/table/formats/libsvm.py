"""The format of libsvm and SVMlight: a label, then `index:value` for each value that is not 0."""

import re

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.formats.weights import ignored_weights
from eout.table.layout import Expected
from eout.table.names import numbered_names
from eout.table.options import ReadOptions
from eout.table.size_checks import check_cells
from eout.text import quoted

_NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf(?:inity)?))"
_PAIR = rf"[0-9]{{1,18}}:{_NUMBER}"
_EXTRA = rf"qid:[-0-9A-Za-z_]+|sid:[0-9]+|cost:{_NUMBER}"
_LINE = rf"^[^ \t:,]+(?:[ \t]+(?:{_PAIR}|{_EXTRA}))*$"


def is_libsvm(text: bytes) -> bool:
    """Whether the first lines are labels and then `index:value` pairs."""
    lines = text[: 2**20].split(b"\n")[:50]
    words = (line.partition(b"#")[0].decode(errors="replace").split(None, 4)[:4] for line in lines)
    rows = [row for row in words if row][:5]
    pairs = [cell for row in rows for cell in row[1:]]
    # A number and a time of day, as in `3 10:05`, are a table of two columns.
    if all(re.fullmatch(r"\d\d:\d\d|\d:0\d", pair) for pair in pairs):
        return False
    labelled = all(re.fullmatch(rf"[-+\w.]+|\d+(?:,\d+)+|{_PAIR}", row[0]) for row in rows)
    well_formed = sum(bool(re.fullmatch(f"{_EXTRA}|{_PAIR}", pair)) for pair in pairs)
    if any(re.search("[,:]", row[0]) for row in rows) and _are_clock_times(pairs):
        return False
    return labelled and well_formed > 0.75 * len(pairs)


def _are_clock_times(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\d\d?:[0-5]\d", cell) for cell in cells)


def libsvm_cells(text: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of a libsvm file: any `qid`, then `x7` for index 7, and `label` last."""
    lines = pl.Series(text.decode().split("\n")).str.replace("#.*", "").str.strip_chars()
    numbers = np.flatnonzero((lines != "").to_numpy()) + 1
    lines = lines.gather(numbers - 1)
    _check_lines(lines, numbers, name)
    words = lines.str.replace_all("\t", " ", literal=True).str.split(" ")
    parts = words.explode().str.split_exact(":", 1).struct.unnest()
    # Labels have no value, and the keys of extras such as qid are no numbers.
    keys = parts.to_series(0).cast(pl.Int64, strict=False)
    is_pair = keys.is_not_null() & parts.to_series(1).is_not_null()
    rows = np.repeat(np.arange(len(lines)), words.list.len().to_numpy())[is_pair.to_numpy()]
    indices = keys.filter(is_pair).to_numpy()
    # A file leaves out a column that is all zero, which a model may still ask for.
    known = [n[1:] for n in (expected.names if expected else ()) if re.fullmatch(r"x\d{1,6}", n)]
    highest = max([int(indices.max(initial=0)), *map(int, known)])
    check_cells(len(lines), highest, name)
    _check_repeats(rows * (highest + 1) + indices, highest + 1, numbers, name)
    values = np.zeros((highest + 1, len(lines)))
    values[indices, rows] = parts.to_series(1).filter(is_pair).cast(pl.Float64).to_numpy()
    start = 0 if "0" in known or (indices == 0).any() else 1
    columns = dict(zip(["x0", *numbered_names(highest)][start:], values[start:], strict=True))
    queries = _extra(lines, "qid") if b"qid:" in text else pl.Series(dtype=pl.String)
    groups = {"qid": queries} if queries.count() else {}
    costs = _extra(lines, "cost").cast(pl.Float64).fill_null(1) if b"cost:" in text else ()
    return Cells(
        name,
        pl.DataFrame({**groups, **columns, "label": lines.str.extract(r"^(\S+)")}),
        numbers,
        notes=ignored_weights(costs, name),
        options=options,
        form={"format": "libsvm"},
        roles=dict.fromkeys(groups, "query"),
    )


def _extra(lines: pl.Series, key: str) -> pl.Series:
    return lines.str.extract(rf"\s{key}:(\S+)")


def _check_lines(lines: pl.Series, numbers: Ints, name: str) -> None:
    faults = np.flatnonzero(~lines.str.contains(_LINE).to_numpy())
    if not len(faults):
        return
    several = np.flatnonzero(lines.str.contains(r"^[^\s:,]+,\s*[^\s:,]+[,\s]").to_numpy())
    row = int(several[0] if len(several) else faults[0])
    line, place = lines[row], f"{name}, line {numbers[row]}"
    if len(several):
        raise InputError(
            f"{place} has several labels, {quoted(line.split()[0], 40)}, and eout learns one label "
            "for each row. Write a multi-label file as one file for each label, with 1 or 0."
        )
    if re.match(rf"{_PAIR}(\s|$)", line):
        raise InputError(
            f"{place} starts with {quoted(line.split()[0], 40)} where its label should be. Start "
            "each line with a label and no weight; in rows to be predicted, any number will do."
        )
    raise InputError(
        f"{place}: expected a label and index:value pairs, not {quoted(line, 40)}. "
        "Correct it, or check whether it was cut short."
    )


def _check_repeats(places: Ints, width: int, numbers: Ints, name: str) -> None:
    """`places` count the cells row by row. They rise, unless a line's indices are out of order."""
    if (np.diff(places) > 0).all():
        return
    ordered = np.sort(places)
    if len(repeats := ordered[1:][np.diff(ordered) == 0]):
        row, index = divmod(int(repeats[0]), width)
        raise InputError(f"{name}, line {numbers[row]} has index {index} twice. Keep one value.")
