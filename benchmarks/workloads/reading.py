"""Reading a clean CSV, with all of eout's checks, against Polars alone."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import eout
from benchmarks.workloads import Race, Workload


def numbers(rows):
    values = np.random.default_rng(0).normal(size=(30, rows)).round(6)
    return pl.DataFrame({f"c{j}": column for j, column in enumerate(values)})


def mixed(rows):
    """20 columns of decimals, some with gaps, 5 of counts and 5 of categories."""
    rng = np.random.default_rng(1)
    towns = pl.Series(["Leeds", "York", "Hull", "Bath", "Ely", "Newcastle upon Tyne"])
    frame = numbers(rows)
    return frame.with_columns(
        *(pl.when(pl.Series(rng.random(rows) > 0.05)).then(f"c{j}") for j in range(5)),
        *(pl.Series(f"c{j}", rng.poisson(40, rows)) for j in range(20, 25)),
        *(towns.gather(rng.integers(6, size=rows)).alias(f"c{j}") for j in range(25, 30)),
    )


def reading(make):
    def prepare(tiny):
        # The folder lasts as long as the race holds it.
        folder = tempfile.TemporaryDirectory()
        make(2_000 if tiny else 1_000_000).write_csv(Path(folder.name, "table.csv"))
        return Race(
            lambda: eout.read_table(Path(folder.name, "table.csv")),
            lambda: pl.read_csv(Path(folder.name, "table.csv")),
            lambda ours, theirs: ours.equals(theirs),
        )

    return prepare


GROUP = "Reading"
WORKLOADS = [
    Workload("Read CSV, 1,000,000 x 30 numbers", "polars.read_csv", reading(numbers)),
    Workload("Read CSV, 1,000,000 x 30 mixed", "polars.read_csv", reading(mixed)),
]
