"""The scores of quadratic discriminant analysis."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eout.arrays import Floats
from eout.model.predictors.base import Link, Predictor, offsets


@dataclass(frozen=True)
class Quadratic(Predictor):
    """A Gaussian for each class: `offsets[k] - |(X - centre - means[k]) @ whiteners[k]|^2 / 2`."""

    kind = "quadratic"

    link: Link
    centre: Annotated[Floats, "p"]
    means: Annotated[Floats, "mp"]
    whiteners: Annotated[Floats, "mpr"]
    offsets: Annotated[Floats, "m"]

    def scores(self, X: Floats) -> Floats:
        gaps = offsets(X, self.centre)
        classes = zip(self.means, self.whiteners, strict=True)
        distances = [np.square((gaps - mean) @ whitener).sum(axis=1) for mean, whitener in classes]
        return np.asarray(self.offsets - np.column_stack(distances) / 2)
