"""Times of day and durations as people write them, read as seconds."""

from typing import Literal

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.table.labels import folded
from eout.table.long_form import by_distinct

Clock = Literal["time", "duration", "minutes"]
"""A time of day; a duration; or a duration in which 3:45 is minutes and seconds."""

SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
UNIT_WORDS = {
    "w": ("weeks", "week"),
    "d": ("days", "day"),
    "h": ("hours", "hour", "hrs", "hr"),
    "m": ("minutes", "minute", "mins", "min"),
    "s": ("seconds", "second", "secs", "sec"),
}
"""The longer spellings of each unit."""

CLOCK_SHAPE = r"(?i)^\s*[-+]?(?:[0-9]+:[0-5][0-9]|p[0-9t]|[0-9.]+ ?[wdhmsap])"
"""How every time and duration starts: a cheap test that saves parsing most cells."""

_AMOUNT = r"[0-9]+(?:\.[0-9]+)?"
_COLONS = (
    r"^(?:(?<d>-?[0-9]+) ?(?:days?|d),? )?(?<sign>[-+])?"
    r"(?<h>[0-9]+):(?<m>[0-5][0-9])(?::(?<s>[0-5][0-9]))?(?<fraction>[.,][0-9]+)?$"
)
_HALF_DAY = (
    r"^(?<h>0?[0-9]|1[0-2])(?::(?<m>[0-5][0-9])(?::(?<s>[0-5][0-9](?:\.[0-9]+)?))?)?"
    r" ?(?<half>[ap])\.?m\.?$"
)
_WORDS = "^(?<sign>-)?{}$".format(
    "".join(
        f"(?:(?<{unit}>{_AMOUNT}) ?(?:{'|'.join(words)}|{unit}),? ?)?"
        for unit, words in UNIT_WORDS.items()
    )
)
# Years and months have no fixed length, so only zero of them can be read.
_ISO = (
    rf"^(?<sign>-)?p(?:0y0m)?(?:(?<w>{_AMOUNT})w)?(?:(?<d>{_AMOUNT})d)?"
    rf"(?:t(?:(?<h>{_AMOUNT})h)?(?:(?<m>{_AMOUNT})m)?(?:(?<s>{_AMOUNT})s)?)?$"
)


def parse_seconds(text: pl.Series, notation: str) -> Floats:
    """The seconds in each duration, or since midnight in each time of day; NaN for other cells.

    >>> cells = pl.Series(["13:05", "1:05 PM", "27:10:05", "2 days 03:00:00", "PT1M30S", "1h 5m"])
    >>> parse_seconds(cells, "duration").tolist()
    [47100.0, 47100.0, 97805.0, 183600.0, 90.0, 3900.0]
    """
    seconds = by_distinct(text, lambda cells: _seconds(folded(cells), notation == "minutes"))
    return seconds.to_numpy(writable=True)


def _seconds(keys: pl.Series, minutes_first: bool) -> pl.Series:
    seconds = np.full(len(keys), np.nan)
    rows = np.flatnonzero(keys.str.contains(CLOCK_SHAPE).to_numpy())
    for form in (_COLONS, _HALF_DAY, _WORDS, _ISO):
        fits = keys.gather(rows).str.contains(form).to_numpy()
        if fits.any():
            parts = keys.gather(rows[fits]).str.extract_groups(form).struct.unnest()
            seconds[rows[fits]] = parts.select(_total(form, minutes_first)).to_series().to_numpy()
            rows = rows[~fits]
    return pl.Series(seconds, nan_to_null=True)


def _total(form: str, minutes_first: bool) -> pl.Expr:
    """The seconds in the groups that `form` has matched."""

    def part(unit: str) -> pl.Expr:
        return pl.col(unit).cast(pl.Float64).fill_null(0) * SECONDS[unit]

    if form == _HALF_DAY:
        return part("h") % 43_200 + 43_200 * (pl.col("half") == "p") + part("m") + part("s")
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    if form != _COLONS:
        given = pl.any_horizontal(pl.col(*SECONDS).is_not_null())
        return pl.when(given).then(sign * pl.sum_horizontal(map(part, SECONDS)))
    short = pl.col("s").is_null() & (pl.col("fraction").is_not_null() | minutes_first)
    clock = (part("h") + part("m") + part("s")) / pl.when(short).then(60).otherwise(1)
    fraction = pl.col("fraction").str.replace(",", ".", literal=True).cast(pl.Float64)
    # Days carry their own sign: pandas writes minus one hour as "-1 days +23:00:00".
    return part("d") + sign * (clock + fraction.fill_null(0))


def clock_notation(text: pl.Series) -> Clock | None:
    """How these distinct cells write time, or None if no cell is clearly a time or a duration.

    >>> [clock_notation(pl.Series(c.split())) for c in ("9:30 17:05", "58:10 1:02:33", "2D 3D")]
    ['time', 'minutes', None]
    """
    keys = folded(text)
    seconds = _seconds(keys, minutes_first=False)
    keys, values = keys.filter(seconds.is_not_null()), seconds.drop_nulls().to_numpy()
    # One number with one letter, such as 3D or 5m, is as often something else.
    if keys.str.contains(rf"^-?{_AMOUNT} ?[wdhms]$").all():
        return None
    short = keys.str.extract(r"^-?([0-9]+):[0-9]{2}(?:[.,][0-9]+)?$").drop_nulls().cast(pl.Float64)
    long = keys.str.extract(r"^-?([0-9]+):[0-9]{2}:").drop_nulls()
    if keys.str.contains(r"^-?[0-9]+:[0-9]{2}[.,]").any():
        return "minutes"
    if len(short) and len(long) and (short < 60).all():
        # Race times turn from 59:58 to 1:00:03, and the lengths of songs do likewise.
        hours = long.cast(pl.Float64)
        if (hours > 0).all() and (
            long.is_in(["1", "2"]).all() or ((short > 24).any() and (hours < 24).all())
        ):
            return "minutes"
    of_day = keys.str.contains(r"^[0-9]+:|[ap]\.?m\.?$").all() and values.max() <= SECONDS["d"]
    return "time" if of_day else "duration"
