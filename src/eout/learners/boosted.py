"""Gradient-boosted trees: grown by LightGBM, then copied into plain arrays."""

import re
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.features.training import Training
from eout.learners.growth import Growth, Objective, few_rounds, filled, fit_grown
from eout.learners.learner import Learner
from eout.learners.loading import import_lightgbm
from eout.learners.plain_boosting import PlainBoosting
from eout.learners.trees import CHECKED_ROWS, check_copy, joined
from eout.learners.work import FitSize
from eout.model.predictors import Trees

RATE = 0.06
MOST_RATE = 0.2
# Past this many rows times outputs, the rate rises so that fewer rounds are needed.
CHEAP_ROWS = 5000
# On a short and wide table, scanning 255 bins for each split costs more than counting its rows.
FEW_BINS = 63
MANY_ROWS = 5000
FEW_COLUMNS = 50
# Classes on fewer rows than this begin with rounds of random cuts, which give smoother odds. Each
# such round gains less, so it sees every column and takes a longer step. The best cuts follow.
FEW_ROWS = 1500
RANDOM_ROUNDS = 100
RANDOM_CUTS = {"extra_trees": True, "feature_fraction_bynode": 1.0, "learning_rate": 1.5 * RATE}


@cache
def lightgbm_fault() -> str:
    """Why LightGBM cannot be loaded, with the command that mends it; or nothing if it can."""
    try:
        import_lightgbm()
    except ImportError:
        return "LightGBM is not installed (pip install lightgbm)"
    except OSError:
        return (
            "LightGBM cannot be loaded, most likely for lack of OpenMP (on macOS: brew install "
            "libomp; on Debian or Ubuntu: apt-get install libgomp1)"
        )
    return ""


def parameters(training: Training) -> dict[str, Any]:
    """LightGBM's parameters. They depend on the size of the table, and none is tuned."""
    n, n_classes = len(training.y), training.n_classes
    outputs = n_classes if n_classes > 2 else 1
    direction = training.layout.direction
    return ({"monotone_constraints": direction.tolist()} if direction.any() else {}) | {
        "objective": {0: "l2", 2: "binary"}.get(n_classes, "multiclass"),
        "num_class": outputs,
        "learning_rate": min(RATE * max(n * outputs / CHEAP_ROWS, 1) ** 0.5, MOST_RATE),
        "num_leaves": min(max(n // 200, 6), 31),
        "min_data_in_leaf": min(max(n // 100, 3), 10),
        "feature_fraction_bynode": 0.5,
        "extra_trees": False,
        "bagging_fraction": 0.8 if n >= 20 else 1.0,
        "bagging_freq": 1,
        "lambda_l2": 1.0,
        "max_bin": FEW_BINS if n < MANY_ROWS and len(training.columns) > FEW_COLUMNS else 255,
        "use_missing": False,
        "seed": training.folds.seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


class LightBoosting:
    """A `Growth` that LightGBM runs."""

    def __init__(self, training: Training, watched: Floats) -> None:
        import lightgbm

        self._objective = objective = Objective.of(training)
        self.link, self._centre = objective.link, training.scaling.centre
        self._indicators = training.layout.levels > 0
        # LightGBM takes any number below 1e-35 for 0. Dividing by a power of two loses no digit.
        self._unit = np.exp2(np.round(np.log2(training.scaling.scale)))
        rows, given = training.X / self._unit, parameters(training)
        self._checked = training.X[: CHECKED_ROWS * (training.fold is None)]
        start = np.tile(objective.start, (len(rows), 1))
        labels = training.y if training.n_classes else objective.targets[:, 0]
        data = lightgbm.Dataset(
            rows, labels, init_score=start if start.shape[1] > 1 else start[:, 0], params=given
        )
        first = RANDOM_CUTS if training.n_classes and len(rows) < FEW_ROWS else {}
        self._later = {name: given[name] for name in first}
        self._booster, self._rounds = lightgbm.Booster(given | first, data), 0
        watched = filled(training, watched)
        self._watched = np.where(self._indicators, watched > 0.5, watched / self._unit)
        self._scores = np.tile(objective.start, (len(watched), 1))

    def advance(self, rounds: int) -> Floats:
        # A round that finds no split adds no trees, so rounds and iterations can differ.
        before = self._booster.current_iteration()
        for done in range(self._rounds, rounds):
            if done == RANDOM_ROUNDS and self._later:
                self._booster.reset_parameter(self._later)
            self._booster.update()
        self._rounds = rounds
        if len(self._watched) and self._booster.current_iteration() > before:
            self._scores = self._scores + self._raw(self._watched, before)
        return self._objective.in_units(self._scores)

    def _raw(self, rows: Floats, first: int) -> Floats:
        scores = self._booster.predict(rows, first, raw_score=True, num_threads=1)
        return np.asarray(scores).reshape(len(rows), -1)

    def predictor(self) -> Trees:
        texts = self._booster.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
        objective = self._objective
        none = np.zeros_like(objective.start)
        trees = Trees(self.link, none, self._centre, **joined([_nodes(text) for text in texts]))
        # LightGBM splits a 0/1 flag just above 0, which would give an unseen level every flag.
        cuts = np.where(
            self._indicators[trees.column], 0.5, trees.threshold * self._unit[trees.column]
        )
        trees = replace(trees, threshold=np.where(trees.column < 0, 0, cuts))
        if len(self._checked):
            theirs = self._raw(self._checked / self._unit, 0)
            check_copy(trees.scores(self._checked), theirs, "LightGBM")
        intercept = objective.in_units(objective.start)
        return replace(trees, intercept=intercept, value=trees.value * objective.unit)


def _nodes(text: str) -> tuple[Array, ...]:
    """One tree of LightGBM's model text, where child -1 - k is leaf k. Leaves go after splits."""
    lines = dict(re.findall(r"(\w+)=(.*)", text))
    column, threshold, left, right, value = (
        np.array(lines[name].split(), float)
        for name in ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
    )
    splits, leaves = len(column), np.zeros(len(value))
    left, right = (np.where(child < 0, splits - 1 - child, child) for child in (left, right))
    return (
        np.append(column, leaves - 1).astype(int),
        np.append(threshold, leaves),
        np.append(left, leaves).astype(int),
        np.append(right, leaves).astype(int),
        np.append(np.zeros(splits), value)[:, None],
    )


def sprout(training: Training, watched: Floats) -> Growth:
    if lightgbm_fault():
        return PlainBoosting(training, watched, parameters(training))
    return LightBoosting(training, watched)


def _work(size: FitSize) -> float:
    one_tree = 0.08 + size.rows / 6e3 + size.cells / 3e5
    return 3 + size.width / 4 + size.setting.get("rounds", 100) * size.outputs * one_tree


BOOSTED = Learner(
    "boosted",
    partial(fit_grown, sprout),
    few_rounds,
    sprout=sprout,
    readable=False,
    most_columns=600,
    default_classes=30,
    title="boosted trees",
    flexible=True,
    monotone=True,
    work=_work,
    fault=lightgbm_fault,
)
