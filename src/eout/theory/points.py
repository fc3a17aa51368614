"""A user's points and labels as arrays, and as integers for exact geometry."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.errors import InputError
from eout.text import counted, listed, quoted

Labelling = tuple[int, ...]


def as_points(points: Any, dimension: int | None = None, name: str = "the points") -> Floats:
    """One row a point. A flat list is points on a line."""
    try:
        given = np.asarray(points)
        if given.dtype.kind == "c":
            raise TypeError
        table = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers, equally many in each row.") from None
    if given.dtype == np.float32 and all(np.float32(f"{v:.6g}") == v for v in given.flat):
        table = given.astype(str).astype(np.float64, order="C")  # the decimals as written
    if table.ndim == 1:
        table = table[:, None]
    if table.ndim != 2 or table.size == 0:
        raise InputError(f"{name} must be one or more rows of numbers, not shape {given.shape}.")
    if dimension is not None and table.shape[1] != dimension:
        raise InputError(
            f"{name} need {counted(dimension, 'coordinate')} each, but have {table.shape[1]}."
        )
    finite = np.isfinite(table).all(axis=1)
    if not finite.all():
        row = int(finite.argmin())
        raise InputError(f"row {row} of {name} has a missing or infinite value. Remove or fill it.")
    return table


def check_scale(points: Floats) -> Floats:
    """The points, if products of their numbers can neither overflow nor all vanish."""
    largest = np.abs(points).max()
    if largest and not 1e-100 <= largest <= 1e100:
        raise InputError(f"the largest number in X is {largest:.3g}. Rescale X toward 1.")
    return points


def classes_of(labels: Any) -> tuple[Any, Any]:
    """The negative and the positive class, in sorted order; None for one that is absent.

    A lone class is negative if it is a number of at most 0.
    """
    values = set(np.asarray(labels, dtype=object).ravel().tolist())
    try:
        if any(value is None or value != value for value in values):
            raise TypeError
        found = sorted(values)
    except TypeError:
        raise InputError("some labels are missing or of another type. Remove those rows.") from None
    if not 1 <= len(found) <= 2:
        shown = listed([quoted(value) for value in found])
        raise InputError(f"the labels must be of two classes, not {len(found):,}: {shown}.")
    if len(found) == 2:
        return found[0], found[1]
    lone = found[0]
    return (lone, None) if isinstance(lone, Real | np.bool_) and lone <= 0 else (None, lone)


def as_signs(labels: Any, n: int, classes: tuple[Any, Any] | None = None) -> Floats:
    """Labels of two classes as -1 and +1. Test rows take the `classes` of their training rows."""
    given = np.asarray(labels, dtype=object)
    if given.shape not in ((n,), (n, 1)):
        raise InputError(f"give one label for each of {counted(n, 'row')}, not {given.shape}.")
    own = classes_of(given)
    negative, positive = classes or own
    strangers = [value for value in own if value is not None and value not in (negative, positive)]
    if len(strangers) > (negative, positive).count(None):
        raise InputError(
            f"the test label {quoted(strangers[0])} is not among the training labels. "
            "Write the classes the same way in both."
        )
    flat = given.ravel()
    return np.where(flat != negative if positive is None else flat == positive, 1.0, -1.0)


def as_test_rows(test: Any, dimension: int, training_labels: Any) -> tuple[Floats, Floats]:
    """A pair (X, y) of test rows, labelled as the training rows are."""
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair: (X, y).")
    points = as_points(test[0], dimension, "the test rows")
    return points, as_signs(test[1], len(points), classes_of(training_labels))


def is_written(table: Floats) -> bool:
    """Whether every number has at most 15 digits, as numbers that people and files write do."""
    return all(float(f"{value:.15g}") == value for value in table.flat)


def as_integers(table: Floats, written: bool | None = None) -> Array:
    """The table times one common factor, as Python integers, with no rounding.

    Written numbers count as the decimals they were written as, so that (0.1, 0.2), (0.2, 0.3) and
    (0.3, 0.4) lie on a line. Computed numbers count as the binary fractions they are.

    >>> as_integers(np.array([[0.1, 0.25]])).tolist()
    [[2, 5]]
    """
    values: list[Any] = table.ravel().tolist()
    if is_written(table) if written is None else written:
        values = [Decimal(repr(value)) for value in values]
    ratios = [value.as_integer_ratio() for value in values]
    scale = math.lcm(*{below for _, below in ratios})
    whole = [above * (scale // below) for above, below in ratios]
    return np.array(whole, dtype=object).reshape(table.shape)


def with_constant(points: Floats) -> Floats:
    """The points with x0 = 1 in front."""
    return np.column_stack([np.ones(len(points)), points])
