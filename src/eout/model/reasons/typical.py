"""A few made-up rows that stand for the training table, column by column.

Trees can give an odd answer at a mean that no row comes near, such as that of a column which is
mostly 0. So a row is compared with these instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Bools, Floats
from eout.features.inputs import blocks, encode
from eout.keys import row_keys
from eout.model.part import Part
from eout.model.usual import TYPICAL, Usual
from eout.table.typed.types import ColumnType


@dataclass(frozen=True)
class Typical:
    """Typed `cells`. In each column, `unlisted` marks those that stand for any uncommon level."""

    cells: pl.DataFrame
    unlisted: dict[str, Bools]

    @classmethod
    def of(cls, columns: Sequence[ColumnType], usuals: Sequence[Usual]) -> Self:
        """Each column's values are spread evenly over its distribution, in a fixed shuffle."""
        cells, unlisted = [], {}
        for j, (column, usual) in enumerate(zip(columns, usuals, strict=False)):
            ranks = (row_keys(np.arange(TYPICAL), j).argsort() + 0.5) / TYPICAL
            if column.kind in ("number", "date"):
                values = pl.Series([None, *usual.typical, None], dtype=pl.Float64)
                shares = [1 / TYPICAL] * len(usual.typical)
            else:
                values = pl.Series([None, *usual.levels, None], dtype=pl.String)
                shares = list(usual.shares[: len(usual.levels)])
            places = np.cumsum([usual.missing, *shares]).searchsorted(ranks)
            cells.append(values.gather(places).alias(column.name))
            unlisted[column.name] = places > len(shares)
        return cls(pl.DataFrame(cells), unlisted)

    def inputs(self, part: Part) -> Floats:
        """The rows as the part's inputs. A model of format 1 has only the average row."""
        centre = part.predictor.centre
        if not (self.unlisted and part.inputs):
            return centre[None]
        X = encode(part.inputs, self.cells)
        for entry, block in zip(part.inputs, blocks(part.inputs), strict=True):
            X[np.ix_(self.unlisted[entry.column], block)] = centre[block]
        return X
