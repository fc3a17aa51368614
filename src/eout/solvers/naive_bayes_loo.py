"""Exact leave-one-out for naive Bayes, by taking each row out of the tallies."""

import numpy as np

from eout.arrays import Bools, Floats, Ints
from eout.solvers.naive_bayes import FLOOR_SHARE, Tallies, pooled
from eout.solvers.ridge_loo import LEAST_SLACK

_BLOCK_CELLS = 1 << 15


def bayes_left_out(
    tallies: Tallies,
    numbers: Floats,
    levels: Ints,
    codes: Ints,
    smoothing: float = 1.0,
    var_smoothing: float | None = None,
) -> Floats:
    """Each row's class scores (n, K), up to a constant, under the tallies of the other rows.

    `tallies` are those of all these rows, unweighted. NaN marks a row that must be refitted: one
    that holds nearly all the spread of a column, or is the only one of its class to show it.
    """
    n, K = len(codes), len(tallies.sizes)
    own = codes, np.arange(n)
    scores = np.repeat(np.log(tallies.sizes)[:, None], n, axis=1)
    scores[own] = np.log(np.where(tallies.sizes > 1, tallies.sizes - 1, np.nan))[codes]
    for column, counts in zip(levels.T, tallies.levels, strict=True):
        totals = np.append(counts.sum(axis=0), 0)
        # Only a level that another row shows is evidence.
        rows = np.flatnonzero(totals[column] > 1)
        mine = codes[rows] == np.arange(K)[:, None]
        above = counts[:, column[rows]] + smoothing - mine
        below = counts.sum(axis=1)[:, None] + smoothing * np.count_nonzero(totals) - mine
        scores[:, rows] += np.log(above / below)
    centre, total = (part[0] for part in pooled(tallies.counts, tallies.means, tallies.variances))
    live = total > 0
    if not live.all():
        numbers, centre, total = numbers[:, live], centre[live], total[live]
    if live.any():
        columns = _Columns(tallies, live, centre, total, var_smoothing)
        step = max(_BLOCK_CELLS // len(total), 1)
        for k in range(K):
            members = np.flatnonzero(codes == k)
            for start in range(0, len(members), step):
                rows = members[start : start + step]
                scores[:, rows] += columns.left_out(numbers.take(rows, axis=0).T.copy(), k)
    return scores.T


class _Columns:
    """The Gaussian columns that vary. Rows go along the last axis, where NumPy is quickest."""

    def __init__(
        self,
        tallies: Tallies,
        live: Bools,
        centre: Floats,
        total: Floats,
        var_smoothing: float | None,
    ) -> None:
        self.counts, self.means = tallies.counts[:, live, None], tallies.means[:, live, None]
        self.variances = np.where(self.counts > 0, tallies.variances[:, live, None], np.nan)
        self.centre, self.total, self.var_smoothing = centre[:, None], total[:, None], var_smoothing
        # Without a cell at u from the mean, a variance v becomes (v - u^2 / rest) count / rest,
        # and the cell is u count / rest from the new mean.
        self.rest = np.where(self.counts > 1, self.counts - 1, np.nan)
        self.all_rest = self.counts.sum(axis=0) - 1

    def left_out(self, cells: Floats, k: int) -> Floats:
        """The log-likelihoods (K, rows) of the cells (p, rows) of class k."""
        missing = np.isnan(cells)
        gaps = missing.any()
        floor = np.square(cells - self.centre)
        floor *= -(self.all_rest + 1) / self.all_rest**2
        floor += self.total * (self.all_rest + 1) / self.all_rest
        floor[floor < LEAST_SLACK * self.total] = np.nan
        if self.var_smoothing is None:
            floor *= FLOOR_SHARE
        else:
            floor = self.var_smoothing * floor.max(axis=0)
        distances = cells - self.means
        np.square(distances, out=distances)
        variances = self.variances + floor
        stretch = self.counts[k] / self.rest[k]
        reduced = distances[k] * (-stretch / self.rest[k])
        reduced += self.variances[k] * stretch
        reduced[reduced < LEAST_SLACK * self.variances[k]] = np.nan
        np.add(reduced, floor, out=variances[k])
        distances[k] *= stretch**2
        distances /= variances
        distances += np.log(variances, out=variances)
        if gaps:
            distances[:, missing] = 0
        likelihoods: Floats = np.full(len(cells), -0.5) @ distances
        return likelihoods
