"""Pieces of sentences, so that every message words numbers and names the same way."""

import difflib
import math
import re
import shlex
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

WIDTH = 100

_OPTION_WITH_NAME = re.compile(r"""--[a-z-]+[ =](?:"[^"]*"|\$?'[^']*')+""")


def printable(text: str) -> str:
    """A user's text with control characters spelled out, so that a terminal cannot obey them.

    >>> print(printable("a\\x1b[2Jb"))
    a\\x1b[2Jb
    """
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char
        for char in text
    )


def quoted(text: object, limit: int = 80) -> str:
    """A user's name or value in quotes, on one line, cut to `limit` characters."""
    shown = str(text)
    return '"' + printable(shown if len(shown) <= limit else shown[: limit - 3] + "...") + '"'


def suggested(flag: str, value: object) -> str:
    """An option with a user's name or value, in full and quoted so that a shell passes it on.

    >>> print(suggested("--drop", "body mass"), suggested("--drop", "$ paid"))
    --drop "body mass" --drop '$ paid'
    >>> print(suggested("--keep", "-x"), suggested("--keep", "a\\x1bb"))
    --keep="-x" --keep $'a\\x1bb'
    """
    text = str(value)
    if printable(text) != text:
        pieces = (c if c.isprintable() and c not in "\\'!" else _escaped(c) for c in text)
        word = f"$'{''.join(pieces)}'"
    elif re.search(r'["$`\\!]', text):
        word = shlex.quote(text)
    else:
        word = f'"{text}"'  # Windows shells read double quotes too.
    return f"{flag}{'=' if text.startswith('-') else ' '}{word}"


def _escaped(char: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in char.encode(errors="replace"))


def wrapped(text: str, lead: str = "") -> str:
    """Text in lines for a terminal: the first begins with `lead`, and the others line up.

    A `suggested` option stays on one line, so that it can be copied.
    """
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH
    return textwrap.fill(
        _OPTION_WITH_NAME.sub(lambda found: found[0].replace(" ", "\0"), printable(text)),
        min(max(columns, 40), WIDTH),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def capitalised(text: str) -> str:
    """The start of a sentence. Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def lowered(sentence: str) -> str:
    """A sentence that is to continue another one."""
    return sentence[:1].lower() + sentence[1:]


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """The first few items, and how many are left out. There may be a larger `total` of them.

    >>> listed(["a", "b", "c"], most=2)
    'a, b and 1 more'
    >>> listed(["a", "b"], total=1000)
    'a, b and 998 more'
    """
    shown = items[:most]
    more = (len(items) if total is None else total) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the choices."""
    known = list(choices)
    close = difflib.get_close_matches(name, known, n=1)
    if close:
        return f"Did you mean {quoted(close[0])}?"
    return f"Choose from {listed([quoted(choice) for choice in known], most=15)}."


def figure(value: float, digits: int = 3, *, up: bool = False, down: bool = False) -> str:
    """A number to `digits` significant digits. Limits are rounded outward, `up` or `down`.

    >>> figure(0.55512), figure(0.55512, up=True), figure(12345.6, up=True), figure(0.25, up=True)
    ('0.555', '0.556', '12,346', '0.25')
    """
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    plain = 1e-5 <= abs(value) < 1e15
    if plain:
        places = max(places, 0)
    shown = round(value, places)
    if (up and shown < value) or (down and shown > value):
        shown = round(shown + math.copysign(10.0**-places, value - shown), places)
    if not plain:
        return f"{shown:.{digits}g}"
    text = f"{shown:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def percent(share: float, *, up: bool = False, down: bool = False) -> str:
    """A share in percent, to one decimal, or to two significant digits below 1%.

    >>> percent(0.1765, up=True), percent(0.13768), percent(0.000312, up=True), percent(0.95)
    ('17.7%', '13.8%', '0.032%', '95%')
    """
    value = float(f"{100 * share:.14g}")
    return figure(value, 2 if abs(value) < 10 else 3, up=up, down=down) + "%"


def exact_percent(share: float) -> str:
    """A share that the user chose, such as a confidence, with none of its digits lost.

    >>> exact_percent(0.95), exact_percent(0.99999)
    ('95%', '99.999%')
    """
    return f"{100 * share:.15g}%"
