"""Whether a plane separates two classes, with a proof either way.

Write z = y (1, x) for each row. Either some w has z @ w > 0 on all rows, or 0 is a mix of the z
(Gordan's theorem); the largest margin is the distance from 0 to their convex hull. Floating point
proposes an answer, which counts only if it survives its rounding errors. Integers settle the rest.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.optimize import nnls

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.theory.exact import TooMuchWork, nearest_point
from eout.theory.points import (
    as_integers,
    as_points,
    as_signs,
    check_scale,
    is_written,
    with_constant,
)

ROUNDING = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Separability:
    """Whether a table is separable. All lengths count the constant x0 = 1, as PLA's bound does.

    Attributes:
        separable: whether some plane has each class strictly on its own side.
        radius: R, the length of the longest row.
        weights: a separator (w0, w1, ...) of length 1, checked on every row; or None.
        margin: rho, the least `y * (w @ x)` of that separator; or None.
        optimal: whether that margin is shown to be the largest, to six digits. Only a wide table
            of very unequal scales misses this; `update_bound` then holds, but could be smaller.
        update_bound: R^2 / rho^2, rounded down: PLA makes no more updates, in any order; or None.
        rows: counted from 0. If separable, rows that fix the margin. If not, at most d + 2 rows
            that already cannot be separated, since their two classes' convex hulls meet.
    """

    separable: bool
    radius: float
    weights: Floats | None
    margin: float | None
    optimal: bool
    update_bound: int | None
    rows: tuple[int, ...]


def _nearest(z: Floats) -> tuple[Floats, Ints, float]:
    """In floating point: a separator to try, the rows it rests on, and a limit on any margin."""
    scale = np.abs(z).max()
    system = np.vstack([z.T / scale, np.ones(len(z))])
    try:
        mix = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=50 * len(system))[0]
    except RuntimeError:
        mix = np.eye(1, len(z))[0]
    rows = np.flatnonzero(mix)
    rows = rows[np.argsort(-mix[rows], kind="stable")]
    # Solving z @ w = 1 on those rows keeps more digits than summing the mix, which cancels.
    weights = np.linalg.lstsq(z[rows] / scale, np.ones(len(rows)), rcond=None)[0]
    return weights, rows, math.hypot(*(mix @ z)) / float(mix.sum())


def _unit(weights: Floats) -> Floats:
    return weights / (math.hypot(*weights) or 1.0)


def _margin(z: Floats, weights: Floats) -> float:
    """The least of z @ weights, less the most that rounding could have added."""
    slack = (z.shape[1] + 2) * ROUNDING * (np.abs(z) @ np.abs(weights))
    return float((z @ weights - slack).min())


def _surrounds_zero(z: Floats) -> bool:
    """Whether these rows are a simplex with 0 inside it, beyond any doubt from rounding."""
    # A mix that cancels x0 cancels any constant column; one that cancels a column, its copies.
    points = z[:, 1:] * z[:, :1]
    varying = np.unique(points[:, np.ptp(points, axis=0) > 0], axis=1)
    z = z[:, :1] * with_constant(varying)
    if len(z) != z.shape[1] + 1:
        return False
    system = np.vstack([(z / np.abs(z).max(axis=0)).T, np.ones(len(z))])
    try:
        inverse = np.linalg.inv(system)
    except np.linalg.LinAlgError:
        return False
    # The true inverse is (I - E)^-1 inverse, where E = I - inverse @ system. Its last column is
    # the mix, so each share is within |E| / (1 - |E|) of the largest from the one computed.
    slack = (len(z) + 4) * ROUNDING * (np.abs(inverse) @ np.abs(system))
    error = (np.abs(np.eye(len(z)) - inverse @ system) + slack).sum(axis=1).max()
    mix = inverse[:, -1]
    return bool(error < 0.25 and mix.min() > 2 * error * np.abs(mix).max())


def _standardised(points: Floats, signs: Floats) -> tuple[Floats, Ints]:
    """A separator to try, and its rows, found where no column's unit or offset matters."""
    centre = points.mean(axis=0)
    spread = np.abs(points - centre).max(axis=0)
    spread[spread == 0] = 1
    weights, rows, _ = _nearest(signs[:, None] * with_constant((points - centre) / spread))
    slopes = weights[1:] / spread
    return _unit(np.r_[weights[0] - slopes @ centre, slopes]), rows


def _separated(
    radius: float, weights: Floats, margin: float, rows: Any, optimal: bool = True
) -> Separability:
    # The allowance keeps rounding from dropping a whole ratio to the number below.
    bound = math.floor((Fraction(radius) / Fraction(margin)) ** 2 * (1 + Fraction(1, 10**12)))
    return Separability(True, radius, weights + 0.0, margin, optimal, bound, _sorted(rows))


def _overlapping(radius: float, rows: Any) -> Separability:
    return Separability(False, radius, None, None, False, None, _sorted(rows))


def _sorted(rows: Any) -> tuple[int, ...]:
    return tuple(sorted(int(row) for row in rows))


def _exactly(z: Floats, guess: Ints, radius: float, suspect: bool) -> Separability | None:
    """The answer in integers, or None if no float can hold the separator.

    Where the guessed rows are `suspect`ed of overlapping, they are tried alone first.
    """
    written = is_written(z)
    if suspect:
        point, rows = nearest_point(as_integers(z[guess], written), range(len(guess)))
        if not any(point):
            return _overlapping(radius, guess[rows])
    whole = as_integers(z, written)
    point, rows = nearest_point(whole, guess.tolist())
    if not any(point):
        return _overlapping(radius, rows)
    largest = max(map(abs, point))
    direction = np.array([float(value / largest) for value in point])
    weights = _unit(direction)
    margin = math.hypot(*direction) * float(largest / abs(whole[0, 0]))
    held = whole @ as_integers(weights, written=False) > 0
    if margin > 0 and held.all() and (z @ weights > 0).all():
        return _separated(radius, weights, margin, rows)
    return None


def separability(X: Any, y: Any) -> Separability:
    """Whether a perceptron can get every row right: its best weights, or the rows that forbid it.

    Of two labels, the one that sorts last is +1.

    >>> corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    >>> both = separability(corners, [0, 0, 0, 1])
    >>> both.separable, round(both.margin, 4), both.update_bound
    (True, 0.2425, 51)
    >>> separability(corners, [0, 1, 1, 0]).rows
    (0, 1, 2, 3)
    """
    points = check_scale(as_points(X, name="X"))
    signs = as_signs(y, len(points))
    z = signs[:, None] * with_constant(points)
    radius = float(np.sqrt((z * z).sum(axis=1).max()))

    weights, rows, limit = _nearest(z)
    weights = _unit(weights)
    margin = _margin(z, weights)
    if margin > 0 and margin >= limit * (1 - 1e-7):
        return _separated(radius, weights, margin, rows)

    with np.errstate(all="ignore"):
        other, other_rows = _standardised(points, signs)
        if _surrounds_zero(z[other_rows]):
            return _overlapping(radius, other_rows)
        guess = rows if margin > 0 else other_rows
        if (other_margin := _margin(z, other)) > margin:
            weights, margin, rows = other, other_margin, other_rows
    try:
        answer = _exactly(z, guess, radius, suspect=margin <= 0)
    except TooMuchWork:
        answer = None
    if answer is not None:
        return answer
    if margin > 0:
        return _separated(radius, weights, margin, rows, optimal=False)
    raise InputError(
        "these rows are so nearly separable that neither answer can be proved. "
        "Subtract large offsets from the columns, and drop columns that repeat others."
    )
