"""The `Runner` protocol, and its implementation on threads."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

from eout.parallel.merging import merged

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Output = TypeVar("Output")


class Runner(Protocol):
    """A place to run independent tasks: this thread, several threads or a Dask cluster.

    Every method computes `work(shared, item)` for each item, and keeps their order. `shared` may
    be large, and the items should be small.
    """

    def map(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> list[Output]:
        """Start every task at once, and return when all have ended."""
        ...

    def stream(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Output]:
        """Stay only a few tasks ahead of the caller, so that large results do not pile up."""
        ...

    def merge(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Sequence[Item]
    ) -> Output:
        """The outputs added with `+`, in an order that is the same for every runner."""
        ...


@dataclass(frozen=True)
class Threads:
    """A `Runner` in this process."""

    jobs: int = 1

    def map(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> list[Output]:
        return thread_map(partial(work, shared), items, self.jobs)

    def stream(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Output]:
        return _on_threads(partial(work, shared), items, self.jobs, 2 * self.jobs)

    def merge(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Sequence[Item]
    ) -> Output:
        total: Output = merged(self.stream(work, shared, items))
        return total


SERIAL = Threads()


@dataclass(frozen=True)
class _Pool(Threads):
    """Threads whose `map` shares one queue of tasks among several callers."""

    pool: ThreadPoolExecutor = field(kw_only=True)

    def map(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> list[Output]:
        return list(self.pool.map(partial(work, shared), items))


def together(steps: Sequence[Callable[[Runner], Any]], runner: Runner) -> list[Any]:
    """The results of independent steps. On threads their tasks share one queue, so that a step
    with a single long task leaves no core idle, and still only `jobs` tasks run at once."""
    if not isinstance(runner, Threads) or runner.jobs <= 1:
        return [step(runner) for step in steps]
    with ThreadPoolExecutor(len(steps)) as callers:
        shared = _Pool(runner.jobs, pool=ThreadPoolExecutor(runner.jobs))
        try:
            return list(callers.map(lambda step: step(shared), steps))
        finally:
            # After Ctrl-C or an error, tasks that have not started are dropped.
            shared.pool.shutdown(cancel_futures=True)


def thread_map(work: Callable[[Item], Output], items: Iterable[Item], jobs: int) -> list[Output]:
    """`work` on each item, in order, on up to `jobs` threads."""
    return list(_on_threads(work, items, jobs, sys.maxsize))


def _on_threads(
    work: Callable[[Item], Output], items: Iterable[Item], jobs: int, lead: int
) -> Iterator[Output]:
    if jobs <= 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in ahead((pool.submit(work, item) for item in items), lead):
            yield future.result()
    finally:
        # After Ctrl-C or an error, tasks that have not started are dropped.
        pool.shutdown(cancel_futures=True)


def ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items, each given only once `count` more have been drawn.

    >>> list(ahead(range(4), 2))
    [0, 1, 2, 3]
    """
    drawn: deque[Item] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > count:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()
