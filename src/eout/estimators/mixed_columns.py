"""Arrays and pandas or Polars frames as numbers and levels, with missing cells in both."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_array

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.positions import column_positions
from eout.text import quoted

_LEVEL_TYPES = ("bool", "categor", "dictionary", "enum", "large_string", "str")


@dataclass(frozen=True)
class RawColumns:
    """A table's columns. `typed` marks those whose type says that they hold levels."""

    names: list[Any]
    columns: list[Array] | Array
    typed: list[bool]
    _factors: dict[int, tuple[list[Any], Ints]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any) -> Self:
        if hasattr(X, "iloc") and X.ndim == 2:
            series = [column for _, column in X.items()]
        elif hasattr(X, "get_columns"):
            series = X.get_columns()
        else:
            if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
                X = np.array(X, dtype=object)  # Or else the numbers would become text too.
            if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
                X = check_array(X, dtype=None, ensure_all_finite=False)
            return cls(list(range(X.shape[1])), X.T, [False] * X.shape[1])
        if 0 in X.shape:
            raise InputError(f"X has shape {X.shape}. Give at least one row and one column.")
        typed = [str(column.dtype).lower().startswith(_LEVEL_TYPES) for column in series]
        columns, factors = [], {}
        for j, column in enumerate(series):
            if typed[j] and hasattr(column, "factorize") and str(column.dtype).startswith("str"):
                # pandas does this without making a string object for each row.
                codes, words = column.array.factorize()
                factors[j] = [*words.tolist(), None], codes
                columns.append(np.array(factors[j][0], object)[codes])
            else:
                columns.append(_values(column))
        return cls(list(X.columns), columns, typed, factors)

    def factorised(self, j: int) -> tuple[list[Any], Ints]:
        """A column's distinct values in order of appearance, and each row's index among them."""
        if j not in self._factors:
            values = self.columns[j].tolist()
            places = {value: at for at, value in enumerate(dict.fromkeys(values))}
            self._factors[j] = list(places), np.fromiter(map(places.get, values), np.intp)
        return self._factors[j]


@dataclass(frozen=True)
class MixedColumns:
    """Which columns hold levels, and the number of each level seen in them.

    Text, category and boolean columns hold levels, as do those named by `categorical`.

    >>> cells = RawColumns.of([[1.5, "a"], [None, "b"], [2.5, None]])
    >>> numbers, levels, _ = MixedColumns.of(cells).encode(cells)
    >>> numbers.ravel(), levels.ravel()
    (array([1.5, nan, 2.5]), array([ 0,  1, -1]))
    """

    levels: dict[int, dict[Any, int]]

    @classmethod
    def of(cls, cells: RawColumns, categorical: Any = None) -> Self:
        named = set(column_positions("categorical", categorical, cells.names, len(cells.names)))
        levels = {}
        for j, column in enumerate(cells.columns):
            if j in named or cells.typed[j] or _holds_levels(column):
                seen = (value for value in cells.factorised(j)[0] if not _missing(value))
                levels[j] = {value: code for code, value in enumerate(seen)}
        return cls(levels)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(len(known) for known in self.levels.values())

    def encode(self, cells: RawColumns) -> tuple[Floats, Ints, dict[Any, list[Any]]]:
        """Numbers (NaN if missing), levels (-1 if missing or new), and each column's new levels."""
        n = len(cells.columns[0])
        levels, unseen = np.empty((n, len(self.levels)), np.intp, order="F"), {}
        for at, (j, known) in enumerate(self.levels.items()):
            values, places = cells.factorised(j)
            levels[:, at] = np.array([known.get(value, -1) for value in values])[places]
            if new := [value for value in values if value not in known and not _missing(value)]:
                unseen[cells.names[j]] = new
        numeric = [j for j in range(len(cells.names)) if j not in self.levels]
        whole = cells.columns
        if isinstance(whole, np.ndarray) and whole.dtype.kind in "iuf" and not self.levels:
            numbers = np.asarray(whole.T, np.float64)
        else:
            numbers = np.empty((n, len(numeric)))
            for at, j in enumerate(numeric):
                numbers[:, at] = _numbers(cells.columns[j], cells.names[j])
        if np.isinf(numbers).any():
            name = cells.names[numeric[np.isinf(numbers).any(axis=0).argmax()]]
            raise InputError(f"Column {quoted(name)} holds infinity. Write NaN for a missing cell.")
        return numbers, levels, unseen


def _values(series: Any) -> Array:
    values: Array = series.to_numpy()
    if values.dtype == object and hasattr(series, "isna"):
        return np.where(series.isna().to_numpy(), np.array(None), values)
    return values


def _missing(value: Any) -> bool:
    # pandas' NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _holds_levels(column: Array) -> bool:
    if column.dtype != object:
        return column.dtype.kind in "bSUT"
    return any(issubclass(kind, str | bytes | bool | np.bool_) for kind in set(map(type, column)))


def _numbers(column: Array, name: Any) -> Floats:
    remedy = "Convert it to numbers, or name it in `categorical`."
    if column.dtype.kind in "mMc" or column.ndim != 1:
        raise InputError(f"Column {quoted(name)} holds {column.dtype}, not numbers. {remedy}")
    if column.dtype == object:
        column = column.copy()
        column[[_missing(value) for value in column]] = np.nan
    try:
        return column.astype(np.float64)
    except ValueError as error:
        raise InputError(f"Column {quoted(name)} should hold numbers: {error}. {remedy}") from error
