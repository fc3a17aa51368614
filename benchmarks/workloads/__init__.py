"""What a speed workload is, and the generated data that workloads share.

Each module here defines `WORKLOADS`, a list that `benchmarks.speed` finds by itself, and
`GROUP`, their heading in the chart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Race:
    """Two ways to one answer, on data that is already made."""

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]


@dataclass(frozen=True)
class Workload:
    """`prepare(tiny)` makes the data, and the two runs on it."""

    name: str
    peer: str
    prepare: Callable[[bool], Race]
    group: str = ""


def correlated(rows, columns, classes=0, seed=0):
    """AR(1) Gaussian columns, 10 true weights, and unit noise or labels from the logistic model."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(columns, rows))
    for j in range(1, columns):
        X[j] = 0.5 * X[j - 1] + np.sqrt(0.75) * X[j]
    X = np.ascontiguousarray(X.T)
    weights = np.zeros((columns, classes if classes > 2 else 1))
    true = rng.choice(columns, min(10, columns), replace=False)
    weights[true] = rng.normal(size=(len(true), weights.shape[1]))
    scores = X @ weights
    if classes == 0:
        return X, scores[:, 0] + rng.normal(size=rows)
    if classes == 2:
        return X, (scores[:, 0] + rng.logistic(size=rows) > 0).astype(int)
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
