"""Times of day and durations as seconds, with only the string functions that all databases have.

Each step takes one unit off the front of the text and adds it to a running total.
"""

from collections.abc import Mapping, Sequence

from eout.export.sql.dialects import Dialect
from eout.export.sql.layout import Subquery, case, identifier
from eout.table.typed.clocks import SECONDS, UNIT_WORDS
from eout.table.typed.types import ColumnType

_PURPOSE = "Times of day and durations become seconds, one unit at a time."


def clock_steps(
    columns: Sequence[ColumnType], names: Sequence[str], sql: Dialect
) -> tuple[list[Subquery], dict[str, str]]:
    """Steps that follow the tidied cells, which have `names`, and then each column's seconds."""
    stem = "clock"
    while any(stem in name.lower() for name in names):
        stem += "_"
    turns: list[dict[str, str]] = []
    seconds, carried = {}, list(names)
    for index, column in enumerate(columns):
        text, total, sign = identifier(column.name), f"{stem}{index}", f"{stem}{index}_sign"
        changes = _changes(text, total, sign, column.notation == "minutes", sql)
        turns = [a | b for a, b in zip(turns or [{}] * len(changes), changes, strict=True)]
        rest = case([("''", "0")], sql.as_number(text), text)
        seconds[text] = f"{total} + {sign} * {rest}"
        carried += [total, sign]
    kept = {name: name for name in carried}
    steps = [Subquery(f"clocks_{n}", _PURPOSE, kept | turn) for n, turn in enumerate(turns, 1)]
    return steps, seconds


def _changes(
    text: str, total: str, sign: str, minutes_first: bool, sql: Dialect
) -> list[dict[str, str]]:
    """What each step changes for one column."""

    def like(pattern: str) -> str:
        return f"{text} LIKE '{pattern}'"

    def replaced(changes: Mapping[str, str]) -> str:
        item = text
        for old, new in changes.items():
            item = f"replace({item}, '{old}', '{new}')"
        return item

    def taken(mark: str, factor: int, only: str = "") -> dict[str, str]:
        place = sql.position(text, mark)
        test = only or sql.holds(text, mark)
        amount = f"{sign} * {factor} * {sql.as_number(f'substr({text}, 1, {place} - 1)')}"
        return {
            text: case([(test, f"substr({text}, {place} + 1)")], text),
            total: f"{total} + {case([(test, amount)], '0')}",
        }

    words = [(word, unit) for unit, forms in UNIT_WORDS.items() for word in forms]
    marks = {"a.m.": "am", "p.m.": "pm", ", ": "", " ": "", ",": ".", "p0y0m": "p"}
    start = {text: replaced(marks), total: sql.double(0), sign: sql.double(1)}
    half = f"{like('%am')} OR {like('%pm')}"
    zeros = case([(like("%:%:%"), "''"), (like("%:%"), "':0'")], "':0:0'")
    hours = f"substr({text}, 1, length({text}) - 2) || {zeros}"
    noon = f"{case([(like('%pm'), '43200')], '0')} - {case([(like('12%'), '43200')], '0')}"
    months = f"{like('%p%m%t%')} OR ({like('%p%m%')} AND NOT {like('%t%')})"
    iso = [(months, "NULL"), (f"{like('p_%')} OR {like('-p_%')}", replaced({"p": "", "t": ""}))]
    short = f"{like('%:%')} AND NOT {like('%:%:%')}"
    as_minutes = short if minutes_first else f"{short} AND {like('%.%')}"
    return [
        start,
        {text: replaced(dict(words[:8]))},
        {text: replaced(dict(words[8:]))},
        {
            text: case([(half, hours), *iso], f"nullif({text}, '')"),
            total: case([(half, noon)], total),
        },
        # Before a clock, days have a sign of their own.
        taken("d", SECONDS["d"], only=like("%d%:%")),
        {
            text: case([(f"{like('-_%')} OR {like('+_%')}", f"substr({text}, 2)")], text),
            sign: case([(like("-%"), sql.double(-1))], sign),
        },
        {text: case([(as_minutes, f"'0:' || {text}"), (short, f"{text} || ':0'")], text)},
        *(taken(unit, factor) for unit, factor in SECONDS.items()),
        taken(":", SECONDS["h"]),
        taken(":", SECONDS["m"]),
    ]
