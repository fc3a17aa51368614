"""What both the SQL and the ONNX graph must know about how eout reads a column."""

import re

import numpy as np
import polars as pl

from eout.arrays import Floats
from eout.features.inputs import numbers
from eout.table.labels import EXACT_BELOW
from eout.table.typed.dates import parse_dates
from eout.table.typed.types import ColumnType

_NUMBER_KEY = re.compile(r"-?[0-9]+(\.[0-9]+)?(e-[0-9]+)?")


def is_number_key(key: str) -> bool:
    """Whether a level is a number that is compared by its value, so that 1.0 and +1 match 1."""
    return bool(_NUMBER_KEY.fullmatch(key)) and abs(float(key)) < EXACT_BELOW


def missing_codes(column: ColumnType) -> Floats:
    """The numbers that mean no value in a column of numbers, or of dates as days since 1970."""
    codes = column.missing_numbers
    if column.kind == "date":
        words = pl.Series(column.missing, dtype=pl.String)
        codes = numbers(parse_dates(words, column.order or "dmy"))
    return codes[np.isfinite(codes)]
