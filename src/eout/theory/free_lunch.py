"""No free lunch: rows say nothing certain about unseen inputs, but random rows say what is likely.

Inputs are strings of bits, so there are few enough targets to go through them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from eout.arrays import Bools, Floats, Ints
from eout.errors import InputError
from eout.theory.bounds import hoeffding
from eout.theory.checks import tolerance, whole

MOST_BITS = 10
MOST_UNSEEN = 22
MOST_RUNS = 100_000
MOST_DRAWS = 1_000_000
SAMPLED_BITS = 10


@dataclass(frozen=True)
class LearnerErrors:
    """One learner's error on the inputs that are not among the training rows.

    Attributes:
        simple_error: on the simple target, which is the first bit.
        mean_error: averaged over all targets that agree with the training rows.
        counts: on how many of those targets it gets 0, 1, 2, ... unseen inputs wrong.
    """

    name: str
    simple_error: float
    mean_error: float
    counts: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tracking:
    """Runs in which the best of a few `hypotheses` is chosen on `draws` random rows.

    Attributes:
        inputs: how many inputs the rows are drawn from.
        mean_e_in, mean_e_out, mean_gap: the means of E_in, E_out and |E_in - E_out|.
        miss: the share of the runs in which |E_in - E_out| > epsilon.
        bound: what Hoeffding's inequality with the union bound allows for that.
        e_in, e_out: those of each run.
    """

    inputs: int
    hypotheses: int
    draws: int
    runs: int
    epsilon: float
    mean_e_in: float
    mean_e_out: float
    mean_gap: float
    miss: float
    bound: float
    e_in: Floats = field(repr=False)
    e_out: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class FreeLunchSimulation:
    """`learners` on all `targets` that agree with n rows and differ on the `unseen` inputs; and
    how E_in is `tracking` E_out when the rows are random."""

    bits: int
    n: int
    unseen: int
    targets: int
    learners: tuple[LearnerErrors, ...]
    tracking: Tracking


def bit_strings(bits: int) -> Bools:
    """Every input, one in each row."""
    return np.asarray(np.arange(2**bits)[:, None] >> np.arange(bits) & 1 == 1)


def one_bit_rules(inputs: Bools) -> Bools:
    """Inputs by hypotheses: each bit, its negation, and the two constants."""
    rules = np.column_stack([inputs, np.ones(len(inputs), dtype=bool)])
    return np.hstack([rules, ~rules])


def _nearest(rows: Bools, labels: Bools, unseen: Bools) -> Bools:
    return np.asarray(labels[(unseen[:, None] != rows).sum(axis=2).argmin(axis=1)])


def _best_bit(rows: Bools, labels: Bools, unseen: Bools) -> Bools:
    return one_bit_rules(unseen)[:, (one_bit_rules(rows) != labels[:, None]).sum(axis=0).argmin()]


LEARNERS: dict[str, Callable[[Bools, Bools, Bools], Bools]] = {
    "nearest neighbour": _nearest,
    "best single bit": _best_bit,
    "commonest label": lambda _, labels, unseen: np.full(len(unseen), labels.mean() >= 0.5),
    "opposite of nearest": lambda rows, labels, unseen: ~_nearest(rows, labels, unseen),
}


def _over_all_targets(name: str, guesses: Bools, simple: Bools) -> LearnerErrors:
    # A target is an integer whose bits are its labels on the unseen inputs.
    unseen = len(guesses)
    guessed = int(guesses @ 2 ** np.arange(unseen))
    wrong = np.bitwise_count(np.arange(2**unseen) ^ guessed)
    counts = tuple(np.bincount(wrong, minlength=unseen + 1).tolist())
    return LearnerErrors(
        name, float((guesses != simple).mean()), float(wrong.mean() / unseen), counts
    )


def learn_from_draws(rules: Bools, targets: Bools, counts: Ints) -> tuple[Floats, Floats]:
    """E_in and E_out of the rule of least E_in. Each run is a row of `targets`, and a row of
    `counts`, which says how often each input was drawn."""
    signs, votes = np.where(targets, 1.0, -1.0), np.where(rules, 1.0, -1.0)
    agreement = (counts * signs) @ votes
    chosen = rules.T[agreement.argmax(axis=1)]
    wrong = chosen != targets
    return (counts * wrong).sum(axis=1) / counts.sum(axis=1), wrong.mean(axis=1)


def _tracking(draws: int, epsilon: float, runs: int, random: Generator) -> Tracking:
    inputs = bit_strings(SAMPLED_BITS)
    rules, size, block = one_bit_rules(inputs), len(inputs), 1000
    pieces = []
    for done in range(0, runs, block):
        # From the first bit itself to a target with no pattern: any target can come up.
        disorder = random.uniform(0, 0.5, (min(block, runs - done), 1))
        targets = inputs[:, 0] ^ (random.random((len(disorder), size)) < disorder)
        counts = random.multinomial(draws, np.full(size, 1 / size), len(targets))
        pieces.append(learn_from_draws(rules, targets, counts))
    e_in, e_out = np.hstack(pieces)
    gaps = abs(e_in - e_out)
    return Tracking(
        inputs=size,
        hypotheses=rules.shape[1],
        draws=draws,
        runs=runs,
        epsilon=epsilon,
        mean_e_in=float(e_in.mean()),
        mean_e_out=float(e_out.mean()),
        mean_gap=float(gaps.mean()),
        miss=float((gaps.round(12) > epsilon).mean()),
        bound=hoeffding(draws, epsilon, rules.shape[1]),
        e_in=e_in,
        e_out=e_out,
    )


def simulate_free_lunch(
    bits: int = 4,
    n: int = 6,
    *,
    draws: int = 100,
    epsilon: float = 0.2,
    runs: int = 2000,
    seed: int = 0,
) -> FreeLunchSimulation:
    """Score four learners on every target that agrees with n rows; then draw the rows at random.

    The first part labels n of the 2^bits inputs, and goes through every labelling of the others.
    The second has inputs of 10 bits and, in each run, a new target: the first bit, flipped on a
    random share of the inputs. It picks the best one-bit rule on `draws` independent rows.

    >>> lunch = simulate_free_lunch(bits=3, n=5, runs=10)
    >>> {learner.counts for learner in lunch.learners}
    {(1, 3, 3, 1)}
    """
    bits = whole("bits", bits, most=MOST_BITS)
    n = whole("n", n)
    unseen = 2**bits - n
    if unseen < 1:
        raise InputError(f"{n:,} rows leave none of the {2**bits:,} inputs unseen. Lower n.")
    if unseen > MOST_UNSEEN:
        raise InputError(
            f"{unseen:,} unseen inputs make 2^{unseen} targets, and the limit is 2^{MOST_UNSEEN}. "
            f"Give fewer bits, or an n of at least {2**bits - MOST_UNSEEN:,}."
        )
    draws, runs = whole("draws", draws, most=MOST_DRAWS), whole("runs", runs, most=MOST_RUNS)
    epsilon = tolerance(epsilon)
    random = np.random.default_rng(whole("the seed", seed, 0))
    inputs = random.permutation(bit_strings(bits))
    simple = inputs[:, 0]
    learners = tuple(
        _over_all_targets(name, learn(inputs[:n], simple[:n], inputs[n:]), simple[n:])
        for name, learn in LEARNERS.items()
    )
    tracking = _tracking(draws, epsilon, runs, random)
    return FreeLunchSimulation(bits, n, unseen, 2**unseen, learners, tracking)
