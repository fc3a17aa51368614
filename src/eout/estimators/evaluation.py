"""How a selector cross-validates: by updates where they give the estimator's own answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from eout.arrays import Floats
from eout.estimators.candidates import Candidates
from eout.estimators.convergence import may_stop_early, warn_if_unconverged
from eout.estimators.metadata import Metadata
from eout.estimators.splits import is_leave_one_out, make_splits, weighted_splits
from eout.estimators.subset_refits import Columns, Refits
from eout.estimators.updates import FoldUpdates, NoUpdates, Updates, updates_for
from eout.features.schemes import Dealt, Scheme, scheme_of
from eout.learners.refit import Refit
from eout.learners.state import Rescued, State

# Beyond this many columns at once, an estimator's own solver may well be the quicker.
MOST_UPDATED_COLUMNS = 200


@dataclass(frozen=True)
class Evaluation:
    """A score is `perfect` minus an error. Where there are no `updates`, `reason` says why."""

    refits: Refits
    updates: Updates | None
    reason: str | None = None

    @classmethod
    def of(
        cls,
        estimator: Any,
        table: Candidates,
        metadata: Metadata,
        cv: Any,
        scoring: Any,
        n_jobs: int | None,
    ) -> "Evaluation":
        n, groups = table.X.shape[0], metadata.groups
        weights = (metadata.weights(estimator, n) or (None, None))[1]
        scheme: Scheme
        if is_leave_one_out(cv, groups) and n > 1 and (weights is None or weights.all()):
            scheme, marks = Dealt(range(n)), np.arange(n)
        else:
            splits = make_splits(cv, table.X, table.y, groups, is_classifier(estimator))
            scheme, marks = scheme_of(weighted_splits(splits, weights), n)
        refits = Refits(estimator, table, scheme, marks, scoring, n_jobs, metadata)
        try:
            return cls(replace(refits, partial=True), updates_for(refits))
        except NoUpdates as reason:
            return cls(refits, None, str(reason))

    @property
    def perfect(self) -> float:
        return 0.0 if self.updates is None else self.updates.perfect

    def state(self, features: Columns) -> State:
        slow = Refit(lambda sets: self.refits.errors(sets) + self.perfect, features)
        return slow if self.updates is None else Rescued(self.updates.state(features), slow)

    def errors_by_fold(self, sets: Sequence[Sequence[Columns]]) -> Floats:
        """The error of each set, which gives its columns fold by fold."""
        errors = np.full(len(sets), np.nan)
        if isinstance(self.updates, FoldUpdates):
            small = [i for i, one in enumerate(sets) if len(one[0]) <= MOST_UPDATED_COLUMNS]
            errors[small] = 0
            for fold in range(len(self.refits.scheme)):
                own = self.updates.only(fold)
                for i in small:
                    errors[i] += own.state(sets[i][fold]).errors()[0]
        if left := np.flatnonzero(np.isnan(errors)).tolist():
            errors[left] = self.refits.errors_by_fold([sets[i] for i in left])[:, 0] + self.perfect
        return errors

    def check_convergence(self, features: Columns) -> None:
        """Warn if the estimator would stop short of the model that was scored on these features."""
        estimator, y = self.refits.estimator, self.refits.table.y
        if isinstance(self.updates, FoldUpdates) and y is not None and may_stop_early(estimator):
            rows, Z = self.updates.inputs(features)
            weights = (self.refits.metadata.weights(estimator, len(y)) or (None, None))[0]
            warn_if_unconverged(estimator, Z, y[rows], None if weights is None else weights[rows])
