"""Makes a linear learner obey `--monotone`, by giving each directed column's weight its sign."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from eout.arrays import Array, Bools, Floats
from eout.features.training import Training
from eout.learners.learner import Setting
from eout.model.links import linked
from eout.model.predictors import Linear, Predictor
from eout.solvers.signs import with_signs

Fit = Callable[[Training, Sequence[Setting]], Sequence[Predictor]]


def signed(fit: Fit, training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    """The best of `fit`'s predictors among those that obey. A spline's ramps all rise, so the same
    signs make its curve monotone."""
    free, signs = fit(training, settings), training.layout.direction
    if not signs.any():
        return list(free)
    # Most settings hold the same weights, and a path costs little more than one fit.
    paths = {np.zeros(len(signs), bool).tobytes(): dict(enumerate(free))}

    def solve(k: int, held: Bools) -> tuple[Predictor, Floats, Floats]:
        if held.tobytes() not in paths:
            without = replace(training, held=tuple(np.flatnonzero(held).tolist()))
            paths[held.tobytes()] = dict(enumerate(fit(without, settings[k:]), k))
        predictor = paths[held.tobytes()][k]
        assert isinstance(predictor, Linear)
        pulls = _pulls(training, predictor) if held.any() else np.zeros(len(signs))
        return predictor, predictor.weights[:, 0], pulls

    return [with_signs(partial(solve, k), signs) for k in range(len(settings))]


def _pulls(training: Training, predictor: Linear) -> Floats:
    weights = predictor.weights * training.scaling.scale[:, None]
    of_rows = partial(_of_rows, replace(predictor, weights=weights), training.n_classes)
    if training.folds.streamed:
        return training.map_merge(of_rows)
    return of_rows(training.Z, training.y)


def _of_rows(standardised: Linear, n_classes: int, Z: Floats, y: Array) -> Floats:
    scores = standardised.intercept + Z @ standardised.weights
    return np.asarray((y - linked(scores, standardised.link, n_classes)[:, -1]) @ Z)
