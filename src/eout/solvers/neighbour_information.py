"""Mutual information from nearest neighbours, for values that are numbers.

Against classes this is Ross's estimator, and between two numbers the first of Kraskov, Stögbauer
and Grassberger. Both assume that no two distances are equal, which is usually arranged by adding
noise. Here equal distances are instead averaged over the ways of ordering them, so the answer
depends on neither a seed nor the order of the rows.

Both take a block of columns at once, one to a row, each sorted. `psi[m]` is the digamma function
at m.
"""

from typing import Any

import numpy as np

from eout.arrays import Floats, Ints
from eout.solvers.compiled import kernel

NEIGHBOURS = 3
ROUNDING = 1e-15  # Distances closer than this share of the values are equal: 0.3 - 0.2 = 0.1.


def against_classes(values: Floats, labels: Ints, psi: Floats) -> Floats:
    """The mean of `psi(n) - psi(n of the class) + psi(k) - psi(m)`, for each column.

    The k-th neighbour of a row within its class is its m-th among all rows. A row that is alone
    in its class has no such neighbour, and is left out; so are NaN cells, which sort last.
    """
    (count, n), classes = values.shape, labels.max() + 1
    out = np.empty(count)
    scratch = (*np.empty((2, classes), np.intp), np.empty(n, np.intp), *np.empty((2, n)))
    _against_classes(np.ascontiguousarray(values), np.ascontiguousarray(labels), psi, out, scratch)
    return out


def between_numbers(xs: Floats, ranks: Ints, y: Floats, psi: Floats) -> Floats:
    """The mean of `psi(n) + psi(k) - psi(n_x) - psi(n_y)`, for each column; no NaN here.

    The smallest square about a row that reaches its k-th neighbour spans n_x rows along x and n_y
    along y. `y` is sorted, `y[ranks]` goes with `xs`, and equal values of x are in order of y.
    """
    (count, n), width = xs.shape, int(2 * np.sqrt(len(y))) + 1
    y = y * (1 + 2**-32)  # Where the two axes share a grid, x comes first among equal distances.
    out, nearest = np.empty(count), np.empty(min(NEIGHBOURS, n - 1))
    points, edges = np.empty((n, 5)), np.empty((n // width + 1, 2))
    scratch = (points, edges, nearest, np.empty((n, 3)), tuple(np.empty((4, n), np.intp)))
    _between_numbers(
        np.ascontiguousarray(xs), np.ascontiguousarray(ranks), y, width, psi, out, scratch
    )
    return out


@kernel
def _within(values: Any, low: int, high: int, at: int, radius: float) -> int:
    """How many of the sorted `values[low:high]` lie within `radius` of `values[at]`, itself too."""
    count, centre = 1, values[at]
    for sign, room in ((1, high - 1 - at), (-1, at - low)):
        # Most answers are small: double the stride until it overshoots, then halve it.
        stride = 16
        while stride <= room and abs(values[at + sign * stride] - centre) <= radius:
            stride *= 2
        reached = 0
        while stride > 1:
            stride >>= 1
            trial = min(reached + stride, room)
            reached = trial if abs(values[at + sign * trial] - centre) <= radius else reached
        count += reached
    return count


@kernel
def _against_classes(values: Any, labels: Any, psi: Any, out: Any, scratch: Any) -> None:
    sizes, ends, places, every, grouped = scratch
    n_labels = len(sizes)
    for column in range(len(values)):
        x, label = values[column], labels[column]
        present = n = 0
        for c in range(n_labels):
            sizes[c] = 0
        while present < len(x) and x[present] == x[present]:
            sizes[label[present]] += 1
            present += 1
        for c in range(n_labels):
            ends[c] = n
            n += sizes[c] if sizes[c] > 1 else 0
        n = 0
        for i in range(present):
            c = label[i]
            if sizes[c] > 1:
                every[n], grouped[ends[c]], places[ends[c]] = x[i], x[i], n
                ends[c] += 1
                n += 1
        total = term = 0.0
        for c in range(n_labels):
            if sizes[c] < 2:
                continue
            low, high, k = ends[c] - sizes[c], ends[c], min(NEIGHBOURS, sizes[c] - 1)
            for i in range(low, high):
                centre = grouped[i]
                if i > low and centre == grouped[i - 1]:
                    total += term
                    continue
                radius = np.inf
                for first in range(max(low, i - k), min(i, high - 1 - k) + 1):
                    radius = min(radius, max(centre - grouped[first], grouped[first + k] - centre))
                slack = ROUNDING * (abs(centre) + radius)
                reached = _within(every, 0, n, places[i], radius + slack)
                if radius <= slack:
                    # The mean over all orders of the row's ties has a closed form.
                    term = psi[_within(grouped, low, high, i, radius + slack)] - psi[reached]
                else:
                    nearer = _within(every, 0, n, places[i], radius - slack)
                    term = psi[k] - psi[nearer]
                    if reached > nearer + 1:
                        # Of t rows at this distance s are of the class. In a random order, the
                        # place m of the j-th of those is negative hypergeometric.
                        own = _within(grouped, low, high, i, radius - slack)
                        s = _within(grouped, low, high, i, radius + slack) - own
                        t, j, chance, term = reached - nearer, k + 1 - own, 1.0, psi[k]
                        for m in range(j):
                            chance *= (s - m) / (t - m)
                        for m in range(j, t - s + j + 1):
                            term -= chance * psi[nearer - 1 + m]
                            chance *= m / (m - j + 1) * (t - s + j - m) / (t - m)
                            if chance < 1e-200:
                                break
                term += psi[n] - psi[high - low]
                total += term
        out[column] = total / n if n and every[0] < every[n - 1] else 0.0


@kernel
def _digamma(x: float) -> float:
    """The digamma function at 1 or more, to about 1e-12."""
    shift = 0.0
    while x < 10:
        shift += 1 / x
        x += 1
    q = 1 / (x * x)
    series = q * (1 / 12 - q * (1 / 120 - q * (1 / 252 - q / 240)))
    return float(np.log(x) - 0.5 / x - series - shift)


@kernel
def _cut_into_strips(
    x: Any, ranks: Any, y: Any, width: int, points: Any, edges: Any, lists: Any
) -> int:
    """Lay out the distinct points in strips of `width` along x, each sorted by y; count them.

    `x` is sorted, equal values by y, and `y[ranks[i]]` goes with `x[i]`. A point is (x, y, copies,
    place in x, place in y); `edges` gets the least and greatest x of each strip.
    """
    rows, copies, strips, filled = lists
    count = first = 0
    for i in range(len(y)):
        rows[ranks[i]], copies[i] = i, 0
        if i == 0 or x[i] != x[first] or y[ranks[i]] != y[ranks[first]]:
            first, strip = i, count // width
            if count % width == 0:
                edges[strip, 0], filled[strip] = x[i], count
            edges[strip, 1], strips[i] = x[i], strip
            count += 1
        copies[first] += 1
    for rank in range(len(y)):
        i = rows[rank]
        if copies[i]:
            point = points[filled[strips[i]]]
            point[0], point[1], point[2], point[3], point[4] = x[i], y[rank], copies[i], i, rank
            filled[strips[i]] += 1
    return count


@kernel
def _between_numbers(
    xs: Any, ranks: Any, y: Any, width: int, psi: Any, out: Any, scratch: Any
) -> None:
    points, edges, nearest, met, lists = scratch
    n, k = len(y), len(nearest)
    for column in range(len(xs)):
        x, total = xs[column], 0.0
        count = _cut_into_strips(x, ranks[column], y, width, points, edges, lists)
        for i in range(count):
            px, py, copies = points[i, 0], points[i, 1], int(points[i, 2])
            at_x, at_y = int(points[i, 3]), int(points[i, 4])
            if copies > k:
                ties_x, ties_y = _within(x, 0, n, at_x, 0.0), _within(y, 0, n, at_y, 0.0)
                total += copies * (psi[copies] - psi[ties_x] - psi[ties_y])
                continue
            for m in range(k):
                nearest[m] = 0.0 if m < copies - 1 else np.inf
            slack, found = ROUNDING * (abs(px) + abs(py) + 1), 0
            # Search the row's own strip, then the others outward, while they can hold a neighbour.
            for side in (1, -1):
                strip = i // width if side > 0 else i // width - 1
                while strip >= 0 and strip * width < count:
                    if max(edges[strip, 0] - px, px - edges[strip, 1]) > nearest[k - 1] + slack:
                        break
                    low, high = strip * width, min(strip * width + width, count)
                    start, end = (i, i) if low <= i < high else (low, high)
                    while start < end:
                        middle = (start + end) >> 1
                        start, end = (
                            (middle + 1, end) if points[middle, 1] < py else (start, middle)
                        )
                    for step in (1, -1):
                        j = start if step > 0 else start - 1
                        while low <= j < high and abs(points[j, 1] - py) <= nearest[k - 1] + slack:
                            dx, dy = abs(points[j, 0] - px), abs(points[j, 1] - py)
                            if j != i and dx <= nearest[k - 1] + slack:
                                met[found, 0], met[found, 1], met[found, 2] = dx, dy, points[j, 2]
                                found += 1
                                for _ in range(min(int(points[j, 2]), k)):
                                    far = max(dx, dy)
                                    for m in range(k):
                                        nearest[m], far = min(nearest[m], far), max(nearest[m], far)
                            j += step
                    strip += side
            radius = nearest[k - 1]
            inner, outer = max(radius - slack, 0.0), radius + slack
            needed, rim, rim_x, rim_y = k + 1.0 - copies, 0.0, 0.0, 0.0
            for m in range(found):
                dx, dy, weight = met[m, 0], met[m, 1], met[m, 2]
                if max(dx, dy) < inner:
                    needed -= weight
                elif max(dx, dy) <= outer:
                    rim += weight
                    rim_x += weight if dx >= inner else 0.0
                    rim_y += weight if dy >= inner else 0.0
            # In a random order the square takes in a Beta(needed, rim + 1 - needed) share of the
            # rows at its own distance. The mean of psi over that share is taken to second order.
            share, term = needed / (rim + 1), psi[k]
            for axis, at, on_rim in ((x, at_x, rim_x), (y, at_y, rim_y)):
                nearer = _within(axis, 0, n, at, inner)
                others = max(_within(axis, 0, n, at, outer) - nearer - on_rim, 0.0)
                if others == 0 and needed == 1:
                    term -= psi[nearer]
                else:
                    span = nearer + others * share + (needed - 1) * on_rim / rim
                    spread = np.log(share) - psi[int(needed)] + psi[int(rim) + 1]
                    term -= _digamma(span) - (others * share / span) ** 2 * spread
            total += copies * term
        out[column] = psi[n] + total / n if x[0] < x[n - 1] else 0.0
