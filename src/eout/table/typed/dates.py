"""Dates and times as people write them, read as microseconds without a time zone."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.table.labels import folded
from eout.table.long_form import by_distinct

DATETIME = pl.Datetime("us")
FIRST_DAY, LAST_DAY = -719_162, 2_932_896
"""The ends of the years 1 to 9999, in days since 1970."""
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = (
    r"(?<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?<d>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:t|,? )(?<H>\d\d?)[:.](?<M>\d\d)(?:[:.](?<S>\d\d(?:\.\d+)?))? ?(?<half>am|pm)?"
    r" ?(?:z|utc|gmt)?(?:(?<zh>[-+]\d\d):?(?<zm>\d\d)?)?)?"
)
_EITHER_WAY = (
    r"(?<d>\d\d?)[-/.](?<m>\d\d?)[-/.](?<y>\d{4})",
    r"(?<d>\d\d?)/(?<m>\d\d?)/(?<y>\d\d)",
    r"(?<d>\d\d)[-.](?<m>\d\d)[-.](?<y>\d\d)",
)
_ONE_WAY = (
    r"(?<y>\d{4})[-/.年](?<m>\d\d?)[-/.月](?<d>\d\d?)日?",
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?(?<y>\d{{4}}|\d\d)",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ](?<y>\d{{4}})",
    r"(?<y>(?:19|20)\d\d)[-/](?<m>\d\d)(?<d>)",
    rf"{_NAME}[- ](?<y>\d{{4}})(?<d>)",
)
DATE_SHAPE = (
    r"(?i)^\s*(?:\d{1,4}[-/.年]\d\d?[-/.月]\d|\d{4}[-/]\d\d\s*$"
    rf"|(?:[a-z]+,? )?(?:\d\d?[a-z]{{0,2}}[-/ ]?)?(?:{'|'.join(_MONTHS)})[a-z]*[-/., ]*\d)"
)
"""How every date starts: a cheap test that saves parsing most cells."""

_ISO = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def parse_dates(text: pl.Series, order: str) -> pl.Series:
    """The moment in each cell, or null. `order` is "dmy" or "mdy"; zones are moved to UTC.

    >>> cells = pl.Series(["2024-03-01", "2/3/24 1:30 PM", "4 Mar 2024", "31/02/2024"])
    >>> [moment and f"{moment:%b %d %H:%M}" for moment in parse_dates(cells, "dmy")]
    ['Mar 01 00:00', 'Mar 02 13:30', 'Mar 04 00:00', None]
    """
    return by_distinct(text, lambda cells: _parse(cells, order))


def _parse(text: pl.Series, order: str) -> pl.Series:
    moments = np.full(len(text), np.datetime64("NaT", "us"))
    standard = text.str.contains(r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:[0-5]\d)?$").to_numpy()
    lengths = text.str.len_bytes().to_numpy()
    for length, form in _ISO.items():
        rows = np.flatnonzero(standard & (lengths == length))
        if len(rows):
            spaced = text.gather(rows).str.replace("T", " ", literal=True)
            parsed = spaced.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            moments[rows] = parsed.to_numpy()
    rows = np.flatnonzero(~standard & text.str.contains(DATE_SHAPE).to_numpy())
    keys = folded(text.gather(rows))
    for form in (*_ONE_WAY, *_EITHER_WAY):
        if not len(rows):
            break
        fits = keys.str.contains(f"^{form}{_CLOCK}$")
        if fits.any():
            parts = keys.filter(fits).str.extract_groups(f"^{form}{_CLOCK}$").struct.unnest()
            if order == "mdy" and form in _EITHER_WAY:
                parts = parts.rename({"d": "m", "m": "d"})
            moments[rows[fits.to_numpy()]] = _assemble(parts)
            keys, rows = keys.filter(~fits), rows[~fits.to_numpy()]
    moments[moments < np.datetime64("0001-01-01")] = np.datetime64("NaT", "us")
    return pl.Series(moments)


def _assemble(parts: pl.DataFrame) -> Array:
    def part(name: str, default: int = 0) -> Ints:
        return parts[name].cast(pl.Int64, strict=False).fill_null(default).to_numpy()

    by_name = {name: str(number) for number, name in enumerate(_MONTHS, start=1)}
    parts = parts.with_columns(pl.col("m").str.head(3).replace(by_name))
    year, hour, minute = part("y"), part("H"), part("M")
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    afternoon = parts["half"].eq_missing("pm").to_numpy()
    hour = np.where(parts["half"].is_null().to_numpy(), hour, hour % 12 + 12 * afternoon)
    west = parts["zh"].fill_null("").str.starts_with("-").to_numpy()
    zone = 60 * part("zh") + np.where(west, -1, 1) * part("zm")
    second = parts["S"].cast(pl.Float64, strict=False).fill_null(0).to_numpy()
    micros = (60 * hour + minute - zone) * 60_000_000 + np.round(second * 1e6).astype(np.int64)
    moments: Array = _days(10_000 * year + 100 * part("m") + part("d", 1)) + micros.astype(
        "timedelta64[us]"
    )
    moments[(hour > 24) | (minute > 59) | (second >= 61)] = np.datetime64("NaT", "us")
    return moments


def _days(digits: Ints) -> Array:
    """The days that numbers such as 20240315 name; NaT where the calendar has no such day."""
    text = pl.Series(digits).cast(pl.String).str.zfill(8)
    return text.str.to_datetime("%Y%m%d", time_unit="us", strict=False).to_numpy(writable=True)


def dates_from_numbers(values: Floats) -> pl.Series:
    """Numbers in a column of dates: 20240315, or a spreadsheet's count of days (1927 to 2173)."""
    serial = (values >= 10_000) & (values < 100_000)
    compact = (values >= 1e7) & (values < 1e8) & (values == np.floor(values))
    moments = _days(np.where(compact, values, 0).astype(np.int64))
    seconds = np.round(values[serial] * 86_400).astype("timedelta64[s]")
    moments[serial] = np.datetime64("1899-12-30") + seconds
    return pl.Series(moments)


def moment_of(days: float) -> datetime:
    """The moment that a model's count of days since 1970 stands for, kept within the calendar.

    >>> str(moment_of(19_000.5)), moment_of(-1e9).year
    ('2022-01-08 12:00:00', 1)
    """
    return datetime(1970, 1, 1) + timedelta(days=min(max(days, FIRST_DAY), LAST_DAY))


def order_unknown(place: str) -> InputError:
    """The error for dates with an ambiguous order, where guessing is not safe."""
    return InputError(
        f"{place}: no cell shows whether the day or the month comes first. "
        "Give --date-order dmy or --date-order mdy."
    )
