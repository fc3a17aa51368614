"""Gradient-boosted trees: grown by scikit-learn, then copied into plain arrays."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.trees import CHECKED_ROWS, check_copy, joined, standard_target
from eout.learners.work import FitSize
from eout.model.predictors import Predictor, Trees
from eout.solvers.softmax import ABSENT

RATE = 0.15
LEAVES = 12
# On a small table, scanning 255 bins for each split costs more than counting its rows.
FEW_BINS = 63
MANY_ROWS = 5000


def settings(folds: Folds) -> Sequence[Setting]:
    """Few rows are fitted in few rounds."""
    most = len(folds.rows.sample.y) // 4
    return [{"rounds": rounds} for rounds in (20, 40, 80, 160) if rounds <= max(most, 40)]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    """One run serves every setting, since fewer rounds are its first trees."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    X, (y, centre, unit) = training.X, standard_target(training)
    kind = HistGradientBoostingClassifier if training.n_classes else HistGradientBoostingRegressor
    booster = kind(
        learning_rate=RATE,
        max_leaf_nodes=LEAVES,
        max_iter=int(max(setting["rounds"] for setting in settings)),
        min_samples_leaf=min(max(len(y) // 20, 2), 20),
        l2_regularization=1.0,
        max_bins=FEW_BINS if len(y) < MANY_ROWS else 255,
        early_stopping=False,
        random_state=training.folds.seed % 2**32,
    )
    # OpenMP's limit belongs to the calling thread, so each task sets its own.
    with _controller().limit(limits=1, user_api="openmp"):
        booster.fit(X, y)
        trees = _copied(training, booster, booster.n_iter_)
        if training.fold is None:
            rows = X[:CHECKED_ROWS]
            theirs = (
                booster.decision_function(rows) if training.n_classes else booster.predict(rows)
            )
            check_copy(trees.scores(rows), theirs)
    staged = (_copied(training, booster, int(setting["rounds"])) for setting in settings)
    if training.n_classes:
        return [_for_all_classes(trees, booster.classes_, training.n_classes) for trees in staged]
    return [replace(t, intercept=t.intercept * unit + centre, value=t.value * unit) for t in staged]


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _copied(training: Training, booster: Any, rounds: int) -> Trees:
    nodes = [
        (
            np.where(n["is_leaf"], -1, n["feature_idx"]),
            n["num_threshold"],
            n["left"],
            n["right"],
            n["value"][:, None],
        )
        for stage in booster._predictors[:rounds]
        for n in (tree.nodes for tree in stage)
    ]
    intercept = np.ravel(booster._baseline_prediction).astype(float)
    link: Any = "logit" if training.n_classes else "identity"
    return Trees(link, intercept, training.scaling.centre, **joined(nodes))


def _for_all_classes(trees: Trees, present: Any, n_classes: int) -> Trees:
    """Scores for every class, where the training rows lacked some."""
    if len(present) == n_classes:
        return trees
    scored = present[-len(trees.intercept) :]
    intercept = np.full(n_classes, ABSENT)
    intercept[present] = 0
    value = np.zeros((len(trees.value), n_classes))
    if len(present) > 1:
        intercept[scored] = trees.intercept
        tree = np.searchsorted(trees.roots, np.arange(len(value)), side="right") - 1
        value[np.arange(len(value)), scored[tree % len(scored)]] = trees.value[:, 0]
    return replace(trees, intercept=intercept, value=value)


def _work(size: FitSize) -> float:
    one_tree = 0.35 + size.rows / 3e3 + size.cells / 2e5
    return size.width / 2 + size.setting.get("rounds", 100) * size.outputs * one_tree


BOOSTED = Learner(
    "boosted",
    fit,
    settings,
    readable=False,
    most_columns=600,
    title="boosted trees",
    flexible=True,
    work=_work,
)
