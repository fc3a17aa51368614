"""Kernel and quadratic models as SQL. They weigh distances, which take steps of their own."""

from collections.abc import Sequence
from functools import singledispatch

import numpy as np

from eout.arrays import Floats
from eout.export.sql.dialects import Dialect
from eout.export.sql.inputs import Known
from eout.export.sql.layout import total
from eout.export.sql.scores import scores, size
from eout.features.inputs import Input, blocks
from eout.model.predictors import Kernel, Linear, Predictor, Quadratic

# A similarity counts as at least exp of this, since PostgreSQL raises an error on underflow.
LEAST_EXPONENT = -300.0

Stage = tuple[str, dict[str, str]]
"""The purpose of a step, and its new columns."""
Staged = tuple[list[Stage], list[str]]
"""Steps, and an expression of the last one's columns for each output."""


@singledispatch
def staged(
    predictor: Predictor, inputs: Sequence[Input], levels: Known, sql: Dialect, prefix: str
) -> Staged:
    """A predictor's scores. The names of any columns on the way start with `prefix`."""
    return [], scores(predictor, inputs, levels, sql)


@size.register
def _kernel_size(kernel: Kernel) -> float:
    return int(np.count_nonzero(kernel.landmarks - _usual(kernel))) + kernel.weights.size


@staged.register
def _kernel(
    kernel: Kernel, inputs: Sequence[Input], levels: Known, sql: Dialect, prefix: str
) -> Staged:
    # Measured from each column's commonest value, most of a landmark's flags drop out of the sums.
    origin = _usual(kernel)
    held = (
        f"{sql.clipped(item, -kernel.reach, kernel.reach)} + {sql.number(-shift)}"
        for item, shift in zip(
            _offsets(kernel.centre, kernel.scale, inputs, levels, sql), origin, strict=True
        )
    )
    z = {f"{prefix}z{j}": item for j, item in enumerate(held)}
    length = f"{prefix}length"
    lengths = {name: name for name in z} | {length: total([f"{name} * {name}" for name in z])}
    similar = {}
    for i, landmark in enumerate(kernel.landmarks - origin):
        weights = kernel.gamma * np.append(2 * landmark, -1)
        exponent = _sum(-kernel.gamma * landmark @ landmark, weights, [*z, length], sql)
        similar[f"{prefix}k{i}"] = f"exp({sql.greatest([exponent, sql.number(LEAST_EXPONENT)])})"
    stages = [
        ("The kernel model's inputs, standardised and shifted.", z),
        ("Their squared length.", lengths),
        ("The row's similarity to each of the training rows that the model holds.", similar),
    ]
    pairs = zip(kernel.intercept, kernel.weights.T, strict=True)
    return stages, [_sum(start, weights, list(similar), sql) for start, weights in pairs]


@size.register
def _quadratic_size(quadratic: Quadratic) -> float:
    return int(np.count_nonzero(quadratic.whiteners))


@staged.register
def _quadratic(
    quadratic: Quadratic, inputs: Sequence[Input], levels: Known, sql: Dialect, prefix: str
) -> Staged:
    gaps = _offsets(quadratic.centre, np.ones_like(quadratic.centre), inputs, levels, sql)
    d, written = {f"{prefix}d{j}": item for j, item in enumerate(gaps)}, []
    for k, (mean, whitener) in enumerate(zip(quadratic.means, quadratic.whiteners, strict=True)):
        squares = [f"power({_sum(-mean @ own, own, list(d), sql)}, 2)" for own in whitener.T]
        written.append(f"{sql.double(quadratic.offsets[k])} - ({total(squares)}) / 2")
    return [("The quadratic model's inputs, less their training means.", d)], written


def _offsets(
    centre: Floats, scale: Floats, inputs: Sequence[Input], levels: Known, sql: Dialect
) -> list[str]:
    """Each number of the matrix less its centre, over its scale: a linear model of each input."""
    written = []
    for entry, own in zip(inputs, blocks(inputs), strict=True):
        linear = Linear("identity", np.zeros(len(own)), centre[own], np.diag(1 / scale[own]))
        written += scores(linear, [entry], levels, sql)
    return written


def _usual(kernel: Kernel) -> Floats:
    counted = (np.unique(column, return_counts=True) for column in kernel.landmarks.T)
    return np.array([values[counts.argmax()] for values, counts in counted])


def _sum(start: float, weights: Floats, names: Sequence[str], sql: Dialect) -> str:
    pairs = zip(weights.tolist(), names, strict=True)
    return total([sql.double(start), *(f"{sql.number(x)} * {name}" for x, name in pairs if x)])
