"""Small models with chosen columns and weights, made without a fit."""

from dataclasses import replace

import numpy as np

from eout.model.model import Model, Part
from eout.model.predictors import Linear, Trees
from eout.table.schema import Schema
from eout.table.typed.types import ColumnType


def by_hand(column, *inputs, classes=(), **fields):
    """A linear model in which every number of every block has its own weight."""
    rng = np.random.default_rng(0)
    width, outputs = sum(entry.width for entry in inputs), len(classes) or 1
    link = "logit" if classes else "identity"
    arrays = rng.normal(size=outputs), rng.random(width), rng.normal(size=(width, outputs))
    columns = tuple(column) if isinstance(column, list) else (column,)
    return Model(
        "classification" if classes else "regression",
        Schema(columns, ColumnType("y", "category")),
        (Part("lda", {}, inputs, Linear(link, *arrays)),),
        classes,
        classes,
        **fields,
    )


def with_predictor(model, predictor):
    return replace(model, parts=(replace(model.parts[0], predictor=predictor),))


def chain(thresholds, columns, centre):
    """One tree whose every split has a leaf on its left."""
    n = len(thresholds)
    return Trees(
        "identity",
        np.zeros(1),
        centre,
        roots=np.array([0]),
        column=np.r_[columns, np.full(n + 1, -1)],
        threshold=np.r_[thresholds, np.zeros(n + 1)],
        left=np.r_[np.arange(n) + n + 1, np.zeros(n + 1, int)],
        right=np.r_[np.arange(n) + 1, np.zeros(n + 1, int)],
        value=np.arange(2.0 * n + 1)[:, None],
    )
