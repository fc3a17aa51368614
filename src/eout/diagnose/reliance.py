"""Which columns a model relies on, for models too large to write out."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from eout.arrays import Floats, Ints
from eout.features.inputs import blocks, encode
from eout.model.model import Model

PREDICTIONS = 3000
FEWEST_ROWS = 12
CELLS_AT_ONCE = 2**21


def reliance(model: Model, frame: pl.DataFrame, seed: int) -> tuple[dict[str, float], int]:
    """How far the model's output moves, on average, when a column takes another row's value; the
    largest first, with the number of rows that this was tried on.

    For classes, the move is the total variation distance between the probabilities. It needs no
    target, so training rows can be used.
    """
    names, n_classes = model.features, len(model.classes)
    size = min(max(PREDICTIONS // len(names), FEWEST_ROWS), frame.height)
    rng = np.random.default_rng(seed)
    rows, donors = (rng.choice(frame.height, size, replace=False) for _ in range(2))
    moves = np.zeros((len(names), size, n_classes or 1))
    place = {name: i for i, name in enumerate(names)}
    total = sum(part.weight for part in model.parts)
    for part in model.parts:
        own = [place[entry.column] for entry in part.inputs]
        X, other = np.split(encode(part.inputs, frame[np.concatenate([rows, donors])]), 2)
        outputs = partial(part.outputs, n_classes=n_classes)
        moves[own] += moves_of(outputs, X, other, blocks(part.inputs)) * part.weight / total
    means = np.abs(moves).sum(axis=2).mean(axis=1) / (2 if n_classes else 1)
    return {names[j]: float(means[j]) for j in np.argsort(-means, kind="stable")}, size


def moves_of(
    outputs: Callable[[Floats], Floats], X: Floats, other: Floats, columns: Sequence[Ints]
) -> Floats:
    """(features, rows, outputs): the change in the `outputs` for `X` when each feature's `columns`
    in turn are taken from `other`."""
    before = outputs(X).reshape(len(X), -1)
    moved = np.empty((len(columns), *before.shape))
    at_once = max(CELLS_AT_ONCE // max(X.size, 1), 1)
    for first in range(0, len(moved), at_once):
        some = range(len(moved))[first : first + at_once]
        copies = np.tile(X, (len(some), 1, 1))
        for copy, j in zip(copies, some, strict=True):
            copy[:, columns[j]] = other[:, columns[j]]
        moved[some] = outputs(copies.reshape(-1, X.shape[1])).reshape(len(some), len(X), -1)
    return np.asarray(moved - before)
