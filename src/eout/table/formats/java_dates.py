"""Dates in a pattern of Java's SimpleDateFormat, which is how ARFF declares them."""

import re

import polars as pl

FIRST_YEAR = 1950
"""Two-digit years lie in the century from here. Java's own century moves with today's date."""

_FIELDS = {
    "y": "%Y",
    "yy": "%y",
    "Y": "%Y",
    "YY": "%y",
    "d": "%d",
    "D": "%j",
    "E": "%A",
    "a": "%p",
    "M": "%m",
    "MM": "%m",
    "MMM": "%B",
    "MMMM": "%B",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%3f",
    "z": "%Z",
    "Z": "%#z",
    "X": "%#z",
}


def strftime_pattern(java: str) -> str | None:
    """The same pattern for Polars, or None if it has a field that Polars lacks.

    >>> strftime_pattern("yyyy-MM-dd'T'HH:mm"), strftime_pattern("d MMM ''yy")
    ('%Y-%m-%dT%H:%M', "%d %B '%y")
    """
    pieces = []
    for found in re.finditer(r"'((?:[^']|'')+)'|(')'|([A-Za-z])\3*|.", java):
        if not found[3]:
            pieces.append((found[1] or found[2] or found[0]).replace("''", "'").replace("%", "%%"))
        elif field := _FIELDS.get(found[0], _FIELDS.get(found[3])):
            pieces.append(field)
        else:
            return None
    return "".join(pieces)


def parse_dates(cells: pl.Series, java: str) -> pl.Series:
    """The cells as times in UTC, and null where they do not fit the pattern."""
    pattern, nothing = strftime_pattern(java), cells.clear(len(cells)).cast(pl.Datetime("us"))
    if pattern is None:
        return nothing
    fields = set(re.findall("%(.)", pattern))
    if "d" in fields and fields.isdisjoint("mB"):
        return nothing  # The writer took mm, which is minutes, for months.
    if "I" in fields and "p" not in fields:
        pattern = pattern.replace("%I", "%H")
    # Java fills in the fields that a pattern leaves out, and Polars needs them.
    for field, others, default in [
        ("Y", "y", "1970"),
        ("m", "Bj", "1"),
        ("d", "j", "1"),
        ("H", "I", "0"),
        ("M", "", "0"),
    ]:
        if fields.isdisjoint(field + others):
            pattern, cells = f"{pattern} |%{field}", cells + f" |{default}"
    try:
        times = cells.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        return nothing
    times = times.dt.replace_time_zone(None)
    if "y" not in fields:
        return times
    late = (times.dt.year() >= FIRST_YEAR + 100).fill_null(False)
    return times.dt.offset_by("-100y").zip_with(late, times)
