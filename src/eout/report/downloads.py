"""The files that a page offers to save. It runs no script, so each file is a data: link."""

import base64
import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
import polars.selectors as cs

from eout.results import Measured
from eout.table.csv.writer import to_csv

DIGITS = 6
EXACT = "^(threshold|limit|low|high|lower|upper|interval_low|interval_high)$"


def numbers_csv(columns: Mapping[str, Any]) -> bytes:
    """CSV in which no text runs as a formula. Numbers are rounded, but not thresholds and limits,
    which rounding could make untrue."""
    frame = pl.DataFrame({name: pl.Series(own, strict=False) for name, own in columns.items()})
    rounded = frame.with_columns((cs.float() - cs.matches(EXACT)).round_sig_figs(DIGITS))
    return to_csv(rounded.fill_nan(None))[0]


def measured_columns(measures: Sequence[Measured]) -> dict[str, list[Any]]:
    """Measures as the columns of a CSV file."""
    return {
        "measure": [one.name for one in measures],
        "observed": [one.observed for one in measures],
        "limit": [one.limit for one in measures],
        "interval_low": [one.interval and one.interval[0] for one in measures],
        "interval_high": [one.interval and one.interval[1] for one in measures],
        "n": [one.n for one in measures],
    }


def data_url(content: str | bytes, kind: str) -> str:
    """
    >>> data_url("a,b", "text/csv")
    'data:text/csv;base64,YSxi'
    """
    raw = content.encode(errors="replace") if isinstance(content, str) else content
    return f"data:{kind};base64,{base64.b64encode(raw).decode()}"


def file_stem(title: str) -> str:
    """
    >>> file_stem('ROC curve: "../risk"')
    'roc-curve-risk'
    """
    return re.sub(r"\W+", "-", title.lower())[:60].strip("-") or "figure"
