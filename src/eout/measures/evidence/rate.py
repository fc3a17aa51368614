"""How often an event occurs among the rows that meet a condition."""

from dataclasses import dataclass

import numpy as np

from eout.arrays import Bools, Floats
from eout.bounds.binomial import at_most, binomial_lower, binomial_upper
from eout.bounds.gaffke import negative_mean_p_value, ratio_upper
from eout.bounds.sizes import rows_to_certify
from eout.measures.draws import Draws
from eout.measures.evidence.base import ASSURANCE, Side
from eout.measures.evidence.mean import BoundedMean


@dataclass(frozen=True)
class Rate:
    """So many `events` in `n` independent trials, bounded by Clopper and Pearson's method."""

    events: int
    n: int
    method = "clopper_pearson"

    def observed(self) -> float | None:
        return self.events / self.n if self.n else None

    def limit(self, delta: float, side: Side) -> float:
        return (binomial_upper if side == "upper" else binomial_lower)(self.events, self.n, delta)

    def p_value(self, rate: float) -> float:
        """The p-value against "the true rate is `rate` or more"."""
        return float(at_most(self.events, self.n, rate))

    def draws_needed(self, target: float, delta: float) -> int | None:
        return rows_to_certify(self.observed() or 0.0, target, delta, ASSURANCE)


@dataclass(frozen=True)
class GroupedRate:
    """A rate in which each group counts once, shared evenly among its rows.

    For each group that has a row which meets the condition, `wholes` holds the share of its rows
    that do, and `parts` the share that also have the event.
    """

    parts: Floats
    wholes: Floats
    method = "gaffke"

    @property
    def n(self) -> int:
        return len(self.wholes)

    def observed(self) -> float | None:
        return float(self.parts.sum() / self.wholes.sum()) if self.n else None

    def limit(self, delta: float, side: Side) -> float:
        if side == "upper":
            return ratio_upper(self.parts, self.wholes, delta)
        return 1 - ratio_upper(self.wholes - self.parts, self.wholes, delta)

    def p_value(self, rate: float) -> float:
        """The p-value against "the true rate is `rate` or more"."""
        return negative_mean_p_value(self.parts - rate * self.wholes, 1 - rate)

    def draws_needed(self, target: float, delta: float) -> int | None:
        if not self.n:
            return Rate(0, 0).draws_needed(target, delta)
        shifted = BoundedMean(self.parts + target * (1 - self.wholes), 1.0)
        return shifted.draws_needed(target, delta)


def rate(events: Bools, draws: Draws, among: Bools | None = None) -> Rate | GroupedRate:
    """The evidence on how often `events` occur `among` some of the rows (by default all)."""
    among = np.ones(draws.rows, bool) if among is None else among
    if draws.group is None:
        return Rate(int(np.count_nonzero(events & among)), int(np.count_nonzero(among)))
    wholes = draws.means(among)
    return GroupedRate(draws.means(events & among)[wholes > 0], wholes[wholes > 0])
