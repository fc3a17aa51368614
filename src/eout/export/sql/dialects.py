"""What differs between databases: literals, reading a cell, and keeping a row beside its answer."""

import math
import re
import sqlite3
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import groupby

from eout.export.sql.layout import SOURCE, Subquery, chunks, indented, select

# A tab, line breaks, the no-break and ideographic spaces, and two invisible marks.
_ODD_SPACES = (9, 10, 13, 160, 12288, 8203, 65279)
_DAY = "[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "[ t][0-9:.]{5,}"
_ZONED = f"^{_DAY}{_CLOCK} ?(z|utc|[-+][0-9:]+)$"
_LOCAL = f"^{_DAY}({_CLOCK})?$"


class Dialect(ABC):
    """Standard SQL, where the databases agree on it."""

    title: str
    most_columns: int
    longest_name: int | None = None
    """In bytes."""
    names_keep_case = False
    _character, _greatest, _least, _position = "chr", "greatest", "least", "strpos"

    def text(self, value: str) -> str:
        """A string literal on one line, with what is invisible spelled out."""
        pieces = [
            self._quoted("".join(run))
            if visible
            else " || ".join(f"{self._character}({ord(char)})" for char in run)
            for visible, run in groupby(value, str.isprintable)
        ]
        return f"({' || '.join(pieces)})" if not value.isprintable() else self._quoted(value)

    def _quoted(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        """A literal for use beside a double. It is never an integer, so it divides properly."""
        if not math.isfinite(value):
            raise OverflowError(value)
        return repr(float(value) + 0.0)

    def double(self, value: float) -> str:
        """A literal that is a double by itself, and makes a CASE that ends in it one."""
        return self.number(value)

    def threshold(self, value: float) -> str:
        """A literal that a cell equal to `value` does not exceed."""
        return self.number(value)

    def greatest(self, items: Sequence[str]) -> str:
        if len(items) == 1:
            return items[0]
        return self.greatest([self._call(self._greatest, group) for group in chunks(items, 100)])

    def clipped(self, item: str, low: float, high: float) -> str:
        return f"{self._least}({self._greatest}({item}, {self.number(low)}), {self.number(high)})"

    @staticmethod
    def _call(function: str, items: Sequence[str]) -> str:
        return f"{function}({', '.join(items)})" if len(items) > 1 else items[0]

    def holds(self, item: str, piece: str) -> str:
        return f"{self.position(item, piece)} > 0"

    def position(self, item: str, piece: str) -> str:
        return f"{self._position}({item}, {self.text(piece)})"

    def tidy(self, cell: str) -> str:
        """A cell of any type as trimmed text in lower case."""
        return f"lower(trim(CAST({cell} AS text)))"

    def tidy_number(self, cell: str) -> str:
        """As `tidy`, losing no digit of a number."""
        return self.tidy(cell)

    def in_iso_form(self, cell: str) -> str:
        """The cell, such that a date or a timestamp becomes ISO text when it is tidied."""
        return cell

    def tidy_level(self, cell: str, *, inner_spaces: bool) -> str:
        """As `tidy`, for every kind of space; with `inner_spaces`, a run of them becomes one."""
        spaces = self._quoted(r"[\s" + "".join(map(self._escape, _ODD_SPACES[3:])) + "]+")
        return f"lower(trim(regexp_replace({self._normal(cell)}, {spaces}, ' ', 'g')))"

    def _escape(self, code: int) -> str:
        return rf"\u{code:04x}"

    def _normal(self, cell: str) -> str:
        return f"normalize(CAST({cell} AS text), NFKC)"

    def translations(self, item: str, changes: Mapping[str, str]) -> list[str]:
        """Expressions of `item` that, each in its own step, change single characters."""
        old, new = self.text("".join(changes)), self.text("".join(changes.values()))
        return [f"translate({item}, {old}, {new})"] if changes else []

    def day_of_year(self, days: str) -> str:
        """Of a whole number of days since 1970, as a double from 1 to 366."""
        day = f"DATE '1970-01-01' + CAST({days} AS integer)"
        return f"CAST(extract(doy FROM {day}) AS double precision)"

    @abstractmethod
    def as_number(self, item: str) -> str:
        """Tidy text as a finite double, or else NULL."""

    @abstractmethod
    def as_days(self, item: str) -> str:
        """Tidy ISO text as days since 1970 in UTC, or else NULL."""

    @abstractmethod
    def query(self, table: str, steps: Sequence[Subquery], outputs: Mapping[str, str]) -> str:
        """The table's rows beside `outputs`, which are expressions of the last step's columns."""


def _for_one_row(steps: Sequence[Subquery], answer: Sequence[str]) -> str:
    """The steps as a subquery of the current row.

    Each is materialised, or a planner would paste every score into every probability.
    """
    return _with(steps, "AS MATERIALIZED") + select(answer, steps[-1].name)


def _with(steps: Sequence[Subquery], keyword: str, table: str | None = None) -> str:
    carried = [SOURCE] if table else []
    blocks = []
    for step, before in zip(steps, [table, *(step.name for step in steps)], strict=False):
        body = select([*carried, *_named(step.columns)], before, indent=True)
        blocks.append(f"{step.comment}\n{step.name} {keyword} (\n{body}\n)")
    return "WITH\n" + ",\n".join(blocks) + "\n"


def _beside_row(items: Sequence[str]) -> str:
    return ",\n  ".join([f"SELECT\n  {SOURCE}.*", *items])


def _named(columns: Mapping[str, str]) -> list[str]:
    return [name if item == name else f"{item} AS {name}" for name, item in columns.items()]


class SQLite(Dialect):
    title = "SQLite"
    most_columns = 2000
    _character, _greatest, _least, _position = "char", "max", "min", "instr"

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)

    def number(self, value: float) -> str:
        # SQLite reads a few decimals one bit off, and more digits cure that.
        spellings = (super().number(value), *(f"{value:.{n}e}" for n in (16, 17, 18)))
        return next((text for text in spellings if self._read(text) == value), spellings[0])

    def threshold(self, value: float) -> str:
        # A cell loaded from text is off in the same way as the same digits here.
        shortest = super().number(value)
        return shortest if self._read(shortest) >= value else self.number(value)

    def _read(self, text: str) -> float:
        return float(self._database.execute("SELECT CAST(? AS REAL)", [text]).fetchone()[0])

    def tidy_number(self, cell: str) -> str:
        return f"CASE typeof({cell}) WHEN 'text' THEN lower(trim({cell})) ELSE {cell} END"

    def tidy_level(self, cell: str, *, inner_spaces: bool) -> str:
        if not inner_spaces:
            return f"lower(trim({cell}, char(32, {', '.join(map(str, _ODD_SPACES))})))"
        for code in _ODD_SPACES:
            cell = f"replace({cell}, char({code}), ' ')"
        # Collapse runs of spaces: put a tab after each space, drop tab-space pairs, then tabs.
        marked = f"replace({cell},\n  ' ', char(32, 9))"
        return f"lower(trim(replace(replace({marked}, char(9, 32), ''), char(9), '')))"

    def translations(self, item: str, changes: Mapping[str, str]) -> list[str]:
        expressions = []
        for group in chunks(list(changes), 10):  # the parser's stack is shallow
            changed = item
            for old in group:
                changed = f"replace({changed}, {self.text(old)}, {self.text(changes[old])})"
            expressions.append(changed)
        return expressions

    def as_number(self, item: str) -> str:
        # Text equals its own cast only if all of it is a number.
        real = f"CAST({item} AS REAL)"
        return f"CASE WHEN {item} = CAST({item} AS NUMERIC) AND abs({real}) < 9e999 THEN {real} END"

    def day_of_year(self, days: str) -> str:
        # A number is read as a Julian day, which starts at noon.
        return f"CAST(strftime('%j', {days} + 2440588.0) AS REAL)"

    def as_days(self, item: str) -> str:
        day = f"substr({item}, 1, 10)"
        return (
            f"CASE WHEN date({day}, '+0 days') = {day}\n"
            f"  THEN round((julianday(upper({item})) - 2440587.5) * 864e5) / 864e5 END"
        )

    def query(self, table: str, steps: Sequence[Subquery], outputs: Mapping[str, str]) -> str:
        if len(outputs) == 1:
            ((name, item),) = outputs.items()
            inner = indented(_for_one_row(steps, [item]))
            return f"SELECT {SOURCE}.*, (\n{inner}\n) AS {name}\nFROM {table} AS {SOURCE}"
        groups = list(chunks(list(outputs.values()), 100))  # a function takes 127 arguments
        arrays = ",\n".join("json_array(\n" + indented(",\n".join(g)) + "\n)" for g in groups)
        inner = indented(_for_one_row(steps, [f"json_array(json_array({arrays}))"]))
        unpacked = [
            f"json_extract(answer.value, '$[{index // 100}][{index % 100}]') AS {name}"
            for index, name in enumerate(outputs)
        ]
        return (
            f"{_beside_row(unpacked)}\n"
            "-- SQLite has no LATERAL join, so json_each hands over each row's answers.\n"
            f"FROM {table} AS {SOURCE} CROSS JOIN json_each((\n{inner}\n)) AS answer"
        )


class PostgreSQL(Dialect):
    title = "PostgreSQL"
    most_columns = 1600
    longest_name = 63
    names_keep_case = True

    def _quoted(self, value: str) -> str:
        # An E string means the same whatever standard_conforming_strings is set to.
        plain = super()._quoted(value)
        return "E" + plain.replace("\\", "\\\\") if "\\" in value else plain

    def double(self, value: float) -> str:
        return f"{self.number(value)}::float8"

    def in_iso_form(self, cell: str) -> str:
        # A plain cast would follow the session's DateStyle.
        return f"to_json({cell}) #>> '{{}}'"

    def as_number(self, item: str) -> str:
        # PostgreSQL stops the whole query at a bad cast, an overflow or an underflow.
        exact = f"{item}::numeric"
        return (
            f"CASE WHEN {item} !~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]{{1,3}})?$' "
            "THEN NULL\n"
            f"  WHEN abs({exact}) < 1e-100 THEN 0 WHEN abs({exact}) < 1e100 THEN {item}::float8\n"
            f"  WHEN abs({exact}) < 1.8e308 THEN sign({exact}) * 1e100 END"
        )

    def as_days(self, item: str) -> str:
        return (
            f"(1e6 * CASE\n"
            f"  WHEN {item} ~ '{_LOCAL}'\n    THEN extract(epoch FROM {item}::timestamp)\n"
            f"  WHEN {item} ~ '{_ZONED}'\n    THEN extract(epoch FROM {item}::timestamptz)\n"
            "END)::float8 / 864e8"
        )

    def query(self, table: str, steps: Sequence[Subquery], outputs: Mapping[str, str]) -> str:
        # The names come last, where a line break in one is not indented.
        places = [f"output_{index}" for index in range(len(outputs))]
        inner = indented(
            _for_one_row(steps, _named(dict(zip(places, outputs.values(), strict=True))))
        )
        named = [f"answer.{place} AS {name}" for place, name in zip(places, outputs, strict=True)]
        source = f"{table} AS {SOURCE} CROSS JOIN LATERAL (\n{inner}\n) AS answer"
        return f"{_beside_row(named)}\nFROM {source}"


class DuckDB(Dialect):
    title = "DuckDB"
    most_columns = 100_000

    def number(self, value: float) -> str:
        # Without an exponent it would be a DECIMAL, which rounds and overflows.
        text = super().number(value)
        return text if "e" in text else re.sub(r"\.0$", "", text) + "e0"

    def _escape(self, code: int) -> str:
        return rf"\x{{{code:x}}}"

    def _normal(self, cell: str) -> str:
        return f"nfc_normalize(CAST({cell} AS text))"

    def as_number(self, item: str) -> str:
        # The cast alone would also take inf, nan and 1_000.
        double = f"TRY_CAST({item} AS double)"
        return f"CASE WHEN isfinite({double}) AND NOT contains({item}, '_') THEN {double} END"

    def as_days(self, item: str) -> str:
        moment = f"epoch_us(TRY_CAST(upper({item}) AS"
        return (
            "CASE\n"
            f"  WHEN regexp_matches({item}, '{_LOCAL}')\n    THEN {moment} timestamp))\n"
            f"  WHEN regexp_matches({item}, '{_ZONED}')\n    THEN {moment} timestamptz))\n"
            "END / 864e8"
        )

    def query(self, table: str, steps: Sequence[Subquery], outputs: Mapping[str, str]) -> str:
        # A lateral join would lose the order of the rows, so each step carries the row as a struct.
        named = [f"{indented(item).lstrip()} AS {name}" for name, item in outputs.items()]
        before = _with(steps, "AS", f"{table} AS {SOURCE}")
        return f"{before}{_beside_row(named)}\nFROM {steps[-1].name}"


DIALECTS: dict[str, type[Dialect]] = {"sqlite": SQLite, "postgres": PostgreSQL, "duckdb": DuckDB}
