"""Bias, variance and noise of least-squares polynomials, for a known target on [-1, 1]."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from eout.arrays import Floats
from eout.errors import InputError
from eout.text import counted
from eout.theory.checks import choice, real, whole

Target = Callable[[Any], Any]
TARGETS: dict[str, Target] = {"sine": lambda x: np.sin(np.pi * x), "square": lambda x: x * x}
MOST_DEGREE = 20
MOST_RUNS = 1_000_000
MOST_CELLS = 200_000_000
SHOWN_FITS = 60


@dataclass(frozen=True)
class Decomposition:
    """Expected squared E_out: `error` = `bias` + `variance` + `noise`. The bias is squared."""

    bias: float
    variance: float
    noise: float
    error: float


@dataclass(frozen=True, eq=False)
class BiasVarianceSimulation:
    """Fits to many data sets of n rows.

    Attributes:
        simulated, standard_error: the decomposition over the runs, and its sampling error.
        exact: by integration, for the named targets without a penalty, if the fit is a constant
            or there are one or two rows and no noise; else None.
        heavy_tailed: noisy rows are so few that the true variance is infinite, and more runs
            would only raise the simulated one.
        x, target, mean, spread, fits: curves to draw: the target, the mean fit, the fits' standard
            deviation, and the first few fits.
    """

    degree: int
    intercept: bool
    n: int
    runs: int
    simulated: Decomposition
    standard_error: Decomposition
    exact: Decomposition | None
    heavy_tailed: bool
    x: Floats = field(repr=False)
    target: Floats = field(repr=False)
    mean: Floats = field(repr=False)
    spread: Floats = field(repr=False)
    fits: Floats = field(repr=False)
    penalty: float = 0.0


@dataclass(frozen=True)
class PolynomialFits:
    """Least squares on the Legendre polynomials, plus `penalty` times the squared coefficients."""

    function: Target
    degree: int
    intercept: bool
    penalty: float = 0.0

    def target(self, x: Floats) -> Floats:
        try:
            y = np.asarray(self.function(x.ravel()), dtype=np.float64)
            y = np.broadcast_to(y, x.size)
        except (TypeError, ValueError) as error:
            raise InputError(
                "the target must take an array of x and return as many numbers. "
                "Wrap a function of one number in numpy.vectorize."
            ) from error
        if not (abs(y) < 1e50).all():
            raise InputError("the target must be finite on [-1, 1].")
        return y.reshape(x.shape)

    def basis(self, x: Floats) -> Floats:
        if self.intercept:
            return legvander(x, self.degree)
        return x[..., None] * legvander(x, self.degree - 1)

    def fit(self, x: Floats, y: Floats) -> Floats:
        """The coefficients for each data set, which is a row of x and of y."""
        design = self.basis(x)
        if self.penalty:  # as one more row for each coefficient, whose y is 0
            extra = math.sqrt(self.penalty) * np.eye(design.shape[2])
            design = np.hstack([design, np.broadcast_to(extra, (len(x), *extra.shape))])
        q, r = np.linalg.qr(design)
        return np.linalg.solve(r, q[:, : x.shape[1]].swapaxes(1, 2) @ y[..., None])[..., 0]

    def distances(self, coefficients: Floats, mean: Floats) -> tuple[float, Floats, Floats]:
        """The mean fit's bias, each fit's squared distance from it, and its influence on bias."""
        x, weights = leggauss(200)
        basis, apart = self.basis(x), coefficients - mean
        weighted, miss = basis.T * weights / 2, basis @ mean - self.target(x)
        squares = ((apart @ (weighted @ basis)) * apart).sum(axis=1)
        return float(weights @ miss**2 / 2), squares, 2 * apart @ (weighted @ miss)

    def exact(self, n: int, noise: float) -> Decomposition | None:
        if self.penalty or (self.degree > 0 and (noise or n > 2)):
            return None
        # Rules of unequal length share no node, so no data set has the same x twice.
        # Putting x = t^3 crowds the nodes about 0, where a fit through the origin is not smooth.
        nodes = (leggauss(200 + 2 * i) for i in range(n if self.degree else 1))
        rules = [(t**3, 3 * t**2 * weights) for t, weights in nodes]
        x = np.column_stack([axis.ravel() for axis in np.meshgrid(*(r[0] for r in rules))])
        chances = np.prod(np.meshgrid(*(r[1] / 2 for r in rules)), axis=0).ravel()
        coefficients = self.fit(x, self.target(x))
        bias, squares, _ = self.distances(coefficients, chances @ coefficients)
        variance = float(chances @ squares)
        if self.degree == 0:  # the mean of n rows
            variance = (variance + noise**2) / n
        return Decomposition(bias, variance, noise**2, bias + variance + noise**2)


def simulate_bias_variance(
    target: str | Target = "sine",
    degree: int = 1,
    n: int = 2,
    *,
    noise: float = 0.0,
    intercept: bool = True,
    penalty: float = 0.0,
    runs: int = 10_000,
    seed: int = 0,
) -> BiasVarianceSimulation:
    """Fit a polynomial to n uniform rows of the target, `runs` times over.

    `target` is "sine" (sin pi x), "square", or a function of an array. `noise` is the standard
    deviation of the Gaussian noise on each y. Without an `intercept`, every fit passes through the
    origin. `penalty` is weight decay: that times the sum of the squared coefficients of the
    Legendre polynomials is added to the sum of the squared errors.

    >>> line = simulate_bias_variance("sine", degree=1, n=2).exact
    >>> round(line.bias, 3), round(line.variance, 3)
    (0.207, 1.676)
    """
    function = target if callable(target) else TARGETS[choice("the target", target, TARGETS)]
    degree = whole("the degree", degree, 0 if intercept else 1, MOST_DEGREE)
    n, runs = whole("n", n, most=10**6), whole("runs", runs, 2, MOST_RUNS)
    noise, terms = real("the noise", noise, 0, 1e6), degree + bool(intercept)
    penalty = real("the penalty", penalty, 0, 1e12)
    if n < terms and not penalty:
        raise InputError(
            f"{counted(n, 'row')} cannot determine {terms} coefficients. "
            "Raise n, lower the degree or add a penalty."
        )
    rows = n + terms if penalty else n
    if rows * runs * terms > MOST_CELLS:
        raise InputError(
            f"rows times coefficients times runs may be at most {MOST_CELLS:,}. Give fewer runs."
        )
    problem = PolynomialFits(function, degree, intercept, penalty)
    random = np.random.default_rng(whole("the seed", seed, 0))
    block, pieces = max(1, 2**20 // (rows * terms)), []
    for done in range(0, runs, block):
        x = random.uniform(-1, 1, (min(block, runs - done), n))
        pieces.append(problem.fit(x, problem.target(x) + random.normal(0, noise, x.shape)))
    coefficients = np.concatenate(pieces)
    mean = coefficients.mean(axis=0)
    bias, squares, pulls = problem.distances(coefficients, mean)
    variance = float(squares.mean())

    def standard_error(values: Floats) -> float:
        return float(values.std(ddof=1) / math.sqrt(runs))

    grid = np.linspace(-1, 1, 201)
    basis = problem.basis(grid)
    root = np.linalg.qr(coefficients - mean).R / math.sqrt(runs)
    return BiasVarianceSimulation(
        degree=degree,
        intercept=intercept,
        n=n,
        runs=runs,
        simulated=Decomposition(bias, variance, noise**2, bias + variance + noise**2),
        standard_error=Decomposition(
            standard_error(pulls), standard_error(squares), 0.0, standard_error(squares + pulls)
        ),
        exact=None if callable(target) else problem.exact(n, noise),
        # Rows within r of a singular design have probability r^(n - terms + 1), variance 1 / r^2.
        heavy_tailed=noise > 0 and degree > 0 and n < terms + 2 and not penalty,
        x=grid,
        target=problem.target(grid),
        mean=basis @ mean,
        spread=np.linalg.norm(basis @ root.T, axis=1),
        fits=coefficients[:SHOWN_FITS] @ basis.T,
        penalty=penalty,
    )
