"""Whole commands, from start to exit, against the scripts that they replace; and growth."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import eout
from benchmarks.reference import DATA, league_tables
from benchmarks.workloads import correlated

EOUT = [sys.executable, "-m", "eout"]
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    printed: str


@dataclass(frozen=True)
class Bench:
    threads: int
    cpu_time: bool

    def run(self, *command, repeats=1, **variables):
        """The median of some runs, with its peak resident memory."""
        pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
        environment = os.environ | dict.fromkeys(pools, str(self.threads)) | variables
        runs = []
        for _ in range(repeats):
            with tempfile.TemporaryFile("w+") as out:
                start = time.perf_counter()
                words = [*map(str, command)]
                child = subprocess.Popen(
                    words, env=environment, stdout=out, stderr=subprocess.DEVNULL
                )
                _, status, used = os.wait4(child.pid, 0)
                wall, child.returncode = time.perf_counter() - start, status
                if status:
                    sys.exit(f"{' '.join(words)} failed")
                out.seek(0)
                seconds = used.ru_utime + used.ru_stime if self.cpu_time else wall
                runs.append(Usage(seconds, used.ru_maxrss / 1000, out.read()))
        return sorted(runs, key=lambda usage: usage.seconds)[repeats // 2]

    def fit(self, table, target, *options, **more):
        with tempfile.TemporaryDirectory() as out:
            command = ("fit", table, "--target", target, "--jobs", self.threads, "--json")
            return self.run(*EOUT, *command, "--out", more.pop("out", out), *options, **more)


@cache
def heading(*columns):
    """Print a table's heading, before its first row only."""
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def show(name, peer, target, ours, theirs):
    heading("Command", "Peer", "Ratio", "Target", "eout", "Peer")
    row(name, peer, f"{theirs / ours:.2f}x", target, f"{ours:.2f} s", f"{theirs:.2f} s")


def start_up(bench):
    peer = bench.run(sys.executable, "-c", "import sklearn.base", repeats=5).seconds
    plan = ("plan", "--max-error", 0.05, "--expected-error", 0.03)
    for words, target in [(("--help",), "3x"), (plan, "1.5x")]:
        ours = bench.run(*EOUT, *words, repeats=5).seconds
        show(f"`eout {words[0]}`", "`import sklearn.base`", target, ours, peer)


def adult(bench):
    league_tables()
    table = DATA / "tables/adult.data"
    options = ("--models", "logistic", "--select", "forward", "--max-features", 6)
    ours = bench.fit(table, "last", *options, out="adult", repeats=3)
    theirs = bench.run(sys.executable, HERE / "peer_adult.py", table, "adult/holdout.csv")
    same = sorted(json.loads(ours.printed)["model"]["features"]) == theirs.printed.split()
    name = f"`eout fit` on adult.data, six columns ({'the same' if same else 'NOT THE SAME'})"
    show(name, "scikit-learn and mlxtend", "10x", ours.seconds, theirs.seconds)
    bare = bench.fit(table, "last", *options, "--no-report", repeats=3)
    show("The same with `--no-report`", "the same", "none", bare.seconds, theirs.seconds)


def league(bench):
    """eout reads each table as it comes; the peer is handed a clean CSV."""
    ours = theirs = 0.0
    for table in league_tables():
        path, target = DATA / "tables" / table["file"], table["target"]
        drop = [word for column in table["drop"] for word in ("--drop", column)]
        eout.read_table(path).drop(table["drop"]).write_csv("clean.csv")
        one = bench.fit(path, target, *drop).seconds
        other = bench.run(
            sys.executable, HERE / "peer_league.py", "clean.csv", target, table["measure"]
        )
        print(f"{table['file']}: {one:.1f} s against {other.seconds:.1f} s", file=sys.stderr)
        ours, theirs = ours + one, theirs + other.seconds
    show("`eout fit`, all defaults, 14 tables", "scikit-learn script", "1x", ours, theirs)


def certify(bench, rows=1_000_000):
    """Four measures and their subgroups with limits, against the four point values alone."""
    rng = np.random.default_rng(0)
    score, region = (
        rng.beta(1, 4, rows).round(6),
        rng.choice(["north", "south", "east", "west"], rows),
    )
    table = pl.DataFrame({"y": 1 * (rng.random(rows) < score), "score": score, "region": region})
    table.write_csv("scored.csv")
    options = ("--target", "y", "--score", "score", "--by", "region", "--jobs", bench.threads)
    ours = bench.run(*EOUT, "certify", "scored.csv", *options, "--json", repeats=3)
    theirs = bench.run(sys.executable, HERE / "peer_measures.py", "scored.csv", repeats=3)
    observed = [one["observed"] for one in json.loads(ours.printed)["measures"]["score"][:4]]
    same = "the same" if np.allclose(observed, json.loads(theirs.printed)) else "NOT THE SAME"
    name = f"`eout certify --by`, four measures ({same}), {rows:,} rows"
    show(name, "Polars and scikit-learn", "0.5x", ours.seconds, theirs.seconds)


def write_table(path, rows, columns, classes):
    X, y = correlated(rows, columns, classes=classes)
    # Numbered classes would be read as amounts, once they are many.
    labels = y if classes == 2 else pl.Series([f"class {code}" for code in y])
    pl.DataFrame(X).with_columns(y=labels).write_parquet(path)


def generated(rows, columns, classes=2):
    """Another process writes the table, since a command's peak memory starts from its parent's."""
    path = Path(f"{rows}x{columns}-{classes}.parquet").absolute()
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as writer:
            writer.submit(write_table, path, rows, columns, classes).result()
    return path


def compare(name, target, first, second):
    heading("`eout fit`, all defaults", "Ratio", "Target", "Times", "Peak memory")
    times = f"{first.seconds:.1f} s against {second.seconds:.1f} s"
    memory = f"{first.megabytes:,.0f} MB against {second.megabytes:,.0f} MB"
    row(name, f"{first.seconds / second.seconds:.2f}x", target, times, memory)


@cache
def cpu_of_fit(bench, *shape):
    return replace(bench, cpu_time=True).fit(generated(*shape), "y")


def classes(bench):
    many, two = cpu_of_fit(bench, 5000, 30, 200), cpu_of_fit(bench, 5000, 30)
    compare("5,000 x 30: CPU time of 200 classes against 2", "at most 8x, and 1 GB", many, two)


def columns(bench):
    wide, narrow = cpu_of_fit(bench, 5000, 3000), cpu_of_fit(bench, 5000, 30)
    compare("5,000 rows: CPU time of 3,000 columns against 30", "at most 8x", wide, narrow)


def cores(_):
    """Wall time whatever the options. The two sides take turns, and each has its median of 3."""
    for rows in (4000, 40_000):
        table, benches = generated(rows, 30), [Bench(n, cpu_time=False) for n in (1, 2)]
        turns = [[bench.fit(table, "y") for bench in benches] for _ in range(3)]
        one, two = (sorted(own, key=lambda run: run.seconds)[1] for own in zip(*turns, strict=True))
        same = json.loads(one.printed)["model"] == json.loads(two.printed)["model"]
        model = "the same model" if same else "NOT THE SAME MODEL"
        compare(f"{rows:,} x 30: one core against two ({model})", "at least 1.6x", one, two)


def cold_start(bench):
    """With an empty cache of compiled kernels. The default fit uses none; pocket does."""
    heading("Command", "Cold", "Warm")
    for options in [(), ("--models", "pocket")]:
        with tempfile.TemporaryDirectory() as cache:
            table = generated(1000, 20)
            times = [
                bench.fit(table, "y", *options, NUMBA_CACHE_DIR=cache).seconds for _ in range(2)
            ]
        command = " ".join(("eout fit", *options))
        row(f"`{command}`, 1,000 x 20", *(f"{seconds:.1f} s" for seconds in times))


def growth(bench):
    heading("`eout fit`, all defaults", "Time", "Peak memory")
    for shapes in [((10_000, 30), (100_000, 30)), ((200, 2000), (200, 20_000))]:
        small, large = (bench.fit(generated(*shape), "y") for shape in shapes)
        name = " to ".join(f"{rows:,} x {width:,}" for rows, width in shapes)
        cells = [
            f"{a:,.{places}f} to {b:,.{places}f} {unit} ({b / a:.1f}x)"
            for a, b, places, unit in [
                (small.seconds, large.seconds, 1, "s"),
                (small.megabytes, large.megabytes, 0, "MB"),
            ]
        ]
        row(name, *cells)


PARTS = {
    part.__name__: part
    for part in (start_up, adult, certify, league, classes, columns, cores, cold_start, growth)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    # Installing compiles a package, as it did the peers; an editable install may not have been.
    compileall.compile_dir(Path(eout.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.parts or PARTS:
            PARTS[name](Bench(options.threads, options.cpu_time))


if __name__ == "__main__":
    main()
