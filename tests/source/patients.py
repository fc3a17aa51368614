"""A table with numbers, gaps, categories, groups and times, for tests of streaming."""

import numpy as np
import polars as pl

ROWS = 3000


def table(rows=ROWS):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 4)).round(4)
    town = rng.integers(4, size=rows)
    signal = 2 * x[:, 0] - x[:, 1] + (town == 1)
    return pl.DataFrame(
        {
            "a": x[:, 0] + 1e6,
            "b": pl.Series(np.where(rng.random(rows) < 0.1, np.nan, x[:, 1]), nan_to_null=True),
            "c": x[:, 2],
            "town": np.array(["Ayr", "Bath", "Cork", "Derby upon a long river"])[town],
            "patient": [f"p{i}" for i in rng.integers(rows // 5, size=rows)],
            "day": rng.integers(400, size=rows),
            "amount": pl.Series(signal + x[:, 3]).scatter(np.arange(7, rows, 500), None),
            "label": np.where(signal + rng.logistic(size=rows) > 0, "yes", "no"),
        }
    )
