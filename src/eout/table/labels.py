"""The key under which several spellings are one level or one label.

Saved models hold these keys, so the rule is part of the model format:

1. Normalise to Unicode NFKC, put in lower case, trim, and make each run of spaces one space.
2. Write a number below 1e15 in its shortest form: `+1`, `01`, `1.0`, `1,0` and `1e0` are `1`.

For ordinary words that is SQL's `lower(trim(x))`. In a column of codes, `code_keys` leaves out the
second step for some cells or for all.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.table.long_form import by_distinct

EXACT_BELOW = 1e15
"""Longer runs of digits are codes that a float could confuse, and are compared as text."""

PADDED = r"^0[0-9]"
"""How a number with leading zeros starts."""

Codes = Literal["", "padded", "exact"]
"""Which numbers keep their spelling as their key: none, those with leading zeros, or all."""

Keyer = Callable[[pl.Series], pl.Series]

_FALSE_AND_TRUE = (
    ("false", "true"),
    ("no", "yes"),
    ("f", "t"),
    ("n", "y"),
    ("0", "1"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
)
FALSE_KEYS = frozenset(pair[0] for pair in _FALSE_AND_TRUE)
TRUE_KEYS = frozenset(pair[1] for pair in _FALSE_AND_TRUE)


@lru_cache(maxsize=4096)
def canonical(text: str) -> str:
    """The key of one spelling.

    >>> [canonical(text) for text in (" Yes", "TRUE", "New  York", "+1", "1.0", "2,50", "1,000")]
    ['yes', 'true', 'new york', '1', '1', '2.5', '1,000']
    """
    return str(_text_keys(pl.Series([text.encode(errors="replace").decode()]))[0])


def canonical_series(values: pl.Series) -> pl.Series:
    """The key of every value, whatever the dtype. Nulls and NaN are null."""
    if values.dtype == pl.Float64:
        return by_distinct(values.fill_nan(None), _number_keys)
    if values.dtype.is_integer():
        return values.cast(pl.String)
    return by_distinct(as_text(values), _text_keys)


def code_keys(values: pl.Series, codes: Codes, digits: int = 0) -> pl.Series:
    """The keys in a column of codes. Whole numbers of fewer than `digits` get their zeros back.

    >>> cells = pl.Series(["007", "7.0", "250.10"])
    >>> code_keys(cells, "padded").to_list(), code_keys(cells, "exact").to_list()
    (['007', '7', '250.1'], ['007', '7.0', '250.10'])
    """
    spelled = folded(as_text(values))
    keys = spelled if codes == "exact" else _by_value(spelled)
    if digits:
        keys = keys.str.zfill(digits).zip_with(keys.str.contains(r"^[0-9]+$"), keys)
    if codes != "padded" or not (padded := spelled.str.contains(PADDED)).any():
        return keys
    return spelled.zip_with(padded, keys)


def as_text(values: pl.Series) -> pl.Series:
    """Values of any dtype as a file would spell them."""
    if values.dtype == pl.String:
        return values
    if values.dtype == pl.Float64:
        return canonical_series(values)
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String)
    if values.dtype == pl.Datetime:
        return values.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if values.dtype == pl.Time:
        return values.dt.to_string("%H:%M:%S%.f")
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        items = [None if item is None or item != item else str(item) for item in values.to_list()]
        return pl.Series(values.name, items, dtype=pl.String)
    return values.cast(pl.String)


def folded(text: pl.Series) -> pl.Series:
    """Step 1 of the rule: text without its case, odd spaces and invisible marks."""
    # Most columns are printable ASCII with single spaces, and one test saves three passes.
    if text.str.contains(r"^(?:[!-~]+ )*[!-~]+$").all():
        return text.str.to_lowercase()
    lower = text.str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_all(r"[\s\x00\u200b\ufeff]+", " ").str.strip_chars(" ")


def _text_keys(text: pl.Series) -> pl.Series:
    return _by_value(folded(text))


def _by_value(keys: pl.Series) -> pl.Series:
    """Step 2 of the rule."""
    if not keys.str.contains(r"^[-+.0-9]").any():
        return keys
    # Three digits after a comma may be thousands, so such a cell stays text.
    pointed = keys.str.replace(r"^([+-]?\d+),(\d{1,2}|\d{4,})$", "${1}.${2}")
    numbers = pointed.cast(pl.Float64, strict=False)
    exact = np.flatnonzero(np.abs(numbers.to_numpy()) < EXACT_BELOW)
    return keys.clone().scatter(exact, _number_keys(numbers.gather(exact))) if len(exact) else keys


def _number_keys(numbers: pl.Series) -> pl.Series:
    values = numbers.to_numpy()
    whole = (np.abs(values) < 2.0**63) & (values == np.floor(values))
    keys = pl.Series(np.where(whole, values, 0).astype(np.int64)).cast(pl.String)
    rest = np.flatnonzero(~whole)
    return keys.scatter(rest, list(map(repr, values[rest].tolist()))) if len(rest) else keys


def truth_pair(keys: list[str]) -> tuple[str, str] | None:
    """The first false and the first true key, if a column holds just such words.

    >>> truth_pair(["yes", "n", "no"]), truth_pair(["f", "n", "y"])
    (('n', 'yes'), None)
    """
    false = [key for key in keys if key in FALSE_KEYS]
    true = [key for key in keys if key in TRUE_KEYS]
    if not false or not true or len(false) + len(true) < len(keys):
        return None
    pair = false[0], true[0]
    # Single letters are often codes for something else.
    if all(len(key) == 1 for key in keys) and (len(keys) > 2 or pair not in _FALSE_AND_TRUE):
        return None
    return pair


def spelling_counts(values: pl.Series, keys: Keyer = _text_keys) -> pl.DataFrame:
    """Each distinct `spelling`, with its `key` and `count`; the commonest come first."""
    counts = values.drop_nulls().alias("spelling").value_counts(name="count")
    spelled = as_text(counts["spelling"])
    return (
        counts.with_columns(spelling=spelled, key=keys(spelled))
        .drop_nulls()
        .sort(["count", "spelling"], descending=[True, False])
    )


def spellings(column: pl.Series, keys: Keyer = _text_keys) -> dict[str, str]:
    """The commonest spelling, trimmed, of each key in a column."""
    commonest = spelling_counts(column, keys).unique("key", keep="first", maintain_order=True)
    return dict(zip(commonest["key"], commonest["spelling"].str.strip_chars(), strict=True))


def codes_of(keys: pl.Series, classes: Sequence[str]) -> Array:
    """Each key's position among `classes`; -1 for any other, and for none."""
    codes = keys.cast(pl.Enum(classes), strict=False).to_physical()
    return codes.cast(pl.Int64).fill_null(-1).to_numpy()
