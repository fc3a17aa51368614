"""Whole commands, from start to exit, against the scripts that they replace; and growth."""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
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


def show(name, peer, target, ours, theirs):
    print(
        f"| {name} | {peer} | {theirs / ours:.2f}x | {target} | {ours:.2f} s | {theirs:.2f} s |",
        flush=True,
    )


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
    theirs = bench.run(
        sys.executable, HERE / "peer_adult.py", table, "adult/holdout.csv", repeats=3
    )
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


def generated(rows, columns):
    X, y = correlated(rows, columns, classes=2)
    pl.DataFrame(X).with_columns(y=y).write_parquet("generated.parquet")
    return "generated.parquet"


def cold_start(bench):
    """With an empty cache of compiled kernels. The default fit uses none; pocket does."""
    print("\n| Command | Cold | Warm |\n|---|--:|--:|")
    for options in [(), ("--models", "pocket")]:
        with tempfile.TemporaryDirectory() as cache:
            table = generated(1000, 20)
            times = [
                bench.fit(table, "y", *options, NUMBA_CACHE_DIR=cache).seconds for _ in range(2)
            ]
        command = " ".join(("eout fit", *options))
        print(f"| `{command}`, 1,000 x 20 | {times[0]:.1f} s | {times[1]:.1f} s |", flush=True)


def growth(bench):
    print("\n| `eout fit`, all defaults | Time | Peak memory |\n|---|--:|--:|")
    for shapes in [((10_000, 30), (100_000, 30)), ((200, 2000), (200, 20_000))]:
        small, large = (bench.fit(generated(*shape), "y") for shape in shapes)
        name = " to ".join(f"{rows:,} x {columns:,}" for rows, columns in shapes)
        cells = [
            f"{a:,.{places}f} to {b:,.{places}f} {unit} ({b / a:.1f}x)"
            for a, b, places, unit in [
                (small.seconds, large.seconds, 1, "s"),
                (small.megabytes, large.megabytes, 0, "MB"),
            ]
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


PARTS = {part.__name__: part for part in (start_up, adult, certify, league, cold_start, growth)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()
    # Installing compiles a package, as it did the peers; an editable install may not have been.
    compileall.compile_dir(Path(eout.__file__).parent, quiet=1)
    print("| Command | Peer | Ratio | Target | eout | Peer |\n|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.parts or PARTS:
            PARTS[name](Bench(options.threads, options.cpu_time))


if __name__ == "__main__":
    main()
