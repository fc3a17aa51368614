"""From a predictor's scores to its outputs: numbers, or each class's probability."""

import numpy as np

from eout.arrays import Floats
from eout.model.predictors import Link, Predictor

# Least squares can give a class a probability of 0 or less, and no model should be that sure.
LEAST_PROBABILITY = 1e-4
# The logarithm of a predicted amount is held within this, so that the amount and its square fit.
LARGEST_LOG = 300.0
LARGEST_SCORE = 1e300


def outputs(predictor: Predictor, X: Floats, n_classes: int) -> Floats:
    """(rows, 1) numbers, or (rows, classes) probabilities: all 0 or 1 under the `sign` link."""
    return linked(predictor.scores(X), predictor.link, n_classes)


def linked(scores: Floats, link: Link, n_classes: int) -> Floats:
    """The outputs that these scores stand for."""
    if not n_classes:
        return np.exp(scores.clip(-LARGEST_LOG, LARGEST_LOG)) if link == "log" else scores
    if link == "identity":
        return _normalised(np.maximum(scores, LEAST_PROBABILITY))
    if scores.shape[1] < n_classes:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    if link == "sign":
        return np.asarray(np.eye(n_classes)[scores.argmax(axis=1)])
    # A cell near the largest float can make a score infinite, which still means certainty.
    scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    return _normalised(np.exp(scores - scores.max(axis=1, keepdims=True)))


def sharpened(probabilities: Floats, power: float) -> Floats:
    """Probabilities made more extreme (`power` above 1) or less extreme (below 1).

    >>> sharpened(np.array([[0.25, 0.75]]), 2)
    array([[0.1, 0.9]])
    """
    return probabilities if power == 1 else _normalised(probabilities**power)


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
