"""Headers of several rows, as survey tools and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_TAG = re.compile(r"""\{\s*["']ImportId["']""")
_DASHES = re.compile(r"[-–—=_]+|[\[(][-–—]?[\])]")
_QUESTION = re.compile(r"\w[ \w].*[?？]")
_PLACEHOLDERS = frozenset({"response", "open-ended response"})
"""What SurveyMonkey writes under a question that has no sub-questions."""


def is_tags(cells: Sequence[str]) -> bool:
    """Whether a row holds the import tags that Qualtrics writes under its question texts."""
    return 2 * sum(bool(_TAG.match(cell)) for cell in cells) > len(cells) - cells.count("")


def _is_dash(cell: str) -> bool:
    return bool(_DASHES.fullmatch(cell))


@dataclass(frozen=True)
class RowUnderHeader:
    """A row that has no number or date where the rows `below` it have them.

    Of the `judged` columns, it has words in `worded`, which hold numbers or dates further down.
    """

    cells: Sequence[str]
    below: Sequence[Sequence[str]]
    judged: Sequence[int]
    worded: Collection[int]

    def _column(self, column: int) -> Counter[str]:
        return Counter(row[column] for row in self.below)

    @property
    def _filled(self) -> list[int]:
        return [column for column in self.judged if self.cells[column]]

    @property
    def _has_gap(self) -> bool:
        """Whether it leaves a column empty that every other row fills, such as an id."""
        empty = (column for column in self.judged if not self.cells[column])
        return len(self.below) >= 5 and any("" not in self._column(column) for column in empty)

    def _is_odd(self, column: int) -> bool:
        """Whether a cell is a word among numbers, or a new one where a few answers repeat."""
        answers = self._column(column)
        del answers[""]
        few = len(answers) <= 10 and answers.total() >= max(10, 3 * len(answers))
        return column in self.worded or (few and self.cells[column] not in answers)

    def is_note(self) -> bool:
        """Whether it describes the columns, with dashes, one repeated word or question texts."""
        filled = self._filled
        if not filled or not self.below or len(self.cells) < 2:
            return False
        words = [column for column in filled if not _is_dash(self.cells[column])]
        words = words[1:] if words and self.cells[0].lower() in ("unit", "units") else words
        if not words:
            return not any(all(map(_is_dash, filter(None, row))) for row in self.below)
        if any(self.cells[column] in self._column(column) for column in filled):
            return False
        if len(words) < len(filled) and all(column in self.worded for column in words):
            return True
        odd = [column for column in words if self._is_odd(column)]
        repeated = len({self.cells[column] for column in words}) == 1 < len(words)
        if repeated and (odd or self.cells[words[0]].lower() in _PLACEHOLDERS):
            return True
        asks = any(_QUESTION.search(self.cells[column]) for column in odd)
        return asks or len(odd) + self._has_gap >= 3

    def joined_with(self, upper: Sequence[str]) -> list[str] | None:
        """The names, if the row above has headings and this one has their sub-questions."""
        lower = self.cells
        used = [pair for pair in zip(upper, lower, strict=False) if any(pair)]
        if not any(lower) or sum(map(bool, upper)) < 2 or upper[0].endswith(":"):
            return None
        # Either row may name the columns well enough by itself.
        if any(_names_all(row) for row in zip(*used, strict=True)):
            return None
        first = next(column for column, cell in enumerate(lower) if cell)
        if first and not upper[first]:
            return None
        marked = not _PLACEHOLDERS.isdisjoint(map(str.lower, lower))
        odd = sum(map(self._is_odd, self._filled))
        if not (marked or len(self.worded) > 1 or odd + self._has_gap >= 2 or self._names_boxes):
            return None
        names = joined_names(upper, lower)
        return names if len(set(names)) >= max(len(set(upper)), len(set(lower))) else None

    @property
    def _names_boxes(self) -> bool:
        """Whether the row has a gap, and the only answer in several columns is its cell there."""
        boxes = sum(set(self._column(c)) == {"", self.cells[c]} for c in self._filled)
        return boxes > 1 and self._has_gap


def _names_all(cells: Sequence[str]) -> bool:
    named = {cell for cell in cells if cell and cell.lower() not in _PLACEHOLDERS}
    return len(named) == len(cells)


def joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A name for each column, from its heading and what stands under it.

    >>> joined_names(["Id", "Age", "Rate", ""], ["", "Response", "Price", "Speed"])
    ['Id', 'Age', 'Rate: Price', 'Rate: Speed']
    """
    pairs, repeats = list(zip(upper, lower, strict=False)), Counter(lower)
    headings, heading = [], ""
    for above, below in pairs:
        heading = above or (heading if below else "")
        headings.append(heading)
    spans = Counter(headings)
    names = []
    for heading, (_, below) in zip(headings, pairs, strict=True):
        idle = below.lower() in _PLACEHOLDERS or (spans[heading] == 1 < repeats[below])
        parts = [heading] if heading and (idle or below == heading) else [heading, below]
        names.append(": ".join(filter(None, parts)))
    return names
