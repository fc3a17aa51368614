"""The pocket algorithm: of all the weights that PLA passes through, keep the best.

PLA's path never depends on what is in the pocket. So the path is walked first, and its weights
are then scored together in matrix products, each abandoned as soon as it cannot win.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints
from eout.solvers.compiled import kernel
from eout.solvers.perceptron import Seed, fit_perceptron, weight_path

PATH_CELLS = 2**22  # Weights held at once.
BLOCK_CELLS = 2**17  # Scores held at once: they stay in the processor's cache.
FEW = 8  # With this few candidates, scoring them costs less than fetching the rows.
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
    for piece, (coef, intercept) in enumerate(weight_path(X, codes, run, size, start)):
        errors = _errors(X, codes, costs, coef, intercept, best.error * total) / total
        at = int(np.argmax(errors <= errors.min() + TIE))
        if errors[at] < best.error - TIE:
            kept = coef[at].copy(), intercept[at].copy()
            best = Pocketed(*kept, run.n_updates, False, float(errors[at]), piece * size + at)
    return best


def _errors(
    X: Any, codes: Ints, costs: Floats, coef: Floats, intercept: Floats, to_beat: float
) -> Floats:
    """Each candidate's weighted errors, or infinity once they exceed the best or `to_beat`."""
    coef = coef.astype(np.float64, copy=False)
    n, (count, width) = len(codes), intercept.shape
    if n * count * width <= 4 * BLOCK_CELLS:
        return costs @ _wrong(X, codes, coef, intercept)
    # The mean of the path is a good rule. Candidates near it make good guesses at the least
    # error, and its hardest rows are scored first, since they rule out poor candidates soonest.
    margins = _margins(X, codes, coef.mean(axis=0), intercept.mean(axis=0))
    hardest = np.argsort(margins)
    sample = np.arange(0, n, max(n // 512, 1))
    guesses = np.argsort(costs[sample] @ _wrong(X[sample], codes[sample], coef, intercept))[:FEW]
    guessed = costs @ _wrong(X, codes, coef[guesses], intercept[guesses])
    limit = min(to_beat, guessed.min()) + 2 * TIE * costs.sum()
    alive: Ints = np.arange(count)
    if width == 1 and isinstance(X, np.ndarray):
        alive = _screen(X, codes, costs, coef[:, 0], intercept[:, 0], hardest, limit)
    coef, intercept, so_far, done = coef[alive], intercept[alive], np.zeros(len(alive)), 0
    while done < n and len(alive):
        rows = hardest[done : done + _block_rows(len(alive) * width)]
        so_far += costs[rows] @ _wrong(X[rows], codes[rows], coef, intercept)
        done += len(rows)
        if not (keep := so_far <= limit).all():
            alive, so_far, coef, intercept = alive[keep], so_far[keep], coef[keep], intercept[keep]
    errors = np.full(count, np.inf)
    errors[alive] = so_far
    return errors


def _block_rows(scores_a_row: int) -> int:
    return min(max(BLOCK_CELLS // scores_a_row, 256), 4096)


def _screen(
    X: Floats, codes: Ints, costs: Floats, coef: Floats, bias: Floats, rows: Ints, limit: float
) -> Ints:
    """The two-class candidates that a count in float32, twice as fast, cannot rule out.

    Rows and candidates are scaled to length 1, which bounds the rounding of their product; only a
    score that is wrong by more than that counts, so the best candidate is never lost.
    """
    doubt = np.float32((X.shape[1] + 8) * np.finfo(np.float32).eps)
    units = _unit_rows(coef, bias, 1.0)
    alive, so_far, done = np.arange(len(coef)), np.zeros(len(coef)), 0
    while done < len(rows) and len(alive) > FEW:
        block = rows[done : done + _block_rows(len(alive))]
        signed = _unit_rows(X[block], np.ones(len(block)), 2.0 * codes[block] - 1)
        _add_sure_errors(signed @ units.T, costs[block], doubt, so_far)
        done += len(block)
        if not (keep := so_far <= limit).all():
            alive, so_far, units = alive[keep], so_far[keep], units[keep]
    return alive


def _unit_rows(rows: Floats, last: Floats, signs: Floats | float) -> Floats:
    """`sign * (row, last)` at length 1 in float32, or shorter if its length cannot be squared."""
    squares = np.einsum("ij,ij->i", rows, rows, dtype=np.float64) + last**2
    scale = signs / np.sqrt(np.maximum(squares, 1e-300))
    units = np.empty((len(rows), rows.shape[1] + 1), np.float32)
    np.multiply(rows, scale[:, None], out=units[:, :-1])
    units[:, -1] = last * scale
    return units


@kernel
def _add_sure_errors(margins: Any, costs: Any, doubt: Any, errors: Any) -> None:
    for i in range(len(costs)):
        cost = costs[i]
        for j in range(len(errors)):
            errors[j] += cost if margins[i, j] < -doubt else 0.0


def _margins(X: Any, codes: Ints, coef: Floats, intercept: Floats) -> Floats:
    """By how much each row's own class leads the best other."""
    scores: Floats = X @ coef.T + intercept
    if len(coef) == 1:
        return np.where(codes == 1, scores[:, 0], -scores[:, 0])
    own = np.arange(len(codes)), codes
    margins: Floats = scores[own]
    scores[own] = -np.inf
    margins -= scores.max(axis=1)
    return margins


def _wrong(X: Any, codes: Ints, coef: Floats, intercept: Floats) -> Bools:
    """Rows by candidates: is the prediction wrong?"""
    count, width, p = coef.shape
    scores = X @ coef.reshape(count * width, p).T
    if width == 1:
        predicted = scores > -intercept.T
    else:
        scores += intercept.ravel()
        predicted = scores.reshape(-1, count, width).argmax(axis=2)
    wrong: Bools = predicted != codes.astype(predicted.dtype)[:, None]
    return wrong
