"""Checks on the numbers that the formulas take. Standard library only."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from eout.errors import InputError
from eout.text import did_you_mean, figure, quoted

# Far beyond any real table, and small enough that its square is still a float.
LARGEST = 10**100


def _shown(value: object) -> str:
    if isinstance(value, int) and abs(value) >= 10**18:
        return f"a number of {math.floor(math.log10(abs(value))) + 1:,} digits"
    return str(value) if isinstance(value, Real) else quoted(value)


def whole(name: str, value: object, least: int = 1, most: int | None = LARGEST) -> int:
    """`value` as an int. A float such as 1e12 will do."""
    number = None
    if isinstance(value, Integral):
        number = int(value)
    elif isinstance(value, Real) and float(value).is_integer():
        number = int(float(value))
    if number is None or isinstance(value, bool) or number < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {_shown(value)}.")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {figure(most)}, not {_shown(value)}.")
    return number


def real(name: str, value: object, least: float, most: float, ends: str = "[]") -> float:
    """`value` as a float in an interval, whose `ends` are written as in mathematics."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = math.inf if isinstance(value, int) and abs(value) > LARGEST else float(value)
        above = number >= least if ends[0] == "[" else number > least
        below = number <= most if ends[1] == "]" else number < most
        if above and below:
            return number
    lower = f"{'at least' if ends[0] == '[' else 'above'} {least:g}"
    upper = f"{'at most' if ends[1] == ']' else 'below'} {most:g}"
    raise InputError(f"{name} must be {lower} and {upper}, not {_shown(value)}.")


def tolerance(epsilon: object) -> float:
    """A gap between two error rates."""
    return real("epsilon", epsilon, 0, 1, "(]")


def risk(delta: object) -> float:
    """The probability that a statement may fail."""
    return real("delta", delta, 0, 1, "()")


def choice(name: str, value: object, choices: Collection[str]) -> str:
    """`value`, which must be one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {quoted(value)}. {did_you_mean(str(value), choices)}")
    return value
