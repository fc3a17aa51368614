"""Gradients of the log loss of three or more classes, for many small models in one compiled pass.

NumPy makes a dozen passes over each model's scores, and its exponential of doubles runs on vector
instructions only with AVX-512. Here a block of rows stays in the cache from scores to gradient.
"""

import numpy as np

from eout.arrays import Floats
from eout.solvers.compiled import vector_kernel

_BLOCK_ROWS = 256


def softmax_gradients(base: Floats, own: Floats, Y: Floats, theta: Floats) -> Floats:
    """The unpenalised gradient at `theta` (fold, model, column, class), in its shape.

    A model's columns are `base` (fold, d, n) and then its `own` (fold, model, b, n). Y (fold,
    class, n) has the true classes as 0 and 1.
    """
    gradient, scratch = np.zeros(theta.shape), np.empty((Y.shape[1] + 2, _BLOCK_ROWS))
    base, own, Y, theta = map(np.ascontiguousarray, (base, own, Y, theta))
    _gradients(base, own, Y, theta, scratch, gradient)
    # The probabilities and the true classes both sum to 1, so the classes' gradients sum to 0.
    gradient[..., 0] = -gradient.sum(axis=-1)
    return gradient


@vector_kernel
def _gradients(
    base: Floats, own: Floats, Y: Floats, theta: Floats, scratch: Floats, out: Floats
) -> None:
    folds, models, columns, K = theta.shape
    d, n = base.shape[1:]
    top, total = scratch[K], scratch[K + 1]
    for f in range(folds):
        for first in range(0, n, _BLOCK_ROWS):
            size = min(_BLOCK_ROWS, n - first)
            for c in range(models):
                for i in range(size):
                    top[i] = total[i] = scratch[0, i] = 0.0
                for k in range(1, K):  # Scores are measured from the first class's.
                    scores = scratch[k]
                    for i in range(size):
                        scores[i] = 0.0
                    for j in range(columns):
                        x = base[f, j, first:] if j < d else own[f, c, j - d, first:]
                        weight = theta[f, c, j, k] - theta[f, c, j, 0]
                        for i in range(size):
                            scores[i] += weight * x[i]
                    for i in range(size):
                        top[i] = max(top[i], scores[i])
                for k in range(K):
                    odds = scratch[k]
                    for i in range(size):
                        odds[i] = _exp(odds[i] - top[i])
                        total[i] += odds[i]
                for i in range(size):
                    total[i] = 1 / total[i]
                for k in range(1, K):
                    errors, truth = scratch[k], Y[f, k, first:]
                    for i in range(size):
                        errors[i] = errors[i] * total[i] - truth[i]
                    for j in range(columns):
                        x = base[f, j, first:] if j < d else own[f, c, j - d, first:]
                        dot = 0.0
                        for i in range(size):
                            dot += errors[i] * x[i]
                        out[f, c, j, k] += dot


@vector_kernel
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to an absolute error of 1e-13: Taylor's series of exp(x / 32), squared
    five times. The series is least accurate where the result is smallest."""
    t = (-40.0 if x < -40.0 else x) * (1 / 32)
    square = t * t
    fourth = square * square
    low = 1 + t + square * (1 / 2 + t * (1 / 6))
    middle = 1 / 24 + t * (1 / 120) + square * (1 / 720 + t * (1 / 5040))
    high = 1 / 40320 + t * (1 / 362880)
    power = low + fourth * (middle + fourth * high)
    for _ in range(5):
        power *= power
    return power
