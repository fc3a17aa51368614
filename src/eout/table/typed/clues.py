"""Counts of what the cells of text columns could be. `inference` draws the conclusions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.table.labels import canonical_series
from eout.table.long_form import stacks
from eout.table.missing import MISSING_AMONG_NUMBERS
from eout.table.typed.clocks import CLOCK_SHAPE
from eout.table.typed.codes import BOXES, LONG_DIGITS
from eout.table.typed.dates import DATE_SHAPE, parse_dates
from eout.table.typed.numbers import parse_numbers
from eout.table.typed.units import FACTORS, size_notation, spelled, suffixes, unit_forms, usual_unit

MOST_ROWS = 20_000
"""A column's kind and style are judged on at most this many of its filled cells."""


@dataclass
class Clues:
    """The cells of one column that are not missing, counted by what they could be."""

    filled: int = 0
    numbers: int = 0
    """Plain numbers, and those in the column's `unit` or its notation for a `size`."""
    other_units: int = 0
    """Numbers that are followed by anything else."""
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
    clocks: int = 0
    """Cells that start like a time of day or a duration."""
    coded: int = 0
    """Numbers with leading zeros or very many digits, and codes such as V10."""
    boxes: int = 0
    """Such as 2 and 2,5, which may be the numbers of ticked boxes."""
    words: int = 0
    distinct: int = 0
    distinct_numbers: int = 0
    unit: str = ""
    size: str = ""
    suffixes: dict[str, int] = field(default_factory=dict)
    example: str = ""
    """A cell that can be read in two ways."""
    keys: list[str] = field(default_factory=list)
    """The distinct keys, missing ones too, commonest first; empty for plain numbers."""


def gather_clues(columns: Sequence[pl.Series], missing: Sequence[str]) -> dict[str, Clues]:
    """The clues of each text column. `missing` holds the user's own keys for no value."""
    found: dict[str, Clues] = {}
    for names, cells in stacks([sample(column) for column in columns]):
        owners = np.repeat(np.arange(len(names)), len(cells) // len(names))
        counted = (
            pl.DataFrame({"owner": owners, "text": cells})
            .drop_nulls()
            .group_by("owner", "text", maintain_order=True)
            .len("count")
        )
        found |= {name: Clues() for name in names}
        if counted.height:
            read = _read_every_way(counted, missing)
            for row in _summarise(read).iter_rows(named=True):
                name = names[row.pop("owner")]
                found[name] = Clues(**row)
            for owner, *counts in _suffix_counts(read).iter_rows():
                _count_suffixed(found[names[owner]], *counts)
    return found


def _suffix_counts(cells: pl.DataFrame) -> pl.DataFrame:
    """For each column: the suffixes of its numbers, with their cells and their distinct keys."""
    return (
        cells.filter(pl.col("suffix").is_not_null() & ~pl.col("absent"))
        .group_by("owner", "suffix")
        .agg(pl.col("count").sum(), pl.col("key").n_unique())
        .group_by("owner")
        .agg("suffix", "count", "key")
    )


def _count_suffixed(seen: Clues, found: list[str], counts: list[int], distinct: list[int]) -> None:
    """Settle the column's unit or size, and stop counting cells with another suffix as numbers."""
    seen.suffixes = dict(zip(found, counts, strict=True))
    seen.unit, seen.size = usual_unit(seen.suffixes), size_notation(seen.suffixes) or ""
    own: Collection[str] = FACTORS[seen.size] if seen.size else unit_forms(seen.unit or "%")
    for suffix, count, keys in zip(found, counts, distinct, strict=True):
        if spelled(suffix) not in own:
            seen.other_units += count
            seen.numbers -= count
            seen.distinct_numbers -= keys


def sample(column: pl.Series) -> pl.Series:
    """The cells that a column is judged on."""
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
    rows = np.flatnonzero(~plain)
    suffix = _spread(suffixes(text.gather(rows), keys.gather(rows)), rows, len(text))
    frame = counted.with_columns(key=keys, absent=absent, suffix=suffix)
    rows = np.flatnonzero(suffix.is_not_null().to_numpy() & np.isnan(point + comma))
    if len(rows):
        ending = pl.col("suffix").str.strip_prefix("*").str.to_lowercase()
        bare = frame[rows].select(pl.col("key").str.strip_suffix(ending)).to_series()
        point[rows], comma[rows] = parse_numbers(bare, "."), parse_numbers(bare, ",")
    rows = np.flatnonzero(~plain & text.str.contains(DATE_SHAPE).to_numpy())
    return frame.with_columns(
        pl.when(pl.Series(np.isnan(point) & np.isnan(comma)).not_()).then("suffix"),
        point=pl.Series(point, nan_to_null=True),
        comma=pl.Series(comma, nan_to_null=True),
        dmy=_spread(parse_dates(text.gather(rows), "dmy"), rows, len(text)),
        mdy=_spread(parse_dates(text.gather(rows), "mdy"), rows, len(text)),
    )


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
        "clocks": pl.col("key").str.contains(CLOCK_SHAPE),
        "coded": pl.col("text").str.contains(rf"^ *(?:[0a-zA-Z][0-9]|[0-9]{{{LONG_DIGITS}}})"),
        "boxes": pl.col("text").str.contains(BOXES),
        "words": pl.col("key").str.count_matches(" ", literal=True) + 1,
    }
    filled = ~pl.col("absent")
    weight = pl.col("count").cast(pl.Int64) * filled
    return (
        cells.with_columns(
            **{name: test.cast(pl.Int64).fill_null(0) * weight for name, test in tests.items()},
            identity=pl.coalesce("key", "text"),
            example=pl.when((point != comma) | (dmy != mdy)).then("text"),
        )
        .sort(["count", "key"], descending=[True, False], maintain_order=True)
        .group_by("owner")
        .agg(
            pl.col(*tests).sum(),
            pl.col("example").drop_nulls().first().fill_null(""),
            distinct=pl.col("identity").filter(filled).n_unique(),
            distinct_numbers=pl.col("identity").filter(pl.col("numbers") > 0).n_unique(),
            keys=pl.col("key").drop_nulls().unique(maintain_order=True),
        )
    )
