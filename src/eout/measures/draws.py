"""The independent draws in a sample: its rows, or its groups."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints


@dataclass(frozen=True)
class Draws:
    """`n` draws in `rows` rows. With groups, `group` numbers each row's group from 0.

    `seed` is for the few methods that shuffle the draws or pick among their rows.
    """

    n: int
    rows: int
    group: Ints | None = None
    seed: int = 0

    @classmethod
    def of(cls, rows: int, group_keys: Array | None, seed: int = 0) -> "Draws":
        """The draws of a sample, given a key for each row's group if there are groups.

        Groups are numbered as they first appear, so their numbers do not depend on the keys.
        """
        if group_keys is None:
            return cls(rows, rows, None, seed)
        _, first, index = np.unique(group_keys, return_index=True, return_inverse=True)
        return cls(len(first), rows, np.argsort(np.argsort(first))[index], seed)

    def where(self, rows: Bools) -> "Draws":
        """The draws that some of the rows make up."""
        group = None if self.group is None else self.group[rows]
        return Draws.of(int(np.count_nonzero(rows)), group, self.seed)

    @property
    def unit(self) -> Literal["rows", "groups"]:
        """What `n` counts."""
        return "rows" if self.group is None else "groups"

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each draw."""
        return np.ones(self.n, int) if self.group is None else np.bincount(self.group)

    @property
    def weights(self) -> Floats:
        """Each row's weight, under which every draw counts once."""
        return np.ones(self.rows) if self.group is None else 1 / self.sizes[self.group]

    def means(self, values: Array) -> Floats:
        """Each draw's mean value."""
        if self.group is None:
            return np.asarray(values, dtype=float)
        return np.bincount(self.group, weights=values, minlength=self.n) / self.sizes

    def random(self, content: Ints) -> np.random.Generator:
        """Random numbers from the seed and a digest of the sample's `content`.

        For any sample they are as random as the seed. The digest only keeps one seed from
        favouring the same positions in every sample of one size, which would matter where rows
        come sorted or in cycles.
        """
        digest = hashlib.blake2b(np.asarray(content, "<i8").tobytes(), digest_size=8).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest)])

    def one_row_each(self, content: Array) -> Ints:
        """A random row of each draw, for methods that need independent rows. `content` holds a
        value for each row, of which only the order is used."""
        if self.group is None:
            return np.arange(self.rows)
        offsets = self.random(np.argsort(content, kind="stable")).integers(self.sizes)
        return np.argsort(self.group, kind="stable")[np.cumsum(self.sizes) - self.sizes + offsets]
