"""A user's X as whole columns to choose among."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_array, check_consistent_length

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.dense import as_numbers
from eout.estimators.lazy import eager, validate_data
from eout.estimators.mixed_columns import MixedColumns, RawColumns
from eout.estimators.positions import column_positions
from eout.features.basis import Layout


@dataclass(frozen=True)
class Candidates:
    """`X` is an array, a CSC matrix or a frame. `categorical` names numbers that are levels."""

    X: Any
    y: Array | None
    categorical: Any = None

    @classmethod
    def checked(cls, selector: Any, X: Any, y: Any) -> "Candidates":
        """Records X's width and names on the selector, and leaves a frame as it is."""
        X = eager(X)
        estimator = selector.estimator
        if y is None and get_tags(selector).target_tags.required:
            validate_data(selector, X, y)  # for its message
        if hasattr(X, "columns") or _is_clean(X, 2):
            validate_data(selector, X, skip_check_array=True)
        else:
            finite = not get_tags(selector).input_tags.allow_nan
            text = _has_words(X)
            X = np.asarray(X, object) if text else X
            numeric = None if text else "numeric"
            X = validate_data(
                selector,
                X,
                accept_sparse="csc",
                dtype=numeric,
                ensure_all_finite=finite and not text,
            )
        if y is not None and not (_is_clean(y, 1) and len(y) == X.shape[0]):
            y = np.asarray(y)
            check_consistent_length(X, y)
            y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        return cls(X, y, getattr(estimator, "categorical", None))

    @property
    def n_features(self) -> int:
        return int(self.X.shape[1])

    def positions(self, columns: Any, option: str) -> tuple[int, ...]:
        """Columns given by name, by position or by a mask."""
        names = list(getattr(self.X, "columns", ()))
        return column_positions(option, columns, names, self.n_features)

    @cached_property
    def coded(self) -> tuple[Floats, Layout] | None:
        """X as numbers: a 0/1 column for each level of a text column, and a flag after each column
        with gaps. None if X is sparse, or holds something else, such as dates."""
        X = self.X
        if isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and self.categorical is None:
            matrix = np.ascontiguousarray(X, np.float64)
            if np.isfinite(matrix.sum()):
                return matrix, Layout.raw(self.n_features)
        if hasattr(X, "tocsc"):
            return None
        try:
            cells = RawColumns.of(X)
            mixed = MixedColumns.of(cells, self.categorical)
            numbers, codes, _ = mixed.encode(cells)
        except InputError:
            return None
        return _coded(numbers, codes, mixed, self.n_features)

    def numbers(self, *, code_text: bool) -> tuple[Floats, Sequence[Ints]] | None:
        """X as an estimator reads it, with NaN in missing cells, and each feature's columns."""
        if not code_text:
            X = as_numbers(self.X)
            return None if X is None else (X, tuple(np.arange(self.n_features)[:, None]))
        assert self.coded is not None
        layout = self.coded[1]
        widths = [len(block) - (layout.flag[block[0]] >= 0) for block in layout.blocks]
        blocks = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
        return self.take(tuple(range(self.n_features)), code_text=True), blocks

    @property
    def has_text(self) -> bool:
        X = self.X
        if isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and self.categorical is None:
            return False
        return self.coded is not None and bool(self.coded[1].levels.any())

    @property
    def has_words(self) -> bool:
        """Whether the first rows already show text that cannot pass for numbers."""
        return as_numbers(self.X[:8]) is None

    def take(self, features: tuple[int, ...], *, code_text: bool) -> Any:
        """These columns, in X's own order and form, unless text is to be coded as numbers."""
        chosen = sorted(features)
        if not code_text:
            return _safe_indexing(self.X, chosen, axis=1)
        assert self.coded is not None
        matrix, layout = self.coded
        columns = layout.columns(chosen)
        columns = columns[~np.isin(columns, layout.flag)]
        cells = matrix.T[columns]
        for at in np.flatnonzero(layout.flag[columns] >= 0):
            cells[at, matrix[:, layout.flag[columns[at]]] == 1] = np.nan
        return cells.T


def _is_clean(array: Any, axes: int) -> bool:
    """Whether scikit-learn's slower input checks would pass the array unchanged."""
    plain = type(array) is np.ndarray and array.ndim == axes and array.dtype.kind in "if"
    return bool(plain and array.size and np.isfinite(array.sum()))


def _has_words(X: Any) -> bool:
    if hasattr(X, "tocsc") or np.asarray(X).dtype.kind not in "OU":
        return False
    return any(isinstance(cell, str) for cell in np.asarray(X, object).flat)


def _coded(numbers: Floats, codes: Ints, mixed: MixedColumns, n: int) -> tuple[Floats, Layout]:
    values, level_codes = iter(numbers.T), iter(codes.T)
    columns: list[Array] = []
    blocks: list[Ints] = []
    levels: list[int] = []
    flag: list[int] = []
    for j in range(n):
        start = len(columns)
        if j in mixed.levels:
            code, width = next(level_codes), max(len(mixed.levels[j]), 1)
            columns += [code == level for level in range(width)]
            levels += [width] * width
            flag += [-1] * width
        elif (gaps := np.isnan(column := next(values))).any():
            columns += [
                np.where(gaps, column[gaps.argmin()] if not gaps.all() else 0, column),
                gaps,
            ]
            levels += [0, 0]
            flag += [start + 1, -1]
        else:
            columns.append(column)
            levels.append(0)
            flag.append(-1)
        blocks.append(np.arange(start, len(columns)))
    width = len(columns)
    layout = replace(
        Layout.raw(width), blocks=tuple(blocks), levels=np.array(levels), flag=np.array(flag)
    )
    return np.ascontiguousarray(np.array(columns, np.float64).T), layout
