"""The independent draws in a sample: its rows, or its groups."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints

# The fractional parts of this number's multiples are spread evenly over [0, 1).
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Draws:
    """`n` draws in `rows` rows. With groups: each row's `group`, and each group's `chosen` row."""

    n: int
    rows: int
    group: Ints | None = None
    chosen: Ints | None = None

    @classmethod
    def of(cls, rows: int, group_keys: Array | None) -> "Draws":
        """The draws of a sample, given a key for each row's group, if there are groups.

        Groups are numbered as they first appear, and that number picks a group's row. So the choice
        is blind to the losses, and `holdout.csv` repeats it without knowing the seed. Since it is
        the same for every table, it must take early and late rows evenly: a hash would favour, say,
        first visits in every sample of some sizes.
        """
        if group_keys is None:
            return cls(rows, rows)
        _, first, index = np.unique(group_keys, return_index=True, return_inverse=True)
        group = np.argsort(np.argsort(first))[index]
        sizes = np.bincount(group)
        offsets = (0.5 + GOLDEN * np.arange(len(sizes))) % 1 * sizes
        places = np.cumsum(sizes) - sizes + offsets.astype(np.intp)
        return cls(len(sizes), rows, group, np.argsort(group, kind="stable")[places])

    def where(self, rows: Bools) -> "Draws":
        """The draws that some of the rows make up."""
        return Draws.of(int(rows.sum()), None if self.group is None else self.group[rows])

    @property
    def unit(self) -> Literal["rows", "groups"]:
        """What `n` counts."""
        return "rows" if self.group is None else "groups"

    def means(self, values: Floats) -> Floats:
        """Each draw's mean value."""
        if self.group is None:
            return values
        return np.bincount(self.group, weights=values) / np.bincount(self.group)

    def one_each(self, values: Array) -> Array:
        """The value of one row of each draw."""
        return values if self.chosen is None else values[self.chosen]
