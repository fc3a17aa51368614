"""A column's values as its owner would write them."""

from eout.table.typed.dates import moment_of
from eout.table.typed.types import ColumnType
from eout.text import figure

LONGEST_NAME = 80


def cut(name: str, limit: int = LONGEST_NAME) -> str:
    """Long names often differ only at the end, so the middle is cut.

    >>> cut("answer to the twelfth question, part b", 20)
    'answer to the…part b'
    """
    tail = limit // 3
    return name if len(name) <= limit else f"{name[: limit - tail - 1]}…{name[-tail:]}"


def value_of(number: float, column: ColumnType, digits: int = 4) -> str:
    """A number with its unit, or the date for a count of days since 1970."""
    if column.kind != "date":
        gap = "" if column.unit in ("", "%") else " "
        return f"{figure(number, digits)}{gap}{column.unit}"
    moment = moment_of(number)
    return moment.date().isoformat() if digits < 6 else moment.isoformat(" ", "minutes")


def signed(number: float) -> str:
    """
    >>> signed(0.12345), signed(-2), signed(0)
    ('+0.123', '−2', '0')
    """
    return ("+" if number > 0 else "−" if number < 0 else "") + figure(abs(number))
