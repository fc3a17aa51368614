"""A subset of a streamed table's rows, cut into one small pick for each part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Ints
from eout.source.keyed import KeyedRows
from eout.source.parts import FilePart, changed
from eout.table.cells import Cells


@dataclass(frozen=True)
class Pick:
    """Some rows of the part that holds the positions in `span`.

    `tagged` has a bit for each row of the part, and `tags` a tag for each bit that is set. `others`
    are further rows, as bits too or by their keys.
    """

    part: FilePart
    span: range
    tagged: Array
    tags: Ints
    others: Array | KeyedRows | None

    @classmethod
    def of_parts(
        cls,
        parts: Sequence[FilePart],
        starts: Sequence[int],
        positions: Ints,
        tags: Ints,
        others: Ints | KeyedRows | None,
    ) -> list[Self]:
        """`starts` has the position of each part's first row, and then the number of rows."""
        tagged = _flags(positions, starts[-1])
        ordered = _in_row_order(positions, tags, tagged)
        more = _flags(others, starts[-1]) if isinstance(others, np.ndarray) else others
        picks, done = [], 0
        for part, (first, end) in zip(parts, pairwise(starts), strict=True):
            span, own = range(first, end), tagged[first:end]
            own_tags = ordered[done : (done := done + int(np.count_nonzero(own)))]
            picks.append(cls(part, span, np.packbits(own), own_tags, _within(more, span)))
        return picks

    @property
    def may_have_rows(self) -> bool:
        return len(self.tags) > 0 or self.others is not None

    def read(self, columns: Sequence[str] | None) -> Cells:
        """Every row of the part."""
        cells = replace(self.part.read(columns), notes=())
        if cells.n_rows != len(self.span):
            raise changed(self.part.name)
        return cells

    def chosen(self, cells: Cells) -> tuple[Cells, Ints]:
        """The picked rows among the part's `cells`, and their tags."""
        chosen = tagged = self._unpacked(self.tagged)
        tags = np.full(len(self.span), -1, np.promote_types(self.tags.dtype, np.int32))
        if isinstance(self.others, KeyedRows):
            chosen = tagged | self.others.flags()
            tags[:] = self.others.tags(np.arange(self.span.start, self.span.stop))
        elif self.others is not None:
            chosen = tagged | self._unpacked(self.others)
        tags[tagged] = self.tags
        if chosen.all():
            return cells, tags
        # Filtering is several times as quick as `take` when most rows are chosen.
        frame = cells.frame.filter(pl.Series(chosen)) if cells.frame.width else cells.frame
        return replace(cells, frame=frame, lines=cells.lines[chosen]), tags[chosen]

    def _unpacked(self, bits: Array) -> Bools:
        return np.unpackbits(bits, count=len(self.span)).view(bool)


def _flags(positions: Ints, rows: int) -> Bools:
    flags = np.zeros(rows, bool)
    flags[positions] = True
    return flags


def _within(rows: Bools | KeyedRows | None, span: range) -> Array | KeyedRows | None:
    if isinstance(rows, np.ndarray):
        own = rows[span.start : span.stop]
        return np.packbits(own) if own.any() else None
    return None if rows is None else rows.within(span)


def _in_row_order(positions: Ints, tags: Ints, flags: Bools) -> Ints:
    """The tags in row order, in the narrowest dtype. With many rows, scattering beats sorting."""
    dtype = np.min_scalar_type(min(int(tags.min(initial=0)), -int(tags.max(initial=0))) - 1)
    if len(positions) < len(flags) / 4 and len(flags) <= 2**31:
        # Sorting positions with their places in the low bits is far quicker than an argsort.
        packed = positions.astype(np.int64) << 32 | np.arange(len(positions))
        packed.sort()
        return np.asarray(tags[packed & 0xFFFFFFFF], dtype)
    every = np.empty(len(flags), dtype)
    every[positions] = tags
    return np.asarray(every[flags])
