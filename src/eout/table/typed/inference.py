"""Deciding each column's kind and style from the clues in its cells."""

from collections.abc import Iterable, Mapping
from typing import Any

from eout.errors import InputError
from eout.table.cells import Cells
from eout.table.labels import truth_pair
from eout.table.missing import MISSING_AMONG_NUMBERS, word_rules
from eout.table.typed.clues import Clues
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
        self._decimal = _agreed(
            _own_decimal(seen) for seen in clues.values() if seen.numbers >= 0.8 * seen.filled
        )
        self._order = _agreed(
            _own_order(seen) for seen in clues.values() if seen.dates >= 0.8 * seen.filled
        )

    def number(self, name: str, trained: str | None = None) -> dict[str, Any]:
        """The fields of a number's type. `trained` is the decimal mark that a model saw."""
        seen = self._clues.get(name, Clues())
        decimal = self._cells.options.decimal or _own_decimal(seen) or self._decimal
        commas = self._cells.form.get("separator") == ","
        if decimal is None and trained == "," and (seen.either_comma or not commas):
            guessed = bool(seen.either_comma or seen.either_point)
            return {"decimal": ",", "unit": seen.unit, "guessed": guessed}
        if decimal is None and 0 < seen.either_comma == seen.numbers and not (trained and commas):
            raise InputError(
                f"{self._cells.name}, column {quoted(name)}: the comma in {quoted(seen.example)} "
                "may mark thousands or decimals, and no other cell shows which. "
                "Give --decimal . for thousands, or --decimal , for decimals."
            )
        guessed = decimal is None and seen.either_comma > 0
        return {"decimal": decimal or ".", "unit": seen.unit, "guessed": guessed}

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
