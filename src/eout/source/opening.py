"""Opening a table: loading or streaming it, and choosing where its tasks run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from eout.parallel.blas import one_blas_thread
from eout.parallel.cluster import Cluster
from eout.parallel.connecting import connected
from eout.parallel.runner import Runner, Threads
from eout.results import Finding
from eout.source.cutting import Parts, find_parts
from eout.source.memory import CHUNKS_AT_ONCE, SAMPLE_ROWS, Budget
from eout.source.parts import FilePart
from eout.source.resources import Resources
from eout.source.source import Loaded, Source
from eout.source.streamed import Streamed
from eout.table.options import ReadOptions, TableSource
from eout.table.reading import read_cells
from eout.table.schema import Schema, expected_by

# Files that would fit even if they grew by this much are read without a look at them first.
MOST_GROWTH = 100


@contextmanager
def opened(
    table: TableSource, reading: ReadOptions, resources: Resources, schema: Schema | None = None
) -> Iterator[tuple[Source, Runner]]:
    """The table as a source, and the runner for tasks such as fitting models to it.

    A table that fits in the memory budget is loaded, and a cluster runs the tasks. A larger one is
    streamed, and a cluster reads its parts. `schema` is that of a model to be applied to the rows.
    """
    jobs, budget = resources.cores, Budget.of(resources.memory_bytes)
    expected = None if schema is None else expected_by(schema)
    parts = find_parts(table, reading, budget.chunk_bytes, expected)
    if parts is not None and (_is_small(parts, budget) or budget.holds(parts.memory)):
        parts = None
    largest = None if parts is None else max(parts.parts, key=lambda part: part.memory)
    notes = () if largest is None else tuple(_over_budget(largest, budget))
    with ExitStack() as stack:

        def runner(threads: int) -> Runner:
            if resources.scheduler is None:
                return Threads(threads)
            client = stack.enter_context(connected(resources.scheduler, jobs))
            cluster = Cluster(client, Threads(threads))
            stack.callback(cluster.release)
            return cluster

        if parts is None or largest is None or len(parts.parts) == 1:
            tasks, cells = runner(jobs), read_cells(table, reading, expected)
            yield Loaded(replace(cells, notes=(*cells.notes, *notes))), tasks
        else:
            readers = runner(budget.threads(jobs, largest.memory))
            sample = min(budget.sample_cells, SAMPLE_ROWS * len(parts.head.columns))
            source = Streamed(parts, readers, budget.sample_cells, notes)
            with one_blas_thread():
                yield source, Threads(budget.tasks(jobs, sample))


def _over_budget(part: FilePart, budget: Budget) -> Iterator[Finding]:
    if part.memory > CHUNKS_AT_ONCE * budget.chunk_bytes:
        message = (
            f"{part.name} can only be read whole, which may take more memory than the budget of "
            f"{budget.total / 1e6:,.0f} MB. Save it as Parquet or as uncompressed CSV in UTF-8."
        )
        yield Finding("over_budget", None, message)


def _is_small(parts: Parts, budget: Budget) -> bool:
    return budget.holds(MOST_GROWTH * sum(path.stat().st_size for path in parts.paths))
