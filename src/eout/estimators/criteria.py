"""scikit-learn's common scorers, as criteria that updated states can work out in batches."""

from collections.abc import Sequence

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.learners.criterion import (
    Criterion,
    FoldLoss,
    decisions,
    errors,
    log_loss,
    squared_error,
    total,
)
from eout.stats.moments import Moments


def criterion_for(
    scoring: object,
    y: Array,
    n_classes: int,
    validation: Sequence[Ints],
    weights: Floats | None,
    *,
    pooled: bool,
) -> tuple[Criterion, float] | None:
    """The criterion, and the score that an error of 0 stands for; None for any other scorer."""
    name = scoring or ("accuracy" if n_classes else "r2")
    sizes, folds = np.array([len(rows) for rows in validation]), len(validation)
    if weights is not None:
        if name == "roc_auc":
            return None
        validation = [rows[weights[rows] > 0] for rows in validation]
        sizes = np.array([weights[rows].sum() for rows in validation])
    mean = np.full(folds, 1 / sizes.sum()) if pooled else 1 / (folds * sizes)
    if not n_classes:
        if name == "r2":
            parts = [np.concatenate(validation)] * folds if pooled else validation
            spread = np.array(
                [_variance(y, rows, weights) for rows in parts[: 1 if pooled else folds]]
            )
            return (Criterion(squared_error, mean / spread), 1.0) if spread.all() else None
        if name == "neg_root_mean_squared_error" and not pooled:
            return Criterion(squared_error, 1 / (folds * np.sqrt(sizes)), root=True), 0.0
    by_row = _BY_ROW[min(n_classes, 3)]
    if isinstance(name, str) and name in by_row:
        return Criterion(by_row[name], mean), float(name == "accuracy")
    two_classes = n_classes == 2 and not pooled and all(np.ptp(y[rows]) for rows in validation)
    if isinstance(name, str) and name in _BY_FOLD and two_classes:
        return Criterion(_BY_FOLD[name], np.full(folds, 1 / folds)), 1.0
    return None


def _variance(y: Array, rows: Ints, weights: Floats | None) -> float:
    if weights is None:
        return float(y[rows].var())
    moments = Moments.of(y[rows, None], weights[rows])
    return float(moments.scatter[0, 0] / moments.weight)


def _absolute_error(scores: Floats, y: Array, mask: Floats) -> Floats:
    return total(np.abs(scores[:, :, 0] - y[:, None]), mask)


def _brier(scores: Floats, y: Array, mask: Floats) -> Floats:
    return total(np.square((np.tanh(scores[:, :, 0] / 2) + 1) / 2 - y[:, None]), mask)


def _balanced_error(scores: Floats, y: Array, mask: Floats) -> Floats:
    sides = np.stack([mask * (1 - y), mask * y])
    return errors(scores, y, (sides / sides.sum(axis=-1, keepdims=True)).mean(axis=0))


def _f1_error(scores: Floats, y: Array, mask: Floats) -> Floats:
    said = decisions(scores)
    return np.asarray(
        1 - 2 * total(said, mask * y) / (total(said, mask) + (mask * y).sum(1)[:, None])
    )


def _auc_error(scores: Floats, y: Array, mask: Floats) -> Floats:
    """The share of pairs of a positive and a negative row that are misordered; a tie is half."""
    found = np.empty(scores.shape[:2])
    for fold, real in enumerate(mask > 0):
        own, positive = scores[fold, :, 0], y[fold] == 1
        highs, lows = np.sort(own[:, real & positive]), np.sort(own[:, real & ~positive])
        for candidate, (high, low) in enumerate(zip(highs, lows, strict=True)):
            right = low.searchsorted(high, "left").sum() + low.searchsorted(high, "right").sum()
            found[fold, candidate] = 1 - right / (2 * len(high) * len(low))
    return found


_BY_ROW: dict[int, dict[str, FoldLoss]] = {
    0: {"neg_mean_squared_error": squared_error, "neg_mean_absolute_error": _absolute_error},
    2: {"accuracy": errors, "neg_log_loss": log_loss, "neg_brier_score": _brier},
    3: {"accuracy": errors, "neg_log_loss": log_loss},
}
_BY_FOLD: dict[str, FoldLoss] = {
    "balanced_accuracy": _balanced_error,
    "f1": _f1_error,
    "roc_auc": _auc_error,
}
