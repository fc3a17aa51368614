"""The value that a given share of rows stays at or below."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Bools, Floats
from eout.bounds.binomial import quantile_upper
from eout.measures.draws import Draws
from eout.measures.evidence.base import Side, finite
from eout.measures.evidence.rate import GroupedRate, Rate, rate


@dataclass(frozen=True)
class Quantile:
    """The quantile at `share` of the rows' `values`, or of those of the rows `among` them.

    The upper limit is the least value that at most 1 - share of rows are shown to exceed. That
    rate only falls as the value rises, so trying every value costs nothing. For independent rows
    the limit is Wilks's order statistic. A limit that the draws are too few for is infinite.
    """

    values: Floats
    share: float
    draws: Draws
    among: Bools | None = None

    @property
    def n(self) -> int:
        return self.above(math.inf).n

    @property
    def method(self) -> str:
        return "order_statistic" if self.draws.group is None else "gaffke"

    def above(self, value: float) -> Rate | GroupedRate:
        """The evidence on the share of rows that exceed a value."""
        return rate(self.values > value, self.draws, self.among)

    def observed(self) -> float | None:
        if not self.n:
            return None
        if self.draws.group is None:
            return finite(np.quantile(self._own, self.share, method="inverted_cdf"))
        levels, most = np.unique(self._own), 1 - self.share + 1e-12
        place = bisect_left(levels, True, key=lambda t: (self.above(t).observed() or 0) <= most)
        return finite(levels[place])

    def limit(self, delta: float, side: Side) -> float:
        if side == "lower":
            return -replace(self, values=-self.values, share=1 - self.share).limit(delta, "upper")
        if self.draws.group is None:
            return quantile_upper(self._own, self.share, delta)
        levels, most = np.append(np.unique(self._own), math.inf), 1 - self.share
        place = bisect_left(levels[:-1], True, key=lambda t: self.above(t).p_value(most) <= delta)
        return float(levels[place])

    def draws_needed(self, target: float, delta: float) -> int | None:
        return self.above(target).draws_needed(1 - self.share, delta)

    @property
    def _own(self) -> Floats:
        return self.values if self.among is None else self.values[self.among]
