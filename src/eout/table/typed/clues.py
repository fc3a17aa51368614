"""Counts of what the cells of text columns could be. `types` draws the conclusions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.table.labels import canonical_series
from eout.table.long_form import stacks
from eout.table.missing import MISSING_AMONG_NUMBERS
from eout.table.typed.dates import DATE_SHAPE, parse_dates
from eout.table.typed.numbers import parse_numbers, units

MOST_ROWS = 20_000
"""A column's kind and style are judged on at most this many of its filled cells."""


@dataclass
class Clues:
    """The cells of one column that are not missing, counted by what they could be."""

    filled: int = 0
    numbers: int = 0
    only_point: int = 0
    """Numbers with a decimal point or with commas that can only be thousands."""
    only_comma: int = 0
    either_point: int = 0
    """Such as 1.234, which the two decimal marks read differently."""
    either_comma: int = 0
    dates: int = 0
    only_dmy: int = 0
    only_mdy: int = 0
    either_order: int = 0
    words: int = 0
    distinct: int = 0
    distinct_numbers: int = 0
    unit: str = ""
    example: str = ""
    """A cell that can be read in two ways."""
    keys: list[str] = field(default_factory=list)
    """The distinct keys, missing ones too, commonest first; empty for plain numbers."""


def gather_clues(columns: Sequence[pl.Series], missing: Sequence[str]) -> dict[str, Clues]:
    """The clues of each text column. `missing` holds the user's own keys for no value."""
    found: dict[str, Clues] = {}
    for names, cells in stacks([_sample(column) for column in columns]):
        owners = np.repeat(np.arange(len(names)), len(cells) // len(names))
        counted = (
            pl.DataFrame({"owner": owners, "text": cells})
            .drop_nulls()
            .group_by("owner", "text", maintain_order=True)
            .len("count")
        )
        found |= {name: Clues() for name in names}
        if counted.height:
            for row in _summarise(_read_every_way(counted, missing)).iter_rows(named=True):
                name = names[row.pop("owner")]
                found[name] = Clues(**row)
    return found


def _sample(column: pl.Series) -> pl.Series:
    if len(column) <= MOST_ROWS:
        return column
    filled = column.drop_nulls()
    if len(filled) <= MOST_ROWS:
        return filled.extend_constant(None, MOST_ROWS - len(filled))
    # Steps of the golden ratio sample the column evenly, even if its values are periodic.
    spread = np.arange(MOST_ROWS) * (5**0.5 - 1) / 2 % 1
    return filled.gather(np.sort((spread * len(filled)).astype(np.int64)))


def _read_every_way(counted: pl.DataFrame, missing: Sequence[str]) -> pl.DataFrame:
    """Add each distinct cell's key, and its value under each decimal mark and date order."""
    text = counted["text"]
    pointed = text.str.replace(",", ".", literal=True)
    plain = np.isfinite(pointed.cast(pl.Float64, strict=False).to_numpy())
    owners = counted["owner"].to_numpy()
    # Keys are costly to compute, and a column of plain numbers needs none.
    keyed = np.flatnonzero(np.isin(owners, owners[~plain]) | bool(missing))
    keys = _spread(canonical_series(text.gather(keyed)), keyed, len(text))
    absent = keys.is_in([*MISSING_AMONG_NUMBERS, *missing]).fill_null(False)
    point, comma = parse_numbers(text, "."), parse_numbers(text, ",")
    frame = counted.with_columns(key=keys, absent=absent, unit=_spread_units(keys, plain))
    frame = frame.with_columns(
        pl.when(pl.col("unit").drop_nulls().n_unique().over("owner") == 1).then("unit")
    )
    rows = np.flatnonzero(frame["unit"].is_not_null().to_numpy() & np.isnan(point + comma))
    if len(rows):
        bare = frame[rows].select(pl.col("key").str.strip_suffix(pl.col("unit"))).to_series()
        point[rows], comma[rows] = parse_numbers(bare, "."), parse_numbers(bare, ",")
    rows = np.flatnonzero(~plain & text.str.contains(DATE_SHAPE).to_numpy())
    return frame.with_columns(
        point=pl.Series(point, nan_to_null=True),
        comma=pl.Series(comma, nan_to_null=True),
        dmy=_spread(parse_dates(text.gather(rows), "dmy"), rows, len(text)),
        mdy=_spread(parse_dates(text.gather(rows), "mdy"), rows, len(text)),
    )


def _spread_units(keys: pl.Series, plain: Array) -> pl.Series:
    rows = np.flatnonzero(~plain)
    return _spread(units(keys.gather(rows)), rows, len(keys))


def _spread(values: pl.Series, rows: Array, length: int) -> pl.Series:
    """A series that has `values` at `rows`, and is null elsewhere."""
    source = np.full(length, len(rows))
    source[rows] = np.arange(len(rows))
    return values.extend_constant(None, 1).gather(source)


def _summarise(cells: pl.DataFrame) -> pl.DataFrame:
    point, comma, dmy, mdy = (pl.col(way) for way in ("point", "comma", "dmy", "mdy"))
    number = point.is_not_null() | comma.is_not_null()
    has_comma = pl.col("text").str.contains(",", literal=True)
    # Nobody writes the month first with points.
    dotted = pl.col("text").str.contains(r"^\s*\d+\.")
    tests = {
        "filled": pl.lit(True),
        "numbers": number,
        "only_point": point.is_not_null() & comma.is_null(),
        "only_comma": comma.is_not_null() & point.is_null(),
        "either_point": (point != comma) & ~has_comma,
        "either_comma": (point != comma) & has_comma,
        "dates": dmy.is_not_null() | mdy.is_not_null(),
        "only_dmy": dmy.is_not_null() & (mdy.is_null() | (dotted & (dmy != mdy))),
        "only_mdy": mdy.is_not_null() & dmy.is_null(),
        "either_order": (dmy != mdy) & ~dotted,
        "words": pl.col("key").str.count_matches(" ", literal=True) + 1,
    }
    filled = ~pl.col("absent")
    weight = pl.col("count").cast(pl.Int64) * filled
    return (
        cells.with_columns(
            **{name: test.fill_null(0).cast(pl.Int64) * weight for name, test in tests.items()},
            identity=pl.coalesce("key", "text"),
            example=pl.when((point != comma) | (dmy != mdy)).then("text"),
        )
        .sort(["count", "key"], descending=[True, False], maintain_order=True)
        .group_by("owner")
        .agg(
            pl.col(*tests).sum(),
            pl.col("unit", "example").drop_nulls().first().fill_null(""),
            distinct=pl.col("identity").filter(filled).n_unique(),
            distinct_numbers=pl.col("identity").filter(pl.col("numbers") > 0).n_unique(),
            keys=pl.col("key").drop_nulls().unique(maintain_order=True),
        )
    )
