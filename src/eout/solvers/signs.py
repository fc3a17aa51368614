"""Minimises a convex loss over weights of which some must have a given sign."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from eout.arrays import Bools, Floats, Ints

Fit = TypeVar("Fit")
# A pull below this share of the largest is rounding.
NOISE = 1e-9
MOST_ROUNDS = 50


def with_signs(solve: Callable[[Bools], tuple[Fit, Floats, Floats]], signs: Ints) -> Fit:
    """The best fit in which `signs * weights >= 0`, by block principal pivoting (Júdice and Pires).

    `solve(held)` gives the best fit whose `held` weights are exactly 0, then its weights, and then
    their pulls: minus the gradient of the loss. Each round holds the weights that have the wrong
    sign, and frees those that are pulled the right way.

    >>> best = np.array([2.0, -1.0, -3.0])
    >>> solve = lambda held: (np.where(held, 0, best),) * 2 + (np.where(held, best, 0),)
    >>> with_signs(solve, np.array([1, 1, 0]))
    array([ 2.,  0., -3.])
    """
    held, seen, rounds = np.zeros(len(signs), bool), set(), 0
    singly = False
    while True:
        fit, weights, pulls = solve(held)
        changes = signs * weights < 0
        # Once weights are only ever held, the rounds must end with every sign right.
        if (rounds := rounds + 1) < MOST_ROUNDS:
            changes |= held & (signs * pulls > NOISE * np.abs(pulls).max())
        if not changes.any():
            return fit
        # Changing many at once can cycle. Changing only the last cannot (Murty's rule).
        singly = singly or held.tobytes() in seen
        seen.add(held.tobytes())
        if singly:
            changes[: np.flatnonzero(changes)[-1]] = False
        held = held ^ changes
