"""A column whose rows are near-copies of one case, although `--groups` does not name it.

Rows that share a value are called mates. Mates spoil a random split if they give each other's
target away far better than the most similar row with another value does. An honest category does
not: its rows differ in the other columns, and their targets are no more alike than any neighbours'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from eout.arrays import Array, Floats, Ints
from eout.findings.profiles import dense_ranks
from eout.results import Finding
from eout.text import quoted, suggested

FEWEST_VALUES = 12
# The work is bounded by these, whatever the table's size.
PAIRS, OUTSIDERS, COMPARED_COLUMNS, SHORTLIST = 600, 1500, 32, 4
# Up to this many rows for each value, a column may name cases even if their targets vary a little.
SMALL_GROUP = 30
# Standard errors by which mates must agree better than outsiders.
SIGNIFICANT = 3.5


@dataclass(frozen=True)
class _Pairs:
    """Pairs of mates, as row numbers. `size` is the table's mean number of rows for each value."""

    column: str
    first: Ints
    second: Ints
    size: float


def near_copies(
    frame: pl.DataFrame, target: str, features: Sequence[str], rows: int
) -> list[Finding]:
    """At most one finding. `frame` is a typed sample of the `rows` development rows."""
    order = np.random.default_rng(0).permutation(frame.height)
    found = (_mates(column, order, rows) for column in frame if column.name != target)
    candidates = [pairs for pairs in found if pairs is not None]
    if not candidates:
        return []
    answers = _places(frame.get_column(target))
    usual = _gaps(answers, order, np.roll(order, 1)).mean()
    alike = {one.column: _gaps(answers, one.first, one.second).mean() for one in candidates}
    candidates = [one for one in candidates if alike[one.column] < 0.6 * usual]
    # Among equals, a column that nothing is learned from is the likeliest name of a case.
    candidates.sort(
        key=lambda one: (
            round(alike[one.column] / usual, 1),
            one.column in features,
            _is_measured(frame.get_column(one.column)),
            -one.size,
        )
    )
    compared = features[:: max(-(-len(features) // COMPARED_COLUMNS), 1)]
    places = {name: _places(frame.get_column(name)) for name in compared if candidates}
    for pairs in candidates[:SHORTLIST]:
        others = [place for name, place in places.items() if name != pairs.column]
        if how := _judged(pairs, frame.get_column(pairs.column), others, answers, order):
            message = (
                f"Rows with the same {quoted(pairs.column)} {how}. A random split puts such rows "
                "on both sides, so the result is too good for new cases. If the model is meant "
                f"for new ones, give {suggested('--groups', pairs.column)}."
            )
            return [Finding("near_copies", pairs.column, message)]
    return []


def _mates(column: pl.Series, order: Ints, rows: int) -> _Pairs | None:
    """None unless the column has many values, and many of its rows share theirs."""
    distinct, filled = column.n_unique() - column.has_nulls(), column.count()
    # In a sample of the rows, fewer have a mate.
    if distinct < FEWEST_VALUES or filled - distinct < max(0.2 * len(column) ** 2 / rows, 10):
        return None
    # The number of mates grows with the square of the rows, so a few rows give enough.
    some = order[: max(4 * PAIRS, int(len(column) * sqrt(2 * PAIRS / (filled - distinct))))]
    values = _codes(column.gather(some))
    by_value = values.argsort(kind="stable")
    ordered = values[by_value]
    starts = np.flatnonzero(ordered[1:] == ordered[:-1])
    counts = np.unique(ordered[starts], return_counts=True)[1]
    # A few common values, such as 0, do not identify cases.
    if len(starts) < 10 or len(starts) ** 2 / np.square(counts).sum() < 0.6 * FEWEST_VALUES:
        return None
    starts = np.random.default_rng(0).permutation(starts)[:PAIRS]
    first, second = some[by_value[starts]], some[by_value[starts + 1]]
    return _Pairs(column.name, first, second, filled / distinct * rows / len(column))


def _judged(
    pairs: _Pairs, column: pl.Series, others: list[Array], answers: Array, order: Ints
) -> str | None:
    """How the mates give each other away, if they do."""
    values, pool = _codes(column), order[:OUTSIDERS]
    own = _gaps(answers, pairs.first, pairs.second)
    # Outsiders that are alike in the other columns, and outsiders that are next in this one.
    far, near = _distances(others, pairs.first, pool), np.zeros(len(own))
    for place in others:
        near += _gaps(place, pairs.first, pairs.second) ** 2
    usual = far.mean()
    far[values[pairs.first, None] == values[pool]] = np.inf
    if not _beats(own, _gaps(answers, pairs.first, pool[far.argmin(axis=1)]), pairs.size):
        return None
    if np.mean(near < far.min(axis=1)) > 0.3 and np.median(near) < 0.2 * usual:
        return "are near-copies of each other, with similar targets"
    by_value = values.argsort(kind="stable")[: column.count()]
    following = values[by_value].searchsorted(values[pairs.first], "right") % len(by_value)
    adjacent = _gaps(answers, pairs.first, by_value[following])
    # A target that follows the column smoothly is explained by it, not given away.
    erratic = adjacent.mean() > 0.3 * _gaps(answers, order, np.roll(order, 1)).mean()
    if erratic and pairs.size <= SMALL_GROUP / 2 and _beats(own, adjacent, np.inf):
        return "are few, and nearly always have the same target, like records of one case"
    return None


def _beats(own: Floats, outsiders: Floats, size: float) -> bool:
    """Whether the mates' targets differ far less than those of outsiders."""
    gain = outsiders - own
    clear = gain.sum() > SIGNIFICANT * sqrt(np.square(gain).sum())
    return bool(clear and own.sum() < (0.6 if size <= SMALL_GROUP else 0.15) * outsiders.sum())


def _codes(column: pl.Series) -> Floats:
    """Numbers that are equal, and ordered, as the cells are. A missing cell equals no other."""
    numbers = column.rank("dense") if column.dtype == pl.String else column.to_physical()
    return np.asarray(numbers.cast(pl.Float64).to_numpy())


def _places(column: pl.Series) -> Array:
    """Whole codes for a category. For a number, its rank, scaled so that two random rows differ
    by about 1, as two different codes do."""
    if column.dtype == pl.String:
        return np.asarray(dense_ranks(_codes(column)[None])[0])
    ranks = column.rank().fill_null(0).to_numpy()
    return np.asarray(ranks / max(2 * ranks.std(), 1), np.float32)


def _gaps(places: Array, first: Array, second: Array) -> Floats:
    gaps = np.abs(places[first] - places[second])
    return np.asarray(gaps if places.dtype.kind == "f" else gaps > 0, np.float32)


def _distances(others: list[Array], rows: Ints, pool: Ints) -> Floats:
    """The squared distance from each of these rows to each row of the pool."""
    distances = np.zeros((len(rows), len(pool)), np.float32)
    for place in others:
        distances += _gaps(place, rows[:, None], pool) ** 2
    return np.asarray(distances)


def _is_measured(column: pl.Series) -> bool:
    return column.dtype == pl.Float64 and bool((column % 1 != 0).any())
