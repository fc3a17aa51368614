"""Columns cut into bins, and lookup tables over those bins written as trees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eout.arrays import Array, Bools, Floats, Ints
from eout.features.basis import Layout
from eout.features.training import Training


@dataclass(frozen=True)
class Axis:
    """A row's bin is that of the first of the 0/1 columns `flags` that is set. If none is, it is
    one of the later bins, into which `cuts` divide the sum of `columns`. Those are one number, or
    a run of ramps from 0 to 1. A category has flags alone. With a `direction` of 1 or -1, the
    score may only rise, or only fall, along the later bins."""

    flags: tuple[int, ...]
    columns: tuple[int, ...] = ()
    cuts: tuple[float, ...] = ()
    direction: int = 0

    @property
    def size(self) -> int:
        return len(self.flags) + len(self.cuts) + 1

    def bins(self, X: Floats) -> Ints:
        ordered = len(self.flags) + np.searchsorted(self.cuts, X[:, self.columns].sum(axis=1))
        if not self.flags:
            return np.asarray(ordered)
        flagged = X[:, self.flags] > 0.5
        return np.asarray(np.where(flagged.any(axis=1), flagged.argmax(axis=1), ordered))

    def tests(self) -> Iterator[tuple[int, float, bool]]:
        """For each bin but the last: a column, a threshold, and whether the bin lies above it."""
        yield from ((flag, 0.5, True) for flag in self.flags)
        for cut in self.cuts:
            full = min(max(int(cut), 0), len(self.columns) - 1)
            yield self.columns[full], cut - full, False

    def coarse(self, most: int) -> "Axis":
        """The same with at most so many bins. A category keeps its first, commonest levels."""
        flags = self.flags[: most - 1]
        count = min(most - 1 - len(flags), len(self.cuts))
        kept = ((np.arange(count) + 0.5) * len(self.cuts) / max(count, 1)).astype(int)
        return replace(self, flags=flags, cuts=tuple(self.cuts[i] for i in kept))


def axes_of(training: Training, most: int) -> list[Axis]:
    """An axis for each category, and one of at most so many ordered bins for each number."""
    layout, X, axes = training.layout, training.X, []
    for block in layout.blocks:
        if layout.levels[block[0]]:
            axes.append(level_axis(layout, block))
            continue
        flag = int(layout.flag[block[0]])
        own = block[block != flag]
        present = X[:, own] if flag < 0 else X[np.ix_(X[:, flag] == 0, own)]
        for run in _runs(present, ~layout.scaled[own]):
            cuts = _cuts(present[:, run].sum(axis=1), most)
            flags, direction = (flag,) if flag >= 0 else (), int(layout.direction[own[0]])
            axes.append(Axis(flags, tuple(own[run].tolist()), cuts, direction))
    return [axis for axis in axes if axis.size > 1]


def level_axis(layout: Layout, block: Ints) -> Axis:
    """A category's axis. Yes and no, if they have a direction, are two ordered bins."""
    directed = layout.direction[block] != 0
    flags, first = tuple(block[~directed].tolist()), int(block[directed.argmax()])
    if not directed.any():
        return Axis(flags)
    return Axis(flags, (first,), (0.5,), int(layout.direction[first]))


def _runs(X: Floats, ramps: Bools) -> list[Ints]:
    """A block's columns in runs, in which each ramp rises only once the one before it is full.

    >>> _runs(np.array([[0.5, 0, 1], [1, 0.5, 1]]), np.ones(3, bool))
    [array([0, 1]), array([2])]
    """
    continues = ramps[1:] & ramps[:-1] & ((X[:, 1:] == 0) | (X[:, :-1] == 1)).all(axis=0)
    return np.split(np.arange(len(ramps)), np.flatnonzero(~continues) + 1)


def _cuts(values: Floats, most: int) -> tuple[float, ...]:
    """Midpoints between values, at quantiles that lie closer together in the tails.

    >>> _cuts(np.array([1.0, 1, 2, 4]), 8)
    (1.5, 3.0)
    """
    distinct, counts = np.unique(values, return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > most:
        # A value that fills most of a column, often 0, would otherwise take every cut.
        ranks = np.cumsum(np.minimum(counts, max((len(values) - counts.max()) // 8, 1)))
        even = np.arange(1, most) / most
        shares = (even + (1 - np.cos(np.pi * even)) / 2) / 2
        below = np.unique(np.searchsorted(ranks, shares * ranks[-1]).clip(max=len(below) - 1))
    return tuple((distinct[below] / 2 + distinct[below + 1] / 2).tolist())


def round_cuts(values: Floats, most: int) -> tuple[float, ...]:
    """About the same cuts, each moved to a round number nearby. No bin is empty.

    >>> round_cuts(np.array([0.0, 1, 2, 37, 160]), 8)
    (0.0, 1.0, 10.0, 100.0)
    """
    distinct, cuts = np.unique(values), np.array(_cuts(values, most))
    if not len(cuts):
        return ()
    above = np.searchsorted(distinct, cuts, "right").clip(1, len(distinct) - 1)
    # A cut may pass some values, unless each has a bin of its own.
    gaps = np.diff([distinct[0], *cuts, distinct[-1]]) * (len(distinct) > most)
    reach = np.minimum(gaps[:-1], gaps[1:]) / 2
    lows = np.minimum(distinct[above - 1], cuts - reach)
    highs = np.maximum(distinct[above], cuts + reach)
    rounded = np.sort([_roundest(*ends) for ends in zip(lows, highs, strict=True)])
    below, first = np.unique(np.searchsorted(distinct, rounded, "right"), return_index=True)
    return tuple(rounded[first[(below > 0) & (below < len(distinct))]].tolist())


def _roundest(low: float, high: float) -> float:
    """From `low` up to, but not at, `high`."""
    top = math.floor(math.log10(high - low)) + 2
    for step in (10.0**power * share for power in range(top, top - 4, -1) for share in (1, 0.5)):
        if step > 0:
            nearest = (math.floor((low + high) / 2 / step) + up for up in (0, 1))
            for cut in (float(f"{count * step:.15g}") for count in nearest):
                if low <= cut < high:
                    return cut
    return float(low)


def table_tree(axes: Sequence[Axis], table: Floats) -> tuple[Array, ...]:
    """The (column, threshold, left, right, value) of a tree that tries each axis's bins in turn.
    `table` has a dimension for each axis, and then one for the outputs."""
    nodes: list[list[float]] = []
    values: list[Floats] = []

    def add(axes: Sequence[Axis], table: Floats) -> int:
        first = len(nodes)
        if axes:
            for (column, threshold, leaves_right), own in zip(axes[0].tests(), table, strict=False):
                nodes.append(node := [column, threshold, 0, 0])
                values.append(np.zeros(table.shape[-1]))
                inner = add(axes[1:], own)
                node[2:] = (len(nodes), inner) if leaves_right else (inner, len(nodes))
            add(axes[1:], table[-1])
        else:
            nodes.append([-1, 0, 0, 0])
            values.append(table)
        return first

    add(axes, table)
    column, threshold, left, right = np.array(nodes, float).T
    return column.astype(int), threshold, left.astype(int), right.astype(int), np.array(values)
