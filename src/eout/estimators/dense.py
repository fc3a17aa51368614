"""Sparse input for solvers that work on dense rows."""

from typing import Any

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
