"""Count how often eout's 95% claims fail, and print a row for each family of claims.

Each setting's own result goes to standard error as it is found.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from benchmarks.coverage import all_cases, run
from benchmarks.coverage.study import summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose name has all of these")
    parser.add_argument("--draws", type=int, default=2000, help="test sets for each case")
    parser.add_argument("--fits", type=int, default=200, help="tables for each case of eout.fit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes to run")
    arguments, cases = parser.parse_args(), all_cases()
    draws = {
        place: count
        for place, case in enumerate(cases)
        if (count := arguments.fits if case.fits else arguments.draws)
        and all(word.lower() in case.name.lower() for word in arguments.words)
    }
    # The processes fill the cores, so each gets one thread.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ[variable] = "1"
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        found = list(pool.map(partial(run, seed=arguments.seed), draws, draws.values()))
    results = [(cases[place], own) for place, own in zip(draws, found, strict=True)]
    print(summary(results))
    surprises = [case.name for case, own in results if own.holds != case.valid]
    return f"Not as claimed: {'; '.join(surprises)}" if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
