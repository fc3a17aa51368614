"""Gaffke's limit on the mean of independent values that have a known largest value.

Add one pseudo-observation at the largest possible value, and weigh all the observations by a
uniform Dirichlet vector D. The upper limit is the t with P[sum(D v) > t] = delta. It ignores the
order of the values, and on values of 0 and 1 it is Clopper and Pearson's limit. It is not valid
under optional stopping.

Raising a value can only raise the limit. So values may be rounded up to any levels, even levels
that depend on them, and the result is still a valid limit.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import betaincc, betainccinv, ndtri

from eout.arrays import Floats

MOST_LEVELS = 1024
# The quadrature's worst relative error in tests is below 0.5%, so tails are solved at 99% of delta.
MARGIN = 0.99
_STEP = 0.02
# Where the pseudo-observation dominates the tail, the integrand oscillates for longer before it
# decays. So the step shrinks where the saddle point is more than this many widths from 0.
_FAR, _MOST_FINER = 10, 8


def mean_upper(values: Floats, top: float, delta: float, copies: float = 1.0) -> float:
    """An upper limit on the mean of a source whose values are at most `top`.

    Each value counts `copies` times, which forecasts the limit of a larger sample.

    >>> round(mean_upper(np.full(200, 0.1), 1, 0.05), 4)
    0.1134
    """
    return tallied_upper(*_tallied(values, top, copies), delta)


def tallied_upper(levels: Floats, counts: Floats, delta: float) -> float:
    """The same from rising levels and their counts, which include the pseudo-observation."""
    return dirichlet_quantile(levels, counts, delta if len(levels) <= 2 else MARGIN * delta)


def negative_mean_p_value(values: Floats, top: float) -> float:
    """The p-value against "the mean is 0 or more", for values that are at most `top`.

    On values of -1, 0 and 1 it is the exact sign test.

    >>> negative_mean_p_value(np.array([-1.0, -1, -1, -1, -1, 0]), 1)
    0.03125
    """
    if not (values < 0).any():
        return 1.0
    if top <= 0:
        return 0.0
    # The sign of a weighted sum does not depend on the values that are 0.
    levels, counts = _tallied(values[values != 0], top)
    if len(levels) == 2:
        return float(betaincc(counts[1], counts[0], -levels[0] / (top - levels[0])))
    return min(dirichlet_tail(levels, counts) / MARGIN, 1.0)


def ratio_upper(parts: Floats, wholes: Floats, delta: float) -> float:
    """An upper limit on E[part] / E[whole], for independent pairs with 0 <= part <= whole <= 1.

    At the true ratio m, part - m whole has mean 0 and is at most 1 - m. The limit is the least m
    at which that mean is shown to be negative.
    """
    total = float(wholes.sum())
    ratio = (float(parts.sum()) + 1) / (total + 1)
    if not (parts < wholes).any():
        return 1.0
    spread = math.hypot(float(np.linalg.norm(parts - ratio * wholes)), 1 - ratio) / (total + 1)
    return _least_refuted(
        lambda m: negative_mean_p_value(parts - m * wholes, 1 - m), delta, ratio, spread, 1.0
    )


def dirichlet_quantile(levels: Floats, counts: Floats, delta: float) -> float:
    """The t with P[sum(D levels) > t] = delta, for D ~ Dirichlet(counts) and rising levels."""
    low, top = float(levels[0]), float(levels[-1])
    if len(levels) == 1:
        return top
    if len(levels) == 2:
        share = float(betainccinv(counts[1], counts[0], delta))
        return top if math.isnan(share) else low + (top - low) * share
    shares, total = (levels - low) / (top - low), counts.sum()
    mean = float(shares @ counts / total)
    spread = math.sqrt(np.square(shares - mean) @ counts / total / (total + 1))
    share = _least_refuted(lambda t: dirichlet_tail(shares - t, counts), delta, mean, spread, 1.0)
    return low + (top - low) * share


def dirichlet_tail(gaps: Floats, counts: Floats) -> float:
    """P[sum(D gaps) > 0] for D ~ Dirichlet(counts). Where the mean is not negative it gives 1.

    The sum has the sign of sum(G gaps) for independent G ~ Gamma(counts), whose moment generating
    function is prod((1 - z gaps)^-counts). The tail is its inversion integral along the vertical
    line through the saddle point s, by the midpoint rule after substituting y = w sinh(x).
    """
    if gaps @ counts >= 0:
        return 1.0
    a = gaps / gaps.max()
    s = _saddle_point(a, counts)
    b = a / (1 - s * a)
    width = float(counts @ np.square(b) + 1 / s**2) ** -0.5
    finer = min(math.ceil(s / (_FAR * width)), _MOST_FINER)
    integral, step = 0.0, _STEP / finer
    for x in np.arange(step / 2, 16, step).reshape(-1, 160):
        y = width * np.sinh(x)
        angles = np.outer(y, b)
        size = np.exp(-0.5 * np.log1p(np.square(angles)) @ counts)
        integral += np.cosh(x) @ (size * np.exp(1j * (np.arctan(angles) @ counts)) / (s + 1j * y))
        if size[-1] < 1e-12:
            break
    scale = math.exp(-float(counts @ np.log1p(-s * a)))
    return min(max(scale * step * width / math.pi * float(np.real(integral)), 0.0), 1.0)


def _saddle_point(a: Floats, counts: Floats) -> float:
    """The s in (0, 1) with sum(counts a / (1 - s a)) = 1 / s, by Newton's method in a bracket."""
    mean, variance = float(counts @ a), float(counts @ np.square(a))
    low, high, s = 0.0, 1.0, (math.sqrt(mean**2 + 4 * variance) - mean) / (2 * variance)
    for _ in range(100):
        s = s if low < s < high else min((low + high) / 2, 1 - 1e-15)
        b = a / (1 - s * a)
        slope, curvature = float(counts @ b) - 1 / s, float(counts @ np.square(b)) + 1 / s**2
        if slope * slope < 1e-6 * curvature or high - low < 1e-14:
            return s
        low, high = (low, s) if slope > 0 else (s, high)
        s -= slope / curvature
    return (low + high) / 2


def _least_refuted(
    p_value: Callable[[float], float], delta: float, mean: float, spread: float, top: float
) -> float:
    """The least value from `mean` to `top` whose falling `p_value` is at most `delta`.

    It uses the secant method on sqrt(-log p), which is nearly linear, and always keeps a bracket.
    """
    tolerance = 1e-7
    goal = math.sqrt(-math.log(delta)) + tolerance
    low, high, x = mean, top, mean - float(ndtri(delta)) * spread
    before, gap_before = mean, math.sqrt(math.log(2)) - goal
    for step in range(60):
        if not low < x < high or (step > 8 and step % 2):
            x = (low + high) / 2
        gap = math.sqrt(-math.log(max(p_value(x), 1e-300))) - goal
        if abs(gap) <= tolerance:
            return x
        low, high = (low, x) if gap > 0 else (x, high)
        if high - low < 1e-6 * min(spread, top - low) or high - low < 1e-15:
            break
        secant = x - gap * (x - before) / (gap - gap_before) if gap != gap_before else low
        before, gap_before, x = x, gap, secant
    return high


def _tallied(values: Floats, top: float, copies: float = 1.0) -> tuple[Floats, Floats]:
    """The distinct values and their counts, with the pseudo-observation at `top`."""
    levels, counts = np.unique(np.minimum(values, top), return_counts=True)
    if len(levels) > MOST_LEVELS:
        # Half of the levels are spread evenly, and half follow the values where they crowd.
        even = np.linspace(levels[0], levels[-1], MOST_LEVELS // 2)
        kept = np.union1d(
            np.searchsorted(levels, even, side="right") - 1,
            np.linspace(0, len(levels) - 1, MOST_LEVELS // 2).round().astype(int),
        )
        levels, counts = levels[kept], np.diff(np.cumsum(counts)[kept], prepend=0)
    weights = copies * counts.astype(float)
    if len(levels) and levels[-1] == top:
        weights[-1] += 1
        return levels, weights
    return np.append(levels, top), np.append(weights, 1.0)
