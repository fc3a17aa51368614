"""Sums and differences of rates that are measured on separate rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from eout.bounds.two_rates import MOST_TRIALS, sum_upper
from eout.measures.evidence.base import Evidence, Side
from eout.measures.evidence.rate import Rate

# Buehler's limit is computed for every ordered pair, so it serves only among a few subgroups.
MOST_PAIRED = 5


def _as_rates(parts: Sequence[Evidence]) -> list[Rate]:
    """The parts, if they are all binomial rates small enough for Buehler's limit; else nothing."""
    rates = [part for part in parts if isinstance(part, Rate) and 0 < part.n <= MOST_TRIALS]
    return rates if len(rates) == len(parts) else []


@dataclass(frozen=True)
class MeanOfRates:
    """The mean of several rates in `n` draws. Two binomial rates get Buehler's limit, and any
    others share delta evenly. A rate without trials is left out of the observed mean, and counts
    as its worst in a limit."""

    rates: tuple[Evidence, ...]
    n: int

    @property
    def method(self) -> str:
        return "buehler" if len(_as_rates(self.rates)) == 2 else self.rates[0].method

    def observed(self) -> float | None:
        seen = [value for one in self.rates if (value := one.observed()) is not None]
        return sum(seen) / len(seen) if len(seen) > 1 else None

    def limit(self, delta: float, side: Side) -> float:
        if len(pair := _as_rates(self.rates)) != 2:
            count = len(self.rates)
            return sum(one.limit(delta / count, side) for one in self.rates) / count
        a, b = pair
        if side == "upper":
            return sum_upper(a.events, a.n, b.events, b.n, delta) / 2
        return 1 - sum_upper(a.n - a.events, a.n, b.n - b.events, b.n, delta) / 2


def largest_gap_upper(parts: Sequence[Evidence], delta: float) -> tuple[float, str]:
    """An upper limit on the largest difference between the true values of any two parts, and its
    method.

    One fixed pair has that largest difference, and the result is at least that pair's own limit.
    So every pair is bounded at the full delta.
    """
    if len(parts) <= MOST_PAIRED and (rates := _as_rates(parts)):
        sums = (
            sum_upper(a.events, a.n, b.n - b.events, b.n, delta) for a, b in permutations(rates, 2)
        )
        return max(sums) - 1, "buehler"
    ends = [(part.limit(delta / 2, "lower"), part.limit(delta / 2, "upper")) for part in parts]
    return max(a[1] - b[0] for a, b in permutations(ends, 2)), parts[0].method
