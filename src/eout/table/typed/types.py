"""The type of each column, learned from some rows and then applied to any."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Floats, Ints
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import (
    EXACT_BELOW,
    FALSE_KEYS,
    TRUE_KEYS,
    as_text,
    canonical,
    canonical_series,
)
from eout.table.long_form import by_distinct, stacks, unstack
from eout.table.typed.clocks import parse_seconds
from eout.table.typed.clues import Clues, gather_clues
from eout.table.typed.column_type import ColumnType as ColumnType
from eout.table.typed.column_type import Kind
from eout.table.typed.dates import DATETIME, dates_from_numbers, parse_dates
from eout.table.typed.guesses import code_findings, reading_findings
from eout.table.typed.guesses import guess_findings as guess_findings
from eout.table.typed.inference import Styles, level_rules
from eout.table.typed.notices import StrayCells, stray_cells
from eout.table.typed.numbers import parse_numbers, parse_sizes
from eout.tallies import worded

# 31 December 1899, in microseconds since 1970.
SHEET_DAY_0 = -25_568 * 86_400 * 10**6


@dataclass(frozen=True)
class Typed:
    """Numbers as Float64, dates as Datetime, categories and text as keys; null where missing."""

    frame: pl.DataFrame
    findings: tuple[Finding, ...] = ()


def clues_of(cells: Cells) -> dict[str, Clues]:
    """What the cells of each text column could be. Very long whole numbers count as text."""
    columns = cells.frame.get_columns()
    text = [as_text(c) for c in columns if c.dtype == pl.String or _is_long(c)]
    return gather_clues(text, [canonical(token) for token in cells.options.missing])


def _is_long(column: pl.Series) -> bool:
    return column.dtype == pl.Int64 and cast(int, column.max() or 0) >= EXACT_BELOW


def infer_types(cells: Cells, kinds: Mapping[str, str] | None = None) -> dict[str, ColumnType]:
    """The type of every column, judged on these rows alone. `kinds` overrules the kinds."""
    clues = clues_of(cells)
    styles = Styles(cells, clues)
    categorical = cells.categorical
    forced = dict.fromkeys(cells.declared | categorical, "category")
    forced |= dict.fromkeys(cells.numeric, "number") | dict(kinds or {})
    tokens = tuple(dict.fromkeys(canonical(token) for token in cells.options.missing))
    types = {}
    for name in cells.columns:
        kind = forced.get(name) or styles.kind(name)
        fields: dict[str, Any] = {"missing": tokens}
        if kind == "number":
            fields |= styles.number(name) | styles.notation(name)
            fields["guessed"] |= styles.may_hold_boxes(name)
        elif kind == "date":
            fields |= styles.date(name)
        else:
            style = styles.codes(name, declared=name in categorical)
            fields |= style._asdict()
            inferred = name not in forced
            fields["guessed"] = inferred and (styles.holds_codes(name) or styles.holds_boxes(name))
            if name in clues:
                more, levels, truth = level_rules(clues[name], declared=name in categorical)
                fields |= {"missing": (*tokens, *more), "levels": tuple(levels)}
                fields["truth"] = () if style.codes else truth
        types[name] = ColumnType(name, cast(Kind, kind), **fields)
    return types


@dataclass(frozen=True)
class Parsed:
    """`cells` as a typed `frame`. `strays` holds each column's rows that did not fit its type."""

    cells: Cells
    types: Mapping[str, ColumnType]
    frame: pl.DataFrame
    strays: Mapping[str, Ints]

    def tallies(
        self, table: str, columns: Container[str] | None = None, among: Bools | None = None
    ) -> list[StrayCells]:
        """The strays in these columns and rows (by default all) of a chunk of `table`."""
        found = []
        for name, type_ in self.types.items():
            if name in self.strays and (columns is None or name in columns):
                rows = self.strays[name]
                if len(rows := rows if among is None else rows[among[rows]]):
                    found.append((name, type_.kind, rows))
        return stray_cells(self.cells, found, table)


def convert(cells: Cells, types: Mapping[str, ColumnType]) -> Typed:
    """`parse_cells` for a whole table, with findings about how it was read."""
    parsed = parse_cells(cells, types)
    strays = worded(parsed.tallies(cells.name))
    told = (*guess_findings(types), *reading_findings(cells, types), *code_findings(cells, types))
    return Typed(parsed.frame, (*strays, *told))


def parse_cells(cells: Cells, types: Mapping[str, ColumnType]) -> Parsed:
    """The columns named in `types`, parsed. A cell that does not fit its type is missing."""
    alike: dict[tuple[ColumnType, pl.DataType], list[pl.Series]] = {}
    for name, type_ in types.items():
        column = cells.frame.get_column(name)
        if type_.kind == "date" and "sheet" in cells.form:
            column = _as_early_dates(column)
        unnamed = msgspec.structs.replace(type_, name="", guessed=False)
        alike.setdefault((unnamed, column.dtype), []).append(column)
    parsed, strays = {}, {}
    for (type_, _), columns in alike.items():
        for column, stray in _parse(columns, type_):
            parsed[column.name] = column
            if stray is not None and stray.any():
                strays[column.name] = np.flatnonzero(stray)
    frame = pl.DataFrame([parsed[name] for name in types] or None, height=cells.n_rows)
    return Parsed(cells, types, frame, strays)


def _as_early_dates(column: pl.Series) -> pl.Series:
    """A spreadsheet's times as moments from its day 0. A model of format 1 was trained on them in
    that form, so it must still read them so. Any other column is left as it is."""
    if column.dtype != pl.String or not column.str.contains(r"^\d+:\d\d:\d\d").all():
        return column
    seconds = pl.Series(parse_seconds(column, "duration"), nan_to_null=True)
    microseconds = (seconds * 1e6).round().cast(pl.Int64) + SHEET_DAY_0
    return microseconds.cast(DATETIME).alias(column.name)


def _parse(
    columns: Sequence[pl.Series], type_: ColumnType
) -> Iterator[tuple[pl.Series, Bools | None]]:
    """Parse columns of one type and dtype. Each comes with a mask of its stray cells."""
    if type_.kind == "number" and columns[0].dtype.is_numeric():
        codes = type_.missing_numbers
        for column in columns:
            yield _clean_numbers(column, codes)
        return
    for names, cells in stacks(columns):
        if type_.kind in ("category", "text"):
            keys = by_distinct(cells, lambda distinct: _levels(distinct, type_))
            yield from ((column, None) for column in unstack(names, keys))
            continue
        values, stray = (_numbers if type_.kind == "number" else _dates)(cells, type_)
        yield from zip(unstack(names, values), stray.reshape(len(names), -1), strict=True)


def _clean_numbers(column: pl.Series, codes: Array) -> tuple[pl.Series, Bools | None]:
    values = column.to_numpy()
    if column.dtype == pl.Float64 and not len(codes) and np.isfinite(values).all():
        return column, None
    values = values.astype(np.float64)
    infinite = np.isinf(values)
    values[infinite | np.isin(values, codes) if len(codes) else infinite] = np.nan
    return pl.Series(column.name, values, nan_to_null=True), infinite


def _numbers(cells: pl.Series, type_: ColumnType) -> tuple[pl.Series, Bools]:
    text = as_text(cells)
    values = _amounts(text, type_)
    if type_.truth:
        keys = canonical_series(text)
        for value, spellings in enumerate((FALSE_KEYS, TRUE_KEYS)):
            values[keys.is_in(list(spellings)).fill_null(False).to_numpy()] = value
    unread = ~np.isfinite(values)
    values[unread | np.isin(values, type_.missing_numbers)] = np.nan
    return pl.Series(values, nan_to_null=True), _strays(text, unread, type_)


def _amounts(text: pl.Series, type_: ColumnType) -> Floats:
    if type_.is_clock:
        seconds, plain = parse_seconds(text, type_.notation), parse_numbers(text, type_.decimal)
        # Among times, 1305 or 5 could mean several things. Beside 1:02.5, 58.3 is seconds.
        return np.where(
            (plain == 0) | (type_.notation == "minutes"), np.fmax(plain, seconds), seconds
        )
    if type_.notation:
        return parse_sizes(text, type_.decimal, type_.notation)
    return parse_numbers(text, type_.decimal, "" if type_.unit == "%" else type_.unit)


def _dates(cells: pl.Series, type_: ColumnType) -> tuple[pl.Series, Bools]:
    if cells.dtype == DATETIME and not type_.missing:
        return cells, np.zeros(len(cells), bool)
    text = as_text(cells)
    moments = parse_dates(text, type_.order or "dmy")
    if moments.null_count() > text.null_count():
        numbers = text.cast(pl.Float64, strict=False).to_numpy()
        moments = moments.fill_null(dates_from_numbers(numbers))
    if type_.missing:
        absent = canonical_series(text).is_in(list(type_.missing)).fill_null(False)
        moments = moments.zip_with(~absent, moments.clear(len(moments)))
    return moments, _strays(text, moments.is_null().to_numpy(), type_)


def _strays(text: pl.Series, unread: Bools, type_: ColumnType) -> Bools:
    """Which unread cells are not one of the words for a missing value."""
    rows = np.flatnonzero(unread)
    stray = np.zeros(len(text), bool)
    if len(rows) > text.null_count():
        known = canonical_series(text.gather(rows)).is_in(list(type_.missing_keys))
        stray[rows] = ~known.fill_null(True).to_numpy()
    return stray


def _levels(cells: pl.Series, type_: ColumnType) -> pl.Series:
    levels = canonical_series(cells).replace(type_.synonyms | dict.fromkeys(type_.missing_keys))
    return type_.keys(cells).zip_with(levels.is_not_null(), levels) if type_.codes else levels
