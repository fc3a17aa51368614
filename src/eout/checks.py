"""Checks of the numbers that users give as options."""

import math
from numbers import Integral
from typing import Any

from eout.errors import InputError


def as_number(value: Any) -> float:
    """The value as a float. Anything that is no number becomes NaN, which fails every check."""
    try:
        return math.nan if isinstance(value, bool | str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def non_negative(value: Any, name: str) -> float:
    """An option's value, which must be a finite number of 0 or more."""
    if not 0 <= as_number(value) < math.inf:
        raise InputError(f"{name} must be a finite number of 0 or more, not {value!r}.")
    return float(value)


def check_whole(value: Any, name: str, least: int, above: int = 2**31) -> None:
    """Refuse an option that is not a whole number from `least` to below `above`."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and least <= int(value) < above):
        too_large = isinstance(value, Integral) and int(value) >= above
        allowed = f"of at most {above - 1:,}" if too_large else f"of {least} or more"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")


def check_confidence(confidence: float, name: str = "--confidence") -> float:
    """Refuse a confidence that is not strictly between 0 and 1; return delta, 1 - confidence."""
    if not 0 < 1 - as_number(confidence) < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return 1 - float(confidence)
