"""One trial of learning for each built-in set: draw a target and rows, learn, measure.

Inputs are uniform on [-1, 1]^d, and the target belongs to the set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from eout.arrays import Bools, Floats
from eout.solvers.perceptron import fit_perceptron
from eout.solvers.pocket import fit_pocket
from eout.solvers.stump import fit_stump
from eout.theory.pla import PLA_UPDATES, weights_of
from eout.theory.points import with_constant
from eout.theory.shapes import ConvexSets, Perceptrons
from eout.theory.thresholds import PositiveIntervals, PositiveRays, Rectangles, Stumps

FRESH_POINTS = 10_000


@dataclass(frozen=True)
class Trial:
    """The learned hypothesis's E_in, and the share of inputs on which it is not the target."""

    e_in: float
    disagreement: float
    updates: int | None = None


def _noisy(truth: Bools, noise: float, random: Generator) -> Bools:
    return truth ^ (random.random(len(truth)) < noise)


def _gains(x: Floats, positive: Bools) -> tuple[Floats, Floats]:
    """Cuts from -1 to 1 between the points, and the positives less the negatives below each."""
    order = np.argsort(x)
    cuts = np.concatenate([[-1.0], (x[order[1:]] + x[order[:-1]]) / 2, [1.0]])
    return cuts, np.concatenate([[0.0], np.where(positive[order], 1.0, -1.0).cumsum()])


def best_interval(x: Floats, positive: Bools) -> tuple[float, float]:
    """The interval of fewest errors; it is empty if its ends are equal."""
    cuts, gains = _gains(x, positive)
    high = (gains - np.minimum.accumulate(gains)).argmax()
    return cuts[gains[: high + 1].argmin()], cuts[high]


def _inside(x: Floats, box: Floats) -> Bools:
    """Rows by columns: whether the coordinate is between the box's two rows."""
    return np.asarray((box[0] < x) & (x < box[1]))


def _volume(low: Floats, high: Floats) -> float:
    return float(np.prod(np.maximum(high - low, 0) / 2))


def _ray(_: int, n: int, noise: float, random: Generator) -> Trial:
    x, target = random.uniform(-1, 1, n), random.uniform(-1, 1)
    positive = _noisy(x > target, noise, random)
    cuts, gains = _gains(x, positive)
    cut = cuts[gains.argmin()]
    return Trial(float(((x > cut) != positive).mean()), abs(cut - target) / 2)


def _stump(d: int, n: int, noise: float, random: Generator) -> Trial:
    x, target = random.uniform(-1, 1, (n, d)), random.uniform(-1, 1)
    column, upward = random.integers(d), random.random() < 0.5
    positive = _noisy((x[:, column] > target) == upward, noise, random)
    split = fit_stump(x, positive, 2)
    # A constant rule is a threshold at the edge.
    cut = split.threshold if split.below != split.above else -1.0
    differ = abs(cut - target) / 2 if split.column == column else (1 - cut * target) / 2
    return Trial(split.error, differ if split.above == upward else 1 - differ)


def _box(d: int, n: int, noise: float, random: Generator) -> Trial:
    """Each pair of sides is moved to its best place in turn, from the box around the positives."""
    x = random.uniform(-1, 1, (n, d))
    # Sides whose product is uniform, so that boxes do not dwindle as d grows.
    sides = 2 * random.random() ** random.dirichlet(np.ones(d))
    low = random.uniform(-1, 1 - sides)
    target = np.array([low, low + sides])
    positive = _noisy(np.asarray(_inside(x, target).all(axis=1)), noise, random)
    box = np.zeros((2, d))
    if positive.any():
        box[:] = np.nextafter(x[positive].min(axis=0), -1), np.nextafter(x[positive].max(axis=0), 1)
    within = _inside(x, box)
    wrong, before = int((within.all(axis=1) != positive).sum()), n + 1
    while 0 < wrong < before:
        for j in range(d):
            within[:, j] = True
            if (rows := within.all(axis=1)).any():
                box[:, j] = best_interval(x[rows, j], positive[rows])
            within[:, j] = _inside(x[:, j], box[:, j])
        wrong, before = int((within.all(axis=1) != positive).sum()), wrong
    shared = _volume(np.maximum(box[0], target[0]), np.minimum(box[1], target[1]))
    return Trial(wrong / n, _volume(*box) + _volume(*target) - 2 * shared)


def _convex(_: int, n: int, noise: float, random: Generator) -> Trial:
    """Inputs are angles on a circle, whose upper half is positive. The learner takes the hull of
    the positive rows, which meets the circle at those rows and nowhere else.
    """
    angles, fresh = random.uniform(-np.pi, np.pi, n), random.uniform(-np.pi, np.pi, FRESH_POINTS)
    positive = _noisy(angles > 0, noise, random)
    e_in = (np.isin(angles, angles[positive]) != positive).mean()
    return Trial(float(e_in), float((np.isin(fresh, angles[positive]) != (fresh > 0)).mean()))


def _perceptron(d: int, n: int, noise: float, random: Generator) -> Trial:
    """The target is the plane through d random points. PLA learns it; with noise, pocket."""
    through = with_constant(random.uniform(-1, 1, (d, d)))
    target = np.linalg.svd(through)[2][-1]
    x = random.uniform(-1, 1, (n, d))
    positive = _noisy(x @ target[1:] > -target[0], noise, random)
    solve = fit_pocket if noise else fit_perceptron
    limit = 1000 if noise else PLA_UPDATES
    run = solve(x, positive, 2, order="random", max_epochs=None, max_updates=limit, seed=random)
    w = weights_of(run)
    fresh = random.uniform(-1, 1, (d, FRESH_POINTS))
    differ = (w[1:] @ fresh > -w[0]) != (target[1:] @ fresh > -target[0])
    e_in = float(((x @ w[1:] > -w[0]) != positive).mean())
    return Trial(e_in, float(differ.mean()), None if noise else run.n_updates)


TRIALS: dict[type[Any], Callable[[int, int, float, Generator], Trial]] = {
    PositiveRays: _ray,
    PositiveIntervals: _box,
    Stumps: _stump,
    Rectangles: _box,
    ConvexSets: _convex,
    Perceptrons: _perceptron,
}
