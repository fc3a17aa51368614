"""Each class's count, mean and variance of every column, leaving out missing cells."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eout.arrays import Array, Floats
from eout.features.basis import Layout
from eout.features.folds import Folds
from eout.features.scaling import Scaling
from eout.solvers.naive_bayes import Tallies


@dataclass(frozen=True)
class ClassColumns:
    """Of standardised columns. `sizes` is (..., class); the others are (..., class, column)."""

    sizes: Floats
    counts: Floats
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, tallies: list[Tallies], scaling: Scaling) -> "ClassColumns":
        """From the unscaled tallies of each fold."""
        sizes, counts, means, variances = (
            np.array([getattr(one, name) for one in tallies])
            for name in ("sizes", "counts", "means", "variances")
        )
        centre, scale = scaling.centre[..., None, :], scaling.scale[..., None, :]
        if scaling.fill is not None:
            # The tallies count `fill` in the missing cells, each of which now moves by `shift`.
            absent, shift = means[..., scaling.flag], scaling.shift[..., None, :]
            gain = shift * absent * (shift * (1 - absent) + 2 * (scaling.fill - means))
            means, variances = means + shift * absent, np.maximum(variances + gain, 0)
        return cls(sizes, counts, (means - centre) * (counts > 0) / scale, variances / scale**2)

    @classmethod
    def by_fold(cls, folds: Folds, weights: Floats | None = None) -> "ClassColumns":
        sides = folds.weighted_summaries(partial(tally, folds.n_classes, folds.layout), weights)
        return cls.of(sides.training, folds.scaling)


def tally(
    n_classes: int, layout: Layout, X: Floats, y: Array, weights: Floats | None = None
) -> Tallies:
    """Of rows in the fixed basis. A level's 0/1 column counts as a number, its mean a share."""
    if (layout.flag >= 0).any():
        X = layout.with_gaps(X.copy())
    return Tallies.of(X, np.empty((len(y), 0), int), (), y, n_classes, weights)
