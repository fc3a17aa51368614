"""A table that stays in its files, and is read again, part by part, in every pass.

The passes of a fit, and the columns that each reads:

1. Find the labelled rows: the target, and any `--groups`, `--time` and `--id`.
2. Take the sample and the data digest: all columns.
3. For classes, count them: the target.
4. For a learner that is searched on all rows, each fold's moments: the usable columns. `lda` and
   `naive_bayes` add one or two passes for each step of a search, and `logistic` one for its scaling
   and about three Newton steps on the model's columns.
5. Test on the hold-out and look for twins: the usable columns. If a Parquet table's sample has no
   repeats, the model's columns are read first, and the others only if those show a twin.

`--id` adds a pass for the held-out ids. Where most rows have twins, or the output folder has seen
another table, sketching or recognising rows takes two to four more. `predict` and `certify` make
one pass, after a look at up to eight chunks if the model's numbers or dates come as text.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eout.arrays import Ints
from eout.errors import InputError
from eout.keys import Keys
from eout.parallel.runner import Output, Runner
from eout.results import Finding
from eout.source.cutting import Parts
from eout.source.digest import column_sums, digest_of
from eout.source.keyed import KeyedRows
from eout.source.parts import FilePart, changed
from eout.source.picks import Pick
from eout.stats.moments import Summary
from eout.table.cells import Cells
from eout.tallies import Note

# `spread` takes up to this many rows from each of this many parts.
SPREAD_ROWS, SPREAD_PARTS = 2500, 8


class Streamed:
    """A `Source`. The first scan counts each part's rows and notes how it was read. The first pass
    over a subset reads every column of every part, and so gives the digest as well."""

    def __init__(
        self, parts: Parts, runner: Runner, cells_at_once: int, notes: tuple[Finding, ...]
    ) -> None:
        self.head, self.cells_at_once = parts.head, cells_at_once
        self._parts, self._runner, self._notes = parts, runner, notes
        self._paths = dict.fromkeys(part.path for part in parts.parts)
        self._stamps = self._current_stamps()
        self._starts: list[int] = []
        self._sums: Keys | None = None

    def chunks(self, work: Callable[[Cells], Output], columns: Sequence[str]) -> Iterator[Output]:
        sizes, notes = list[int](), list[Note]()
        for one in self._next_pass().stream(_whole, (work, columns), self._parts.parts):
            sizes += one.sizes
            notes += one.notes
            yield one.output
        self._record(sizes, notes)

    def joined(self, chunks: Sequence[Cells]) -> Cells:
        return replace(Cells.concat(chunks), name=self.head.name, notes=self.head.notes)

    def spread(self) -> Cells:
        parts = self._parts.parts
        some = parts[:: -(-len(parts) // SPREAD_PARTS)]
        outputs = self._next_pass().stream(_whole, (_some_rows, self.head.columns), some)
        return self.joined([one.output for one in outputs])

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        total = self._next_pass().merge(_whole, (summarise, columns), self._parts.parts)
        self._record(total.sizes, total.notes)
        summary: Summary = total.output
        return summary

    def subset(
        self, positions: Ints, tags: Ints | None = None, others: Ints | KeyedRows | None = None
    ) -> "_Picked":
        if not self._starts:
            self.scan(_nothing, [])
        tags = np.zeros(len(positions), np.int8) if tags is None else tags
        picks = Pick.of_parts(self._parts.parts, self._starts, positions, tags, others)
        return _Picked(self, picks, tags.dtype)

    def digest(self) -> str:
        if self._sums is None:
            self.subset(np.empty(0, int)).map_merge(_nothing, [])
        assert self._sums is not None
        return digest_of(self.head.columns, self._starts[-1], self._sums)

    def summary(self, job: "_Job", picks: Sequence[Pick]) -> Any:
        """The job's summaries of the picks that have rows, merged; if none has, its summary of no
        rows."""
        summing = self._sums is None
        read = [pick for pick in picks if summing or pick.may_have_rows]
        if read:
            total = self._next_pass().merge(_picked, replace(job, sums=summing), read)
            if summing:
                self._sums = total.sums
            if total.summaries:
                return total.summaries[0]
        job = replace(job, even_if_empty=True)
        return self._next_pass().merge(_picked, job, picks[:1]).summaries[0]

    def _record(self, sizes: Sequence[int], notes: Sequence[Note]) -> None:
        if not self._starts:
            self._starts = np.cumsum([0, *sizes]).tolist()
            self.head = replace(self.head, notes=tuple(dict.fromkeys([*self._notes, *notes])))

    def _next_pass(self) -> Runner:
        """The runner, after a check that no file has changed."""
        for path, stamp in self._current_stamps().items():
            if stamp != self._stamps[path]:
                raise changed(path)
        return self._runner

    def _current_stamps(self) -> dict[str, tuple[int, int]]:
        try:
            stats = {str(path): path.stat() for path in self._paths}
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}.") from None
        return {path: (stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}


@dataclass(frozen=True)
class _Job:
    summarise: Callable[[Cells, Ints], Any]
    columns: Sequence[str] | None
    dtype: np.dtype[Any]
    sums: bool = False
    even_if_empty: bool = False


@dataclass(frozen=True)
class _Picked:
    source: Streamed
    picks: list[Pick]
    dtype: np.dtype[Any]

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Summary], columns: Sequence[str] | None = None
    ) -> Summary:
        merged: Summary = self.source.summary(_Job(summarise, columns, self.dtype), self.picks)
        return merged


@dataclass(frozen=True)
class _Scanned:
    """Of some parts in a row: how many rows each has, how they were read, and the work's output."""

    sizes: tuple[int, ...]
    notes: tuple[Note, ...]
    output: Any

    def __add__(self, other: Self) -> Self:
        sizes, notes = self.sizes + other.sizes, tuple(dict.fromkeys(self.notes + other.notes))
        return type(self)(sizes, notes, self.output + other.output)


@dataclass(frozen=True)
class _Summarised:
    """Of some picks in a row: their parts' `sums` for the digest, and at most one summary."""

    sums: Keys
    summaries: tuple[Any, ...]

    def __add__(self, other: Self) -> Self:
        both = self.summaries + other.summaries
        return type(self)(self.sums + other.sums, (both[0] + both[1],) if len(both) > 1 else both)


def _whole(job: tuple[Callable[[Cells], Any], Sequence[str]], part: FilePart) -> _Scanned:
    work, columns = job
    # With no column at all, a part could not say how many rows it has.
    cells = part.read(columns or part.names[:1])
    return _Scanned((cells.n_rows,), cells.notes, work(replace(cells, notes=())))


def _some_rows(cells: Cells) -> Cells:
    rows = np.random.default_rng(0).choice(cells.n_rows, min(cells.n_rows, SPREAD_ROWS), False)
    return cells.take(np.sort(rows)).detached()


def _picked(job: _Job, pick: Pick) -> _Summarised:
    cells = pick.read(None if job.sums else job.columns)
    sums = column_sums(cells.frame, pick.span.start) if job.sums else np.empty(0, np.uint64)
    if job.sums and job.columns is not None:
        cells = cells.select(job.columns)
    cells, tags = pick.chosen(cells)
    if not (len(tags) or job.even_if_empty):
        return _Summarised(sums, ())
    return _Summarised(sums, (job.summarise(cells, tags.astype(job.dtype, copy=False)),))


def _nothing(*_: object) -> int:
    return 0
