"""A table of loans with every kind of column, and each learner fitted to it once."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import eout


@cache
def loans(seed=0, n=400):
    """A table with every kind of column, gaps in most, and a target for each task."""
    rng = np.random.default_rng(seed)
    income, visits, days = (
        rng.normal(50, 15, n).round(2),
        rng.poisson(3, n),
        rng.integers(900, size=n),
    )
    towns = ["Leeds", "New York", "O'Hare", "Hull", *(f"hamlet {i}" for i in range(60))]
    town = rng.choice(64, n, p=[0.3, 0.3, 0.2, 0.11] + [0.0015] * 60)
    owner, branch = rng.random(n) < 0.4, rng.choice([1, 2, 30], n)
    signal = (
        abs(income - 50) / 8 + visits / 2 + (town == 1) * 2 + owner + days / 300 + (branch == 2)
    )
    signal += rng.normal(size=n) / 2

    def gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(n) < 0.08), None)

    return pl.DataFrame(
        {
            "income": gaps(income),
            "visits": visits,
            "town": gaps([towns[i] for i in town]),
            "owner": owner,
            "branch": branch,
            "opened": gaps([date(2020, 1, 1) + timedelta(int(day)) for day in days]),
            "two": np.where(signal > np.median(signal), "bad", "good"),
            "three": np.digitize(signal, np.quantile(signal, [0.3, 0.7])),
            "amount": signal,
        }
    )


def fit(learner, target, **options):
    frame = loans().drop({"two", "three", "amount"} - {target})
    options = {"select": "none", "holdout": 0, "cv": 2, "categorical": ["branch"]} | options
    return eout.fit(frame, target=target, models=learner, **options).model


fitted = cache(fit)


def new_rows():
    """Fresh rows; the first are missing or unseen in ways that training never was."""
    frame = pl.concat([loans(1, 60), loans()[:60]])
    frame[0, "town"], frame[1, "town"], frame[2, "town"] = "Atlantis", "?", " NEW \t york "
    frame[3, "visits"], frame[4, "owner"], frame[5, "branch"] = None, None, 7
    frame[6, "income"], frame[7, "income"] = 1e7, -1e7
    return frame


CLASSIFIERS = ["logistic", "lasso", "lda", "naive_bayes", "pla", "pocket", "stump", "qda"]
EVERY_TASK = ["spline", "tree", "boosted", "additive", "kernel"]
FITS = [(name, target) for name in CLASSIFIERS + EVERY_TASK for target in ("two", "three")]
FITS += [(name, "amount") for name in ["ridge", "lasso", *EVERY_TASK]]
