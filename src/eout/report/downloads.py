"""The files that a page offers to save. It runs no script, so each is the address of a link."""

import base64
import re
from collections.abc import Mapping
from typing import Any

import polars as pl
import polars.selectors as cs

from eout.table.csv.writer import to_csv

DIGITS = 6
EXACT = "^(threshold|limit|low|high|lower|upper|interval_low|interval_high)$"


def numbers_csv(columns: Mapping[str, Any]) -> bytes:
    """CSV in which no text runs as a formula. Numbers are rounded, but not thresholds and limits,
    which rounding could make untrue."""
    frame = pl.DataFrame({name: pl.Series(own, strict=False) for name, own in columns.items()})
    rounded = frame.with_columns((cs.float() - cs.matches(EXACT)).round_sig_figs(DIGITS))
    return to_csv(rounded.fill_nan(None))[0]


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
