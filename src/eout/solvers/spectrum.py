"""Eigenvectors of a scatter matrix whose rank and accuracy do not depend on the columns' units."""

import numpy as np

from eout.arrays import Floats

# With columns scaled to one length, an eigenvalue below this share of the largest is rounding.
RANK_TOLERANCE = 1e-13
# An ordinary eigensolver errs by eps times the largest eigenvalue: harmless up to this ratio.
_PLAIN_CONDITION = 1e6


def reciprocal(values: Floats) -> Floats:
    """1 / values, and 0 where a value is not positive."""
    result: Floats = np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values > 0)
    return result


def significant(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenpairs of a well-scaled symmetric matrix, but for those that are rounding."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > RANK_TOLERANCE * values.max(initial=0)
    return values[kept], vectors[:, kept]


def spectrum(scatter: Floats) -> tuple[Floats, Floats]:
    """Positive `values` (r,) and orthonormal `vectors` (p, r) that rebuild the scatter.

    >>> values, _ = spectrum(np.diag([1e20, 0.0, 1e-20]))
    >>> np.sort(values)
    array([1.e-20, 1.e+20])
    """
    squares = scatter.diagonal()
    live = squares > 0
    if not live.all():
        values, part = spectrum(scatter[np.ix_(live, live)])
        vectors: Floats = np.zeros((len(live), len(values)))
        vectors[live] = part
        return values, vectors
    if len(squares) == 0:
        return np.zeros(0), np.zeros((0, 0))
    if squares.max() < 4 * squares.min():
        return significant(scatter)
    if squares.max() < _PLAIN_CONDITION * squares.min():
        values, vectors = np.linalg.eigh(scatter)
        if values[-1] < _PLAIN_CONDITION * values[0]:
            return values, vectors
    scale = np.sqrt(squares)
    values, vectors = significant(scatter / scale / scale[:, None])
    left, singular, _ = _graded_svd(scale[:, None] * vectors * np.sqrt(values))
    return singular**2, left


def row_spectrum(X: Floats) -> tuple[Floats, Floats, Floats]:
    """`left` (n, r), `values` and `vectors` (p, r) of X'X for wide X, without forming X'X.

    X = left @ diag(sqrt(values)) @ vectors.T
    """
    unit = X * reciprocal(np.sqrt(np.einsum("ij,ij->j", X, X)))
    values, basis = significant(unit @ unit.T)
    if len(values) and values[-1] > _PLAIN_CONDITION * values[0]:
        # The product has squared the condition number; a triangle of the rows does not.
        triangle = np.asarray(np.linalg.qr(unit.T, mode="r"))
        basis = np.linalg.svd(triangle.T)[0][:, : len(values)]
    del unit
    root = X.T @ basis
    if basis.shape[1] == 0:
        return basis, np.zeros(0), root
    vectors, singular, turn = _graded_svd(root)
    return basis @ turn, singular**2, vectors


def _graded_svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """(U, s, V) of a matrix of full column rank whose rows may differ vastly in size."""
    values, right = np.linalg.eigh(tall.T @ tall)
    if values[-1] < _PLAIN_CONDITION * values[0]:
        singular = np.sqrt(values)
        return tall @ (right / singular), singular, right
    sizes = np.abs(tall).max(axis=1)
    if sizes.max() ** 2 < _PLAIN_CONDITION * sizes[sizes > 0].min() ** 2:
        left, singular, turn = np.linalg.svd(tall, full_matrices=False)
        return left, singular, turn.T
    from scipy.linalg import lapack, qr

    # QR with sorted rows and pivoted columns, then Jacobi rotations of the triangle's rows, keeps
    # small singular values accurate, and the small entries of their vectors too.
    order = np.argsort(-sizes)
    basis, triangle, pivots = qr(tall[order], mode="economic", pivoting=True)
    singular, right, turn, work, _, failed = lapack.dgejsv(triangle.T, joba=0, jobr=0, jobp=0)
    if failed:
        raise np.linalg.LinAlgError("the singular value decomposition did not converge")
    kept = singular > 0
    left = (basis @ turn[:, kept])[np.argsort(order)]
    return left, singular[kept] * (work[0] / work[1]), right[np.argsort(pivots)][:, kept]
