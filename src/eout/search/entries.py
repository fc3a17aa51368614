"""A contender for the model: a learner, and a rule for which features it gets."""

from collections.abc import Sequence
from dataclasses import dataclass

from eout.arrays import Floats
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.refit import fit
from eout.model.links import linked, outputs
from eout.search.ranking import Ranker


@dataclass(frozen=True)
class Top:
    """The `count` best features, ranked afresh wherever a model is trained."""

    ranker: Ranker
    count: int

    def of(self, ranking: Sequence[int], keep: Sequence[int]) -> tuple[int, ...]:
        return tuple(sorted([*keep, *(j for j in ranking if j not in keep)][: self.count]))


@dataclass(frozen=True)
class Entry:
    learner: Learner
    features: tuple[int, ...] | Top

    @property
    def count(self) -> int:
        return self.features.count if isinstance(self.features, Top) else len(self.features)


def predict_fold(
    learner: Learner,
    folds: Folds,
    fold: int,
    features: tuple[int, ...],
    settings: Sequence[Setting],
) -> list[Floats]:
    """For each setting, the outputs on a fold's validation rows of a model trained on the rest."""
    training = Training(folds, fold, features)
    X, _ = training.validation()
    if learner.sprout is not None and features:
        growth = learner.sprout(training, X)
        scores = [growth.advance(int(setting["rounds"])) for setting in settings]
        return [linked(own, growth.link, folds.n_classes) for own in scores]
    return [outputs(one, X, folds.n_classes) for one in fit(learner, training, settings)]
