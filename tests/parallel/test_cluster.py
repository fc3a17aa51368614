"""A real cluster of two worker processes on loopback gives the results of one machine."""

import os
import pickle
import signal
import socket
import sys
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import eout
from eout.fitting import division, profile
from eout.parallel import cluster, connecting
from eout.parallel.runner import SERIAL
from eout.source.parts import FilePart
from tests.features.orders import orders

pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
psutil = pytest.importorskip("psutil")

RIDGE = {"target": "amount", "drop": ["label", "patient"], "models": "ridge", "select": "forward"}
LOGISTIC = {"target": "label", "drop": "amount", "models": "logistic", "groups": "patient", "cv": 3}


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    for module in (division, profile):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 1000)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Dask gives up for good on a worker that is absent at a set time after its first death, and
    # two tests here each kill one.
    patient = {"distributed.deploy.lost-worker-timeout": "1h"}
    with pytest.MonkeyPatch.context() as patch, dask.config.set(patient):
        # Workers start in the current folder, also when they start again after a test has ended.
        patch.chdir(tmp_path_factory.mktemp("workers"))
        with connecting.connected("local", 2) as client:
            yield client


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("parts"), np.random.default_rng(0)
    for i in range(4):
        x = rng.normal(size=(1000, 4))
        signal = 2 * x[:, 0] - x[:, 1]
        frame = pl.DataFrame(x, schema=list("abcd")).with_columns(
            patient=pl.Series([f"p{i}" for i in rng.integers(900, size=1000)]),
            amount=signal + rng.normal(size=1000),
            label=signal + rng.logistic(size=1000) > 0,
        )
        frame.select(frame.columns[:: (-1) ** i]).write_parquet(folder / f"{i}.parquet")
    return folder


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours.holdout_rows, theirs.holdout_rows)
    assert ours.model.features == theirs.model.features
    assert ours.provenance.data_digest == theirs.provenance.data_digest
    for name, value in vars(ours.model.parts[0].predictor).items():
        if isinstance(value, np.ndarray):
            other = getattr(theirs.model.parts[0].predictor, name)
            np.testing.assert_allclose(value, other, 1e-8, 1e-8)
    claim, other = asdict(ours.certificate), asdict(theirs.certificate)
    for name in set(claim) - {"model_digest"}:
        close = isinstance(other[name], float)
        assert claim[name] == (pytest.approx(other[name], rel=1e-8) if close else other[name])


@pytest.mark.parametrize("options", [RIDGE, LOGISTIC])
def test_workers_read_the_parts_and_give_the_result_of_memory(client, parts, options, monkeypatch):
    loaded, streamed = eout.fit(parts, **options), eout.fit(parts, memory="2MB", **options)
    monkeypatch.setattr(FilePart, "read", lambda *_: pytest.fail("the client read a part"))
    spread = eout.fit(parts, memory="2MB", scheduler=client, **options)
    assert spread.model.digest == streamed.model.digest
    assert_same(spread, loaded)
    address = client.scheduler.address
    assert_same(eout.fit(parts, memory="3MB", scheduler=address, **options), loaded)
    assert client.status == "running"


def test_workers_grow_the_learners_that_stop_early(client, parts):
    options = RIDGE | {"models": "additive,boosted", "select": "auto", "cv": 2, "memory": "2MB"}
    spread, streamed = (eout.fit(parts, scheduler=x, **options) for x in (client, None))
    assert spread.model.digest == streamed.model.digest
    assert spread.leaderboard == streamed.leaderboard
    assert spread.assessment.r2 > 0.75


def test_dates_text_and_many_levels_give_the_same_model_on_workers(client, tmp_path):
    orders(0, 3000).drop("two", "three").write_parquet(tmp_path / "orders.parquet")
    options = {"target": "amount", "models": "ridge", "memory": "1500KB"}
    here = eout.fit(tmp_path / "orders.parquet", **options)
    spread = eout.fit(tmp_path / "orders.parquet", scheduler=client, **options)
    assert (spread.model.digest, len(spread.model.features)) == (here.model.digest, 3)


def test_a_table_in_memory_is_sent_once_and_its_candidates_are_spread(client, parts, monkeypatch):
    sent, submit = [], cluster.Cluster._submit
    monkeypatch.setattr(
        cluster.Cluster, "_submit", lambda self, *task: sent.append(task[0]) or submit(self, *task)
    )
    options = LOGISTIC | {"models": "logistic,lda"}
    spread = eout.fit(parts, scheduler=client, **options)
    assert sent.count(cluster._Parcel) == 1
    assert sent.count(cluster._task) > 4
    assert spread.model.digest == eout.fit(parts, **options).model.digest


def test_predict_and_certify_run_on_the_cluster(client, parts, cli):
    eout.fit(parts / "0.parquet", **LOGISTIC).save("out", report=False)
    parts = parts / "[123].parquet"
    there = ["--memory", "2MB", "--scheduler", client.scheduler.address]
    for command in (["predict", "out", parts], ["certify", parts, "--model", "out", "--json"]):
        run = cli(*command, *there)
        assert run.status == 0, run.err
        assert run.out == cli(*command, *there[:2]).out


def test_a_part_that_only_a_worker_finds_damaged_is_named(client, parts):
    text = pl.read_parquet(parts / "0.parquet").write_csv()
    Path("a.csv").write_text(text)
    Path("b.csv.gz").write_bytes(b"\x1f\x8b cut short")
    with pytest.raises(eout.InputError, match=r"b\.csv\.gz is damaged"):
        eout.fit("*.csv*", memory="1MB", scheduler=client, **RIDGE)


def test_a_task_has_one_blas_thread_and_the_worker_gets_its_own_back(client):
    def threads(*_):
        from threadpoolctl import threadpool_info

        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    def allow(count):
        import scipy.linalg  # noqa: F401
        from threadpoolctl import ThreadpoolController

        # As the environment would. A limit that is never lifted would lock other threads out.
        for library in ThreadpoolController().select(user_api="blas").lib_controllers:
            library.set_num_threads(count)
        getattr(library, "clear_controlling_thread", int)()

    client.run(allow, 2)
    assert cluster.Cluster(client, SERIAL).map(threads, None, "ab") == [{1}, {1}]
    assert list(client.run(threads).values()) == [{2}, {2}]
    client.run(allow, 1)


def test_local_listens_on_loopback_only(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    listing = "net_connections" if psutil.version_info >= (6,) else "connections"
    sockets = [one for process in processes for one in getattr(process, listing)()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_worker_with_another_version_is_refused(client, parts, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_, **__: {"tcp://127.0.0.1:1": "0.1"})
    with pytest.raises(eout.InputError, match=r"has eout 0\.1\. Install"):
        eout.fit(parts, scheduler=client, **RIDGE)


def test_an_estimate_asked_for_after_the_client_has_closed_is_computed_here(client, parts):
    for memory in (None, "3MB"):
        options = RIDGE | {"holdout": 0, "cv": 2, "memory": memory}
        result = eout.fit(parts, scheduler=client.scheduler.address, **options)
        assert result.estimate == eout.fit(parts, **options).estimate


@pytest.mark.parametrize("memory", ["2MB", None])
def test_a_worker_killed_in_mid_run_changes_nothing(client, parts, memory, monkeypatch):
    client.wait_for_workers(2, timeout=60)
    pids, submit, tasks, killed = client.run(os.getpid), cluster.Cluster._submit, [], []

    def submit_and_kill(self, function, *arguments):
        future = submit(self, function, *arguments)
        tasks.append(future)
        if not killed and function is cluster._task and len(tasks) > (7 if memory else 1):
            # The worker that holds what the tasks share, and a result that is yet to be fetched.
            future.result()
            killed.append(pids[client.who_has([future])[future.key][0]])
            os.kill(killed[0], signal.SIGKILL)
        return future

    monkeypatch.setattr(cluster.Cluster, "_submit", submit_and_kill)
    result = eout.fit(parts, memory=memory, scheduler=client, **LOGISTIC)
    assert killed
    expected = eout.fit(parts, memory=memory, **LOGISTIC)
    assert result.certificate == expected.certificate


def test_a_cluster_that_is_lost_in_mid_run_is_an_error(client, parts):
    own = connecting._client(client.scheduler.address)

    def close(doing, done):
        if doing == "Training":
            own.close()

    with pytest.raises(eout.InputError, match="lost the Dask cluster"):
        eout.fit(parts, memory="3MB", scheduler=own, progress=close, **RIDGE)


def test_an_unreachable_scheduler_is_one_line_within_seconds(parts, cli):
    with socket.socket() as closed:
        # Bound but not listening: the port is ours, and refuses every connection.
        closed.bind(("127.0.0.1", 0))
        address, start = f"tcp://127.0.0.1:{closed.getsockname()[1]}", time.monotonic()
        run = cli("fit", parts, "--target", "label", "--scheduler", address)
    assert time.monotonic() - start < 15
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert f'cannot reach a Dask scheduler at "{address}"' in run.err


def test_a_scheduler_without_workers_is_an_error(parts, monkeypatch):
    monkeypatch.setattr(connecting, "FIRST_WORKER_SECONDS", 0.2)
    with (
        connecting._local(0) as address,
        pytest.raises(eout.InputError, match="has had no worker"),
    ):
        eout.fit(parts, scheduler=address, **RIDGE)


def test_without_dask_one_line_says_what_to_install(parts, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = cli("fit", parts, "--target", "label", "--scheduler", "local")
    assert run.status == 2
    assert run.err == (
        "error: --scheduler needs Dask, the extra eout[dask]. Add it: pip install distributed\n"
    )


def test_what_is_no_scheduler_is_refused(parts):
    with pytest.raises(eout.InputError, match="takes an address"):
        eout.fit(parts, scheduler=4, **RIDGE)


def threaded_cluster(workers):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host=connecting.LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{connecting.LOOPBACK}:0"},
    )


def test_an_adaptive_cluster_may_start_with_no_worker(monkeypatch):
    monkeypatch.setattr(connecting, "FIRST_WORKER_SECONDS", 0)
    with threaded_cluster(0) as own, own.get_client() as client:
        own.adapt(minimum=0, maximum=1, interval="200ms", wait_count=50)
        with connecting.connected(client, 1):
            assert cluster.Cluster(client, SERIAL).map(pow, 2, [3, 4]) == [8, 16]


def test_a_run_whose_workers_all_leave_is_an_error(monkeypatch):
    monkeypatch.setattr(connecting, "FIRST_WORKER_SECONDS", 0.2)
    monkeypatch.setattr(connecting, "POLL_SECONDS", 0.1)
    with threaded_cluster(1) as own, connecting.connected(own.scheduler_address, 1) as client:
        outputs = cluster.Cluster(client, SERIAL).stream(pow, 2, range(50))
        assert next(outputs) == 1
        own.scale(0)
        while client.nthreads():
            time.sleep(0.05)
        with pytest.raises(eout.InputError, match=r"lost the Dask cluster.*no worker"):
            list(outputs)


def test_a_worker_that_joins_later_with_another_version_is_refused():
    task = cluster._pickled((pow, 2, ("0.1", pl.__version__)))
    answer = pickle.loads(cluster._task(cluster._Parcel(cluster._pickled(2)), task))
    assert "Install eout 0.1 on every worker" in str(answer)


def test_workers_merge_runs_of_items_as_threads_would(client, monkeypatch):
    client.wait_for_workers(2, timeout=60)
    submit, sent = cluster.Cluster._submit, []
    monkeypatch.setattr(cluster.Cluster, "_submit", lambda *a: sent.append(a[1]) or submit(*a))
    values = list(np.random.default_rng(0).normal(size=(75, 20)))
    total = cluster.Cluster(client, SERIAL).merge(np.multiply, 0.1, values)
    assert total.tobytes() == SERIAL.merge(np.multiply, 0.1, values).tobytes()
    assert sent.count(cluster._task) == 10
