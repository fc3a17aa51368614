"""The mutual-information filter as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from eout.arrays import Ints
from eout.errors import InputError
from eout.estimators.base import row_weights
from eout.estimators.candidates import Candidates
from eout.estimators.evaluation import Evaluation
from eout.estimators.information import mutual_information
from eout.estimators.selector import Selector
from eout.estimators.updates import FoldUpdates
from eout.search.stepwise import TIE, sizes_to_try


class MutualInfoSelector(Selector):
    """Keeps the k columns that each share the most information with the target.

    The columns are ranked afresh on each fold's training rows, so the scores are not biased by the
    ranking. Columns are ranked one at a time, so interactions such as XOR are missed.

    Parameters
    ----------
    estimator : any estimator or pipeline, to score each k. It may be None for one fixed k.
    k : a number of columns, several to choose among, or "cv": every number up to 20, and then
        steps of 50%. Of equal scores the smallest k wins.
    cv, scoring, keep, n_jobs : as in `SequentialSelector`.
    discrete : as in `mutual_information`.

    Attributes
    ----------
    support_, k_ : the selected columns and their number.
    information_, ranking_ : each column's mutual information on all rows, and its rank from 1.
    scores_, score_ : the cross-validated score of each k that was tried, and of `k_`.
    refits_, refit_reason_ : as in `SequentialSelector`.

    Examples
    --------
    >>> from eout import GDA
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> MutualInfoSelector(GDA()).fit(X, X[:, 2] > 0).get_support(indices=True)
    array([2])
    """

    def __init__(
        self,
        estimator: Any = None,
        k: Any = "cv",
        cv: Any = 5,
        *,
        scoring: Any = None,
        keep: Any = None,
        discrete: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.cv = cv
        self.scoring = scoring
        self.keep = keep
        self.discrete = discrete
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Rank the columns and choose k. The arguments are those of `SequentialSelector.fit`.

        Weights count in the choice of k. The ranking only leaves out the rows of weight 0.
        """
        table = Candidates.checked(self, X, y)
        n, keep = table.n_features, table.positions(self.keep, "keep")
        sizes = self._sizes(n, len(keep))
        task = None
        if self.estimator is not None:
            task = "classification" if is_classifier(self.estimator) else None
            task = "regression" if is_regressor(self.estimator) else task

        weights = row_weights(sample_weight, table.X.shape[0])

        def ranked(rows: Ints | None) -> tuple[list[int], Any]:
            if weights is not None:
                rows = np.flatnonzero(weights) if rows is None else rows[weights[rows] > 0]
            X, y = (a if rows is None else _safe_indexing(a, rows) for a in (table.X, table.y))
            information = mutual_information(X, y, self.discrete, task=task)
            order = np.argsort(-information, kind="stable").tolist()
            return [*keep, *(j for j in order if j not in keep)], information

        self.k_, self.scores_ = sizes[0], {}
        if self.estimator is not None:
            metadata = self._metadata(table.X.shape[0], groups, sample_weight, params)
            judge = Evaluation.of(
                self.estimator, table, metadata, self.cv, self.scoring, self.n_jobs
            )
            scheme, marks = judge.refits.scheme, judge.refits.marks
            orders = [ranked(scheme.training(fold, marks))[0] for fold in range(len(scheme))]
            errors = judge.errors_by_fold([[tuple(o[:k]) for o in orders] for k in sizes])
            if np.isnan(errors).all():
                raise InputError("No k could be scored. Try another scoring or cv.")
            least = np.nanmin(errors)
            self.k_ = sizes[int(np.argmax(errors <= least + TIE * abs(least)))]
            self.scores_ = dict(zip(sizes, (judge.perfect - errors).tolist(), strict=True))
            self.score_ = self.scores_[self.k_]
            self.refits_ = not isinstance(judge.updates, FoldUpdates)
            self.refit_reason_ = judge.reason
            if self.refits_ and judge.reason is None:
                self.refit_reason_ = "Nearest neighbours are updated only in a stepwise search."
            judge.check_convergence(tuple(orders[0][: self.k_]))
        order, self.information_ = ranked(None)
        self.ranking_ = np.argsort(order) + 1
        self.support_ = self.ranking_ <= self.k_
        return self

    def _sizes(self, n: int, kept: int) -> list[int]:
        least = max(kept, 1)
        if isinstance(self.k, str) and self.k == "cv":
            sizes = sizes_to_try(least, n, every_up_to=20)
        else:
            sizes = list(self.k) if np.ndim(self.k) else [self.k]
        if not sizes or not all(isinstance(k, Integral) and least <= int(k) <= n for k in sizes):
            raise InputError(
                f"k={self.k!r} does not suit X, which has {n} feature(s). Give one or more numbers "
                f'from {least} to {n}, or "cv".'
            )
        if self.estimator is None and len(sizes) > 1:
            raise InputError("Choosing k needs an estimator to score each. Give one, or a fixed k.")
        return sorted(set(map(int, sizes)))
