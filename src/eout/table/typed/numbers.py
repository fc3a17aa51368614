"""Numbers as people write them: either decimal mark, thousands, signs, currencies, percent."""

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.table.labels import folded
from eout.table.long_form import by_distinct
from eout.table.typed.units import FACTORS, unit_forms

_CURRENCY = r"(?:(?:us|r|nt|hk|a|c)?\p{Sc}|usd|eur|gbp|chf|jpy|cny|rmb|inr|元)"
_HOPELESS = r"^-?[0-9]*[.,](?:[0-9]{0,2}|[0-9]{4,})$|[0-9][-/:][0-9]|^[a-hj-zA-HJ-Z][a-zA-Z]*$"
"""Cells not worth a second try after a plain cast: other decimal marks, dates, times and words."""


def parse_numbers(text: pl.Series, decimal: str, unit: str = "") -> Floats:
    """The value of each cell, or NaN. A trailing `unit` is ignored, and `5%` is 0.05.

    >>> parse_numbers(pl.Series(["1.234,5", "(3 €)", "12,5%", "1.5", None]), ",").tolist()
    [1234.5, -3.0, 0.125, nan, nan]
    """
    plain = text
    if decimal == ",":
        plain = text.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    quick = plain.cast(pl.Float64, strict=False)
    values = quick.to_numpy(writable=True)
    if quick.null_count() > text.null_count():
        hopeless = text.str.contains(_HOPELESS).fill_null(True)
        rest = np.flatnonzero(quick.is_null().to_numpy() & ~hopeless.to_numpy())
        if len(rest):
            formatted = by_distinct(
                text.gather(rest), lambda cells: _parse_formatted(cells, decimal, unit)
            )
            values[rest] = formatted.to_numpy()
    return values


def _parse_formatted(text: pl.Series, decimal: str, unit: str) -> pl.Series:
    point, group = (r"\.", ",") if decimal == "." else (",", ".")
    # Groups of two digits are the Indian lakh and crore.
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
    bare = pl.col("text")
    for form in unit_forms(unit):
        bare = bare.str.strip_suffix(form)
    bare = (
        bare.str.replace_all("[−–]", "-")
        .str.replace(rf" ?{_CURRENCY} ?", "")
        .str.strip_chars(" ")
        .str.replace(r"^\(([^-+].*)\)$", "-${1}")
        .str.replace(r"^([\d.,][\d., ]*)-$", "-${1}")
    )
    # Among numbers with a unit, a percentage is a stray.
    bare = bare if unit else bare.str.replace(r" ?%$", "e-2")
    digits = pl.col("bare").str.replace_all(f"[{group} '’]", "").str.replace(",", ".", literal=True)
    valid = pl.col("bare").str.contains(
        rf"^[-+]?(?:{whole}(?:{point}\d*)?(?:e[-+]?\d+)?|inf|infinity)$"
    )
    frame = pl.DataFrame({"text": folded(text)}).select(bare=bare)
    return frame.select(pl.when(valid).then(digits.cast(pl.Float64, strict=False))).to_series()


def parse_sizes(text: pl.Series, decimal: str, notation: str) -> Floats:
    """Like `parse_numbers`, where a suffix multiplies its number.

    >>> parse_sizes(pl.Series(["19M", "$2.5k", "300", "3 kg"]), ".", "size").tolist()
    [19000000.0, 2500.0, 300.0, nan]
    """
    factors = FACTORS[notation]

    def sizes(cells: pl.Series) -> pl.Series:
        form = rf"^(?<number>.*?\d) ?(?<suffix>{'|'.join(factors)})?(?<sign> ?\p{{Sc}})?$"
        parts = folded(cells).str.extract_groups(form).struct.unnest()
        factor = parts["suffix"].replace_strict(factors, default=1.0, return_dtype=pl.Float64)
        values = parse_numbers(parts["number"].fill_null(cells), decimal) * factor.to_numpy()
        # 8.2 times a million is not quite 8,200,000 in floating point.
        return pl.Series(np.where(factor.to_numpy() > 1, values.round(3), values), nan_to_null=True)

    return by_distinct(text, sizes).to_numpy(writable=True)
