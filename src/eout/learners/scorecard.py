"""A scorecard: a few bins for each column, each worth whole points.

Cutting bins straight from the labels finds noise, so the card is cut from a smooth model instead:

1. A penalised logistic regression gives each number a curve, and each level an effect.
2. Each curve, or row of sorted effects, is cut into the few bins that follow it best, where each
   line of the card has a price. A column that is not worth two lines is left out.
3. The bins' values are fitted together to the smooth model's scores, so that the columns which
   stay make up for those that went. No step may change its sign.
4. The values are rounded to whole points.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.features.folds import Folds
from eout.features.training import Training
from eout.learners.bins import Axis, level_axis, round_cuts, table_tree
from eout.learners.learner import Learner, Setting
from eout.learners.trees import joined
from eout.learners.work import FitSize
from eout.model.points import POINT, exactly, log_odds
from eout.model.predictors import Additive, Predictor
from eout.solvers.logistic import logistic_path
from eout.solvers.ridge import ridge_path
from eout.solvers.segments import segments
from eout.solvers.signs import with_signs

ALPHAS = (40.0, 16.0, 7.0, 2.5, 0.7)
# Cuts make the folds' scores noisy, so this penalty is kept unless another is measurably better.
USUAL = ({"alpha": 7.0},)
FINE_BINS = 24
RAMPS = 5
# The prior spread of a number's straight rise, and of each ramp's, where a level's effect has 1.
STRAIGHT, BEND = 3.0, 1.0
MOST_BINS = 8
MOST_LEVELS = 100
# No bin but that of missing cells has less than this share of the rows, or than this many.
LEAST_SHARE, FEWEST_ROWS = 0.01, 5
# The price of a line in log-likelihood: a fixed part, and a part for each bit of entropy.
PRICE, PRICE_SHARE = 0.02, 1.2e-4
MOST_CELLS = 2**26


@dataclass(frozen=True)
class _Column:
    """An `axis` of fine bins, and each row's bin. Bin `missing` always stays apart."""

    axis: Axis
    bins: Ints
    missing: int | None

    @property
    def ordered(self) -> bool:
        return bool(self.axis.columns)

    def basis(self) -> tuple[Floats, Ints]:
        """(bins, terms) of the smooth model, and the sign that each term's weight must have."""
        axis, flags = self.axis, len(self.axis.flags)
        if not self.ordered:
            return np.eye(axis.size, flags), np.zeros(flags, int)
        ramps = min(len(axis.cuts), RAMPS)
        place = np.linspace(0, 1, len(axis.cuts) + 1)[:, None]
        curve = np.hstack([STRAIGHT * place, BEND * (place * ramps - np.arange(ramps)).clip(0, 1)])
        counts = np.bincount(self.bins, minlength=axis.size)[flags:]
        basis = np.eye(axis.size, flags + ramps + 1) * (np.arange(axis.size) < flags)[:, None]
        basis[flags:, flags:] = curve - counts @ curve / max(counts.sum(), 1)
        return basis, np.repeat([0, axis.direction], [flags, ramps + 1])


def _columns(training: Training, X: Floats) -> list[_Column]:
    """Nobody can work out a word score or a date's season by hand, or search a list of hundreds
    of levels, so those get no bins."""
    layout, axes = training.layout, []
    for block in (own for own in layout.blocks if layout.known[own[0]] <= MOST_LEVELS):
        if layout.levels[block[0]]:
            axis = level_axis(layout, block)
            missing = axis.flags.index(block[-1]) if layout.gaps[block[-1]] else None
            axes.append((axis, missing))
        elif layout.scaled[block].sum() == 1 or layout.known[block[0]]:
            # A category of many levels is binned by its first score, which is the levels' effect.
            j = int(block[layout.scaled[block]][0])
            flags = (int(layout.flag[j]),) if layout.flag[j] >= 0 else ()
            cuts = round_cuts(X[~X[:, flags].any(axis=1), j], FINE_BINS)
            axes.append((Axis(flags, (j,), cuts, int(layout.direction[j])), 0 if flags else None))
    return [_Column(axis, axis.bins(X), missing) for axis, missing in axes if axis.size > 1]


def settings(folds: Folds) -> Sequence[Setting]:
    return [{"alpha": alpha} for alpha in ALPHAS]


def fit(training: Training, settings: Sequence[Setting]) -> list[Predictor]:
    step = training.X.size * RAMPS // MOST_CELLS + 1
    X, y = training.X[::step], training.y[::step]
    columns = _columns(training, X) if y.min() < y.max() else []
    if not columns:
        return [_card(training, [], [], y)] * len(settings)
    bases, signs = zip(*(column.basis() for column in columns), strict=True)
    A = np.hstack([basis[column.bins] for basis, column in zip(bases, columns, strict=True)])
    ends, cards = np.cumsum([len(own) for own in signs])[:-1], list[Predictor]()
    for setting in settings:
        weights, scores = _smooth(A, y, setting["alpha"], np.concatenate(signs))
        curves = [basis @ own for basis, own in zip(bases, np.split(weights, ends), strict=True)]
        cards.append(_card(training, columns, _tables(columns, curves, scores, y), y))
    return cards


def _chances(scores: Floats) -> Floats:
    return np.asarray((1 + np.tanh(scores / 2)) / 2)


def _smooth(A: Floats, y: Ints, alpha: float, signs: Ints) -> tuple[Floats, Floats]:
    """The smooth model's weights, and its scores."""

    def solve(held: Bools) -> tuple[tuple[Floats, Floats], Floats, Floats]:
        coef, intercept = logistic_path(A * ~held if held.any() else A, y, 2, [alpha])
        weights = coef[0, 0] * ~held
        scores = A @ weights + intercept[0, 0]
        return (weights, scores), weights, (y - _chances(scores)) @ A

    return with_signs(solve, signs)


def _tables(
    columns: Sequence[_Column], curves: Sequence[Floats], scores: Floats, y: Ints
) -> list[Floats]:
    """For each column, what each fine bin adds to the log-odds once bins are joined."""
    chances, rate = _chances(scores), y.mean()
    weights = chances * (1 - chances) + 1e-6
    entropy = -len(y) * (rate * np.log2(rate) + (1 - rate) * np.log2(1 - rate))
    price = PRICE + PRICE_SHARE * entropy
    steps = [_steps(*pair, weights, price) for pair in zip(columns, curves, strict=True)]
    signs = np.concatenate([own for _, own in steps])
    values: Floats = np.zeros(0)
    if len(signs):
        A = np.hstack([own[one.bins] for (own, _), one in zip(steps, columns, strict=True)])
        A -= weights @ A / weights.sum()
        gram, cross = A.T @ (A * weights[:, None]), A.T @ (scores * weights)

        def solve(held: Bools) -> tuple[Floats, Floats, Floats]:
            free = ~held
            best = ridge_path(gram * np.outer(free, free), cross[:, None], [0.1])[0, :, 0] * free
            return best, best, cross - gram @ best

        values = with_signs(solve, signs)
    parts = np.split(values, np.cumsum([len(own) for _, own in steps])[:-1])
    return [(own * part).sum(axis=1) for (own, _), part in zip(steps, parts, strict=True)]


def _steps(column: _Column, curve: Floats, weights: Floats, price: float) -> tuple[Floats, Ints]:
    """(fine bins, steps): which bins lie past each step of the joined bins. Then their signs."""
    size, axis = column.axis.size, column.axis
    mass = np.bincount(column.bins, weights, size).astype(float)
    rows = np.bincount(column.bins, minlength=size)
    fine = np.flatnonzero(np.arange(size) != column.missing)
    if not column.ordered:
        fine = fine[np.argsort(curve[fine], kind="stable")]
    least = max(LEAST_SHARE * len(weights), FEWEST_ROWS)
    starts = segments(curve[fine], mass[fine], rows[fine], least, 2 * price, MOST_BINS)
    means = np.add.reduceat((curve * mass)[fine], starts) / (
        np.add.reduceat(mass[fine], starts) + 1e-300
    )
    steps = np.zeros((size, len(starts) - 1))
    steps[fine] = np.arange(len(fine))[:, None] >= starts[1:]
    signs = np.full(len(starts) - 1, axis.direction) if axis.direction else np.sign(np.diff(means))
    binned = curve.copy()
    binned[fine] = np.repeat(means, np.diff([*starts, len(fine)]))
    if column.missing is not None:
        steps = np.column_stack([steps, np.arange(size) == column.missing])
        signs = np.append(signs, 0)
    gain = mass @ np.square(binned - mass @ binned / mass.sum()) / 2
    if gain <= price * (len(signs) + 1):
        return steps[:, :0], np.zeros(0, int)
    return steps, np.array(signs, int)


def _card(
    training: Training, columns: Sequence[_Column], tables: Sequence[Floats], y: Ints
) -> Additive:
    """Each term averages 0 over the rows, as reasons need, and all are whole points apart."""
    trees, total, centre = [], np.zeros(len(y)), training.scaling.centre.copy()
    shift = 0.0
    for column, table in zip(columns, tables, strict=True):
        axis, values = column.axis, np.round(table / POINT) * POINT
        rows = np.bincount(column.bins, minlength=axis.size)
        mean = exactly(float(rows @ values) / len(y))
        # A level or a gap that these rows lack gets the points that say least.
        usual = values[np.arange(axis.size) != column.missing]
        values[rows == 0] = usual[np.abs(usual - mean).argmin()]
        if np.ptp(values) == 0:
            continue
        total += values[column.bins]
        shift += mean
        if column.ordered:
            flags, rises = len(axis.flags), np.diff(values[len(axis.flags) :]) != 0
            axis = replace(axis, cuts=tuple(np.array(axis.cuts)[rises].tolist()))
            values = values[np.concatenate([np.ones(flags + 1, bool), rises])]
        else:
            centre[list(axis.flags)] = 0
        trees.append(table_tree((axis,), (values - mean)[:, None]))
    start = _on_scale(_start(total, y), training.folds.positive) + shift
    trees = trees or [table_tree((), np.zeros(1))]
    return Additive("logit", np.array([start]), centre, **joined(trees))


def _start(total: Floats, y: Ints) -> float:
    """The intercept at which the probabilities add up to the events, by bisection."""
    values, counts = np.unique(total, return_counts=True)
    low, high, events = -values[-1] - 30, 30 - values[0], np.clip(y.sum(), 0.5, len(y) - 0.5)
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if counts @ _chances(values + middle) < events else (low, middle)
    return float(low)


def _on_scale(start: float, positive: int) -> float:
    """The nearest log-odds of the second class that a whole score stands for."""
    zero = log_odds(0) if positive else -log_odds(0)
    return zero + round((start - zero) / POINT) * POINT


def _work(size: FitSize) -> float:
    return 10 + size.width + size.cells / 1e3


SCORECARD = Learner(
    "scorecard",
    fit,
    settings,
    regresses=False,
    most_classes=2,
    own_constant=True,
    monotone=True,
    most_columns=300,
    sparse=True,
    usual=USUAL,
    work=_work,
)
