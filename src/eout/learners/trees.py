"""Extra trees, and one small tree: grown by scikit-learn, then copied into plain arrays."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.work import forest_work
from eout.model.predictors import Predictor, Trees

FOREST_TREES = 50
# Leaves grow with the table, so that a tree, and with it the model file, stays bounded.
ROWS_FOR_EACH_ROW_IN_A_LEAF = 3000
CHECKED_ROWS = 500


def joined(trees: Sequence[tuple[Array, ...]]) -> dict[str, Any]:
    """The node arrays of `Trees`, from each tree's (column, threshold, left, right, value)."""
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    column, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    leaf, first = column < 0, np.repeat(roots, sizes)
    return {
        "roots": roots,
        "column": np.where(leaf, -1, column),
        "threshold": np.where(leaf, 0, threshold),
        "left": np.where(leaf, 0, left + first),
        "right": np.where(leaf, 0, right + first),
        "value": np.where(leaf[:, None], value, 0),
    }


def check_copy(ours: Floats, theirs: Floats, library: str = "scikit-learn") -> None:
    """The copies read a library's own form of its trees, so check them against its predictions."""
    size = float(np.abs(theirs).max())
    if not np.allclose(ours, theirs.reshape(ours.shape), rtol=1e-9, atol=1e-9 * size):
        raise RuntimeError(
            f"eout cannot copy the trees of this version of {library}. "
            "Upgrade eout, or use --models logistic, ridge, spline or kernel."
        )


class Narrowed:
    """Rows as float32, which is all that these trees read. Measuring from the median in units of
    a typical distance keeps cells apart in spite of a large offset or an outlier."""

    def __init__(self, X: Floats) -> None:
        sample = X[:: max(len(X) // 200, 1)]
        self.origin = np.median(sample, axis=0)
        typical = np.median(np.abs(sample - self.origin), axis=0)
        spread = X.std(axis=0)
        self.unit = np.where(typical > 0, typical, np.where(spread > 0, spread, 1))
        self.rows = ((X - self.origin) / self.unit).clip(-1e30, 1e30).astype(np.float32)


@contextmanager
def few_rows_a_class_allowed() -> Iterator[None]:
    """scikit-learn would warn for every tree of what the `rare_class` finding says once. Filters
    are shared by all threads, so this goes around a whole search."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater than")
        yield


def grow(rows: Floats, y: Array, n_classes: int, seed: int, count: int, **shape: Any) -> list[Any]:
    """Extra trees, without the cost of an ensemble object around them."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    leaf = 1 + len(y) // ROWS_FOR_EACH_ROW_IN_A_LEAF
    kind = ExtraTreeClassifier if n_classes > 2 else ExtraTreeRegressor
    # On two classes, squared error and Gini impurity pick the same splits; the former is quicker.
    shape = {"min_samples_leaf": leaf, "max_features": 0.3, **shape}
    rows, state = np.asfortranarray(rows), np.random.RandomState(seed % 2**32)
    with config_context(skip_parameter_validation=True):
        return [
            kind(random_state=state, **shape).fit(rows, y, check_input=False) for _ in range(count)
        ]


def _copied(training: Training, narrowed: Narrowed, grown: Sequence[Any], y_unit: float) -> Trees:
    """The mean of some fitted trees."""
    n_classes = training.n_classes

    def by_class(tree: Any, values: Floats) -> Floats:
        if not hasattr(tree, "classes_"):
            return np.column_stack([1 - values, values]) if n_classes else values * y_unit
        every = np.zeros((len(values), n_classes))
        every[:, tree.classes_] = values
        return every

    nodes = [
        (t.feature, t.threshold, t.children_left, t.children_right, by_class(tree, t.value[:, 0]))
        for tree in grown
        for t in [tree.tree_]
    ]
    arrays = joined(nodes)
    arrays["value"] /= len(grown)
    trees = Trees("identity", np.zeros(n_classes or 1), training.scaling.centre, **arrays)
    if training.fold is None:
        rows = narrowed.rows[:CHECKED_ROWS]
        theirs = [by_class(tree, tree.tree_.predict(rows).reshape(len(rows), -1)) for tree in grown]
        check_copy(trees.scores(rows), np.mean(theirs, axis=0))
    column = trees.column
    threshold = trees.threshold * narrowed.unit[column] + narrowed.origin[column]
    return replace(trees, threshold=np.where(column < 0, 0, threshold))


def standard_target(training: Training) -> tuple[Array, float, float]:
    """The target with its centre and unit. scikit-learn's trees lose a large offset, and take a
    tiny variance for none."""
    if training.n_classes:
        return training.y, 0.0, 1.0
    centre, unit = float(training.y.mean()), float(training.y.std()) or 1.0
    return (training.y - centre) / unit, centre, unit


def fit_forest(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    narrowed, (y, centre, unit) = Narrowed(training.X), standard_target(training)
    width = narrowed.rows.shape[1]
    tried = max(round(width**0.5), min(width, 4), 0 if training.n_classes else width // 2)
    grown = grow(
        narrowed.rows, y, training.n_classes, training.folds.seed, FOREST_TREES, max_features=tried
    )
    trees = _copied(training, narrowed, grown, unit)
    return [replace(trees, intercept=trees.intercept + centre)]


def importances(training: Training, columns: Ints, count: int) -> Floats:
    """How much each of these columns reduces impurity in a forest of `count` trees."""
    rows, (y, _, _) = Narrowed(training.X[:, columns]).rows, standard_target(training)
    shape = {
        "max_features": min(
            max(round(2 * len(columns) ** 0.5), min(len(columns) // 20, 100)), len(columns)
        ),
        "min_samples_split": max(len(y) // 100, 4),
    }
    grown = grow(rows, y, training.n_classes, training.folds.seed, count, **shape)
    return np.asarray(
        np.sum([tree.tree_.compute_feature_importances(False) for tree in grown], axis=0)
    )


def tree_settings(folds: Folds) -> Sequence[Setting]:
    return [{"leaves": leaves} for leaves in (2, 3, 4, 6, 8, 12, 16)]


def fit_tree(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    narrowed, (y, centre, unit) = Narrowed(training.X), standard_target(training)
    kind = DecisionTreeClassifier if training.n_classes else DecisionTreeRegressor
    predictors: list[Predictor] = []
    for setting in settings:
        tree = kind(
            max_leaf_nodes=int(setting["leaves"]),
            min_samples_leaf=min(max(len(y) // 50, 1), 20),
            random_state=training.folds.seed % 2**32,
        )
        trees = _copied(training, narrowed, [tree.fit(narrowed.rows, y)], unit)
        predictors.append(replace(trees, intercept=trees.intercept + centre))
    return predictors


FOREST = Learner(
    "forest",
    fit_forest,
    readable=False,
    sharpening=True,
    most_columns=2500,
    title="extra trees",
    flexible=True,
    work=forest_work,
    no_sql="holds too many deep trees for SQL",
)
TREE = Learner("tree", fit_tree, tree_settings, title="decision tree", sparse=True)
