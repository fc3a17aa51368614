"""The plain columns, whose linear part is taken out of the target before scores are learned.

A town's mean price mostly reflects the sizes of the houses that happened to be sold there. Its
mean residual is a far less noisy measure of what the town itself adds.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs import Input, encode

MOST_CONTROLS = 128
MOST_FITTED_ROWS = 4000
# In standard deviations, so that a wild cell cannot make a wild residual.
REACH = 5.0


@dataclass(frozen=True, eq=False)
class Controls:
    """`Z` holds the sample's rows, imputed and standardised without the target."""

    Z: Floats
    # Scored columns ask about the same sets of rows, and targets of one width are the same.
    _slopes: dict[tuple[bytes, int], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pl.DataFrame, inputs: Sequence[Input]) -> Self | None:
        """The narrowest inputs first, as many as there is room for."""
        ordered = sorted(inputs, key=lambda entry: entry.width)
        fitting = int((np.cumsum([entry.width for entry in ordered]) <= MOST_CONTROLS).sum())
        if not fitting:
            return None
        Z = encode(ordered[:fitting], frame)
        for column in Z.T:
            seen = column[~np.isnan(column)]
            mean, spread = (seen.mean(), seen.std()) if len(seen) else (0, 0)
            column[:] = np.nan_to_num((column - mean) / (spread or 1)).clip(-REACH, REACH)
        return cls(np.ascontiguousarray(Z))

    def residuals(self, rows: Ints, targets: Floats) -> Floats:
        """What a ridge regression on these rows leaves of their centred targets."""
        key = hashlib.blake2b(rows.tobytes()).digest(), targets.shape[1]
        if key not in self._slopes:
            step = -(-len(rows) // MOST_FITTED_ROWS)
            Z = self.Z[rows[::step]]
            Z -= Z.mean(axis=0)
            width = Z.shape[1]
            self._slopes[key] = np.linalg.solve(
                Z.T @ Z + width * np.eye(width), Z.T @ targets[::step]
            )
        return np.asarray(targets - (self.Z @ self._slopes[key])[rows])
