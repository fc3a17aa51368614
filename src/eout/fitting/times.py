"""The times of `--time` as numbers, and the moment that `--test-from` names among them."""

import re

import numpy as np
import polars as pl

from eout.arrays import Array
from eout.errors import InputError
from eout.features.inputs import numbers
from eout.table.cells import Cells
from eout.table.labels import as_text
from eout.table.typed.dates import order_unknown, parse_dates
from eout.table.typed.types import ColumnType, convert, infer_types
from eout.text import quoted


def read_times(cells: Cells, column: str, test_from: object) -> tuple[Array, float | None]:
    """Each row's time, and that from which rows are held out, if the user named one."""
    types = infer_types(cells)
    if types[column].looks_numeric:
        types = infer_types(cells, {column: "number"})  # such as timestamps in nanoseconds
    if types[column].kind not in ("date", "number"):
        raise InputError(
            f"--time needs dates or numbers, but {quoted(column)} holds words. Name another "
            "column, or write its dates as 2024-01-31."
        )
    if types[column].kind == "date" and types[column].guessed:
        raise order_unknown(f"{cells.name}, column {quoted(column)}")
    times = numbers(convert(cells, types).frame.get_column(column))
    if test_from is None or np.isnan(times).any():
        return times, None
    text = str(test_from).strip()
    ends = np.array([times.argmin(), times.argmax()])
    first, last = as_text(cells.frame.get_column(column).gather(ends))
    span = f"{quoted(column)} runs from {quoted(first)} to {quoted(last)}"
    start = _moment(text, cells, types[column])
    if np.isnan(start):
        kind = "a date, such as 2024-01-31" if types[column].kind == "date" else "a number"
        raise InputError(f"--test-from needs {kind}, not {quoted(text)}: {span}.")
    if not times.min() < start <= times.max():
        side = "to hold out" if start > times.max() else "for development"
        raise InputError(f"--test-from {quoted(text)} leaves no row {side}: {span}.")
    return times, start


def _moment(text: str, cells: Cells, type_: ColumnType) -> float:
    """NaN if the text is no value of this type. A year, quarter or month means its first day."""
    if type_.kind == "number":
        try:
            return float(text)
        except ValueError:
            typed = Cells(cells.name, pl.DataFrame({type_.name: [text]}), np.ones(1, int))
            return float(numbers(convert(typed, {type_.name: type_}).frame.to_series())[0])
    if period := re.fullmatch(r"(?i)(\d{4})(?:[- ]?q([1-4]))?", text):
        text = f"{period[1]}-{3 * int(period[2] or 1) - 2:02}-01"
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    order = cells.options.date_order or type_.order
    readings = pl.concat([parse_dates(pl.Series([text]), one) for one in ("dmy", "mdy")])
    if order is not None:
        readings = readings.slice(order == "mdy", 1)
    moments = numbers(readings.drop_nulls().unique())
    if len(moments) > 1:
        raise InputError(
            f"--test-from {quoted(text)} could have the day or the month first. Write it as "
            "2024-01-31."
        )
    return float(moments[0]) if len(moments) else np.nan
