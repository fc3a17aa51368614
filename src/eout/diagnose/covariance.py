"""The covariance of a linear model's weights, and which contrasts the rows can estimate at all."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Bools, Floats
from eout.diagnose.information import Information

# An eigenvalue below this share of the largest belongs to columns that are collinear.
COLLINEAR = 1e-11
# A weight is on its way to infinity if its variance is this many times what it would be for rows
# that nothing predicts, and also this large for a step of one standard deviation.
RUNAWAY_RATIO, RUNAWAY_VARIANCE = 1e4, 1.0


@dataclass(frozen=True)
class Covariance:
    """`matrix` is for the weights of columns that were divided by `spread`, and `plain` is the
    inverse of their Gram matrix, whose `null` space no row sees. `freedom` is that of Student's t,
    and None for the normal distribution."""

    matrix: Floats
    model_based: Floats
    plain: Floats
    null: Floats
    spread: Floats
    freedom: float | None

    @classmethod
    def of(cls, seen: Information, scaled: Bools, held: Bools, alpha: float, times: float) -> Self:
        """The penalty `alpha` is on the weights of flags as they are, and of `scaled` columns once
        standardised. `held` weights are fixed. Each row stands for `times` rows.

        It is the inverse of the Hessian plus the penalty: for an amount times the residual
        variance, and for groups as the bread of the cluster-robust sandwich.
        """
        n, free = seen.rows * times, ~np.append(held, False)
        spread = np.sqrt(seen.gram.diagonal() / seen.rows)
        spread[spread == 0] = 1
        outputs = len(seen.hessian) // len(spread)
        unit, every = free / spread, np.tile(free / spread, outputs)
        values, vectors = np.linalg.eigh(times * seen.gram * unit * unit[:, None])
        real = values > COLLINEAR * values[-1]
        plain = (vectors[:, real] / values[real]) @ vectors[:, real].T

        prior = np.tile(alpha * np.append(np.where(scaled, 1, unit[:-1] ** 2), 0), outputs)
        curvature = times * seen.hessian * every * every[:, None]
        # Only the directions that change some probability, or that the penalty pins, are inverted.
        classes = np.linalg.eigh(np.eye(outputs) - (outputs > 1) / outputs)[1][:, outputs > 1 :]
        basis = np.kron(classes, np.eye(len(unit))[:, free] if alpha else vectors[:, real])
        sizes, axes = np.linalg.eigh(basis.T @ (curvature + np.diag(prior)) @ basis)
        axes = basis @ axes
        bread = (axes / np.maximum(sizes, 1e-15 * n)) @ axes.T
        used = float(np.vdot(bread, curvature)) if alpha else basis.shape[1]

        left = max(n - used, 0.0)
        noise = 1.0 if len(seen.counts) else 2 * times * seen.loss / (left or np.nan)
        matrix, freedom = noise * bread, None if len(seen.counts) else left
        if seen.by_group is not None:
            scores, groups = seen.by_group.scores * every, len(seen.by_group.groups)
            small = groups / (groups - 1 or np.nan) * (n - 1) / (left or np.nan)
            meat = small * scores.T @ scores + noise * np.diag(prior)
            matrix, freedom = bread @ meat @ bread, groups - 1
        null = vectors[:, :0] if alpha else vectors[:, ~real]
        return cls(matrix, bread, plain, null, spread, freedom)

    def error(self, outputs: Floats, columns: Floats) -> float:
        """The standard error of the contrast `outputs @ parameters @ columns`."""
        return math.sqrt(max(self._variance(self.matrix, outputs, columns), 0.0))

    def collinear(self, columns: Floats) -> bool:
        own = columns / self.spread
        return bool(np.linalg.norm(own @ self.null) > 1e-5 * np.linalg.norm(own))

    def runs_away(self, outputs: Floats, columns: Floats, shares: Floats) -> bool:
        """For the log-odds between two classes that have these `shares` of the rows."""
        variance, own = self._variance(self.model_based, outputs, columns), columns / self.spread
        least = own @ self.plain @ own * (1 / np.maximum(shares, 1e-300)).sum()
        return bool(variance > max(RUNAWAY_RATIO * least, RUNAWAY_VARIANCE * own @ own))

    def _variance(self, matrix: Floats, outputs: Floats, columns: Floats) -> float:
        contrast = np.kron(outputs, columns / self.spread)
        own = np.flatnonzero(contrast)
        return float(contrast[own] @ matrix[np.ix_(own, own)] @ contrast[own])
