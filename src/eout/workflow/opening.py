"""Where a table's rows will be, and where the work on them will run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import joblib

from eout.parallel import Runner, Threads
from eout.table.options import ReadOptions, TableSource
from eout.table.reading import read_cells
from eout.workflow.sources import Loaded, Source


@contextmanager
def opened(
    table: TableSource, reading: ReadOptions, jobs: int | None, memory: int | None, scheduler: Any
) -> Iterator[tuple[Source, Runner]]:
    yield Loaded(read_cells(table, reading)), Threads(jobs or joblib.cpu_count())
