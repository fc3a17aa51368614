"""Time every workload beside its peer, in one process, and check that the answers agree."""

import argparse
import importlib
import json
import pkgutil
import statistics
import sys
import time
import tracemalloc
import warnings
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import workloads

ENOUGH_SECONDS = 0.5
MOST_REPEATS = 101


def find(words):
    modules = pkgutil.iter_modules(workloads.__path__, "benchmarks.workloads.")
    modules = [importlib.import_module(module.name) for module in modules]
    every = [replace(w, group=module.GROUP) for module in modules for w in module.WORKLOADS]
    return [w for w in every if all(word.lower() in w.name.lower() for word in words)]


def timed(run, clock, repeats):
    """The answer, and the times of as many runs as fit in half a second: at least one."""
    times = []
    while not times or (sum(times) < ENOUGH_SECONDS and len(times) < repeats):
        start = clock()
        answer = run()
        times.append(clock() - start)
    return answer, times


def peak_megabytes(run):
    """The most memory that Python and NumPy hold at once during the run, beyond its input."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def measure(workload, tiny, threads, clock):
    repeats = 1 if tiny else MOST_REPEATS
    small = workload.prepare(True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        small.ours(), small.theirs()  # imports and compilation
        race = small if tiny else workload.prepare(False)
        with threadpool_limits(threads):
            if not tiny:
                race.ours()  # Some kernels are loaded only for large tables.
            # Before and after the peer, since a shared machine's pace drifts.
            ours, before = timed(race.ours, clock, repeats)
            theirs, their_times = timed(race.theirs, clock, repeats)
            _, after = timed(race.ours, clock, repeats)
            memory = peak_megabytes(race.ours)
    our_time, their_time = statistics.median(before + after), statistics.median(their_times)
    return {
        "workload": workload.name,
        "group": workload.group,
        "peer": workload.peer,
        "ratio": their_time / our_time,
        "ours": our_time,
        "theirs": their_time,
        "megabytes": memory,
        "agree": bool(race.agree(ours, theirs)),
    }


def row(result):
    ratio = result["ratio"]
    return (
        f"| {result['workload']} | {result['peer']} | {ratio:,.{1 if ratio < 100 else 0}f}x "
        f"| {result['ours']:.3g} s | {result['theirs']:.3g} s "
        f"| {result['megabytes']:,.0f} MB | {'yes' if result['agree'] else 'NO'} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only workloads whose name has these words")
    parser.add_argument("--tiny", action="store_true", help="only check that everything runs")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print("| Workload | Peer | Ratio | eout | Peer | Peak memory | Same answer |")
    print("|---|---|--:|--:|--:|--:|---|")
    results = []
    for workload in find(options.words):
        results.append(measure(workload, options.tiny, options.threads, clock))
        print(row(results[-1]), flush=True)
        if options.json:  # After each row, so that a run that is stopped keeps what it has.
            options.json.write_text(json.dumps(results, indent=1))
    return 0 if all(result["agree"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
