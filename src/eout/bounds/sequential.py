"""Evidence of a change that may be looked at after every batch, for ever.

A test keeps a few wealths R, each from 0. A batch of draws t to t + n turns each into

    R' = (R + w) L,   where   w = H / (H + t) - H / (H + t + n),

and the test raises an alarm when the mean of its wealths reaches 1 / delta. The deposit w lets a
late change be noticed, however much the quiet batches before it have lost.

**Theorem.** Let the sizes of the batches be chosen without regard to the draws. If each factor L is
at least 0, and has mean at most 1 given the test's earlier factors, then the chance that the test
ever raises an alarm is at most delta.

*Proof.* Let M be the mean wealth plus H / (H + t), which is what remains to be deposited. M starts
at 1 and is never negative. A deposit leaves it as it is, and the factors do not raise its
conditional mean. So M is a supermartingale, and by Ville's inequality it ever reaches 1 / delta
with chance at most delta. The mean wealth is below M. Capping a factor or a wealth only lowers it.

**Losses** (`loss_factors`). Let the draws be independent, with losses x in [0, 1] whose means are
at most U. For odds o > 1, convexity gives o^x <= 1 + (o - 1) x, so o^x has mean at most
1 + U (o - 1). Hence L = o^(sum of x) / (1 + U (o - 1))^n has mean at most 1, whatever came before.

**Shares** (`share_factors`). Each draw has a mark or lacks it, such as "age is below 30", and the
share of marks is unknown. Let the draws of a reference sample and of all batches be exchangeable,
and let the mark and a guess q at its share be fixed without them. Write k_j for the marks in batch
j, and S_j for all marks up to and including it. Given S_j, k_j is hypergeometric, so

    u_j = P[K < k_j] + V_j P[K = k_j],   with an independent uniform V_j,

is uniform on (0, 1). Fix a last batch J. Given S_j, and the counts and V of batches j + 1 to J, the
draws up to batch j are still exchangeable, so u_j is still uniform. Those given values determine
u_(j+1) to u_J. So each u_j is independent of all later ones, and the u_j are independent uniforms.
Then z_j = Phi^-1(u_j) are independent standard normals, and L = exp(theta z_j - theta^2 / 2) has
mean 1 given all earlier z.

The proof needs two things that are easily lost.

- theta depends on q and the sizes alone. A theta taken from the counts S_j would make the wealth
  depend on more than the u_j, and S_j and S_(j+1) together give k_(j+1) away.
- Each mark is a test of its own. The u_j of two marks are dependent in a way that depends on the
  counts, so the mean of their wealths need not be a supermartingale. The caller divides delta among
  the marks instead. That also keeps the guarantee for one column while another one drifts.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtri_exp

from eout.arrays import Floats

# H: half of all deposits are made within this many draws.
HORIZON = 10_000
# Each wealth bets on a change by one of these odds ratios.
ODDS = np.array([1.15, 1.4, 2.0, 4.0])
# Shares are bet on both ways: first that they rise, then that they fall.
SHARE_BETS = np.concatenate([np.log(ODDS), -np.log(ODDS)])
# A mark that was never seen is bet on as if it were this rare.
RAREST_SHARE = 0.02
# A larger theta would need a larger z for the same alarm.
LARGEST_THETA = 6.0
LARGEST_LOG = 100.0


def grown(wealth: ArrayLike, seen: ArrayLike, n: ArrayLike, factors: Floats) -> Floats:
    """The wealths, along the last axis, after `n` draws that follow `seen` earlier ones."""
    start = HORIZON + np.asarray(seen, float)
    deposit = HORIZON * np.asarray(n) / (start * (start + n))
    return np.asarray(np.minimum((wealth + deposit[..., None]) * factors, np.exp(LARGEST_LOG)))


def loss_factors(total: ArrayLike, n: ArrayLike, limit: float) -> Floats:
    """A factor for each of `ODDS`, from the `total` of `n` losses in [0, 1].

    >>> loss_factors(20, 100, limit=0.1).round(1).tolist()
    [3.7, 16.6, 76.1, 4.4]
    """
    logs = np.multiply.outer(total, np.log(ODDS))
    logs = logs - np.multiply.outer(n, np.log1p(limit * (ODDS - 1)))
    return np.asarray(np.exp(np.minimum(logs, LARGEST_LOG)))


def share_factors(
    marked: ArrayLike,
    n: ArrayLike,
    marked_before: ArrayLike,
    n_before: ArrayLike,
    guess: ArrayLike,
    uniform: ArrayLike,
) -> Floats:
    """A factor for each of `SHARE_BETS`, where `marked` of `n` draws follow the earlier ones."""
    z = normal_scores(marked, n, marked_before, n_before, uniform)
    share, sizes = np.clip(guess, RAREST_SHARE, 1 - RAREST_SHARE), np.asarray(n, float)
    # This is about the count's standard deviation, and a log odds ratio moves z by that much.
    spread = np.sqrt(share * (1 - share) * sizes * n_before / np.maximum(sizes + n_before, 1))
    theta = np.multiply.outer(spread, SHARE_BETS).clip(-LARGEST_THETA, LARGEST_THETA)
    return np.asarray(np.exp(np.minimum(theta * (z[..., None] - theta / 2), LARGEST_LOG)))


def normal_scores(
    marked: ArrayLike,
    n: ArrayLike,
    marked_before: ArrayLike,
    n_before: ArrayLike,
    uniform: ArrayLike,
) -> Floats:
    """Phi^-1(P[K < marked] + uniform P[K = marked]) for the hypergeometric count K.

    The tail that lies away from the mean is summed, in proportion to its first term, so a count
    that is hundreds of standard deviations out keeps its precision.
    """
    given = (marked, np.subtract(n, marked), marked_before, np.subtract(n_before, marked_before))
    a, b, c, d = np.broadcast_arrays(*(np.asarray(count, float) for count in given))
    log_term = _log_ways(a, b) + _log_ways(c, d) - _log_ways(a + c, b + d)
    # The upper tail of the marked draws is the lower tail of the others.
    high = a * d > b * c
    a, b, c, d = (np.where(high, *pair) for pair in ((b, a), (a, b), (d, c), (c, d)))
    term, tail, step = np.ones(a.shape), np.zeros(a.shape), 0
    while term.max(initial=0) > 1e-17:
        term = term * ((a - step) * (d - step)) / ((b + step + 1) * (c + step + 1))
        tail += term
        step += 1
    own = np.where(high, 1 - np.asarray(uniform), uniform)
    z = ndtri_exp(np.minimum(log_term + np.log(np.maximum(tail + own, 1e-300)), -1e-300))
    return np.asarray(np.where(high, -z, z))


def _log_ways(some: Floats, others: Floats) -> Floats:
    return np.asarray(gammaln(some + others + 1) - gammaln(some + 1) - gammaln(others + 1))
