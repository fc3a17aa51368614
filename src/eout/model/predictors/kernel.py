"""Scores from a row's similarity to some training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eout.arrays import Floats
from eout.model.predictors.base import Link, Predictor, offsets
from eout.results import Finding
from eout.text import counted


@dataclass(frozen=True)
class Kernel(Predictor):
    """`intercept + exp(-gamma |z - landmarks|^2) @ weights`, with `z = (X - centre) / scale`
    held within `reach` of 0. The landmarks are standardised training rows."""

    kind = "kernel"

    link: Link
    intercept: Annotated[Floats, "m"]
    centre: Annotated[Floats, "p"]
    scale: Annotated[Floats, "p", "positive"]
    reach: Annotated[float, "", "positive"]
    gamma: Annotated[float, "", "positive"]
    landmarks: Annotated[Floats, "np"]
    weights: Annotated[Floats, "nm"]

    def scores(self, X: Floats) -> Floats:
        Z = (offsets(X, self.centre) / self.scale).clip(-self.reach, self.reach)
        similarity = np.exp(-self.gamma * squared_distances(Z, self.landmarks))
        return np.asarray(self.intercept + similarity @ self.weights)

    def findings(self) -> Iterator[Finding]:
        message = (
            f"The kernel model's file holds {counted(len(self.landmarks), 'row')} of your table, "
            "and weights that can give away their targets. Guard it as you do the data, or fit "
            "with --models readable,boosted."
        )
        yield Finding("rows_in_model", None, message)


def squared_distances(rows: Floats, landmarks: Floats) -> Floats:
    distances = rows @ (-2 * landmarks.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", landmarks, landmarks)
    return np.maximum(distances, 0, out=distances)
