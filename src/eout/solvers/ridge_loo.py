"""Ridge regression with an intercept and row weights, and its exact leave-one-out residuals.

Leaving out row i divides its residual by the slack 1 - h_i, where h_i is its leverage. One
decomposition gives the leverages at every penalty.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from eout.arrays import Floats
from eout.solvers.ridge import Alphas, shrunk
from eout.solvers.spectrum import row_spectrum, spectrum
from eout.stats.moments import BLOCK_ROWS, Moments, centred, joint_moments

# Dividing by a smaller slack would magnify rounding error too much, so such a row is refitted.
LEAST_SLACK = 1e-5
# Moments give coefficients to about eps times the largest variance inflation factor.
_MOST_INFLATION = 1e7


@dataclass(frozen=True)
class RidgeFit:
    """Ridge regression of some rows at every penalty.

    `loadings` is vectors' X'Y, and `y_squares` the diagonal of Y'Y. `left` holds the left singular
    vectors of a wide table. `blurred` marks a fit from the moments of columns so nearly collinear
    that the rows would do better.
    """

    x_mean: Floats
    y_mean: Floats
    values: Floats
    vectors: Floats
    loadings: Floats
    y_squares: Floats
    fit_intercept: bool
    left: Floats | None = None
    blurred: bool = False

    @classmethod
    def from_moments(cls, joint: Moments, p: int, fit_intercept: bool = True) -> Self:
        joint = joint if fit_intercept else joint.about_zero()
        mean, scatter = joint.mean, joint.scatter
        values, vectors = spectrum(scatter[:p, :p])
        loadings = vectors.T @ scatter[:p, p:]
        inflation = scatter.diagonal()[:p] * (vectors**2 @ (1 / values))
        blurred = bool((inflation > _MOST_INFLATION).any())
        squares = scatter.diagonal()[p:]
        return cls(
            mean[:p], mean[p:], values, vectors, loadings, squares, fit_intercept, None, blurred
        )

    @classmethod
    def of(
        cls, X: Floats, Y: Floats, weights: Floats | None = None, fit_intercept: bool = True
    ) -> Self:
        n, p = X.shape
        tall = p + fit_intercept < n
        if tall:
            fit = cls.from_moments(joint_moments(X, Y, weights), p, fit_intercept)
            if not fit.blurred:
                return fit
        (x_mean, X), (y_mean, Y) = (centred(part, weights, fit_intercept) for part in (X, Y))
        if tall:
            X, Y = np.hsplit(np.linalg.qr(np.hstack([X, Y]), mode="r"), [p])
        left, values, vectors = row_spectrum(X)
        loadings = np.sqrt(values)[:, None] * (left.T @ Y)
        squares = np.einsum("ij,ij->j", Y, Y)
        return cls(
            x_mean,
            y_mean,
            values,
            vectors,
            loadings,
            squares,
            fit_intercept,
            None if tall else left,
        )

    def path(self, alphas: Alphas) -> tuple[Floats, Floats]:
        """`coef` (A, p, m) and `intercept` (A, m)."""
        coef = shrunk(self.values, self.vectors, self.loadings, alphas)
        return coef, self.y_mean - self.x_mean @ coef

    def predict(self, X: Floats, alphas: Alphas) -> Floats:
        """Predictions (n, A, m)."""
        coef = shrunk(self.values, self.vectors, self.loadings, alphas)
        predictions: Floats = np.tensordot(X - self.x_mean, coef, (1, 1)) + self.y_mean
        return predictions

    def left_out(
        self,
        X: Floats,
        Y: Floats,
        alphas: Alphas,
        weights: Floats | None = None,
        least_slack: float = LEAST_SLACK,
    ) -> Iterator[tuple[slice, Floats]]:
        """For blocks of the fitted rows, each one's residual (rows, A, m) in a fit without it.

        NaN marks a row that must be refitted. Weights must be positive.
        """
        (n, m), shares = Y.shape, np.ones(len(Y)) if weights is None else weights
        inverses = 1 / (self.values[:, None] + np.asarray(alphas))
        scaled = (inverses[:, :, None] * self.loadings[:, None, :]).reshape(-1, len(alphas) * m)
        if self.left is not None and len(self.values) + self.fit_intercept == n:
            # The columns can fit every row, so residual and slack share the factor alpha.
            # Cancelling it keeps the formula exact down to alpha = 0.
            residuals = (self.left @ (scaled / np.sqrt(self.values)[:, None])).reshape(n, -1, m)
            slack = self.left**2 @ inverses
            slack[slack < LEAST_SLACK**2 * slack.max(axis=0)] = np.nan
            residuals /= (slack * np.sqrt(shares)[:, None])[:, :, None]
            yield slice(0, n), residuals
            return
        unexplained = 1 - self.fit_intercept * shares / shares.sum()
        for rows in _blocks(n):
            rotated = (X[rows] - self.x_mean) @ self.vectors
            residuals = (rotated @ scaled).reshape(len(rotated), -1, m)
            np.subtract((Y[rows] - self.y_mean)[:, None, :], residuals, out=residuals)
            slack = np.square(rotated, out=rotated) @ inverses
            if weights is not None:
                slack *= weights[rows, None]
            np.subtract(unexplained[rows, None], slack, out=slack)
            slack[slack < least_slack] = np.nan
            residuals /= slack[:, :, None]
            yield rows, residuals

    def every_left_out(
        self, X: Floats, Y: Floats, alphas: Alphas, weights: Floats | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """As `left_out`, with the rows that it cannot do refitted."""
        for rows, residuals in self.left_out(X, Y, alphas, weights):
            for at in np.flatnonzero(np.isnan(residuals.sum(axis=(1, 2)))):
                row = rows.start + at
                others = np.ones(len(X)) if weights is None else weights.copy()
                others[row] = 0
                fit = self.of(X, Y, others, self.fit_intercept)
                residuals[at] = Y[row] - fit.predict(X[row, None], alphas)[0]
            yield rows, residuals


def _blocks(n: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, n, BLOCK_ROWS))
