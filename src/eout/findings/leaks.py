"""Columns from which the target can be read off.

A `leak` is the target in another form, and is left out. A `perfect` predictor decides the target
as a rule could, and so stays, with a warning. Neither is claimed where chance could explain it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eout.arrays import Array, Floats, Ints
from eout.findings.profiles import Block

Verdict = Literal["leak", "perfect", "near"]
MOST_LEVELS = 50
CHANCE = 1e-3
"""The chance of reporting a leak in a table of unrelated columns."""


@dataclass(frozen=True)
class Giveaway:
    """A column that gives the target away, and how."""

    column: str
    verdict: Verdict
    how: str


def _surprise(values: Array) -> float:
    """The log of the number of distinct orders of some values. Chance hits each equally often."""
    counts = np.unique(values, return_counts=True)[1]
    return math.lgamma(len(values) + 1) - sum(math.lgamma(n + 1) for n in counts[counts > 1])


def class_giveaways(
    block: Block, labels: Ints, columns: int, *, ordered: bool
) -> Iterator[Giveaway]:
    """The block's columns that give away the class codes. `columns` counts all those tested."""
    sizes = np.bincount(labels)
    spare = _surprise(labels) - np.log(columns / CHANCE)
    if len(sizes) < 2 or spare <= 0:
        return
    slack = min(len(labels) // 100, (len(labels) - sizes.max()) // 20)
    # A category of any number of levels is learned from, level by level.
    most = max(len(sizes) + 1, min(MOST_LEVELS if ordered else len(labels), len(labels) // 5))
    shares = _explained(block, labels, sizes) if ordered else None
    for index, name in enumerate(block.names):
        ranks, found = block.ranks[index], None
        if block.distinct[index] <= most:
            found = _by_levels(name, ranks, labels, sizes, slack, spare)
        if (found is None or found.verdict != "leak") and block.filled[index] < len(labels):
            gaps = _by_levels(name, np.minimum(ranks, 1), labels, sizes, slack, spare)
            if gaps and gaps.verdict == "leak":
                found = Giveaway(name, "leak", "whether it is blank reveals the class")
        if found is None and shares is not None and not np.isnan(shares[index]):
            found = Giveaway(name, "perfect", "its ranges for the classes do not overlap")
            if shares[index] >= 0.985:
                found = Giveaway(name, "leak", "it is almost constant within each class")
        if found:
            yield found


def _by_levels(
    name: str, ranks: Ints, labels: Ints, sizes: Ints, slack: int, spare: float
) -> Giveaway | None:
    classes = len(sizes)
    cells = np.bincount(ranks * classes + labels, minlength=(ranks.max() + 1) * classes)
    table = cells.reshape(-1, classes)
    # A few missing cells neither prove nor disprove anything, unless they are a class's only mark.
    if table[0].sum() <= len(labels) // 5 and table[1:].any(axis=0).all():
        table = table[1:]
    rows = table.sum()
    wrong = rows - table.max(axis=1, initial=0).sum()
    # Correct for the number of ways to assign a class to each level.
    levels = np.count_nonzero(table.sum(axis=1))
    if wrong > slack or spare < levels * np.log(classes):
        return None
    if np.count_nonzero(table.sum(axis=0)) < classes:
        return None
    if rows - table.max(axis=0).sum() <= slack:
        return Giveaway(name, "leak", "its values match the classes one to one")
    return (
        Giveaway(name, "perfect", "each of its values occurs in only one class")
        if wrong == 0
        else None
    )


def _explained(block: Block, labels: Ints, sizes: Ints) -> Floats:
    """The share of each column's variance that lies between classes; NaN if they overlap."""
    grouped = block.values[:, np.argsort(labels, kind="stable")]
    starts = np.cumsum(sizes) - sizes
    lows = np.sort(np.fmin.reduceat(grouped, starts, axis=1), axis=1)
    highs = np.sort(np.fmax.reduceat(grouped, starts, axis=1), axis=1)
    apart = (highs[:, :-1] < lows[:, 1:]).all(axis=1) & (block.filled >= 0.8 * len(labels))
    shares = np.full(len(grouped), np.nan)
    for index in np.flatnonzero(apart):
        values = _unit_scale(grouped[index])
        within = sum(np.nansum((p - np.nanmean(p)) ** 2) for p in np.split(values, starts[1:]))
        shares[index] = 1 - within / np.nansum((values - np.nanmean(values)) ** 2)
    return shares


def _unit_scale(values: Floats) -> Floats:
    """Values within [-1, 1], whose squares cannot overflow."""
    return np.asarray(values / np.nanmax(np.abs(values)))


def number_giveaways(
    block: Block, target: Floats, columns: int, *, ordered: bool
) -> Iterator[Giveaway]:
    """The block's columns that give away a numeric target. `columns` counts all those tested."""
    if len(target) < 12 or target.min() == target.max():
        return
    if not ordered:
        yield from _named_values(block, _unit_scale(target))
        return
    order = np.argsort(target, kind="stable")
    # Most columns are ruled out by their rank correlation with the target.
    ranks = block.ranks[:, order].astype(np.float64)
    present = ranks > 0
    filled = np.maximum(block.filled, 1)[:, None]
    ranks = (ranks - ranks.sum(axis=1, keepdims=True) / filled) * present
    places = (present.cumsum(axis=1) - (filled + 1) / 2) * present
    agreement = (ranks * places).sum(axis=1) ** 2
    close = agreement > 0.6 * (ranks**2).sum(axis=1) * (places**2).sum(axis=1)
    for index in np.flatnonzero(close & (block.filled >= max(12, len(target) / 2))):
        values = block.values[index]
        rows = ~np.isnan(values)
        if min(_surprise(values[rows]), _surprise(target[rows])) <= np.log(columns / CHANCE):
            continue
        if found := _by_curve(block.names[index], values[rows], target[rows]):
            yield found


def _by_curve(name: str, values: Floats, target: Floats) -> Giveaway | None:
    if target.min() == target.max():
        return None
    correlation = np.corrcoef(_unit_scale(values), _unit_scale(target))[0, 1]
    if 1 - correlation**2 < 1e-5:
        return Giveaway(name, "leak", "it is the target on another scale")
    signed = values * np.sign(correlation)
    in_order = signed[np.lexsort((signed, target))]
    if (in_order[1:] >= in_order[:-1]).all():
        if len(np.unique(values)) >= max(12, min(100, len(np.unique(target)) / 2)):
            return Giveaway(name, "leak", "it puts the rows in exactly the target's order")
        return Giveaway(name, "perfect", "its values cut the target into bands")
    if 1 - correlation**2 < 1e-3:
        return Giveaway(name, "perfect", "it explains over 99.9% of the target's variance")
    return None


def _named_values(block: Block, target: Floats) -> Iterator[Giveaway]:
    """Categorical columns for which the target is constant within each level."""
    for index in np.flatnonzero((block.distinct > 1) & (block.distinct <= len(target) / 4)):
        ranks = block.ranks[index]
        means = np.bincount(ranks, target) / np.maximum(np.bincount(ranks), 1)
        if np.var(target - means[ranks]) < 1e-12 * np.var(target):
            yield Giveaway(
                block.names[index], "perfect", "the target is constant within each of its levels"
            )
