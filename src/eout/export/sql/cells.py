"""The first steps of the query: from a row's cells, of any type, to numbers and known levels.

The query reads fewer spellings than eout does:

- Currency signs, thousands marks, `(3)`, `yes` and `no` are missing in a column of numbers.
- In a column with decimal commas, text without a comma, such as `1.234`, is a fraction.
- A date must be typed or in ISO form, and SQLite keeps only its milliseconds.
- In a column of times, a plain number is seconds, and an impossible `9:75` is added up.
- Codes such as `007` must be stored as text.
- Ligatures, superscripts and full-width forms can be unseen levels in SQLite and DuckDB, decomposed
  accents in SQLite, and a dotted capital I or a final sigma in any database.
- Cells beyond 1e100 in size need not give eout's answer.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import polars as pl

from eout.export.columns import is_number_key, missing_codes
from eout.export.sql.clocks import clock_steps
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import SOURCE, Subquery, among, case, identifier
from eout.features.inputs import Input, blocks, encode
from eout.model.model import Model
from eout.table.labels import PADDED
from eout.table.typed.types import ColumnType
from eout.table.typed.units import FACTORS, unit_forms

# Keys are in lower case, so no level can be mistaken for these.
RARE, MISSING, UNSEEN = "RARE", "MISSING", "UNSEEN"
_DAY_KEY = re.compile(r"\d{4}-\d\d-\d\d")
_FULL_WIDTH = 0xFEE0


class Levels:
    """What the query calls each key of one column: the key itself, RARE, MISSING or UNSEEN."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        pooled = set.intersection(*(set(entry.pooled) for entry in inputs))
        keys = (key for entry in inputs for key in entry.known or ())
        self.states = {key: RARE if key in pooled else key for key in keys}
        examples = {state: key for key, state in self.states.items()}
        cells: dict[str, str | None] = {**examples, MISSING: None, UNSEEN: UNSEEN}
        self.names, column = list(cells), pl.Series(list(cells.values()), dtype=pl.String)
        # For each input, the block of numbers that each of `names` becomes: (names, width).
        self.blocks = {one: encode([one], column.to_frame(one.column)) for one in inputs}


def levels_of(model: Model) -> dict[str, Levels]:
    inputs: dict[str, list[Input]] = {}
    for entry in (entry for part in model.parts for entry in part.inputs):
        if entry.known is not None:
            inputs.setdefault(entry.column, []).append(entry)
    return {name: Levels(entries) for name, entries in inputs.items()}


def used_columns(model: Model) -> list[ColumnType]:
    used = {entry.column for part in model.parts for entry in part.inputs}
    return [column for column in model.schema.columns if column.name in used]


def reading_steps(model: Model, levels: Mapping[str, Levels], sql: Dialect) -> list[Subquery]:
    """Steps whose last has a column for each feature, under the feature's name."""
    flags = _possible_flags(model)
    tidy, inputs, respelled = {}, {}, {}
    for column in used_columns(model):
        name = identifier(column.name)
        cell = f"{SOURCE}.{name}"
        if column.name in levels:
            states = _states(column, levels[column.name])
            cell = sql.in_iso_form(cell) if any(map(_DAY_KEY.fullmatch, states)) else cell
            tidy[name] = sql.tidy_level(cell, inner_spaces=any(" " in key for key in states))
            respelled[name] = sql.translations(name, _other_letters(list(states)))
            inputs[name] = _level(name, column, states, sql)
        elif column.kind == "date":
            tidy[name] = sql.tidy(sql.in_iso_form(cell))
            inputs[name] = _without_codes(sql.as_days(name), column, sql)
        elif column.is_clock:
            tidy[name] = sql.tidy(cell)
        else:
            tidy[name], respelled[name] = sql.tidy_number(cell), _without_marks(name, column, sql)
            inputs[name] = _number(name, column, sql, flag=column.name in flags)
    steps = [Subquery("cells", "The row's cells, trimmed and in lower case.", tidy)]
    for turn in range(max(map(len, respelled.values()), default=0)):
        changed = {name: items[turn] for name, items in respelled.items() if turn < len(items)}
        purpose = "Capitals beyond A to Z, full-width characters, units and decimal commas."
        steps.append(Subquery(f"respelled_{turn + 1}", purpose, {x: x for x in tidy} | changed))
    clocks = [column for column in used_columns(model) if column.is_clock]
    more, seconds = clock_steps(clocks, list(tidy), sql)
    steps += more
    for (name, value), column in zip(seconds.items(), clocks, strict=True):
        inputs[name] = _without_codes(value, column, sql)
    purpose = "A number is NULL where its cell is missing or holds no number."
    if any(column.kind == "date" for column in used_columns(model)):
        purpose += " A date counts days since 1970."
    if levels:
        purpose += (
            f" A category is a level that training saw, {RARE} (seen too seldom to stand alone),"
            f" {MISSING} or {UNSEEN}."
        )
    return [*steps, Subquery("inputs", purpose, inputs)]


def _possible_flags(model: Model) -> set[str]:
    """Columns that may have held just 0 and 1, which a database often stores as booleans."""
    return {
        entry.column
        for part in model.parts
        for entry, block in zip(part.inputs, blocks(part.inputs), strict=True)
        if entry.known is None and len(block) == 1 + entry.missing
        if 0 <= part.predictor.centre[block[0]] <= 1
    }


def _without_marks(name: str, column: ColumnType, sql: Dialect) -> list[str]:
    """Removes decimal commas and units from text only: SQLite rounds numbers cast to text."""
    changes = []
    if column.decimal == ",":
        changes.append((",", f"replace(replace({name}, '.', ''), ',', '.')"))
    if column.unit == "%":
        changes.append(("%", f"replace(replace({name}, ' %', '%'), '%', 'e-2')"))
    elif column.unit and not column.notation:
        for unit in unit_forms(column.unit):
            changes.append((unit, f"trim(replace({name}, {sql.text(unit)}, ''))"))
    return [case([(sql.holds(name, mark), bare)], name) for mark, bare in changes]


def _number(name: str, column: ColumnType, sql: Dialect, *, flag: bool) -> str:
    value = sql.as_number(name)
    if column.notation:
        factors = FACTORS[column.notation]
        sizes = [_size(name, end, factors[end], sql) for end in sorted(factors, key=len)[::-1]]
        value = case(sizes, value)
    if flag:
        value = case([("'true'", "1"), ("'false'", "0")], value, name)
    return _without_codes(value, column, sql)


def _size(name: str, suffix: str, factor: float, sql: Dialect) -> tuple[str, str]:
    """The branch for a number that ends in `suffix`, rounded to thousandths as eout rounds it."""
    number = sql.as_number(f"trim(substr({name}, 1, length({name}) - {len(suffix)}))")
    return f"{name} LIKE '%{suffix}'", f"round({sql.number(factor)} * {number} * 1e3) / 1e3"


def _without_codes(value: str, column: ColumnType, sql: Dialect) -> str:
    """The value, or NULL where it is a code for "missing"."""
    for code in missing_codes(column):
        value = f"nullif({value}, {sql.number(code)})"
    return value


def _states(column: ColumnType, levels: Levels) -> dict[str, str]:
    """The state of every key that is not unseen."""
    states = dict(levels.states)
    states |= {word: levels.states.get(key, UNSEEN) for word, key in column.synonyms.items()}
    states |= dict.fromkeys(sorted(column.missing_keys), MISSING)
    return {key: state for key, state in states.items() if state != UNSEEN}


def _level(name: str, column: ColumnType, states: Mapping[str, str], sql: Dialect) -> str:
    spellings: dict[str, list[str]] = {name: []}
    numeric, coded = list[tuple[str, str]](), list[tuple[str, str]]()
    for key, state in states.items():
        forms = spellings.setdefault(name if state == key else sql.text(state), [])
        forms.append(sql.text(key))
        as_spelled = bool(column.codes) and state != MISSING
        if as_spelled and (
            column.codes == "exact" or (re.match(PADDED, key) and not column.digits)
        ):
            continue
        if is_number_key(key):
            (coded if as_spelled else numeric).append((sql.number(float(key)), sql.text(state)))
        others = [sql.text(other) for other in _other_spellings(key) if other not in states]
        spellings.setdefault(sql.text(state), []).extend(others)
    branches = [(among(name, forms), state) for state, forms in spellings.items() if forms]
    branches.append((f"{name} IS NULL", sql.text(MISSING)))
    # 1.0 and +1 are the level 1. So is 01, except among codes.
    padded = among(f"substr({name}, 1, 2)", [f"'0{digit}'" for digit in range(10)])
    other = case(coded, sql.text(UNSEEN), case([(padded, "NULL")], sql.as_number(name)))
    return case(branches, case(numeric, other, sql.as_number(name)))


def _other_spellings(key: str) -> list[str]:
    """A fraction with a decimal comma, or a day as a timestamp."""
    if re.fullmatch(r"-?\d+\.(\d{1,2}|\d{4,})", key):
        return [key.replace(".", ",")]
    return [f"{key} 00:00:00", f"{key}t00:00:00"] if _DAY_KEY.fullmatch(key) else []


def _other_letters(keys: Sequence[str]) -> dict[str, str]:
    """Characters that eout folds into those of these keys, but that lower() may leave alone."""
    changes = {}
    for key in (key for key in keys if not key.isascii()):
        east_asian = any(unicodedata.east_asian_width(char) == "W" for char in key)
        for char in key:
            capital = char.upper()
            if not char.isascii() and capital != char and capital.lower() == char:
                changes[capital] = char
            elif east_asian and "!" <= char <= "~":
                changes |= {chr(ord(form) + _FULL_WIDTH): char for form in (char, capital)}
    return changes
