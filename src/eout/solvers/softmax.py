"""The log loss of linear scores, with its slope and curvature.

Scores are (..., C, n): one row of log odds for two classes, else one row for each class. A
design matrix A (n, d) holds any column of ones itself, and parameters are (..., C, d).
"""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from eout.arrays import Array, Floats, Ints

# The log odds given to a class that has no rows: a probability of 4e-18.
ABSENT = -40.0
# Beyond this, exp overflows or gives subnormal numbers, which are slow. By bytes a float.
EXP_LIMIT = {8: 300.0, 4: 50.0}
_BLOCK_CELLS = 1 << 16

GramOf = Callable[[Floats, Floats], Floats]


def row_blocks(n: int, width: int) -> Iterator[slice]:
    """Slices of rows that stay in the processor's cache."""
    step = max(_BLOCK_CELLS // max(width, 1), 256)
    return (slice(start, start + step) for start in range(0, n, step))


def probabilities(scores: Floats) -> Floats:
    """The probability of every class, (..., K, n)."""
    if scores.shape[-2] == 1:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=-2)
    odds: Floats = np.exp(np.maximum(scores - scores.max(axis=-2, keepdims=True), -EXP_LIMIT[8]))
    odds /= odds.sum(axis=-2, keepdims=True)
    return odds


def probabilities_in_place(scores: Floats) -> Floats:
    """Overwrite the scores with their probabilities; log odds give the second class's only.

    This is for inner loops: unlike `probabilities`, it allocates little and may return exactly 0.
    """
    if scores.shape[-2] == 1:
        with np.errstate(over="ignore"):
            np.exp(np.negative(scores, out=scores), out=scores)
        scores += 1
        return np.divide(1, scores, out=scores)  # This is twice as quick as np.reciprocal.
    scores -= scores.max(axis=-2, keepdims=True)
    np.exp(scores, out=scores)
    scores *= 1 / scores.sum(axis=-2, keepdims=True)
    return scores


def indicators(codes: Array, outputs: int) -> Floats:
    """The true classes (..., n) as 0 and 1, in the shape of scores with this many rows."""
    truth: Floats = codes[..., None, :] == np.arange(max(outputs, 2))[-outputs:, None]
    return truth.astype(np.float64)


def score_rows(n_classes: int) -> int:
    """C: the number of rows of scores, and of parameters."""
    return n_classes if n_classes > 2 else 1


def losses_and_slopes(scores: Floats, codes: Ints) -> tuple[Floats, Floats]:
    """Each row's loss (..., n), and its derivative in the scores, which it overwrites.

    Both keep their relative accuracy for rows that are predicted almost perfectly.
    """
    limit = EXP_LIMIT[scores.dtype.itemsize]
    if scores.shape[-2] == 1:
        signs = 1 - 2 * codes.astype(scores.dtype)
        scores *= signs
        odds = scores.clip(-limit, limit)
        np.exp(odds, out=odds)
        losses = np.log1p(odds)
        np.maximum(losses, scores, out=losses)
        np.divide(odds, np.add(odds, 1, out=scores), out=scores)
        scores *= signs
        return losses[..., 0, :], scores
    truth = (codes == np.arange(scores.shape[-2])[:, None]).astype(scores.dtype)
    scores -= scores.max(axis=-2, keepdims=True)
    deficit = np.einsum("...kn,kn->...n", scores, truth)
    odds = np.exp(np.maximum(scores, -limit, out=scores), out=scores)
    own = np.einsum("...kn,kn->...n", odds, truth)
    odds *= 1 - truth
    others = odds.sum(axis=-2)
    odds -= truth * others[..., None, :]
    odds *= (1 / (own + others))[..., None, :]
    return np.log1p(others + (own - 1)) - deficit, odds


def loss_and_gradient(
    A: Floats, codes: Ints, theta: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Losses (B,) and gradients of parameters (B, C, d), each under its own weights (B, n)."""
    B, C, d = theta.shape
    # With neither factor transposed, BLAS multiplies by a thin matrix without repacking the rows.
    thin = np.ascontiguousarray(theta.reshape(B * C, d).T, A.dtype)
    loss, gradient = np.zeros(B), np.zeros((B * C, d))
    for rows in row_blocks(len(A), max(d, B * C)):
        block, shares = A[rows], weights[:, rows]
        scores = np.ascontiguousarray((block @ thin).T).reshape(B, C, -1)
        losses, slopes = losses_and_slopes(scores, codes[rows])
        loss += np.vecdot(losses, shares)
        slopes *= shares[:, None, :]
        gradient += slopes.reshape(B * C, -1) @ block
    return loss, gradient.reshape(theta.shape)


def hessian(A: Floats, theta: Floats, weights: Floats, gram_of: GramOf | None = None) -> Floats:
    """The Hessian (C d, C d) of the loss at parameters (C, d).

    `gram_of` takes the place of `weighted_gram`, where an estimate will do.
    """
    (C, d), gram_of = theta.shape, gram_of or weighted_gram
    scores = (theta.astype(A.dtype) @ A.T).astype(np.float64, copy=False)
    if C == 1:
        odds = np.exp(-np.minimum(np.abs(scores[0]), EXP_LIMIT[8]))
        return gram_of(A, weights * odds / np.square(1 + odds))
    chances = probabilities(scores)
    # A sum over pairs of classes of p_k p_l (e_k - e_l)(e_k - e_l)', in which nothing cancels.
    result = np.zeros((C, d, C, d))
    for j, k in combinations(range(C), 2):
        gram = gram_of(A, weights * chances[j] * chances[k])
        result[j, :, k] = result[k, :, j] = -gram
        result[j, :, j] += gram
        result[k, :, k] += gram
    return result.reshape(C * d, C * d)


def weighted_gram(A: Floats, weights: Floats) -> Floats:
    """A' diag(weights) A, with products in the precision of A."""
    d = A.shape[1]
    roots = np.sqrt(weights)[:, None]
    if A.dtype == np.float32:  # Smaller roots give subnormal products, which are slow.
        roots = np.where(roots > 1e-12, roots, 0).astype(np.float32)
    gram = np.zeros((d, d))
    for rows in row_blocks(len(A), min(d, 64)):
        block = A[rows] * roots[rows]
        gram += block.T @ block
    return gram


def sampled_gram(leverages: Floats, size: int, A: Floats, weights: Floats) -> Floats:
    """An estimate of `weighted_gram` from at most `size` rows, by systematic sampling.

    A row's chance is in proportion to its weight times its leverage, so that the rows which carry
    most of the matrix, or most of one column, are all kept.
    """
    shares = weights * leverages
    chances = np.minimum(shares * (size / (shares.sum() or 1)), 1)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    return weighted_gram(A.take(kept, axis=0), weights[kept] / chances[kept])
