"""Deciding each column's kind and style from the clues in its cells."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.labels import truth_pair
from eout.table.missing import MISSING_AMONG_NUMBERS, word_rules
from eout.table.typed.clocks import Clock, clock_notation, parse_seconds
from eout.table.typed.clues import Clues, sample
from eout.table.typed.codes import CodeStyle, are_codes, code_style, ticked_boxes, written
from eout.table.typed.numbers import parse_numbers
from eout.text import quoted

FEW_VALUES = 10


def kind_of(seen: Clues) -> str:
    """Whether text cells are numbers, dates, categories or free text."""
    if _holds_numbers(seen):
        return "number"
    if seen.filled == 0:
        return "category"
    if seen.dates >= 0.8 * seen.filled or seen.dates == seen.filled - 1 > 1:
        return "date"
    return _kind_of_words(seen)


def _kind_of_words(seen: Clues) -> str:
    share = seen.distinct / seen.filled
    sentences = seen.words >= 4 * seen.filled and seen.distinct >= 8 and share > 0.15
    if sentences or (seen.distinct > 20 and share > 0.5) or (seen.distinct >= 8 and share == 1):
        return "text"
    return "category"


def _holds_numbers(seen: Clues) -> bool:
    strays = seen.filled - seen.numbers
    if strays == 0:
        # A column that holds only "none" and "unknown" is categorical.
        return seen.filled > 0 or sum(key.isalpha() and len(key) > 3 for key in seen.keys) < 2
    if seen.distinct_numbers <= FEW_VALUES:
        # In 0, 1, 2, "3+" the odd one is a level, unless it is very rare.
        words = [key for key in seen.keys if key not in MISSING_AMONG_NUMBERS]
        if seen.unit and seen.other_units <= 0.1 * seen.filled:
            strays -= seen.other_units
        return strays <= max(1, 0.02 * seen.filled) < seen.numbers and not truth_pair(words)
    # Such as "<0.1" or "refused": the same few words may stand in for many numbers.
    few_words = seen.distinct - seen.distinct_numbers <= 3
    return seen.numbers >= (0.5 if few_words else 0.8) * seen.filled


def _agreed(choices: Iterable[str | None]) -> str | None:
    made = set(choices) - {None}
    return made.pop() if len(made) == 1 else None


def _own_decimal(seen: Clues) -> str | None:
    if seen.only_comma > seen.only_point:
        return ","
    return "." if seen.only_point else None


def _own_order(seen: Clues) -> str | None:
    if seen.only_mdy > seen.only_dmy:
        return "mdy"
    return "dmy" if seen.only_dmy else None


class Styles:
    """How each column is written: by the options, its own cells, or else the other columns."""

    def __init__(self, cells: Cells, clues: Mapping[str, Clues]) -> None:
        self._cells = cells
        self._clues = clues
        self._boxes = {
            name: verdict
            for name, seen in clues.items()
            if seen.boxes >= 0.9 * seen.filled
            and seen.numbers - seen.only_comma < seen.filled
            and (verdict := ticked_boxes(self._written(name))) != "no"
        }
        if not (cells.options.decimal == "." if cells.options.decimal else "." in self._marks()):
            # Semicolons separate cells where the comma is the decimal mark.
            commas = cells.options.decimal == "," or cells.form.get("separator") == ";"
            self._boxes = {
                name: verdict
                for name, verdict in self._boxes.items()
                if verdict == "surely"
                or (not commas and sum(map(str.isdigit, self._written(name))) > 1)
            }
        marks = self._marks()
        self._decimal, self._commas = _agreed(marks), "," in marks
        self._order = _agreed(
            _own_order(seen) for seen in clues.values() if seen.dates >= 0.8 * seen.filled
        )

    def _marks(self) -> set[str | None]:
        """The decimal marks that the columns of numbers show."""
        return {
            _own_decimal(seen)
            for name, seen in self._clues.items()
            if seen.numbers >= 0.8 * seen.filled and name not in self._boxes
        }

    def _written(self, name: str) -> Counter[str]:
        return written(sample(self._cells.frame.get_column(name)))

    def kind(self, name: str) -> str:
        """Whether a column holds numbers, dates, categories or free text."""
        column, seen = self._cells.frame.get_column(name), self._clues.get(name)
        if seen is None:
            return "number" if column.dtype.is_numeric() else "date"
        if self.holds_codes(name) or self.holds_boxes(name):
            return _kind_of_words(seen)
        return "number" if self.clock(name) else kind_of(seen)

    def holds_codes(self, name: str) -> bool:
        """Whether a column that could be read as numbers holds codes."""
        seen = self._clues.get(name, Clues())
        plain = not (seen.unit or seen.size or seen.only_comma or seen.either_comma)
        return bool(
            plain and seen.coded and _holds_numbers(seen) and are_codes(self._written(name))
        )

    def holds_boxes(self, name: str) -> bool:
        """Whether cells such as 2,5 are ticked boxes, by themselves or beside decimal points."""
        verdict = self._boxes.get(name)
        points = (self._cells.options.decimal or self._decimal) == "."
        return verdict == "surely" or (verdict is not None and points)

    def clock(self, name: str) -> Clock | None:
        """The notation of a column of times of day or of durations."""
        seen = self._clues.get(name, Clues())
        if not seen.clocks or seen.clocks + seen.numbers < seen.filled / 2:
            return None
        counts = self._written(name)
        text, weights = pl.Series(list(counts)), np.array(list(counts.values()))
        notation = clock_notation(text)
        if notation is None:
            return None
        timed = np.isfinite(parse_seconds(text, notation))
        plain = np.isfinite(values := parse_numbers(text, "."))
        # "5 min" and "2 hours" are counted in their own unit, where that is the column's.
        single = text.str.contains(r"^-?[0-9.]+ ?[a-z]+$").to_numpy()
        united = seen.unit not in ("", "am", "pm") or seen.size
        if united and single[timed].all() and _holds_numbers(seen):
            return None
        read = timed | (plain if notation == "minutes" else values == 0)
        as_seconds = replace(
            seen, numbers=int(weights[read].sum()), distinct_numbers=int(read.sum()), other_units=0
        )
        return (
            notation if _holds_numbers(as_seconds) and seen.numbers <= as_seconds.numbers else None
        )

    def number(self, name: str, trained: str | None = None) -> dict[str, Any]:
        """The decimal mark in a number's type. `trained` is the one that a model saw."""
        seen = self._clues.get(name, Clues())
        decimal = self._cells.options.decimal or _own_decimal(seen) or self._decimal
        commas = self._cells.form.get("separator") == ","
        if decimal is None and trained == "," and (seen.either_comma or not commas):
            return {"decimal": ",", "guessed": bool(seen.either_comma or seen.either_point)}
        if decimal is None and 0 < seen.either_comma == seen.numbers and not (trained and commas):
            raise InputError(
                f"{self._cells.name}, column {quoted(name)}: the comma in {quoted(seen.example)} "
                "may mark thousands or decimals, and no other cell shows which. "
                "Give --decimal . for thousands, or --decimal , for decimals."
            )
        return {"decimal": decimal or ".", "guessed": decimal is None and seen.either_comma > 0}

    def may_hold_boxes(self, name: str) -> bool:
        """Whether nothing in the table shows that cells such as 2,5 are decimals."""
        return name in self._boxes and not self._commas and name not in self._cells.numeric

    def notation(self, name: str) -> dict[str, Any]:
        """The unit and the notation in a number's type."""
        seen = self._clues.get(name, Clues())
        if clock := "duration" if name in self._cells.durations else self.clock(name):
            return {"notation": clock, "unit": "seconds"}
        if seen.size:
            return {"notation": seen.size, "unit": "bytes" if seen.size == "bytes" else ""}
        return {"unit": seen.unit}

    def codes(self, name: str, *, declared: bool) -> CodeStyle:
        """How the cells of a column of categories are compared. All its cells are looked at."""
        column, seen = self._cells.frame.get_column(name), self._clues.get(name)
        if self.holds_boxes(name) or (declared and self.may_hold_boxes(name)):
            return CodeStyle("exact")
        if seen is None:
            return CodeStyle("padded" if declared and column.dtype.is_numeric() else "")
        return code_style(written(column), declared=declared) if seen.numbers else CodeStyle()

    def date(self, name: str, trained: str | None = None) -> dict[str, Any]:
        """The fields of a date's type. `trained` is the order that a model saw."""
        seen = self._clues.get(name, Clues())
        order = self._cells.options.date_order or _own_order(seen) or self._order
        if order is None and seen.either_order:
            return {"order": trained or "dmy", "guessed": True}
        return {"order": order, "guessed": False}


def level_rules(seen: Clues, *, declared: bool) -> tuple[list[str], list[str], tuple[str, ...]]:
    """For categories: further missing keys, keys that are not missing, and false and true."""
    more, levels = word_rules(seen.keys, declared=declared)
    if seen.distinct > FEW_VALUES or declared:
        return more, levels, ()
    words = [key for key in seen.keys if key not in MISSING_AMONG_NUMBERS]
    return more, levels, truth_pair(words) or ()
