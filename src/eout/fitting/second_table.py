"""The table of `--test` or `--unlabeled`, read under the names and kinds of the first table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from eout.arrays import Array, Ints
from eout.errors import InputError
from eout.fitting.development import Job
from eout.fitting.profile import Profile
from eout.holdout.freshness import Sample
from eout.holdout.split import group_keys
from eout.parallel.runner import Output
from eout.results import Finding
from eout.source.keyed import KeyedRows
from eout.source.opening import opened
from eout.source.source import Source, Subset, gather
from eout.stats.moments import Summary
from eout.table.cells import Cells
from eout.table.names import match_names
from eout.table.options import TableSource
from eout.table.reading import renamed
from eout.table.schema import locate_columns, make_schema, restyled_types
from eout.table.typed.types import ColumnType, guess_findings, parse_cells
from eout.text import counted, did_you_mean, listed, quoted


@dataclass(frozen=True)
class Renamed:
    """A `Source` whose columns are the keys of `names`, which gives the table's own for each."""

    table: Source
    names: Mapping[str, str]

    @property
    def head(self) -> Cells:
        return renamed(self.table.head, self.names)

    @property
    def cells_at_once(self) -> int | None:
        return self.table.cells_at_once

    def chunks(self, work: Callable[[Cells], Output], columns: Sequence[str]) -> Iterator[Output]:
        return self.table.chunks(*_under(self.names, work, columns))

    def joined(self, chunks: Sequence[Cells]) -> Cells:
        return replace(Cells.concat(chunks), name=self.table.head.name)

    def spread(self) -> Cells:
        return renamed(self.table.spread(), self.names)

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        return self.table.scan(*_under(self.names, summarise, columns))

    def subset(
        self, positions: Ints, tags: Ints | None = None, others: Ints | KeyedRows | None = None
    ) -> Subset:
        return _RenamedRows(self.table.subset(positions, tags, others), self.names)

    def digest(self) -> str:
        return self.table.digest()


@dataclass(frozen=True)
class _RenamedRows:
    rows: Subset
    names: Mapping[str, str]

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Summary], columns: Sequence[str] | None = None
    ) -> Summary:
        return self.rows.map_merge(*_under(self.names, summarise, columns))


def _under(
    names: Mapping[str, str], work: Callable[..., Output], columns: Sequence[str] | None
) -> tuple[Callable[..., Output], list[str]]:
    """The work and the columns, as the table itself must be given them."""
    wanted = {name: names[name] for name in (names if columns is None else columns)}
    return partial(_on_renamed, wanted, work), list(wanted.values())


def _on_renamed(
    names: Mapping[str, str], work: Callable[..., Output], cells: Cells, *more: object
) -> Output:
    return work(renamed(cells, names), *more)


@dataclass(frozen=True)
class SecondTable:
    """`trained` has the first table's type for each column to learn from that this one has too,
    and for the target if it is needed."""

    source: Renamed
    trained: Sequence[ColumnType]
    notes: tuple[Finding, ...]

    @property
    def name(self) -> str:
        return self.source.table.head.name

    @cached_property
    def _restyled(self) -> tuple[dict[str, ColumnType], list[Finding]]:
        return restyled_types(self.source.table.spread(), self.trained, self.source.names)

    @property
    def types(self) -> dict[str, ColumnType]:
        """The `trained` types as this table writes them."""
        return self._restyled[0]

    def findings(self, columns: Sequence[str]) -> list[Finding]:
        """What was noticed in reading the table, and these columns of it."""
        units = [one for one in self._restyled[1] if one.column in (None, *columns)]
        guesses = guess_findings({name: self.types[name] for name in columns})
        return [*self.source.table.head.findings, *self.notes, *units, *guesses]

    def require(self, columns: Sequence[str | None], reason: str) -> None:
        names = self.source.names
        if lacking := [name for name in columns if name is not None and name not in names]:
            spare = [name for name in self.source.table.head.columns if name not in names.values()]
            advice = did_you_mean(lacking[0], spare) if spare else ""
            raise InputError(
                f"{self.name} has no column {listed([quoted(name) for name in lacking])}{reason}"
                + (f" {advice}" if advice.startswith("Did") else "")
            )

    def require_features(self, features: Sequence[str]) -> None:
        self.require(features, ", which the model needs. Add it there, or name it with --drop.")

    def sample(self, positions: Ints, groups: Array | None) -> Sample:
        cells = gather(self.source, positions, list(self.types))
        return Sample(parse_cells(cells, self.types).frame, groups)

    def refuse_shared_groups(self, own: Array | None, known: Array | None, seed: int) -> None:
        """Rows without a group's name are not taken for one group across two tables."""
        if own is None or known is None:
            return
        nameless = group_keys(pl.Series([""]), seed)
        if shared := len(np.setdiff1d(np.intersect1d(own, known), nameless)):
            raise InputError(
                f"{self.name} shares {counted(shared, 'group')} with the first table, which would "
                "void the certificate. Leave those groups out of one table, or rename them if "
                "they only happen to have the same names."
            )


@contextmanager
def second_table(
    job: Job, seen: Profile, table: TableSource, *, labelled: bool
) -> Iterator[SecondTable]:
    """Open a table and match its columns as `eout predict` does: by name, or else by position."""
    first, target = job.source.head, job.options.target
    others = [name for name in first.columns if name != target]
    types = {name: seen.types.get(name, ColumnType(name, "text")) for name in first.columns}
    schema = make_schema(first, types, others, target)
    wanted = [*others, target] if labelled else others
    # The first table has the cluster, if there is one.
    resources = replace(job.options.resources, scheduler=None)
    with opened(table, job.options.reading, resources, schema) as (source, _):
        head = source.head
        if not head.n_rows:
            raise InputError(f"{head.name} has column names but no rows.")
        names, notes = match_names(wanted, head.columns), list[Finding]()
        if not (head.has_header and (first.has_header or names)):
            names, notes = locate_columns(head, schema, wanted)
        trained = [types[name] for name in (*seen.usable, target) if name in names]
        yield SecondTable(Renamed(source, names), trained, tuple(notes))
