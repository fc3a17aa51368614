"""The curve `a + b / sqrt(n)` through measured errors, and others that fit them about as well."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Floats

CURVES = 400
# Real curves fall faster or slower than the square root, and a few points cannot tell which.
EXPONENTS = (0.25, 1.0)
RANGE = (0.05, 0.95)


@dataclass(frozen=True)
class Curves:
    """Errors `floor + scale / n**exponent`. The first curve is the fit. Each other has its own
    exponent, and is fitted to the points as they might have come out on other rows."""

    floor: Floats
    scale: Floats
    exponent: Floats

    @classmethod
    def through(cls, sizes: Floats, errors: Floats, spread: Floats, seed: int) -> Self:
        """The errors at these sizes have the covariance `spread @ spread.T`."""
        rng = np.random.default_rng(seed)
        points = np.maximum(errors + rng.standard_normal((CURVES, spread.shape[1])) @ spread.T, 0)
        exponent = np.exp(rng.uniform(np.log(EXPONENTS[0]), np.log(EXPONENTS[1]), CURVES))
        points[0], exponent[0] = errors, 0.5
        # Large sizes say most about larger ones; and one wild error must not bend the curve.
        typical = float(np.median(errors)) or float(errors.max()) or 1.0
        weights = sizes / np.square(np.maximum(errors / typical, 1))
        fitted = _non_negative_line(sizes ** -exponent[:, None], points, weights / weights.sum())
        return cls(*fitted, exponent)

    def at(self, rows: float) -> Floats:
        return np.asarray(self.floor + self.scale * float(rows) ** -self.exponent)

    def rows_for(self, error: float) -> Floats:
        """The rows at which each curve comes down to this error; infinite if it never does."""
        room = error - self.floor
        with np.errstate(all="ignore"):
            rows = (self.scale / room) ** (1 / self.exponent)
        return np.where(room > 0, rows, np.where((room == 0) & (self.scale == 0), 0, np.inf))


def with_range(values: Floats) -> tuple[float, float, float]:
    """The fit's value, and the range of all the curves' values."""
    low, high = np.quantile(values, RANGE, method="nearest")
    return float(values[0]), float(min(low, values[0])), float(max(high, values[0]))


def _non_negative_line(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, the weighted least-squares `a + b x` with a and b not negative."""
    x_mean, y_mean = x @ weights, y @ weights
    centred = x - x_mean[:, None]
    slope = np.maximum((centred * y) @ weights / (np.square(centred) @ weights), 0)
    floor = y_mean - slope * x_mean
    through_zero = (x * y) @ weights / (np.square(x) @ weights)
    return np.maximum(floor, 0), np.where(floor < 0, through_zero, slope)
