"""Ridge regression, |Y - X W|^2 + alpha |W|^2, for many penalties from one decomposition."""

from collections.abc import Sequence

import numpy as np

from eout.arrays import Floats
from eout.solvers.spectrum import row_spectrum, spectrum

Alphas = Sequence[float] | Floats


def ridge_path(scatter: Floats, cross: Floats, alphas: Alphas) -> Floats:
    """Coefficients (A, p, m) from the centred moments X'X (p, p) and X'Y (p, m).

    At alpha = 0 they are the least-squares coefficients of least norm.

    >>> ridge_path(np.array([[2.0]]), np.array([[6.0]]), [0, 1]).ravel()
    array([3., 2.])
    """
    values, vectors = spectrum(scatter)
    return shrunk(values, vectors, vectors.T @ cross, alphas)


def ridge_path_rows(X: Floats, Y: Floats, alphas: Alphas) -> Floats:
    """Coefficients (A, p, m) from centred rows X (n, p) and Y (n, m); in the dual when wide."""
    if X.shape[1] <= len(X):
        return ridge_path(X.T @ X, X.T @ Y, alphas)
    left, values, vectors = row_spectrum(X)
    return shrunk(values, vectors, np.sqrt(values)[:, None] * (left.T @ Y), alphas)


def shrunk(values: Floats, vectors: Floats, loadings: Floats, alphas: Alphas) -> Floats:
    """vectors @ (loadings / (values + alpha)) for each alpha, in one product."""
    (r, m), p = loadings.shape, len(vectors)
    scaled = loadings[:, None, :] / (values[:, None] + np.asarray(alphas))[:, :, None]
    product: Floats = vectors @ scaled.reshape(r, len(alphas) * m)
    return product.reshape(p, len(alphas), m).transpose(1, 0, 2)
