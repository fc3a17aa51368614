"""The shapes in which one JSON document holds a table, such as those that pandas writes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from eout.errors import InputError
from eout.results import Finding
from eout.table.layout import Expected, is_value
from eout.table.names import distinct_names, name_key, numbered_names
from eout.text import counted, listed, quoted


@dataclass(frozen=True)
class Rows:
    """A table as one object for each row."""

    objects: list[Any]
    has_header: bool = True
    findings: tuple[Finding, ...] = ()


def rows_of(document: Any, name: str, header: bool | None, expected: Expected | None) -> Rows:
    """The rows of a document. An object that holds no table is a table of one row."""
    if isinstance(document, list):
        if document and isinstance(document[0], list):
            return _from_arrays(document, name, header)
        return Rows(document)
    if expected and expected.names and _is_one_row(document, expected):
        return Rows([document])
    values = list(document.values())
    if _is_all(document.get("data"), list) and isinstance(document.get("columns"), list):
        return Rows(_named(document["data"], list(map(str, document["columns"])), name))
    if tables := [key for key, value in document.items() if _is_all(value, dict)]:
        return _unwrapped(document, tables, name)
    if _is_all(values, list):
        return _from_columns(document, name)
    if _is_all(values, dict) and all(values):
        return _from_labelled(document, name, expected)
    return Rows([document])


def _is_all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _is_one_row(document: dict[str, Any], expected: Expected) -> bool:
    """Whether a model finds one of its columns as a plain value in this very object."""
    pending = list(document.items())
    for key, value in pending:
        if isinstance(value, dict):
            if any(known.startswith(name_key(key) + ".") for known in expected.names):
                pending += [(f"{key}.{inner}", item) for inner, item in value.items()]
        elif not isinstance(value, list) and name_key(key) in expected.names:
            return True
    return False


def _from_arrays(arrays: list[Any], name: str, header: bool | None) -> Rows:
    first, rest = arrays[0], arrays[1:]
    if header is None:
        below = (row for row in rest[:200] if isinstance(row, list))
        recurs = any(a == b for row in below for a, b in zip(first, row, strict=False))
        header = _is_all(first, str) and not any(map(is_value, first)) and not recurs
    if header:
        return Rows(_named(rest, list(map(str, first)), name))
    return Rows(_named(arrays, numbered_names(len(first)), name), has_header=False)


def _named(arrays: list[Any], header: list[str], name: str) -> list[dict[str, Any]]:
    for number, row in enumerate(arrays, start=1):
        if not isinstance(row, list) or len(row) != len(header):
            raise InputError(
                f"{name}, row {number}: expected an array of {counted(len(header), 'value')}, one "
                "for each column. Correct the row, and write null where there is no value."
            )
    names = distinct_names(header)
    return [dict(zip(names, row, strict=True)) for row in arrays]


def _unwrapped(document: dict[str, Any], tables: list[str], name: str) -> Rows:
    """An array of objects under a key, as web services send it."""
    key = max(tables, key=lambda table: len(document[table]))
    schema = document.get("schema")
    if key == "data" and isinstance(schema, dict) and "pandas_version" in schema:
        labels = ["index"] if schema.get("primaryKey") == ["index"] else []
        return Rows([{k: v for k, v in row.items() if k not in labels} for row in document[key]])
    others = [quoted(other) for other in document if other != key]
    message = (
        f"Read the rows under {quoted(key)} in {name}, and skipped {listed(others)}. "
        "If the rows are elsewhere, save them as an array with one object for each row."
    )
    return Rows(document[key], findings=(Finding("skipped_rows", None, message),) if others else ())


def _from_columns(columns: dict[str, list[Any]], name: str) -> Rows:
    short, *_, long = sorted([*columns, next(iter(columns))], key=lambda key: len(columns[key]))
    if len(columns[short]) != len(columns[long]):
        raise InputError(
            f"{name} has {counted(len(columns[long]), 'value')} under {quoted(long)}, but "
            f"{len(columns[short]):,} under {quoted(short)}. Give each column one for every row."
        )
    rows = zip(*columns.values(), strict=True)
    return Rows([dict(zip(columns, row, strict=True)) for row in rows])


def _from_labelled(
    document: dict[str, dict[str, Any]], name: str, expected: Expected | None
) -> Rows:
    """Objects within an object: one level names the columns, and the other labels the rows."""
    inner = dict.fromkeys(key for item in document.values() for key in item)
    if (
        len(inner) == sum(map(len, document.values()))
        and not _are_labels(inner)
        and not _are_labels(document)
    ):
        return Rows([document])  # Its objects share no key, so they are parts of one row.
    if 10 * sum(map(len, document.values())) < len(inner) * len(document):
        return Rows(list(document.values()))  # Columns would have most row labels in common.
    known = expected.names if expected else frozenset[str]()
    outer_signs, inner_signs = _signs_of_names(document, known), _signs_of_names(inner, known)
    findings: tuple[Finding, ...] = ()
    if outer_signs != inner_signs:
        by_column = outer_signs > inner_signs
    elif _are_labels(inner):
        by_column = True
    else:
        # A column holds values of one type, and a table has more rows than columns.
        across = ([item.get(key) for item in document.values()] for key in inner)
        down = (item.values() for item in document.values())
        by_column = (_are_alike(down), len(inner)) >= (_are_alike(across), len(document))
        taken = listed([quoted(key) for key in (document if by_column else inner)], 3)
        message = (
            f"The keys {taken} of {name} were taken for its columns. If they name its rows, save "
            "it as an array with one object for each row."
        )
        findings = (Finding("header_guessed", None, message),)
    if not by_column:
        return Rows(list(document.values()), findings=findings)
    rows = [{column: cells.get(label) for column, cells in document.items()} for label in inner]
    return Rows(rows, findings=findings)


def _signs_of_names(keys: Collection[str], known: frozenset[str]) -> tuple[bool, bool]:
    return not known.isdisjoint(map(name_key, keys if known else ())), not _are_labels(keys)


def _are_labels(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() or is_value(key) for key in keys)


def _are_alike(lines: Iterable[Iterable[Any]]) -> bool:
    return all(len({isinstance(v, str) for v in line if v is not None}) < 2 for line in lines)
