"""Damped Newton's method for the penalised log loss, in few passes over the rows.

It needs only a function that gives the derivatives, so it also fits rows that are streamed, where
the number of passes decides the time.
"""

import warnings
from collections.abc import Callable

import numpy as np

from eout.arrays import Floats
from eout.errors import InputError
from eout.solvers.spectrum import reciprocal, significant

# Parameters (C, d) -> the loss, its gradient (C, d) and its Hessian (C d, C d).
Evaluate = Callable[[Floats], tuple[float, Floats, Floats]]

_MOST_PASSES = 500
# From this size on, an inverse takes long enough to be worth importing SciPy's LAPACK.
_CHOLESKY_SIZE = 256
# A loss is trusted to this relative precision when two are compared.
LOSS_NOISE = 1e-12


def inverse_hessian(hessian: Floats, penalty: Floats) -> Floats:
    """The inverse of the Hessian plus the penalty (d,), ignoring directions with no curvature."""
    size, d = len(hessian), len(penalty)
    C = size // d
    matrix = hessian + np.diag(np.tile(penalty, C))
    if C > 1:
        # Adding one vector to every class changes no probability. The gradient has no part in
        # those directions, so giving them curvature changes no step and makes the matrix regular.
        stiffness = matrix.diagonal().reshape(C, d).min(axis=0) / C
        matrix.reshape(C, d, C, d)[:, np.arange(d), :, np.arange(d)] += stiffness[:, None, None]
    scale = reciprocal(np.sqrt(matrix.diagonal()))
    matrix *= scale
    matrix *= scale[:, None]
    np.fill_diagonal(matrix, 1)
    try:
        inverse = _symmetric_inverse(matrix)
        regular = inverse.diagonal().min() > 0.5 and inverse.diagonal().max() < 1e10
    except np.linalg.LinAlgError:
        regular = False
    if not regular:
        values, vectors = significant(matrix)
        inverse = (vectors / values) @ vectors.T
    result: Floats = inverse * scale * scale[:, None]
    return result


def _symmetric_inverse(matrix: Floats) -> Floats:
    """By Cholesky's method for a large matrix, which takes half the time."""
    if len(matrix) < _CHOLESKY_SIZE:
        return np.linalg.inv(matrix)
    from scipy.linalg.lapack import dpotrf, dpotri

    factor, failed = dpotrf(matrix.T)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    upper = dpotri(factor, overwrite_c=True)[0]
    inverse: Floats = upper + upper.T
    np.fill_diagonal(inverse, upper.diagonal())
    return inverse


def minimise(evaluate: Evaluate, theta: Floats, penalty: Floats, lightest: float = 1.0) -> Floats:
    """The parameters (C, d) that minimise loss + sum(penalty * theta^2) / 2, from `theta`.

    `lightest` is the least weight of a row: a loss below log(2) times that proves separation.
    """
    free = not penalty.any()
    objective = previous = decrement = np.inf
    step, length, creeping = np.zeros_like(theta), 0.0, 0
    for _ in range(_MOST_PASSES):
        trial = theta - length * step
        loss, gradient, hessian = evaluate(trial)
        value = loss + 0.5 * (penalty * trial**2).sum()
        if length and not value <= objective * (1 + LOSS_NOISE) - 1e-4 * length * decrement:
            length = shortened(length, decrement, value - objective)
            if length * decrement <= LOSS_NOISE**2 * objective:
                return theta
            continue
        if free and loss < np.log(2) * lightest * (1 - 1e-9):
            raise separable()
        theta, objective, previous, length = trial, value, decrement, 1.0
        gradient = gradient + penalty * theta
        step = (inverse_hessian(hessian, penalty) @ gradient.ravel()).reshape(theta.shape)
        if len(step) > 1:
            step -= step.mean(axis=0)
        decrement = float(np.vdot(gradient, step))
        # Near the minimum the decrement is squared at each step. Where it creeps instead, some
        # rows are being pushed toward probability 1: for good if they are separable, or else
        # until an outlier stops dominating the Hessian and the other rows move the fit again.
        creeping = creeping + 1 if decrement <= 1e-11 * objective else 0
        squared = creeping > 0 and decrement <= 1e-4 * previous < np.inf
        rounding = previous <= decrement <= 1e-16 * objective
        if squared or rounding or decrement <= 1e-20 * objective or (free and creeping > 15):
            if free and creeping > 4:
                warnings.warn(_PARTLY_SEPARABLE, RuntimeWarning, stacklevel=2)
            return theta - step
    warnings.warn(NOT_CONVERGED, RuntimeWarning, stacklevel=2)
    return theta


def shortened(length: float, slope: float, rise: float) -> float:
    """The next step length after one failed: the least of a parabola, within safe limits."""
    best = 0.5 * slope * length / (rise + slope * length) if np.isfinite(rise) else 0.0
    return length * min(max(best, 0.1), 0.5)


def separable() -> InputError:
    return InputError(
        "The classes are linearly separable, so at alpha=0 the likelihood has no maximum: the "
        "coefficients would grow without limit. Give a positive alpha."
    )


_PARTLY_SEPARABLE = (
    "Some rows are linearly separable from the rest, so at alpha=0 some coefficients grow without "
    "limit; the probabilities have settled. A positive alpha gives finite coefficients."
)
NOT_CONVERGED = "Logistic regression stopped short of its minimum. A larger alpha would help."
