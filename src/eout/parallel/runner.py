"""Independent work on several cores, with one BLAS thread a task so that results never vary."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_map(work: Callable[[Item], Outcome], items: Iterable[Item], jobs: int) -> list[Outcome]:
    """`work` on each item, in order, on up to `jobs` threads."""
    if jobs <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(work, items))
    finally:
        # After Ctrl-C or an error, tasks that have not begun never do.
        pool.shutdown(cancel_futures=True)


class Runner(Protocol):
    """Somewhere to run independent tasks: this process, or a cluster."""

    def map(
        self, work: Callable[[Shared, Item], Outcome], shared: Shared, items: Iterable[Item]
    ) -> list[Outcome]:
        """`work(shared, item)` for each item, in order. `shared` may be large; items are small."""
        ...


@dataclass(frozen=True)
class Threads:
    """Runs tasks in this process."""

    jobs: int = 1

    def map(
        self, work: Callable[[Shared, Item], Outcome], shared: Shared, items: Iterable[Item]
    ) -> list[Outcome]:
        return thread_map(partial(work, shared), items, self.jobs)


SERIAL = Threads()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from starting threads of its own, which would fight the tasks for the cores."""
    import scipy.special  # noqa: F401  (it loads SciPy's own BLAS, which only then can be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield
