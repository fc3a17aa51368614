"""The costs of the two classes, and the copies of rows that stand for them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from eout.arrays import Ints
from eout.errors import InputError
from eout.text import did_you_mean, quoted
from eout.theory.checks import real
from eout.theory.points import classes_of

ClassCosts = tuple[float, float]  # of a mistake on class -1, and on class +1
MOST_CELLS = 2_000_000


def class_costs(cost: Mapping[Any, float], labels: Any) -> ClassCosts:
    """Costs by label as a pair. Labels match as in `eout fit`, so "+1" names the class 1.0."""
    from eout.table.labels import canonical  # loads Polars

    if not isinstance(cost, Mapping):
        raise InputError('cost must map labels to costs, as in {"yes": 5}.')
    classes = enumerate(classes_of(labels))
    sides = {canonical(str(label)): side for side, label in classes if label is not None}
    costs: dict[int, float] = {}
    for label, given in cost.items():
        key = canonical(str(label))
        if key not in sides:
            raise InputError(f"no row has the label {quoted(label)}. {did_you_mean(key, sides)}")
        value = real(f"the cost of {quoted(label)}", given, 1e-9, 1e9)
        if costs.setdefault(sides[key], value) != value:
            raise InputError(f"{quoted(label)} is given two different costs. Keep one.")
    return costs.get(0, 1.0), costs.get(1, 1.0)


def copies_of(costs: ClassCosts) -> tuple[int, int]:
    """The fewest copies of a row of each class that are in the ratio of the costs, as written.

    >>> copies_of((2.5, 1.0))
    (5, 2)
    """
    return (Fraction(repr(costs[0])) / Fraction(repr(costs[1]))).as_integer_ratio()


def copied_rows(codes: Ints, costs: ClassCosts, columns: int) -> Ints:
    """For each row of the table of copies, the row that it is a copy of."""
    copies, positives = copies_of(costs), int(codes.sum())
    total = copies[0] * (len(codes) - positives) + copies[1] * positives
    if max(total, *copies) > max(len(codes), MOST_CELLS // columns):
        raise InputError(
            f"copying would make {total:,} rows, and the limit is {MOST_CELLS:,} cells. "
            "Give costs in a ratio of smaller whole numbers."
        )
    return np.repeat(np.arange(len(codes)), np.array(copies)[codes])
