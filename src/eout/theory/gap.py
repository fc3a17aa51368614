"""The gap between E_in and E_out as the rows grow, simulated beside the VC penalty."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eout.errors import InputError
from eout.theory.bounds import vc_penalty
from eout.theory.checks import real, risk, whole
from eout.theory.hypothesis_set import HypothesisSet
from eout.theory.trials import TRIALS

SIZES = (10, 30, 100, 300, 1000, 3000, 10_000)
MOST_RUNS = 100_000
MOST_NUMBERS = 200_000_000  # drawn over all runs
MOST_DIMENSIONS = 100


@dataclass(frozen=True)
class GapAtSize:
    """The runs at n rows.

    Attributes:
        e_in, e_out, gap: the means of E_in, E_out and E_out - E_in.
        standard_error: of `gap`.
        absolute_gap: the mean of |E_out - E_in|.
        quantile: the |E_out - E_in| that a share 1 - delta of the runs stayed within.
        penalty: the VC bound's limit on that quantile.
        broken: the share of the runs whose gap passed the penalty; the bound allows delta.
        median_updates: of PLA, for perceptrons without noise; else None.
    """

    n: int
    e_in: float
    e_out: float
    gap: float
    standard_error: float
    absolute_gap: float
    quantile: float
    penalty: float
    broken: float
    median_updates: float | None


@dataclass(frozen=True)
class GapSimulation:
    """The gap of the hypothesis set of that `name`, at each number of rows."""

    name: str
    noise: float
    delta: float
    runs: int
    sizes: tuple[GapAtSize, ...]


def simulate_gap(
    hypothesis_set: HypothesisSet,
    sizes: Iterable[int] = SIZES,
    *,
    noise: float = 0.1,
    delta: float = 0.05,
    runs: int = 200,
    seed: int = 0,
) -> GapSimulation:
    """Learn a random target of the set from n rows, each label flipped with probability `noise`.

    Inputs are uniform on [-1, 1]^d; for convex sets, on a circle. The learner has the least E_in,
    but for noisy rectangles (a local search) and noisy perceptrons (1,000 updates of pocket).
    E_out is exact, but for perceptrons and convex sets, which are tried on 10,000 fresh inputs.

    >>> from eout.theory import PositiveRays
    >>> few, many = simulate_gap(PositiveRays(), [10, 1000]).sizes
    >>> few.gap > many.gap, many.quantile < many.penalty
    (True, True)
    """
    trial = TRIALS.get(type(hypothesis_set))
    if trial is None:
        raise InputError("the gap is simulated for the built-in sets only, such as Perceptrons(2).")
    d = whole("the dimension", getattr(hypothesis_set, "d", 1), most=MOST_DIMENSIONS)
    given = sizes if isinstance(sizes, Iterable) else [sizes]
    ns = sorted({whole("n", n, most=10**7 // d) for n in given})
    noise, delta = real("the noise", noise, 0, 0.5), risk(delta)
    runs, seed = whole("runs", runs, 2, MOST_RUNS), whole("the seed", seed, 0)
    if not 0 < sum(ns) * d * runs <= MOST_NUMBERS:
        raise InputError(
            f"rows times dimensions times runs must be from 1 to {MOST_NUMBERS:,}, "
            f"not {sum(ns) * d * runs:,}. Change the sizes or the runs."
        )
    dimension = hypothesis_set.vc_dimension
    results = []
    for n in ns:
        random = np.random.default_rng([seed, n])
        trials = [trial(d, n, noise, random) for _ in range(runs)]
        e_in = np.array([one.e_in for one in trials])
        e_out = noise + (1 - 2 * noise) * np.array([one.disagreement for one in trials])
        gaps = e_out - e_in
        penalty = vc_penalty(n, dimension if isinstance(dimension, int) else 2 * n, delta)
        updates = [one.updates for one in trials if one.updates is not None]
        results.append(
            GapAtSize(
                n=n,
                e_in=float(e_in.mean()),
                e_out=float(e_out.mean()),
                gap=float(gaps.mean()),
                standard_error=float(gaps.std(ddof=1) / runs**0.5),
                absolute_gap=float(abs(gaps).mean()),
                quantile=float(np.quantile(abs(gaps), 1 - delta, method="inverted_cdf")),
                penalty=penalty,
                broken=float((abs(gaps) > penalty).mean()),
                median_updates=float(np.median(updates)) if updates else None,
            )
        )
    return GapSimulation(hypothesis_set.name, noise, delta, runs, tuple(results))
