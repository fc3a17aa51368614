"""The `Source` protocol: a table that is read in passes, whether it is in memory or in files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from eout.arrays import Ints
from eout.parallel.runner import Output
from eout.source.digest import column_sums, digest_of
from eout.source.keyed import KeyedRows
from eout.stats.moments import Summary
from eout.table.cells import Cells


class Subset(Protocol):
    """Some rows of a table, each with a tag."""

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Summary], columns: Sequence[str] | None = None
    ) -> Summary:
        """`summarise(cells, tags)` of each chunk, merged with `+`. It may be sent to a worker."""
        ...


class Source(Protocol):
    @property
    def head(self) -> Cells:
        """The table's first rows, or all: its name, its columns and how it was read."""
        ...

    @property
    def cells_at_once(self) -> int | None:
        """How many numbers a sample in memory may have; None if memory holds the whole table."""
        ...

    def chunks(self, work: Callable[[Cells], Output], columns: Sequence[str]) -> Iterator[Output]:
        """`work` on these columns of each chunk, in row order. It may be sent to a worker."""
        ...

    def joined(self, chunks: Sequence[Cells]) -> Cells:
        """The table in memory, given the `kept` cells of every chunk. It may have more columns."""
        ...

    def spread(self) -> Cells:
        """Rows from all over the table, which show how its numbers and dates are written."""
        ...

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        """`summarise` of every chunk, merged in the order of the rows."""
        ...

    def subset(
        self, positions: Ints, tags: Ints | None = None, others: Ints | KeyedRows | None = None
    ) -> Subset:
        """The rows at these distinct positions, and any `others`, whose tag is -1 unless they are
        keyed rows with folds. Passes may give them in any order."""
        ...

    def digest(self) -> str:
        """The same for the same cells, whether they are in memory or streamed."""
        ...


@dataclass(frozen=True)
class Loaded:
    """A table in memory, which is one chunk."""

    head: Cells
    cells_at_once: None = None

    def chunks(self, work: Callable[[Cells], Output], columns: Sequence[str]) -> Iterator[Output]:
        yield work(self.head.select(columns))

    def joined(self, chunks: Sequence[Cells]) -> Cells:
        return self.head

    def spread(self) -> Cells:
        return self.head

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        return summarise(self.head.select(columns))

    def subset(
        self, positions: Ints, tags: Ints | None = None, others: Ints | KeyedRows | None = None
    ) -> Subset:
        tags = np.zeros(len(positions), np.int8) if tags is None else tags
        if isinstance(others, KeyedRows):
            more = others.positions()
            positions = np.concatenate([positions, more])
            tags = np.concatenate([tags, others.tags(more)])
        elif others is not None:
            positions = np.concatenate([positions, others])
            tags = np.pad(tags, (0, len(others)), constant_values=-1)
        return _Taken(self.head, positions, tags)

    def digest(self) -> str:
        return digest_of(self.head.columns, self.head.n_rows, column_sums(self.head.frame, 0))


@dataclass(frozen=True)
class _Taken:
    cells: Cells
    positions: Ints
    tags: Ints

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Summary], columns: Sequence[str] | None = None
    ) -> Summary:
        cells = self.cells if columns is None else self.cells.select(columns)
        return summarise(cells.take(self.positions), self.tags)


def gather(source: Source, positions: Ints, columns: Sequence[str] | None = None) -> Cells:
    """The rows at `positions`, in that order, in memory."""
    subset = source.subset(positions, np.arange(len(positions)))
    if source.cells_at_once is None:
        return subset.map_merge(_listed, columns)[0][0]
    chunks = subset.map_merge(_detached, columns)
    order = np.argsort(np.concatenate([tags for _, tags in chunks]))
    return replace(Cells.concat([cells for cells, _ in chunks]).take(order), name=source.head.name)


def whole_columns(source: Source, names: Sequence[str]) -> Cells:
    """Every row of at least the columns that a user means by these names."""
    columns = set(map(source.head.column, names))
    # In the order of the table, so that `last` keeps its meaning.
    ordered = [name for name in source.head.columns if name in columns]
    return source.joined(list(source.chunks(kept, ordered)))


def kept(cells: Cells) -> Cells:
    """A chunk's cells in little memory, to keep after the chunk is gone."""
    narrow = cells.lines.max(initial=0) < 2**31
    return replace(cells.detached(), lines=cells.lines.astype(np.int32) if narrow else cells.lines)


def _listed(cells: Cells, tags: Ints) -> list[tuple[Cells, Ints]]:
    return [(cells, tags)]


def _detached(cells: Cells, tags: Ints) -> list[tuple[Cells, Ints]]:
    return [(cells.detached(), tags)]
