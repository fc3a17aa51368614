"""What follows the numbers in a column: one unit, or sizes such as 200k and 19M."""

from collections.abc import Mapping
from typing import Literal

import polars as pl

Size = Literal["size", "bytes"]

FACTORS: dict[str, dict[str, float]] = {
    "size": {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12},
    "bytes": {"b": 1.0}
    | {letter + end: 1e3**power for power, letter in enumerate("kmgt", 1) for end in ("", "b")}
    | {letter + "ib": 1024.0**power for power, letter in enumerate("kmgt", 1)},
}
"""What each suffix multiplies its number by, in each notation."""

_SUFFIX = (
    r"[\d)](?: ([\p{L}°][\p{L}°/]{0,11}[23]?)"
    r"|(%|°[cf]?|[kmμ]?g|[kcmμn]m|ml|lbs?|oz|ft|ms|min|[km]?hz|kwh?|[kmgt]i?b)|([kmbt]|[mb]n))$"
)
_NO_UNIT = "*"
"""Marks a suffix that can only be a size. As a unit, the b of 12b would swallow codes."""


def suffixes(text: pl.Series, keys: pl.Series) -> pl.Series:
    """The unit, percent sign or size that follows a number in each cell, or null.

    >>> cells = pl.Series(["5 kg", "19M", "1.8m", "$2m", "five"])
    >>> suffixes(cells, cells.str.to_lowercase()).to_list()
    ['kg', '*M', '*m', '*M', None]
    """
    found = keys.str.replace(" %", "%", literal=True).str.extract_groups(_SUFFIX).struct.unnest()
    millions = (pl.nth(2) == "m") & pl.lit(text.str.contains(r"M\s*$|\p{Sc}"))
    size = _NO_UNIT + pl.when(millions).then(pl.lit("M")).otherwise(pl.nth(2))
    return found.select(pl.coalesce(pl.nth(0), pl.nth(1), size)).to_series()


def spelled(suffix: str) -> str:
    """A suffix as it stands in a cell's key."""
    return suffix.removeprefix(_NO_UNIT).lower()


def unit_forms(unit: str) -> tuple[str, ...]:
    """A unit in the plural and in the singular.

    >>> unit_forms("years"), unit_forms("lb"), unit_forms("ms")
    (('years', 'year'), ('lbs', 'lb'), ('ms',))
    """
    stem = unit.removesuffix("s")
    return (stem + "s", stem) if len(stem) > 1 and stem.isalpha() else (unit,)


def usual_unit(counts: Mapping[str, int]) -> str:
    """The unit of at least four in five of the cells that have a suffix, if there is one."""
    units = [suffix for suffix in sorted(counts) if not suffix.startswith(_NO_UNIT)]
    unit = max(units, key=lambda suffix: counts[suffix], default="")
    share = sum(counts.get(form, 0) for form in unit_forms(unit))
    return unit if share >= 0.8 * sum(counts[suffix] for suffix in units) else ""


def size_notation(counts: Mapping[str, int]) -> Size | None:
    """Whether the suffixes in a column multiply its numbers.

    >>> [size_notation(dict.fromkeys(given.split(), 1)) for given in ("*k *M", "kb mb", "mb", "*m")]
    ['size', 'bytes', None, None]
    """
    letters = set(map(spelled, counts))
    sized = not {"*k", "*M", "*mn", "*bn"}.isdisjoint(counts) or {"k", "m"} <= letters
    in_bytes = letters.intersection(FACTORS["bytes"])
    named = in_bytes.difference(FACTORS["size"], "g")
    notation: Size
    if (named and len(in_bytes) > 1) or (sized and "g" in letters):
        notation = "bytes"
    elif sized:
        notation = "size"
    else:
        return None
    own = sum(count for suffix, count in counts.items() if spelled(suffix) in FACTORS[notation])
    return notation if 2 * own > sum(counts.values()) else None
