"""Time and memory of `eout fit` on Parquet parts beyond its budget, and a projection from them.

Every run is a process of its own. Times are from its start to its end, with the files in the
operating system's cache.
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
from operator import itemgetter
from pathlib import Path

COLUMNS, PART_ROWS = 50, 250_000
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
BILLION, WORKERS = 1_000_000_000, 100
TARGETS = {"ridge": "amount", "logistic": "label"}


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


def fit(pattern, model, memory, jobs, scheduler):
    """The command's work, with a clock on the passes over the parts."""
    import eout
    from eout.parallel.cluster import connected
    from eout.source.streamed import Streamed

    passes, stream = [], Streamed._stream

    def clocked(*arguments):
        passes.append({"seconds": 0.0, "peak_before": peak_bytes()})
        own, start, client = passes[-1], time.perf_counter(), time.process_time()
        for outcome in stream(*arguments):
            own.update(seconds=time.perf_counter() - start, client=time.process_time() - client)
            yield outcome

    Streamed._stream = clocked
    cluster = connected(scheduler, jobs) if scheduler else nullcontext()
    with tempfile.TemporaryDirectory() as out, cluster as client:
        start = time.perf_counter()
        result = eout.fit(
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
        fitting = time.perf_counter() - start
    totals = {key: sum(one[key] for one in passes) for key in ("seconds", "client")}
    split = passes[1]["peak_before"] - passes[0]["peak_before"]
    return {
        "passes": len(passes),
        "in_passes": totals,
        "split": split,
        "fitting": fitting,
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


def measure(patterns, memory, rounds):
    """Each run's median. They take turns, since a shared machine's pace drifts."""
    small, large = patterns
    run(2, "read", patterns[large])  # into the cache, so that the first timed run is not slower
    plan = [("read", large, 1, None), ("read", large, 2, None)]
    plan += [(model, rows, 2, None) for model in TARGETS for rows in (small, large)]
    plan += [("ridge", rows, 1, None) for rows in (small, large)]
    plan += [("ridge", large, workers, "local") for workers in (1, 2)]
    tries = {key: [] for key in plan}
    for key in plan * rounds:
        name, rows, cores, scheduler = key
        job = ["read"] if name == "read" else ["fit", name, memory, cores, scheduler]
        tries[key].append(run(1 if scheduler else cores, job[0], patterns[rows], *job[1:]))
    return {key: sorted(tries[key], key=itemgetter("seconds"))[rounds // 2] for key in plan}


def show(runs):
    print("| Run | Rows | Cores | Time | Peak memory | Passes |\n|---|---|---|---|---|---|")
    for (name, rows, cores, scheduler), found in runs.items():
        label = f"{name.capitalize()}, " + ("Dask workers" if scheduler else "streamed")
        label = "Read the parts with Polars" if name == "read" else label
        whose = " (client)" if scheduler else ""
        print(
            f"| {label} | {rows:,} | {cores} | {found['seconds']:.1f} s "
            f"| {found['peak'] / 1e6:,.0f} MB{whose} | {found.get('passes', 1)} |"
        )


def judge(runs, small, large):
    def ratio(first, second, key="seconds"):
        return f"{runs[first][key] / runs[second][key]:.2f}x"

    lines = []
    for model in TARGETS:
        few, many = ((model, rows, 2, None) for rows in (small, large))
        more = f"{large // small} times the rows"
        lines += [
            (f"Peak memory of {model}", f"{runs[many]['peak'] / 1e9:.2f} GB", "under 1.5 GB"),
            (f"Memory of {model} for {more}", ratio(many, few, "peak"), "about 1x"),
            (f"Time of {model} for {more}", ratio(many, few), f"at most {large // small}x"),
        ]
    for cores, words in ((1, "one core"), (2, "two cores")):
        fitting, reading = ((name, large, cores, None) for name in ("ridge", "read"))
        lines.append((f"Ridge against reading, {words}", ratio(fitting, reading), "at most 6x"))
    one, two = (("ridge", large, workers, "local") for workers in (1, 2))
    for key, words in (("fitting", "on a running cluster"), ("seconds", "with its start and stop")):
        lines.append(
            (f"Speed of two workers against one, {words}", ratio(one, two, key), "at least 1.5x")
        )
    same = len({found["digest"] for key, found in runs.items() if key[:2] == ("ridge", large)}) == 1
    lines.append(("The same ridge model in all four runs", "yes" if same else "NO", "yes"))
    print("\n| Figure | Measured | Aim |\n|---|---|---|")
    for line in lines:
        print(f"| {' | '.join(line)} |")


def project(runs, small, large):
    """Workers share the passes. The client's own work and memory grow with the rows."""
    few, many = (runs["ridge", rows, 1, None] for rows in (small, large))
    worker = runs["ridge", large, 1, "local"]

    def outside(found):
        return found["seconds"] - found["in_passes"]["seconds"]

    def slope(measure):
        return max(measure(many) - measure(few), 0) / (large - small)

    passes, steering = (worker["in_passes"][key] / large for key in ("seconds", "client"))
    # The split comes before the chunks, so its peak shows only once it is the larger.
    serial, held = slope(outside), max(slope(itemgetter("peak")), slope(itemgetter("split")))
    fixed = outside(worker) - serial * large
    # The client steers while the workers work, so the slower of the two sets the pace.
    total = fixed + BILLION * (serial + max(passes / WORKERS, steering))
    memory = many["peak"] + held * (BILLION - large)
    print(f"\n| Projection for ridge | Measured | {BILLION:,} rows, {WORKERS} workers |")
    print("|---|---|---|")
    for name, cost, share in (
        ("The passes, on a worker", passes, WORKERS),
        ("Meanwhile, client and scheduler send tasks and merge", steering, 1),
        ("The client splits, certifies and saves", serial, 1),
    ):
        print(f"| {name} | {cost * 1e6:.3f} s a million rows | {cost * BILLION / share:,.0f} s |")
    print(f"| Start, and the work on the sample | {fixed:.1f} s | {fixed:.0f} s |")
    print(f"| **Projected time** | | **{total / 60:.1f} minutes** |")
    print(f"| **Projected client memory** | {held:.0f} bytes a row | **{memory / 1e9:.0f} GB** |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a quick check that everything runs")
    parser.add_argument("--folder", type=Path, help="keep the parts (4 GB) here, for the next run")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        job, *arguments = json.loads(options.job)
        print(json.dumps({"read": read, "fit": fit}[job](*arguments) | {"peak": peak_bytes()}))
        return
    sizes, part_rows, memory = (1_000_000, 10_000_000), PART_ROWS, "1GB"
    if options.tiny:
        sizes, part_rows, memory = (2000, 4000), 1000, "10MB"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.folder or scratch, f"parts-of-{part_rows}").absolute()
        folder.mkdir(parents=True, exist_ok=True)
        runs = measure(prepare(folder, sizes, part_rows), memory, 1 if options.tiny else 3)
    show(runs)
    judge(runs, *sizes)
    project(runs, *sizes)


if __name__ == "__main__":
    main()
