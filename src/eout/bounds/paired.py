"""Finite-sample tests on paired observations."""

from collections.abc import Sequence

import numpy as np

from eout.bounds.binomial import at_least


def sign_p_value(wins: int, losses: int) -> float:
    """One-sided exact p-value against "a win is no likelier than a loss".

    >>> sign_p_value(5, 0), sign_p_value(0, 0)
    (0.03125, 1.0)
    """
    return float(at_least(wins, wins + losses, 0.5))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment: calling all at or below delta significant errs with chance <= delta.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return [float(p) for p in adjusted]
