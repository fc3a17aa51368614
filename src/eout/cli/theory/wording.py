"""How the theory commands write numbers of any size, and lay out their answers."""

import math
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from eout.cli.output import say
from eout.text import figure, wrapped

DIGITS = 4
MOST_JSON_DIGITS = 4000  # Python reads no longer integers


def count(number: int, rounding: str | None = None) -> str:
    """A whole number in full, or to four digits if it is long.

    >>> count(1234567), count(2**100)
    ('1,234,567', 'about 1.268e+30')
    """
    if number < 10**21:
        return f"{number:,}"
    short = Context(DIGITS, rounding, Emax=MAX_EMAX).normalize(Decimal(number))
    return f"{'' if rounding or short == number else 'about '}{short:e}"


def count_between(lower: int, upper: int) -> str:
    """A count that is only bounded, with its ends rounded outward."""
    return f"from {count(lower, ROUND_FLOOR)} to {count(upper, ROUND_CEILING)}"


def json_count(number: int) -> int | str:
    """A count for JSON: exact, or as text to 17 digits where a reader would refuse it."""
    return number if number < 10**MOST_JSON_DIGITS else f"{Decimal(number):.16e}"


def without_curves(result: object) -> dict[str, object]:
    """A result's fields for JSON, less the arrays that only its picture needs."""
    return {key: value for key, value in vars(result).items() if not hasattr(value, "shape")}


def from_log(log: float) -> str:
    """The limit whose natural logarithm this is, rounded up.

    >>> from_log(0), from_log(-2e6), from_log(1e40)
    ('1', '1.087e-868589', 'exp(1e+40)')
    """
    if abs(log) < 700:
        return figure(float(f"{math.exp(log):.13g}"), DIGITS, up=True)
    if abs(log) > 1e10:  # the logarithm's own digits no longer fix those of the number
        return f"exp({log:.10g})"
    power = Context(DIGITS + 6, Emin=MIN_EMIN, Emax=MAX_EMAX).exp(Decimal(log))
    return f"{Context(DIGITS, ROUND_CEILING, MIN_EMIN, MAX_EMAX).plus(power):e}"


def limit(value: float) -> str:
    """A limit on an error rate or a gap: rounded up, and called vacuous from 1 on."""
    return figure(value, DIGITS, up=True) + (" (vacuous)" if value >= 1 else "")


def chance(log: float) -> str:
    """The same for a limit on a probability, from its logarithm."""
    return from_log(log) + (" (vacuous)" if log >= 0 else "")


def surely(delta: float) -> str:
    """1 - delta, never rounded.

    >>> surely(0.05), surely(1e-300)
    ('With 95% confidence', 'With confidence 1 - 1e-300')
    """
    if delta < 1e-6:
        return f"With confidence 1 - {delta!r}"
    return f"With {(100 - 100 * Decimal(repr(delta))).normalize():f}% confidence"


def weights(values: Iterable[float], short: bool = True) -> str:
    """Weights, w0 first: to eight digits, or in full where rounding could undo a thin margin."""
    return ", ".join(f"{value + 0.0:.{8 if short else 17}g}" for value in values)


def facts(pairs: Sequence[tuple[str, str]]) -> str:
    """Named facts, one under another."""
    width = max(len(name) for name, _ in pairs) + 5
    return "\n".join(wrapped(text, f"  {name}".ljust(width)) for name, text in pairs)


def table(rows: Sequence[Sequence[str]], words: int = 0) -> str:
    """Columns under their heads: the first `words` of them flush left, the numbers flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligned = (
        [f"{cell:{'<' if i < words else '>'}{widths[i]}}" for i, cell in enumerate(row)]
        for row in rows
    )
    return "\n".join(("  " + "   ".join(cells)).rstrip() for cells in aligned)


def answer(headline: str, *blocks: str) -> None:
    """Print the answer first, then the details."""
    say("\n\n".join([wrapped(headline), *filter(None, blocks)]))
