"""Whether a search can update its fits and still give the estimator's own answer, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from eout.arrays import Array, Bools, Floats, Ints
from eout.estimators.criteria import criterion_for
from eout.estimators.neighbours import (
    MOST_ROWS,
    Neighbours,
    NeighboursState,
    is_neighbours,
    precision_of,
)
from eout.estimators.prepared_folds import PreparedFolds, Varying
from eout.estimators.recognise import Recognised, recognise
from eout.estimators.steps import Prepared, unknown_step, unwrapped
from eout.estimators.subset_refits import Columns, Refits
from eout.estimators.weighted_folds import WeightedFolds
from eout.features.folds import Folds
from eout.features.rows import Batch
from eout.features.schemes import Dealt
from eout.learners import lda, logistic, naive_bayes, ridge
from eout.learners.criterion import Criterion
from eout.learners.state import Start, State, begin
from eout.solvers.logistic import Design

# With fewer rows times folds, columns and classes, a search takes less time than loading a kernel.
WORTH_COMPILING = 2 * 10**6
_NOT_NUMBERS = "X is sparse, or holds cells that are infinite or neither numbers nor text."
_GAPS = "X has missing cells, and no SimpleImputer comes before the learner."


class NoUpdates(Exception):
    """The estimator must be refitted. The message tells the user why."""


@dataclass(frozen=True)
class FoldUpdates:
    """`flat` (fold, feature) marks the features that a pipeline turns into constants."""

    start: Start
    folds: Folds
    criterion: Criterion
    perfect: float
    flat: Bools | None = None

    def state(self, features: Columns) -> State:
        state = begin(self.start, self.folds, self.criterion, features)
        return state if self.flat is None else Varying(state, self.flat)

    def only(self, fold: int) -> "FoldUpdates":
        own = slice(fold, fold + 1)
        flat = None if self.flat is None else self.flat[own]
        return replace(self, folds=self.folds.only(own), criterion=self.criterion[own], flat=flat)

    def inputs(self, features: Columns) -> tuple[Ints, Floats]:
        """The first fold's training rows, and these features of them as the learner gets them."""
        rows, columns = self.folds.training_rows(0), self.folds.layout.columns(sorted(features))
        if isinstance(self.folds, PreparedFolds):
            return rows, self.folds.outputs(0, columns)[rows]
        return rows, self.folds.rows.sample.X.take(columns, axis=1)[rows]


@dataclass(frozen=True)
class NeighbourUpdates:
    empty: NeighboursState
    perfect: float

    def state(self, features: Columns) -> State:
        return replace(self.empty, features=features)


Updates = FoldUpdates | NeighbourUpdates


def updates_for(refits: Refits) -> Updates:
    """Raises NoUpdates where only refits are sure to give the estimator's answer."""
    steps, last = unwrapped(refits.estimator)
    if (step := unknown_step(steps)) is not None:
        raise NoUpdates(
            f"The pipeline's step {_name(step)} has no update. Updates exist for one "
            "SimpleImputer of NaN, and for StandardScaler, MinMaxScaler and MaxAbsScaler "
            "without clip."
        )
    found = recognise(last)
    if found is None and not is_neighbours(last):
        raise NoUpdates(f"No update is known to give the answer of {_name(last)}.")
    if found is not None and not found.fit_intercept:
        raise NoUpdates("Updates need an intercept, and fit_intercept is False.")
    weights = refits.metadata.weights(refits.estimator, len(refits.marks))
    if weights is None:
        raise NoUpdates(
            "Metadata other than the learner's and the scorer's sample_weight is given."
        )
    if weights[0] is not None and (found is None or found.learner == "lda"):
        raise NoUpdates(f"{_name(last)} has no update with sample_weight.")
    y, n_classes = _target(refits, is_classifier(last))
    scored = criterion_for(
        refits.scoring, y, n_classes, refits.validation, weights[1], pooled=refits.pooled
    )
    if scored is None:
        weighted = "" if weights[1] is None else " with sample_weight"
        raise NoUpdates(f"scoring={refits.scoring!r} has no update on these folds{weighted}.")
    if found is None:
        return _neighbours(refits, y, n_classes, weights[1], *scored)
    folds, flat = _folds(refits, found, y, n_classes, *weights)
    _check_conditioning(found, folds)
    large = len(y) * len(folds) * folds.width * n_classes >= WORTH_COMPILING
    starts: dict[str, Start] = {
        "ridge": partial(ridge.start, alphas=[found.alpha]),
        "logistic": partial(logistic.start, alpha=found.alpha, weights=weights[0], compiled=large),
        "lda": partial(lda.start, shrinkages=[0.0]),
        "naive_bayes": partial(
            naive_bayes.start, var_smoothing=found.var_smoothing, weights=weights[0]
        ),
    }
    return FoldUpdates(starts[found.learner], folds, *scored, flat)


def _name(estimator: Any) -> str:
    text = " ".join(repr(estimator).split())
    return text if len(text) <= 80 else type(estimator).__name__


def _target(refits: Refits, classifier: bool) -> tuple[Array, int]:
    """Numbers and 0, or class codes and the number of classes."""
    y = refits.table.y
    if y is None or y.ndim != 1 or not (classifier or y.dtype.kind in "iuf"):
        raise NoUpdates("y is not one column of numbers or of classes.")
    if not classifier:
        return y.astype(np.float64, copy=False), 0
    if y.dtype.kind not in "iub" and type_of_target(y) not in ("binary", "multiclass"):
        raise NoUpdates("y does not hold classes.")
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise NoUpdates("y has only one class.")
    if refits.scoring == "f1" and classes.tolist()[-1] != 1:
        raise NoUpdates('scoring="f1" has an update only where the greater label is 1.')
    return codes, len(classes)


def _folds(
    refits: Refits,
    found: Recognised,
    y: Array,
    n_classes: int,
    fit_weights: Floats | None,
    score_weights: Floats | None,
) -> tuple[Folds, Bools | None]:
    (steps, last), table, flat = unwrapped(refits.estimator), refits.table, None
    mixed = found.own and found.learner == "naive_bayes"
    if mixed and (last.smoothing != 1 or (steps and last.categorical is not None)):
        raise NoUpdates(f"No update is known to give the answer of {_name(last)} here.")
    folds: WeightedFolds
    if steps:
        prepared, blocks = _prepared(refits)
        learned = prepared.learn(_trains(refits))
        batch = Batch(prepared.table.T, y, refits.marks)
        folds = PreparedFolds.of(prepared, learned, blocks, batch, refits.scheme, n_classes)
        if (constant := learned.variance == 0).any():
            flat = np.column_stack([constant[:, block].all(axis=1) for block in blocks])
    elif table.coded is None:
        raise NoUpdates(_NOT_NUMBERS)
    else:
        matrix, layout = table.coded
        if not mixed:
            if (layout.flag >= 0).any():
                raise NoUpdates(_GAPS)
            layout = replace(layout, levels=np.zeros_like(layout.levels))
        elif fit_weights is not None and layout.levels.any():
            raise NoUpdates("NaiveBayes has no update for categories with sample_weight.")
        folds = WeightedFolds(Batch(matrix, y, refits.marks), layout, refits.scheme, n_classes)
    if fit_weights is None and score_weights is None:
        return folds, flat
    if fit_weights is not None and not n_classes and not folds.dense:
        raise NoUpdates("X has too many columns, or cv too many folds, for weighted updates.")
    return replace(folds, fit_weights=fit_weights, score_weights=score_weights), flat


def _prepared(refits: Refits) -> tuple[Prepared, Sequence[Ints]]:
    """The pipeline's steps with their input, and each feature's columns of their output."""
    numbers = refits.table.numbers(code_text=refits.code_text)
    if numbers is None:
        raise NoUpdates(_NOT_NUMBERS)
    X, blocks = numbers
    prepared = Prepared.of(unwrapped(refits.estimator)[0], X)
    if prepared is None:
        raise NoUpdates(_NOT_NUMBERS if np.isinf(X).any() else _GAPS)
    return prepared, prepared.outputs(blocks)


def _trains(refits: Refits) -> list[Ints] | None:
    """Each fold's training rows; None for leave-one-out."""
    scheme, marks = refits.scheme, refits.marks
    if isinstance(scheme, Dealt) and np.array_equal(marks, np.arange(len(marks))):
        return None
    return [scheme.training(fold, marks) for fold in range(len(scheme))]


def _neighbours(
    refits: Refits,
    y: Array,
    n_classes: int,
    weights: Floats | None,
    criterion: Criterion,
    perfect: float,
) -> NeighbourUpdates:
    if len(y) > MOST_ROWS:
        raise NoUpdates(f"With over {MOST_ROWS:,} rows, scikit-learn's search trees are quicker.")
    (prepared, blocks), trains = _prepared(refits), _trains(refits)
    splits = None if trains is None else list(zip(trains, refits.validation, strict=True))
    targets = np.eye(n_classes)[y] if n_classes else y[:, None]
    last, precision = unwrapped(refits.estimator)[1], precision_of(refits.table.X)
    neighbours = Neighbours.of(last, prepared, targets, precision, splits)
    if neighbours is None:
        raise NoUpdates("A fold repeats a training row, or has no more of them than n_neighbors.")
    state = NeighboursState(neighbours, blocks, y, weights, criterion, refits.outputs)
    return NeighbourUpdates(state, perfect)


def _check_conditioning(found: Recognised, folds: Folds) -> None:
    """Whether, on these data, the estimator would give the exact answer that updates find."""
    prepared = isinstance(folds, PreparedFolds)
    if found.learner == "logistic":
        # A far outlier in an unscaled column makes a Newton step look final when it is not.
        X = folds.rows.sample.X
        if Design.of(folds.scaling[0].imputed(X) if prepared else X, True).has_outlier:
            raise NoUpdates("A column has an outlier so far out that updates would lose accuracy.")
    if not found.cutoff or not folds.dense or len(folds) > 100:
        return
    # scikit-learn drops directions of small variance, which updates keep. Directions of zero
    # variance do not matter here, since the sets of columns that have them are refitted.
    used = folds.layout.columns(range(folds.n_features))
    scatters = folds.training_moments.scatter if prepared else folds.raw_moments(None).scatter[None]
    scatters = scatters[:, used[:, None], used]
    diagonal = scatters.diagonal(0, 1, 2)
    size = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    balanced = np.linalg.eigvalsh(scatters / size[:, None] / size[:, :, None])
    values = balanced if found.learner == "lda" else np.linalg.eigvalsh(scatters)
    if (np.where(balanced > 1e-13, values, np.inf) <= 10 * found.cutoff**2 * values[:, -1:]).any():
        raise NoUpdates(
            "The columns are so nearly collinear, or so unequal in scale, that scikit-learn would "
            "drop a direction that updates keep."
        )
