"""The first steps of the query: from a row's cells, of any type, to numbers and known levels."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import SOURCE, Subquery, among, case, identifier
from eout.features.inputs import LevelInput, blocks, encode, numbers
from eout.model.model import Model
from eout.table.labels import EXACT_BELOW
from eout.table.typed.dates import parse_dates
from eout.table.typed.types import ColumnType

# Keys are in lower case, so no level can be mistaken for these.
RARE, MISSING, UNSEEN = "RARE", "MISSING", "UNSEEN"
_NUMBER_KEY = re.compile(r"-?[0-9]+(\.[0-9]+)?(e-[0-9]+)?")
_DAY_KEY = re.compile(r"\d{4}-\d\d-\d\d")
_FULL_WIDTH = 0xFEE0


class Levels:
    """What the query calls each key of one column: the key itself, RARE, MISSING or UNSEEN."""

    def __init__(self, inputs: Sequence[LevelInput]) -> None:
        pooled = set.intersection(*(set(entry.rare) for entry in inputs))
        keys = (key for entry in inputs for key in (*entry.levels, *entry.rare))
        self.states = {key: RARE if key in pooled else key for key in keys}
        examples = {state: key for key, state in self.states.items()}
        cells: dict[str, str | None] = {**examples, MISSING: None, UNSEEN: UNSEEN}
        self.names, column = list(cells), pl.Series(list(cells.values()), dtype=pl.String)
        # For each input, the block of numbers that each of `names` becomes: (names, width).
        self.blocks = {one: encode([one], column.to_frame(one.column)) for one in inputs}


def levels_of(model: Model) -> dict[str, Levels]:
    inputs: dict[str, list[LevelInput]] = {}
    for entry in (entry for part in model.parts for entry in part.inputs):
        if isinstance(entry, LevelInput):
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
            inputs[name] = _level(name, states, sql)
        elif column.kind == "date":
            tidy[name], inputs[name] = sql.tidy(sql.in_iso_form(cell)), _days(name, column, sql)
        else:
            tidy[name], respelled[name] = sql.tidy_number(cell), _without_marks(name, column, sql)
            inputs[name] = _number(name, column, sql, flag=column.name in flags)
    steps = [Subquery("cells", "The row's cells, trimmed and in lower case.", tidy)]
    for turn in range(max(map(len, respelled.values()), default=0)):
        changed = {name: items[turn] for name, items in respelled.items() if turn < len(items)}
        purpose = "Capitals beyond A to Z, full-width characters, units and decimal commas."
        steps.append(Subquery(f"respelled_{turn + 1}", purpose, {x: x for x in tidy} | changed))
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
        if not entry.indicators and len(block) == 1 + entry.missing
        if 0 <= part.predictor.centre[block[0]] <= 1
    }


def _without_marks(name: str, column: ColumnType, sql: Dialect) -> list[str]:
    """Removes decimal commas and units from text only: SQLite rounds numbers cast to text."""
    changes = []
    if column.decimal == ",":
        changes.append((",", f"replace(replace({name}, '.', ''), ',', '.')"))
    if column.unit == "%":
        changes.append(("%", f"replace(replace({name}, ' %', '%'), '%', 'e-2')"))
    elif column.unit:
        changes.append((column.unit, f"trim(replace({name}, {sql.text(column.unit)}, ''))"))
    return [case([(sql.holds(name, mark), bare)], name) for mark, bare in changes]


def _number(name: str, column: ColumnType, sql: Dialect, *, flag: bool) -> str:
    value = sql.as_number(name)
    if flag:
        value = case([("'true'", "1"), ("'false'", "0")], value, name)
    return _without(value, column.missing_numbers, sql)


def _days(name: str, column: ColumnType, sql: Dialect) -> str:
    codes = numbers(parse_dates(pl.Series(column.missing, dtype=pl.String), column.order or "dmy"))
    return _without(sql.as_days(name), codes, sql)


def _without(value: str, codes: Floats, sql: Dialect) -> str:
    """The value, or NULL where it is a code for "missing"."""
    for code in codes[np.isfinite(codes)]:
        value = f"nullif({value}, {sql.number(code)})"
    return value


def _states(column: ColumnType, levels: Levels) -> dict[str, str]:
    """The state of every key that is not unseen."""
    states = dict(levels.states)
    states |= {word: levels.states.get(key, UNSEEN) for word, key in column.synonyms.items()}
    states |= dict.fromkeys(sorted(column.missing_keys), MISSING)
    return {key: state for key, state in states.items() if state != UNSEEN}


def _level(name: str, states: Mapping[str, str], sql: Dialect) -> str:
    spellings: dict[str, list[str]] = {name: []}
    numeric = []
    for key, state in states.items():
        forms = spellings.setdefault(name if state == key else sql.text(state), [])
        forms.append(sql.text(key))
        if _NUMBER_KEY.fullmatch(key) and abs(float(key)) < EXACT_BELOW:
            numeric.append((sql.number(float(key)), sql.text(state)))
        others = [sql.text(other) for other in _other_spellings(key) if other not in states]
        spellings.setdefault(sql.text(state), []).extend(others)
    branches = [(among(name, forms), state) for state, forms in spellings.items() if forms]
    branches.append((f"{name} IS NULL", sql.text(MISSING)))
    # 1.0, 01 and +1 are the level 1.
    return case(branches, case(numeric, sql.text(UNSEEN), sql.as_number(name)))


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
