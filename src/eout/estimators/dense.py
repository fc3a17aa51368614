"""Input for solvers that work on dense rows."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from eout.arrays import Floats
from eout.errors import InputError

_MOST_CELLS = 10**8


def dense(X: Any) -> Floats:
    """X as an array, unless it is sparse and would fill more than 800 MB."""
    if issparse(X):
        n, p = X.shape
        if n * p > _MOST_CELLS:
            raise InputError(
                f"X is sparse, {n:,} x {p:,}, and would take {n * p * 8e-9:,.1f} GB as dense rows. "
                "Keep fewer columns, or pass X.toarray() if that much memory is free."
            )
        X = X.toarray()
    rows: Floats = X
    return rows


def as_numbers(values: Any) -> Floats | None:
    """Dense input as floats, which may be NaN or infinite; None if it is anything else."""
    if issparse(values):
        return None
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O" and hasattr(values, "isna"):
            array = values.to_numpy(np.float64, na_value=np.nan)
        if array.dtype.kind not in "biufO" or not array.size:
            return None
        return np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError):
        return None
