"""Somewhere to work on a table's parts, whose results come back in order and a few at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from eout.parallel.runner import Item, Outcome, Shared


class Pool(Protocol):
    def stream(
        self, work: Callable[[Shared, Item], Outcome], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Outcome]:
        """`work(shared, item)` for each item, in order."""
        ...


@dataclass(frozen=True)
class ThreadPool:
    """Works in this process."""

    threads: int

    def stream(
        self, work: Callable[[Shared, Item], Outcome], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Outcome]:
        if self.threads == 1:
            yield from map(partial(work, shared), items)
            return
        pool = ThreadPoolExecutor(self.threads)
        try:
            for future in ahead((pool.submit(work, shared, i) for i in items), 2 * self.threads):
                yield future.result()
        finally:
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
