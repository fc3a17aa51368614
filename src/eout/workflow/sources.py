"""A table as the workflow reads it: by passes over chosen rows, wherever those rows are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eout.arrays import Ints
from eout.stats.moments import Part
from eout.table.cells import Cells


class Subset(Protocol):
    """Some rows of a table, each with a tag."""

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Part], columns: Sequence[str] | None = None
    ) -> Part:
        """`summarise(cells, tags)` of each chunk, merged with `+`. It may be sent to a worker."""
        ...


class Source(Protocol):
    @property
    def head(self) -> Cells:
        """The table's first rows, or all: its name, its columns and how it was read."""
        ...

    @property
    def rows_at_once(self) -> int | None:
        """How many rows memory holds; None if it holds all."""
        ...

    def scan(self, summarise: Callable[[Cells], Part], columns: Sequence[str]) -> Part:
        """`summarise` of every chunk, merged in the order of the rows."""
        ...

    def subset(self, positions: Ints, tags: Ints) -> Subset: ...

    def digest(self) -> str: ...


@dataclass(frozen=True)
class Loaded:
    """A table in memory, which is one chunk."""

    head: Cells
    rows_at_once: None = None

    def scan(self, summarise: Callable[[Cells], Part], columns: Sequence[str]) -> Part:
        return summarise(self.head.select(columns))

    def subset(self, positions: Ints, tags: Ints) -> Subset:
        return _Taken(self.head, positions, tags)

    def digest(self) -> str:
        return self.head.digest()


@dataclass(frozen=True)
class _Taken:
    cells: Cells
    positions: Ints
    tags: Ints

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Part], columns: Sequence[str] | None = None
    ) -> Part:
        cells = self.cells if columns is None else self.cells.select(columns)
        return summarise(cells.take(self.positions), self.tags)


def gather(source: Source, positions: Ints, columns: Sequence[str] | None = None) -> Cells:
    """The rows at `positions`, in that order, in memory."""
    chunks = source.subset(positions, np.arange(len(positions))).map_merge(_listed, columns)
    if len(chunks) == 1 and (np.diff(chunks[0][1]) > 0).all():
        return chunks[0][0]
    order = np.argsort(np.concatenate([tags for _, tags in chunks]))
    return Cells.concat([cells for cells, _ in chunks]).take(order)


def _listed(cells: Cells, tags: Ints) -> list[tuple[Cells, Ints]]:
    return [(cells, tags)]
