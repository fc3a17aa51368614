"""Options that take a count, which may be written 1e12 or 2^20."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from cyclopts import Parameter, Token

from eout.errors import InputError
from eout.text import quoted

MOST_DIGITS = 4000


def count_in(text: str, option: str) -> int:
    """A whole number as people write large ones.

    >>> [count_in(text, "--n") for text in ("1e3", "10,000", "2^10")]
    [1000, 10000, 1024]
    """
    plain = text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text
    if power := re.fullmatch(r"(\d{1,9})\^(\d{1,5})", plain):
        base, exponent = map(int, power.groups())
        if base.bit_length() * exponent < 100 * MOST_DIGITS and base**exponent < 10**MOST_DIGITS:
            return int(base**exponent)
    try:
        number = Decimal(plain)
        if number.is_finite() and abs(number.adjusted()) < MOST_DIGITS and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise InputError(
        f"{option} {quoted(text)} is not a whole number below 1e{MOST_DIGITS}, "
        "such as 500, 1e12 or 2^20."
    )


def _count(_: Any, tokens: Sequence[Token]) -> int:
    return count_in(tokens[0].value, str(tokens[0].keyword))


Count = Annotated[int, Parameter(converter=_count)]
MaybeCount = Annotated[int | None, Parameter(converter=_count)]
