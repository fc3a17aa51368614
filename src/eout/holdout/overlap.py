"""Whether two sets of rows have more in common than independent samples of one source would.

Rows repeat naturally in many tables, so a match alone proves nothing. Each test here compares what
it finds with a control from the same rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtr, gammaln

from eout.arrays import Array, Bools, Ints

# The chance, in each comparison, of mistaking fresh rows for old ones.
FALSE_ALARM = 1e-5
# Fresh rows from a somewhat different source may match a little more often than the control.
LEAST_ODDS_RATIO = 3
BUCKETS = 32


@dataclass(frozen=True)
class Matches:
    """Of `rows` rows, `found` have a twin."""

    found: int
    rows: int

    @classmethod
    def of(cls, twins: Bools) -> Self:
        return cls(int(np.count_nonzero(twins)), len(twins))

    @property
    def rate(self) -> float:
        return self.found / max(self.rows, 1)

    def exceed(self, control: "Matches", level: float = FALSE_ALARM) -> bool:
        """Whether these rows match far more often than the control, by Fisher's exact test.

        >>> Matches(12, 100).exceed(Matches(0, 500)), Matches(12, 100).exceed(Matches(40, 500))
        (True, False)
        """
        missed, control_missed = self.rows - self.found, control.rows - control.found
        if self.found * control_missed <= LEAST_ODDS_RATIO * control.found * missed:
            return False
        total = self.found + control.found
        own = np.arange(self.found, min(total, self.rows) + 1)
        ways = _log_choose(self.rows, own) + _log_choose(control.rows, total - own)
        return bool(np.exp(ways - _log_choose(self.rows + control.rows, total)).sum() < level)


def _log_choose(n: int, k: Ints | int) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def bucket_counts(prints: Array) -> Ints:
    """How many rows fall into each of a few buckets. Equal rows share a bucket."""
    return np.bincount((prints % BUCKETS).astype(np.intp), minlength=BUCKETS)


def chi_square(first: Ints, second: Ints) -> tuple[float, int]:
    """Pearson's statistic for two sets of counts, and its degrees of freedom.

    Half a row is added to each difference, since whole counts can be equal by chance.
    """
    filled = first + second > 0
    a, b = first[filled].astype(float), second[filled].astype(float)
    m, n = max(a.sum(), 1), max(b.sum(), 1)
    gaps = np.abs(a / m - b / n) + 0.5 / max(m, n)
    return float((gaps**2 / (a + b)).sum() * m * n), len(a) - 1


def too_alike(first: Ints, second: Ints) -> bool:
    """Whether two sets of bucket counts agree better than independent samples could.

    This recognises a table in which every row has many twins, and a match therefore means nothing.
    """
    statistic, freedom = chi_square(first, second)
    return freedom > 1 and bool(chdtr(freedom, statistic) < FALSE_ALARM)
