"""The pocket algorithm: of all the weights that PLA passes through, keep the best.

PLA's path never depends on what is in the pocket. So the path is walked first, and its weights
are then scored together in matrix products, each abandoned as soon as it cannot win.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints
from eout.solvers.perceptron import Seed, fit_perceptron, weight_path_pieces

PATH_CELLS = 2**22  # Weights held at once.
BLOCK_CELLS = 2**17  # Scores held at once: they stay in the processor's cache.
TIE = 1e-12  # Weighted errors closer than this share of the total weight differ only by rounding.


@dataclass(frozen=True)
class Pocketed:
    """The weights of least weighted training `error`, met after `best_update` of `n_updates`."""

    coef: Floats
    intercept: Floats
    n_updates: int
    converged: bool
    error: float
    best_update: int


def fit_pocket(
    X: Any,
    codes: Array,
    n_classes: int,
    *,
    order: str = "random",
    max_epochs: int | None = None,
    max_updates: int | None = 1000,
    weights: Floats | None = None,
    seed: Seed = 0,
    start: tuple[Floats, Floats] | None = None,
) -> Pocketed:
    """The first weights of least training error on the path that `fit_perceptron` takes.

    `weights` steer the path as they do there, and weigh the errors. An error is a wrong
    prediction: a score of 0 predicts class 0, and among more classes the first highest wins.

    >>> X, codes = np.array([[1.0], [2], [3], [4], [5]]), np.array([0, 0, 1, 1, 0])
    >>> fit_pocket(X, codes, 2).error
    0.2
    """
    codes = np.asarray(codes, np.intp)
    run = fit_perceptron(
        X,
        codes,
        n_classes,
        order=order,
        max_epochs=max_epochs,
        max_updates=max_updates,
        weights=weights,
        seed=seed,
        start=start,
        record=True,
    )
    if run.converged:
        return Pocketed(run.coef, run.intercept, run.n_updates, True, 0.0, run.n_updates)
    costs = np.ones(len(codes)) if weights is None else np.asarray(weights, np.float64)
    total = float(costs.sum())
    size = max(PATH_CELLS // max(run.coef.size, 1), 1)
    best = Pocketed(run.coef, run.intercept, run.n_updates, False, np.inf, 0)
    for piece, (coef, intercept) in enumerate(weight_path_pieces(X, codes, run, size, start)):
        errors = _errors(X, codes, costs, coef, intercept, best.error * total) / total
        at = int(np.argmax(errors <= errors.min() + TIE))
        if errors[at] < best.error - TIE:
            kept = coef[at].copy(), intercept[at].copy()
            best = Pocketed(*kept, run.n_updates, False, float(errors[at]), piece * size + at)
    return best


def _errors(
    X: Any, codes: Ints, costs: Floats, coef: Floats, intercept: Floats, to_beat: float
) -> Floats:
    """Each candidate's weighted errors; infinite for some that are not the least or `to_beat`."""
    coef = coef.astype(np.float64, copy=False)
    n, (count, width) = len(codes), intercept.shape
    if n * count * width <= 4 * BLOCK_CELLS:
        return costs @ _wrong(X, codes, coef, intercept)
    # The mean of the path is a good rule. Candidates near it make good guesses at the least
    # error, and the rows it finds hardest show soonest that a candidate will exceed that.
    margins = _margins(X, codes, coef.mean(axis=0), intercept.mean(axis=0))
    hardest = np.argsort(margins)
    sample = np.arange(0, n, max(n // 512, 1))
    guesses = np.argsort(costs[sample] @ _wrong(X[sample], codes[sample], coef, intercept))[:8]
    guessed = costs @ _wrong(X, codes, coef[guesses], intercept[guesses])
    limit = min(to_beat, guessed.min()) + 2 * TIE * costs.sum()
    alive, so_far, done = np.arange(count), np.zeros(count), 0
    while done < n and len(alive):
        rows = hardest[done : done + min(max(BLOCK_CELLS // (len(alive) * width), 64), 4096)]
        so_far += costs[rows] @ _wrong(X[rows], codes[rows], coef, intercept)
        done += len(rows)
        keep = so_far <= limit
        if not keep.all():
            alive, so_far, coef, intercept = alive[keep], so_far[keep], coef[keep], intercept[keep]
    errors = np.full(count, np.inf)
    errors[alive] = so_far
    return errors


def _margins(X: Any, codes: Ints, coef: Floats, intercept: Floats) -> Floats:
    """By how much each row's own class leads the best other."""
    scores: Floats = X @ coef.T + intercept
    if len(coef) == 1:
        return np.where(codes == 1, scores[:, 0], -scores[:, 0])
    own = np.arange(len(codes)), codes
    margins = scores[own]
    scores[own] = -np.inf
    margins -= scores.max(axis=1)
    return margins


def _wrong(X: Any, codes: Ints, coef: Floats, intercept: Floats) -> Bools:
    """Rows by candidates: is the prediction wrong?"""
    count, width, p = coef.shape
    scores = X @ coef.reshape(count * width, p).T
    wrong: Bools
    if width == 1:
        wrong = (scores > -intercept.T) != (codes == 1)[:, None]
    else:
        scores += intercept.ravel()
        wrong = scores.reshape(-1, count, width).argmax(axis=2) != codes[:, None]
    return wrong
