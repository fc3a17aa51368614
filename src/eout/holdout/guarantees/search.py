"""The two ways to choose a threshold on test rows so that a rate is certified at it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from eout.arrays import Bools, Floats
from eout.measures.draws import Draws
from eout.measures.evidence import GroupedRate, Quantile, Rate, rate

GRID_POINTS = 100
GRID_DIGITS = 6
SPREAD = 5
# Thresholds for probabilities where there are no development rows: every hundredth, with finer
# steps towards 0 and 1.
_TAIL = np.outer([1e-4, 1e-3], np.arange(1, 10)).ravel()
FIXED_GRID = np.unique(np.round([0, *_TAIL, *np.arange(1, 100) / 100, *(1 - _TAIL)], 4))[::-1]
OTHER_STARTS = (0.999, 0.99, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1, 0.02)


@dataclass(frozen=True)
class Found:
    """A threshold that was one of so many `candidates`. Any that was read off a test row has that
    row's draw as its `pivot`."""

    threshold: float
    candidates: int
    pivot: Bools | None = None


@dataclass(frozen=True)
class Shortfall:
    """No threshold passes. The rows could certify a rate of bad cases of `attainable`, and about
    `draws` draws would reach the one asked for (None if no number would)."""

    attainable: float
    draws: int | None


def by_quantile(quantile: Quantile, delta: float) -> Found | Shortfall:
    """For a rate that only falls as the threshold moves one way. The threshold is the limit on a
    quantile, and so is the value of one test row.

    Other limits at that threshold are valid if they hold for every row's value at once. A row's
    value is independent of all other draws, so each such limit leaves out that row's draw, and
    takes a share of delta: 1 / draws, divided again among the rows of a group.
    """
    limit, draws = quantile.limit(delta, "upper"), quantile.draws
    if not math.isfinite(limit):
        return _shortfall(quantile.above(np.finfo(float).max), 1 - quantile.share, delta, draws)
    row = int(np.argmax(quantile.values == limit))
    pivot = np.arange(draws.rows) == row if draws.group is None else draws.group == draws.group[row]
    return Found(limit, draws.n * int(pivot.sum()), pivot)


@dataclass(frozen=True)
class Grid:
    """Thresholds, strictest first, with the share of delta at which each starts. Both are fixed
    without the test rows."""

    thresholds: Floats
    weights: Floats

    @classmethod
    def learned(cls, sureness: Floats, bad: Bools, alpha: float) -> "Grid":
        """Percentiles of development rows. All of delta starts where the evidence looks strongest
        there, since the strictest thresholds keep too few rows to pass."""
        shares = np.arange(GRID_POINTS) / GRID_POINTS
        percentiles = np.quantile(sureness[np.isfinite(sureness)], shares, method="inverted_cdf")
        thresholds = np.unique([float(f"{x:.{GRID_DIGITS}g}") for x in percentiles])[::-1]
        rows, wrong = (
            len(own) - np.searchsorted(np.sort(own), thresholds)
            for own in (sureness, sureness[bad])
        )
        strength = (alpha * rows - wrong) / np.sqrt(np.maximum(rows, 1))
        return cls(thresholds, 1.0 * (np.arange(len(rows)) == np.argmax(strength)))

    @classmethod
    def fixed(cls, alpha: float, least: float = 0.0) -> "Grid":
        """For probabilities of at least `least`, where there are no development rows.

        If the probabilities are calibrated, the evidence is strongest a little above 1 - alpha, so
        half of delta starts there. The other half is spread out, in case they are not.
        """
        thresholds = np.append(FIXED_GRID[least < FIXED_GRID], least)
        weights = 1.0 * np.isin(thresholds, OTHER_STARTS)
        weights /= 2 * weights.sum()
        weights[np.argmin(np.abs(thresholds - (1 - 0.75 * alpha)))] += 0.5
        return cls(thresholds, weights)


def last_pass(p_value: Callable[[int], float], weights: Floats, delta: float) -> int | None:
    """The last of some ordered tests that passes, where each test that passes hands its share of
    delta on to the next. The chance that any passes wrongly is at most delta (Wiens's fallback
    procedure). With all the weight on one test, it is the fixed sequence of Learn then Test.

    >>> last_pass([0.2, 0.01, 0.04, 0.3, 0.001].__getitem__, np.eye(5)[1], 0.05)
    2
    """
    last, level = None, 0.0
    for i, weight in enumerate(weights):
        level += weight * delta
        last, level = (i, level) if level > 0 and p_value(i) <= level else (last, 0.0)
    return last


def by_testing(
    sureness: Floats, bad: Bools, draws: Draws, grid: Grid, alpha: float, delta: float
) -> Found | Shortfall:
    """For the rate of `bad` rows among those whose `sureness` reaches the threshold. It can move
    either way, so every threshold is a test."""
    count = len(grid.thresholds)

    @cache
    def at(i: int) -> Rate | GroupedRate:
        return rate(bad, draws, among=sureness >= grid.thresholds[i])

    if (last := last_pass(lambda i: at(i).p_value(alpha), grid.weights, delta)) is not None:
        return Found(float(grid.thresholds[last]), count)
    levels = delta * np.maximum(grid.weights, 1 / count)
    nearest = min(np.flatnonzero(grid.weights).tolist(), key=lambda i: at(i).p_value(alpha))
    closest = _shortfall(at(nearest), alpha, levels[nearest], draws)
    # A lower aim might pass at another threshold, so a spread of them is looked at too.
    others = (at(i).limit(levels[i], "upper") for i in range(0, count, SPREAD))
    return Shortfall(min(closest.attainable, *others), closest.draws)


def _shortfall(bad: Rate | GroupedRate, alpha: float, delta: float, draws: Draws) -> Shortfall:
    needed = bad.draws_needed(alpha, delta) if bad.n else None
    # Only some of the draws count towards the rate, and a larger sample has more in proportion.
    total = None if needed is None else max(math.ceil(needed * draws.n / bad.n), draws.n + 1)
    return Shortfall(bad.limit(delta, "upper"), total)
