"""AUC: the chance that a random positive row gets a higher score than a random negative one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eout.arrays import Bools, Floats
from eout.measures.draws import Draws
from eout.measures.evidence import BoundedMean, Evidence, Side
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Auc(Measure):
    name = "auc"
    title = "AUC"
    needs = "scores"
    higher_is_better = True
    needs_positive = True
    undefined = "the test rows are all of one class"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        assert outcomes.scores is not None
        return Ranking(outcomes.scores, outcomes.is_positive, outcomes.draws)


def dealt_shares(positives: Floats, negatives: Floats) -> Floats:
    """Deal the rows of the larger class in turn among those of the smaller. Each of those gets
    its share of rightly ordered pairs, where a tie counts half.

    >>> dealt_shares(np.array([0.9, 0.5]), np.array([0.1, 0.5, 0.95, 0.2]))
    array([0.5 , 0.75])
    """
    turns, m = np.arange(max(len(positives), len(negatives))), min(len(positives), len(negatives))
    high, low = positives[turns % len(positives)], negatives[turns % len(negatives)]
    return np.bincount(turns % m, (high > low) + 0.5 * (high == low)) / np.bincount(turns % m)


@dataclass(frozen=True)
class Ranking:
    """The observed value is the ordinary AUC. The limit is Gaffke's on dealt shares, which use no
    row twice and so are independent, each with the true AUC as its mean.

    The rows are dealt in a seeded random order, which does not depend on their order in the file.
    With groups, one random row of each group is dealt.
    """

    scores: Floats
    positive: Bools
    draws: Draws
    method = "gaffke_dealt_pairs"

    @property
    def n(self) -> int:
        return self.draws.n

    def observed(self) -> float | None:
        return self._area

    def limit(self, delta: float, side: Side) -> float:
        limit, area = self._shares.limit(delta, side), self._area
        # Chance in the dealing must not put a limit on the wrong side of the observed value.
        return limit if area is None else (max if side == "upper" else min)(limit, area)

    @cached_property
    def _area(self) -> float | None:
        if self.positive.all() or not self.positive.any():
            return None
        place, weights = np.unique(self.scores, return_inverse=True)[1], self.draws.weights
        high, low = (np.bincount(place, weights * own) for own in (self.positive, ~self.positive))
        # The weights of groups can round a perfect ranking to just above 1.
        return min(float(high @ (np.cumsum(low) - low / 2) / (high.sum() * low.sum())), 1.0)

    @cached_property
    def _shares(self) -> BoundedMean:
        rows = self.draws.one_row_each(self.scores)
        scores, positive = self.scores[rows], self.positive[rows]
        high, low = np.sort(scores[positive]), np.sort(scores[~positive])
        if not (len(high) and len(low)):
            return BoundedMean(np.empty(0), 1.0)
        rng = self.draws.random(np.searchsorted(low, high))
        return BoundedMean(dealt_shares(rng.permutation(high), rng.permutation(low)), 1.0)
