"""Which estimators compute what one of eout's solvers computes, so that refits can be skipped."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
import sklearn
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

Settings = dict[str, Any]

# Older versions divide LDA's covariance by the rows less the classes, and the solver by the rows.
SAME_LDA = tuple(map(int, re.findall(r"\d+", sklearn.__version__)[:3])) >= (1, 9, 1)


@dataclass(frozen=True)
class Recognised:
    """An estimator's settings in the solvers' terms.

    `own` is False for scikit-learn's estimators. Those differ from the solvers on nearly collinear
    columns, where `LinearRegression` and `LinearDiscriminantAnalysis` drop every direction whose
    singular value is below `cutoff`. `var_smoothing` is GaussianNB's, and None for `NaiveBayes`,
    which takes text, category and boolean columns as levels: see `MixedColumns`.
    """

    learner: Literal["ridge", "logistic", "lda", "naive_bayes"]
    alpha: float = 0.0
    fit_intercept: bool = True
    var_smoothing: float | None = None
    own: bool = False
    cutoff: float = 0.0


def recognise(estimator: Any) -> Recognised | None:
    """The solver that gives this estimator's answer, or None if none is known to.

    Subclasses and invalid settings are not recognised, nor is an iterative solver that is set to
    stop earlier than by default.

    >>> recognise(linear_model.Ridge(alpha=3)).alpha
    3.0
    >>> recognise(linear_model.Ridge(positive=True)) is None
    True
    """
    kind = type(estimator)
    if kind in _FOREIGN:
        try:
            estimator._validate_params()
        except ValueError:
            return None
        return _FOREIGN[kind](vars(estimator))
    # eout's estimators are matched by name, so that recognising one does not import the others.
    rule = _OWN.get(f"{kind.__module__}.{kind.__qualname__}")
    return rule(vars(estimator)) if rule else None


def _number(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < np.inf


def _ridge(s: Settings) -> Recognised | None:
    if _number(s["alpha"]) and not s["positive"] and s["solver"] in ("auto", "cholesky", "svd"):
        return Recognised("ridge", float(s["alpha"]), bool(s["fit_intercept"]))
    return None


def _least_squares(s: Settings) -> Recognised | None:
    if s["positive"] or s["tol"] > 1e-6:
        return None
    return Recognised("ridge", 0.0, bool(s["fit_intercept"]), cutoff=s["tol"])


def _logistic(s: Settings) -> Recognised | None:
    # scikit-learn 1.9 has `penalty` and `C`; 1.10 has `alpha`, and `C` only if it is given.
    penalty = s.get("penalty", "deprecated")
    if s.get("C", "deprecated") == "deprecated":
        alpha = s["alpha"]
    elif s.get("alpha", 1.0) == 1.0:
        alpha = 0.0 if penalty is None else 1 / s["C"]
    else:
        return None
    same = (
        _number(alpha)
        and penalty in ("deprecated", "l2", None)
        and not s["l1_ratio"]
        and s["class_weight"] is None
        and s.get("dual") in (None, False, "deprecated")
        # liblinear penalises the intercept, and the stochastic solvers seldom converge.
        and s["solver"] in ("auto", "lbfgs", "newton-cg", "newton-cholesky")
        and s["max_iter"] >= 100
        and s["tol"] <= 1e-4
    )
    return Recognised("logistic", float(alpha), bool(s["fit_intercept"])) if same else None


def _lda(s: Settings) -> Recognised | None:
    unset = ("priors", "shrinkage", "covariance_estimator", "n_components")
    plain = all(s[name] is None for name in unset) and s["solver"] == "svd" and s["tol"] <= 1e-4
    if plain and SAME_LDA:
        return Recognised("lda", cutoff=s["tol"])
    return None


def _gaussian_nb(s: Settings) -> Recognised | None:
    if s["priors"] is None and s["var_smoothing"] > 0:
        return Recognised("naive_bayes", var_smoothing=float(s["var_smoothing"]))
    return None


def _own_ridge(s: Settings) -> Recognised | None:
    if not _number(s["alpha"]):
        return None
    return Recognised("ridge", float(s["alpha"]), bool(s["fit_intercept"]), own=True)


def _own_logistic(s: Settings) -> Recognised | None:
    if not _number(s["alpha"]) or s["l1_ratio"] != 0 or s["class_weight"] is not None:
        return None
    return Recognised("logistic", float(s["alpha"]), bool(s["fit_intercept"]), own=True)


def _own_gda(s: Settings) -> Recognised | None:
    shared = s["covariance"] == "shared" and s["shrinkage"] is None
    return Recognised("lda", own=True) if shared else None


def _own_naive_bayes(s: Settings) -> Recognised | None:
    valid = _number(s["smoothing"]) and s["smoothing"] > 0
    return Recognised("naive_bayes", own=True) if valid else None


_FOREIGN: dict[type, Callable[[Settings], Recognised | None]] = {
    linear_model.Ridge: _ridge,
    linear_model.LinearRegression: _least_squares,
    linear_model.LogisticRegression: _logistic,
    LinearDiscriminantAnalysis: _lda,
    GaussianNB: _gaussian_nb,
}
_OWN: dict[str, Callable[[Settings], Recognised | None]] = {
    "eout.estimators.ridge.Ridge": _own_ridge,
    "eout.estimators.logistic.Logistic": _own_logistic,
    "eout.estimators.gda.GDA": _own_gda,
    "eout.estimators.naive_bayes.NaiveBayes": _own_naive_bayes,
}
