"""A user's X as whole columns to choose among."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_array, check_consistent_length

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.dense import as_numbers
from eout.estimators.expanded import Expanded
from eout.estimators.lazy import eager, validate_data
from eout.estimators.mixed_columns import RawColumns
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
        if self._is_numeric:
            matrix = np.ascontiguousarray(self.X, np.float64)
            if np.isfinite(matrix.sum()):
                return matrix, Layout.raw(self.n_features)
        return None if self._expanded is None else self._expanded.flagged()

    @cached_property
    def _expanded(self) -> Expanded | None:
        if hasattr(self.X, "tocsc"):
            return None
        try:
            return Expanded.of(RawColumns.of(self.X), self.categorical)
        except InputError:
            return None

    def numbers(self, *, code_text: bool) -> tuple[Floats, Sequence[Ints]] | None:
        """X as an estimator reads it, with NaN in missing cells, and each feature's columns."""
        if not code_text:
            X = as_numbers(self.X)
            return None if X is None else (X, tuple(np.arange(self.n_features)[:, None]))
        assert self._expanded is not None
        return self._expanded.columns(range(self.n_features))

    @property
    def has_text(self) -> bool:
        return not self._is_numeric and self._expanded is not None and bool(self._expanded.levels)

    @property
    def has_words(self) -> bool:
        """Whether some text cannot pass for a number."""
        levels = {} if self._expanded is None else self._expanded.levels
        return any(as_numbers(np.array([*own, 0], object)) is None for own in levels.values())

    @property
    def _is_numeric(self) -> bool:
        X = self.X
        return isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and self.categorical is None

    def take(self, features: tuple[int, ...], *, code_text: bool) -> Any:
        """These columns, in X's own order and form, unless text is to be coded as numbers."""
        chosen = sorted(features)
        if not code_text:
            return _safe_indexing(self.X, chosen, axis=1)
        assert self._expanded is not None
        return self._expanded.columns(chosen)[0]


def _is_clean(array: Any, axes: int) -> bool:
    """Whether scikit-learn's slower input checks would pass the array unchanged."""
    plain = type(array) is np.ndarray and array.ndim == axes and array.dtype.kind in "if"
    return bool(plain and array.size and np.isfinite(array.sum()))


def _has_words(X: Any) -> bool:
    if hasattr(X, "tocsc") or np.asarray(X).dtype.kind not in "OU":
        return False
    return any(isinstance(cell, str) for cell in np.asarray(X, object).flat)
