"""Where the table starts among the first rows of a file or a sheet, and which row names it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from eout.errors import InputError
from eout.results import Finding
from eout.table.headers import RowUnderHeader, is_tags, joined_names
from eout.table.missing import MISSING_AMONG_NUMBERS
from eout.table.names import distinct_names, name_key
from eout.table.typed.dates import DATE_SHAPE
from eout.text import counted, listed, quoted

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 60
MOST_NOTE_ROWS = 4
MOST_JUDGED_COLUMNS = 200
COMMENT_MARKS = ("#", "%", "//", "```")

_NUMBER = re.compile(
    r"[-+−(]*(?:[$€£¥₹] ?)?[-−]?[.,]?\d++(?:[.,'’]\d++|\s\d{3})*+\.?(?:e[-+]?\d+)?\s?[%$€£¥]?[-)]?"
    r"|[-+]?inf|(?:-?\d+ days?,? )?[-+]?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?"
    r"|-?p(?:\d+d)?t(?:[\d.]+[hms])+",
    re.IGNORECASE,
)
_TRUTHS = ("true", "false")
_DATE = re.compile(DATE_SHAPE)


@dataclass(frozen=True)
class Record:
    """A record that is not blank, with the lines where it starts and ends."""

    line: int
    end: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith(COMMENT_MARKS)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def reach(self) -> int:
        """The number of cells up to the last one that is filled."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)


@dataclass(frozen=True)
class Expected:
    """What a model knows of the table it was trained on, which helps with a file of few rows."""

    names: frozenset[str]
    has_header: bool
    width: int
    decimal_comma: bool
    codes: frozenset[str] = frozenset()
    """The columns whose cells must stay as they are written."""


@dataclass(frozen=True)
class TableStart:
    """The header, if there is one, and the line where the data starts."""

    header: list[str] | None
    first_line: int
    findings: tuple[Finding, ...]


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a truth value rather than a name."""
    return _shape(cell) not in ("word", "missing")


def _is_word(cell: str) -> bool:
    return _shape(cell) == "word"


@lru_cache(maxsize=4096)
def _shape(cell: str) -> str:
    if _DATE.match(cell):
        return "date"
    if _NUMBER.fullmatch(cell):
        return "number"
    key = cell.lower()
    return "missing" if key in MISSING_AMONG_NUMBERS else "truth" if key in _TRUTHS else "word"


def find_start(
    rows: Sequence[Record],
    width: int,
    name: str,
    *,
    header: bool | None,
    pinned: bool,
    expected: Expected | None,
) -> TableStart:
    """Tell titles, header and units from data. If `pinned`, the user has skipped the titles."""
    if not rows:
        raise InputError(f"{name} is empty: it holds no rows. Check how it was saved.")
    grid = _Grid(rows, width)
    start = 0 if pinned else grid.first_of_table()
    top, findings, joined = None, [], None
    if header is not False:
        most = 1 if pinned else MOST_TITLE_ROWS
        top = grid.row_of_names(expected, most) if expected else None
        top = grid.row_above_tags() if top is None and not pinned else top
        top = grid.row_of_words(most) if top is None else top
        if top is None and (header or grid.stands_apart(start, expected)):
            top = start
        if top is None and grid.is_numbered(start):
            top = start
            message = (
                f"Line {rows[start].line} of {name} holds numbers in order, and was taken for the "
                "header. If it is data, give --no-header."
            )
            findings.append(Finding("header_guessed", None, message))
        if not pinned and (found := grid.header_of_two_rows(top, start, expected)):
            top, joined = found
    findings += _titles(rows[: start if top is None else top], name)
    if top is None:
        return TableStart(None, rows[start].line, tuple(findings))
    names, first = joined or list(rows[top].cells), top + (2 if joined else 1)
    if joined:
        example = next((one for one in joined if ": " in one), joined[0])
        message = (
            f"Lines {rows[top].line} and {rows[top + 1].line} of {name} were joined into one "
            f"header, as in {quoted(example, 60)}. If the second is data, give --skip-rows "
            f"{rows[top].line - 1}; if it is the header, --skip-rows {rows[top + 1].line - 1}."
        )
        findings.append(Finding("header_guessed", None, message))
    notes = [] if pinned else rows[first : grid.end_of_notes(first)]
    if notes:
        lines = f"line{'s' if len(notes) > 1 else ''} {listed([str(row.line) for row in notes])}"
        message = (
            f"Skipped {lines} of {name}, with units, questions or notes on the columns. To read "
            f"from there as data, give --skip-rows {rows[top].line - 1}; if line {notes[0].line} "
            f"is the header, --skip-rows {notes[0].line - 1}."
        )
        findings.append(Finding("skipped_rows", None, message))
    names[0] = re.sub(r"^# (?!of )", "", names[0])
    return TableStart(names, rows[first + len(notes) - 1].end + 1, tuple(findings))


def _titles(above: Sequence[Record], name: str) -> list[Finding]:
    titles = [row for row in above if not row.is_comment]
    if not titles:
        return []
    message = (
        f"Skipped {counted(len(titles), 'row')} above the table in {name}, starting with "
        f"{quoted(next(filter(None, titles[0].cells)), 40)}. "
        "To say where the table starts, give --skip-rows."
    )
    return [Finding("skipped_rows", None, message)]


class _Grid:
    """The first rows, and which columns hold values further down."""

    def __init__(self, rows: Sequence[Record], width: int) -> None:
        self.rows, self.width = rows, width
        half = MOST_JUDGED_COLUMNS // 2
        self.judged = sorted({*range(min(half, width)), *range(max(0, width - half), width)})
        body = [row for row in rows if self.fits(row)]
        body = body[min(len(body) // 2, MOST_TITLE_ROWS) :]
        self.reach = max((row.reach for row in body), default=width)
        self.usual = sorted(row.filled for row in body)[len(body) // 2] if body else width
        self.typed: dict[int, set[str]] = {}
        for column in self.judged:
            shapes = Counter(_shape(row.cells[column]) for row in body)
            if shapes.total() - shapes["missing"] > 2 * shapes["word"]:
                self.typed[column] = set(shapes) - {"word", "missing"}

    def fits(self, row: Record) -> bool:
        return row.reach <= self.width <= len(row.cells)

    def _could_head(self, row: Record) -> bool:
        if row.is_comment:
            return row.filled > 1 and row.reach == self.reach
        return self.fits(row) or (row.filled > 1 and 2 * row.filled > self.reach)

    def _tally(self, row: Record) -> tuple[int, int]:
        """How many words, and how many values, a row has in the columns of values."""
        shapes = {c: _shape(row.cells[c]) for c in self.typed if c < len(row.cells)}
        # A date above numbers names their column.
        values = sum(shape in self.typed[column] for column, shape in shapes.items())
        return sum(shape != "missing" for shape in shapes.values()) - values, values

    def first_of_table(self) -> int:
        """The first row that is no title or comment, going by its shape alone."""
        for index, row in enumerate(self.rows[:MOST_TITLE_ROWS]):
            if row.is_comment and (not self.fits(row) or row.cells[0].startswith("# ")):
                continue
            words, values = self._tally(row)
            filled = row.filled + (row.cells[0] == "" and row.reach == self.reach)
            full = filled >= min(self.usual, max(2, 0.6 * self.usual))
            if (values and not words) or (full and self._could_head(row)):
                return index
        return 0

    def row_of_names(self, expected: Expected, most: int) -> int | None:
        """The row that holds most of the names that a model knows."""
        counts = [
            len(expected.names.intersection(name_key(c) for c in row.cells if not is_value(c)))
            for row in self.rows[: min(most, 3 if self.width > 1000 else most)]
        ]
        best = counts.index(max(counts))
        if expected.has_header and 2 * counts[best] > len(expected.names):
            return best if best == 0 or self._could_head(self.rows[best]) else None
        return None

    def row_of_words(self, most: int) -> int | None:
        """The row that best names the columns of values, with no data above it."""
        best, top, fullest = None, None, 0
        for index, row in enumerate(self.rows[:most]):
            words, values = self._tally(row)
            if words and self._could_head(row) and (row.filled > fullest or not values):
                if row.filled == 1 < self.usual and (len(self.typed) > 1 or self.usual > 2):
                    continue
                score = (
                    self.fits(row),
                    len(set(row.cells) - {""}) - 2 * values,
                    not row.is_comment,
                    not self._before_gap(row),
                )
                if (best is None or score > best) and not self._recurs(index, share=0.99):
                    best, top = score, index
            elif values and self.fits(row) and not row.is_comment:
                fullest = max(fullest, row.filled)
                if row.filled >= self.usual and (self.usual > 2 or not self._is_setting(row)):
                    break
        return top

    def _is_setting(self, row: Record) -> bool:
        """Such as `Exported:,2024-05-01`, which a table of two columns could take for data."""
        return row.cells[0].endswith(":") or self._before_gap(row)

    def _before_gap(self, row: Record) -> bool:
        following = next((other for other in self.rows if other.line > row.end), row)
        return following.line > row.end + 1

    def _recurs(self, index: int, share: float) -> bool:
        """Whether more than a share of a row's words come again further down their columns."""
        row, below = self.rows[index], self.rows[index + 1 :]
        below = [other for other in below if other.cells != row.cells and self.fits(other)]
        columns = [c for c in self.judged if c < len(row.cells) and _is_word(row.cells[c])]
        again = sum(any(other.cells[c] == row.cells[c] for other in below) for c in columns)
        return again > share * len(columns)

    def stands_apart(self, index: int, expected: Expected | None) -> bool:
        """In a table of words alone, whether a row is a header: its words never recur."""
        row = self.rows[index]
        valued = self._tally(row)[1] or {"number", "date"}.intersection(map(_shape, row.cells))
        if valued or (expected and not expected.has_header):
            return False
        return any(map(_is_word, row.cells)) and not self._recurs(index, share=0.3)

    def is_numbered(self, index: int) -> bool:
        """Whether a row names columns by numbers in order: 0, 1, 2, or years, or wavelengths."""
        rows = [self._numbers(row) for row in self.rows[index : index + 20]]
        names, below = rows[0], rows[1:]
        if len(names) < 2 or not below or not _rises(names):
            return False
        if sum(map(_rises, below)) > len(below) / 2 and len(names) > 2:
            return False
        steps = {after - before for before, after in pairwise(names)}
        if steps == {1} and 1900 < names[0] < 2100:
            return not any(1900 < row[0] < 2100 for row in below if row)
        if steps == {1} and names[0] == 0:
            return len(names) > 3 or all(any(value % 1 for value in row) for row in below)
        return len(names) >= 10

    def _numbers(self, row: Record) -> list[float]:
        cells = [row.cells[column] for column in self.typed if column < len(row.cells)]
        return [float(cell) for cell in cells if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)]

    def _tags(self, start: int, stop: int) -> int | None:
        rows = enumerate(self.rows[start:stop], start)
        return next((i for i, row in rows if is_tags(row.cells[:MOST_JUDGED_COLUMNS])), None)

    def row_above_tags(self) -> int | None:
        """In a survey with a row of import tags, the names, which stand above the questions."""
        tags = self._tags(1, MOST_TITLE_ROWS)
        if tags is None:
            return None
        return (
            tags - 2
            if tags > 1 and self.rows[tags - 2].reach == self.rows[tags].reach
            else tags - 1
        )

    def _under_header(self, index: int) -> RowUnderHeader | None:
        """A row that could belong to the header, since it has no value in the columns of values."""
        row = self.rows[index]
        if not self.fits(row) or row.is_comment or self._tally(row)[1]:
            return None
        below = [other.cells for other in self.rows[index + 1 :] if self.fits(other)]
        worded = {column for column in self.typed if _is_word(row.cells[column])}
        return RowUnderHeader(row.cells, below, self.judged, worded)

    def header_of_two_rows(
        self, top: int | None, start: int, expected: Expected | None
    ) -> tuple[int, list[str]] | None:
        """The row of headings at or near `top`, and the names that it makes with the next row."""
        if expected and not expected.has_header:
            return None
        near = range(start - 2, start + 1) if top is None else range(top - 1, top + 1)
        for index in (index for index in near if 0 <= index < len(self.rows) - 1):
            upper, alone = self.rows[index], self.rows[index if top is None else top].cells
            if expected:
                # A model's names show how its table was read, however few rows follow here.
                both = joined_names(upper.cells, self.rows[index + 1].cells)
                with_both, with_one = _known(both, expected), _known(alone, expected)
                if with_both > max(with_one, _known(upper.cells, expected)):
                    return index, both
                if with_both < with_one:
                    continue
            if self._before_gap(upper) or not self._under_header(index):
                continue
            lower = self._under_header(index + 1)
            if lower and (names := lower.joined_with(upper.cells)):
                return index, names
        return None

    def end_of_notes(self, first: int) -> int:
        """The first row of data, at or after row `first`, which follows the header."""
        tags = self._tags(first, first + 2)
        end = first if tags is None else tags + 1
        while end < min(first + MOST_NOTE_ROWS, len(self.rows)):
            row = self._under_header(end)
            if not (self._is_units(end) or (row and row.is_note())):
                break
            end += 1
        return end

    def _is_units(self, index: int) -> bool:
        """Whether the row below the header has words, and no values, in the columns of values."""
        if index + 1 >= len(self.rows) or self.rows[index].is_comment:
            return False
        row = self.rows[index]
        words, values = self._tally(row)
        in_typed = sum(bool(row.cells[c]) for c in self.typed if c < len(row.cells))
        alone = words > 0 and in_typed == row.filled < self.usual
        return not values and (words > 1 or alone) and not self._recurs(index, share=0)


def _known(header: Sequence[str], expected: Expected) -> int:
    """How many of a model's columns a header names."""
    names = map(name_key, distinct_names(header))
    return len(expected.names.intersection(names))


def _rises(numbers: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(numbers))
