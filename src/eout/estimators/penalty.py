"""Choosing a penalty by cross-validation, as `Ridge`, `Lasso` and `Logistic` do."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.replayed import reads_only_predictions
from eout.text import did_you_mean, quoted

# Each fold's test rows, and their outputs (rows, A, ...) at each of A penalties.
FoldOutputs = Iterable[tuple[Ints, Floats]]


class PenaltyMixin:
    """For an estimator whose `alpha` is one penalty, or a sequence to choose among by `scoring`."""

    alpha: Any
    scoring: Any

    def _penalties(self) -> Floats:
        """Check `alpha` and `scoring`, and return the penalties as a vector."""
        try:
            alphas = np.atleast_1d(np.asarray(self.alpha, np.float64))
        except (TypeError, ValueError):
            alphas = np.empty(0)
        if alphas.ndim != 1 or not len(alphas) or not (np.isfinite(alphas) & (alphas >= 0)).all():
            raise InputError(
                f"alpha={quoted(self.alpha)} is not a penalty. "
                "Give a number of 0 or more, or a sequence of them to choose among."
            )
        if self.scoring is None or reads_only_predictions(self.scoring):
            return alphas
        remedy = "Give a scorer's name, or wrap a metric in sklearn.metrics.make_scorer."
        if isinstance(self.scoring, str):
            remedy = did_you_mean(self.scoring, get_scorer_names())
        raise InputError(f"scoring={quoted(self.scoring)} is not a scorer of predictions. {remedy}")

    def _choose_penalty(self, alphas: Floats, cv_errors: Callable[[], Floats]) -> None:
        """Set `alpha_`. Only a sequence is cross-validated, and only it leaves `cv_errors_`."""
        self.__dict__.pop("cv_errors_", None)
        self.alpha_ = float(alphas[0])
        if np.ndim(self.alpha):
            self.cv_errors_ = cv_errors()
            self.alpha_ = best_penalty(alphas, self.cv_errors_)


def mean_losses(folds: FoldOutputs, weights: Floats | None) -> Floats:
    """Each penalty's mean loss over the folds, whose outputs are the losses (rows, A)."""
    each = [np.average(rows, 0, None if weights is None else weights[test]) for test, rows in folds]
    means: Floats = np.mean(each, axis=0)
    return means


def path_scores(
    replayed: Any, scoring: Any, folds: FoldOutputs, y: Array, weights: Floats | None
) -> Floats:
    """Each penalty's mean score over the folds.

    Where a fold cannot be scored, as by AUC with one class, all are pooled and scored once.
    """
    scorer, folds = get_scorer(scoring), list(folds)

    def scores(test: Ints, outputs: Floats) -> list[float]:
        weighted = {} if weights is None else {"sample_weight": weights[test]}
        return [scorer(replayed, one, y[test], **weighted) for one in outputs.swapaxes(0, 1)]

    if len(folds) == 1:
        return np.array(scores(*folds[0]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            means: Floats = np.mean([scores(*fold) for fold in folds], axis=0)
        except ValueError:
            means = np.array([np.nan])
    if not np.isnan(means).any():
        return means
    tests, outputs = zip(*folds, strict=True)
    return np.array(scores(np.concatenate(tests), np.concatenate(outputs)))


def best_penalty(alphas: Floats, errors: Floats) -> float:
    """The alpha of least error; a tie goes to the largest, which gives the simplest model.

    >>> best_penalty(np.array([1.0, 10.0, 100.0]), np.array([0.1, 0.1, np.nan]))
    10.0
    """
    if np.isnan(errors).all():
        raise InputError("No alpha could be scored on these rows. Try another scoring or cv.")
    best = np.nanmin(errors)
    return float(alphas[errors <= best + 1e-13 * abs(best)].max())
