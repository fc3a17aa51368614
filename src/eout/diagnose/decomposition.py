"""Bias and variance, from what several models say about rows that they did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.diagnose.resampling import Replicate, Resampler


@dataclass(frozen=True)
class BiasVariance:
    """The mean `error` of `rounds` models, each trained on about `rows` rows, in parts.

    `bias` is the error of their consensus (their mean, or their majority vote), and includes the
    noise in the target. `variance` is how much they differ from the consensus. Always
    `error = bias + harmful - helpful`. Under squared error all variance is harmful. Under 0/1 loss
    (Domingos's decomposition) it is `helpful` where a model is right and the consensus is wrong.
    """

    loss: Literal["zero_one", "squared_error"]
    error: float
    bias: float
    variance: float
    harmful: float
    helpful: float
    rounds: int
    rows: int


def decompose(
    trials: Sequence[Replicate], y: Array, n_classes: int, resampler: Resampler
) -> BiasVariance | None:
    """None if no row was validated by two models."""
    if not trials:
        return None
    at = np.concatenate([trial.places for trial in trials])
    predicted = np.concatenate([trial.predicted for trial in trials])
    counts = np.bincount(at, minlength=len(resampler.pool))
    places = np.flatnonzero(counts > 1)
    if not len(places):
        return None
    kept = counts[at] > 1
    at, predicted = np.searchsorted(places, at[kept]), predicted[kept]
    truth, counts = y[resampler.pool[places]], counts[places]
    if n_classes:
        parts = _zero_one(at, predicted, truth, counts, n_classes)
    else:
        parts = _squared(at, predicted, truth, counts)
    error, variance, harmful, helpful = (resampler.mean([places], [part]) for part in parts)
    if not n_classes:
        # The unbiased variance of a few models can exceed their error by chance.
        variance = harmful = min(variance, error)
    return BiasVariance(
        "zero_one" if n_classes else "squared_error",
        error,
        max(error - harmful + helpful, 0.0),
        variance,
        harmful,
        helpful,
        len(trials),
        round(float(np.mean([trial.rows for trial in trials]))),
    )


def _squared(at: Ints, predicted: Floats, truth: Floats, counts: Ints) -> tuple[Array, ...]:
    misses = (predicted - truth[at]).clip(-1e150, 1e150)
    consensus = np.bincount(at, misses) / counts
    variance = np.bincount(at, np.square(misses - consensus[at])) / (counts - 1)
    return np.bincount(at, np.square(misses)) / counts, variance, variance, np.zeros(len(truth))


def _zero_one(
    at: Ints, predicted: Ints, truth: Ints, counts: Ints, n_classes: int
) -> tuple[Array, ...]:
    votes = np.bincount(at * n_classes + predicted, minlength=len(truth) * n_classes)
    shares = votes.reshape(len(truth), n_classes) / counts[:, None]
    right, most = shares[np.arange(len(truth)), truth], shares.max(axis=1)
    # Where classes tie for the consensus, each is it for an equal part.
    unbiased = (right == most) / (shares == most[:, None]).sum(axis=1)
    return 1 - right, 1 - most, unbiased * (1 - most), (1 - unbiased) * right
