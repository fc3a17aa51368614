"""Starting or reaching a Dask cluster, and checking that it has workers that match the client."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from eout.errors import InputError
from eout.text import printable, quoted

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 3
# How long a cluster may be without a worker. One that scales by itself may have to queue for them.
FIRST_WORKER_SECONDS, ADAPTIVE_SECONDS = 30, 600
POLL_SECONDS = 1.0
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
                    f"the local cluster did not start ({cause_of(error)}). In a script, call eout "
                    'under if __name__ == "__main__":, since each worker imports the script.'
                ) from error
            with cluster:
                yield cluster.scheduler_address
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def _client(address: str, *, direct: bool = False) -> Any:
    """Results come `direct` from the workers only where the client is sure to reach them."""
    from distributed import Client

    try:
        return Client(
            address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=direct or None
        )
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {quoted(address)} ({cause_of(error)}). Check the "
            "address, start one with `dask scheduler`, or give --scheduler local."
        ) from None


def _check(client: Any) -> None:
    if client.status != "running" or client.asynchronous:
        raise InputError("the Dask client is closed or asynchronous. Give an open, blocking one.")
    if not client.nthreads():
        # An adaptive cluster starts a worker only when there is a task for it.
        try:
            awaited(client, client.submit(int, key=f"eoutprobe-{uuid4().hex}"))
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


def check_versions(wanted: tuple[str, ...]) -> None:
    """Run on a worker, which may have joined after the cluster was checked."""
    for package, here, theirs in zip(SAME_EVERYWHERE, versions(), wanted, strict=True):
        if here != theirs:
            raise _other_version("a Dask worker", package, here, theirs)


def _other_version(worker: str, package: str, theirs: object, ours: str) -> InputError:
    has = f"{package} {theirs}" if isinstance(theirs, str) else f"no {package}"
    return InputError(f"{worker} has {has}. Install {package} {ours} on every worker.")


@cache
def versions() -> tuple[str, ...]:
    return tuple(map(version, SAME_EVERYWHERE))


class _NoWorkers(OSError):
    """A task is waiting, and the cluster has had no worker for too long."""


def awaited(client: Any, future: Any) -> Any:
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


def cause_of(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0][:120].rstrip(".")) or repr(error)
