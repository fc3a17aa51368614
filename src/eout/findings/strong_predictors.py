"""Columns that alone predict the target almost perfectly. They stay in use, with a finding.

Such a column is often a leak, recorded after the outcome. It can also be real, as odour is for
edible mushrooms, and the table cannot show which. The limits are strict enough to pass over the
good predictors of most well-known tables, such as petal width for the species of an iris.
"""

from collections.abc import Iterator

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.findings.leaks import MOST_LEVELS, Giveaway
from eout.findings.profiles import Block
from eout.text import percent

# The largest balanced error that is reported, as a share of a random guess's: for a rule on levels,
# for one that never misses one of two classes, and for bands of numbers. The last is the strictest,
# because real measurements often separate classes well.
LEVELS_LEAVE, ONE_WAY_LEAVES, BANDS_LEAVE = 0.07, 0.12, 0.02
FEWEST_ROWS = 20
"""Chance could separate a smaller class from the others, in a table of many columns."""
EXPLAINED = 0.99
EQUAL_SHARE = 0.8


def near_class_giveaways(block: Block, labels: Ints, *, ordered: bool) -> Iterator[Giveaway]:
    """The columns whose level, or band of values, tells the class of nearly every row.

    Each row is judged by the other rows of its level, and each class counts the same.
    """
    sizes = np.bincount(labels)
    large = sizes >= FEWEST_ROWS
    if not 2 <= large.sum() <= MOST_LEVELS or sizes[large].sum() < 0.8 * len(labels):
        return
    bands = min(MOST_LEVELS, len(labels) // 5)
    many = block.distinct > bands
    # A missing cell and the least value, which is often 0 for none, keep a level each.
    banded = 2 + (block.ranks - 2) * (bands - 1) // np.maximum(block.distinct - 1, 1)[:, None]
    levels = np.where(many[:, None] & (block.ranks > 1), banded, block.ranks)
    if not large.all():
        kept = large[labels]
        levels, labels = levels[:, kept], (large.cumsum() - 1)[labels[kept]]
    classes = int(large.sum())
    shape = len(block.names), bands + 1, classes
    cells = (np.arange(shape[0])[:, None] * shape[1] + levels) * classes + labels
    counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    error, close = _judged(counts, sizes[large])
    if ordered:
        # Many numbers count as three levels: missing, the least value, and the rest.
        coarse, is_plain = _judged(np.add.reduceat(counts, [0, 1, 2], axis=1), sizes[large])
        banded_close = is_plain | (error <= BANDS_LEAVE * (1 - 1 / classes))
        close = np.where(block.distinct > 10, banded_close, close)
        error = np.minimum(error, coarse)
    for index in np.flatnonzero(close & (ordered | ~many)):
        share = percent(np.floor(1000 * (1 - error[index])) / 1000)
        how = f"its balanced accuracy is {share}"
        yield Giveaway(block.names[index], "near", how)


def _judged(counts: Ints, sizes: Ints) -> tuple[Floats, Bools]:
    """Each column's leave-one-out error, from its counts by level and class, and if it is low."""
    shares = counts / sizes
    second = np.sort(shares, axis=2)[:, :, -2:-1]
    missed = (shares * (shares - 1 / sizes <= second + 1e-12)).sum(axis=1)
    error = missed.mean(axis=1)
    one_way = (missed.min(axis=1) == 0) & (len(sizes) == 2)
    return error, error <= np.where(one_way, ONE_WAY_LEAVES, LEVELS_LEAVE) * (1 - 1 / len(sizes))


def near_number_giveaways(block: Block, target: Block, *, ordered: bool) -> Iterator[Giveaway]:
    """The columns that mostly equal a numeric target, or explain nearly all of its order."""
    values, ranks = target.values[0], target.ranks[0]
    if len(values) < 2 * FEWEST_ROWS or target.distinct[0] < 2:
        return
    counts = np.bincount(ranks)
    places = (counts.cumsum() - counts / 2)[ranks]
    # Agreeing on the commonest value, such as 0 for no claim, shows nothing.
    telling = ranks != counts.argmax()
    equal = np.zeros(len(block.names))
    if ordered and telling.sum() >= FEWEST_ROWS:
        equal = (block.values[:, telling] == values[telling]).mean(axis=1)
    candidates = block.filled >= 0.8 * len(values)
    if ordered:
        candidates &= _squared_correlation(block.ranks, places) > 0.25
    for index in np.flatnonzero(candidates | (equal >= EQUAL_SHARE)):
        name = block.names[index]
        if equal[index] >= EQUAL_SHARE:
            yield Giveaway(name, "near", f"it equals the target in {percent(equal[index])} of rows")
        elif _explained(block.ranks[index], places, ordered=ordered) >= EXPLAINED:
            how = f"it explains over {percent(EXPLAINED)} of the variance of the target's ranks"
            yield Giveaway(name, "near", how)


def _squared_correlation(rows: Ints | Floats, target: Floats) -> Floats:
    centred, target = rows - rows.mean(axis=1, keepdims=True), target - target.mean()
    sizes = np.einsum("ij,ij->i", centred, centred) * (target @ target)
    return np.asarray((centred @ target) ** 2 / np.maximum(sizes, 1e-300))


def _explained(ranks: Ints, places: Floats, *, ordered: bool) -> float:
    """Spearman's correlation squared, or for levels the adjusted R² of their means."""
    ranks, places = ranks[ranks > 0], places[ranks > 0]
    counts = np.bincount(ranks)
    if ordered:
        return float(_squared_correlation((counts.cumsum() - counts / 2)[None, ranks], places)[0])
    spare = len(ranks) - np.count_nonzero(counts)
    if spare < 0.75 * len(ranks) or places.var() == 0:
        return 0.0
    means = np.bincount(ranks, places) / np.maximum(counts, 1)
    return float(1 - np.square(places - means[ranks]).sum() / spare / places.var(ddof=1))
