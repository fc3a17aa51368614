"""Mutual information of arrays and frames, with no import of scikit-learn."""

import math
from numbers import Real
from typing import Any

import numpy as np

from eout.arrays import Array, Bools, Floats
from eout.errors import InputError
from eout.estimators.lazy import eager
from eout.estimators.positions import column_positions
from eout.solvers.information import chance_information, column_information
from eout.text import did_you_mean, quoted

TASKS = ("classification", "regression")
SPARSE_BLOCK_CELLS = 2**22


def mutual_information(
    X: Any, y: Any, discrete: Any = "auto", *, task: str | None = None
) -> Floats:
    """The mutual information of each column of X with y, in nats.

    Levels against classes are counted; every other pair is estimated from three nearest
    neighbours. Without ties the values are scikit-learn's. Ties are averaged over, not broken by
    noise, so nothing is random. A missing cell is a value of its own. For classes, every value
    lies between 0 and the entropy of y.

    Columns are measured one at a time, so interactions such as XOR are missed. Counting favours
    columns of many levels, so a text column is given only its information beyond chance if its
    levels number more than half the rows, or more than both 10 and the square root of the row
    count. Unique strings get 0.

    Parameters
    ----------
    X : array, sparse matrix, or pandas or Polars frame; it may hold text and missing cells
    y : labels or numbers
    discrete : "auto", bool, or a mask or list of columns by name or position
        Which columns of numbers hold levels; text and categories always do. "auto" takes whole
        numbers with no more distinct values than 10, or than the square root of the row count.
    task : "classification", "regression" or None
        Whether y holds classes. None decides as "auto" does.

    Examples
    --------
    >>> X = [["a", 7.5], ["a", 7.5], ["b", 7.5], ["b", 7.5]]
    >>> mutual_information(X, ["no", "no", "yes", "yes"]).round(3)
    array([0.693, 0.   ])
    """
    target, classes = _target(y, task)
    cells, coded, names = _table(X)
    n, p = cells.shape
    if n != len(target):
        raise InputError(f"X has {n:,} rows but y has {len(target):,}. Give one target a row.")
    chosen = _chosen(discrete, names, p)

    def measure(block: Array, columns: slice) -> Floats:
        levelled = _look_discrete(block) if chosen is None else chosen[columns]
        found = column_information(
            block, target, discrete=levelled | coded[columns], classes=classes
        )
        for j in np.flatnonzero(coded[columns] & classes):
            found[j] = _beyond_chance(found[j], block[:, j], target)
        return found

    if isinstance(cells, np.ndarray):
        return measure(cells, slice(None))
    width = max(SPARSE_BLOCK_CELLS // n, 1)
    parts = [slice(first, first + width) for first in range(0, max(p, 1), width)]
    return np.concatenate([measure(cells[:, part].toarray(), part) for part in parts])


def _beyond_chance(information: float, levels: Array, target: Array) -> float:
    """Subtract what chance alone gives to text with many levels, such as an identifier."""
    sizes, n = np.unique(levels, return_counts=True)[1], len(levels)
    if len(sizes) <= min(_most_levels(n), n // 2):
        return information
    beyond = information - chance_information(sizes, np.unique(target, return_counts=True)[1])
    return beyond if beyond > 1e-9 else 0.0


def _most_levels(n: int) -> int:
    return max(10, math.isqrt(n))


def _target(y: Any, task: str | None) -> tuple[Array, bool]:
    """y as numbers, and whether they stand for classes."""
    if task is not None and task not in TASKS:
        raise InputError(f"task={quoted(task)} is unknown. {did_you_mean(str(task), TASKS)}")
    if not hasattr(y, "shape"):
        y = np.asarray(y, object)
    if len(y.shape) == 2 and y.shape[1] == 1:
        y = _frame_columns(y)[0] if hasattr(y, "columns") else np.asarray(y)[:, 0]
    if len(y.shape) != 1 or not len(y):
        raise InputError(f"y has shape {y.shape}. Give one column with at least one row.")
    target, coded = _column(y)
    if not (known := np.isfinite(target)).all():
        raise InputError(f"y is missing or infinite in row {known.argmin()}. Drop such rows.")
    if coded and task == "regression":
        raise InputError('y holds labels, not numbers. Use task="classification".')
    if task is None:
        return target, coded or bool(_look_discrete(target[:, None])[0])
    return target, task == "classification"


def _table(X: Any) -> tuple[Any, Bools, list[Any]]:
    """X as a matrix of numbers, which of its columns are codes for text, and their names."""
    X = eager(X)
    if hasattr(X, "columns"):
        columns, names = _frame_columns(X), list(X.columns)
    else:
        if not hasattr(X, "tocsc"):
            X = np.asarray(X, None if hasattr(X, "dtype") else object)
        if X.ndim != 2:
            raise InputError(
                f"X has shape {X.shape}, not rows by columns. For one column, use X.reshape(-1, 1)."
            )
        if X.dtype.kind in "biuf":
            return X.tocsc() if hasattr(X, "tocsc") else X, np.zeros(X.shape[1], bool), []
        columns, names = list(X.T), []
    cells, coded = np.empty((len(X), len(columns)), order="F"), np.zeros(len(columns), bool)
    for j, column in enumerate(columns):
        cells[:, j], coded[j] = _column(column)
    return cells, coded, names


def _frame_columns(frame: Any) -> list[Any]:
    if hasattr(type(frame), "get_columns"):  # Polars
        return list(frame.get_columns())
    return [column for _, column in frame.items()]


def _column(column: Any) -> tuple[Array, bool]:
    """One column as numbers, NaN where missing, and whether they are codes for levels."""
    if hasattr(type(column), "to_physical"):  # Polars
        if column.dtype.is_numeric() or column.dtype.is_temporal():
            numbers = column.to_physical() if column.dtype.is_temporal() else column
            return numbers.cast(float).to_numpy(), False
        if column.dtype.is_nested() or column.dtype.is_object():
            raise InputError(
                f"Column {quoted(column.name)} holds {column.dtype}. Drop or split it."
            )
        return column.cast(str).rank("dense").cast(float).to_numpy(), True
    if getattr(column.dtype, "name", "") == "category":  # pandas
        codes = np.asarray(getattr(column, "cat", column).codes)
        return np.where(codes < 0, np.nan, codes), True
    if hasattr(column, "isna") and not isinstance(column.dtype, np.dtype):
        column = column.to_numpy(object, na_value=None)
    values = np.asarray(column)
    if values.dtype.kind in "biuf":
        return values, False
    if values.dtype.kind in "mM":
        return np.where(np.isnat(values), np.nan, values.astype(np.int64)), False
    if values.dtype.kind == "c":
        raise InputError("A column holds complex numbers. Give their real and imaginary parts.")
    return _objects(values.tolist())


def _objects(cells: list[Any]) -> tuple[Floats, bool]:
    try:
        # pandas.NA is the one missing value that cannot be compared with itself.
        levels = [
            cell
            for cell in dict.fromkeys(cells)
            if cell is not None and type(cell).__name__ != "NAType" and cell == cell
        ]
    except TypeError as error:
        raise InputError("A column holds lists or other containers. Drop or split it.") from error
    numbers = [_as_number(level) for level in levels]
    coded = None in numbers
    values = dict(zip(levels, range(len(levels)) if coded else numbers, strict=True))
    return np.array([values.get(cell, np.nan) for cell in cells], np.float64), coded


def _as_number(cell: Any) -> float | None:
    if hasattr(cell, "timestamp"):
        return float(cell.timestamp())
    if hasattr(cell, "toordinal"):
        return float(cell.toordinal())
    return float(cell) if isinstance(cell, Real) or hasattr(cell, "as_integer_ratio") else None


def _chosen(discrete: Any, names: list[Any], p: int) -> Bools | None:
    """The mask that `discrete` stands for; None for "auto"."""
    if isinstance(discrete, str) and discrete == "auto":
        return None
    if isinstance(discrete, bool | np.bool_):
        return np.full(p, discrete)
    if isinstance(discrete, str) or not np.iterable(discrete):
        raise InputError(
            f'discrete={quoted(discrete)} is not understood. Give "auto", a bool or a list.'
        )
    return np.isin(np.arange(p), column_positions("discrete", list(discrete), names, p))


def _look_discrete(X: Array) -> Bools:
    """Which columns hold whole numbers with few distinct values."""
    most = _most_levels(len(X))

    def passes(rows: Array) -> Bools:
        values = np.sort(rows.T, axis=1).astype(np.float64)
        present = np.isfinite(values)
        fresh = present.copy()
        fresh[:, 1:] &= values[:, 1:] != values[:, :-1]
        whole = ((values == np.floor(values)) | ~present).all(axis=1)
        return np.asarray(whole & (fresh.sum(axis=1) <= most))

    if X.dtype.kind == "f":
        discrete = passes(X[:16])  # A few rows rule out most columns of measurements.
        doubtful = np.flatnonzero(discrete)
    else:
        discrete = X.max(axis=0).astype(np.float64) - X.min(axis=0) < most
        doubtful = np.flatnonzero(~discrete)
    for first in range(0, len(doubtful), width := max(2**20 // len(X), 1)):
        columns = doubtful[first : first + width]
        discrete[columns] = passes(X[:, columns])
    return discrete
