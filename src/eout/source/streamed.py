"""A table that stays in its files, and is read again, part by part, in every pass."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from eout.arrays import Array, Bools, Ints
from eout.errors import InputError
from eout.keys import Keys
from eout.parallel.runner import Output, Runner
from eout.results import Finding
from eout.source.cutting import Parts
from eout.source.digest import column_sums, digest_of
from eout.source.parts import FilePart, changed
from eout.stats.moments import Summary
from eout.table.cells import Cells
from eout.tallies import Note

# `spread` takes up to this many rows from each of this many parts.
SPREAD_ROWS, SPREAD_PARTS = 2500, 8
_TAGGED, _UNTAGGED = 1, 2


@dataclass(frozen=True)
class _Bits:
    packed: Array
    size: int

    @classmethod
    def of(cls, flags: Bools) -> "_Bits":
        return cls(np.packbits(flags), len(flags))

    def flags(self) -> Bools:
        return np.unpackbits(self.packed, count=self.size).view(bool)


@dataclass(frozen=True)
class _Pick:
    """The `chosen` rows of a part that starts at row `first`. Of those, some are `tagged`."""

    part: FilePart
    first: int
    chosen: _Bits
    tagged: _Bits
    tags: Ints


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
        sizes, notes = [], list[Note](self._notes)
        for rows, more, output in self._stream(_whole, (work, columns), self._parts.parts):
            sizes.append(rows)
            notes += more
            yield output
        if not self._starts:
            self._starts = np.cumsum([0, *sizes]).tolist()
            self.head = replace(self.head, notes=tuple(dict.fromkeys(notes)))

    def joined(self, chunks: Sequence[Cells]) -> Cells:
        return replace(Cells.concat(chunks), name=self.head.name, notes=self.head.notes)

    def spread(self) -> Cells:
        parts = self._parts.parts
        some = parts[:: -(-len(parts) // SPREAD_PARTS)]
        outputs = self._stream(_whole, (_some_rows, self.head.columns), some)
        return self.joined([cells for *_, cells in outputs])

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        return reduce(operator.add, self.chunks(summarise, columns))

    def subset(
        self, positions: Ints, tags: Ints | None = None, others: Ints | None = None
    ) -> "_Picked":
        if not self._starts:
            self.scan(_nothing, [])
        tags = np.zeros(len(positions), np.int8) if tags is None else tags
        kinds = np.zeros(self._starts[-1], np.int8)
        kinds[positions] = _TAGGED
        ordered = _in_row_order(positions, tags, kinds)
        if others is not None:
            kinds[others] = _UNTAGGED
        picks, done = [], 0
        for part, (first, end) in zip(self._parts.parts, pairwise(self._starts), strict=True):
            chosen = kinds[first:end] > 0
            tagged = kinds[first:end][chosen] == _TAGGED
            own = ordered[done : (done := done + int(np.count_nonzero(tagged)))]
            picks.append(_Pick(part, first, _Bits.of(chosen), _Bits.of(tagged), own))
        return _Picked(self, picks, tags.dtype)

    def digest(self) -> str:
        if self._sums is None:
            self.subset(np.empty(0, int)).map_merge(_nothing, [])
        assert self._sums is not None
        return digest_of(self.head.columns, self._starts[-1], self._sums)

    def summaries(self, job: "_Job", picks: Sequence[_Pick]) -> Iterator[Any]:
        """The job's summary of each pick that has rows, or of one empty pick if none has any."""
        filled = [pick for pick in picks if pick.tagged.size] or picks[:1]
        if self._sums is not None:
            yield from (summary for _, summary in self._stream(_picked, job, filled))
            return
        wanted, total = set(map(id, filled)), np.zeros(len(self.head.columns), np.uint64)
        outputs = self._stream(_picked, replace(job, sums=True), picks)
        for pick, (sums, summary) in zip(picks, outputs, strict=True):
            total += sums
            if id(pick) in wanted:
                yield summary
        self._sums = total

    def _stream(
        self, work: Callable[[Any, Any], Output], shared: object, items: Iterable[Any]
    ) -> Iterator[Output]:
        for path, stamp in self._current_stamps().items():
            if stamp != self._stamps[path]:
                raise changed(path)
        return self._runner.stream(work, shared, items)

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


@dataclass(frozen=True)
class _Picked:
    source: Streamed
    picks: list[_Pick]
    dtype: np.dtype[Any]

    def map_merge(
        self, summarise: Callable[[Cells, Ints], Summary], columns: Sequence[str] | None = None
    ) -> Summary:
        job = _Job(summarise, columns, self.dtype)
        merged: Summary = reduce(operator.add, self.source.summaries(job, self.picks))
        return merged


def _whole(
    job: tuple[Callable[[Cells], Output], Sequence[str]], part: FilePart
) -> tuple[int, tuple[Note, ...], Output]:
    work, columns = job
    # With no column at all, a part could not say how many rows it has.
    cells = part.read(columns or part.names[:1])
    return cells.n_rows, cells.notes, work(replace(cells, notes=()))


def _some_rows(cells: Cells) -> Cells:
    rows = np.random.default_rng(0).choice(cells.n_rows, min(cells.n_rows, SPREAD_ROWS), False)
    return cells.take(np.sort(rows)).detached()


def _picked(job: _Job, pick: _Pick) -> tuple[Keys, Any]:
    cells = replace(pick.part.read(None if job.sums else job.columns), notes=())
    if cells.n_rows != pick.chosen.size:
        raise changed(pick.part.name)
    sums = column_sums(cells.frame, pick.first) if job.sums else np.empty(0, np.uint64)
    if job.sums and job.columns is not None:
        cells = cells.select(job.columns)
    if pick.tagged.size < pick.chosen.size:
        cells = _where(cells, pick.chosen.flags())
    tags = np.full(cells.n_rows, -1, job.dtype)
    tags[pick.tagged.flags()] = pick.tags
    return sums, job.summarise(cells, tags)


def _in_row_order(positions: Ints, tags: Ints, kinds: Ints) -> Ints:
    """The tags in row order, in the narrowest dtype. With many rows, scattering beats sorting."""
    dtype = np.min_scalar_type(min(int(tags.min(initial=0)), -int(tags.max(initial=0))) - 1)
    if len(positions) < len(kinds) / 4:
        return np.asarray(tags[positions.argsort()], dtype)
    every = np.empty(len(kinds), dtype)
    every[positions] = tags
    return np.asarray(every[kinds == _TAGGED])


def _where(cells: Cells, chosen: Bools) -> Cells:
    """Like `take`, but several times as quick when most rows are chosen."""
    frame = cells.frame.filter(pl.Series(chosen)) if cells.frame.width else cells.frame
    return replace(cells, frame=frame, lines=cells.lines[chosen])


def _nothing(*_: object) -> int:
    return 0
