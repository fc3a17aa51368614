"""Regular expressions, in RE2's syntax, for the cells that eout reads as one level.

ONNX cannot normalise text, and its lower-casing depends on the server's locale. So the rule of
`table.labels` is turned round: a key becomes a pattern that matches each of its spellings.

These spellings are not matched, and count as unseen levels:

- a number with an exponent, such as `1e0` for `1`;
- a character that stands for several letters, where it is only part of a longer such run;
- variants beyond the Basic Multilingual Plane, such as mathematical bold letters;
- rare forms such as a superscript digit, where a column's levels have very many characters in all.
"""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import cache

import polars as pl

from eout.export.columns import is_number_key
from eout.table.labels import PADDED, canonical, folded
from eout.table.typed.types import ColumnType


@cache
def _sources() -> dict[str, str]:
    """For each text, the characters of the Basic Multilingual Plane that fold to it."""
    characters = [chr(code) for code in range(2**16) if not 0xD800 <= code < 0xE000]
    # The bars keep a space from being trimmed.
    images = folded(pl.Series([f"|{char}|" for char in characters])).str.slice(1).str.head(-1)
    sources: defaultdict[str, str] = defaultdict(str)
    for char, image in zip(characters, images, strict=True):
        sources[image] += char if image != char else ""
    return {image: chars for image, chars in sources.items() if chars}


@cache
def _pieces() -> re.Pattern[str]:
    """Cuts a key into characters, and into runs that one character can stand for, as ⅲ for iii."""
    runs = [image for image in _sources() if len(image) > 1 and " " not in image]
    return re.compile("|".join([*map(re.escape, sorted(runs, key=len, reverse=True)), "."]), re.S)


def _any_of(chars: str) -> str:
    plain = (c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in dict.fromkeys(chars))
    return f"[{''.join(plain)}]"


@cache
def _space() -> str:
    return _any_of(" " + _sources()[" "])


@cache
def _piece(text: str, rare: bool) -> str:
    """Without the `rare` forms, an ASCII character may only change its case or its width."""
    if text == " ":
        return f"{_space()}+"
    others = _sources().get(text, "")
    if text.isascii() and not rare:
        others = "".join(c for c in others if c.isascii() or "！" <= c <= "～")
    if len(text) > 1:
        apart = "".join(_piece(char, rare) for char in text)
        return f"(?:{apart}|{_any_of(others)})" if others else apart
    # A capital sigma folds to one of two letters by its place in the word. See `_words`.
    whole = _any_of(text + (others.replace("Σ", "") if text == "σ" else others))
    decomposed = unicodedata.normalize("NFD", text)
    if decomposed == text:
        return whole
    return f"(?:{whole}|{''.join(_piece(char, rare) for char in decomposed)})"


def _words(key: str, rare: bool) -> str:
    patterns = []
    for found in _pieces().finditer(key):
        pattern = _piece(found[0], rare)
        if found[0] in "σς" and f"{key[: found.start()]}Σ{key[found.end() :]}".lower() == key:
            pattern = f"(?:{pattern}|Σ)"
        patterns.append(pattern)
    return "".join(patterns)


def _number(key: str, rare: bool, *, zeros: bool) -> str:
    """The number with a plus, trailing zeros or a decimal comma. Without `zeros`, a cell that
    starts with a needless 0 is another level."""
    zero, plus, minus, point, comma = (_piece(char, rare) for char in "0+-.,")
    whole, _, fraction = format(abs(Decimal(key)), "f").partition(".")
    sign = f"(?:{plus}|{minus})" if key == "0" else plus
    start = f"{sign}?{zero}*" if zeros else f"(?:{sign}{zero}*)?"
    if key.startswith("-"):
        start = f"{minus}{zero}*"
    before, after = _words(whole, rare), _words(fraction, rare)
    # Three digits after a comma may be thousands, so such a cell is no number.
    counts = [n for n in range(4) if len(fraction) + n not in (0, 3)]
    padding = "|".join([*(f"{zero}{{{n}}}" for n in counts), f"{zero}{{4,}}"])
    ends = [f"{point}{after}{zero}*", f"{comma}{after}(?:{padding})"]
    forms = [f"{before}(?:{'|'.join(ends)}){'' if fraction else '?'}"]
    if whole == "0":
        forms.append(f"{point}{after}{zero}{'*' if fraction else '+'}")
    exponent = f"|{_words(key, rare)}" if "e" in key else ""
    return f"(?:{start}(?:{'|'.join(forms)}){exponent})"


def plain_spellings(key: str, *, rare: bool = True) -> str:
    """The cells, once trimmed, whose `canonical` form is this key."""
    return _number(key, rare, zeros=True) if is_number_key(key) else _words(key, rare)


def level_spellings(key: str, column: ColumnType, *, rare: bool = True) -> str:
    """The cells, once trimmed, that are this level of the column."""
    if not column.codes:
        words = [word for word, own in column.synonyms.items() if own == key] or [key]
        return "|".join(plain_spellings(word, rare=rare) for word in words)
    if column.codes == "exact" or not is_number_key(key):
        return _words(key, rare)
    if not re.match(PADDED, key):
        return _number(key, rare, zeros=False)
    # A code that has lost its zeros gets them back, if all the codes have one width.
    restored = key.isdigit() and len(key) == column.digits
    bare = [_number(canonical(key), rare, zeros=False)] if restored else []
    return "|".join([_words(key, rare), *bare])


def any_spelling(patterns: list[str]) -> str:
    """Matches a whole cell that is one of these, with any spaces around it."""
    return f"{_space()}*(?:{'|'.join(patterns)}){_space()}*"
