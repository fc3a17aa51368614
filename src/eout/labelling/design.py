"""Which rows to label so that a limit on the error rate is tight, and that limit.

Each row has a guess c that the model is wrong on it, and is chosen with a chance that depends on c
alone. Put z = c + (wrong - c) / chance for a chosen row, and z = c for any other. The z are
independent and bounded, and their mean is the source's error rate however bad the guesses are. The
chances are set on pilot rows, which do not count.
"""

import math
from dataclasses import dataclass

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.bounds.anytime import anytime_upper
from eout.bounds.gaffke import tallied_upper

LEVELS = np.array([0.001, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99])
# Floors on a row's chance of being chosen. Without one, a single mistake on a row that looked safe
# would get a huge weight, and the limit would be useless.
FLOORS = (0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5)
PILOT_SHARE, MOST_PILOT_ROWS = 0.2, 5000


def level_of(guesses: Floats) -> Ints:
    """The nearest level to each guess, in log-odds."""
    odds = LEVELS / (1 - LEVELS)
    between = np.sqrt(odds[1:] * odds[:-1])
    return np.searchsorted(between / (1 + between), guesses)


@dataclass(frozen=True)
class Design:
    """The guess that stands for each level, and the chance that a row of that level is chosen."""

    guesses: Floats
    chances: Floats
    stop_early: bool

    @classmethod
    def uniform(cls, *, stop_early: bool) -> "Design":
        """Every row that counts is labelled, which makes z the plain error."""
        return cls(np.zeros(len(LEVELS)), np.ones(len(LEVELS)), stop_early)

    @property
    def values(self) -> Floats:
        """z for each level: first of rows not chosen, then of right ones, then of wrong ones."""
        c, chance = self.guesses, self.chances
        return np.concatenate([c, c - c / chance, c + (1 - c) / chance])

    def upper(self, counts: Floats, delta: float) -> float:
        """The limit on the error rate. Each row of `counts` is a step, and counts the `values`."""
        values, top = self.values, float(self.values.max())
        if self.stop_early:
            return anytime_upper(values, counts, top, delta)
        levels, index = np.unique(values, return_inverse=True)
        totals = np.bincount(index, counts.sum(axis=0)).astype(float)
        totals[-1] += 1  # Gaffke's pseudo-observation, at the largest z that any level allows
        seen = totals > 0
        return min(max(tallied_upper(levels[seen], totals[seen], delta), 0.0), 1.0)

    def forecast(self, rows: Floats, delta: float) -> float:
        """The limit for so many rows of each level, if the levels are the true chances of error."""
        chosen = rows * self.chances
        counts = np.concatenate([rows - chosen, chosen * (1 - LEVELS), chosen * LEVELS])
        return self.upper(counts[None], delta)


@dataclass(frozen=True)
class Selection:
    """The `chosen` rows of the pool in random order, and the design behind them.

    Row i of `passed` counts, by level, the rows that were passed over just before chosen row i; its
    last row counts those after the last. `surplus` counts rows that were chosen beyond the budget,
    which nobody will label. `forecast` is the limit to expect, beside that of `uniform` sampling.
    """

    design: Design
    chosen: Ints
    passed: Ints
    surplus: Ints
    forecast: float
    uniform: float


def select(
    levels: Ints, budget: int, delta: float, rng: np.random.Generator, *, stop_early: bool
) -> Selection:
    """Choose at most `budget` rows, by whichever design forecasts the best limit on the pilot."""
    order, nothing = rng.permutation(len(levels)), np.zeros(len(LEVELS), int)
    pilot, counted = np.split(order, [min(math.ceil(PILOT_SHARE * len(order)), MOST_PILOT_ROWS)])
    shares = np.bincount(levels[pilot], minlength=len(LEVELS)) / len(pilot)
    plain, size = Design.uniform(stop_early=stop_early), min(budget, len(order))
    uniform = plain.forecast(size * shares, delta)
    designs = [
        _design(shares, floor, budget, len(counted), len(pilot), stop_early)
        for floor in (FLOORS if budget < len(counted) else ())
    ]
    forecasts = [design.forecast(len(counted) * shares, delta) for design in designs]
    if min(forecasts, default=1.0) >= uniform:
        passed = np.zeros((size + 1, len(LEVELS)), int)
        # The pilot chose this design, so its rows are taken only where there was no choice.
        return Selection(plain, order[::-1][:size], passed, nothing, uniform, uniform)
    design = designs[int(np.argmin(forecasts))]
    drawn = rng.random(len(counted)) < design.chances[levels[counted]]
    kept = _within_budget(drawn, design.chances[levels[counted]], budget, stop_early)
    steps = np.cumsum(kept)[~drawn] * len(LEVELS) + levels[counted[~drawn]]
    passed = np.bincount(steps, minlength=(kept.sum() + 1) * len(LEVELS)).reshape(-1, len(LEVELS))
    surplus = np.bincount(levels[counted[drawn & ~kept]], minlength=len(LEVELS))
    return Selection(design, counted[kept], passed, surplus, min(forecasts), uniform)


def _within_budget(drawn: Bools, chances: Floats, budget: int, stop_early: bool) -> Bools:
    """Which drawn rows go on the sheet. With `stop_early` it simply ends at the budget. Otherwise
    rows beyond the budget count as wrong, so those of the least weight are left off."""
    rows = np.flatnonzero(drawn)
    if not stop_early:
        rows = rows[np.argsort(chances[rows], kind="stable")]
    return np.isin(np.arange(len(drawn)), rows[:budget])


def _design(
    shares: Floats, floor: float, budget: int, rows: int, pilot: int, stop_early: bool
) -> Design:
    """Chances in proportion to each guess's standard deviation, scaled to meet the budget. A fixed
    sample aims one standard deviation of its size below the budget, to make a surplus rare."""
    weights = np.maximum(np.sqrt(LEVELS * (1 - LEVELS)), floor * (1 - LEVELS))
    low, high = 0.0, 1 / weights.min()
    for _ in range(40):
        scale = (low + high) / 2
        chances = np.minimum(scale * weights, 1)
        mean = min(float(shares @ chances), 1.0)
        variance = rows * mean * (1 - mean) + rows**2 * (shares @ (chances - mean) ** 2) / pilot
        fits = rows * mean + (0 if stop_early else math.sqrt(variance)) <= budget
        low, high = (scale, high) if fits else (low, scale)
    return Design(LEVELS, np.minimum(high * weights, 1), stop_early)


def tally(
    levels: Ints, wrong: Bools, passed: Ints, surplus: Ints, *, upto: int | None = None
) -> Floats:
    """The counts of `Design.values`, in one step for each chosen row, and a last step for all that
    came after. `upto` keeps only so many steps. A row without a label must be given as wrong."""
    counts = np.zeros((len(levels) + 1, 3 * len(LEVELS)))
    counts[:, : len(LEVELS)] = passed
    counts[np.arange(len(levels)), len(LEVELS) * (1 + wrong) + levels] = 1
    counts[-1, 2 * len(LEVELS) :] = surplus
    return counts[:upto]
