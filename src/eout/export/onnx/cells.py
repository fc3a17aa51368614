"""The graph's inputs, read as eout reads cells: as numbers, or as levels that training saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import isqrt
from operator import add, or_

import numpy as np
import polars as pl

from eout.export.columns import missing_codes
from eout.export.onnx.graph import Graph, Value
from eout.export.onnx.spellings import any_spelling, level_spellings, plain_spellings
from eout.features.inputs import Input
from eout.table.typed.types import ColumnType

# Beyond this many characters in a column's levels, their patterns leave out the rarest forms.
MOST_CHARACTERS_IN_FULL = 10_000
# RE2 limits the memory of one compiled pattern.
LONGEST_PATTERN = 50_000
# Keys are in lower case, so no level can be mistaken for this.
_UNSEEN = "UNSEEN"


@dataclass(frozen=True)
class Numbers:
    """[n, 1] doubles, which are NaN where the cell is missing."""

    values: Value


@dataclass(frozen=True)
class Levels:
    """`places` [n] says which of the typed `cells` each row holds."""

    places: Value
    cells: pl.Series


Cells = Numbers | Levels


def read(graph: Graph, column: ColumnType, inputs: Sequence[Input]) -> Cells:
    """Declares the column as an input of the graph. `inputs` are all that the model makes of it."""
    if column.kind in ("category", "text"):
        text = graph.input(column.name, object, "Text. An empty string is missing.")
        return _levels(text, column, known_levels(inputs))
    meaning = f"{_unit(column)}. NaN is missing."
    values = graph.input(column.name, float, meaning).as_column()
    tests = [values.op("Equal", code) for code in missing_codes(column).tolist()]
    return Numbers(reduce(or_, tests, values.op("IsInf")).choose(np.nan, values))


def known_levels(inputs: Sequence[Input]) -> list[str]:
    return sorted({key for entry in inputs for key in entry.known or ()})


def matched_in_full(keys: Sequence[str]) -> bool:
    return sum(map(len, keys)) <= MOST_CHARACTERS_IN_FULL


def _unit(column: ColumnType) -> str:
    if column.kind == "date":
        return "Days since 1970-01-01, with the time of day as a fraction"
    if column.is_clock:
        return "Seconds"
    if column.unit == "%":
        return "A share, so 0.05 for 5%"
    return "A number"


def _levels(text: Value, column: ColumnType, keys: Sequence[str]) -> Levels:
    """A level's place is written in two digits, and one pattern finds all the levels that share a
    digit. So a cell is matched about 2 sqrt(levels) times, and each level is spelled out twice."""
    rare = matched_in_full(keys)
    patterns = ["", *(level_spellings(key, column, rare=rare) for key in keys)]
    base, last = isqrt(len(keys)) + 1, len(patterns)
    low = [(patterns[digit::base], digit) for digit in range(1, base)]
    high = [(patterns[start : start + base], start) for start in range(base, last, base)]
    found = [_matches(text, own).choose(amount, 0) for own, amount in (*low, *high) if own]
    absent = _matches(text, [plain_spellings(key) for key in sorted(column.missing_keys)])
    places = absent.choose(last, reduce(add, found) if found else 0)
    return Levels(places, pl.Series(column.name, [_UNSEEN, *keys, None], pl.String))


def _matches(text: Value, patterns: Sequence[str]) -> Value:
    batches, size = list[list[str]]([[]]), 0
    for pattern in patterns:
        if batches[-1] and size + len(pattern) > LONGEST_PATTERN:
            batches.append([])
            size = 0
        batches[-1].append(pattern)
        size += len(pattern)
    return reduce(or_, (text.op("RegexFullMatch", pattern=any_spelling(own)) for own in batches))
