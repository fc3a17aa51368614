"""The formats of machine-learning tools, whose rows may leave out zeros: ARFF and libsvm."""

import io
import re

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.layout import Expected
from eout.table.names import distinct_names, numbered_names
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_CELL_LENGTH, cell_too_long, check_cells
from eout.text import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(,|$)")
_ENTRY = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]*)")
_PAIR = r"[0-9]{1,18}:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LIBSVM_LINE = rf"^[^\s:]+(?:\s+qid:[0-9]+)?(?:\s+{_PAIR})*$"


def is_arff(text: bytes) -> bool:
    """Whether the first line that is no comment declares a relation."""
    lines = (line.strip() for line in io.BytesIO(text[: 2**20]))
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return bool(re.match(rb"(?i)@(relation|attribute)\s", first))


def arff_cells(text: bytes, name: str, options: ReadOptions) -> Cells:
    """The cells of an ARFF file, dense or sparse. Nominal attributes are categories."""
    numbered = enumerate((line.decode().strip() for line in io.BytesIO(text)), start=1)
    content = ((number, line) for number, line in numbered if line and line[0] != "%")
    header, zeros, nominal = [], [], []
    for number, line in content:
        if line.lower().startswith("@data"):
            break
        if declared := _ATTRIBUTE.match(line):
            header.append(_unquoted(declared[1]))
            nominal.append(declared[2].startswith("{"))
            zeros.append(_arff_row(declared[2].strip("{} "))[0] if nominal[-1] else "0")
        elif not line.lower().startswith("@relation"):
            raise InputError(
                f"{name}, line {number}: expected @attribute or @data, not {quoted(line, 40)}."
            )
    if not header:
        raise InputError(f"{name} declares no @attribute. Was the file cut short?")
    rows, lines = [], []
    check_cells(text.count(b"\n"), len(header), name)
    for number, line in content:
        place = f"{name}, line {number}"
        row = _sparse_row(line, zeros, place) if line[0] == "{" else _arff_row(line)
        if len(row) != len(header):
            raise InputError(
                f"{place}: {counted(len(row), 'cell')}, but {len(header):,} attributes are "
                "declared. Correct the line, or check whether the file was cut short."
            )
        if len(line) > MAX_CELL_LENGTH and max(map(len, row)) > MAX_CELL_LENGTH:
            raise cell_too_long(place)
        rows.append(row)
        lines.append(number)
    names = distinct_names(header)
    return Cells(
        name,
        pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row"),
        np.array(lines, np.int64),
        options=options,
        form={"format": "ARFF"},
        declared=frozenset(n for n, is_nominal in zip(names, nominal, strict=True) if is_nominal),
    )


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), cell[1:-1])


def _arff_row(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split("," if "," in line else "\t")
    cells = []
    for found in _CELL.finditer(line):
        cells.append(_unquoted(found[1]))
        if not found[2]:
            break
    return cells


def _sparse_row(line: str, zeros: list[str], place: str) -> list[str]:
    row = list(zeros)
    entries = [(int(index), value) for index, value in _ENTRY.findall(line)]
    if not line.endswith("}") or any(index >= len(row) for index, _ in entries):
        raise InputError(
            f"{place}: a sparse row needs a closing brace and indices below {len(row):,}. "
            "Correct the line, or check whether the file was cut short."
        )
    for index, value in entries:
        row[index] = _unquoted(value.strip())
    return row


def is_libsvm(text: bytes) -> bool:
    """Whether the first lines are a number and then `index:value` pairs."""
    lines = [line.partition(b"#")[0].split(None, 4)[:4] for line in text[: 2**20].split(b"\n")[:50]]
    rows = [line for line in lines if line][:5]
    pairs = [cell.decode(errors="replace") for row in rows for cell in row[1:]]
    # A number and a time of day, as in `3 10:05`, are a table of two columns.
    if all(re.fullmatch(r"\d\d:\d\d", pair) for pair in pairs):
        return False
    labelled = all(re.fullmatch(rb"[-+\w.]+", row[0]) for row in rows)
    well_formed = sum(bool(re.fullmatch(rf"qid:\d+|{_PAIR}", pair)) for pair in pairs)
    return labelled and well_formed > 0.75 * len(pairs)


def libsvm_cells(text: bytes, name: str, options: ReadOptions, expected: Expected | None) -> Cells:
    """The cells of a libsvm file: index 7 is column `x7`, and the last column is `label`."""
    lines = pl.Series(text.decode().split("\n")).str.replace("#.*", "").str.strip_chars()
    numbers = np.flatnonzero((lines != "").to_numpy()) + 1
    lines = lines.gather(numbers - 1)
    faults = np.flatnonzero(~lines.str.contains(_LIBSVM_LINE).to_numpy())
    if len(faults):
        raise InputError(
            f"{name}, line {numbers[faults[0]]}: expected a label and index:value pairs, not "
            f"{quoted(lines[int(faults[0])], 40)}. Correct it, or check whether it was cut short."
        )
    pairs = lines.str.extract_all(rf"\s{_PAIR}")
    rows = np.repeat(np.arange(len(lines)), pairs.list.len().to_numpy())
    parts = pairs.explode().drop_nulls().str.strip_chars().str.split_exact(":", 1).struct.unnest()
    indices = parts.to_series(0).cast(pl.Int64).to_numpy()
    # A file leaves out a column that is all zero, which a model may still ask for.
    known = [n[1:] for n in (expected.names if expected else ()) if re.fullmatch(r"x\d{1,6}", n)]
    highest = max([int(indices.max(initial=0)), *map(int, known)])
    check_cells(len(lines), highest, name)
    values = np.zeros((highest + 1, len(lines)))
    values[indices, rows] = parts.to_series(1).cast(pl.Float64).to_numpy()
    start = 0 if "0" in known or (indices == 0).any() else 1
    columns = dict(zip(["x0", *numbered_names(highest)][start:], values[start:], strict=True))
    frame = pl.DataFrame(columns | {"label": lines.str.extract(r"^(\S+)")})
    return Cells(name, frame, numbers, options=options, form={"format": "libsvm"})
