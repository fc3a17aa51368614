"""Tasks on a Dask cluster. Scheduling, transport and recovery from lost workers are all Dask's."""

import asyncio
import logging
import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from eout.errors import InputError
from eout.parallel.blas import one_blas_thread
from eout.parallel.merging import merged, run_length
from eout.parallel.runner import SERIAL, Item, Output, Runner, Shared, ahead
from eout.text import printable, quoted

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 3
# How long a cluster may be without a worker. One that scales by itself may have to queue for them.
FIRST_WORKER_SECONDS, ADAPTIVE_SECONDS = 30, 600
POLL_SECONDS = 1.0
TASKS_AHEAD = 4  # for each thread of the cluster
KEPT_PARCELS = 3
# Workers hash rows for one another, and Polars' hashes change between its versions.
SAME_EVERYWHERE = ("eout", "polars")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
# A terminal sends Ctrl-C to the workers too, but the client must be the one to stop them.
# Polars is imported first, because importing it installs a signal handler.
_IGNORE_CTRL_C = "import polars, signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
_LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": _ONE_THREAD,
    # With no dashboard, nobody would see what the profiler and the monitors sample.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def connected(scheduler: Any, workers: int) -> Iterator[Any]:
    """A Dask client, given a client, an address or `local`. A caller's client is left open."""
    try:
        import distributed
    except ImportError:
        message = "--scheduler needs Dask, the extra eout[dask]. Add it: pip install distributed"
        raise InputError(message) from None
    with ExitStack() as stack:
        if isinstance(scheduler, distributed.Client):
            client = scheduler
        elif not isinstance(scheduler, str) or not scheduler.strip():
            raise InputError(
                "--scheduler takes an address such as tcp://host:8786, local, or in Python a Dask "
                f"client, not {quoted(repr(scheduler))}."
            )
        else:
            address = stack.enter_context(_local(workers)) if scheduler == "local" else scheduler
            client = _client(address, direct=scheduler == "local")
            stack.callback(client.close)
        _check(client)
        yield client


@contextmanager
def _local(workers: int) -> Iterator[str]:
    import dask.config
    from distributed import LocalCluster

    # A nanny hands settings to its worker through the environment of this process.
    before = {name: os.environ.get(name) for name in (*_ONE_THREAD, "PYTHONHASHSEED")}
    try:
        with dask.config.set(_LOCAL_SETTINGS):
            try:
                cluster = LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    processes=True,
                    host=LOOPBACK,
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
                    memory_limit=0,
                    preload=[_IGNORE_CTRL_C],
                    silence_logs=logging.CRITICAL,
                )
            except (OSError, RuntimeError) as error:
                raise InputError(
                    f"the local cluster did not start ({_cause(error)}). In a script, call eout "
                    'under if __name__ == "__main__":, since each worker imports the script.'
                ) from error
            with cluster:
                yield cluster.scheduler_address
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _client(address: str, *, direct: bool) -> Any:
    """Results come `direct` from the workers only where the client is sure to reach them."""
    from distributed import Client

    try:
        return Client(
            address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=direct or None
        )
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {quoted(address)} ({_cause(error)}). Check the "
            "address, start one with `dask scheduler`, or give --scheduler local."
        ) from None


def _check(client: Any) -> None:
    if client.status != "running" or client.asynchronous:
        raise InputError("the Dask client is closed or asynchronous. Give an open, blocking one.")
    if not client.nthreads():
        # An adaptive cluster starts a worker only when there is a task for it.
        try:
            _awaited(client, client.submit(int, key=f"eoutprobe-{uuid4().hex}"))
        except _NoWorkers as error:
            raise InputError(
                f"the Dask scheduler at {client.scheduler.address} has had {error}. Start some "
                "with `dask worker ADDRESS`."
            ) from None
    for package in SAME_EVERYWHERE:
        ours = version(package)
        for worker, theirs in client.run(version, package, on_error="return").items():
            # A worker that is going down gives an OSError, and will get no task.
            if theirs != ours and not isinstance(theirs, OSError):
                raise _other_version(f"the Dask worker at {worker}", package, theirs, ours)


def _other_version(worker: str, package: str, theirs: object, ours: str) -> InputError:
    has = f"{package} {theirs}" if isinstance(theirs, str) else f"no {package}"
    return InputError(f"{worker} has {has}. Install {package} {ours} on every worker.")


@cache
def _versions() -> tuple[str, ...]:
    return tuple(map(version, SAME_EVERYWHERE))


class _NoWorkers(OSError):
    """A task is waiting, and the cluster has had no worker for too long."""


def _awaited(client: Any, future: Any) -> Any:
    """A task's result. Dask itself would wait for ever on a cluster that has no worker."""
    adaptive = getattr(client.cluster, "_adaptive", None) is not None
    patience = ADAPTIVE_SECONDS if adaptive else FIRST_WORKER_SECONDS
    wait, last_seen = POLL_SECONDS, time.monotonic()
    while True:
        try:
            return future.result(timeout=wait)
        except TimeoutError:
            if future.status == "error":
                future.result()
        # The timeout covers the transfer too, and a large result may need longer.
        wait = 2 * wait if future.done() else POLL_SECONDS
        if client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen >= patience:
            raise _NoWorkers(f"no worker for {patience} s")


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
        raise _lost(_cause(error)) from error


def _lost(cause: str) -> InputError:
    return InputError(f"lost the Dask cluster in mid-run ({cause}). Check it, and run again.")


def _cause(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0][:120].rstrip(".")) or repr(error)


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
            tasks = (_pickled((work, item, _versions())) for item in items)
            futures = (self._submit(_task, parcel, task) for task in tasks)
            for future in list(futures) if kept else ahead(futures, TASKS_AHEAD * self._threads()):
                output = pickle.loads(_awaited(self.client, future))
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
    work, item, versions = pickle.loads(packed)
    try:
        # This worker may have joined after the cluster was checked.
        for package, here, wanted in zip(SAME_EVERYWHERE, _versions(), versions, strict=True):
            if here != wanted:
                raise _other_version("a Dask worker", package, here, wanted)
        with _ONE_BLAS_THREAD:
            return _pickled(work(parcel.content, item))
    except InputError as error:
        # The error is returned, not raised, so that the worker does not log it as a crash.
        return _pickled(error)
