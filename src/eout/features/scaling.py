"""Mean imputation and standardisation, learned from training rows alone.

Both are linear in the fixed basis, so they apply to moments as well as to rows: an imputed column
is its filled column plus `shift` times its missing flag. Leading axes are folds.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Floats, Ints
from eout.features.basis import Layout
from eout.stats.moments import Moments


@dataclass(frozen=True)
class Scaling:
    """`z = (x + shift * x[flag] - centre) / scale`, which has mean 0 on the training rows.

    A missing cell takes the mean, unless `fill`, the `x` of such a cell, is given. It then takes
    `fill + shift`, which can be a median or any other value.
    """

    flag: Ints
    shift: Floats
    centre: Floats
    scale: Floats
    fill: Floats | None = None

    @classmethod
    def of_moments(cls, moments: Moments, layout: Layout) -> Self:
        own = np.arange(len(layout.flag))
        scatter = moments.scatter / np.maximum(moments.weight, 1)[..., None, None]
        variance = scatter[..., own, own]
        return cls._of(layout, moments.mean[..., own], variance, scatter[..., own, layout.flag])

    @classmethod
    def of_rows(cls, X: Floats, layout: Layout) -> Self:
        """The same without a matrix of moments, which a wide table cannot afford."""
        centred = X - X[0]
        mean = centred.mean(axis=0)
        centred -= mean
        variance = np.einsum("ij,ij->j", centred, centred) / len(X)
        with_flag, holed = np.zeros_like(mean), np.flatnonzero(layout.flag >= 0)
        with_flag[holed] = (centred[:, holed] * centred[:, layout.flag[holed]]).mean(axis=0)
        return cls._of(layout, X[0] + mean, variance, with_flag)

    @classmethod
    def _of(cls, layout: Layout, mean: Floats, variance: Floats, with_flag: Floats) -> Self:
        absent = np.where(layout.flag >= 0, mean[..., layout.flag], 0.0)
        spread = absent * (1 - absent)
        # Regressing the filled column on its flag gives the gap between fill and observed mean.
        shift = np.divide(-with_flag, spread, out=np.zeros_like(mean), where=spread > 0)
        imputed = variance - shift**2 * spread
        varies = layout.scaled & (imputed > 1e-12 * variance)
        return cls(layout.flag, shift, mean + shift * absent, np.sqrt(np.where(varies, imputed, 1)))

    @classmethod
    def stack(cls, folds: list["Scaling"]) -> Self:
        arrays = [[getattr(one, name) for one in folds] for name in ("shift", "centre", "scale")]
        return cls(folds[0].flag, *map(np.array, arrays))

    def __getitem__(self, folds: int | slice) -> "Scaling":
        arrays = self.shift[folds], self.centre[folds], self.scale[folds]
        return Scaling(self.flag, *arrays, self.fill)

    def imputed(self, X: Floats) -> Floats:
        """Rows in the user's units, with their missing cells filled."""
        holed = np.flatnonzero(self.flag >= 0)
        if not len(holed):
            return X
        if self.fill is not None:
            return np.asarray(X + X.take(self.flag, axis=1) * self.shift)
        X = X.copy()
        X[:, holed] = np.where(X[:, self.flag[holed]] == 1, self.centre[holed], X[:, holed])
        return X

    def rows(self, X: Floats) -> Floats:
        """Standardised rows."""
        Z = self.imputed(X) - self.centre
        Z /= self.scale
        return Z

    def moments(self, moments: Moments) -> Moments:
        """The moments of the standardised rows. Columns past the last scaled one, such as a
        target, stay as they are."""
        own = slice(len(self.flag))
        mean, scatter = moments.mean.copy(), moments.scatter.copy()
        holed = np.flatnonzero(self.flag >= 0)
        if len(holed):
            flag, shift = self.flag[holed], self.shift[..., holed]
            mean[..., holed] += shift * mean[..., flag]
            scatter[..., holed, :] += shift[..., :, None] * scatter[..., flag, :]
            scatter[..., :, holed] += shift[..., None, :] * scatter[..., :, flag]
        mean[..., own] = (mean[..., own] - self.centre) / self.scale
        scatter[..., own, :] /= self.scale[..., :, None]
        scatter[..., :, own] /= self.scale[..., None, :]
        return Moments(moments.weight, mean, scatter)
