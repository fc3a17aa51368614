"""Every measure by its name, and the loss that a user's options ask for."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from eout.checks import non_negative
from eout.errors import InputError
from eout.measures.class_error import ClassError
from eout.measures.cost import Cost
from eout.measures.error_quantile import ErrorQuantile
from eout.measures.error_rate import ErrorRate
from eout.measures.loss import Loss
from eout.measures.measure import Measure
from eout.measures.options import ClaimOptions
from eout.measures.squared_error import SquaredError
from eout.measures.tolerance import BeyondTolerance

_ALL: tuple[type[Measure], ...] = (
    ErrorRate,
    Cost,
    ErrorQuantile,
    BeyondTolerance,
    SquaredError,
    ClassError,
)
MEASURES = {measure.name: measure for measure in _ALL}


def loss_for(
    task: str, options: ClaimOptions, keys: Sequence[str] = (), key: Callable[[Any], str] = str
) -> Loss:
    """The loss to certify.

    `keys` are the label keys in the order of the class codes, and `key` turns a label that the
    user typed into its key. Labels that only the test rows have come last in `keys`.

    >>> loss_for("classification", ClaimOptions(cost={"yes": 5}), ["no", "yes"]).costs.values
    (1.0, 5.0)
    """
    cost, tolerance, ends = options.cost, options.tolerance, options.range
    if cost is not None and not isinstance(cost, Mapping):
        raise InputError('cost must map labels to costs, as in {"yes": 5}.')
    if task == "classification":
        for option, value in (("--tolerance", tolerance), ("--range", ends)):
            if value is not None:
                raise InputError(
                    f"{option} is for regression, but the target is read as classes. "
                    "Leave it out, or add --task regression."
                )
        return Cost.of(cost, keys, key) if cost else ErrorRate()
    if cost:
        raise InputError(
            "--cost is for classification, but the target is read as a number. "
            "Leave it out, or add --task classification."
        )
    if tolerance is not None and ends is not None:
        raise InputError("--tolerance and --range ask for different certificates. Give only one.")
    if tolerance is not None:
        return BeyondTolerance(non_negative(tolerance, "--tolerance"))
    return ErrorQuantile() if ends is None else SquaredError.within(ends)
