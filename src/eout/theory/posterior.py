"""Maximum likelihood, the posterior's mode and the full posterior, as a coin's flips arrive.

The coin shows heads with probability 1 / (1 + exp(-w)), which is logistic regression with one
weight. Minus the logarithm of the posterior of w is the log loss plus minus the logarithm of the
prior. So the mode is the fit with a penalty: L2 for a Gaussian prior, and L1 for a Laplace prior.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.random import Generator
from scipy.special import expit, gammaln, logit

from eout.arrays import Array, Floats, Ints
from eout.theory.checks import choice, real, whole

PRIORS = {"gaussian": "L2", "laplace": "L1"}
MOST_FLIPS = 1000
MOST_RUNS = 1_000_000
SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class ThreeWays:
    """One number for each way to predict the next flip."""

    maximum_likelihood: float
    mode: float
    full_posterior: float


@dataclass(frozen=True)
class PosteriorAtSize:
    """After n flips.

    Attributes:
        heads, predicted: the coin's heads so far, and each way's probability of another.
        simulated, standard_error, exact: the mean squared error of that probability, over coins
            that are drawn from the prior.
    """

    n: int
    heads: int
    predicted: ThreeWays
    simulated: ThreeWays
    standard_error: ThreeWays
    exact: ThreeWays


@dataclass(frozen=True, eq=False)
class PosteriorSimulation:
    """A coin that shows heads with probability `mu`, flipped n times.

    Attributes:
        penalty, strength: the prior as a penalty that is added to the summed log loss: "L2" is
            `strength` w^2, and "L1" is `strength` |w|.
        sizes: the predictions and their errors, at some numbers of flips up to n.
        heads, predictions, band: curves to draw, after each flip: the heads so far, the three
            predictions, and the ends of the middle 90% of the posterior.
    """

    prior: str
    scale: float
    penalty: str
    strength: float
    mu: float
    n: int
    runs: int
    sizes: tuple[PosteriorAtSize, ...]
    heads: Ints = field(repr=False)
    predictions: Floats = field(repr=False)
    band: Floats = field(repr=False)


def log_loss(w: Floats, heads: Array | int, n: Array | int) -> Floats:
    """Minus the log-likelihood of that many heads in n flips, in one given order."""
    return np.asarray(n * np.logaddexp(0, w) - heads * w)


class Prior:
    """A prior on w about 0, with the nodes and masses that integrate over it."""

    def __init__(self, name: str, scale: float) -> None:
        self.gaussian, self.scale = name == "gaussian", scale
        self.strength = 1 / (2 * scale**2) if self.gaussian else 1 / scale
        # Each side has its own rule, since the Laplace prior has a corner at 0. Putting
        # w = sinh(u) / 5 crowds the nodes where a posterior can be narrow.
        t, weights = leggauss(400)
        u = (t + 1) / 2 * np.arcsinh(5 * (50 * scale + 20))
        half, widths = np.sinh(u) / 5, weights * np.cosh(u)
        self.w = np.r_[-half[::-1], half]
        logs = np.log(np.r_[widths[::-1], widths]) - self.penalty(self.w)
        self.log_mass = logs - np.logaddexp.reduce(logs)

    def penalty(self, w: Floats) -> Floats:
        """Minus the logarithm of the prior's density, up to a constant."""
        return self.strength * (w * w if self.gaussian else abs(w))

    def draw(self, random: Generator, size: int) -> Floats:
        return (random.normal if self.gaussian else random.laplace)(0, self.scale, size)

    def mode(self, heads: Ints, n: Ints) -> Floats:
        """The w of least log loss plus penalty."""
        if not self.gaussian:  # w stays at 0 until the evidence outweighs the penalty's slope
            return np.asarray(
                logit(np.clip(0.5, *((heads + d * self.strength) / n for d in (-1, 1))))
            )
        low, high = np.full(len(heads), -50.0), np.full(len(heads), 50.0)
        for _ in range(60):
            w = (low + high) / 2
            rising = n * expit(w) - heads + 2 * self.strength * w > 0
            low, high = np.where(rising, low, w), np.where(rising, w, high)
        return low

    def log_joint(self, heads: Ints, n: Ints) -> Floats:
        """Cases by nodes: the log-probability of the node and of those flips."""
        return np.asarray(self.log_mass - log_loss(self.w, heads[:, None], n[:, None]))

    def posterior(self, heads: Ints, n: Ints) -> Floats:
        logs = self.log_joint(heads, n)
        masses = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(masses / masses.sum(axis=1, keepdims=True))

    def predictions(self, heads: Ints, n: Ints) -> Floats:
        """The three ways by cases: the probability that the next flip is a head."""
        full = self.posterior(heads, n) @ expit(self.w)
        return np.array([heads / n, expit(self.mode(heads, n)), full])


def _at_size(prior: Prior, n: int, heads: int, coins: Floats, random: Generator) -> PosteriorAtSize:
    k, flips = np.arange(n + 1), np.full(n + 1, n)
    predicted = prior.predictions(k, flips)
    squares = (predicted[:, random.binomial(n, coins)] - coins) ** 2
    orders = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    joint = np.exp(orders[:, None] + prior.log_joint(k, flips))
    exact = (joint * (predicted[:, :, None] - expit(prior.w)) ** 2).sum(axis=(1, 2))
    spread = squares.std(axis=1, ddof=1) / len(coins) ** 0.5
    columns = (predicted[:, heads], squares.mean(axis=1), spread, exact)
    return PosteriorAtSize(n, heads, *(ThreeWays(*column.tolist()) for column in columns))


def simulate_posterior(
    n: int = 50,
    *,
    prior: str = "gaussian",
    scale: float = 1.5,
    mu: float = 0.8,
    runs: int = 10_000,
    seed: int = 0,
) -> PosteriorSimulation:
    """Flip a coin n times, and predict the next flip in three ways after each.

    `prior` is "gaussian" or "laplace", on the log-odds w. `scale` is the Gaussian's standard
    deviation, or the Laplace's mean |w|. The mode is that of w, since a mode depends on the
    parameter that it is taken in. The three ways are also scored on `runs` coins from the prior.

    >>> first = simulate_posterior(mu=1, runs=10).sizes[0]
    >>> [round(value, 3) for value in vars(first.predicted).values()]
    [1.0, 0.675, 0.647]
    """
    n, runs = whole("n", n, most=MOST_FLIPS), whole("runs", runs, 2, MOST_RUNS)
    scale, mu = real("the scale", scale, 0.05, 10), real("mu", mu, 0, 1)
    belief = Prior(choice("the prior", prior, PRIORS), scale)
    shown, random = np.random.default_rng(whole("the seed", seed, 0)).spawn(2)
    heads, flips = (shown.random(n) < mu).cumsum(), np.arange(1, n + 1)
    coins = expit(belief.draw(random, runs))
    sizes = [*(size for size in SIZES if size < n), n]
    masses = belief.posterior(heads, flips)
    band = [np.interp([0.05, 0.95], row.cumsum() - row / 2, expit(belief.w)) for row in masses]
    return PosteriorSimulation(
        prior=prior,
        scale=scale,
        penalty=PRIORS[prior],
        strength=belief.strength,
        mu=mu,
        n=n,
        runs=runs,
        sizes=tuple(_at_size(belief, size, int(heads[size - 1]), coins, random) for size in sizes),
        heads=heads,
        predictions=belief.predictions(heads, flips),
        band=np.transpose(band),
    )
