"""The Brier score: the mean squared error of the probabilities."""

import numpy as np

from eout.measures.evidence import BoundedMean, Evidence
from eout.measures.measure import Measure
from eout.measures.outcomes import Outcomes


class Brier(Measure):
    """It runs from 0 to 1 where there is a positive class. Without one, the squares are added
    over all the classes, and it runs from 0 to 2."""

    name = "brier"
    title = "Brier score"
    needs = "probabilities"

    def evidence(self, outcomes: Outcomes) -> Evidence:
        if outcomes.scores is not None:
            squares = np.square(outcomes.scores.clip(0, 1) - outcomes.is_positive)
            return BoundedMean(outcomes.draws.means(squares), 1.0)
        assert outcomes.probabilities is not None
        squares = np.square(outcomes.probabilities).sum(axis=1) - 2 * outcomes.chance_of_truth + 1
        return BoundedMean(outcomes.draws.means(squares.clip(0, 2)), 2.0)
