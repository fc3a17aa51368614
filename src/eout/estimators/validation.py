"""scikit-learn's `cross_val_predict` and `cross_val_score`, without refits where none is needed."""

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from eout.arrays import Array, Floats, Ints
from eout.errors import InputError
from eout.estimators.held_out import HeldOut
from eout.estimators.held_out_scores import OutputScorer
from eout.estimators.lazy import eager
from eout.estimators.metadata import Params, of_rows, routing_is_on
from eout.estimators.probabilities import best_codes, decisions, log_probabilities
from eout.estimators.replayed import reads_only_predictions
from eout.estimators.splits import Split, is_leave_one_out, make_splits
from eout.estimators.validation_call import Call
from eout.text import counted

_METHODS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def cross_val_predict(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    method: str = "predict",
) -> Any:
    """Each row's prediction by a model that was fitted without its fold.

    Takes scikit-learn's arguments and gives its result. `cv` may also be "loo", and a number of
    folds keeps `groups` whole. Ridge, least squares, L2 logistic regression, LDA, naive Bayes and
    nearest neighbours are updated instead of refitted, alone or after a simple imputer and scalers.
    Logistic regression is then solved to convergence, where scikit-learn stops at its `tol`. Any
    other estimator, and any `params` but `sample_weight`, are left to scikit-learn's refits.

    >>> from eout import Ridge
    >>> X, y = [[0], [1], [2], [3]], [0, 1, 2, 7]
    >>> cross_val_predict(Ridge(alpha=0), X, y, cv="loo").round(2)
    array([-2.67,  1.57,  4.29,  3.  ])
    """
    X = eager(X)
    call = Call.of(estimator, X, y, groups, cv, None, params)
    splitter, groups = call.splitter, call.metadata.groups
    fast = call.fast() if method in _METHODS and hasattr(estimator, method) else None
    jobs = {"n_jobs": n_jobs, "verbose": verbose, "pre_dispatch": pre_dispatch}
    if fast is None:
        return model_selection.cross_val_predict(
            estimator, X, y, method=method, **call.keywords(splitter), **jobs
        )
    n = len(fast.y)
    known: list[tuple[Ints, Floats]]
    refits: Iterable[Split]
    if is_leave_one_out(splitter):
        outputs = fast.left_out()
        doubtful = _doubtful(outputs)
        call.check_convergence(fast, np.arange(n), doubtful)
        if not doubtful.any():
            return _response(fast, outputs, method)
        known = [(np.flatnonzero(~doubtful), outputs[~doubtful])]
        refits = (
            (np.delete(np.arange(n), row), np.array([row])) for row in np.flatnonzero(doubtful)
        )
    else:
        splits = make_splits(splitter, X, y, groups)
        if (np.bincount(np.concatenate([test for _, test in splits]), minlength=n) != 1).any():
            raise InputError(
                "cross_val_predict only works for partitions, and cv does not test each row once. "
                "Use folds, or cross_val_score."
            )
        pairs = list(zip(splits, fast.folds(splits), strict=True))
        known = [(test, found) for (_, test), found in pairs if found is not None]
        refits = [split for split, found in pairs if found is None]
        call.check_convergence(fast, splits[0][0], [found is None for _, found in pairs])
    parts = [(rows, _response(fast, found, method)) for rows, found in known if len(found)]
    (X,) = indexable(X)
    parts += Parallel(**jobs)(
        delayed(_refit)(clone(estimator), X, fast.y, fast.classes, split, method, call.metadata.fit)
        for split in refits
    )
    first = parts[0][1]
    result = np.empty((n, *first.shape[1:]), first.dtype)
    for rows, responses in parts:
        result[rows] = responses
    return result


def cross_val_score(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    params: dict[str, Any] | None = None,
    pre_dispatch: int | str = "2*n_jobs",
    error_score: Any = np.nan,
) -> Floats:
    """The score on each fold of a model that was fitted without it.

    Takes scikit-learn's arguments and gives its result. `cv` may also be "loo" or one validation
    share, and a number of folds keeps `groups` whole. Refits are skipped as in
    `cross_val_predict`, unless `scoring` is a function that is to be given the fitted estimator.

    >>> from eout import GDA
    >>> X, y = [[0], [1], [2], [7], [8], [3]], list("aaabbb")
    >>> cross_val_score(GDA(), X, y, cv="loo")
    array([1., 1., 1., 1., 1., 0.])
    """
    X = eager(X)

    def refitted(splits: Any) -> Floats:
        scores: Floats = model_selection.cross_val_score(
            estimator,
            X,
            y,
            scoring=scoring,
            n_jobs=n_jobs,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            **call.keywords(splits),
        )
        return scores

    routes = routing_is_on() and bool(params)
    scorer = check_scoring(estimator, scoring) if routes else None
    call = Call.of(estimator, X, y, groups, cv, scorer, params)
    splitter, groups = call.splitter, call.metadata.groups
    plain = scoring is None or reads_only_predictions(scoring)
    plain = plain and (isinstance(error_score, Real) or error_score == "raise")
    fast = call.fast() if plain else None
    if fast is None:
        return refitted(splitter)
    weights = call.metadata.score.get("sample_weight")
    score = OutputScorer(fast, estimator, scoring, error_score, weights)
    splits = None if is_leave_one_out(splitter) else make_splits(splitter, X, y, groups)
    if splits is None:
        outputs = fast.left_out()
        doubtful = _doubtful(outputs)
        scores = np.full(len(outputs), np.nan)
        if not doubtful.all():
            scores[~doubtful] = score.each_row(outputs[~doubtful], np.flatnonzero(~doubtful))
    else:
        pairs = list(zip(splits, fast.folds(splits), strict=True))
        doubtful = np.array([found is None for _, found in pairs])
        scores = np.array(
            [np.nan if found is None else score(found, test) for (_, test), found in pairs]
        )
    call.check_convergence(
        fast, np.arange(len(fast.y)) if splits is None else splits[0][0], doubtful
    )
    if doubtful.any():
        # scikit-learn raises if every fit that it is given fails, so one good split is added.
        doubtful[doubtful.argmin()] = True
        if splits is None:
            folds = np.where(doubtful, np.arange(len(doubtful)), -1)
            scores[doubtful] = refitted(model_selection.PredefinedSplit(folds))
        else:
            scores[doubtful] = refitted([splits[at] for at in np.flatnonzero(doubtful)])
    return scores


def _doubtful(outputs: Floats) -> Array:
    rows: Array = np.isnan(outputs @ np.ones(outputs.shape[1]))
    return rows


def _response(fast: HeldOut, outputs: Floats, method: str) -> Array:
    if fast.classes is None:
        return outputs[:, 0] if fast.y.ndim == 1 else outputs
    if method == "predict":
        return fast.classes[best_codes(outputs)]
    if method == "decision_function":
        return decisions(outputs)
    if fast.votes:
        return outputs
    logs = log_probabilities(outputs)
    return logs if method == "predict_log_proba" else np.exp(logs, out=logs)


def _refit(
    estimator: Any,
    X: Any,
    y: Array,
    classes: Array | None,
    split: Split,
    method: str,
    params: Params,
) -> tuple[Any, Array]:
    """The test rows and their responses, with a column for each class of the whole table."""
    train, test = split
    estimator.fit(_safe_indexing(X, train), y[train], **of_rows(params, len(y), train))
    responses = getattr(estimator, method)(_safe_indexing(X, test))
    if classes is None or method == "predict":
        return test, responses if classes is not None else responses.astype(np.float64)
    seen = estimator.classes_
    if len(seen) == len(classes):
        return test, responses.astype(np.float64)
    lack = f"A training fold has {counted(len(seen), 'class', 'classes')} of {len(classes)}"
    if method == "decision_function" and len(seen) <= 2:
        raise InputError(
            f"{lack}, so decision_function cannot give a column for each. Use predict_proba."
        )
    warnings.warn(f"{lack}; the others get probability 0 there.", RuntimeWarning, stacklevel=2)
    absent = 0 if method == "predict_proba" else np.finfo(np.float64).min
    aligned = np.full((len(test), len(classes)), absent, np.float64)
    aligned[:, np.searchsorted(classes, seen)] = responses
    return test, aligned
