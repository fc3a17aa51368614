"""The type of each column, learned from some rows and then applied to any."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

import msgspec
import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Floats, Ints
from eout.results import Finding
from eout.table.cells import Cells
from eout.table.labels import FALSE_KEYS, TRUE_KEYS, as_text, canonical, canonical_series
from eout.table.long_form import by_distinct, stacks, unstack
from eout.table.missing import MISSING, MISSING_AMONG_NUMBERS
from eout.table.options import DateOrder
from eout.table.typed.clues import Clues, gather_clues
from eout.table.typed.dates import DATETIME, dates_from_numbers, parse_dates
from eout.table.typed.inference import Styles, kind_of, level_rules
from eout.table.typed.notices import StrayCells, about_columns, per_column, stray_cells
from eout.table.typed.numbers import parse_numbers
from eout.tallies import worded
from eout.text import counted, quoted

Kind = Literal["number", "category", "date", "text"]


class ColumnType(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a column holds, and how its cells are written."""

    name: str
    kind: Kind
    decimal: Literal[".", ","] = "."
    unit: str = ""
    """What follows the numbers, such as `kg` or `%`."""
    order: DateOrder | None = None
    guessed: bool = False
    """Whether the cells left the decimal mark, or the order of day and month, open."""
    missing: tuple[str, ...] = ()
    """Keys that mean no value here, besides the usual ones."""
    levels: tuple[str, ...] = ()
    """Keys that usually mean no value, but are levels here."""
    truth: tuple[str, ...] = ()
    """In a yes-or-no column, the keys for false and true, which all their spellings become."""

    @property
    def missing_keys(self) -> frozenset[str]:
        """Every key that means no value in this column."""
        usual = MISSING if self.kind in ("category", "text") else MISSING_AMONG_NUMBERS
        return usual.difference(self.levels).union(self.missing)

    @property
    def missing_numbers(self) -> Floats:
        """The numbers, such as -999, that mean no value in this column."""
        codes = parse_numbers(pl.Series(self.missing, dtype=pl.String), ".")
        return codes[~np.isnan(codes)]

    @property
    def synonyms(self) -> dict[str, str]:
        """In a yes-or-no column, the key that each word for false or true becomes."""
        answers = zip(self.truth, (FALSE_KEYS, TRUE_KEYS), strict=False)
        return {word: key for key, words in answers for word in sorted(words)}

    def label_key(self, label: object) -> str:
        """The key that a label would have as a cell of this column."""
        key = canonical(str(label))
        return self.synonyms.get(key, key)


@dataclass(frozen=True)
class Typed:
    """Numbers as Float64, dates as Datetime, categories and text as keys; null where missing."""

    frame: pl.DataFrame
    findings: tuple[Finding, ...] = ()


def clues_of(cells: Cells) -> dict[str, Clues]:
    """What the cells of each text column could be."""
    text = [column for column in cells.frame.get_columns() if column.dtype == pl.String]
    return gather_clues(text, [canonical(token) for token in cells.options.missing])


def infer_types(cells: Cells, kinds: Mapping[str, str] | None = None) -> dict[str, ColumnType]:
    """The type of every column, judged on these rows alone. `kinds` overrules the kinds."""
    clues = clues_of(cells)
    styles = Styles(cells, clues)
    categorical = cells.categorical
    forced = dict.fromkeys(cells.declared | categorical, "category") | dict(kinds or {})
    tokens = tuple(dict.fromkeys(canonical(token) for token in cells.options.missing))
    types = {}
    for name, dtype in cells.frame.schema.items():
        native = "number" if dtype.is_numeric() else "date"
        kind = forced.get(name) or (kind_of(clues[name]) if name in clues else native)
        fields: dict[str, Any] = {"missing": tokens}
        if kind == "number":
            fields |= styles.number(name)
        elif kind == "date":
            fields |= styles.date(name)
        elif name in clues:
            more, levels, truth = level_rules(clues[name], declared=name in categorical)
            fields = {"missing": (*tokens, *more), "levels": tuple(levels), "truth": truth}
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
    return Typed(parsed.frame, (*strays, *guess_findings(types), *_reading_findings(cells, types)))


def parse_cells(cells: Cells, types: Mapping[str, ColumnType]) -> Parsed:
    """The columns named in `types`, parsed. A cell that does not fit its type is missing."""
    alike: dict[tuple[ColumnType, pl.DataType], list[pl.Series]] = {}
    for name, type_ in types.items():
        column = cells.frame.get_column(name)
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
    values = parse_numbers(text, type_.decimal, "" if type_.unit == "%" else type_.unit)
    if type_.truth:
        keys = canonical_series(text)
        for value, spellings in enumerate((FALSE_KEYS, TRUE_KEYS)):
            values[keys.is_in(list(spellings)).fill_null(False).to_numpy()] = value
    unread = ~np.isfinite(values)
    values[unread | np.isin(values, type_.missing_numbers)] = np.nan
    return pl.Series(values, nan_to_null=True), _strays(text, unread, type_)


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
    return canonical_series(cells).replace(type_.synonyms | dict.fromkeys(type_.missing_keys))


def guess_findings(types: Mapping[str, ColumnType]) -> list[Finding]:
    """Name the columns whose decimal mark or date order had to be guessed."""
    findings = []
    guessed = [type_ for type_ in types.values() if type_.guessed]
    for decimal, other, word in ((".", ",", "comma"), (",", ".", "point")):
        findings += about_columns(
            "ambiguous_number",
            [t.name for t in guessed if t.kind == "number" and t.decimal == decimal],
            f"In {{}}, no cell shows which mark is the decimal one; a {word} was taken to mark "
            f"thousands. If it marks decimals, give --decimal {other}",
        )
    for order, other, word in (("dmy", "mdy", "day"), ("mdy", "dmy", "month")):
        findings += about_columns(
            "ambiguous_date",
            [t.name for t in guessed if t.kind == "date" and t.order == order],
            f"In {{}}, no cell shows whether the day or the month comes first; the {word} was "
            f"taken to. If that is wrong, give --date-order {other}.",
        )
    return findings


def _reading_findings(cells: Cells, types: Mapping[str, ColumnType]) -> list[Finding]:
    """Name the columns whose units were dropped, or where "NA" was kept as a level."""
    findings = about_columns(
        "unit_in_cells",
        [t.name for t in types.values() if t.unit == "%"],
        "Percentages in {} are read as fractions: 5% is 0.05.",
    )
    united = [t for t in types.values() if t.unit not in ("", "%")]
    rare = {t.name: message for t in united if (message := _rare_unit(cells, t))}
    findings += per_column("unit_in_cells", rare, "have a unit in a few cells, which is ignored.")
    findings += about_columns(
        "unit_in_cells",
        [t.name for t in united if t.name not in rare],
        "The numbers in {} are read without the unit that follows them. "
        "If they are categories, give --categorical.",
    )
    categorical = cells.categorical
    return findings + about_columns(
        "level_like_missing",
        [t.name for t in types.values() if t.levels and t.name not in categorical],
        '"NA" is read as a level of {}, where it stands among other short codes. '
        "If it means no value, give --missing NA.",
    )


def _rare_unit(cells: Cells, type_: ColumnType) -> str | None:
    """A message if few cells have the column's unit, since the others may then have another."""
    text = as_text(cells.frame.get_column(type_.name))
    marked = text.str.to_lowercase().str.contains(type_.unit, literal=True)
    rows = marked.arg_true().to_numpy().astype(np.int64)
    if not 0 < len(rows) < text.count() / 10:
        return None
    return (
        f"{quoted(type_.name)} has a unit in only {counted(len(rows), 'cell')} "
        f"({cells.places(rows)}: {quoted(text[int(rows[0])], 30)}), read as a plain number. "
        "Check that the other cells are on the same scale."
    )
