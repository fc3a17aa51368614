"""Exact leave-one-out for a shared covariance, by a rank-one downdate for each row."""

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.gaussian import Basis, regular_whitener
from eout.solvers.ridge_loo import LEAST_SLACK
from eout.stats.moments import Moments


def shared_left_out(
    X: Floats, codes: Ints, moments: Moments, standard: Basis, least_slack: float = LEAST_SLACK
) -> Floats:
    """Each row's class scores (n, K) under the discriminant of the other rows.

    `moments` are those of each class of X, and `standard` is their `standard_basis`. NaN marks a
    row that must be refitted: the only one of its class, or one without which the covariance is
    singular.
    """
    n, sizes = len(X), moments.weight
    _, gaps, basis = standard
    regular = regular_whitener(moments.scatter.sum(axis=0) / n, basis)
    if regular is None:
        return np.full((n, len(sizes)), np.nan)
    # In whitened units the pooled scatter is n I. Without a row at u from the mean of its class
    # it is n I - a u u', and the row is a u from the new mean, where a = size / (size - 1).
    whitener, _ = regular
    means = gaps @ whitener
    u = moments.mean.take(codes, axis=0)
    u = np.subtract(X, u, out=u) @ whitener
    a = (sizes / np.where(sizes > 1, sizes - 1, np.nan))[codes]
    length = np.einsum("ij,ij->i", u, u)
    slack = 1 - a * length / n
    slack[~(slack >= least_slack)] = np.nan
    gain = a / (n * slack)

    def distance(squared: Floats, along: Floats) -> Floats:
        """The new squared distance of a vector d, from |d|^2 and u.d (Sherman and Morrison)."""
        result: Floats = (n - 1) / n * (squared + gain * along**2)
        return result

    own = codes, np.arange(n)
    onto = means @ u.T
    toward = onto[own] - onto
    apart = ((means[:, None] - means) ** 2).sum(axis=2).take(codes, axis=1)
    distances = distance(length + 2 * toward + apart, length + toward)
    distances[own] *= a**2
    # Scores are linear in x once the distance to the mean of the other rows is taken off.
    central = distance(length + 2 * onto[own] + (means**2).sum(axis=1)[codes], length + onto[own])
    scores: Floats = (
        np.log(sizes / (n - 1))[:, None] + ((n / (n - 1)) ** 2 * central - distances) / 2
    )
    scores[own] -= np.log(a)
    return scores.T
