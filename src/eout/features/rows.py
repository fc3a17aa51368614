"""Development rows, and the one call through which every pass over them goes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from eout.arrays import Array, Floats, Ints
from eout.features.crossfit import Scores
from eout.stats.moments import Summary


@dataclass(frozen=True)
class Batch:
    """Some rows: the matrix, the target (class codes or numbers), and each row's fold.

    Only a whole sample has `scores`, which can learn some of its columns again from fewer rows.
    """

    X: Floats
    y: Array
    fold: Ints
    scores: Scores = field(default_factory=Scores)

    def take(self, rows: Ints) -> "Batch":
        return Batch(self.X[rows], self.y[rows], self.fold[rows])

    def map_merge(self, summarise: Callable[["Batch"], Summary]) -> Summary:
        return summarise(self)

    def narrowed(self, features: Sequence[int], columns: Ints) -> "Batch":
        return Batch(self.X.take(columns, axis=1), self.y, self.fold)

    @property
    def sample(self) -> "Batch":
        return self


class Rows(Protocol):
    """Rows in memory (one `Batch`), in files or on a cluster."""

    def map_merge(self, summarise: Callable[[Batch], Summary]) -> Summary:
        """The summaries of all batches, merged with `+`. `summarise` may be sent to a worker."""
        ...

    def narrowed(self, features: Sequence[int], columns: Ints) -> "Rows":
        """The same rows with only these features, whose columns these are. A pass reads no more."""
        ...

    @property
    def sample(self) -> Batch:
        """As many of the rows as memory holds: a seeded sample, or all of them."""
        ...
