"""Training sets drawn from the development rows, each with the rows that may validate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eout.arrays import Array, Floats, Ints

# Neighbours in time resemble each other, so they are drawn together, in this many blocks.
TIME_BLOCKS = 32
LATER = -1


@dataclass(frozen=True)
class Draw:
    """Row numbers. `places` says where the `validation` rows stand in the resampler's pool."""

    training: Ints
    validation: Ints
    places: Ints

    def checked(self, most: int) -> Ints:
        """Evenly spaced training rows, on which to measure the training error."""
        return self.training[:: -(-len(self.training) // most)]


@dataclass(frozen=True)
class Replicate:
    """One model: its number of training `rows`, its mean loss on them, and what it `predicted`
    at these `places` of the pool, perhaps with the `outputs` behind that."""

    rows: int
    training: float
    places: Ints
    predicted: Array
    outputs: Floats | None = None


@dataclass(frozen=True)
class Resampler:
    """Draws whole `units` without replacement. Rows of unit `LATER` never train.

    Models are validated on the rows of the `pool` that they did not train on. With `groups`, each
    group there counts once, as it does in a certificate.
    """

    units: Ints
    pool: Ints
    groups: Ints | None
    seed: int

    @classmethod
    def in_time(cls, cut: int, pool: Ints, n: int, groups: Ints | None, seed: int) -> Self:
        """For rows in time order: those before `cut` train, and the pool is among the others."""
        units = np.full(n, LATER)
        units[:cut] = np.arange(cut) * min(TIME_BLOCKS, cut) // cut
        return cls(units, pool, groups, seed)

    @property
    def timed(self) -> bool:
        return bool(self.units[-1] == LATER)

    @cached_property
    def rows(self) -> int:
        """How many rows can train."""
        return int(np.count_nonzero(self.units != LATER))

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    def draws(self, share: float, count: int, purpose: int = 0) -> list[Draw]:
        """Training sets of this share of the units.

        Those of one shuffle overlap as little as they can: two halves are complementary, and five
        sets of four fifths are the folds of a cross-validation.
        """
        n = self.n_units
        size = min(max(round(share * n), 1), n if self.timed else n - 1)
        turns = max(min(round(n / min(size, n - size or n)), n), 1)
        rng = np.random.default_rng([self.seed, purpose, size])
        draws: list[Draw] = []
        for turn in range(min(count, 1) if size == n else count):
            if turn % turns == 0:
                order = rng.permutation(n)
            taken = np.zeros(n + 1, bool)
            taken[order[(turn % turns * n // turns + np.arange(size)) % n]] = True
            trains = taken[self.units]
            places = np.flatnonzero(~trains[self.pool])
            draws.append(Draw(np.flatnonzero(trains), self.pool[places], places))
        return draws

    @cached_property
    def _pool_groups(self) -> Ints:
        if self.groups is None:
            return np.arange(len(self.pool))
        return np.asarray(np.unique(self.groups[self.pool], return_inverse=True)[1])

    def by_unit(self, places: Sequence[Ints], values: Sequence[Floats]) -> Floats:
        """The mean of the values at each row or group of the pool; NaN where there are none."""
        groups = self._pool_groups
        at, size = groups[np.concatenate(places)], int(groups.max()) + 1
        counts = np.bincount(at, minlength=size)
        totals = np.bincount(at, np.concatenate(values), size)
        return np.asarray(np.divide(totals, counts, out=np.full(size, np.nan), where=counts > 0))

    def mean(self, places: Sequence[Ints], values: Sequence[Floats]) -> float:
        return float(np.nanmean(self.by_unit(places, values)))
