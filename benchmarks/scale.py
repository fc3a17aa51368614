"""Time and memory of `eout fit` on Parquet parts beyond its budget, and a projection from them.

Every run is a process of its own. Times are from its start to its end, with the files in the
operating system's cache. The part `streamed` runs on threads, and `cluster` on local Dask workers;
`one_core` repeats the large ridge fits on one core.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

COLUMNS, PART_ROWS = 50, 250_000
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
BILLION, WORKERS = 1_000_000_000, 100
TARGETS = {"ridge": "amount", "logistic": "label"}
CORES = 2


@dataclass(frozen=True)
class Run:
    """`job` is a learner, or `read` for Polars alone. On `dask`, each core is a worker."""

    job: str
    rows: int
    cores: int = CORES
    dask: bool = False

    @property
    def title(self):
        if self.job == "read":
            return "Read the parts with Polars"
        return f"{self.job.capitalize()}, {'on Dask' if self.dask else 'streamed'}"


def write_part(path, rows, seed):
    """Gaussian columns with AR(1) correlation 0.5, of which ten have a weight."""
    import numpy as np
    import polars as pl

    weights = np.zeros(COLUMNS)
    weights[:: COLUMNS // 10] = np.random.default_rng(0).normal(size=10)
    rng = np.random.default_rng([1, seed])
    X = rng.normal(size=(COLUMNS, rows))
    for j in range(1, COLUMNS):
        X[j] = 0.5 * X[j - 1] + 0.75**0.5 * X[j]
    signal = weights @ X
    columns = {f"x{j + 1}": X[j] for j in range(COLUMNS)}
    columns["amount"] = signal + rng.normal(size=rows)
    columns["label"] = (signal + rng.logistic(size=rows) > 0).astype(np.int64)
    pl.DataFrame(columns).write_parquet(path)


def prepare(folder, sizes, part_rows):
    """A pattern for each size. The smaller table is the first parts of the larger."""
    few, many = (size // part_rows for size in sizes)
    for i in range(many):
        path = folder / f"{'a' if i < few else 'b'}{i:04}.parquet"
        if not path.exists():
            write_part(path, part_rows, i)
    return dict(zip(sizes, (str(folder / "a*.parquet"), str(folder / "*.parquet")), strict=True))


def read(pattern):
    import polars as pl

    for path in sorted(Path(pattern).parent.glob(Path(pattern).name)):
        pl.read_parquet(path)
    return {}


def fit(pattern, model, memory, jobs, dask):
    """The command's work. This process holds the client and, on Dask, the scheduler too."""
    from eout import fit
    from eout.parallel.cluster import Cluster
    from eout.parallel.connecting import connected
    from eout.parallel.runner import Threads

    runner, passes = Cluster if dask else Threads, []
    merge = runner.merge

    def clocked(*arguments):
        start = time.process_time()
        total = merge(*arguments)
        passes.append(time.process_time() - start)
        return total

    def workers_time():
        return sum(client.run(time.process_time).values()) if dask else 0.0

    runner.merge = clocked
    cluster = connected("local", jobs) if dask else nullcontext()
    with tempfile.TemporaryDirectory() as out, cluster as client:
        if dask:
            # A running cluster has imported eout already.
            client.run(exec, "import eout.fitting.fit", {})
        before = workers_time(), time.process_time(), time.perf_counter()
        result = fit(
            pattern,
            TARGETS[model],
            drop=[name for name in TARGETS.values() if name != TARGETS[model]],
            models=model,
            select="forward",
            memory=memory,
            jobs=jobs,
            scheduler=client,
            out=out,
            report=False,
        )
        return {
            "fitting": time.perf_counter() - before[2],
            "client": time.process_time() - before[1],
            "workers": workers_time() - before[0],
            "client_in_passes": sum(passes),
            "passes": len(passes),
            "digest": result.model.digest,
        }


def peak_bytes():
    # After a fork, ru_maxrss starts from the parent's peak; Linux has a figure that does not.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def run(threads, job, *arguments):
    limits = dict.fromkeys(THREAD_LIMITS, "1") | {"POLARS_MAX_THREADS": str(threads)}
    command = [sys.executable, "-m", "benchmarks.scale", "--job", json.dumps([job, *arguments])]
    start = time.perf_counter()
    done = subprocess.run(
        command,
        env=os.environ | limits,
        cwd=Path(__file__).parent.parent,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout) | {"seconds": time.perf_counter() - start}


def planned(parts, small, large):
    runs = []
    if "streamed" in parts:
        runs += [Run("read", large), *(Run(job, n) for job in TARGETS for n in (small, large))]
    if "cluster" in parts:
        runs += [Run("ridge", small, dask=True), Run("ridge", large, dask=True)]
    if "one_core" in parts:
        runs += [Run("read", large, 1), Run("ridge", large, 1), Run("ridge", large, 1, dask=True)]
    return runs


def measure(plan, patterns, memory, rounds):
    """Each run's median. They take turns, since a shared machine's pace drifts."""
    run(CORES, "read", patterns[max(patterns)])  # This puts the files in the cache.
    tries = {one: [] for one in plan}
    for one in plan * rounds:
        job = ["read"] if one.job == "read" else ["fit", one.job, memory, one.cores, one.dask]
        tries[one].append(run(1 if one.dask else one.cores, job[0], patterns[one.rows], *job[1:]))
    return {one: sorted(tries[one], key=itemgetter("seconds"))[rounds // 2] for one in plan}


def show(runs):
    print("| Run | Rows | Cores | Time | Peak memory | Passes |\n|---|--:|--:|--:|--:|--:|")
    for one, found in runs.items():
        memory = f"{found['peak'] / 1e6:,.0f} MB{' (client)' if one.dask else ''}"
        print(
            f"| {one.title} | {one.rows:,} | {one.cores} | {found['seconds']:.1f} s "
            f"| {memory} | {found.get('passes', 1)} |"
        )


@dataclass(frozen=True)
class Costs:
    """Ridge on Dask: CPU seconds and bytes for each row, and the seconds of a fit of no rows.

    `steering` is all that the client and the scheduler do during the passes. `serial` is the
    growth of their other work between the two sizes.
    """

    workers: float
    steering: float
    serial: float
    memory: float
    fixed: float

    @classmethod
    def of(cls, runs, small, large):
        few, many = (runs[Run("ridge", rows, dask=True)] for rows in (small, large))

        def outside(found):
            return found["client"] - found["client_in_passes"]

        serial, memory = (
            max(value(many) - value(few), 0) / (large - small)
            for value in (outside, itemgetter("peak"))
        )
        fixed = max(outside(many) - serial * large, 0)
        return cls(many["workers"] / large, many["client_in_passes"] / large, serial, memory, fixed)


def comparisons(runs, small, large):
    """(figure, measured, target) for whatever the runs allow."""

    def ratio(name, first, second, key, target):
        if first in runs and second in runs:
            yield name, f"{runs[first][key] / runs[second][key]:.2f}x", target

    more = f"{large // small} times the rows"
    for job in TARGETS:
        few, many = Run(job, small), Run(job, large)
        if many in runs:
            yield f"Peak memory of {job}", f"{runs[many]['peak'] / 1e9:.2f} GB", "under 1.5 GB"
        yield from ratio(f"Memory of {job} for {more}", many, few, "peak", "about 1x")
        target = f"at most {large // small}x"
        yield from ratio(f"Time of {job} for {more}", many, few, "seconds", target)
    for cores, words in ((1, "one core"), (CORES, "two cores")):
        pair = (Run(job, large, cores) for job in ("ridge", "read"))
        yield from ratio(f"Ridge against reading, {words}", *pair, "seconds", "at most 6x")
    one, two = (Run("ridge", large, workers, dask=True) for workers in (1, CORES))
    yield from ratio("Speed of two workers against one", one, two, "fitting", "at least 1.5x")
    if two in runs:
        costs, share = Costs.of(runs, small, large), "Client's and scheduler's CPU to the workers'"
        growing = (costs.steering + costs.serial) / costs.workers
        yield f"{share}, work that grows with the rows", f"{growing:.3f}", "at most 0.05"
        whole = runs[two]["client"] / runs[two]["workers"]
        yield f"{share}, with the work on the sample", f"{whole:.3f}", "none"
    digests = [runs[one]["digest"] for one in runs if (one.job, one.rows) == ("ridge", large)]
    if len(digests) > 1:
        same = "yes" if len(set(digests)) == 1 else "NO"
        yield f"The same ridge model in all {len(digests)} runs", same, "yes"


def project(runs, small, large):
    """The workers share the passes. The client steers while they work, so the slower of the two
    sets the pace, and the client's other work comes on top."""
    costs = Costs.of(runs, small, large)
    total = costs.fixed + BILLION * (costs.serial + max(costs.workers / WORKERS, costs.steering))
    memory = runs[Run("ridge", large, dask=True)]["peak"] + costs.memory * (BILLION - large)
    print(f"\n| Projection for ridge | Measured | {BILLION:,} rows, {WORKERS} workers |")
    print("|---|---|---|")
    for name, cost, share in (
        ("The passes, on the workers", costs.workers, WORKERS),
        ("Meanwhile, client and scheduler send tasks and merge", costs.steering, 1),
        ("The client splits, certifies and saves", costs.serial, 1),
    ):
        print(f"| {name} | {cost * 1e6:.3f} s a million rows | {cost * BILLION / share:,.0f} s |")
    print(f"| The work on the sample | {costs.fixed:.1f} s | {costs.fixed:.0f} s |")
    print(f"| **Projected time** | | **{total / 60:.1f} minutes** |")
    held = f"{costs.memory:.0f} bytes a row"
    print(f"| **Projected client memory** | {held} | **{memory / 1e9:.0f} GB** |")


PARTS = ("streamed", "cluster", "one_core")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--rounds", type=int, default=1, help="take the median of this many runs")
    parser.add_argument("--tiny", action="store_true", help="a quick check that everything runs")
    parser.add_argument("--folder", type=Path, help="keep the parts (4 GB) here, for the next run")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        job, *arguments = json.loads(options.job)
        print(json.dumps({"read": read, "fit": fit}[job](*arguments) | {"peak": peak_bytes()}))
        return
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    sizes, part_rows, memory = (1_000_000, 10_000_000), PART_ROWS, "1GB"
    if options.tiny:
        sizes, part_rows, memory = (2000, 4000), 1000, "10MB"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.folder or scratch, f"parts-of-{part_rows}").absolute()
        folder.mkdir(parents=True, exist_ok=True)
        plan = planned(options.parts or PARTS, *sizes)
        runs = measure(plan, prepare(folder, sizes, part_rows), memory, options.rounds)
    show(runs)
    print("\n| Figure | Measured | Target |\n|---|---|---|")
    for line in comparisons(runs, *sizes):
        print(f"| {' | '.join(line)} |")
    if Run("ridge", sizes[1], dask=True) in runs:
        project(runs, *sizes)


if __name__ == "__main__":
    main()
