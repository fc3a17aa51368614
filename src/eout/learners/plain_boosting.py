"""Boosting for machines where LightGBM cannot load: Newton steps on scikit-learn's extra trees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eout.arrays import Array, Floats
from eout.features.training import Training
from eout.learners.growth import Objective, filled
from eout.learners.trees import Narrowed, joined
from eout.model.predictors import Trees


class PlainBoosting:
    """A `Growth` with the rate and the size of tree that LightGBM's `parameters` give."""

    def __init__(self, training: Training, watched: Floats, parameters: Mapping[str, Any]) -> None:
        self._objective, self._parameters = Objective.of(training), parameters
        self.link, self._centre = self._objective.link, training.scaling.centre
        self._narrowed, self._watched = Narrowed(training.X), filled(training, watched)
        self._random = np.random.RandomState(parameters["seed"])
        self._fitted = np.tile(self._objective.start, (len(training.y), 1))
        self._scores = np.tile(self._objective.in_units(self._objective.start), (len(watched), 1))
        self._trees: list[tuple[Array, ...]] = []

    def advance(self, rounds: int) -> Floats:
        before, outputs = len(self._trees), len(self._objective.start)
        for _ in range(before // outputs, rounds):
            residuals, curvature = self._objective.derivatives(self._fitted)
            self._trees += [self._tree(k, residuals[:, k], curvature[:, k]) for k in range(outputs)]
        if added := self._trees[before:]:
            new = Trees(self.link, np.zeros(outputs), self._centre, **joined(added))
            self._scores = self._scores + new.scores(self._watched)
        return self._scores

    def _tree(self, output: int, residuals: Floats, curvature: Floats) -> tuple[Array, ...]:
        from sklearn.tree import ExtraTreeRegressor

        given, narrowed = self._parameters, self._narrowed
        grown = ExtraTreeRegressor(
            max_leaf_nodes=given["num_leaves"],
            min_samples_leaf=given["min_data_in_leaf"],
            random_state=self._random,
            monotonic_cst=given.get("monotone_constraints"),
        ).fit(narrowed.rows, residuals)
        tree, leaf = grown.tree_, grown.apply(narrowed.rows)
        pull, weight = (np.bincount(leaf, x, tree.node_count) for x in (residuals, curvature))
        # Random splits gain less in a round than the best ones, so the rate is higher.
        value = 2 * given["learning_rate"] * pull / (weight + given["lambda_l2"])
        if "monotone_constraints" in given:
            # Only the tree's own values are sure to be in order, so all take one Newton step.
            value = 2 * given["learning_rate"] * tree.value[:, 0, 0] / (curvature.max() + 1e-3)
        self._fitted[:, output] += value[leaf]
        column = np.maximum(tree.feature, -1)
        threshold = tree.threshold * narrowed.unit[column] + narrowed.origin[column]
        value = value[:, None] * self._objective.unit
        return column, threshold, tree.children_left, tree.children_right, value

    def predictor(self) -> Trees:
        intercept = self._objective.in_units(self._objective.start)
        return Trees(self.link, intercept, self._centre, **joined(self._trees))
