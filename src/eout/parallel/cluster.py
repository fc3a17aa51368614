"""Tasks on a Dask cluster. Scheduling, transport and recovery from lost workers are all Dask's."""

import asyncio
import pickle
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

from eout.errors import InputError
from eout.parallel.blas import one_blas_thread
from eout.parallel.connecting import awaited, cause_of, check_versions, versions
from eout.parallel.merging import merged, run_length
from eout.parallel.runner import SERIAL, Item, Output, Runner, Shared, ahead

TASKS_AHEAD = 4  # for each thread of the cluster
KEPT_PARCELS = 3


@contextmanager
def _reported() -> Iterator[None]:
    """Turn the ways in which a cluster can fail in mid-run into errors with a remedy."""
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except KilledWorker:
        raise InputError(
            "one task died with several Dask workers in turn, most likely for lack of memory. "
            "Give a smaller --memory, which makes smaller chunks, or larger workers."
        ) from None
    except (CancelledError, asyncio.CancelledError, ClosedClientError, OSError) as error:
        raise _lost(cause_of(error)) from error


def _lost(cause: str) -> InputError:
    return InputError(f"lost the Dask cluster in mid-run ({cause}). Check it, and run again.")


@dataclass
class Cluster:
    """A `Runner` on Dask. After it is released and its client has closed, tasks run on `fallback`,
    so that a result can still compute its diagnosis on demand."""

    client: Any
    fallback: Runner
    _released: bool = False
    _parcels: list[tuple[object, Any]] = field(default_factory=list)

    def stream(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Output]:
        if self._is_over():
            return self.fallback.stream(work, shared, items)
        return self._outputs(work, shared, items, kept=False)

    def map(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Iterable[Item]
    ) -> list[Output]:
        if self._is_over():
            return self.fallback.map(work, shared, items)
        tasks = list(items)
        return list(self._outputs(work, shared, tasks, kept=True)) if tasks else []

    def merge(
        self, work: Callable[[Shared, Item], Output], shared: Shared, items: Sequence[Item]
    ) -> Output:
        """A task merges a run of items on its worker, so the client handles few results."""
        if self._is_over():
            return self.fallback.merge(work, shared, items)
        with _reported():
            size = run_length(len(items), TASKS_AHEAD * self._threads())
        runs = (items[first : first + size] for first in range(0, len(items), size))
        total: Output = merged(self.stream(partial(SERIAL.merge, work), shared, runs), size)
        return total

    def _threads(self) -> int:
        return max(int(sum(self.client.nthreads().values())), 1)

    def release(self) -> None:
        """The run has ended, and the workers may forget what was shared with them."""
        self._released = True
        self._parcels.clear()

    def _is_over(self) -> bool:
        closed = bool(self.client.status != "running")
        if closed and not self._released:
            raise _lost("its scheduler is gone")
        return closed

    def _outputs(
        self, work: Callable[..., Output], shared: object, items: Iterable[Any], *, kept: bool
    ) -> Iterator[Output]:
        with _reported():
            parcel = self._kept(shared) if kept else self._submit(_Parcel, _pickled(shared))
            # Dask would look into tuples and lists for tasks of its own, but leaves bytes alone.
            tasks = (_pickled((work, item, versions())) for item in items)
            futures = (self._submit(_task, parcel, task) for task in tasks)
            for future in list(futures) if kept else ahead(futures, TASKS_AHEAD * self._threads()):
                output = pickle.loads(awaited(self.client, future))
                if isinstance(output, InputError):
                    raise output
                yield output

    def _kept(self, shared: object) -> Any:
        """`shared` is sent once. It goes as a task, and not by `scatter`, because Dask can run a
        task again when the worker that held its result dies."""
        parcel = next((sent for known, sent in self._parcels if known is shared), None)
        if parcel is None:
            parcel = self._submit(_Parcel, _pickled(shared))
        others = [pair for pair in self._parcels if pair[0] is not shared]
        self._parcels = [(shared, parcel), *others][:KEPT_PARCELS]
        return parcel

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        key = f"eout{function.__name__.lower()}-{uuid4().hex}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(function, *arguments, key=key)


def _pickled(value: object) -> bytes:
    from distributed.protocol.pickle import dumps

    return bytes(dumps(value))


@dataclass
class _Parcel:
    """What many tasks share. It travels as bytes, and is opened once on each worker."""

    packed: bytes = field(repr=False)

    @cached_property
    def content(self) -> Any:
        return pickle.loads(self.packed)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Parcel, (self.packed,)

    def __sizeof__(self) -> int:
        return len(self.packed)


class _OneBlasThread:
    """BLAS has one limit for a whole process, so it stays until a worker's last task has ended.

    threadpoolctl lets only the thread that set a limit lift it, so one thread does both.
    """

    def __init__(self) -> None:
        self._lock, self._tasks, self._limit = threading.Lock(), 0, ExitStack()
        self._owner = ThreadPoolExecutor(1)

    def __enter__(self) -> None:
        with self._lock:
            if not self._tasks:
                self._owner.submit(self._limit.enter_context, one_blas_thread()).result()
            self._tasks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._tasks -= 1
            if not self._tasks:
                self._owner.submit(self._limit.close).result()


_ONE_BLAS_THREAD = _OneBlasThread()


def _task(parcel: _Parcel, packed: bytes) -> bytes:
    work, item, wanted = pickle.loads(packed)
    try:
        check_versions(wanted)
        with _ONE_BLAS_THREAD:
            return _pickled(work(parcel.content, item))
    except InputError as error:
        # The error is returned, not raised, so that the worker does not log it as a crash.
        return _pickled(error)
