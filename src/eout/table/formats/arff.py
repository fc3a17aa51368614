"""Weka's ARFF: declared attributes, and then dense or sparse rows."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from eout.arrays import Ints
from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.formats.java_dates import parse_dates
from eout.table.formats.weights import ignored_weights
from eout.table.labels import as_text
from eout.table.names import distinct_names
from eout.table.options import ReadOptions
from eout.table.size_checks import MAX_CELL_LENGTH, cell_too_long, check_cells
from eout.table.typed.notices import per_column
from eout.text import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+(?:({_QUOTED})\s*+|([^,]*+))(,|$)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]++")
_ENTRY = re.compile(rf"[\s,]*+(\d{{1,9}})\s++({_QUOTED}|[^,]*+)")
_WEIGHT = re.compile(r"\{\s*(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+)\s*\}")
_SPACED_QUOTE = re.compile(r"""[^\s,]\s++['"]""")
# A quote opens a value only at its start, so that O'Brien is a word.
_SKIP_QUOTED = rf"(?<![^\s,{{])(?:{_QUOTED})"
_COMMENT = re.compile(rf"{_SKIP_QUOTED}|(%)")
_SPACED_COMMENT = re.compile(rf"""{_SKIP_QUOTED}|(?<=[\s}}'"])(%)""")
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|([0-3][0-7]{2})|(.))")
_MISFITS = "do not follow their declared form of date."
_EPOCH = "1970-01-01 00:00:00"


@dataclass(frozen=True)
class _Attribute:
    name: str
    zero: str
    """The value of a sparse row that leaves the attribute out."""
    levels: tuple[str, ...] | None = None
    date_pattern: str | None = None


def is_arff(text: bytes) -> bool:
    """Whether the first line that is no comment declares a relation."""
    lines = (line.strip() for line in io.BytesIO(text[: 2**20]))
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return bool(re.match(rb"(?i)@(relation|attribute)\s", first))


def arff_cells(text: bytes, name: str, options: ReadOptions) -> Cells:
    """The cells of an ARFF file. Nominal attributes are categories."""
    numbered = enumerate((line.decode().strip() for line in io.BytesIO(text)), start=1)
    content = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = list(_attributes(content, name))
    if not attributes:
        raise InputError(f"{name} declares no @attribute. Was the file cut short?")
    check_cells(text.count(b"\n"), len(attributes), name)
    rows, numbers, weights = _rows(content, attributes, name)
    names, lines = distinct_names([one.name for one in attributes]), np.array(numbers, np.int64)
    frame = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
    columns, misfits = frame.get_columns(), dict[str, str]()
    for position, attribute in enumerate(attributes):
        if attribute.date_pattern is not None:
            columns[position], misfit = _dates(columns[position], attribute.date_pattern, lines)
            misfits |= misfit
    return Cells(
        name,
        pl.DataFrame(columns),
        lines,
        notes=(*ignored_weights(weights, name), *per_column("ambiguous_date", misfits, _MISFITS)),
        options=options,
        form={"format": "ARFF"},
        declared=frozenset(n for n, a in zip(names, attributes, strict=True) if a.levels),
    )


def _attributes(content: Iterator[tuple[int, str]], name: str) -> Iterator[_Attribute]:
    """The declarations up to `@data`. KEEL's files add `@inputs` and `@outputs`."""
    for number, line in content:
        place = f"{name}, line {number}"
        if line.lower().startswith("@data"):
            return
        line = _uncommented(line, _SPACED_COMMENT)
        # A list of levels may go on over several lines.
        while re.search(r"\{[^}]*$", _without_quoted(line)) and (more := next(content, None)):
            line += " " + _uncommented(more[1], _SPACED_COMMENT)
            if more[1].startswith("@"):
                raise InputError(f"{place}: the list of values has no closing brace. Add it.")
        if declared := _ATTRIBUTE.match(line):
            yield _attribute(_unquoted(declared[1]), declared[2], place)
        elif not line.lower().startswith(("@relation", "@input", "@output")):
            raise InputError(f"{place}: expected @attribute or @data, not {quoted(line, 40)}.")


def _without_quoted(line: str) -> str:
    return re.sub(_SKIP_QUOTED, "", line)


def _attribute(name: str, kind: str, place: str) -> _Attribute:
    if kind.startswith("{"):
        listing = _split_weight(kind)[0].removeprefix("{").rpartition("}")[0].strip()
        levels = _cells(listing) if "," in _without_quoted(listing) else _words(listing)
        levels = [level.strip() for level in levels] or ["?"]
        return _Attribute(name, levels[0], tuple(levels))
    word, *rest = kind.split(None, 1)
    match word.lower():
        case "relational":
            raise InputError(
                f"{place}: {quoted(name)} is a relational attribute, with several instances in one "
                "cell, which eout does not read. Write one instance on each row."
            )
        case "date":
            pattern = _unquoted(_split_weight(rest[0])[0]) if rest else ""
            return _Attribute(name, _EPOCH, date_pattern=pattern)
        case "string":
            return _Attribute(name, "?")
    return _Attribute(name, "0")


def _rows(
    content: Iterator[tuple[int, str]], attributes: list[_Attribute], name: str
) -> tuple[list[list[str]], list[int], set[float]]:
    """Each row's cells and line, and the weights that rows have."""
    zeros, width = [attribute.zero for attribute in attributes], len(attributes)
    # Weka takes any bare % for a comment, but other writers leave levels such as 10% unquoted.
    percents = any("%" in level for one in attributes for level in one.levels or ())
    comment = _SPACED_COMMENT if percents else _COMMENT
    rows, numbers, weights = [], [], set[float]()
    for number, line in content:
        weight, spaced = 1.0, False
        if not ("'" in line or '"' in line or "%" in line or "{" in line):
            row = line.split("," if "," in line else "\t")
        else:
            line, weight = _split_weight(_uncommented(line, comment))
            is_sparse = line.startswith("{")
            spaced = not is_sparse and bool(_SPACED_QUOTE.search(line))
            row = _sparse_row(line, zeros, f"{name}, line {number}") if is_sparse else _cells(line)
        if spaced or len(row) != width:
            row = _respaced(line, row, width, spaced, f"{name}, line {number}")
        if len(line) > MAX_CELL_LENGTH and max(map(len, row)) > MAX_CELL_LENGTH:
            raise cell_too_long(f"{name}, line {number}")
        rows.append(row)
        numbers.append(number)
        weights.add(weight)
    return rows, numbers, weights


def _respaced(line: str, row: list[str], width: int, spaced: bool, place: str) -> list[str]:
    """Spaces may separate values as commas do, and a row may end in a comma."""
    if (spaced or len(row) == 1 or not row[-1]) and len(words := _words(line)) == width:
        return words
    if len(row) != width:
        raise InputError(
            f"{place}: {counted(len(row), 'cell')}, but {width:,} attributes are declared. "
            "Correct the line, or check whether the file was cut short."
        )
    return row


def _uncommented(line: str, comment: re.Pattern[str]) -> str:
    if "%" not in line:
        return line
    start = next((found.start() for found in comment.finditer(line) if found[1]), len(line))
    return line[:start].rstrip()


def _split_weight(line: str) -> tuple[str, float]:
    """A line without the weight, such as `{0.5}`, that may end it, and that weight."""
    start = line.rfind("{")
    if start > 0 and (found := _WEIGHT.fullmatch(line, start)):
        return line[:start].rstrip().removesuffix(","), float(found[1])
    return line, 1.0


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return _ESCAPE.sub(_unescaped, cell[1:-1]) if "\\" in cell else cell[1:-1]


def _unescaped(found: re.Match[str]) -> str:
    if found[3]:
        return {"n": "\n", "t": "\t", "r": "\r"}.get(found[3], found[3])
    char = chr(int(found[1], 16) if found[1] else int(found[2], 8))
    return char.encode(errors="replace").decode()


def _cells(line: str) -> list[str]:
    """The values between commas. One that is not quoted may hold spaces."""
    cells = []
    for found in _CELL.finditer(line):
        cells.append(_unquoted(found[1]) if found[1] else found[2].rstrip())
        if not found[3]:
            break
    return cells


def _words(line: str) -> list[str]:
    """The values between commas or spaces, as Weka reads them."""
    return [_unquoted(word) for word in _WORD.findall(line)]


def _sparse_row(line: str, zeros: list[str], place: str) -> list[str]:
    row, inside, end = list(zeros), line[1:-1].rstrip(", \t"), 0
    while (entry := _ENTRY.match(inside, end)) and int(entry[1]) < len(row):
        row[int(entry[1])], end = _unquoted(entry[2].rstrip()), entry.end()
    if not line.endswith("}") or end < len(inside):
        raise InputError(
            f"{place}: a sparse row needs a closing brace, and pairs of an index below "
            f"{len(row):,} and a value. Correct the line, or check whether the file was cut short."
        )
    return row


def _dates(cells: pl.Series, pattern: str, lines: Ints) -> tuple[pl.Series, dict[str, str]]:
    """Dates in the declared pattern, and a message if the cells as a whole do not follow it."""
    texts = cells.str.strip_chars()
    # With no pattern dates are in ISO 8601, and times of day are read like those of any file.
    if not re.search("[yYMdD]", re.sub("'[^']*'", "", pattern)):
        return texts, {}
    times = parse_dates(texts, pattern)
    unread = (times.is_null() & ~texts.is_in(["?", "", _EPOCH])).to_numpy()
    if unread.sum() <= times.count():
        return as_text(times).fill_null(texts), {}
    first = int(unread.argmax())
    message = (
        f"{quoted(cells.name)} is declared as dates in the form {quoted(pattern)}, in which eout "
        f"cannot read {quoted(texts[first], 30)} on line {lines[first]}. The form is ignored, and "
        "the column is read as in any other file."
    )
    return texts, {cells.name: message}
