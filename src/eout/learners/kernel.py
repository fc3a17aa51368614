"""Kernel ridge regression with a Gaussian kernel; for classes, on their 0/1 indicators."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.work import FitSize
from eout.model.predictors import Predictor
from eout.model.predictors.kernel import Kernel, squared_distances

EXACT_ROWS = 1000
LANDMARKS = 500
ROWS_AT_ONCE = 1024
# A cell further out than this many standard deviations would be far from every landmark.
REACH = 5.0


def settings(folds: Folds) -> Sequence[Setting]:
    """`width` is the kernel's squared range, as a multiple of the rows' total variance."""
    return [
        {"width": width, "alpha": alpha}
        for width in (4.0, 1.0, 0.3)
        for alpha in (3.0, 0.3, 0.03, 0.003)
    ]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    Z, y = training.Z.clip(-REACH, REACH), training.y
    Y = np.eye(training.n_classes)[y] if training.n_classes else y[:, None]
    mean = Y.mean(axis=0)
    # Above EXACT_ROWS, Nystroem's method: only some evenly spaced rows carry weights.
    chosen = np.linspace(0, len(Z) - 1, len(Z) if len(Z) <= EXACT_ROWS else LANDMARKS).astype(int)
    landmarks = Z[chosen]
    between, spread = squared_distances(landmarks, landmarks), float(Z.var(axis=0).sum()) or 1.0
    centre, scale = training.scaling.centre, training.scaling.scale
    predictors: list[Predictor] = []
    for width, alike in groupby(settings, key=lambda setting: setting["width"]):
        gamma = 1 / (width * spread)
        among_landmarks = np.exp(-gamma * between)
        if len(chosen) == len(Z):
            matrix, right, penalty = among_landmarks, Y - mean, np.eye(len(Z))
        else:
            matrix, right = _normal_equations(Z, Y - mean, landmarks, gamma)
            penalty = among_landmarks
        for setting in alike:
            weights = _solve(matrix + setting["alpha"] * penalty, right)
            predictors.append(
                Kernel("identity", mean, centre, scale, REACH, gamma, landmarks, weights)
            )
    return predictors


def _normal_equations(
    Z: Floats, Y: Floats, landmarks: Floats, gamma: float
) -> tuple[Floats, Floats]:
    """K'K and K'Y for the rows' similarities K to the landmarks, which are never all in memory."""
    matrix, right = np.zeros((len(landmarks),) * 2), np.zeros((len(landmarks), Y.shape[1]))
    for first in range(0, len(Z), ROWS_AT_ONCE):
        similarity = squared_distances(Z[first : first + ROWS_AT_ONCE], landmarks)
        np.exp(np.multiply(similarity, -gamma, out=similarity), out=similarity)
        matrix += similarity.T @ similarity
        right += similarity.T @ Y[first : first + ROWS_AT_ONCE]
    # Repeated landmarks would make the system singular.
    return matrix + 1e-10 * matrix.diagonal().max() * np.eye(len(matrix)), right


def _solve(matrix: Floats, right: Floats) -> Floats:
    from scipy.linalg import cho_factor, cho_solve

    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, right, check_finite=False))


def _work(size: FitSize) -> float:
    landmarks = size.rows if size.rows <= EXACT_ROWS else LANDMARKS
    return 1 + size.rows * landmarks * (2e-5 + size.width * 1e-7)


KERNEL = Learner(
    "kernel",
    fit,
    settings,
    readable=False,
    sharpening=True,
    most_columns=2500,
    title="kernel ridge",
    flexible=True,
    work=_work,
    row_memory=LANDMARKS,
)
