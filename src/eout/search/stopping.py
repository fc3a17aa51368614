"""Finds a growing learner's rounds: several folds grow in step, and stop together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.growth import Growth, Sprout
from eout.model.links import linked
from eout.search.scorer import Scorer

CHECKS = (2, 5, 10, 15, 20, *range(30, 200, 10), *range(200, 1001, 20))
# Growth stops after this many checks in a row that cut the least loss by less than this share.
PATIENCE = 3
WORTHWHILE = 0.001


@dataclass(frozen=True)
class Stopped:
    """The best number of rounds, and each fold's outputs on its validation rows after them."""

    rounds: int
    outputs: Mapping[int, Floats]


def grow_in_step(
    sprout: Sprout, folds: Folds, features: Mapping[int, tuple[int, ...]], scorer: Scorer
) -> Stopped:
    """`features` has those of each fold to grow, and `scorer` those folds' rows, in order."""

    def begin(fold: int) -> Growth:
        training = Training(folds, fold, features[fold])
        return sprout(training, training.validation()[0])

    growths = {fold: begin(fold) for fold in features}
    best, least, bar, waited = None, np.inf, np.inf, 0
    for rounds in CHECKS:
        outputs = {
            fold: linked(growth.advance(rounds), growth.link, folds.n_classes)
            for fold, growth in growths.items()
        }
        loss = float(scorer.losses(np.concatenate(list(outputs.values()))).mean())
        if best is None or loss < least:
            best, least = Stopped(rounds, outputs), loss
        bar, waited = (loss * (1 - WORTHWHILE), 0) if loss < bar else (bar, waited + 1)
        if waited == PATIENCE:
            break
    assert best is not None
    return best
