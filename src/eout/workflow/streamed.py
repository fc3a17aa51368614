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
from eout.holdout.split import Keys
from eout.parallel import Outcome
from eout.results import Finding
from eout.stats.moments import Part as Summary
from eout.table.cells import Cells
from eout.table.parts import Part, Parts
from eout.workflow.checksums import column_sums, digest_of
from eout.workflow.pools import Pool
from eout.workflow.totals import summed


@dataclass(frozen=True)
class _Pick:
    """Some of a part's `rows`, a bit for each, and their tags. The part starts at row `first`."""

    part: Part
    first: int
    rows: int
    bits: Array
    tags: Ints


class Streamed:
    """A `Source`. The first scan counts each part's rows and notes how it was read. The first pass
    over a subset reads every column of every part, and so gives the digest as well."""

    def __init__(
        self, parts: Parts, pool: Pool, cells_at_once: int, notes: tuple[Finding, ...]
    ) -> None:
        self.head, self.cells_at_once = parts.head, cells_at_once
        self._parts, self._pool, self._notes = parts, pool, notes
        self._paths = dict.fromkeys(part.path for part in parts.parts)
        self._stamps = self._current_stamps()
        self._starts: list[int] = []
        self._sums: Keys | None = None

    def chunks(
        self, work: Callable[[Cells], Outcome], columns: Sequence[str], every: int = 1
    ) -> Iterator[Outcome]:
        """`work` on each part in the order of the rows, or only on `every` so many."""
        sizes, findings = [], list(self._notes)
        parts = self._parts.parts[::every]
        for rows, notes, outcome in self._stream(_whole, (work, columns), parts):
            sizes.append(rows)
            findings += notes
            yield outcome
        if every == 1 and not self._starts:
            self._starts = np.cumsum([0, *sizes]).tolist()
            self.head = replace(self.head, findings=summed(dict.fromkeys(findings)))

    @property
    def n_parts(self) -> int:
        return len(self._parts.parts)

    def scan(self, summarise: Callable[[Cells], Summary], columns: Sequence[str]) -> Summary:
        return reduce(operator.add, self.chunks(summarise, columns))

    def subset(self, positions: Ints, tags: Ints | None = None) -> "_Picked":
        if not self._starts:
            self.scan(_nothing, [])
        tags = np.zeros(len(positions), np.int8) if tags is None else tags
        # One scatter sorts the tags into the order of the rows. The lowest value marks the others.
        dtype = np.min_scalar_type(min(int(tags.min(initial=0)), -int(tags.max(initial=0))) - 1)
        absent = np.iinfo(dtype).min
        every = np.full(self._starts[-1], absent, dtype)
        every[positions] = tags
        picks = []
        for part, (first, end) in zip(self._parts.parts, pairwise(self._starts), strict=True):
            chosen = every[first:end] != absent
            own = every[first:end][chosen]
            picks.append(_Pick(part, first, end - first, np.packbits(chosen), own))
        return _Picked(self, picks, tags.dtype)

    def digest(self) -> str:
        if self._sums is None:
            self.subset(np.empty(0, int)).map_merge(_nothing, [])
        assert self._sums is not None
        return digest_of(self.head.columns, self._starts[-1], self._sums)

    def summaries(self, job: "_Job", picks: Sequence[_Pick]) -> Iterator[Any]:
        """The job's summary of each pick that has rows; of an empty one if none has."""
        filled = [pick for pick in picks if len(pick.tags)] or picks[:1]
        if self._sums is not None:
            yield from (summary for _, summary in self._stream(_picked, job, filled))
            return
        wanted, total = set(map(id, filled)), np.zeros(len(self.head.columns), np.uint64)
        outcomes = self._stream(_picked, replace(job, sums=True), picks)
        for pick, (sums, summary) in zip(picks, outcomes, strict=True):
            total += sums
            if id(pick) in wanted:
                yield summary
        self._sums = total

    def _stream(
        self, work: Callable[[Any, Any], Outcome], shared: object, items: Iterable[Any]
    ) -> Iterator[Outcome]:
        for path, stamp in self._current_stamps().items():
            if stamp != self._stamps[path]:
                raise _changed(path)
        return self._pool.stream(work, shared, items)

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
    job: tuple[Callable[[Cells], Outcome], Sequence[str]], part: Part
) -> tuple[int, tuple[Finding, ...], Outcome]:
    work, columns = job
    # With no column at all, a part could not say how many rows it has.
    cells = part.read(columns or part.names[:1])
    return cells.n_rows, cells.findings, work(replace(cells, findings=()))


def _picked(job: _Job, pick: _Pick) -> tuple[Keys, Any]:
    cells = replace(pick.part.read(None if job.sums else job.columns), findings=())
    if cells.n_rows != pick.rows:
        raise _changed(pick.part.name)
    sums = column_sums(cells.frame, pick.first) if job.sums else np.empty(0, np.uint64)
    if job.sums and job.columns is not None:
        cells = cells.select(job.columns)
    if len(pick.tags) < pick.rows:
        cells = _where(cells, np.unpackbits(pick.bits, count=pick.rows).view(bool))
    return sums, job.summarise(cells, pick.tags.astype(job.dtype))


def _where(cells: Cells, chosen: Bools) -> Cells:
    """Like `take`, but several times as quick when most rows are chosen."""
    frame = cells.frame.filter(pl.Series(chosen)) if cells.frame.width else cells.frame
    return replace(cells, frame=frame, lines=cells.lines[chosen])


def _nothing(*_: object) -> int:
    return 0


def _changed(path: str) -> InputError:
    return InputError(f"{path} changed while eout was reading it. Run again once it is complete.")
