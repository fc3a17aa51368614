"""Generated tables, from which the public surface is listed and the stored files are written."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl


def generated(task, n=60, seed=0):
    """Two numbers and a town, and a target `y` that suits the task."""
    rng = np.random.default_rng(seed)
    debt, income, luck = rng.normal(size=(3, n)).round(2)
    town = rng.choice(["Leeds", "York", "Hull"], n)
    risk = (2 * debt - income + (town == "Hull") + luck / 2).round(2)
    y = {
        "numbers": risk,
        "amounts": np.exp(risk / 2).round(2),
        "two": np.where(risk > 0, "yes", "no"),
        "three": np.searchsorted([-1, 1], risk),
    }[task]
    table = pl.DataFrame({"debt": debt, "income": income, "town": town, "y": y})
    return table.with_columns(pl.when(pl.col("income") < 1.2).then("income"))


def judged(n, seed):
    """Rows with the answers of two models, `a` and `b`, a score of the first, and a judge's."""
    rng = np.random.default_rng([seed, 1])

    def answer(yes):
        return pl.when(yes).then(pl.lit("yes")).otherwise(pl.lit("no"))

    risk = 2 * pl.col("debt") - pl.col("income").fill_null(1.5) + 0.3
    return generated("two", n, seed).with_columns(
        a=answer(risk > 0),
        b=answer(pl.col("debt") > 0.3),
        score=(1 / (1 + (-2 * risk).exp())).round(3),
        judge=answer((pl.col("y") == "yes") ^ pl.Series(rng.random(n) < 0.05)),
    )


def orders(n, seed=0):
    """A column of each kind that a model reads in a way of its own, and a `y` that needs them."""
    rng = np.random.default_rng(seed)
    hours, shop = rng.integers(24 * 700, size=n), rng.integers(70, size=n)
    late, zone = rng.integers(2, size=n), rng.integers(4, size=n)
    seconds, size = rng.integers(60, 7200, size=n), rng.integers(1, 90, size=n)
    filler = ["parcel", "driver", "box", "door", "morning", "street", "van", "label", "note", "bag"]
    remarks = [
        " ".join(["the", *rng.choice(filler, 6), "was", ("prompt", "delayed")[one]]) for one in late
    ]
    y = np.sin(hours / 24 / 58) + shop % 3 + 2 * late + zone / 2 + seconds / 4000 + size / 50
    return pl.DataFrame(
        {
            "seen": [str(datetime(2020, 1, 1) + timedelta(hours=int(one))) for one in hours],
            "shop": [f"shop {one}" for one in shop],
            "remark": remarks,
            "zone": np.array(["0071", "0420", "0905", "1200"])[zone],
            "wait": [str(timedelta(seconds=int(one) * 20)).split(", ")[-1] for one in seconds // 2],
            "size": [f"{one}{'kM'[int(one) % 2]}" for one in size],
            "y": (y + rng.normal(size=n) / 4).round(2),
        }
    )
