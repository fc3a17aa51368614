"""python -m benchmarks.coverage [WORD ...] [--draws 2000] [--fits 200]"""

import argparse
import sys

import numpy as np

from benchmarks.coverage import all_cases
from benchmarks.coverage.study import (
    measure,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose name has all of these")
    parser.add_argument("--draws", type=int, default=2000, help="test sets for each case")
    parser.add_argument("--fits", type=int, default=200, help="tables for each case of eout.fit")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Case | Draws | Failed | True loss | Mean slack |\n|---|---|---|---|---|")
    surprises = []
    for each in all_cases():
        draws = arguments.fits if each.fits else arguments.draws
        if not draws or not all(word.lower() in each.name.lower() for word in arguments.words):
            continue
        found = measure(each, draws, arguments.seed)
        sizes = " | " if np.isnan(found.slack) else f"{found.truth:.3g} | {found.slack:.3g}"
        print(f"| {each.name} | {draws:,} | {found.failures / draws:.1%} | {sizes} |", flush=True)
        if found.holds != each.valid:
            surprises.append(each.name)
    return f"Not as claimed: {'; '.join(surprises)}" if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
