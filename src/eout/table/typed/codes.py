"""Cells that look like numbers but name something: codes, and lists of ticked boxes.

The functions here take a column's distinct cells, trimmed and in lower case, with their counts.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import polars as pl

from eout.table.labels import PADDED, Codes, as_text

LETTERED = r"^(?:[a-z]{1,4}[-._]?[0-9][0-9a-z.-]*|[0-9]+[a-df-z][0-9]*|[0-9]+(?:\.[0-9]+){2,})$"
"""Such as V10, E849.0, 4a or 1.2.10."""
BOXES = r"^[1-9][0-9]?(?:, ?[1-9][0-9]?)*$"
LONG_DIGITS = 16
"""A float cannot hold every whole number of this many digits."""
MOST_BOXES = 30
MOST_SPELLINGS = 50_000

_DIGITS = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_PADDED, _LETTERED, _BOXES = map(re.compile, (PADDED, LETTERED, BOXES))


class CodeStyle(NamedTuple):
    """The fields of a column's type that say how its codes are compared."""

    codes: Codes = ""
    digits: int = 0


def written(column: pl.Series) -> Counter[str]:
    """How often each spelling comes in a column, for the first `MOST_SPELLINGS` of them."""
    pairs: Iterable[tuple[str | None, int]]
    if len(column) <= 1000:
        pairs = Counter(as_text(column).to_list()).items()
    else:
        distinct = as_text(column.unique(maintain_order=True).head(MOST_SPELLINGS))
        pairs = zip(distinct.to_list(), column.unique_counts().to_list(), strict=False)
    counts: Counter[str] = Counter()
    for spelling, count in pairs:
        if spelling is not None:
            counts[spelling.strip().lower()] += count
    return counts


def are_codes(cells: Counter[str]) -> bool:
    """Whether a column that is mostly numbers holds codes, and not amounts.

    >>> are_codes(Counter(["02134", "10001"])), are_codes(Counter(["038.0", "041", "250.13"]))
    (True, True)
    >>> are_codes(Counter(["0012.50", "0130.00"])), are_codes(Counter([*"123456789", "07"]))
    (False, False)
    """
    numbers = {cell: count for cell, count in cells.items() if _DIGITS.fullmatch(cell)}
    total = sum(numbers.values())
    # A few negative numbers may be marks for no value; more are amounts.
    if not total or sum(bool(re.match(r"-[0-9]", cell)) for cell in cells) > 2:
        return False
    padded = sum(count for cell, count in numbers.items() if _PADDED.match(cell))
    lettered = sum(bool(re.fullmatch(r"[a-z][0-9]+(\.[0-9]+)?", cell)) for cell in cells)
    # Each of these signs alone could be a slip in a column of amounts.
    if lettered >= 3 or (lettered > 0) + (padded > 1) + _collide(numbers) >= 2:
        return True
    decimals = {len(cell.partition(".")[2]) for cell in numbers}
    if decimals != {0}:
        # Amounts that are padded to a fixed width also have a fixed number of decimals.
        return len(decimals) > 1 and padded >= max(2, 0.02 * total) and _one_width(numbers)
    if sum(count for cell, count in numbers.items() if len(cell) >= LONG_DIGITS) >= 0.9 * total:
        return True
    # Zero is the commonest of many counts and amounts, which old systems pad to a field's width.
    zeros = sum(count for cell, count in numbers.items() if not cell.strip("0"))
    small = sum(count for cell, count in numbers.items() if cell[0] == "0") - zeros
    if (
        len(numbers) > 10
        and zeros >= max(0.05, 3 / len(numbers)) * total
        and 2 * small > total - zeros
    ):
        return False
    width = _usual_width(numbers)
    return padded >= (1 if width > 2 else max(1 if width else 2, 0.05 * total))


def _usual_width(numbers: Collection[str]) -> int:
    """The number of characters, if all have the same; otherwise 0."""
    widths = set(map(len, numbers))
    return widths.pop() if len(widths) == 1 else 0


def _one_width(numbers: Collection[str]) -> bool:
    """Whether the padded ones are all padded to one width."""
    return _usual_width([cell.partition(".")[0] for cell in numbers if _PADDED.match(cell)]) > 0


def spelling_matters(cells: Iterable[str]) -> bool:
    """Whether the cells show that 250.1 and 250.10, or 38 and 38.0, may be different codes.

    >>> [spelling_matters(cells) for cells in (["250.1", "v10"], ["1.1", "1.10"], ["1", "1.0"])]
    [True, True, False]
    """
    cells = set(cells)
    pointed = [cell for cell in cells if "." in cell and _DIGITS.fullmatch(cell)]
    if not pointed:
        return False
    return _collide(pointed) or any(map(_PADDED.match, pointed)) or any(map(_LETTERED.match, cells))


def _collide(numbers: Iterable[str]) -> bool:
    """Whether two of these distinct numbers differ only in zeros after a fraction."""
    trimmed = [cell.rstrip("0") for cell in numbers if "." in cell]
    fractions = [cell for cell in trimmed if not cell.endswith(".")]
    return len(set(fractions)) < len(fractions)


def code_style(cells: Collection[str], *, declared: bool) -> CodeStyle:
    """How to compare the cells of a column of categories. The user may have `declared` it one.

    >>> code_style(["02134", "10001"], declared=False), code_style(["1", "1.0"], declared=False)
    (CodeStyle(codes='padded', digits=5), CodeStyle(codes='', digits=0))
    """
    if spelling_matters(cells):
        return CodeStyle("exact")
    numbers = [cell for cell in cells if _DIGITS.fullmatch(cell)]
    lettered = bool(numbers) and any(map(_LETTERED.match, cells))
    if any(map(_PADDED.match, numbers)):
        fixed = not lettered and not declared and all(map(str.isdigit, numbers))
        return CodeStyle("padded", _usual_width(numbers) if fixed else 0)
    return CodeStyle("padded" if lettered or (declared and numbers) else "")


def shared_style(truth: pl.Series, others: Iterable[pl.Series], *, declared: bool) -> CodeStyle:
    """One way to compare the labels in a column of truth and in columns of predictions."""
    labels = written(truth)
    styles = [code_style(cells, declared=declared) for cells in (labels, *map(written, others))]
    numbered = all(re.fullmatch(r"[1-9][0-9]*(\.0+)?|0(\.0+)?|\D*", cell) for cell in labels)
    # Where the truth is plain whole numbers, an odd prediction does not part 1 from 1.0.
    if any(style.codes == "exact" for style in styles) and not numbered:
        return CodeStyle("exact")
    widths = {style.digits for style in styles if style.codes}
    if not widths:
        return CodeStyle()
    return CodeStyle("padded", widths.pop() if len(widths) == 1 else 0)


def ticked_boxes(cells: Counter[str]) -> Literal["surely", "perhaps", "no"]:
    """Whether cells such as 2,5 list the boxes that were ticked, going by the column alone.

    >>> [ticked_boxes(Counter(cells.split())) for cells in ("1 1,2,5", "1 2,5", "1 2,75")]
    ['surely', 'perhaps', 'no']
    """
    if any(re.search(r"[0-9],[0-9]", cell) and not _BOXES.match(cell) for cell in cells):
        return "no"
    answers = [[int(box) for box in cell.split(",")] for cell in cells if _BOXES.match(cell)]
    lists = [boxes for boxes in answers if len(boxes) > 1]
    if not lists or any(len(set(boxes)) < len(boxes) for boxes in lists):
        return "no"
    if any(len(boxes) > 2 for boxes in lists) or any(", " in c and _BOXES.match(c) for c in cells):
        return "surely"
    if max(map(max, lists)) > MOST_BOXES:
        return "no"
    # Among many decimals, the digits after the mark would sometimes be the smaller number.
    firsts, seconds = ({boxes[place] for boxes in lists} for place in (0, 1))
    rising = all(first < second for first, second in lists)
    varied = len(lists) >= 6 and len(firsts) > 2 and len(seconds) > 2
    alone = {boxes[0] for boxes in answers if len(boxes) == 1}
    return "surely" if rising and varied and max(seconds) in alone else "perhaps"
