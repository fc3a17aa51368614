"""What a wrong prediction costs: the five losses that eout can certify."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from eout.arrays import Array, Floats
from eout.errors import InputError
from eout.text import counted, did_you_mean, quoted

Kind = Literal["zero_one", "cost", "absolute_error_quantile", "tolerance", "squared_error"]

# The share of absolute errors that the default regression limit covers.
QUANTILE = 0.9


@dataclass(frozen=True)
class Loss:
    """A loss and its settings.

    `costs[c]` is the cost of getting a row of class code `c` wrong; codes past its end cost 1.
    `named_costs` are the same costs as the user named them, for the certificate to repeat.
    """

    kind: Kind
    costs: tuple[float, ...] | None = None
    tolerance: float | None = None
    range: tuple[float, float] | None = None
    named_costs: tuple[tuple[str, float], ...] | None = None

    @property
    def classifies(self) -> bool:
        """Whether truth and predictions are class codes rather than numbers."""
        return self.kind in ("zero_one", "cost")

    @property
    def levels(self) -> tuple[float, ...]:
        """The positive values that a row's loss can take, rising, if there are few of them.

        1 is always among them, since a label that no one has seen yet costs 1. So they follow from
        the user's options alone, never from which classes happen to be in a sample.
        """
        if self.kind in ("absolute_error_quantile", "squared_error"):
            return ()
        return tuple(sorted({1.0, *(self.costs or ())} - {0.0}))

    @property
    def ceiling(self) -> float:
        """The largest loss of one row."""
        if self.range is not None:
            return (self.range[1] - self.range[0]) ** 2
        return max(self.levels, default=math.inf)

    def cost_of(self, codes: Array) -> Floats:
        """The cost of a mistake on rows of these true classes."""
        table = np.array([*(self.costs or ()), 1.0])
        return table[np.minimum(np.asarray(codes, dtype=np.intp), len(table) - 1)]

    def per_row(self, truth: Array, predicted: Array) -> Floats:
        """Each row's loss. A missing prediction (-1, or NaN in regression) is as wrong as can be.

        >>> Loss("cost", costs=(1.0, 5.0)).per_row(np.array([0, 1, 1, 2]), np.array([1, 1, -1, 0]))
        array([1., 0., 5., 1.])
        """
        if self.classifies:
            losses: Floats = self.cost_of(truth) * (np.asarray(truth) != np.asarray(predicted))
            return losses
        truth, predicted = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.abs(self.clipped(predicted) - truth)
        errors = np.where(np.isnan(errors), np.inf, errors)
        if self.tolerance is not None:
            return (errors > self.tolerance).astype(float)
        if self.range is not None:
            low, high = self.range
            worst = np.fmin(np.maximum(truth - low, high - truth), high - low)
            return np.square(np.minimum(errors, worst))
        return errors

    def clipped(self, predicted: Floats) -> Floats:
        """Predictions moved into the range, if there is one."""
        return predicted if self.range is None else np.clip(predicted, *self.range)


def make_loss(
    task: str,
    classes: Sequence[str] | None,
    *,
    cost: Mapping[Any, float] | None = None,
    tolerance: float | None = None,
    range: Sequence[float] | None = None,
    key: Callable[[Any], str | None] = str,
) -> Loss:
    """The loss that a user's options ask for.

    `classes` are label keys in code order, and `key` turns a label of `cost` into its key. List
    labels that occur only in the hold-out after the others, so that a cost may name them.

    >>> make_loss("classification", ["no", "yes"], cost={"yes": 5}).costs
    (1.0, 5.0)
    """
    if cost is not None and not isinstance(cost, Mapping):
        raise InputError('cost must map labels to costs, as in {"yes": 5}.')
    if task == "classification":
        for option, value in (("--tolerance", tolerance), ("--range", range)):
            if value is not None:
                raise InputError(
                    f"{option} is for regression, but the target is read as classes. "
                    "Leave it out, or add --task regression."
                )
        return _cost_loss(list(classes or ()), cost, key) if cost else Loss("zero_one")
    if cost:
        raise InputError(
            "--cost is for classification, but the target is read as a number. "
            "Leave it out, or add --task classification."
        )
    if tolerance is not None and range is not None:
        raise InputError("--tolerance and --range ask for different certificates. Give only one.")
    if tolerance is not None:
        return Loss("tolerance", tolerance=non_negative(tolerance, "--tolerance"))
    if range is not None:
        return Loss("squared_error", range=_ends(range))
    return Loss("absolute_error_quantile")


def _cost_loss(
    classes: list[str], cost: Mapping[Any, float], key: Callable[[Any], str | None]
) -> Loss:
    by_key: dict[str | None, float] = {}
    named = []
    for label, given in cost.items():
        value = non_negative(given, f"the cost of {quoted(label)}")
        if key(label) not in classes:
            raise InputError(
                f"--cost names {quoted(label)}, but the target has no such label. "
                + did_you_mean(str(label), classes)
            )
        if by_key.setdefault(key(label), value) != value:
            raise InputError(f"--cost gives {quoted(label)} two different costs. Keep one.")
        named.append((str(label), value))
    costs = tuple(by_key.get(label, 1.0) for label in classes)
    if not any(costs):
        raise InputError("--cost makes every mistake free. Give some label a cost above 0.")
    return Loss("cost", costs=costs, named_costs=tuple(named))


def _number(value: Any) -> float:
    """The value as a float, or NaN, which fails every later comparison."""
    try:
        return math.nan if isinstance(value, bool | str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _ends(ends: Any) -> tuple[float, float]:
    try:
        low, high = map(_number, ends)
    except (TypeError, ValueError):
        low = high = math.nan
    # The square of the width must be a float too.
    if not 1e-150 < high - low < 1e150:
        raise InputError(f"--range needs two finite numbers, the lower first, not {ends!r}.")
    return low, high


def non_negative(value: Any, name: str) -> float:
    """An option's value, which must be a finite number of 0 or more."""
    if not 0 <= _number(value) < math.inf:
        raise InputError(f"{name} must be a finite number of 0 or more, not {value!r}.")
    return float(value)


def check_confidence(confidence: float, name: str = "--confidence") -> float:
    """Refuse a confidence that is not strictly between 0 and 1; return delta, 1 - confidence."""
    if not 0 < 1 - _number(confidence) < 1:
        raise InputError(f"{name} must lie between 0 and 1, such as 0.95, not {confidence!r}.")
    return 1 - float(confidence)


def check_range(targets: Array, loss: Loss) -> None:
    """Refuse targets outside the loss's range, which would void its certificate."""
    if loss.range is None:
        return
    low, high = loss.range
    outside = targets[(targets < low) | (targets > high)]
    if len(outside):
        farthest = outside[np.argmax(np.maximum(low - outside, outside - high))]
        raise InputError(
            f"the target is outside --range {low:.15g} {high:.15g} in "
            f"{counted(len(outside), 'row')}, reaching {farthest:.15g}. "
            "Give a range that holds every value the target can take."
        )
