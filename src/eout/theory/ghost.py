"""The three steps of the VC proof, in numbers.

Inputs are uniform on [0, 1], and the target is +1 above 1/2. A hypothesis that is +1 on a set S
has the error P[y = +1] - E[y; x in S], on a sample as on the source. So the gap between two errors
is a constant less the rise of one running sum over S, and the widest gap of all rays or intervals
comes from that sum's extremes, with no search.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from scipy.special import gammaln

from eout.arrays import Floats, Ints
from eout.errors import InputError
from eout.theory.bounds import vc_bound
from eout.theory.checks import real, risk, tolerance, whole
from eout.theory.hypothesis_set import HypothesisSet, ends
from eout.theory.thresholds import PositiveIntervals, PositiveRays

MOST_ROWS = 5000
MOST_RUNS = 1_000_000
MOST_DRAWN = 20_000_000  # rows times runs
STAGES = ("the true chance", "ghost sample", "dichotomies", "Hoeffding")


@dataclass(frozen=True)
class ProofStep:
    """The chance of one `event`, beside the `bound` that the step of this `name` puts on it.

    `exact` is None where only the simulation gives the chance. The first step's bound is None if
    N epsilon^2 < 2, where the proof does not need it: the VC bound is then above 1.
    """

    name: str
    event: str
    simulated: float
    standard_error: float
    exact: float | None
    bound: float | None


@dataclass(frozen=True, eq=False)
class GhostSimulation:
    """The proof for the hypothesis set of that `name`, on n rows and a ghost sample of n more.

    Attributes:
        dichotomies: m(2n).
        steps: each probability beside its bound.
        vc_bound: the three steps together, 4 m(2n) exp(-epsilon^2 n / 8).
        penalties: the epsilon at which the true chance falls to delta, and at which the bound on
            it does after each step. The last is the VC penalty. The first two are simulated, so
            they are None if runs times delta is below 10.
        epsilons, chances: curves to draw: that chance and those three bounds, against epsilon.
    """

    name: str
    n: int
    epsilon: float
    noise: float
    delta: float
    runs: int
    dichotomies: int
    steps: tuple[ProofStep, ...]
    vc_bound: float
    penalties: tuple[float | None, ...]
    epsilons: Floats = field(repr=False)
    chances: Floats = field(repr=False)


def _widest(offset: Floats, sums: Floats, intervals: bool) -> Floats:
    """For each run, the greatest |offset - (sums[b] - sums[a])| over a <= b. A ray's b is last."""
    if intervals:
        most = (sums - np.minimum.accumulate(sums, axis=1)).max(axis=1)
        least = (sums - np.maximum.accumulate(sums, axis=1)).min(axis=1)
    else:
        most, least = sums[:, -1] - sums.min(axis=1), sums[:, -1] - sums.max(axis=1)
    return np.asarray(np.maximum(abs(offset - most), abs(offset - least)))


def widest_true_gap(x: Floats, y: Floats, noise: float, intervals: bool) -> Floats:
    """The greatest |E_in - E_out| of any hypothesis, for each row of inputs and of labels."""
    runs, n = x.shape
    # The sum is straight between the rows, the ends and the target's threshold.
    places = np.hstack([x, np.tile([0, 0.5, 1], (runs, 1))])
    order = places.argsort(axis=1)
    jumps = np.take_along_axis(np.pad(y / n, ((0, 0), (0, 3))), order, axis=1)
    expected = (1 - 2 * noise) * (abs(np.take_along_axis(places, order, axis=1) - 0.5) - 0.5)
    after = jumps.cumsum(axis=1) - expected
    sums = np.stack([after - jumps, after], axis=2).reshape(runs, -1)
    return _widest((y > 0).mean(axis=1) - 0.5, sums, intervals)


def widest_ghost_gap(x: Floats, y: Floats, intervals: bool) -> Ints:
    """The greatest difference in errors, in rows, between the first and the second half."""
    side = np.repeat([1, -1], x.shape[1] // 2)
    jumps = np.take_along_axis(y * side, x.argsort(axis=1), axis=1)
    sums = np.pad(jumps.cumsum(axis=1), ((0, 0), (1, 0)))
    return _widest((y > 0) @ side, sums, intervals).astype(np.intp)


def split_tails(n: int) -> tuple[Floats, Ints]:
    """If 2n rows are split in half at random: for d = 0, ..., n, the greatest chance that the
    halves' errors differ by more than d rows, and the number of wrong rows that has that chance."""
    j = np.arange(n + 1)
    ways = gammaln(n + 1) - gammaln(j + 1) - gammaln(n - j + 1)
    tails, worst = np.zeros(n + 1), np.full(n + 1, n)
    for wrong in range(1, n + 1):  # 2n - wrong has the same chances
        logs = ways[: wrong + 1] + ways[wrong::-1]
        chances = np.exp(logs - logs.max())
        apart = np.bincount(abs(2 * j[: wrong + 1] - wrong), chances / chances.sum())
        beyond = apart[:0:-1].cumsum()[::-1]
        higher = np.flatnonzero(beyond > tails[:wrong])
        tails[higher], worst[higher] = beyond[higher], wrong
    return tails, worst


def simulate_ghost(
    hypothesis_set: HypothesisSet | None = None,
    n: int = 200,
    *,
    epsilon: float = 0.1,
    noise: float = 0.1,
    delta: float = 0.05,
    runs: int = 10_000,
    seed: int = 0,
) -> GhostSimulation:
    """Draw two samples of n rows, `runs` times, and measure each probability in the VC proof.

    The set is `PositiveRays()`, the default, or `PositiveIntervals()`. Each label is flipped with
    probability `noise`. In each run the widest gap of any hypothesis is found exactly.

    >>> steps = simulate_ghost(runs=500).steps
    >>> [step.simulated <= step.bound for step in steps]
    [True, True, True]
    """
    family = PositiveRays() if hypothesis_set is None else hypothesis_set
    if not isinstance(family, PositiveRays | PositiveIntervals):
        raise InputError("the proof is simulated for PositiveRays() or PositiveIntervals() only.")
    n, runs = whole("n", n, most=MOST_ROWS), whole("runs", runs, 2, MOST_RUNS)
    epsilon, noise, delta = tolerance(epsilon), real("the noise", noise, 0, 0.5), risk(delta)
    if n * runs > MOST_DRAWN:
        raise InputError(f"rows times runs may be at most {MOST_DRAWN:,}. Give fewer of either.")
    random = np.random.default_rng(whole("the seed", seed, 0))
    intervals, block = isinstance(family, PositiveIntervals), max(1, 2**17 // n)
    true_gaps, ghost_gaps = np.empty(runs), np.empty(runs, dtype=np.intp)
    for done in range(0, runs, block):
        x = random.random((min(block, runs - done), 2 * n))
        y = np.where((x > 0.5) ^ (random.random(x.shape) < noise), 1.0, -1.0)
        true_gaps[done : done + block] = widest_true_gap(x[:, :n], y[:, :n], noise, intervals)
        ghost_gaps[done : done + block] = widest_ghost_gap(x, y, intervals)
    true_gaps.sort()
    ghost_tails = (runs - np.bincount(ghost_gaps, minlength=n + 1).cumsum()) / runs
    tails, worst = split_tails(n)
    growth = ends(family.growth(2 * n))[0]

    written = Fraction(repr(epsilon))  # in decimals, so that 10 rows of 200 are not above 0.1 / 2
    allowed = math.floor(written * n / 2)
    wrong = int(worst[allowed])
    first_half = random.hypergeometric(wrong, 2 * n - wrong, n, runs)
    ghost, split = float((ghost_gaps > allowed).mean()), float(tails[allowed])

    def step(
        name: str, event: str, share: float, exact: float | None, bound: float | None
    ) -> ProofStep:
        return ProofStep(name, event, share, math.sqrt(share * (1 - share) / runs), exact, bound)

    steps = (
        step(
            STAGES[1],
            "some hypothesis has |E_in - E_out| > epsilon",
            float((true_gaps > epsilon).mean()),
            None,
            2 * ghost if n * written**2 >= 2 else None,
        ),
        step(
            STAGES[2],
            "some hypothesis has |E_in - E_ghost| > epsilon / 2",
            ghost,
            None,
            growth * split,
        ),
        step(
            STAGES[3],
            "the worst dichotomy has |E_in - E_ghost| > epsilon / 2",
            float((abs(2 * first_half - wrong) > allowed).mean()),
            split,
            2 * math.exp(-(epsilon**2) * n / 8),
        ),
    )
    penalties = (
        float(np.quantile(true_gaps, 1 - delta, method="inverted_cdf")),
        max(2 * int((2 * ghost_tails <= delta).argmax()) / n, math.sqrt(2 / n)),
        max(2 * int((2 * growth * tails <= delta).argmax()) / n, math.sqrt(2 / n)),
        math.sqrt(8 / n * (math.log(4 * growth) - math.log(delta))),
    )
    resolved = runs * delta >= 10
    epsilons = np.linspace(0, 1.25 * penalties[-1], 600)
    rows = np.minimum(epsilons * n / 2, n).astype(np.intp)
    proved = np.where(n * epsilons**2 >= 2, 1, np.nan)
    chances = [
        (runs - true_gaps.searchsorted(epsilons, side="right")) / runs,
        proved * 2 * ghost_tails[rows],
        proved * 2 * growth * tails[rows],
        4 * growth * np.exp(-(epsilons**2) * n / 8),
    ]
    return GhostSimulation(
        name=family.name,
        n=n,
        epsilon=epsilon,
        noise=noise,
        delta=delta,
        runs=runs,
        dichotomies=growth,
        steps=steps,
        # Sauer's limit is the growth function itself for these two sets.
        vc_bound=vc_bound(n, family.vc_dimension, epsilon),
        penalties=penalties if resolved else (None, None, *penalties[2:]),
        epsilons=epsilons,
        chances=np.array(chances),
    )
