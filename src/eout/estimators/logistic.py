"""Logistic regression as a scikit-learn estimator."""

from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.estimators.base import LinearClassifier, class_row_weights, code_labels
from eout.estimators.dense import dense
from eout.estimators.lazy import validate_data
from eout.estimators.penalty import FoldOutputs, PenaltyMixin, mean_losses, path_scores
from eout.estimators.posterior import Deferred, new_rows, posterior_of
from eout.estimators.probabilities import ProbabilityMixin
from eout.estimators.replayed import ReplayedDecider
from eout.estimators.splits import is_leave_one_out, make_splits, weighted_splits
from eout.solvers.logistic import LARGEST_HESSIAN, Design, embed, logistic_fold_paths, logistic_path
from eout.solvers.logistic_loo import logistic_left_out
from eout.solvers.posterior import Laplace
from eout.solvers.softmax import losses_and_slopes, score_rows

_Linear = tuple[Floats, Floats]


class Logistic(PenaltyMixin, ProbabilityMixin, LinearClassifier):
    """Logistic regression with an L2, L1 or mixed penalty, solved to convergence.

    Minimises `sum(weight * log loss) + alpha (l1_ratio |coef|_1 + (1 - l1_ratio) |coef|^2 / 2)`,
    which is scikit-learn's objective with `alpha = 1 / C`. More than two classes are multinomial.
    This is the MAP estimate under a Gaussian prior of variance 1 / alpha (`l1_ratio=0`) or a
    Laplace prior of scale 1 / alpha (`l1_ratio=1`). `alpha=0` is maximum likelihood, which does
    not exist for separable classes: those raise `InputError`.

    Parameters
    ----------
    alpha : a number of 0 or more, or a sequence to choose among.
    l1_ratio : the L1 share of the penalty, from 0 to 1.
    fit_intercept : whether to fit an intercept, which is not penalised.
    class_weight : None, "balanced", or a dict from label to weight.
    cv : how a sequence is judged: a number of stratified folds, "loo", a validation share, a
        splitter, or (train, test) pairs.
    scoring : a scorer's name or a `make_scorer`; None for log loss. Leave-one-out scores all its
        predictions together.

    Attributes
    ----------
    coef_, intercept_ : (1, p) and (1,) for two classes, else (K, p) and (K,).
    coef_covariance_ : the posterior covariance of `coef_.ravel()`, by Laplace's approximation.
    classes_ : the sorted labels.
    alpha_ : the penalty used. Of equal scores, the largest alpha wins.
    cv_errors_ : for a sequence, the mean log loss of each alpha, or minus its `scoring`. With
        an L1 part, the folds are solved only until their scores are right to about five decimals.

    Examples
    --------
    >>> X, y = [[0], [0], [1], [1], [1], [1]], ["no", "yes", "no", "yes", "yes", "yes"]
    >>> Logistic(alpha=0).fit(X, y).predict_proba([[0], [1]])
    array([[0.5 , 0.5 ],
           [0.25, 0.75]])
    """

    def __init__(
        self,
        alpha: Any = 1.0,
        l1_ratio: float = 0.0,
        *,
        fit_intercept: bool = True,
        class_weight: Any = None,
        cv: Any = 5,
        scoring: Any = None,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.cv = cv
        self.scoring = scoring

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit to the rows. `groups` are kept whole by the folds that choose among alphas."""
        alphas = self._penalties()
        if not (isinstance(self.l1_ratio, Real) and 0 <= self.l1_ratio <= 1):
            raise InputError(f"l1_ratio={self.l1_ratio!r} is not a share. Give one from 0 to 1.")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        X = dense(X)
        self.classes_, codes = code_labels(y)
        weights = class_row_weights(self.class_weight, sample_weight, self.classes_, codes)
        paths: _Linear | None = None
        start = None
        # The L2 solver's view of X, which the folds and the final fit share.
        design = None if self.l1_ratio else Design.of(X, bool(self.fit_intercept))

        def cv_errors() -> Floats:
            nonlocal paths
            folds, paths = self._held_out(alphas, X, codes, weights, groups, design)
            if self.scoring is not None:
                replayed = ReplayedDecider(self.classes_)
                return -path_scores(replayed, self.scoring, folds, self.classes_[codes], weights)
            losses = (
                (test, losses_and_slopes(outputs.transpose(1, 2, 0), codes[test])[0].T)
                for test, outputs in folds
            )
            return mean_losses(losses, weights)

        self._choose_penalty(alphas, cv_errors)
        if paths is not None and self.alpha_ > 0:
            coefs, offsets = (part[:, alphas == self.alpha_] for part in paths)
            start = coefs.mean(axis=(0, 1)), offsets.mean(axis=(0, 1))
        chosen = np.array([self.alpha_])
        if design is None and self.alpha_ == 0:
            design = Design.of(X, bool(self.fit_intercept))
        (self.coef_,), (self.intercept_,) = self._path(chosen, X, codes, weights, start, design)
        self._posterior = self._deferred(design, codes, weights)
        return self

    def predict_posterior(self, X: Any) -> Floats:
        """Each class's probability, averaged over Laplace's approximation to the posterior.

        These are less extreme than those of `predict_proba` where the training rows say little.
        A training row of weight w counts as w rows. An L1 penalty has no such approximation.
        """
        posterior: Laplace = posterior_of(self).get()
        return posterior.probabilities(new_rows(self, X), self._class_scores(X))

    @property
    def coef_covariance_(self) -> Floats:
        """The posterior covariance of `coef_.ravel()`, by Laplace's approximation. With more than
        two classes, it is that of coefficients which sum to zero over the classes, as these do."""
        posterior: Laplace = posterior_of(self).get()
        return posterior.covariance()

    def _deferred(self, design: Design | None, codes: Ints, weights: Floats | None) -> Deferred:
        """The Hessian can cost more than the whole fit, so only those who ask for it pay."""
        if design is None:
            return Deferred(
                "An L1 penalty has a corner at 0, so Laplace's approximation to the posterior "
                "does not exist. Fit with l1_ratio=0."
            )
        present = np.bincount(codes, weights, len(self.classes_)) > 0
        if present.sum() < 2:
            return Deferred("Only one class has any weight. Give weight to two or more.")
        if (size := len(self.coef_) * design.A.shape[1]) > LARGEST_HESSIAN:
            return Deferred(
                f"The model has {size:,} parameters, and its posterior is limited to "
                f"{LARGEST_HESSIAN:,}. Keep fewer columns."
            )
        shares = np.ones(len(codes)) if weights is None else weights.copy()
        model = self.coef_.copy(), self.intercept_.copy()
        return Deferred(partial(Laplace.of, design, shares, present, model, self.alpha_))

    def _path(
        self,
        alphas: Floats,
        X: Floats,
        codes: Ints,
        weights: Floats | None,
        start: _Linear | None = None,
        design: Design | None = None,
    ) -> _Linear:
        K, intercept = len(self.classes_), bool(self.fit_intercept)
        present = np.bincount(codes, weights, K) > 0
        sparse = (alphas > 0) & (self.l1_ratio > 0) & (present.sum() > 1)
        path = np.zeros((len(alphas), score_rows(K), X.shape[1] + 1))
        if not sparse.all():
            path[~sparse, :, :-1], path[~sparse, :, -1] = logistic_path(
                X,
                codes,
                K,
                alphas[~sparse],
                weights=weights,
                fit_intercept=intercept,
                start=start,
                design=design,
            )
        if sparse.any():
            from eout.solvers.sparse_logistic import sparse_logistic_path

            ranks = np.maximum(np.cumsum(present) - 1, 0)[codes]
            found = sparse_logistic_path(
                X,
                ranks,
                int(present.sum()),
                alphas[sparse],
                self.l1_ratio,
                weights=weights,
                fit_intercept=intercept,
            )
            path[sparse] = [
                embed(np.column_stack(one), present) for one in zip(*found, strict=True)
            ]
        return path[..., :-1].copy(), path[..., -1].copy()

    def _held_out(
        self,
        alphas: Floats,
        X: Floats,
        codes: Ints,
        weights: Floats | None,
        groups: Any,
        design: Design | None,
    ) -> tuple[FoldOutputs, _Linear | None]:
        """Each fold's rows and their scores (rows, A, C); leave-one-out is one fold.

        Also the paths of all folds, where they can start the final fit.
        """
        n, K, intercept = len(X), len(self.classes_), bool(self.fit_intercept)

        def refit(train: Ints) -> _Linear:
            shares = None if weights is None else weights[train]
            return self._path(alphas, X[train], codes[train], shares)

        def scores(test: Ints, coef: Floats, offset: Floats) -> Floats:
            return np.tensordot(X[test], coef, (1, 2)) + offset

        if is_leave_one_out(self.cv, groups):
            rows = np.arange(n)
            if self.l1_ratio > 0:
                each = [scores(rows[i : i + 1], *refit(np.delete(rows, i))) for i in range(n)]
                return [(rows, np.vstack(each))], None
            found = logistic_left_out(X, codes, K, alphas, weights=weights, fit_intercept=intercept)
            return [(rows, found)], None
        splits = weighted_splits(make_splits(self.cv, X, codes, groups, classifier=True), weights)
        shares = np.ones(n) if weights is None else weights
        if self.l1_ratio == 0:
            paths = logistic_fold_paths(X, codes, K, alphas, splits, weights=weights, design=design)
        elif alphas.all() and all(np.bincount(codes[t], shares[t], K).all() for t, _ in splits):
            from eout.solvers.sparse_logistic import sparse_logistic_fold_paths

            paths = sparse_logistic_fold_paths(
                X, codes, K, alphas, self.l1_ratio, splits, weights=weights, fit_intercept=intercept
            )
        else:
            return ((test, scores(test, *refit(train))) for train, test in splits), None
        models = zip(splits, *paths, strict=True)
        return ((test, scores(test, coef, offset)) for (_, test), coef, offset in models), paths
