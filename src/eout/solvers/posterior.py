"""The Gaussian posterior around a linear fit: exact for ridge, Laplace's for logistic regression.

The prior is flat on the intercept and Gaussian on the coefficients, as the penalty implies. A row
of weight w counts as w rows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import helmert
from scipy.special import expit, ndtr, ndtri

from eout.arrays import Bools, Floats
from eout.errors import InputError
from eout.solvers.logistic import Design, embed, restrict
from eout.solvers.ridge_loo import RidgeFit
from eout.solvers.softmax import hessian, probabilities
from eout.solvers.spectrum import RANK_TOLERANCE

# With more than two classes, the posterior is averaged over 2^12 fixed quasi-random points.
_LOG2_POINTS = 12
_CELLS_AT_ONCE = 2**18


class NoPosterior(InputError, AttributeError):
    """This fit has no Gaussian posterior. As an AttributeError, it keeps `hasattr` working."""


def _undetermined() -> NoPosterior:
    return NoPosterior(
        "With alpha=0 the rows do not determine every coefficient, because some columns are "
        "constant or collinear. Leave those out, or give an alpha above 0."
    )


@dataclass(frozen=True)
class RidgePosterior:
    """Given the noise variance s^2, the coefficients have covariance s^2 (X'X + alpha I)^-1.

    `values` and `vectors` are the spectrum of X'X, and `squares` each target's residual sum of
    squares. Directions outside `vectors` were never seen, and keep the prior's variance.
    """

    alpha: float
    x_mean: Floats
    values: Floats
    vectors: Floats
    squares: Floats
    rows: float
    fit_intercept: bool

    @classmethod
    def of(cls, fit: RidgeFit, alpha: float, rows: float) -> Self:
        kept = (alpha / (fit.values + alpha))[:, None]
        explained = np.square(fit.loadings / np.sqrt(fit.values)[:, None])
        # Where the columns can fit every row, the difference below would be rounding alone.
        exact = fit.left is not None and len(fit.values) + fit.fit_intercept == len(fit.left)
        beyond = 0 if exact else np.maximum(fit.y_squares - explained.sum(axis=0), 0)
        squares = beyond + (explained * kept**2).sum(axis=0)
        return cls(alpha, fit.x_mean, fit.values, fit.vectors, squares, rows, fit.fit_intercept)

    def noise(self) -> Floats:
        """Each target's s^2: the residual sum of squares over the residual degrees of freedom."""
        if self._has_unseen and self.alpha == 0:
            raise _undetermined()
        unfitted = self.rows - self.fit_intercept - len(self.values)
        freedom = unfitted + float((self.alpha / (self.values + self.alpha)).sum())
        if freedom <= 0:
            raise NoPosterior(
                f"The rows have a total weight of {self.rows:g}, which leaves nothing to estimate "
                "the noise from. Give more rows, a larger alpha, or weights that count rows."
            )
        return self.squares / freedom

    @property
    def _has_unseen(self) -> bool:
        return len(self.values) < len(self.vectors)

    def covariance(self) -> Floats:
        """(targets, p, p)."""
        noise, root = self.noise(), self.vectors / np.sqrt(self.values + self.alpha)
        inverse = root @ root.T
        if self._has_unseen:
            inverse += _unseen(np.eye(len(root)), self.vectors) / self.alpha
        return np.asarray(noise[:, None, None] * inverse)

    def deviations(self, X: Floats) -> Floats:
        """(rows, targets): the standard deviation of a new target, noise included."""
        noise, gaps = self.noise(), X - self.x_mean
        leverage = np.square(gaps @ self.vectors) @ (1 / (self.values + self.alpha))
        if self._has_unseen:
            leverage += np.square(_unseen(gaps, self.vectors)).sum(axis=1) / self.alpha
        return np.asarray(np.sqrt(np.outer(1 + self.fit_intercept / self.rows + leverage, noise)))


def _unseen(rows: Floats, vectors: Floats) -> Floats:
    """What is left of each row outside the span of these orthonormal vectors."""
    return np.asarray(rows - (rows @ vectors) @ vectors.T)


@dataclass(frozen=True)
class Laplace:
    """The Gaussian whose precision is the Hessian of the penalised log loss at its minimum.

    Only differences between classes can be learned, so it is held for an orthonormal set of F
    `contrasts` (C, F) of the classes that are `present`. `root` (F, d, F d) is a square root of
    the covariance of the parameters of a `Design` with this `centre` and `rotation`.
    """

    alpha: float
    present: Bools
    contrasts: Floats
    root: Floats
    centre: Floats
    rotation: Floats | None

    @classmethod
    def of(
        cls,
        design: Design,
        weights: Floats,
        present: Bools,
        model: tuple[Floats, Floats],
        alpha: float,
    ) -> Self:
        d, p = design.A.shape[1], len(design.centre)
        theta = restrict(design.parameters(*model), present)[:, :d]
        C = len(theta)
        contrasts = helmert(C).T if C > 1 else np.ones((1, 1))
        F, blocks = contrasts.shape[1], hessian(design.A, theta, weights).reshape(C, d, C, d)
        precision = np.einsum("ka,kilj,lb->aibj", contrasts, blocks, contrasts, optimize=True)
        precision = precision.reshape(F * d, F * d) + np.diag(np.tile(design.penalty(alpha), F))
        # With a unit diagonal, the columns' units affect neither the rank nor the accuracy.
        scale = np.sqrt(np.maximum(precision.diagonal(), np.finfo(float).tiny))
        values, vectors = np.linalg.eigh(precision / scale / scale[:, None])
        least = RANK_TOLERANCE * values.max(initial=1)
        if alpha == 0 and (d - design.fit_intercept < p or (values <= least).any()):
            raise _undetermined()
        root = vectors / np.sqrt(np.maximum(values, least)) / scale[:, None]
        return cls(
            alpha, present, contrasts, root.reshape(F, d, F * d), design.centre, design.rotation
        )

    def covariance(self) -> Floats:
        """(C p, C p), in the order of the flattened coefficients of all classes."""
        p = len(self.centre)
        spread = embed(self.contrasts, self.present, absent=0)
        if self.rotation is None:
            slopes = self.root[:, :p]
        else:
            slopes = self.rotation @ self.root[:, : self.rotation.shape[1]]
        root = np.tensordot(spread, slopes, 1).reshape(len(spread) * p, -1)
        covariance: Floats = root @ root.T
        if self.rotation is not None and self.alpha:
            covariance += np.kron(spread @ spread.T, _unseen(np.eye(p), self.rotation) / self.alpha)
        return covariance

    def probabilities(self, X: Floats, scores: Floats) -> Floats:
        """(rows, classes): the mean probabilities, given the mode's `scores` (rows, C) of X."""
        means = restrict(scores.T, self.present).T
        averaged = np.zeros((len(X), len(self.present)))
        normal = None if means.shape[1] == 1 else _normal_points(self.contrasts.shape[1])
        step = max(_CELLS_AT_ONCE // max(len(self.root) * self.root.shape[2], 256), 1)
        for rows in (slice(first, first + step) for first in range(0, len(X), step)):
            covariances = self._score_covariances(X[rows])
            if normal is None:
                deviations = np.sqrt(covariances[:, 0, 0])
                found = [mean_logistic(sign * means[rows, 0], deviations) for sign in (-1, 1)]
                averaged[rows, self.present] = np.column_stack(found)
                continue
            values, vectors = np.linalg.eigh(covariances)
            # The symmetric root, unlike the eigenvectors, changes smoothly with the row.
            roots = self.contrasts @ (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.mT
            averaged[rows, self.present] = [
                probabilities(mean[:, None] + root @ normal).mean(axis=1)
                for mean, root in zip(means[rows], roots, strict=True)
            ]
        return averaged

    def _score_covariances(self, X: Floats) -> Floats:
        """(rows, F, F)."""
        gaps = X - self.centre
        seen = gaps if self.rotation is None else gaps @ self.rotation
        A = np.column_stack([seen, np.ones(len(X))])[:, : self.root.shape[1]]
        roots = (A @ self.root).swapaxes(0, 1)
        covariances: Floats = roots @ roots.mT
        if self.rotation is not None and self.alpha:
            prior = np.square(_unseen(gaps, self.rotation)).sum(axis=1) / self.alpha
            covariances += prior[:, None, None] * np.eye(len(self.root))
        return covariances


def mean_logistic(means: Floats, deviations: Floats) -> Floats:
    """The mean of expit(a), for normal a with each of these means and standard deviations.

    It is the chance that a exceeds a logistic variable. Integrating over the narrower of the two
    leaves a smooth integrand, on which the trapezoid rule is right to rounding.

    >>> mean_logistic(np.array([0.0, 2.0, 2.0]), np.array([5.0, 0.0, 3.0])).round(4)
    array([0.5   , 0.8808, 0.7174])
    """
    averaged, narrow = np.empty(len(means)), deviations <= 1
    z = np.linspace(-9, 9, 37)
    density = np.exp(-np.square(z) / 2)
    averaged[narrow] = expit(means[narrow, None] + deviations[narrow, None] * z) @ density
    averaged[narrow] /= density.sum()
    cuts = np.linspace(-36, 36, 145)
    density = expit(cuts) * expit(-cuts)
    averaged[~narrow] = ndtr((means[~narrow, None] - cuts) / deviations[~narrow, None]) @ density
    averaged[~narrow] /= density.sum()
    return averaged


def _normal_points(dimension: int) -> Floats:
    """(dimension, points) that stand for a standard normal distribution, the same in each call."""
    from scipy.stats.qmc import Sobol

    uniform = Sobol(dimension, rng=0).random_base2(_LOG2_POINTS)
    return np.ascontiguousarray(ndtri(uniform.clip(1e-10, 1 - 1e-10)).T)
