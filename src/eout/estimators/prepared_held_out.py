"""Held-out outputs of a pipeline, whose column-wise steps are learned afresh in each fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Floats
from eout.estimators.held_out_learners import Learner, Task
from eout.estimators.neighbours import Neighbours
from eout.estimators.splits import Split
from eout.estimators.steps import Prepared
from eout.solvers.logistic_loo import moved_logistic_left_out
from eout.solvers.prepared_loo import (
    Moved,
    discriminant_left_out,
    gaussians_left_out,
    ridge_left_out,
)


@dataclass(frozen=True)
class PreparedLearner:
    task: Task
    prepared: Prepared

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        learned = self.prepared.learn([train for train, _ in splits])
        for fold, split in enumerate(splits):
            own = learned[fold]
            # What becomes of a column that is all missing is left to the steps, which warn of it.
            usable = not own.empty.any() and own.variance.any()
            learner = self.task.on(own.rows(self.prepared.table)) if usable else None
            yield None if learner is None else next(learner.folds([split]))

    def left_out(self) -> Floats:
        n, task = self.prepared.table.shape[1], self.task
        whole, each = self.prepared.learn([np.arange(n)])[0], self.prepared.learn(None)
        varies, settings = whole.variance > 0, task.settings
        whole = replace(whole, centre=whole.mean, dropped=~varies)
        Z = whole.rows(self.prepared.table)
        usable = settings.fit_intercept and varies.any() and not whole.empty.any()
        plain = task.on(Z) if usable else None
        if plain is None:
            return np.full((n, 1), np.nan)
        unit = np.sqrt(whole.variance[varies])
        moved = Moved(
            Z * (whole.scale[varies] / unit),
            np.isnan(self.prepared.table[varies].T).astype(np.float64),
            (each.fill - whole.fill)[:, varies] / unit,
            each.scale[:, varies] / unit,
        )
        moved.shifts[:, ~moved.gaps.any(axis=0)] = 0
        outputs = self._moved_left_out(plain, moved)
        # A row that holds most of a column's variance leaves a fold that is too unlike the whole.
        shares = each.variance[:, varies] / unit**2
        outputs[((shares < 0.25) | (shares > 4)).any(axis=1) | each.empty.any(axis=1)] = np.nan
        return outputs

    def _moved_left_out(self, plain: Learner, moved: Moved) -> Floats:
        """`plain` is the learner on the table as it is prepared from all rows."""
        task, settings = self.task, self.task.settings
        unscaled = not settings.alpha and not settings.var_smoothing  # Scale changes no prediction.
        if not moved.shifts.any() and (unscaled or (moved.scales == moved.scales[0]).all()):
            return plain.left_out()
        if settings.learner == "logistic":
            return moved_logistic_left_out(
                moved, task.y, task.n_classes, settings.alpha, task.weights
            )
        if task.weights is not None:
            return np.full((len(task.y), 1), np.nan)
        if settings.learner == "naive_bayes":
            return gaussians_left_out(moved, task.y, settings.var_smoothing)
        if settings.learner == "ridge":
            outputs = ridge_left_out(moved, task.y, settings.alpha)
        else:
            outputs = discriminant_left_out(moved, task.y)
        # The plain learner knows for which rows scikit-learn would drop a direction.
        outputs[np.isnan(plain.left_out()).any(axis=1)] = np.nan
        return outputs


@dataclass(frozen=True)
class NeighbourLearner:
    """Its outputs for classes are probabilities, not scores."""

    estimator: object
    prepared: Prepared
    targets: Floats
    precision: float

    def left_out(self) -> Floats:
        found = Neighbours.of(self.estimator, self.prepared, self.targets, self.precision, None)
        if found is None:
            return np.full(self.targets.shape, np.nan)
        return np.asarray(found.outputs([], [np.arange(len(self.prepared.table))])[0])

    def folds(self, splits: list[Split]) -> Iterator[Floats | None]:
        """A few fits of the estimator take less time than loading the compiled search."""
        return iter([None] * len(splits))
