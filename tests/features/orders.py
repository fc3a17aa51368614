"""A table with a date, free text and a category of many levels, each of which matters."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

import eout

FILLERS = ["the", "a", "parcel", "box", "was", "very", "came", "today", "快", "递", "it's", "2nd"]
MOODS = (["great", "Lovely", "很好"], ["late!", "broken", "太慢了"])
TARGETS = {"two", "three", "amount"}


@cache
def orders(seed=0, n=700):
    rng = np.random.default_rng(seed)
    town, hours, mood = (rng.integers(top, size=n) for top in (40, 24 * 800, 2))
    when = [datetime(2019, 1, 1) + timedelta(hours=int(hour)) for hour in hours]
    signal = np.random.default_rng(99).normal(size=40)[town] + 2 * mood + np.cos(hours * np.pi / 12)
    signal += np.array([2 * (one.weekday() > 4) + (one.month > 6) for one in when])
    signal += rng.normal(size=n) / 3
    notes = [
        " ".join([*rng.choice(FILLERS, rng.integers(3, 9)), rng.choice(MOODS[m])]) for m in mood
    ]

    def gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(n) < 0.03), None)

    return pl.DataFrame(
        {
            "town": gaps([f"St {chr(65 + i % 20)}'{'ab'[i // 20]}" for i in town]),
            "when": gaps(when),
            "note": gaps(notes),
            "two": np.where(signal > np.median(signal), "bad", "good"),
            "three": np.digitize(signal, np.quantile(signal, [0.3, 0.7])),
            "amount": signal,
        }
    )


def fit(learner, target, drop=(), **options):
    options = {"select": "none", "cv": 2, "drop": [*TARGETS - {target}, *drop]} | options
    return eout.fit(orders(), target, models=learner, **options)


fitted = cache(fit)


def new_orders():
    """Fresh rows; the first are odd in ways that training never saw."""
    frame = orders(1, 80).clone()
    frame[0, "town"], frame[1, "town"], frame[2, "town"] = "Atlantis", "?", " ST  a'A "
    frame[3, "note"], frame[4, "note"] = "wholly unheard", "great " * 2000 + "broken"
    odd = [(1969, 12, 31, 23, 59, 59), (2024, 12, 31), (2024, 2, 29, 7), (1900, 3, 1), (2400, 1, 1)]
    for row, moment in enumerate(odd, start=5):
        frame[row, "when"] = datetime(*moment)
    return frame
