"""Logistic regression: the sum of weighted log losses plus alpha |coef|^2 / 2.

Two classes have one row of coefficients; more have one row each, and the rows sum to zero. The
intercept is not penalised. A class without rows gets a probability of about 0, and the others
get the model that they would have without it.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.solvers.newton import NOT_CONVERGED, minimise, separable
from eout.solvers.quasi_newton import QuasiNewton
from eout.solvers.ridge import Alphas
from eout.solvers.softmax import ABSENT, hessian, loss_and_gradient, score_rows
from eout.solvers.spectrum import row_spectrum

# Up to this many parameters, and rows times parameters, a Hessian at every step is the quickest.
_CHEAP_HESSIAN = 48
_CHEAP_CELLS = 100_000
# Beyond this many, the Hessian (128 MB) is never formed.
LARGEST_HESSIAN = 4000
_FOLDS_AT_ONCE = 16


@dataclass(frozen=True)
class Derivatives:
    """The unpenalised loss of some rows, with its derivatives; these merge with `+`.

    `gradient` is (C, p + 1), with the intercept last, and `hessian` is square in its flattened
    order. `sizes` is the weight of each class, and `lightest` the least positive weight of a row.
    """

    loss: float
    gradient: Floats
    hessian: Floats
    sizes: Floats
    lightest: float

    def __add__(self, other: "Derivatives") -> "Derivatives":
        return Derivatives(
            self.loss + other.loss,
            self.gradient + other.gradient,
            self.hessian + other.hessian,
            self.sizes + other.sizes,
            min(self.lightest, other.lightest),
        )


def derivatives(
    X: Floats, codes: Ints, coef: Floats, intercept: Floats, weights: Floats | None = None
) -> Derivatives:
    """One pass over some rows at `coef` (C, p) and `intercept` (C,). X should be about centred."""
    shares = np.ones(len(X)) if weights is None else weights
    A, theta = np.column_stack([X, np.ones(len(X))]), np.column_stack([coef, intercept])
    sizes = np.bincount(codes, shares, max(len(coef), 2)).astype(np.float64)
    return Derivatives(*_evaluate(A, codes, theta, shares), sizes, _lightest(shares))


def newton(
    evaluate: Callable[[Floats, Floats], Derivatives], coef: Floats, intercept: Floats, alpha: float
) -> tuple[Floats, Floats]:
    """The best (coef, intercept), where `evaluate(coef, intercept)` is one pass over the rows.

    >>> X, codes = np.array([[-1.0], [-1.0], [1.0], [1.0], [1.0]]), np.array([0, 1, 0, 1, 1])
    >>> one_pass = lambda coef, intercept: derivatives(X, codes, coef, intercept)
    >>> coef, intercept = newton(one_pass, np.zeros((1, 1)), np.zeros(1), alpha=0)
    >>> np.exp(coef + intercept)  # the odds at x = 1
    array([[2.]])
    """
    theta = np.column_stack([coef, intercept])
    if len(theta) > 1:
        theta -= theta.mean(axis=0)
    first = evaluate(theta[:, :-1], theta[:, -1])
    present, d = first.sizes > 0, theta.shape[1]
    unused = [first] if present.all() else []
    # This matrix maps the parameters of the classes that are present to those of all classes.
    spread = embed(np.eye(score_rows(present.sum())), present, absent=0)

    def reduced(part: Floats) -> tuple[float, Floats, Floats]:
        whole = embed(part, present)
        found = unused.pop() if unused else evaluate(whole[:, :-1], whole[:, -1])
        if present.all():
            return found.loss, found.gradient, found.hessian
        blocks = found.hessian.reshape(len(whole), d, len(whole), d)
        curvature = np.einsum("ka,kilj,lb->aibj", spread, blocks, spread, optimize=True)
        return found.loss, spread.T @ found.gradient, curvature.reshape(part.size, part.size)

    theta = restrict(theta, present)
    if present.sum() > 1:
        theta = minimise(reduced, theta, np.append(np.full(d - 1, alpha), 0), first.lightest)
    theta = embed(theta, present)
    return theta[:, :-1], theta[:, -1]


@dataclass(frozen=True)
class Design:
    """The matrix A that the solvers see: X centred, in its row space if wide, then any ones."""

    A: Floats
    centre: Floats
    rotation: Floats | None
    fit_intercept: bool
    # Whether a cell is so far out that a Hessian from another point or fold would mislead.
    has_outlier: bool

    @classmethod
    def of(cls, X: Floats, fit_intercept: bool) -> Self:
        n, p = X.shape
        # An outlier would drag the mean so far that its column looked like the intercept.
        sample = X[:: max(n // 100, 1)].astype(np.float64)
        middle = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
        centre = middle if fit_intercept else np.zeros(p)
        rotation = None
        if p > n:
            centred = X - centre
            _, values, rotation = row_spectrum(centred)
            A = np.ones((n, len(values) + fit_intercept))
            A[:, : len(values)] = centred @ rotation
        else:
            A = np.empty((n, p + fit_intercept))
            np.subtract(X, centre, out=A[:, :p])
            A[:, p:] = 1
        sizes = np.sort(np.abs(A[:: max(n // 100, 1)]), axis=0)
        usual = sizes[int(0.9 * (len(sizes) - 1))]
        # A column that is mostly 0 is judged by its other cells.
        for j in np.flatnonzero(usual == 0):
            cells = np.abs(A[:, j][A[:, j] != 0])
            usual[j] = np.median(cells) if len(cells) else 0
        has_outlier = bool((np.einsum("ij,ij->j", A, A) > 1e6 * n * usual**2).any())
        return cls(A, centre, rotation, fit_intercept, has_outlier)

    def penalty(self, alpha: float) -> Floats:
        penalty = np.full(self.A.shape[1], float(alpha))
        penalty[len(penalty) - self.fit_intercept :] = 0
        return penalty

    def parameters(self, coef: Floats, intercept: Floats) -> Floats:
        """A model of X as parameters for A."""
        slopes = coef if self.rotation is None else coef @ self.rotation
        return np.column_stack([slopes, intercept + coef @ self.centre])

    def model(self, theta: Floats) -> tuple[Floats, Floats]:
        """Parameters for A, with an intercept last, as the (coef, intercept) of X."""
        coef = theta[..., :-1]
        if self.rotation is not None:
            coef = np.tensordot(coef, self.rotation, (-1, 1))
        return coef, theta[..., -1] - coef @ self.centre


def logistic_path(
    X: Floats,
    codes: Ints,
    n_classes: int,
    alphas: Alphas,
    *,
    weights: Floats | None = None,
    fit_intercept: bool = True,
    start: tuple[Floats, Floats] | None = None,
    design: Design | None = None,
) -> tuple[Floats, Floats]:
    """`coef` (A, C, p) and `intercept` (A, C) for each alpha; `start` is a (coef, intercept).

    `design` is that of X, if the caller has it. Raises InputError if the classes are separable at
    alpha = 0.
    """
    design = design or Design.of(X, fit_intercept)
    shares = np.ones(len(X)) if weights is None else weights
    # With a far outlier, a start from another fit can be worse than a start from zero.
    theta = None if start is None or design.has_outlier else design.parameters(*start)
    return design.model(design_path(design, codes, n_classes, alphas, shares, theta))


def logistic_fold_paths(
    X: Floats,
    codes: Ints,
    n_classes: int,
    alphas: Alphas,
    splits: Sequence[tuple[Ints, Ints]],
    *,
    weights: Floats | None = None,
    fit_intercept: bool = True,
    design: Design | None = None,
) -> tuple[Floats, Floats]:
    """`coef` (F, A, C, p) and `intercept` (F, A, C) from the training rows of each split."""
    design = design or Design.of(X, fit_intercept)
    d = design.A.shape[1] + (not fit_intercept)
    theta = np.zeros((len(splits), len(alphas), score_rows(n_classes), d))
    for chosen, shares in fold_weights([train for train, _ in splits], len(X), weights):
        complete = np.array([np.bincount(codes, row, n_classes).all() for row in shares])
        if complete.any():
            together = shares if complete.all() else shares[complete]
            theta[chosen][complete] = _paths(design, codes, n_classes, alphas, together, None)
        for fold in np.flatnonzero(~complete):
            theta[chosen][fold] = design_path(design, codes, n_classes, alphas, shares[fold])
    return design.model(theta)


def fold_weights(
    trains: Sequence[Ints], n: int, weights: Floats | None
) -> Iterator[tuple[slice, Floats]]:
    """The folds that are solved together, and the weight (folds, n) that each gives each row."""
    for first in range(0, len(trains), _FOLDS_AT_ONCE):
        chosen = slice(first, first + _FOLDS_AT_ONCE)
        counts = np.array([np.bincount(rows, minlength=n) for rows in trains[chosen]], float)
        yield chosen, counts if weights is None else counts * weights


def design_path(
    design: Design,
    codes: Ints,
    n_classes: int,
    alphas: Alphas,
    weights: Floats,
    start: Floats | None = None,
) -> Floats:
    """Parameters (A, C, d) for one set of row weights, with an intercept last even if it is 0."""
    present = np.bincount(codes, weights, n_classes) > 0
    if present.sum() < 2:
        d = design.A.shape[1] + (not design.fit_intercept)
        return np.array([embed(np.zeros((1, d)), present)] * len(alphas))
    ranks = np.maximum(np.cumsum(present) - 1, 0)[codes]
    start = None if start is None else restrict(start, present)
    path = _paths(design, ranks, int(present.sum()), alphas, weights[None], start)[0]
    return np.array([embed(theta, present) for theta in path])


def _paths(
    design: Design,
    codes: Ints,
    n_classes: int,
    alphas: Alphas,
    weights: Floats,
    start: Floats | None,
) -> Floats:
    """Parameters (B, A, C, d) under each row of `weights`, in which every class is present."""
    A, C = design.A, score_rows(n_classes)
    d = A.shape[1]
    paths = np.zeros((len(weights), len(alphas), C, d + (not design.fit_intercept)))
    if d == 0:
        return paths
    theta: Floats = np.zeros((len(weights), C, d))
    no_columns = d == design.fit_intercept
    if start is not None and not no_columns:
        theta[:] = start[:, :d]
    elif design.fit_intercept:
        logs = np.log([np.bincount(codes, row, n_classes) for row in weights])
        theta[..., -1] = np.diff(logs) if C == 1 else logs - logs.mean(axis=1, keepdims=True)
    if no_columns:  # The classes' log odds are then the minimum.
        paths[:] = theta[:, None]
        return paths
    affordable = C * d <= LARGEST_HESSIAN
    cheap = C * d <= min(_CHEAP_HESSIAN, _CHEAP_CELLS / len(A))
    alone = design.has_outlier or (len(weights) == 1 and cheap)
    batch = None
    for a in np.argsort(-np.asarray(alphas), kind="stable"):
        penalty = design.penalty(alphas[a])
        done = np.zeros(len(weights), bool)
        if not (affordable and (alone or alphas[a] == 0)):
            batch = batch or QuasiNewton(A, codes, weights, theta)
            theta, done = batch.solve(penalty)
            if alphas[a] == 0 and (batch.loss < np.log(2) * _lightest(weights)).any():
                raise separable()
        if affordable:
            for b in np.flatnonzero(~done):
                theta[b] = _newton(A, codes, theta[b], weights[b], penalty)
            if batch and not done.all():
                batch.restart(theta)
        elif not done.all():
            warnings.warn(NOT_CONVERGED, RuntimeWarning, stacklevel=2)
        paths[:, a, :, :d] = theta
    return paths


def _newton(A: Floats, codes: Ints, theta: Floats, weights: Floats, penalty: Floats) -> Floats:
    if not weights.all():
        kept = weights > 0
        A, codes, weights = A[kept], codes[kept], weights[kept]
    return minimise(lambda at: _evaluate(A, codes, at, weights), theta, penalty, _lightest(weights))


def _evaluate(
    A: Floats, codes: Ints, theta: Floats, weights: Floats
) -> tuple[float, Floats, Floats]:
    loss, gradient = loss_and_gradient(A, codes, theta[None], weights[None])
    return float(loss[0]), gradient[0], hessian(A, theta, weights)


def _lightest(weights: Floats) -> float:
    return float(weights.min(where=weights > 0, initial=np.inf))


def restrict(theta: Floats, present: Bools) -> Floats:
    """Parameters for all classes as parameters for those present."""
    if present.sum() < 2:
        return np.zeros_like(theta[:1])
    if len(theta) == 1:
        return theta
    part: Floats = theta[present]
    return part[1:] - part[:1] if len(part) == 2 else part - part.mean(axis=0)


def embed(theta: Floats, present: Bools, absent: float = ABSENT) -> Floats:
    """Parameters for the classes present as parameters for all, with the intercept last."""
    if present.all():
        return theta
    whole = np.zeros((len(present), theta.shape[1]))
    if present.sum() > 1:
        whole[present] = theta if len(theta) > 1 else np.vstack([-theta, theta]) / 2
    whole[~present, -1] = absent
    return whole if len(whole) > 2 else whole[1:] - whole[:1]
