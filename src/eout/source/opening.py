"""Where a table's rows will be, and where the work on them will run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from eout.errors import InputError
from eout.parallel.cluster import Cluster, connected
from eout.parallel.pools import Pool, ThreadPool
from eout.parallel.runner import Runner, Threads, one_blas_thread
from eout.results import Finding
from eout.source.memory import CHUNKS_AT_ONCE, SAMPLE_ROWS, Budget, parse_memory
from eout.source.parts import Part, Parts, find_parts
from eout.source.source import Loaded
from eout.source.streamed import Streamed
from eout.table.layout import Expected
from eout.table.options import ReadOptions, TableSource
from eout.table.reading import read_cells
from eout.table.schema import Schema, expected_by

# Files that would fit even if they grew by this much are read without a look at them first.
MOST_GROWTH = 100


@contextmanager
def opened(
    table: TableSource,
    reading: ReadOptions,
    jobs: int | None,
    memory: int | None,
    scheduler: Any,
    expected: Expected | None = None,
) -> Iterator[tuple[Loaded | Streamed, Runner]]:
    """A table that fits in `memory` is loaded, and a cluster runs the tasks on it. Any other is
    streamed, and a cluster reads its parts. Both go on working here once the cluster has closed."""
    jobs, budget = _cores(jobs), Budget.of(memory)
    parts = find_parts(table, reading, budget.chunk_bytes, expected)
    if parts is not None and (_is_small(parts, budget) or budget.holds(parts.memory)):
        parts = None
    largest, notes = 0, tuple[Finding, ...]()
    if parts is not None:
        part = max(parts.parts, key=lambda part: part.memory)
        largest, notes = part.memory, tuple(_over_budget(part, budget))
    with ExitStack() as stack:
        client = None if scheduler is None else stack.enter_context(connected(scheduler, jobs))
        pool: Pool = ThreadPool(budget.threads(jobs, largest))
        runner: Runner = Threads(jobs)
        if client is not None:
            pool = runner = cluster = Cluster(client, pool, runner)
            stack.callback(cluster.release)
        if parts is None or len(parts.parts) == 1:
            cells = read_cells(table, reading, expected)
            yield Loaded(replace(cells, findings=(*cells.findings, *notes))), runner
        else:
            sample = min(budget.sample_cells, SAMPLE_ROWS * len(parts.head.columns))
            source = Streamed(parts, pool, budget.sample_cells, notes)
            yield source, Threads(budget.tasks(jobs, sample))


@contextmanager
def opened_for(
    schema: Schema | None,
    table: TableSource,
    reading: ReadOptions,
    jobs: int | None,
    memory: str | None,
    scheduler: Any,
) -> Iterator[Loaded | Streamed]:
    """The same for one pass that trains nothing, over rows that are to fit any model's `schema`."""
    budget = parse_memory(memory)
    expected = None if schema is None else expected_by(schema)
    with (
        opened(table, reading, jobs, budget, scheduler, expected) as (source, _),
        one_blas_thread() if isinstance(source, Streamed) else nullcontext(),
    ):
        yield source


def _cores(jobs: int | None) -> int:
    if jobs is None:
        import joblib

        return int(joblib.cpu_count())
    if jobs < 1:
        raise InputError(f"--jobs must be a whole number of 1 or more, not {jobs!r}.")
    return jobs


def _over_budget(part: Part, budget: Budget) -> Iterator[Finding]:
    if part.memory > CHUNKS_AT_ONCE * budget.chunk_bytes:
        message = (
            f"{part.name} can only be read whole, which may take more memory than the budget of "
            f"{budget.total / 1e6:,.0f} MB. Save it as Parquet or as uncompressed CSV in UTF-8."
        )
        yield Finding("over_budget", None, message)


def _is_small(parts: Parts, budget: Budget) -> bool:
    return budget.holds(MOST_GROWTH * sum(path.stat().st_size for path in parts.paths))
