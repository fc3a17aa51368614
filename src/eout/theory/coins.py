"""One coin against the best of M: why choosing a hypothesis breaks Hoeffding's bound."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.special import bdtrc

from eout.arrays import Floats
from eout.errors import InputError
from eout.theory.bounds import hoeffding
from eout.theory.checks import real, tolerance, whole

MOST_COINS = 200_000_000  # over all runs
MOST_FLIPS = 100_000


@dataclass(frozen=True, eq=False)
class Coin:
    """A coin's share of heads, nu, over the runs, beside the exact values.

    Attributes:
        mean, exact_mean: of nu.
        miss, exact_miss: how often |nu - mu| > epsilon.
        bound: what Hoeffding allows for that; for the best coin, with the union bound.
        shares, exact_shares: how often it shows 0, 1, 2, ... heads.
    """

    mean: float
    exact_mean: float
    miss: float
    exact_miss: float
    bound: float
    shares: Floats
    exact_shares: Floats


@dataclass(frozen=True, eq=False)
class CoinSimulation:
    """The `first` coin, chosen before the flips, and the `best`, which showed the fewest heads."""

    coins: int
    flips: int
    runs: int
    mu: float
    epsilon: float
    first: Coin
    best: Coin


def simulate_coins(
    coins: int = 1000,
    flips: int = 10,
    *,
    mu: float = 0.5,
    epsilon: float = 0.35,
    runs: int = 10_000,
    seed: int = 0,
) -> CoinSimulation:
    """Flip each of `coins` coins `flips` times, `runs` times over.

    A coin is a hypothesis and a head is an error: `mu` is its E_out, its share of heads its E_in.

    >>> flipped = simulate_coins(runs=200)
    >>> round(flipped.first.exact_mean, 4), round(flipped.best.exact_mean, 4)
    (0.5, 0.0376)
    """
    coins, runs = whole("coins", coins), whole("runs", runs)
    flips = whole("flips", flips, most=MOST_FLIPS)
    mu, epsilon = real("mu", mu, 0, 1), tolerance(epsilon)
    if coins * runs > MOST_COINS:
        raise InputError(f"coins times runs may be at most {MOST_COINS:,}. Give fewer of either.")
    random = np.random.default_rng(whole("the seed", seed, 0))
    first, best = np.zeros((2, flips + 1))
    block = max(1, 2**20 // coins)
    for done in range(0, runs, block):
        size = min(block, runs - done)
        fewest = random.binomial(flips, mu, size)
        first += np.bincount(fewest, minlength=flips + 1)
        for flipped in range(1, coins, 2**20):
            heads = random.binomial(flips, mu, (size, min(2**20, coins - flipped)))
            fewest = np.minimum(fewest, heads.min(axis=1))
        best += np.bincount(fewest, minlength=flips + 1)

    k = np.arange(flips + 1)
    # In decimals, so that 0.8 is not more than 0.3 from 0.5.
    centre, width = Fraction(repr(mu)) * flips, Fraction(repr(epsilon)) * flips
    far = (k < math.ceil(centre - width)) | (k > math.floor(centre + width))
    at_least = np.r_[1.0, bdtrc(k, flips, mu)]

    def describe(counts: Floats, among: int) -> Coin:
        shares, exact = counts / runs, at_least[:-1] ** among - at_least[1:] ** among
        return Coin(
            mean=float(shares @ k / flips),
            exact_mean=float(exact @ k / flips),
            miss=float(counts[far].sum() / runs),
            exact_miss=float(exact[far].sum()),
            bound=hoeffding(flips, epsilon, among),
            shares=shares,
            exact_shares=exact,
        )

    return CoinSimulation(
        coins, flips, runs, mu, epsilon, describe(first, 1), describe(best, coins)
    )
