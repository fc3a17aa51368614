"""What flagging at every threshold would have done: the numbers behind ROC, gains and the like.

All of them are estimates. Each draw counts once, so the rows of a group share one weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Curve:
    """The weight of the positive rows (`hits`) and of the others (`alarms`) whose score reaches
    each threshold. The thresholds fall, and the first one flags nothing.

    >>> curve = Curve.of(np.array([0.1, 0.4, 0.4, 0.9]), np.array([0, 1, 0, 1]) > 0, np.ones(4))
    >>> curve.auc, curve.recall.tolist()
    (0.875, [0.0, 0.5, 1.0, 1.0])
    """

    thresholds: Floats
    hits: Floats
    alarms: Floats

    @classmethod
    def of(cls, scores: Floats, positive: Bools, weights: Floats) -> Self:
        negated, place = np.unique(-scores, return_inverse=True)
        hits, alarms = (
            np.append(0.0, np.cumsum(np.bincount(place, weights * own)))
            for own in (positive, ~positive)
        )
        return cls(np.append(np.inf, -negated), hits, alarms)

    def places(self, thresholds: Floats) -> Ints:
        """Where on the curve flagging at each of these thresholds lies."""
        return np.searchsorted(-self.thresholds[1:], -thresholds, side="right")

    @property
    def total(self) -> float:
        return float(self.hits[-1] + self.alarms[-1])

    @property
    def prevalence(self) -> float:
        return float(self.hits[-1]) / self.total

    @property
    def recall(self) -> Floats:
        return _share(self.hits, self.hits[-1])

    @property
    def false_positive_rate(self) -> Floats:
        return _share(self.alarms, self.alarms[-1])

    @property
    def flagged(self) -> Floats:
        return (self.hits + self.alarms) / self.total

    @property
    def precision(self) -> Floats:
        """NaN where nothing is flagged."""
        return _share(self.hits, self.hits + self.alarms)

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.recall, self.false_positive_rate))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:])

    @property
    def separation(self) -> Floats:
        """The gap between the two classes' score distributions. Its maximum is the
        Kolmogorov-Smirnov statistic."""
        return np.abs(self.recall - self.false_positive_rate)

    def gain(self, share: float) -> float:
        """The recall among the top `share` of rows, with ties broken at random."""
        return float(np.interp(share, self.flagged, self.recall))

    def net_benefit(self, thresholds: Floats) -> Floats:
        """True positives per row, less false positives weighted by the odds of the threshold
        (Vickers and Elkin's decision curve). The scores must be probabilities."""
        at, odds = self.places(thresholds), thresholds / (1 - thresholds)
        return (self.hits[at] - odds * self.alarms[at]) / self.total


def _share(part: Floats, whole: Floats | float) -> Floats:
    return np.asarray(part / np.where(np.greater(whole, 0), whole, np.nan))
