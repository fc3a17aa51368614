"""Gaussian discriminant analysis from the moments of each class.

Everything is measured in units of each column's total spread, so a unit changes no prediction.
Directions in which no row varies, such as a constant or a copied column, are left out. A
covariance that is singular even then is shrunk toward the total variances as if by one more row
for each of the r directions: s = r / (r + rows).
"""

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.softmax import ABSENT
from eout.solvers.spectrum import RANK_TOLERANCE, reciprocal, significant
from eout.stats.moments import Moments

_ROUNDING = 4 * np.finfo(np.float64).eps

Basis = tuple[Floats, Floats, Floats]


def class_moments(X: Floats, codes: Ints, n_classes: int, weights: Floats | None = None) -> Moments:
    """The moments of each class, along a leading axis."""
    members = (np.flatnonzero(codes == k) for k in range(n_classes))
    return Moments.stack(
        [
            Moments.of(X.take(rows, 0), None if weights is None else weights[rows])
            for rows in members
        ]
    )


def shared_discriminant(
    moments: Moments, shrinkage: float | None = None, *, scale: Floats | None = None
) -> tuple[Floats, Floats]:
    """`coef` (K, p) and `intercept` (K,) under one covariance; one row for two classes.

    `moments` has a leading class axis. A `shrinkage` s gives (1 - s) Sigma + s diag(scale^2),
    where `scale` is each column's total standard deviation unless given.

    >>> classes = [Moments.of(np.array(x)[:, None]) for x in ([0.0, 2.0], [4.0, 6.0])]
    >>> shared_discriminant(Moments.stack(classes))
    (array([[4.]]), array([-12.]))
    """
    centre, gaps, basis = standard_basis(moments, scale)
    n = float(moments.weight.sum())
    whitener, _ = _whiten(moments.scatter.sum(axis=0) / n, basis, n, shrinkage)
    white = gaps @ whitener
    coef = white @ whitener.T
    present = moments.weight > 0
    intercept = _log_priors(moments) - 0.5 * (white**2).sum(axis=1) - coef @ centre
    # An absent class scores far below the mean of the others, and so below the best of them.
    coef[~present] = coef[present].mean(axis=0)
    intercept[~present] = intercept[present].mean() + ABSENT
    if len(coef) == 2:
        return coef[1:] - coef[:1], intercept[1:] - intercept[:1]
    return coef, intercept


def class_discriminants(
    moments: Moments, shrinkage: float | None = None, *, scale: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """`means` (K, p), `whiteners` (K, p, p) and `offsets` (K,) under a covariance for each class.

    Class k scores offsets[k] - |(x - means[k]) @ whiteners[k]|^2 / 2.
    """
    _, _, basis = standard_basis(moments, scale)
    means, whiteners = moments.mean.copy(), np.zeros(moments.scatter.shape)
    offsets = _log_priors(moments)
    for k in np.flatnonzero(moments.weight > 0):
        n = float(moments.weight[k])
        whitener, log_determinant = _whiten(moments.scatter[k] / n, basis, n, shrinkage)
        whiteners[k, :, : whitener.shape[1]] = whitener
        offsets[k] -= 0.5 * log_determinant
    # An absent class gets the Gaussian of the largest class, with a far smaller prior.
    absent, largest = moments.weight == 0, moments.weight.argmax()
    means[absent], whiteners[absent] = means[largest], whiteners[largest]
    offsets[absent] = offsets[largest] + ABSENT
    return means, whiteners, offsets


def standard_basis(moments: Moments, scale: Floats | None = None) -> Basis:
    """The mean of all rows, each class's gap to it, and the directions (p, r) in which rows vary.

    The directions are orthonormal once every column is divided by its scale.
    """
    shares = moments.weight / moments.weight.sum()
    origin = moments.mean[shares.argmax()]
    gaps = moments.mean - origin
    shift = shares @ gaps
    gaps = (gaps - shift) * (shares > 0)[:, None]
    total = moments.scatter.sum(axis=0) / moments.weight.sum() + (gaps.T * shares) @ gaps
    if scale is None:
        scale = np.sqrt(np.maximum(total.diagonal(), 0))
        scale[scale <= _ROUNDING * np.abs(origin)] = 0
    inverse = reciprocal(scale)
    live = np.flatnonzero(inverse)
    _, vectors = significant((total * inverse * inverse[:, None])[np.ix_(live, live)])
    basis = np.zeros((len(scale), vectors.shape[1]))
    # Keeping the columns apart where possible lets `regular_whitener` see each one's own scale.
    basis[live] = np.eye(len(live)) if vectors.shape[1] == len(live) else vectors
    return origin + shift, gaps, basis * inverse[:, None]


def regular_whitener(covariance: Floats, basis: Floats) -> tuple[Floats, float] | None:
    """W with W W' the inverse covariance within `basis`, and the log determinant there.

    None if the covariance is singular there.
    """
    reduced = basis.T @ covariance @ basis
    variances = reduced.diagonal()
    # Picking columns adds no rounding error, so each may be judged on its own scale. Mixing does.
    mixed = np.count_nonzero(basis) > basis.shape[1]
    if (variances <= (RANK_TOLERANCE if mixed else RANK_TOLERANCE**2)).any():
        return None
    spread = np.ones(len(variances)) if mixed else np.sqrt(variances)
    values, vectors = significant(reduced / spread / spread[:, None])
    if len(values) < len(spread):
        return None
    whitener = basis @ (vectors / np.sqrt(values) / spread[:, None])
    return whitener, float(np.log(values).sum() + 2 * np.log(spread).sum())


def _whiten(
    covariance: Floats, basis: Floats, rows: float, shrinkage: float | None
) -> tuple[Floats, float]:
    if not shrinkage:
        regular = regular_whitener(covariance, basis)
        if regular is not None:
            return regular
        shrinkage = basis.shape[1] / (basis.shape[1] + rows)
    values, vectors = np.linalg.eigh(basis.T @ covariance @ basis)
    values = (1 - shrinkage) * np.maximum(values, 0) + shrinkage
    return basis @ (vectors / np.sqrt(values)), float(np.log(values).sum())


def _log_priors(moments: Moments) -> Floats:
    priors: Floats = np.log(np.where(moments.weight > 0, moments.weight / moments.weight.sum(), 1))
    return priors
