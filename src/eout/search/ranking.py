"""Features from best to worst, judged on one fold's training rows so that validation stays fair."""

from typing import Literal

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.features.basis import Layout
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.trees import importances

Ranker = Literal["importance", "information"]

TREES = 25
SHORTLIST = 50


def rank(ranker: Ranker, folds: Folds, fold: int | None) -> tuple[int, ...]:
    """Of equal features, the earlier comes first."""
    training = Training(folds, fold, tuple(range(folds.n_features)))
    order = _by_importance(training) if ranker == "importance" else _by_information(training)
    return tuple(order)


def _descending(scores: Floats) -> list[int]:
    return list(np.argsort(-scores, kind="stable").tolist())


def _by_importance(training: Training) -> list[int]:
    """By a forest's importances, which reflect interactions. Among many useless columns a tree
    seldom tries the useful ones together, so a second forest reranks the top ones."""

    def ranked(features: list[int]) -> list[int]:
        layout = training.layout
        starts = np.cumsum([0, *(len(layout.blocks[j]) for j in features[:-1])])
        scores = np.add.reduceat(importances(training, layout.columns(features), TREES), starts)
        return [features[i] for i in _descending(scores)]

    order = ranked(list(training.features))
    if len(order) > 2 * SHORTLIST:
        order[:SHORTLIST] = ranked(sorted(order[:SHORTLIST]))
    return order


def _by_information(training: Training) -> list[int]:
    """By the mutual information of each feature alone with the target."""
    from eout.solvers.information import column_information, information_from_counts

    layout, X = training.layout, training.X
    # A date or a text is several numbers, and is as informative as the best of them.
    own = [
        block[:1] if layout.levels[block[0]] else _numbers(layout, block) for block in layout.blocks
    ]
    first = np.concatenate(own)
    blocks = [block for block, x in zip(layout.blocks, own, strict=True) for _ in x]
    cells, discrete = X[:, first], layout.levels[first] > 0
    for j in np.flatnonzero(discrete):
        cells[:, j] = X[:, blocks[j]].argmax(axis=1)
    for j in np.flatnonzero(layout.flag[first] >= 0):
        cells[X[:, layout.flag[first[j]]] == 1, j] = np.nan
    classes = training.n_classes > 0
    information = column_information(cells, training.y, discrete=discrete, classes=classes)
    if (sides := training.folds.class_totals) is not None:
        totals = sides.whole if training.fold is None else sides.training[training.fold]
        for j in np.flatnonzero(discrete):
            counts = totals[blocks[j]]
            # Rows with a level that the sample lacks have no flag, and are one more level.
            counts = np.vstack([counts, totals[-1] - counts.sum(axis=0)])
            information[j] = information_from_counts(counts)
    return _descending(np.maximum.reduceat(information, np.cumsum([0, *map(len, own[:-1])])))


def _numbers(layout: Layout, block: Ints) -> Ints:
    """A block's columns without its flag for a missing cell."""
    return np.asarray(block[block != layout.flag[block[0]]])


def class_totals(n_classes: int, X: Floats, y: Array) -> Floats:
    """Each column's sum in each class, which for a level is a count; then the classes' sizes."""
    members = (y[:, None] == np.arange(n_classes)).astype(np.float64)
    return np.vstack([X.T @ members, members.sum(axis=0)])
