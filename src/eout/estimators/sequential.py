"""Forward and backward feature selection as a scikit-learn transformer."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from eout.errors import InputError
from eout.estimators.base import check_limit
from eout.estimators.candidates import Candidates
from eout.estimators.evaluation import Evaluation
from eout.estimators.selector import Selector
from eout.search.stepwise import Step, stepwise


class SequentialSelector(Selector):
    """Adds or removes one whole column at a time, by the cross-validated score of `estimator`.

    It takes the place of scikit-learn's `SequentialFeatureSelector`. Ridge, least squares, logistic
    regression, LDA, naive Bayes and nearest neighbours are updated and not refitted, if the scorer
    is a common one. So are pipelines that put a simple imputer and scalers before them. Anything
    else is refitted. A text column is one candidate.

    Parameters
    ----------
    estimator : any estimator or pipeline.
    n_features_to_select : a number or a share of the columns, or "auto" for the size of best
        score, from none to all. (scikit-learn's "auto" takes half; give 0.5 for that.)
    direction : "forward" or "backward".
    scoring : any scorer. Where a fold cannot be scored, all folds' predictions are pooled.
    cv : a number of folds, "loo", one validation share, a splitter or (train, test) pairs.
    floating : after each step, undo earlier ones for as long as that helps.
    keep : columns that must stay, by name or position. They count toward the size.
    max_features : with "auto", the most columns to select.
    tol : with "auto", stop at the first step that gains less than this. Unlike in
        scikit-learn, that can be the very first.
    n_jobs : processes for refits.

    Attributes
    ----------
    support_, n_features_to_select_, score_ : the selected columns, their number and their score,
        which is optimistic, since it is what they were selected for.
    scores_, subsets_ : for each size that the search reached, its best score and those columns.
    ranking_ : each column's rank, from 1. Columns that the search never moved are ranked by their
        scores at its last step.
    refits_, refit_reason_ : whether the estimator was refitted throughout, and if so a sentence
        that says why.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X = np.random.default_rng(0).normal(size=(50, 4))
    >>> selector = SequentialSelector(Ridge(), n_features_to_select=2).fit(X, X[:, 1] - 3 * X[:, 3])
    >>> selector.get_support(indices=True), selector.subsets_[1]
    (array([1, 3]), (3,))
    """

    def __init__(
        self,
        estimator: Any,
        n_features_to_select: int | float | str = "auto",
        direction: str = "forward",
        scoring: Any = None,
        cv: Any = 5,
        floating: bool = False,
        keep: Any = None,
        *,
        max_features: int | None = None,
        tol: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.direction = direction
        self.scoring = scoring
        self.cv = cv
        self.floating = floating
        self.keep = keep
        self.max_features = max_features
        self.tol = tol
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Search. Rows of one of `groups` never straddle a split.

        `sample_weight` weights the scores and the fits (in a pipeline, those of its last step), and
        `params` go to the estimator's `fit`. Under metadata routing, each goes where requested.
        """
        if self.direction not in ("forward", "backward"):
            raise InputError(f'direction is "forward" or "backward", not {self.direction!r}.')
        if self.tol is not None and not isinstance(self.tol, Real):
            raise InputError(f"tol is a number or None, not {self.tol!r}.")
        check_limit("max_features", self.max_features)
        table = Candidates.checked(self, X, y)
        n, forward = table.n_features, self.direction == "forward"
        keep = table.positions(self.keep, "keep")
        size = self._size(n)
        most = min(self.max_features or n, n) if size is None else size
        if len(keep) > most:
            raise InputError(f"keep names {len(keep)} columns, but only {most} may be selected.")
        metadata = self._metadata(table.X.shape[0], groups, sample_weight, params)
        evaluation = Evaluation.of(
            self.estimator, table, metadata, self.cv, self.scoring, self.n_jobs
        )

        tol = self.tol if size is None else None
        stopped: list[Step] = []

        def stop(steps: Sequence[Step]) -> bool:
            before, after = steps[-2:]
            if (
                tol is not None
                and len(before.features) <= most
                and before.error - after.error < tol
            ):
                stopped.append(before)
            return bool(stopped)

        trace = stepwise(
            evaluation.state(keep if forward else tuple(range(n))),
            n,
            forward=forward,
            size=most if forward or size is not None else len(keep),
            keep=keep,
            floating=self.floating,
            stop=stop,
        )
        steps = {len(step.features): step for step in trace.steps}
        if size is not None:
            chosen = steps[size]
        elif tol is not None:
            chosen = stopped[0] if stopped else trace.steps[-1 if forward else 0]
        else:
            chosen = trace.best(most)
        if chosen.error == np.inf:
            raise InputError("No set of columns could be scored. Try another scoring or cv.")
        self.support_ = np.bincount(np.array(chosen.features, int), minlength=n) > 0
        self.n_features_to_select_ = len(chosen.features)
        self.score_ = evaluation.perfect - chosen.error
        self.scores_ = {
            k: evaluation.perfect - s.error for k, s in steps.items() if s.error < np.inf
        }
        self.subsets_ = {k: steps[k].features for k in self.scores_}
        self.ranking_ = np.argsort(sorted(trace.ranking, key=lambda j: not self.support_[j])) + 1
        self.refits_, self.refit_reason_ = evaluation.updates is None, evaluation.reason
        evaluation.check_convergence(trace.steps[-1].features)
        return self

    def _size(self, n: int) -> int | None:
        size: Any = self.n_features_to_select
        if isinstance(size, str) and size == "auto":
            return None
        if isinstance(size, Integral) and 0 < int(size) <= n:
            return int(size)
        if isinstance(size, Real) and not isinstance(size, Integral) and 0 < float(size) <= 1:
            return max(int(n * float(size)), 1)
        raise InputError(
            f"n_features_to_select={size!r} does not suit X, which has {n} feature(s). Give a "
            f'number from 1 to {n}, a share up to 1.0, or "auto".'
        )
