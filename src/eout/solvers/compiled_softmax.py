"""The log loss of three or more classes, compiled for the two cases that are worth it.

NumPy makes a dozen passes over each model's scores, and its exponential of doubles runs on vector
instructions only with AVX-512. Here a block of rows stays in the cache from scores to slopes.
Scores are measured from the first class's, which saves that class's share of every product.
"""

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.compiled import vector_kernel
from eout.solvers.softmax import EXP_LIMIT, row_blocks

_BLOCK_ROWS = 256
_LARGEST = EXP_LIMIT[8]
_LOG_2 = float(np.log(2))


def softmax_loss_and_gradient(
    A: Floats, codes: Ints, theta: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """`softmax.loss_and_gradient`, for many models that share the many columns of A."""
    B, K, d = theta.shape
    leads = (theta[:, 1:] - theta[:, :1]).reshape(-1, d).astype(A.dtype)
    loss, gradient = np.zeros(B), np.zeros((B, K, d))
    limit, classes = EXP_LIMIT[A.dtype.itemsize], codes.astype(np.float64)
    for rows in row_blocks(len(A), max(d, B * K)):
        block, shares = A[rows], np.ascontiguousarray(weights[:, rows])
        scores = (leads @ block.T).reshape(B, K - 1, -1)
        _slopes(scores, classes[rows], shares, limit, np.empty((K + 4, len(block))), loss)
        gradient[:, 1:] += (scores.reshape(len(leads), -1) @ block).reshape(B, K - 1, d)
    gradient[:, 0] = -gradient.sum(axis=1)
    return loss, gradient


@vector_kernel
def _slopes(
    scores: Floats, codes: Floats, weights: Floats, limit: float, scratch: Floats, loss: Floats
) -> None:
    """Add each model's weighted loss to `loss`, and overwrite its scores with their slopes."""
    models, K, n = len(scores), scores.shape[1] + 1, len(codes)
    top, own, others, inverse = scratch[K], scratch[K + 1], scratch[K + 2], scratch[K + 3]
    for b in range(models):
        shares = weights[b]
        for i in range(n):
            top[i] = own[i] = others[i] = scratch[0, i] = 0.0
        for k in range(1, K):
            lead, odds = scores[b, k - 1], scratch[k]
            for i in range(n):
                odds[i] = score = float(lead[i])
                top[i] = max(top[i], score)
                own[i] += score if codes[i] == k else 0.0
        deficit = 0.0
        for i in range(n):
            deficit += shares[i] * (top[i] - own[i])
            own[i] = 0.0
        for k in range(K):
            odds = scratch[k]
            for i in range(n):
                odds[i] = _exp(max(odds[i] - top[i], -limit))
            # The true class is kept apart, so that a tiny loss keeps its relative accuracy.
            for i in range(n):
                value = odds[i]
                own[i] += value if codes[i] == k else 0.0
                others[i] += 0.0 if codes[i] == k else value
        for i in range(n):
            inverse[i] = shares[i] / (own[i] + others[i])
            top[i] = own[i] - 1
        for i in range(n):
            top[i] += others[i]
        for i in range(n):
            deficit += shares[i] * _log1p(top[i])
        loss[b] += deficit
        for k in range(1, K):
            lead, odds = scores[b, k - 1], scratch[k]
            for i in range(n):
                value, rest = odds[i], others[i]
                lead[i] = (-rest if codes[i] == k else value) * inverse[i]


def softmax_gradients(base: Floats, own: Floats, Y: Floats, theta: Floats) -> Floats:
    """The unpenalised gradient at `theta` (fold, model, column, class), in its shape.

    A model's columns are `base` (fold, d, n) and then its `own` (fold, model, b, n). Y (fold,
    class, n) has the true classes as 0 and 1.
    """
    gradient, scratch = np.zeros(theta.shape), np.empty((Y.shape[1], _BLOCK_ROWS))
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
    for f in range(folds):
        for first in range(0, n, _BLOCK_ROWS):
            size = min(_BLOCK_ROWS, n - first)
            for c in range(models):
                for k in range(1, K):
                    for i in range(size):
                        scratch[k, i] = 0.0
                # Columns go two at a time, which halves the passes. An odd one pairs with itself.
                for j in range(0, columns, 2):
                    m = min(j + 1, columns - 1)
                    u = base[f, j, first:] if j < d else own[f, c, j - d, first:]
                    v = base[f, m, first:] if m < d else own[f, c, m - d, first:]
                    for k in range(1, K):
                        scores, a = scratch[k], theta[f, c, j, k] - theta[f, c, j, 0]
                        b = (m - j) * (theta[f, c, m, k] - theta[f, c, m, 0])
                        for i in range(size):
                            scores[i] += a * u[i] + b * v[i]
                _errors(scratch, Y[f], first, size)
                for j in range(0, columns, 2):
                    m = min(j + 1, columns - 1)
                    u = base[f, j, first:] if j < d else own[f, c, j - d, first:]
                    v = base[f, m, first:] if m < d else own[f, c, m - d, first:]
                    for k in range(1, K):
                        errors, a, b = scratch[k], 0.0, 0.0
                        for i in range(size):
                            a, b = a + errors[i] * u[i], b + errors[i] * v[i]
                        out[f, c, j, k] += a
                        out[f, c, m, k] += (m - j) * b


@vector_kernel
def _errors(scratch: Floats, truth: Floats, first: int, size: int) -> None:
    """Overwrite the scores in rows 1 to K - 1 of `scratch` with probabilities minus the truth."""
    K, total, huge = len(scratch), scratch[0], 0
    for k in range(1, K):
        for i in range(size):
            huge += scratch[k, i] > _LARGEST
    for i in range(size):
        total[i] = 1.0
    if huge:  # Only then are the scores measured from each row's largest, against overflow.
        for i in range(size):
            top = 0.0
            for k in range(1, K):
                top = max(top, scratch[k, i])
            for k in range(1, K):
                scratch[k, i] -= top
            total[i] = np.exp(-top)
    for k in range(1, K):
        odds = scratch[k]
        for i in range(size):
            odds[i] = _exp(max(odds[i], -_LARGEST))
            total[i] += odds[i]
    for i in range(size):
        total[i] = 1 / total[i]
    for k in range(1, K):
        errors, right = scratch[k], truth[k, first:]
        for i in range(size):
            errors[i] = errors[i] * total[i] - right[i]


@vector_kernel
def _exp(x: float) -> float:
    """exp(x) for x from -700 to 700, as `2^k exp(t)` with Taylor's series for the small t."""
    k = np.floor(x * (1 / _LOG_2) + 0.5)
    t = x - k * _LOG_2
    square = t * t
    fourth = square * square
    low = 1 + t + square * (1 / 2 + t * (1 / 6))
    middle = 1 / 24 + t * (1 / 120) + square * (1 / 720 + t * (1 / 5040))
    high = 1 / 40320 + t * (1 / 362880) + square * (1 / 3628800 + t * (1 / 39916800))
    series = low + fourth * (middle + fourth * (high + fourth * (1 / 479001600)))
    # Adding 2^52 leaves the biased exponent in the low bits, from where it is shifted into place.
    power = np.int64(np.float64(k + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
    return float(series * power)


@vector_kernel
def _log1p(x: float) -> float:
    """log(1 + x) for x >= 0, as `k log(2) + 2 atanh(t)` with the series for the small t."""
    exponent = np.float64((1 + x) * 2**0.5).view(np.int64) >> 52
    power = np.int64(exponent << 52).view(np.float64)
    k = np.float64(np.int32(exponent - 1023))
    t = (x if k == 0 else x + 1 - power) / (x + 1 + power)
    square, series = t * t, 0.0
    for odd in range(19, 0, -2):
        series = series * square + 2 / odd
    return float(k * _LOG_2 + t * series)
