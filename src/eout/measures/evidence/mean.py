"""The mean of values that have a known range."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from eout.arrays import Floats
from eout.bounds.binomial import least_integer
from eout.bounds.gaffke import mean_upper
from eout.bounds.sizes import MOST_ROWS
from eout.measures.evidence.base import ASSURANCE, Side, finite

# A forecast summarises the sample in at most this many values.
SKETCH = 64


@dataclass(frozen=True)
class BoundedMean:
    """The mean of independent values from 0 to `ceiling`, bounded by Gaffke's method."""

    values: Floats
    ceiling: float
    method = "gaffke"

    @property
    def n(self) -> int:
        return len(self.values)

    def observed(self) -> float | None:
        return finite(np.mean(self.values)) if self.n else None

    def limit(self, delta: float, side: Side) -> float:
        if side == "upper":
            return mean_upper(self.values, self.ceiling, delta)
        return max(0.0, -mean_upper(-self.values, 0.0, delta))

    def draws_needed(self, target: float, delta: float) -> int | None:
        if np.mean(self.values) >= target:
            return None
        shares = self.values / self.ceiling
        sketch, bad_luck = _sketch(shares), float(ndtri(ASSURANCE) * np.std(shares))

        def size(step: int) -> int:
            return math.ceil(1.02**step)

        def enough(step: int) -> bool:
            n = size(step)
            usual = mean_upper(sketch, 1.0, delta, n / self.n) if n <= MOST_ROWS else -math.inf
            return usual + bad_luck / math.sqrt(n) <= target / self.ceiling

        needed = size(least_integer(enough))
        return needed if needed <= MOST_ROWS else None


def _sketch(values: Floats) -> Floats:
    """The values with the same mean and nearly the same spread, on a few levels."""
    steps = np.floor(SKETCH * np.sqrt(values / (values.max() or 1)))
    bins = np.unique(steps, return_inverse=True)[1]
    return np.asarray((np.bincount(bins, values) / np.bincount(bins))[bins])
