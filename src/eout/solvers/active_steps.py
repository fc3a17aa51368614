"""The compiled steps of `active_set`, which change its state in place and return its new size.

The first `size` entries of `active` are the weights that are not zero. R is the upper triangular
Cholesky factor of G on them; the rest of its array is never read. The rows of `work` hold their
values, their signs (0 for a weight that is free to pass through zero), and two scratch vectors.
"""

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.compiled import vector_kernel

DEPENDENT = 1e-13  # A column depends on others if its residual has a smaller share of its squares.


@vector_kernel
def settle(R: Floats, active: Ints, work: Floats, size: int, cross: Floats, penalty: Floats) -> int:
    """Move to the minimum over the active weights, letting out those that reach zero."""
    weights, signs, direction = work[0], work[1], work[2]
    while size:
        for i in range(size):
            if penalty[active[i]] == 0:
                signs[i] = 0
            direction[i] = cross[active[i]] - penalty[active[i]] * signs[i]
        _forward(R, size, direction)
        _backward(R, size, direction)
        for i in range(size):
            direction[i] -= weights[i]
        at, room = _first_zero(work, size)
        for i in range(size):
            weights[i] += min(room, 1.0) * direction[i]
        if room > 1:
            break
        size = _let_out(R, active, work, size, at)
    return size


@vector_kernel
def admit(
    R: Floats,
    active: Ints,
    work: Floats,
    size: int,
    cross: Floats,
    penalty: Floats,
    bar: Floats,
    known: Ints,
    border: Floats,
    products: Floats,
) -> tuple[int, bool]:
    """Let in each waiting weight whose slope exceeds its bar, and say whether any came in.

    `known` lists the active weights and then the waiting ones, whose rows of `G[known, known]` are
    `border`. `products` is scratch for one row of G.
    """
    weights, waiting = work[0], known[size:]
    admitted = False
    for row in range(len(waiting)):
        j = waiting[row]
        for i in range(len(known)):
            products[known[i]] = border[row, i]
        slope = cross[j]
        for i in range(size):
            slope -= products[active[i]] * weights[i]
        if abs(slope) > bar[j]:
            size, entered = _let_in(R, active, work, size, j, slope, penalty[j], products)
            admitted |= entered
    return size, admitted


@vector_kernel
def _let_in(
    R: Floats,
    active: Ints,
    work: Floats,
    size: int,
    j: int,
    slope: float,
    penalty: float,
    products: Floats,
) -> tuple[int, bool]:
    """Raise weight j until its slope meets its penalty, the active ones staying optimal.

    With z the regression of column j on the active columns, they move by -z for each unit of
    weight j, whose slope falls by the square of that regression's residual. If that is zero,
    j gives the same fit at a lower penalty, and rises until it has replaced one of them.
    """
    weights, signs, direction, column = work[0], work[1], work[2], work[3]
    sign, excess, risen = np.sign(slope), abs(slope) - penalty, 0.0
    least = DEPENDENT * products[j]
    while True:
        for i in range(size):
            column[i] = products[active[i]]
        _forward(R, size, column)
        explained = 0.0
        for i in range(size):
            explained += column[i] * column[i]
            direction[i] = -sign * column[i]
        residual = products[j] - explained
        _backward(R, size, direction)
        at, room = _first_zero(work, size)
        step = excess / max(residual, least)
        if residual <= least and step < room and risen == 0:
            return size, False  # It gains no more than rounding could explain.
        for i in range(size):
            weights[i] += min(step, room) * direction[i]
        risen += min(step, room)
        if step < room or at < 0:
            break
        excess -= room * max(residual, 0.0)
        size = _let_out(R, active, work, size, at)
    for i in range(size):
        R[i, size] = column[i]
    R[size, size] = np.sqrt(max(residual, least))
    active[size], weights[size], signs[size] = j, sign * risen, sign if penalty else 0.0
    return size + 1, True


@vector_kernel
def _first_zero(work: Floats, size: int) -> tuple[int, float]:
    """Which active weight reaches zero first along the direction, and after how long a step."""
    weights, signs, direction = work[0], work[1], work[2]
    at, room = -1, np.inf
    for i in range(size):
        step = -weights[i] / direction[i] if direction[i] * signs[i] < 0 else np.inf
        if step < room:
            at, room = i, step
    return at, max(room, 0.0)


@vector_kernel
def _let_out(R: Floats, active: Ints, work: Floats, size: int, at: int) -> int:
    size -= 1
    for i in range(at, size):
        active[i], work[0, i], work[1, i] = active[i + 1], work[0, i + 1], work[1, i + 1]
    for i in range(size + 1):
        row = R[i, max(at, i - 1) : size + 1]
        for k in range(len(row) - 1):
            row[k] = row[k + 1]
    # Each later row now has one entry below the diagonal, which a Givens rotation removes.
    for i in range(at, size):
        upper, lower = R[i, i:size], R[i + 1, i:size]
        length = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for k in range(len(upper)):
            upper[k], lower[k] = cos * upper[k] + sin * lower[k], cos * lower[k] - sin * upper[k]
    return size


@vector_kernel
def _forward(R: Floats, size: int, vector: Floats) -> None:
    """Overwrite the vector with the x that solves `R'x = vector`."""
    for i in range(size):
        vector[i] = x = vector[i] / R[i, i]
        row, rest = R[i, i + 1 : size], vector[i + 1 : size]
        for k in range(len(row)):
            rest[k] -= x * row[k]


@vector_kernel
def _backward(R: Floats, size: int, vector: Floats) -> None:
    """Overwrite the vector with the x that solves `Rx = vector`."""
    for i in range(size - 1, -1, -1):
        row, rest, dot = R[i, i + 1 : size], vector[i + 1 : size], 0.0
        for k in range(len(row)):
            dot += row[k] * rest[k]
        vector[i] = (vector[i] - dot) / R[i, i]
