"""A scorecard's scale, and the rule that gives each row's score beside its prediction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eout.arrays import Array, Floats
from eout.model.rules import Rule

ANCHOR_SCORE, ANCHOR_ODDS, DOUBLING = 600, 50, 20
# A probability is raised to this before its logarithm is taken.
LOG_FLOOR = 1e-300


def exactly(value: float) -> float:
    """The nearest multiple of 2**-40. Sums of such numbers are exact in any order, so rows of
    equal score get the very same probability, in NumPy and in any database."""
    return round(value * 2**40) / 2**40


# The log-odds that one point is worth.
POINT = exactly(math.log(2) / DOUBLING)


def log_odds(score: int) -> float:
    """Of the positive class.

    >>> [round(math.exp(-log_odds(score))) for score in (580, 600, 620)]
    [25, 50, 100]
    """
    return (ANCHOR_SCORE - score) * POINT - exactly(math.log(ANCHOR_ODDS))


@dataclass(frozen=True)
class WithPoints(Rule):
    """The answers of `base`, and the score that gives the `positive` class its probability.

    >>> from eout.model.rules import LeastCost
    >>> WithPoints(LeastCost(), 1).columns(np.array([[50 / 51, 1 / 51], [100 / 101, 1 / 101]]))
    {'points': array([600, 620])}
    """

    base: Rule
    positive: int

    def decide(self, outputs: Floats) -> Array:
        return self.base.decide(outputs)

    def columns(self, outputs: Floats) -> Mapping[str, Array]:
        logs = np.log(np.maximum(outputs, LOG_FLOOR))
        against = logs[:, 1 - self.positive] - logs[:, self.positive]
        points = ((against + log_odds(0)) / POINT).round().astype(np.int64)
        return {**self.base.columns(outputs), "points": points}

    def note(self, classes: Sequence[str]) -> str:
        return f"{self.base.note(classes)} points is the row's score on the card.".strip()
