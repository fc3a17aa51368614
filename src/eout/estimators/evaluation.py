"""How a selector cross-validates: by updates where they give the estimator's own answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from eout.arrays import Floats
from eout.estimators.candidates import Candidates
from eout.estimators.criteria import criterion_for
from eout.estimators.recognise import Recognised, recognise
from eout.estimators.splits import is_leave_one_out, make_splits
from eout.estimators.subset_refits import Columns, Refits
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import Dealt, Scheme, scheme_of
from eout.learners import lda, logistic, naive_bayes, ridge
from eout.learners.criterion import Criterion
from eout.learners.refit import Refit
from eout.learners.state import Rescued, Start, State, begin
from eout.solvers.logistic import Design

# Beyond this many columns at once, an estimator's own solver may well be the quicker.
MOST_UPDATED_COLUMNS = 200


@dataclass(frozen=True)
class _Updates:
    start: Start
    folds: Folds
    criterion: Criterion
    perfect: float


@dataclass(frozen=True)
class Evaluation:
    """A score is `perfect` minus an error."""

    refits: Refits
    updates: _Updates | None

    @classmethod
    def of(
        cls,
        estimator: Any,
        table: Candidates,
        groups: Any,
        cv: Any,
        scoring: Any,
        n_jobs: int | None,
    ) -> "Evaluation":
        n = table.X.shape[0]
        scheme: Scheme
        if is_leave_one_out(cv, groups) and n > 1:
            scheme, marks = Dealt(range(n)), np.arange(n)
        else:
            splits = make_splits(cv, table.X, table.y, groups, is_classifier(estimator))
            scheme, marks = scheme_of(splits, n)
        refits = Refits(estimator, table, scheme, marks, scoring, n_jobs)
        return cls(refits, _updates(refits))

    @property
    def perfect(self) -> float:
        return 0.0 if self.updates is None else self.updates.perfect

    def state(self, features: Columns) -> State:
        slow = Refit(lambda sets: self.refits.errors(sets) + self.perfect, features)
        if self.updates is None:
            return slow
        fast = self.updates
        return Rescued(begin(fast.start, fast.folds, fast.criterion, features), slow)

    def errors_by_fold(self, sets: Sequence[Sequence[Columns]]) -> Floats:
        """The error of each set, which gives its columns fold by fold."""
        errors = np.full(len(sets), np.nan)
        if (fast := self.updates) is not None:
            small = [i for i, one in enumerate(sets) if len(one[0]) <= MOST_UPDATED_COLUMNS]
            errors[small] = 0
            for fold in range(len(fast.folds)):
                own = slice(fold, fold + 1)
                folds = replace(fast.folds, scheme=fast.folds.scheme[own])
                for i in small:
                    errors[i] += fast.start(folds, fast.criterion[own], sets[i][fold]).errors()[0]
        if left := np.flatnonzero(np.isnan(errors)).tolist():
            errors[left] = self.refits.errors_by_fold([sets[i] for i in left])[:, 0] + self.perfect
        return errors


def _updates(refits: Refits) -> _Updates | None:
    estimator, table, y = refits.estimator, refits.table, refits.table.y
    found = recognise(estimator)
    if found is None or not found.fit_intercept or y is None or y.ndim != 1 or table.coded is None:
        return None
    matrix, layout = table.coded
    if found.own and found.learner == "naive_bayes":
        if estimator.smoothing != 1:
            return None
    elif (layout.flag >= 0).any():
        return None
    else:
        layout = replace(layout, levels=np.zeros_like(layout.levels))
    n_classes = 0
    if found.learner == "ridge":
        if y.dtype.kind not in "iuf":
            return None
        y = y.astype(np.float64, copy=False)
    else:
        if y.dtype.kind not in "iub" and type_of_target(y) not in ("binary", "multiclass"):
            return None
        classes, y = np.unique(y, return_inverse=True)
        n_classes = len(classes)
        if n_classes < 2 or (refits.scoring == "f1" and classes.tolist()[-1] != 1):
            return None
    scored = criterion_for(refits.scoring, y, n_classes, refits.validation, pooled=refits.pooled)
    folds = Folds(Batch(matrix, y, refits.marks), layout, refits.scheme, n_classes)
    if scored is None or not _trustworthy(found, folds):
        return None
    starts: dict[str, Start] = {
        "ridge": partial(ridge.start, alphas=[found.alpha]),
        "logistic": partial(logistic.start, alpha=found.alpha),
        "lda": partial(lda.start, shrinkages=[0.0]),
        "naive_bayes": partial(naive_bayes.start, var_smoothing=found.var_smoothing),
    }
    return _Updates(starts[found.learner], folds, *scored)


def _trustworthy(found: Recognised, folds: Folds) -> bool:
    """Whether, on these data, the estimator would give the exact answer that updates find."""
    if found.learner == "logistic":
        # A far outlier in an unscaled column makes a Newton step look final when it is not.
        return not Design.of(folds.rows.sample.X, True).wild
    if not found.cutoff or not folds.dense or len(folds) > 100:
        return True
    # scikit-learn drops directions of small variance, which updates keep. Directions of zero
    # variance do not matter here, since the sets of columns that have them are refitted.
    scatter = folds.raw_moments(None).scatter[: folds.width, : folds.width]
    size = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), 1))
    balanced = np.linalg.eigvalsh(scatter / size / size[:, None])
    values = balanced if found.learner == "lda" else np.linalg.eigvalsh(scatter)
    real = values[balanced > 1e-13]
    return not len(real) or bool(real[0] > 10 * found.cutoff**2 * real[-1])
