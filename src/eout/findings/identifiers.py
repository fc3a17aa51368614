"""Identifier columns, which name rows or entities instead of describing them."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs.text import is_prose
from eout.findings.profiles import Block

Role = Literal["row_number", "id", "repeating_id", "grouping", "free_text"]
"""A `repeating_id` has few rows for each value; a `grouping` has enough to learn from."""

_PEOPLE = "patient|subject|participant|person|customer|client|user|member|student|employee"
_THINGS = "sample|row|serial|record|account|case|order|invoice|ticket|policy|phone|loan|session"
_ID_NAME = re.compile(
    rf"(?:.* )?(?:id|uuid|guid|identifier)|id .*|index|idx|key|no|nr|row|row ?names?|unnamed 0|#"
    rf"|(?:{_PEOPLE})|(?:{_PEOPLE}|{_THINGS}) ?(?:id|no|nr|num|number|code|key)"
    r"|.*(?:编号|編號|序号|序號)"
)


def has_id_name(name: str) -> bool:
    """Whether a name says that its column identifies something.

    >>> [has_id_name(name) for name in ("PassengerId", "user_id", "Sample No.", "acid", "paid")]
    [True, True, True, False, False]
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_ID_NAME.fullmatch(re.sub(r"[\s_.:-]+", " ", spaced).strip()))


def numeric_roles(block: Block, positions: Ints) -> Iterator[tuple[str, Role]]:
    """The ids among columns of numbers. `positions` are the rows' places in the file, rising."""
    whole = ~(np.floor(block.values) < block.values).any(axis=1)
    for index in np.flatnonzero(whole & (block.distinct >= 5)):
        name, values = block.names[index], block.values[index]
        distinct, filled = int(block.distinct[index]), int(block.filled[index])
        if distinct >= 0.85 * len(values):
            present = ~np.isnan(values)
            if role := _unnamed_role(name, values[present], positions[present], distinct):
                yield name, role
                continue
        if has_id_name(name) and (role := _named_role(distinct, filled)):
            yield name, role


def _unnamed_role(name: str, values: Floats, positions: Ints, distinct: int) -> Role | None:
    steps = np.diff(values)
    if np.array_equal(np.abs(steps), np.diff(positions)) and np.ptp(np.sign(steps)) == 0:
        return "row_number"
    span, rows = np.ptp(values) + 1, np.ptp(positions) + 1
    if distinct == len(values) >= 20:
        # These may be row numbers from before the table was filtered or sorted.
        if (steps > 0).all() and span <= 5 * rows:
            return "row_number"
        if span <= 1.25 * rows:
            return "id"
    # Without a header, a first column of long, mostly rising numbers is an id.
    if name == "x1" and distinct >= 50 and values.min() >= 10_000 and (steps >= 0).mean() > 0.75:
        return "id"
    return None


def _named_role(distinct: int, filled: int) -> Role | None:
    if distinct >= 0.9 * filled:
        return "id"
    if distinct < 10:
        return None
    return "repeating_id" if filled <= 10 * distinct else "grouping"


def repeating_ids(frame: pl.DataFrame) -> list[str]:
    """The columns, typed or not, that are named as ids but hold each id several times."""
    named = (column.drop_nulls() for column in frame if has_id_name(column.name))
    return [
        column.name
        for column in named
        if _named_role(column.n_unique(), len(column)) in ("repeating_id", "grouping")
    ]


def word_role(column: pl.Series, distinct: int, filled: int, *, is_text: bool) -> Role | None:
    """The role of a text column, if it is not a category to learn from."""
    if distinct >= 5 and has_id_name(column.name) and (role := _named_role(distinct, filled)):
        return role
    if not is_text and (distinct < 20 or filled > 20 * distinct):
        return None
    if is_text and is_prose(column):
        return "free_text"
    keys = column.drop_nulls()
    codes = (keys.str.contains(r"\d") & ~keys.str.contains(" ", literal=True)).sum() >= 0.9 * filled
    if not is_text:
        return "grouping" if codes else None
    if codes:
        return "id" if distinct >= 0.9 * filled else "repeating_id"
    return "id" if distinct >= 0.9 * filled else None
