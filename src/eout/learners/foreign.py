"""Any scikit-learn estimator as a learner. It sees the imputed and standardised matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eout.arrays import Floats
from eout.errors import InputError
from eout.features.training import Training
from eout.learners.learner import Learner, Setting
from eout.learners.work import forest_work
from eout.model.predictors.base import Link, Predictor, offsets


@dataclass(frozen=True)
class Foreign(Predictor):
    """A fitted estimator. It is code and not plain arrays, so no model file can hold it."""

    link: Link
    estimator: Any
    centre: Floats
    scale: Floats
    n_classes: int

    def scores(self, X: Floats) -> Floats:
        Z = offsets(X, self.centre) / self.scale
        if not self.n_classes:
            return np.asarray(self.estimator.predict(Z), float).reshape(len(Z), 1)
        if self.link == "sign":
            return np.asarray(np.eye(self.n_classes)[np.asarray(self.estimator.predict(Z), int)])
        probabilities = np.zeros((len(Z), self.n_classes))
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(Z)
        return probabilities


def foreign(estimator: Any) -> Learner:
    from sklearn.base import BaseEstimator, is_classifier, is_regressor

    known = isinstance(estimator, BaseEstimator)
    if not (known and (is_classifier(estimator) or is_regressor(estimator))):
        raise InputError(
            f"models holds {estimator!r}, which is neither a learner's name nor an instance of "
            "a scikit-learn classifier or regressor."
        )
    return Learner(
        type(estimator).__name__,
        partial(_fit, estimator),
        classifies=is_classifier(estimator),
        regresses=is_regressor(estimator),
        readable=False,
        flexible=True,
        work=forest_work,
        probabilities=is_regressor(estimator) or hasattr(estimator, "predict_proba"),
    )


def _fit(estimator: Any, training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    fresh = seeded(estimator, training.folds.seed)
    fresh.fit(training.Z, training.y)
    hard = training.n_classes and not hasattr(fresh, "predict_proba")
    centre, scale = training.scaling.centre, training.scaling.scale
    return [Foreign("sign" if hard else "identity", fresh, centre, scale, training.n_classes)]


def seeded(estimator: Any, seed: int) -> Any:
    """A copy with every unset `random_state` seeded, so that a call can be repeated."""
    from sklearn.base import clone

    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, int(seed) % 2**32))
