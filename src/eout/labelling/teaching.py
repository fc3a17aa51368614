"""`--for training`: the rows that a model is least sure of, without near-copies of one another."""

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs import numbers

# Only so many times the budget of the least certain rows are looked at.
CANDIDATES = 100
# A row is a near-copy if it is within this share of the spacing that the chosen rows could have.
NEAR = 0.3
MOST_LEVELS = 30


def candidates(doubt: Floats, budget: int) -> Ints:
    """The rows worth looking at, least certain first."""
    return np.argsort(-doubt, kind="stable")[: CANDIDATES * budget]


def spread_out(frame: pl.DataFrame, budget: int, rng: np.random.Generator) -> Ints:
    """The first `budget` rows that are not near an earlier choice, then the first of the others."""
    points = _points(frame)
    pairs = rng.integers(len(points), size=(2, 1000))
    usual = float(np.median(np.linalg.norm(points[pairs[0]] - points[pairs[1]], axis=1)))
    radius = NEAR * usual * budget ** (-1 / max(frame.width, 1))
    chosen, kept = list[int](), np.empty((min(budget, len(points)), points.shape[1]))
    for row, point in enumerate(points):
        if np.square(kept[: len(chosen)] - point).sum(axis=1).min(initial=np.inf) > radius**2:
            kept[len(chosen)] = point
            chosen.append(row)
            if len(chosen) == len(kept):
                break
    return np.concatenate([chosen, np.setdiff1d(np.arange(len(points)), chosen)])[:budget]


def _points(frame: pl.DataFrame) -> Floats:
    """Standardised numbers and dates, and a flag for each common level."""
    columns = [np.zeros(frame.height)]
    for column in frame:
        if column.dtype == pl.String:
            counts = column.drop_nulls().alias("level").value_counts(name="rows")
            common = counts.sort("rows", "level", descending=True)["level"].head(MOST_LEVELS)
            columns += [column.eq_missing(level).to_numpy().astype(float) for level in common]
        elif column.count():
            values = numbers(column)
            scaled = (values - np.nanmean(values)) / (np.nanstd(values) or 1.0)
            columns.append(np.nan_to_num(scaled).clip(-4, 4))
    return np.column_stack(columns)
